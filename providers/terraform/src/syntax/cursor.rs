//! A position in HCL's native syntax, and the words and signs at it.

use super::{Name, Span, SyntaxError};
use crate::limits::{Limit, SYNTAX_DEPTH, with_stack};

pub(super) type Parsed<T> = Result<T, SyntaxError>;

pub(super) struct Cursor<'a> {
    text: &'a str,
    pub offset: usize,
    line_at: &'a dyn Fn(usize) -> u32,
    depth: usize,
    /// A line break ends an argument or an object's item, and means nothing in any other brackets.
    ignores_breaks: bool,
    /// The spaces and comments that were passed last.
    skipped: (usize, usize),
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, line_at: &'a dyn Fn(usize) -> u32) -> Self {
        Self { text, offset: 0, line_at, depth: 0, ignores_breaks: false, skipped: (0, 0) }
    }

    pub(super) fn rest(&self) -> &'a str {
        self.text.get(self.offset..).unwrap_or_default()
    }

    pub(super) fn line(&self) -> u32 {
        (self.line_at)(self.offset)
    }

    pub(super) fn error(&self) -> SyntaxError {
        SyntaxError { line: self.line(), limit: None }
    }

    pub(super) fn over(&self, limit: Limit) -> SyntaxError {
        SyntaxError { line: self.line(), limit: Some(limit) }
    }

    /// Runs `parse` one level deeper. All recursion passes through here.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.bracketed(self.ignores_breaks, parse)
    }

    pub(super) fn bracketed<T>(
        &mut self,
        ignores_breaks: bool,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.depth >= SYNTAX_DEPTH {
            return Err(self.over(Limit::SyntaxDepth));
        }
        let outer = (self.depth, self.ignores_breaks);
        (self.depth, self.ignores_breaks) = (self.depth + 1, ignores_breaks);
        let parsed = with_stack(|| parse(self));
        (self.depth, self.ignores_breaks) = outer;
        parsed
    }

    /// Moves to the next token, and gives the text from there on.
    pub(super) fn peek(&mut self) -> &'a str {
        self.skip(self.ignores_breaks)
    }

    pub(super) fn peek_past_breaks(&mut self) -> &'a str {
        self.skip(true)
    }

    fn skip(&mut self, breaks: bool) -> &'a str {
        let token_end = self.token_end();
        loop {
            let rest = self.rest();
            self.offset += match rest.as_bytes() {
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\n', ..] if breaks => 1,
                [b'#', ..] | [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => {
                    rest.get(2..).and_then(|inside| inside.find("*/")).map_or(rest.len(), |end| end + 4)
                }
                _ => {
                    self.skipped = (token_end, self.offset);
                    return rest;
                }
            };
        }
    }

    fn token_end(&self) -> usize {
        if self.offset == self.skipped.1 { self.skipped.0 } else { self.offset }
    }

    /// From `start` to the end of the last token.
    pub(super) fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.token_end())
    }

    /// Takes these very characters, with nothing before them.
    pub(super) fn take_here(&mut self, sign: &str) -> bool {
        let is_here = self.rest().starts_with(sign);
        self.offset += if is_here { sign.len() } else { 0 };
        is_here
    }

    pub(super) fn take(&mut self, sign: &str) -> bool {
        self.peek();
        self.take_here(sign)
    }

    pub(super) fn expect(&mut self, sign: &str) -> Parsed<()> {
        if self.take(sign) { Ok(()) } else { Err(self.error()) }
    }

    pub(super) fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let (taken, _) = rest.split_at(rest.find(|next| !belongs(next)).unwrap_or(rest.len()));
        self.offset += taken.len();
        taken
    }

    /// Takes an identifier, if one comes next.
    pub(super) fn word(&mut self) -> Option<&'a str> {
        let starts = self.peek().starts_with(|first: char| first.is_alphabetic() || first == '_');
        starts.then(|| self.take_while(|next| next.is_alphanumeric() || matches!(next, '_' | '-')))
    }

    pub(super) fn name(&mut self) -> Parsed<Name> {
        self.word().map(Name::from).ok_or_else(|| self.error())
    }

    pub(super) fn take_keyword(&mut self, keyword: &str) -> bool {
        let start = self.offset;
        let is_here = self.word() == Some(keyword);
        if !is_here {
            self.offset = start;
        }
        is_here
    }
}
