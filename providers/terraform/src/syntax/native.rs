//! Parses HCL's native syntax: files, blocks and arguments.
//!
//! The parser is our own because `hcl-edit` refuses text that Terraform takes, such as a line break inside
//! `{ for ... }` or a repeated key, and gives up on a whole file at its first doubt.

use std::sync::Arc;

use super::cursor::{Cursor, Parsed};
use super::{Argument, Block, Body, Expr, ExprKind, Name, Reference, SourceFile, SourceLine, SyntaxError};

/// Parses a `.tf` file. An argument whose expression does not parse is [`ExprKind::Hidden`].
pub(crate) fn body(file: &Arc<SourceFile>) -> Result<Body, SyntaxError> {
    whole(&file.text, &|offset| file.line_at(offset), |cursor| cursor.body(file))
}

/// Parses a file for `templatefile`.
pub(crate) fn template_file(file: &SourceFile) -> Result<Expr, SyntaxError> {
    whole(&file.text, &|offset| file.line_at(offset), |cursor| cursor.bare_template())
}

/// Parses a template that stands in a string on `line`.
pub(crate) fn template(text: &str, line: u32) -> Result<Expr, SyntaxError> {
    whole(text, &|_| line, |cursor| cursor.bare_template())
}

/// Parses an expression that stands in a string on `line`.
pub(crate) fn expression(text: &str, line: u32) -> Result<Expr, SyntaxError> {
    whole(text, &|_| line, |cursor| cursor.bracketed(true, Cursor::expression))
}

fn whole<T>(
    text: &str,
    line_at: &dyn Fn(usize) -> u32,
    parse: impl FnOnce(&mut Cursor<'_>) -> Parsed<T>,
) -> Parsed<T> {
    let mut cursor = Cursor::new(text, line_at);
    let parsed = parse(&mut cursor)?;
    if cursor.peek_past_breaks().is_empty() { Ok(parsed) } else { Err(cursor.error()) }
}

impl Cursor<'_> {
    fn body(&mut self, file: &Arc<SourceFile>) -> Parsed<Body> {
        let mut body = Body::default();
        while !matches!(self.peek_past_breaks().as_bytes(), [] | [b'}', ..]) {
            let place = Some(SourceLine { file: file.clone(), line: self.line() });
            let (start, name) = (self.offset, self.name()?);
            if self.take("=") {
                body.arguments.insert(name, Argument { value: self.value()?, place });
            } else {
                let labels = self.labels()?;
                let inner = self.nested(|inside| inside.body(file))?;
                self.expect("}")?;
                body.blocks.push(Block {
                    kind: name,
                    labels,
                    body: inner,
                    place,
                    span: self.span_from(start),
                });
            }
        }
        Ok(body)
    }

    /// Takes a block's labels and its opening brace.
    fn labels(&mut self) -> Parsed<Vec<Name>> {
        let mut labels = Vec::new();
        while !self.take("{") {
            labels.push(match self.rest().starts_with('"').then(|| self.quoted()).transpose()? {
                Some(ExprKind::String(label)) => label,
                Some(_) => return Err(self.error()),
                None => self.name()?,
            });
        }
        Ok(labels)
    }

    fn is_at_end_of_argument(&mut self) -> bool {
        matches!(self.peek().as_bytes(), [] | [b'\n' | b'}', ..])
    }

    fn value(&mut self) -> Parsed<Expr> {
        let (start, line) = (self.offset, self.line());
        let error = match self.expression() {
            Ok(value) if self.is_at_end_of_argument() => return Ok(value),
            Ok(_) => self.error(),
            Err(error) if error.limit.is_some() => return Err(error),
            Err(error) => error,
        };
        self.offset = start;
        let references = self.skip_argument().ok_or(error)?;
        Ok(Expr::new(line, ExprKind::Hidden(references)))
    }

    /// Moves to the end of an argument by its brackets and quotes alone, and gives what it seems to refer to.
    fn skip_argument(&mut self) -> Option<Vec<Reference>> {
        let (mut open, mut references) = (0_usize, Vec::new());
        while open > 0 || !self.is_at_end_of_argument() {
            let (next, line) = (self.peek_past_breaks().chars().next()?, self.line());
            if let Some(root) = self.word() {
                let accesses = if self.rest().starts_with('.') { self.accesses().ok()? } else { continue };
                references.push(Reference { root: root.into(), accesses });
            } else if next == '"' || self.rest().starts_with("<<") {
                let kind = if next == '"' { self.quoted() } else { self.heredoc() }.ok()?;
                references.extend(Expr::new(line, kind).references().into_iter().cloned());
            } else {
                open = (open + usize::from("([{".contains(next)))
                    .checked_sub(usize::from(")]}".contains(next)))?;
                self.offset += next.len_utf8();
            }
        }
        Some(references)
    }
}
