//! The ID3 and APE tags that taggers put around every format, not only MP3.

use sutler_core::Result;
use sutler_core::vfs::ByteReader;

use crate::track::input::Input;

/// The bytes that [`len`] needs to see.
pub(super) const HEADER_LEN: usize = 32;

/// The whole length of the ID3v2 tag that `bytes` starts with.
pub(super) fn id3v2_len(bytes: &[u8]) -> Option<u64> {
    let [b'I', b'D', b'3', 2..=4, _, flags, size @ ..] = bytes.first_chunk::<10>()? else {
        return None;
    };
    Some(seven_bits_each(size) + if flags & 0x10 == 0 { 10 } else { 20 })
}

/// A number as ID3v2 writes it so that it never looks like an MP3 header.
pub(super) fn seven_bits_each(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |len, &byte| len << 7 | u64::from(byte & 0x7f))
}

/// The whole length of the tag that `bytes` starts with.
pub(super) fn len(bytes: &[u8]) -> Option<u64> {
    if bytes.starts_with(b"TAG") {
        return Some(128);
    }
    let Some(ape) = bytes.strip_prefix(b"APETAGEX") else { return id3v2_len(bytes) };
    // A footer looks like a header, but the size that it states lies behind it.
    let is_header = ape.get(15)? & 0x20 != 0;
    let size = ByteReader::new(ape).at(4).u32().ok()?;
    Some(32 + if is_header { u64::from(size) } else { 0 })
}

/// Where the tags and zeros at `offset` end, which is past the file's end if a tag is cut.
pub(super) fn skip(input: &mut Input, mut offset: u64) -> Result<u64> {
    loop {
        let bytes = input.at(offset, HEADER_LEN)?;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        match len(bytes).unwrap_or(zeros as u64) {
            0 => return Ok(offset),
            len => offset += len,
        }
    }
}
