//! Reads little-endian header fields at fixed offsets. Reading past the end is an error.

use sutler_core::Error;

use super::fault::cut_short;

/// Whether the bytes after the end of an image are only what writers and transfers leave there.
pub(super) fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| matches!(byte, 0 | 0xff) || byte.is_ascii_whitespace())
}

#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    pub(super) fn rest(self, at: usize) -> Result<&'a [u8], Error> {
        self.0.get(at..).ok_or_else(cut_short)
    }

    pub(super) fn bytes(self, at: usize, len: usize) -> Result<&'a [u8], Error> {
        self.rest(at)?.get(..len).ok_or_else(cut_short)
    }

    pub(super) fn array<const N: usize>(self, at: usize) -> Result<[u8; N], Error> {
        self.rest(at)?.first_chunk().copied().ok_or_else(cut_short)
    }

    pub(super) fn u8(self, at: usize) -> Result<u8, Error> {
        self.array(at).map(u8::from_le_bytes)
    }

    pub(super) fn u16(self, at: usize) -> Result<u16, Error> {
        self.array(at).map(u16::from_le_bytes)
    }

    pub(super) fn u32(self, at: usize) -> Result<u32, Error> {
        self.array(at).map(u32::from_le_bytes)
    }

    pub(super) fn u64(self, at: usize) -> Result<u64, Error> {
        self.array(at).map(u64::from_le_bytes)
    }
}
