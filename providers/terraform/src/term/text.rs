//! Builds a string from known text and from values that are not known yet.

use willjoin_records::Part;

use super::{Outcome, Pending, Stop, Term};
use crate::limits::{Limit, TEXT_BYTES};

/// A string under construction. It keeps the known text around whatever is unknown.
#[derive(Default)]
pub(crate) struct Text {
    parts: Vec<Part>,
    /// The text since the last part.
    tail: String,
    bytes: usize,
}

pub(super) fn size(part: &Part) -> usize {
    if let Part::Text(text) = part { text.len() } else { size_of::<Part>() }
}

impl Text {
    pub(crate) fn push_str(&mut self, text: &str) -> Outcome<()> {
        self.grow(text.len())?;
        self.tail.push_str(text);
        Ok(())
    }

    pub(crate) fn push_part(&mut self, part: &Part) -> Outcome<()> {
        if let Part::Text(text) = part {
            return self.push_str(text);
        }
        self.grow(size(part))?;
        self.flush();
        self.parts.push(part.clone());
        Ok(())
    }

    /// Appends a value as `"${value}"` does.
    pub(crate) fn push(&mut self, value: &Term) -> Outcome<()> {
        match value {
            Term::Pending(pending) => self.push_part(&Part::Symbol(pending.symbol.clone())),
            Term::Template(parts) => parts.iter().try_for_each(|part| self.push_part(part)),
            Term::Encoded(encoding, inner) => self.push_encoded(*encoding, inner),
            Term::Sparse(_) | Term::Derived(_) | Term::Unknown(_) => {
                self.push_part(&Part::Unknown(value.obstacle()))
            }
            _ => self.push_str(&value.string()?),
        }
    }

    /// Whether the known text of the last line has more than `width` characters.
    pub(super) fn is_past(&self, width: usize) -> bool {
        self.tail.chars().rev().take_while(|character| *character != '\n').nth(width).is_some()
    }

    pub(super) fn ends_line(&self) -> bool {
        self.tail.ends_with('\n')
    }

    pub(crate) fn finish(mut self) -> Term {
        if self.parts.is_empty() {
            return self.tail.into();
        }
        self.flush();
        match self.parts.as_slice() {
            [Part::Symbol(symbol)] => Pending::bare(symbol.clone()),
            [Part::Unknown(unknown)] => unknown.clone().into(),
            _ => Term::Template(self.parts.into()),
        }
    }

    fn flush(&mut self) {
        if !self.tail.is_empty() {
            self.parts.push(Part::Text(std::mem::take(&mut self.tail).into()));
        }
    }

    fn grow(&mut self, bytes: usize) -> Outcome<()> {
        self.bytes += bytes;
        if self.bytes > TEXT_BYTES {
            return Err(Stop::Over(Limit::Text));
        }
        Ok(())
    }
}
