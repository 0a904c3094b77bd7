//! `format` and `formatlist`.

use unicode_segmentation::UnicodeSegmentation;
use willjoin_records::Encoding;

use crate::limits::{Limit, TEXT_BYTES, VALUE_ELEMENTS};
use crate::term::{Order, Outcome, SequenceKind, Stop, Term, Text};

/// Rust's own formatting takes no more.
const LONGEST_PRECISION: usize = u16::MAX as usize;

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    Ok(Some(match (name, arguments) {
        ("format", [pattern, values @ ..]) => format(&pattern.string()?, values)?,
        ("formatlist", [pattern, values @ ..]) => format_list(&pattern.string()?, values)?,
        _ => return Ok(None),
    }))
}

fn format_list(pattern: &str, values: &[Term]) -> Outcome {
    let mut lists = Vec::new();
    for value in values {
        match value {
            Term::Sequence(list) => lists.push(list),
            // Something unknown may be a list of any length.
            _ if !value.is_settled() => drop(value.is(&Term::tuple([]))?),
            _ => {}
        }
    }
    let (count, order) = lists.first().map_or((1, Order::Exact), |first| (first.items().len(), first.order));
    for list in lists.iter().filter(|_| lists.len() > 1) {
        if list.ordered()?.len() != count {
            return Err(Stop::Error("the lists differ in length"));
        }
    }
    let (mut rows, mut size) = (Vec::new(), 0);
    for row in 0..count {
        let pick = |value: &Term| {
            value.sequence().ok().and_then(|list| list.items().get(row)).unwrap_or(value).clone()
        };
        let text = format(pattern, &values.iter().map(pick).collect::<Vec<_>>())?;
        size += text.extent().elements + values.len();
        if size > VALUE_ELEMENTS {
            return Err(Stop::Over(Limit::ValueSize));
        }
        rows.push(text);
    }
    Ok(Term::sequence_of(SequenceKind::List, order, rows))
}

fn format(pattern: &str, values: &[Term]) -> Outcome {
    let mut text = Text::default();
    let (mut rest, mut next, mut used) = (pattern, 0, 0);
    while let Some((literal, after)) = rest.split_once('%') {
        text.push_str(literal)?;
        if let Some(after) = after.strip_prefix('%') {
            text.push_str("%")?;
            rest = after;
            continue;
        }
        let (verb, after) = Verb::parse(after).ok_or(Stop::Error("the format is not valid"))?;
        let position = verb.position.unwrap_or(next);
        verb.write(values.get(position).ok_or(Stop::Error("the format has too few arguments"))?, &mut text)?;
        (rest, next, used) = (after, position + 1, used.max(position + 1));
    }
    text.push_str(rest)?;
    if used < values.len() {
        Err(Stop::Error("the format has too many arguments"))
    } else {
        Ok(text.finish())
    }
}

/// `%-08.2[1]f`.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    position: Option<usize>,
    letter: char,
}

impl<'a> Verb<'a> {
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let digits = |text: &'a str| {
            let rest = text.trim_start_matches(|one: char| one.is_ascii_digit());
            (text.strip_suffix(rest).and_then(|digits| digits.parse::<usize>().ok()), rest)
        };
        let rest = text.trim_start_matches(['0', '#', '-', '+', ' ']);
        let flags = text.strip_suffix(rest)?;
        let (width, rest) = digits(rest);
        let (precision, rest) = rest.strip_prefix('.').map_or((None, rest), digits);
        let (position, rest) = match rest.strip_prefix('[').map(digits) {
            Some((number, rest)) => (Some(number?.checked_sub(1)?), rest.strip_prefix(']')?),
            None => (None, rest),
        };
        let mut characters = rest.chars();
        let letter = characters.next()?;
        Some((Self { flags, width: width.unwrap_or(0), precision, position, letter }, characters.as_str()))
    }

    fn write(&self, value: &Term, text: &mut Text) -> Outcome<()> {
        let is_plain = self.width == 0 && self.precision.is_none() && self.flags.is_empty();
        let is_collection = matches!(value, Term::Sequence(_) | Term::Mapping(_));
        match self.letter {
            'v' if is_plain && is_collection => text.push_encoded(Encoding::Json, value),
            's' | 'v' if is_plain && *value != Term::Null => text.push(value),
            'q' if is_plain && !value.is_settled() => text.push_encoded(Encoding::Json, value),
            _ if self.width > TEXT_BYTES => Err(Stop::Over(Limit::Text)),
            _ if self.precision > Some(LONGEST_PRECISION) => {
                Err(Stop::unknown("willjoin does not format with so great a precision"))
            }
            _ => text.push_str(&self.render(value.known()?)?),
        }
    }

    fn render(&self, value: &Term) -> Outcome<String> {
        let json = |value: &Term| {
            let mut text = Text::default();
            text.push_encoded(Encoding::Json, value)?;
            text.finish().string()
        };
        let cut = || {
            let limit = self.precision.filter(|precision| *precision > 0).unwrap_or(usize::MAX);
            Ok(value.string()?.graphemes(true).take(limit).collect::<String>())
        };
        let whole = |spell: fn(u64) -> String| {
            let number = value.integer()?;
            let digits = format!("{:0>1$}", spell(number.unsigned_abs()), self.precision.unwrap_or(0));
            Ok(self.signed(number < 0, &digits))
        };
        match (self.letter, self.flags.contains('#')) {
            ('v', false) if matches!(value, Term::String(_)) => Ok(self.padded(&value.string()?)),
            ('v', _) => Ok(self.padded(&json(value)?)),
            ('s', _) => Ok(self.padded(&cut()?)),
            ('q', _) => Ok(self.padded(&json(&cut()?.into())?)),
            ('t', _) => Ok(value.boolean()?.to_string()),
            ('d', false) => whole(|number| number.to_string()),
            ('b', false) => whole(|number| format!("{number:b}")),
            ('o', false) => whole(|number| format!("{number:o}")),
            ('x', false) => whole(|number| format!("{number:x}")),
            ('X', false) => whole(|number| format!("{number:X}")),
            ('f', false) => {
                let number = value.number()?;
                Ok(self.signed(number < 0.0, &format!("{:.*}", self.precision.unwrap_or(6), number.abs())))
            }
            _ => Err(Stop::unknown("its format has a verb that willjoin does not evaluate")),
        }
    }

    fn signed(&self, is_negative: bool, digits: &str) -> String {
        let sign = if is_negative {
            Some("-")
        } else {
            ["+", " "].into_iter().find(|sign| self.flags.contains(sign))
        };
        let sign = sign.unwrap_or_default();
        let fills = self.flags.contains('0') && !self.flags.contains('-');
        let zeros = if fills { self.width.saturating_sub(sign.len() + digits.len()) } else { 0 };
        self.padded(&[sign, &"0".repeat(zeros), digits].concat())
    }

    fn padded(&self, text: &str) -> String {
        let is_left = self.flags.contains('-');
        let filler = if self.flags.contains('0') && !is_left { "0" } else { " " };
        let padding = filler.repeat(self.width.saturating_sub(text.graphemes(true).count()));
        if is_left { [text, &padding] } else { [&padding, text] }.concat()
    }
}
