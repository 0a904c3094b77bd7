//! Reads and expands bytes, never past a limit.

use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::{Error, decode};

/// Whether the bytes start as a gzip stream does.
pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Expands a gzip stream to at most `limit` bytes.
pub fn gunzip(bytes: &[u8], limit: u64) -> Result<Vec<u8>, Error> {
    at_most(MultiGzDecoder::new(bytes), 0, limit).map_err(Error::Gzip)?.ok_or(Error::Expansion(limit))
}

/// What the start of a file holds, as far as `length` bytes. The rest of a gzip stream is not needed.
pub fn head(path: &Path, length: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(length).read_to_end(&mut bytes)?;
    if !is_gzip(&bytes) {
        return Ok(bytes);
    }
    let mut expanded = Vec::new();
    // The stream is cut on purpose, and real damage shows when the whole is read.
    let _ = MultiGzDecoder::new(&*bytes).take(length).read_to_end(&mut expanded);
    Ok(expanded)
}

/// Reads to the end, and takes off gzip. The limit holds both before and after.
pub fn read(source: impl Read, limit: u64) -> Result<Vec<u8>, Error> {
    read_about(source, 0, limit)
}

fn read_about(source: impl Read, expected: u64, limit: u64) -> Result<Vec<u8>, Error> {
    let bytes = at_most(source, expected, limit)?.ok_or(Error::TooLarge(limit))?;
    if is_gzip(&bytes) { gunzip(&bytes, limit) } else { Ok(bytes) }
}

/// The same for a file, which is refused unread if it says that it is too large.
pub fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let file = std::fs::File::open(path)?;
    let length = file.metadata()?.len();
    if length > limit { Err(Error::TooLarge(limit)) } else { read_about(file, length, limit) }
}

/// The text of a file, however it was saved.
pub fn read_text(path: &Path, limit: u64) -> Result<String, Error> {
    Ok(decode(&read_file(path, limit)?)?.into_owned())
}

fn at_most(source: impl Read, expected: u64, limit: u64) -> std::io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(expected.try_into().unwrap_or(0));
    source.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= limit).then_some(bytes))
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
    fn gzip_expands_up_to_the_limit() {
        let packed = gzip(&[b'x'; 100]);
        assert_eq!(read(&*packed, 100).unwrap().len(), 100);
        assert!(matches!(read(&*packed, 99), Err(Error::Expansion(99))));
        assert!(matches!(read(&packed[..packed.len() - 6], 100), Err(Error::Gzip(_))));
    }

    #[test]
    fn a_stream_without_end_is_refused() {
        assert!(matches!(read(std::io::repeat(b' '), 100), Err(Error::TooLarge(100))));
    }
}
