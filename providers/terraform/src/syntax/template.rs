//! Parses templates, applying `~` markers and heredoc indentation as Terraform does: line by line, and in that order.

use super::cursor::{Cursor, Parsed};
use super::{Expr, ExprKind, Loop, Segment};
use crate::limits::{Limit, SYNTAX_DEPTH};

#[derive(Clone, Copy, PartialEq)]
enum End<'a> {
    Quote,
    /// The line of a heredoc that holds this word alone.
    Marker(&'a str),
    Text,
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

/// The sides of a tag that have a `~`.
struct Strip {
    before: bool,
    after: bool,
}

impl Cursor<'_> {
    pub(super) fn quoted(&mut self) -> Parsed<ExprKind> {
        self.expect("\"")?;
        Ok(template(self.tokens(End::Quote)?, false))
    }

    pub(super) fn heredoc(&mut self) -> Parsed<ExprKind> {
        self.expect("<<")?;
        let is_indented = self.take_here("-");
        let marker = self
            .word()
            .filter(|_| self.take_here("\n") || self.take_here("\r\n"))
            .ok_or_else(|| self.error())?;
        Ok(template(self.tokens(End::Marker(marker))?, is_indented))
    }

    /// A template that is the whole text.
    pub(super) fn bare_template(&mut self) -> Parsed<Expr> {
        Ok(Expr::new(self.line(), template(self.tokens(End::Text)?, false)))
    }

    fn tokens(&mut self, end: End<'_>) -> Parsed<Vec<Token>> {
        let (mut tokens, mut open) = (Vec::new(), Vec::new());
        let mut starts_line = true;
        while !self.take_end(end, starts_line) {
            let token = match self.rest().as_bytes() {
                [b'$' | b'%', b'{', ..] => self.bracketed(true, |inside| inside.tag(&mut open))?,
                [] => return Err(self.error()),
                _ => Token::Text(self.text(end == End::Quote)?),
            };
            starts_line = matches!(&token, Token::Text(text) if text.ends_with('\n'));
            tokens.push(token);
        }
        if open.is_empty() { Ok(tokens) } else { Err(self.error()) }
    }

    fn take_end(&mut self, end: End<'_>, starts_line: bool) -> bool {
        match end {
            End::Quote => self.take_here("\""),
            End::Marker(marker) => {
                starts_line
                    && self
                        .rest()
                        .lines()
                        .next()
                        .is_some_and(|line| line.trim() == marker && self.take_here(line))
            }
            End::Text => self.rest().is_empty(),
        }
    }

    /// The text up to a tag, the closing quote or the end of the line.
    fn text(&mut self, is_quoted: bool) -> Parsed<String> {
        let mut text = String::new();
        loop {
            text += self.take_while(|next| !matches!(next, '$' | '%' | '\n' | '"' | '\\'));
            let (character, width) = match self.rest().as_bytes() {
                [] | [b'$' | b'%', b'{', ..] => return Ok(text),
                [b'"', ..] if is_quoted => return Ok(text),
                [b'\n', ..] if is_quoted => return Err(self.error()),
                [b'\\', ..] if is_quoted => escaped(self.rest()).ok_or_else(|| self.error())?,
                [sign @ (b'$' | b'%'), again, b'{', ..] if sign == again => (char::from(*sign), 2),
                [other, ..] => (char::from(*other), 1),
            };
            self.offset += width;
            text.push(character);
            if character == '\n' && !is_quoted {
                return Ok(text);
            }
        }
    }

    /// `open` holds the word that closes each directive around it.
    fn tag(&mut self, open: &mut Vec<&'static str>) -> Parsed<Token> {
        let is_directive = self.rest().starts_with('%');
        self.offset += 2;
        let before = self.take_here("~");
        let (tag, closer) = match is_directive.then(|| self.word()) {
            None => (Tag::Interpolation(self.expression()?), None),
            Some(Some("if")) => (Tag::If(self.expression()?), Some("endif")),
            Some(Some("for")) => (Tag::For(self.loop_head()?), Some("endfor")),
            Some(Some("else")) if open.last() == Some(&"endif") => (Tag::Else, None),
            Some(Some(word)) if open.pop() == Some(word) => (Tag::End, None),
            Some(_) => return Err(self.error()),
        };
        open.extend(closer);
        if open.len() > SYNTAX_DEPTH {
            return Err(self.over(Limit::SyntaxDepth));
        }
        let after = self.take("~");
        self.expect("}").map(|()| Token::Tag(tag, Strip { before, after }))
    }
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn escaped(text: &str) -> Option<(char, usize)> {
    let code = |end| Some((char::from_u32(u32::from_str_radix(text.get(2..end)?, 16).ok()?)?, end));
    match text.chars().nth(1)? {
        'n' => Some(('\n', 2)),
        'r' => Some(('\r', 2)),
        't' => Some(('\t', 2)),
        same @ ('"' | '\\') => Some((same, 2)),
        'u' => code(6),
        'U' => code(10),
        _ => None,
    }
}

fn template(mut tokens: Vec<Token>, is_indented: bool) -> ExprKind {
    // A lone interpolation keeps its type.
    if let [Token::Tag(Tag::Interpolation(only), _)] = tokens.as_mut_slice() {
        return std::mem::replace(&mut only.kind, ExprKind::Null);
    }
    strip(&mut tokens);
    if is_indented {
        dedent(&mut tokens);
    }
    let (segments, _) = nest(&mut tokens.into_iter());
    match segments.as_slice() {
        [] => ExprKind::String("".into()),
        [Segment::Text(text)] => ExprKind::String(text.clone()),
        _ => ExprKind::Template(segments),
    }
}

fn strip(tokens: &mut [Token]) {
    for index in 1..tokens.len() {
        match tokens.get_mut(index - 1..=index) {
            Some([Token::Text(text), Token::Tag(_, strip)]) if strip.before => *text = text.trim_end().into(),
            Some([Token::Tag(_, strip), Token::Text(text)]) if strip.after => {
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
