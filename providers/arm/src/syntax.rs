//! The expressions in a template's strings: calls, strings, integers, `.name` and `[index]`.

use crate::term::{Outcome, Term, with_stack};

const MOST_DEPTH: usize = 256;

pub(crate) enum Expr {
    Literal(Term),
    /// Its name is in lower case.
    Call(String, Vec<Expr>),
    Index(Box<Expr>, Box<Expr>),
}

/// What a string of a template stands for.
pub(crate) fn parse(text: &str) -> Outcome<Expr> {
    match text.strip_prefix('[').filter(|_| text.ends_with(']')) {
        None => Ok(Expr::Literal(text.into())),
        Some(escaped) if escaped.starts_with('[') => Ok(Expr::Literal(escaped.into())),
        Some(rest) => {
            let mut cursor = Cursor { rest };
            let expr = cursor.expression(0).filter(|_| cursor.take(']') && cursor.rest.is_empty());
            expr.ok_or_else(|| "its expression does not parse".into())
        }
    }
}

struct Cursor<'t> {
    rest: &'t str,
}

impl<'t> Cursor<'t> {
    fn take(&mut self, wanted: char) -> bool {
        self.rest.trim_start().strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self, also: &[char]) -> Option<&'t str> {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(
            text.find(|own: char| !own.is_alphanumeric() && !also.contains(&own)).unwrap_or(text.len()),
        );
        self.rest = rest;
        Some(word).filter(|own| !own.is_empty())
    }

    fn expression(&mut self, mut depth: usize) -> Option<Expr> {
        let mut expr = with_stack(|| (depth < MOST_DEPTH).then(|| self.operand(depth))?)?;
        loop {
            let key = if self.take('.') {
                Expr::Literal(self.word(&['_', '$'])?.into())
            } else if self.take('[') {
                self.expression(depth + 1).filter(|_| self.take(']'))?
            } else {
                return Some(expr);
            };
            depth = Some(depth + 1).filter(|own| *own < MOST_DEPTH)?;
            expr = Expr::Index(expr.into(), key.into());
        }
    }

    fn operand(&mut self, depth: usize) -> Option<Expr> {
        if self.take('\'') {
            return self.string();
        }
        let word = self.word(&['_', '.', '-'])?;
        if !self.take('(') {
            return Some(Expr::Literal(Term::Integer(word.parse().ok()?)));
        }
        let mut arguments = Vec::new();
        while !self.take(')') {
            if !arguments.is_empty() && !self.take(',') {
                return None;
            }
            arguments.push(self.expression(depth + 1)?);
        }
        Some(Expr::Call(word.to_ascii_lowercase(), arguments))
    }

    /// Two quotes stand for one.
    fn string(&mut self) -> Option<Expr> {
        let mut text = String::new();
        loop {
            let (part, rest) = self.rest.split_once('\'')?;
            text.push_str(part);
            self.rest = rest.strip_prefix('\'').unwrap_or(rest);
            if !rest.starts_with('\'') {
                return Some(Expr::Literal(text.into()));
            }
            text.push('\'');
        }
    }
}
