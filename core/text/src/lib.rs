//! Decodes files as people save them: gzip, byte-order marks, UTF-16, and log lines around JSON.

mod authority;
mod bytes;
pub mod json;
mod splice;

use std::borrow::Cow;

pub use authority::Authority;
pub use bytes::{gunzip, head, is_gzip, read, read_file, read_text};
pub use splice::{Splice, enclosed, indented};

/// The largest input, packed or unpacked. A plan of 500 clusters has 25 MB.
pub const MAX_BYTES: u64 = 1 << 30;

/// Why a file could not be turned into text.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system could not read it.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It is larger than the caller's limit.
    #[error("it is larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    /// The gzip stream is damaged or cut short.
    #[error("its gzip data is damaged or cut short")]
    Gzip(#[source] std::io::Error),
    /// The gzip stream expands past the caller's limit.
    #[error("it expands to more than the limit of {} MiB", .0 >> 20)]
    Expansion(u64),
    /// The bytes start as no text does.
    #[error("it is binary, or UTF-16 without a byte-order mark: save it as UTF-8")]
    NotText,
}

/// Reads UTF-8, or UTF-16 that has a byte-order mark. Any other byte, such as a Windows-1252 letter, becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.chars().take(2).any(|character| character == '\0') { Err(Error::NotText) } else { Ok(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "{\"zone\": \"Zürich\"}\r\n";

    fn utf16(text: &str) -> [Vec<u8>; 2] {
        [u16::to_le_bytes, u16::to_be_bytes].map(|order| text.encode_utf16().flat_map(order).collect())
    }

    #[test]
    fn every_marked_encoding_gives_the_same_text() {
        let marked = format!("\u{feff}{TEXT}");
        for bytes in utf16(&marked).into_iter().chain([marked.into(), TEXT.into()]) {
            assert_eq!(decode(&bytes).unwrap(), TEXT);
        }
    }

    #[test]
    fn a_legacy_letter_costs_only_itself() {
        assert_eq!(decode(b"# Z\xfcrich\nzone: a").unwrap(), "# Z\u{fffd}rich\nzone: a");
    }

    #[test]
    fn utf16_without_a_mark_is_refused() {
        for bytes in utf16(TEXT) {
            assert!(matches!(decode(&bytes), Err(Error::NotText)));
        }
    }
}
