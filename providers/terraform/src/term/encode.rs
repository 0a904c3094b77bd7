//! Writes values as `jsonencode` and `yamlencode` do, keeping the known text of a partly known value.
//!
//! A symbol is written in quotes, as a string: nearly every computed attribute is one.

use willjoin_records::{Encoding, Part};

use super::{Outcome, Sequence, Term, Text};

/// YAML folds a quoted string at the first space past this column.
const YAML_WIDTH: usize = 80;

impl Text {
    pub(crate) fn push_encoded(&mut self, encoding: Encoding, value: &Term) -> Outcome<()> {
        match encoding {
            Encoding::Json => self.json(value),
            Encoding::Yaml => self.yaml_document(value),
            Encoding::Base64 | Encoding::Base64Gzip => self.push_part(&Part::Unknown(value.obstacle())),
        }
    }

    fn json(&mut self, value: &Term) -> Outcome<()> {
        match value {
            Term::Sequence(sequence) => {
                self.push_str("[")?;
                for (position, item) in items(value, sequence)?.iter().enumerate() {
                    self.push_str(if position == 0 { "" } else { "," })?;
                    self.json(item)?;
                }
                self.push_str("]")
            }
            Term::Mapping(mapping) => {
                self.push_str("{")?;
                for (position, (key, entry)) in mapping.entries().iter().enumerate() {
                    self.push_str(if position == 0 { "" } else { "," })?;
                    self.json(&key.clone().into())?;
                    self.push_str(":")?;
                    self.json(entry)?;
                }
                self.push_str("}")
            }
            _ => self.scalar(value, |out, text| out.push_str(&escape(text, Encoding::Json))),
        }
    }

    fn scalar(&mut self, value: &Term, quote: impl Fn(&mut Self, &str) -> Outcome<()>) -> Outcome<()> {
        match value {
            Term::Null => return self.push_str("null"),
            Term::Bool(_) | Term::Number(_) | Term::Sparse(_) | Term::Derived(_) | Term::Unknown(_) => {
                return self.push(value);
            }
            _ => self.push_str("\"")?,
        }
        let mut content = Self::default();
        content.push(value)?;
        match content.finish() {
            Term::String(text) => quote(self, &text)?,
            Term::Template(parts) => parts.iter().try_for_each(|part| match part {
                Part::Text(text) => quote(self, text),
                _ => self.push_part(part),
            })?,
            other => self.push(&other)?,
        }
        self.push_str("\"")
    }

    fn yaml_document(&mut self, value: &Term) -> Outcome<()> {
        self.yaml(value, 0)?;
        self.end_line()?;
        // The end of a document that is one unquoted scalar has to be marked.
        self.push_str(if matches!(value, Term::Null | Term::Bool(_) | Term::Number(_)) {
            "...\n"
        } else {
            ""
        })
    }

    /// Writes a value at the cursor. Its further lines start at `indent`.
    fn yaml(&mut self, value: &Term, indent: usize) -> Outcome<()> {
        match value {
            Term::Sequence(sequence) if sequence.items().is_empty() => self.push_str("[]"),
            Term::Mapping(mapping) if mapping.entries().is_empty() => self.push_str("{}"),
            Term::Sequence(sequence) => {
                items(value, sequence)?.iter().enumerate().try_for_each(|(position, item)| {
                    if position > 0 {
                        self.new_line(indent)?;
                    }
                    self.push_str("- ")?;
                    self.yaml(item, indent + 2)
                })
            }
            Term::Mapping(mapping) => {
                mapping.entries().iter().enumerate().try_for_each(|(position, (key, entry))| {
                    if position > 0 {
                        self.new_line(indent)?;
                    }
                    self.yaml_entry(key, entry, indent)
                })
            }
            Term::String(text) if suits_literal_block(text) => self.yaml_literal_block(text, indent.max(2)),
            _ => self.scalar(value, |out, text| out.yaml_folded(text, indent.max(2))),
        }
    }

    fn yaml_entry(&mut self, key: &str, value: &Term, indent: usize) -> Outcome<()> {
        self.push_str(&format!("\"{}\":", escape(key, Encoding::Yaml)))?;
        let nested = match value {
            Term::Sequence(sequence) if !sequence.items().is_empty() => indent,
            Term::Mapping(mapping) if !mapping.entries().is_empty() => indent + 2,
            _ => {
                self.push_str(" ")?;
                return self.yaml(value, indent + 2);
            }
        };
        self.new_line(nested)?;
        self.yaml(value, nested)
    }

    fn yaml_literal_block(&mut self, text: &str, indent: usize) -> Outcome<()> {
        let indentation = if text.starts_with([' ', '\n']) { "2" } else { "" };
        let chomping = match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        };
        self.push_str(&format!("|{indentation}{chomping}\n"))?;
        text.split_inclusive('\n').try_for_each(|line| {
            self.push_str(&" ".repeat(if line == "\n" { 0 } else { indent }))?;
            self.push_str(line)
        })
    }

    fn yaml_folded(&mut self, text: &str, indent: usize) -> Outcome<()> {
        let mut words = text.split(' ').peekable();
        let mut previous = words.next().unwrap_or_default();
        self.push_str(&escape(previous, Encoding::Yaml))?;
        while let Some(word) = words.next() {
            let is_last_character = word.is_empty() && words.peek().is_none();
            if !previous.is_empty() && !is_last_character && self.is_past(YAML_WIDTH) {
                self.new_line(indent)?;
                self.push_str(if word.is_empty() { "\\" } else { "" })?;
            } else {
                self.push_str(" ")?;
            }
            self.push_str(&escape(word, Encoding::Yaml))?;
            previous = word;
        }
        Ok(())
    }

    fn new_line(&mut self, indent: usize) -> Outcome<()> {
        self.end_line()?;
        self.push_str(&" ".repeat(indent))
    }

    fn end_line(&mut self) -> Outcome<()> {
        if self.ends_line() { Ok(()) } else { self.push_str("\n") }
    }
}

/// A known text must be exact, so it needs the true order. In a partly known one, the members are what counts.
fn items<'a>(value: &Term, sequence: &'a Sequence) -> Outcome<&'a [Term]> {
    if value.is_known() { sequence.ordered() } else { Ok(sequence.items()) }
}

fn suits_literal_block(text: &str) -> bool {
    let is_printable =
        |character: char| character == '\n' || !(character.is_control() || character > '\u{fffd}');
    text.contains('\n') && !text.contains(" \n") && !text.ends_with(' ') && text.chars().all(is_printable)
}

fn escape(text: &str, encoding: Encoding) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let code = u32::from(character);
        match (character, encoding) {
            ('"' | '\\' | '\n' | '\r' | '\t', _) => escaped.extend(character.escape_default()),
            ('\u{8}', _) => escaped.push_str("\\b"),
            ('\u{c}', _) => escaped.push_str("\\f"),
            // Go escapes these so that JSON is safe inside HTML.
            (..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}', Encoding::Json) => {
                escaped.push_str(&format!("\\u{code:04x}"));
            }
            (..' ', _) => escaped.push_str(&format!("\\x{code:02X}")),
            ('\u{10000}'.., Encoding::Yaml) => escaped.push_str(&format!("\\U{code:08X}")),
            _ => escaped.push(character),
        }
    }
    escaped
}
