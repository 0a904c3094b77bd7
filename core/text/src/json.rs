//! Finds JSON among the lines that a CI wrapper logs around it.

use serde::Deserialize;
use serde::de::IgnoredAny;

/// How deeply `serde_json` lets a value nest.
pub const DEPTH: usize = 128;

/// The first longer document is not parsed just to find its end, unless the next one is asked for.
const SHORT: usize = 16 << 10;

/// How far a document's first key may lie from its opening bracket.
const OPENING: usize = 256;

/// Why a document does not parse. The parser's own message is left out, as it may quote a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It ends early.
    #[error("its JSON is cut short")]
    CutShort,
    /// It nests past [`DEPTH`].
    #[error("its JSON nests deeper than the limit of {DEPTH} levels")]
    TooDeep,
    /// It is not JSON, or not of the shape that was asked for.
    #[error("its JSON is not valid at line {line}, column {column}")]
    Invalid {
        /// In the whole text, counted from 1.
        line: usize,
        /// Counted from 1.
        column: usize,
    },
}

impl Error {
    /// What a parser's error means, for a document that follows the text `before`.
    pub fn of(error: &serde_json::Error, before: &str) -> Self {
        // A line break inside a string is where a cut document meets whatever was printed next.
        if error.is_eof() || (error.is_syntax() && error.column() == 0) {
            Self::CutShort
        } else if error.is_syntax() && error.to_string().starts_with("recursion limit") {
            Self::TooDeep
        } else {
            Self::Invalid { line: before.matches('\n').count() + error.line(), column: error.column() }
        }
    }
}

/// An object, or a list of objects, in a text. It may be damaged.
#[derive(Clone, Copy, Debug)]
pub struct Document<'a> {
    /// All that precedes it.
    pub before: &'a str,
    /// The document. After a long or a damaged one, this goes on to the end of the text.
    pub text: &'a str,
}

impl<'a> Document<'a> {
    /// Whether it stands by itself. One that is indented or follows other text may be a value in YAML or a script.
    pub fn stands_alone(self) -> bool {
        self.before.ends_with(['\n', '\r']) || self.before.trim_start().is_empty()
    }

    /// Parses the document, and nothing after it.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, Error> {
        T::deserialize(&mut serde_json::Deserializer::from_str(self.text))
            .map_err(|error| Error::of(&error, self.before))
    }
}

/// The documents of a text, a wrapper's own JSON log lines among them.
///
/// None follows a damaged one, since its parts could pass for whole documents.
pub fn documents(text: &str) -> impl Iterator<Item = Document<'_>> {
    let (mut at, mut is_at_unmeasured, mut measured) = (0, false, SHORT);
    std::iter::from_fn(move || {
        if is_at_unmeasured {
            at += length(text.as_bytes().get(at..)?)?.ok()?;
            // A caller may search all of a document's text, so only one may run on to the end.
            (is_at_unmeasured, measured) = (false, usize::MAX);
        }
        loop {
            at = next_opening(text.as_bytes(), at)?;
            let (before, rest) = text.split_at_checked(at)?;
            match length(first(rest.as_bytes(), measured))? {
                Ok(length) => {
                    at += length;
                    return Some(Document { before, text: rest.get(..length)? });
                }
                // A log line that quotes a piece of JSON.
                Err(error) if !starts_line(before.as_bytes()) && fails_on_first_line(&error) => {
                    at += rest.find('\n')?;
                }
                Err(_) => {
                    is_at_unmeasured = true;
                    return Some(Document { before, text: rest });
                }
            }
        }
    })
}

fn length(json: &[u8]) -> Option<serde_json::Result<usize>> {
    let mut values = serde_json::Deserializer::from_slice(json).into_iter::<IgnoredAny>();
    Some(values.next()?.map(|_| values.byte_offset()))
}

fn fails_on_first_line(error: &serde_json::Error) -> bool {
    error.is_syntax() && matches!((error.line(), error.column()), (1, _) | (2, 0))
}

fn next_opening(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr3(b'{', b'[', b':', text.get(at..)?)?;
        let (before, rest) = text.split_at_checked(at)?;
        // GitHub's wrapper repeats a command's output in `::debug::` and `::set-output` lines.
        if rest.starts_with(b"::") && starts_line(before) {
            at += memchr::memchr(b'\n', rest)?;
        } else if opens_object(rest) || is_empty_list(rest) && starts_line(before) {
            return Some(at);
        } else {
            at += 1;
        }
    }
}

/// Whether the text goes on as `{"`, perhaps inside lists.
fn opens_object(text: &[u8]) -> bool {
    let marks = first(text, OPENING).iter().filter(|byte| !byte.is_ascii_whitespace());
    marks.skip_while(|byte| **byte == b'[').take(2).eq(b"{\"")
}

fn is_empty_list(text: &[u8]) -> bool {
    matches!(text, b"[]" | [b'[', b']', b'\r' | b'\n', ..])
}

fn starts_line(before: &[u8]) -> bool {
    matches!(before.iter().rfind(|byte| !b" \t".contains(byte)), None | Some(b'\n' | b'\r'))
}

fn first(bytes: &[u8], most: usize) -> &[u8] {
    bytes.get(..most).unwrap_or(bytes)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn parsed(text: &str) -> Vec<Result<Value, Error>> {
        documents(text).map(Document::parse).collect()
    }

    #[test]
    fn log_lines_are_not_documents() {
        let log =
            "[command]az {list} []\nvars {\"a\": ...} and {\"b\": 1}\ncut {\"a\": \"b\n::debug::{\"a\": 1}\n";
        let text = format!("{log}12:00 out: [\r\n  {{\"id\": 1}}\r\n]\r\n{log}[]\n{log}");
        assert_eq!(parsed(&text), [Ok(json!([{"id": 1}])), Ok(json!([]))]);
    }

    #[test]
    fn a_long_document_is_followed_by_the_next() {
        let long = json!({"inner": {"text": "é".repeat(SHORT)}});
        assert_eq!(parsed(&format!("{long}{{\"a\":1}}")), [Ok(long), Ok(json!({"a": 1}))]);
    }

    #[test]
    fn no_part_of_a_damaged_document_passes_for_a_whole_one() {
        assert_eq!(parsed("log\n[\n{\"a\": 1}\n{\"a\": 2}\n]"), [Err(Error::Invalid { line: 4, column: 1 })]);
        assert_eq!(parsed("[{\"a\": 1}, {\"a\": \"b\ndone\n{\"a\": 3}"), [Err(Error::CutShort)]);
        assert_eq!(parsed(&"{\"a\":".repeat(DEPTH + 1)), [Err(Error::TooDeep)]);
    }
}
