//! Decodes files as people save them: gzip, byte-order marks and UTF-16.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::MultiGzDecoder;

/// Why bytes could not be turned into text.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The gzip stream is damaged or cut short.
    #[error("its gzip data is damaged or cut short")]
    Gzip(#[source] std::io::Error),
    /// The gzip stream expands past the caller's limit.
    #[error("it expands to more than the limit of {0} bytes")]
    TooLarge(u64),
    /// The bytes are in no encoding that we read.
    #[error("it is not UTF-8 or UTF-16 text")]
    NotText,
}

/// Whether the bytes start as a gzip stream does.
pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Expands a gzip stream to at most `limit` bytes.
pub fn gunzip(bytes: &[u8], limit: u64) -> Result<Vec<u8>, Error> {
    let mut expanded = Vec::new();
    MultiGzDecoder::new(bytes)
        .take(limit.saturating_add(1))
        .read_to_end(&mut expanded)
        .map_err(Error::Gzip)?;
    if expanded.len() as u64 > limit {
        return Err(Error::TooLarge(limit));
    }
    Ok(expanded)
}

/// Reads UTF-8 or UTF-16, with or without a byte-order mark. Line endings are kept.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => utf8(rest),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // Every format that we read starts with ASCII, which shows the byte order.
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8(bytes),
    }
}

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    std::str::from_utf8(bytes).map(Cow::Borrowed).map_err(|_| Error::NotText)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, Error> {
    let (pairs, []) = bytes.as_chunks() else { return Err(Error::NotText) };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<String, _>>()
        .map(Cow::Owned)
        .map_err(|_| Error::NotText)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "{\"zone\": \"Zürich\"}\r\n";
        for mark in ["", "\u{feff}"] {
            let marked = format!("{mark}{text}");
            let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [marked.as_bytes(), &little, &big] {
                assert_eq!(decode(bytes).unwrap(), text);
            }
        }
    }

    #[test]
    fn binary_and_half_a_utf16_unit_are_not_text() {
        assert!(matches!(decode(&[0xc3, 0x28]), Err(Error::NotText)));
        assert!(matches!(decode(&[0xff, 0xfe, b'a']), Err(Error::NotText)));
    }

    #[test]
    fn gzip_expands_up_to_the_limit() {
        let packed = gzip(&[b'x'; 100]);
        assert!(is_gzip(&packed));
        assert_eq!(gunzip(&packed, 100).unwrap().len(), 100);
        assert!(matches!(gunzip(&packed, 99), Err(Error::TooLarge(99))));
        assert!(matches!(gunzip(&packed[..packed.len() - 6], 100), Err(Error::Gzip(_))));
    }
}
