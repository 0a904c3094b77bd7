//! Lowers HCL's native syntax, as `hcl-edit` parses it.

use std::borrow::Cow;
use std::sync::Arc;

use hcl_edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::structure::{self, Structure};
use hcl_edit::{Decorated, Ident, Span, parser};

use super::template::Style;
use super::{
    Access, Argument, Block, Body, Call, Expr, ExprKind, For, Loop, Name, Reference, SourceFile, SourceLine,
    SyntaxError,
};
use crate::limits::{Limit, with_parser_stack};

/// Parses a `.tf` file.
pub(crate) fn body(file: &Arc<SourceFile>) -> Result<Body, SyntaxError> {
    let lowering = Lowering { text: &file.text, line_at: &|offset| file.line_at(offset) };
    with_parser_stack(|| Ok(lowering.body(&parser::parse_body(&without_empty_heredocs(&file.text))?, file)))
}

/// Parses a file for `templatefile`.
pub(crate) fn template_file(file: &SourceFile) -> Result<Expr, SyntaxError> {
    Lowering { text: &file.text, line_at: &|offset| file.line_at(offset) }.whole_template()
}

/// Parses a template that stands in a string on `line`.
pub(crate) fn template(text: &str, line: u32) -> Result<Expr, SyntaxError> {
    Lowering { text, line_at: &|_| line }.whole_template().map_err(|error| SyntaxError { line, ..error })
}

/// Parses an expression that stands in a string on `line`.
pub(crate) fn expression(text: &str, line: u32) -> Result<Expr, SyntaxError> {
    let lowering = Lowering { text, line_at: &|_| line };
    with_parser_stack(|| {
        Ok(lowering.expr(&parser::parse_expr(text).map_err(|error| SyntaxError { line, ..error.into() })?))
    })
}

/// Turns each empty heredoc into `""`, keeping every offset. `hcl-edit` misses the end of one, and takes the
/// declarations that follow for its text.
fn without_empty_heredocs(text: &str) -> Cow<'_, str> {
    let mut patched = Cow::Borrowed(text);
    let mut offset = 0;
    let mut lines = text.split_inclusive('\n').peekable();
    while let (Some(line), Some(next)) = (lines.next(), lines.peek()) {
        if let Some((before, opener)) = line.rsplit_once("<<")
            && let delimiter = opener.strip_prefix('-').unwrap_or(opener).trim_end()
            && delimiter == next.trim()
            && Ident::try_new(delimiter).is_ok()
        {
            let blank = |text: &str| " ".repeat(text.trim_end().len());
            let (start, end) = (offset + before.len(), offset + line.len());
            patched
                .to_mut()
                .replace_range(start..start + 2 + blank(opener).len(), &format!("\"\"{}", blank(opener)));
            patched.to_mut().replace_range(end..end + blank(next).len(), &blank(next));
        }
        offset += line.len();
    }
    patched
}

impl From<parser::Error> for SyntaxError {
    fn from(error: parser::Error) -> Self {
        let limits =
            [("invalid nesting depth", Limit::SyntaxDepth), ("chained binary operators", Limit::Operators)];
        let limit = limits.iter().find(|(words, _)| error.message().contains(words)).map(|(_, limit)| *limit);
        Self { line: u32::try_from(error.location().line()).unwrap_or(u32::MAX), limit }
    }
}

pub(super) struct Lowering<'a> {
    pub text: &'a str,
    line_at: &'a dyn Fn(usize) -> u32,
}

impl Lowering<'_> {
    fn line(&self, node: &impl Span) -> u32 {
        (self.line_at)(node.span().map_or(0, |span| span.start))
    }

    fn whole_template(&self) -> Result<Expr, SyntaxError> {
        with_parser_stack(|| {
            let kind = self.template(&parser::parse_template(self.text)?, Style::Lines);
            Ok(Expr { line: (self.line_at)(0), kind })
        })
    }

    fn body(&self, parsed: &structure::Body, file: &Arc<SourceFile>) -> Body {
        let place = |name: &Decorated<Ident>| Some(SourceLine { file: file.clone(), line: self.line(name) });
        let mut body = Body::default();
        for structure in parsed {
            match structure {
                Structure::Attribute(attribute) => {
                    let argument =
                        Argument { value: self.expr(&attribute.value), place: place(&attribute.key) };
                    body.arguments.insert(name(&attribute.key), argument);
                }
                Structure::Block(block) => body.blocks.push(Block {
                    kind: name(&block.ident),
                    labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
                    body: self.body(&block.body, file),
                    place: place(&block.ident),
                }),
            }
        }
        body
    }

    pub(super) fn expr(&self, parsed: &Expression) -> Expr {
        let kind = match parsed {
            Expression::Parenthesis(inner) => return self.expr(inner.inner()),
            Expression::Null(_) => ExprKind::Null,
            Expression::Bool(value) => ExprKind::Bool(**value),
            Expression::Number(number) => {
                number.as_f64().map_or(ExprKind::Hidden(Vec::new()), ExprKind::Number)
            }
            Expression::String(text) => ExprKind::String(text.as_str().into()),
            Expression::Array(items) => ExprKind::Tuple(items.iter().map(|item| self.expr(item)).collect()),
            Expression::Object(entries) => ExprKind::Object(
                entries.iter().map(|(key, value)| (self.key(key), self.expr(value.expr()))).collect(),
            ),
            Expression::StringTemplate(template) => self.template(template, Style::Quoted),
            Expression::HeredocTemplate(heredoc) => {
                let source = parsed.span().and_then(|span| self.text.get(span));
                let is_indented =
                    source.map_or(heredoc.indent().is_some(), |source| source.starts_with("<<-"));
                self.template(
                    &heredoc.template,
                    if is_indented { Style::IndentedLines } else { Style::Lines },
                )
            }
            Expression::Variable(root) => {
                ExprKind::Reference(Reference { root: name(root), accesses: Vec::new() })
            }
            Expression::Traversal(traversal) => self.traversal(traversal),
            Expression::FuncCall(call) => ExprKind::Call(self.call(call)),
            Expression::Conditional(choice) => {
                let operands = [&choice.cond_expr, &choice.true_expr, &choice.false_expr];
                ExprKind::Conditional(Box::new(operands.map(|operand| self.expr(operand))))
            }
            Expression::UnaryOp(unary) => ExprKind::Unary(*unary.operator, Box::new(self.expr(&unary.expr))),
            Expression::BinaryOp(binary) => ExprKind::Binary(
                *binary.operator,
                Box::new([self.expr(&binary.lhs_expr), self.expr(&binary.rhs_expr)]),
            ),
            Expression::ForExpr(comprehension) => ExprKind::For(Box::new(self.comprehension(comprehension))),
        };
        // The parser gives no span to an operation that it has regrouped by precedence.
        let line = match &kind {
            ExprKind::Binary(_, operands) => operands.first().map_or(0, |left| left.line),
            _ => self.line(parsed),
        };
        Expr { line, kind }
    }

    fn key(&self, key: &ObjectKey) -> Expr {
        match key {
            ObjectKey::Ident(ident) => Expr { line: self.line(ident), kind: ExprKind::String(name(ident)) },
            ObjectKey::Expression(Expression::Null(null)) => {
                Expr { line: self.line(null), kind: ExprKind::String("null".into()) }
            }
            ObjectKey::Expression(expression) => self.expr(expression),
        }
    }

    fn traversal(&self, traversal: &Traversal) -> ExprKind {
        let mut accesses = Vec::with_capacity(traversal.operators.len());
        let mut operators = traversal.operators.iter();
        while let Some(operator) = operators.next() {
            accesses.push(match &**operator {
                TraversalOperator::GetAttr(attribute) => Access::Attribute(name(attribute)),
                TraversalOperator::Index(index) => Access::Index(self.expr(index)),
                TraversalOperator::LegacyIndex(index) => {
                    Access::Index(Expr { line: self.line(operator), kind: ExprKind::Number(**index as f64) })
                }
                TraversalOperator::FullSplat(_) => Access::Splat { reach: operators.len() },
                // The older `.*` reaches only as far as the dots go.
                TraversalOperator::AttrSplat(_) => {
                    let dotted = operators.clone().take_while(|next| {
                        matches!(***next, TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_))
                    });
                    Access::Splat { reach: dotted.count() }
                }
            });
        }
        match &traversal.expr {
            Expression::Variable(root) => ExprKind::Reference(Reference { root: name(root), accesses }),
            subject => ExprKind::Traversal(Box::new(self.expr(subject)), accesses),
        }
    }

    fn call(&self, call: &FuncCall) -> Call {
        let path: Vec<&str> =
            call.name.namespace.iter().chain([&call.name.name]).map(|part| part.as_str()).collect();
        let name = path.join("::");
        Call {
            name: name.strip_prefix("core::").unwrap_or(&name).into(),
            arguments: call.args.iter().map(|argument| self.expr(argument)).collect(),
            expands: call.args.expand_final(),
        }
    }

    fn comprehension(&self, parsed: &ForExpr) -> For {
        let intro = &parsed.intro;
        For {
            head: self.head(intro.key_var.as_ref(), &intro.value_var, &intro.collection_expr),
            key: parsed.key_expr.as_ref().map(|key| self.expr(key)),
            value: self.expr(&parsed.value_expr),
            condition: parsed.cond.as_ref().map(|condition| self.expr(&condition.expr)),
            groups: parsed.grouping,
        }
    }

    pub(super) fn head(
        &self,
        key: Option<&Decorated<Ident>>,
        value: &Decorated<Ident>,
        over: &Expression,
    ) -> Loop {
        Loop { key: key.map(name), value: name(value), collection: self.expr(over) }
    }
}

fn name(ident: &Decorated<Ident>) -> Name {
    ident.as_str().into()
}
