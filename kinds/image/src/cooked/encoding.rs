//! The ways in which one surface is stored. Each finds its own end.

use sutler_core::wire::malformed;
use sutler_core::{Buffer, Pool, Result};
use sutler_pixels::{indexed, rows, tiles};

use super::blocks;
use crate::bitmap::MAX_SIDE;
use crate::{PixelFormat, Surface};

/// The forms of [`sutler_pixels`] come after their length.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    /// As in memory, which goes for blocks too.
    Pixels,
    Rows,
    Tiles,
    Indexed,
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
        if self == Self::Pixels {
            let taken = rest.slice(..prefix(rest, len)?.len());
            *rest = rest.slice(taken.len()..);
            return Ok(taken);
        }
        let len = pool.check(len)?;
        let padded = if self == Self::Rows { len.next_multiple_of(rows::GROUP) } else { len };
        let (mut bytes, mut surface) = (&rest[..], pool.allocate(padded as u64)?);
        let decoded = match self {
            Self::PackedBlocks if width <= MAX_SIDE => {
                Some(blocks::unpack(&mut bytes, format, width, &mut surface, pool)?)
            }
            Self::Rows => rows::decode(take_counted(&mut bytes)?, width, &mut surface),
            Self::Tiles => tiles::decode(take_counted(&mut bytes)?, width, &mut surface),
            Self::Indexed => indexed::decode(take_counted(&mut bytes)?, &mut surface),
            _ => None,
        };
        decoded.ok_or_else(malformed)?;
        *rest = rest.slice(rest.len() - bytes.len()..);
        surface.truncate(len);
        Ok(surface.freeze())
    }
}

pub(super) fn put_pixels(surface: Surface<'_>, out: &mut Vec<u8>) {
    out.extend_from_slice(surface.pixels());
}

/// Its format is RGBA8.
pub(super) fn put_tiles(surface: Surface<'_>, out: &mut Vec<u8>) {
    put_counted(&tiles::encode(surface.pixels(), surface.width()), out);
}

/// Its format is RGBA8, and it [has few colours](indexed::fits).
pub(super) fn put_indexed(surface: Surface<'_>, out: &mut Vec<u8>) {
    put_counted(&indexed::encode(surface.pixels()).expect("its colours were counted"), out);
}

fn put_counted(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend((bytes.len() as u64).to_le_bytes());
    out.extend(bytes);
}

fn take_counted<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    let (len, rest) = bytes.split_first_chunk().ok_or_else(malformed)?;
    let taken = prefix(rest, u64::from_le_bytes(*len))?;
    *bytes = &rest[taken.len()..];
    Ok(taken)
}

fn prefix(bytes: &[u8], len: u64) -> Result<&[u8]> {
    usize::try_from(len).ok().and_then(|len| bytes.get(..len)).ok_or_else(malformed)
}
