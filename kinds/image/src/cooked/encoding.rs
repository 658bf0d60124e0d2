//! The ways in which one surface is stored. Each finds its own end.

use sutler_core::wire::malformed;
use sutler_core::{Buffer, Pool, Result};

use super::{blocks, packed};
use crate::bitmap::MAX_SIDE;
use crate::{PixelFormat, Surface};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    /// As in memory, which goes for blocks too.
    Pixels,
    /// The length of its [`packed`] pixels, and then those.
    Packed,
    /// Packed [`blocks`].
    PackedBlocks,
}

impl Encoding {
    /// Decodes a surface from the start of `rest`, and moves that on past it.
    pub(super) fn take(
        self,
        rest: &mut Buffer,
        format: PixelFormat,
        [width, height]: [u32; 2],
        pool: &Pool,
    ) -> Result<Buffer> {
        let len = format.image_len(width, height);
        match self {
            Self::Pixels => take(rest, len),
            Self::Packed => take_packed(rest, width, len, pool),
            Self::PackedBlocks if width <= MAX_SIDE => {
                let (mut bytes, mut surface) = (&rest[..], pool.allocate(len)?);
                blocks::unpack(&mut bytes, format, width, &mut surface, pool)?;
                *rest = rest.slice(rest.len() - bytes.len()..);
                Ok(surface.freeze())
            }
            Self::PackedBlocks => Err(malformed()),
        }
    }
}

pub(super) fn put_pixels(surface: Surface<'_>, out: &mut Vec<u8>) {
    out.extend_from_slice(surface.pixels());
}

/// Its format is RGBA8.
pub(super) fn put_packed(surface: Surface<'_>, out: &mut Vec<u8>) {
    let bytes = packed::encode(surface.pixels(), surface.width());
    out.extend((bytes.len() as u64).to_le_bytes());
    out.extend(bytes);
}

fn take(rest: &mut Buffer, len: u64) -> Result<Buffer> {
    let len = usize::try_from(len).ok().filter(|&len| len <= rest.len()).ok_or_else(malformed)?;
    let taken = rest.slice(..len);
    *rest = rest.slice(len..);
    Ok(taken)
}

fn take_packed(rest: &mut Buffer, width: u32, len: u64, pool: &Pool) -> Result<Buffer> {
    let stored = u64::from_le_bytes(take(rest, 8)?[..].try_into().map_err(|_| malformed())?);
    let (bytes, len) = (take(rest, stored)?, pool.check(len)?);
    let mut pixels = pool.allocate(len.next_multiple_of(packed::GROUP) as u64)?;
    packed::decode(&bytes, width, &mut pixels).ok_or_else(malformed)?;
    pixels.truncate(len);
    Ok(pixels.freeze())
}
