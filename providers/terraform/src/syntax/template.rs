//! Lowers templates, applying `~` markers and heredoc indentation as Terraform does.
//!
//! Terraform does both line by line, and strips before it dedents. `hcl-edit` dedents first, so the text of a
//! heredoc is taken from the source again.

use hcl_edit::Span;
use hcl_edit::template::{Directive, Element, Strip, Template};

use super::native::Lowering;
use super::{Expr, ExprKind, Loop, Segment};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Between quotes.
    Quoted,
    /// A `<<` heredoc, or a template file.
    Lines,
    /// A `<<-` heredoc.
    IndentedLines,
}

enum Token {
    /// At most one line of text.
    Text(String),
    Tag(Tag, Strip),
}

enum Tag {
    Interpolation(Expr),
    If(Expr),
    Else,
    For(Loop),
    End,
}

impl Lowering<'_> {
    pub(super) fn template(&self, template: &Template, style: Style) -> ExprKind {
        // A lone interpolation keeps its type.
        if let Some(Element::Interpolation(only)) = template.as_single_element() {
            return self.expr(&only.expr).kind;
        }
        let mut tokens = Vec::new();
        self.tokenise(template, style, &mut tokens);
        strip(&mut tokens);
        if style == Style::IndentedLines {
            dedent(&mut tokens);
        }
        let (segments, _) = nest(&mut tokens.into_iter());
        match segments.as_slice() {
            [] => ExprKind::String("".into()),
            [Segment::Text(text)] => ExprKind::String(text.clone()),
            _ => ExprKind::Template(segments),
        }
    }

    fn tokenise(&self, template: &Template, style: Style, tokens: &mut Vec<Token>) {
        for element in template {
            match element {
                Element::Literal(text) if style == Style::Quoted => {
                    tokens.push(Token::Text(text.to_string()))
                }
                Element::Literal(text) => {
                    let source = text.span().and_then(|span| self.text.get(span));
                    let text = source.map_or_else(|| text.to_string(), unescape);
                    tokens.extend(text.split_inclusive('\n').map(|line| Token::Text(line.into())));
                }
                Element::Interpolation(tag) => {
                    tokens.push(Token::Tag(Tag::Interpolation(self.expr(&tag.expr)), tag.strip));
                }
                Element::Directive(directive) => self.tokenise_directive(directive, style, tokens),
            }
        }
    }

    fn tokenise_directive(&self, directive: &Directive, style: Style, tokens: &mut Vec<Token>) {
        let end = match directive {
            Directive::If(choice) => {
                tokens.push(Token::Tag(Tag::If(self.expr(&choice.if_expr.cond_expr)), choice.if_expr.strip));
                self.tokenise(&choice.if_expr.template, style, tokens);
                if let Some(otherwise) = &choice.else_expr {
                    tokens.push(Token::Tag(Tag::Else, otherwise.strip));
                    self.tokenise(&otherwise.template, style, tokens);
                }
                choice.endif_expr.strip
            }
            Directive::For(repeat) => {
                let tag = &repeat.for_expr;
                let head = self.head(tag.key_var.as_ref(), &tag.value_var, &tag.collection_expr);
                tokens.push(Token::Tag(Tag::For(head), tag.strip));
                self.tokenise(&tag.template, style, tokens);
                repeat.endfor_expr.strip
            }
        };
        tokens.push(Token::Tag(Tag::End, end));
    }
}

fn unescape(source: &str) -> String {
    source.replace("$${", "${").replace("%%{", "%{")
}

fn strip(tokens: &mut [Token]) {
    for index in 1..tokens.len() {
        match tokens.get_mut(index - 1..=index) {
            Some([Token::Text(text), Token::Tag(_, strip)]) if strip.strip_start() => {
                *text = text.trim_end().into()
            }
            Some([Token::Tag(_, strip), Token::Text(text)]) if strip.strip_end() => {
                *text = text.trim_start().into()
            }
            _ => {}
        }
    }
}

fn dedent(tokens: &mut [Token]) {
    let mut indent = usize::MAX;
    let mut lines = Vec::new();
    let mut starts_line = true;
    for token in tokens {
        let Token::Text(text) = token else {
            if std::mem::take(&mut starts_line) {
                indent = 0;
            }
            continue;
        };
        let ends_line = text.ends_with('\n');
        let is_blank_line = ends_line && text.trim().is_empty();
        if starts_line && !is_blank_line {
            indent = indent.min(text.chars().take_while(|character| character.is_whitespace()).count());
            lines.push(text);
        }
        starts_line = ends_line;
    }
    for line in lines {
        *line = line.chars().skip(indent).collect();
    }
}

/// Builds segments up to the next `else` or end, and says whether it was an `else`.
fn nest(tokens: &mut impl Iterator<Item = Token>) -> (Vec<Segment>, bool) {
    let mut segments = Vec::new();
    let mut text = String::new();
    loop {
        let tag = match tokens.next() {
            Some(Token::Text(line)) => {
                text.push_str(&line);
                continue;
            }
            Some(Token::Tag(tag, _)) => tag,
            None => Tag::End,
        };
        if !text.is_empty() {
            segments.push(Segment::Text(std::mem::take(&mut text).into()));
        }
        match tag {
            Tag::Interpolation(value) => segments.push(Segment::Interpolation(value)),
            Tag::If(condition) => {
                let (then, has_else) = nest(tokens);
                let otherwise = if has_else { nest(tokens).0 } else { Vec::new() };
                segments.push(Segment::If(condition, then, otherwise));
            }
            Tag::For(head) => segments.push(Segment::For(head, nest(tokens).0)),
            Tag::Else => return (segments, true),
            Tag::End => return (segments, false),
        }
    }
}
