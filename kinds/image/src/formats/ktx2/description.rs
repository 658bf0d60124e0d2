//! What a KTX2's data format descriptor and key/value data say of its pixels.

use std::ops::Range;

use sutler_core::vfs::ByteReader;
use sutler_core::{Buffer, Pool, Result};

use super::header::Header;
use crate::ColorSpace::{Linear, Srgb};
use crate::bitmap::orientation;
use crate::formats::container::Container;
use crate::formats::swizzle::{swizzle, swizzled_format};
use crate::formats::{ImageNotes, alpha};
use crate::{Bitmap, PixelFormat};

// Values in the descriptor. For primaries and transfer functions, 0 is "unspecified".
const PRIMARIES_SRGB: u8 = 1;
const TRANSFER_LINEAR: u8 = 1;
const TRANSFER_SRGB: u8 = 2;
const PREMULTIPLIED: u8 = 1;

/// Keys that name the writer, or the format as another API does.
const KEYS_WITHOUT_CONTENT: [&[u8]; 5] = [
    b"KTXwriter",
    b"KTXwriterScParams",
    b"KTXglFormat",
    b"KTXdxgiFormat__",
    b"KTXmetalPixelFormat",
];

/// EXIF's number for an image that needs no turning.
const UPRIGHT: u8 = 1;

pub(super) struct Description {
    /// The data format descriptor, unless that lies past the file's end.
    #[cfg_attr(not(feature = "basis"), expect(dead_code))]
    pub(super) descriptor: Option<Buffer>,
    /// Whether it declares a curve. Any other is nearer sRGB's than none.
    is_srgb: bool,
    is_premultiplied: bool,
    /// As [`swizzle`] takes them.
    sources: [u8; 4],
    /// As EXIF numbers it.
    turn: u8,
    is_back_to_front: bool,
}

impl Description {
    pub(super) fn of(
        file: &mut Container<'_, '_>,
        header: &Header,
        notes: &mut ImageNotes,
    ) -> Result<Self> {
        let descriptor = section(file, &header.descriptor, notes)?;
        let fields = ByteReader::new(descriptor.as_deref().unwrap_or_default());
        let [primaries, transfer, flags] = fields.at(13).array().unwrap_or_default();
        if primaries > PRIMARIES_SRGB || transfer > TRANSFER_SRGB {
            notes.warn_of_color_profile();
        }
        let mut description = Self {
            descriptor,
            is_srgb: transfer > TRANSFER_LINEAR,
            is_premultiplied: flags & PREMULTIPLIED != 0,
            sources: *b"rgba",
            turn: UPRIGHT,
            is_back_to_front: false,
        };
        description.read_keys(&section(file, &header.keys, notes)?.unwrap_or_default(), notes);
        Ok(description)
    }

    fn read_keys(&mut self, mut entries: &[u8], notes: &mut ImageNotes) {
        while !entries.is_empty() {
            let Some((key, value)) = take_entry(&mut entries) else {
                notes.keep_source();
                notes.warn_of_fault(
                    "has key/value data that is cut short, and is read without the rest",
                );
                break;
            };
            self.is_back_to_front |= matches!((key, value), (b"KTXorientation", [_, _, b'o']));
            match (key, value) {
                (b"KTXswizzle", &[r, g, b, a]) if value.iter().all(|it| b"rgba01".contains(it)) => {
                    self.sources = [r, g, b, a];
                }
                (b"KTXorientation", b"r" | [b'r', b'd', ..]) => self.turn = UPRIGHT,
                (b"KTXorientation", b"l" | [b'l', b'd', ..]) => self.turn = 2,
                (b"KTXorientation", [b'l', b'u', ..]) => self.turn = 3,
                (b"KTXorientation", [b'r', b'u', ..]) => self.turn = 4,
                // Version 1's spelling, which converters carry over.
                (b"KTXorientation", _) if value.starts_with(b"S=r,T=d") => self.turn = UPRIGHT,
                (b"KTXorientation", _) if value.starts_with(b"S=r,T=u") => self.turn = 4,
                (b"KTXswizzle" | b"KTXorientation", _) => {
                    let (key, value) = (key.escape_ascii(), value.escape_ascii());
                    notes.keep_source();
                    notes.warn_of_fault(format!(
                        "has \"{value}\" for {key}, and is read without it"
                    ));
                }
                _ if KEYS_WITHOUT_CONTENT.contains(&key) => {}
                _ => notes.keep_source(),
            }
        }
    }

    /// The format that [`apply`](Self::apply) gives, or none if what it does to one level goes by
    /// the others.
    pub(super) fn applied_format(&self, format: PixelFormat) -> Option<PixelFormat> {
        let format = swizzled_format(format, self.sources).filter(|_| !self.is_premultiplied)?;
        let is_decompressed = self.turn != UPRIGHT && format.is_compressed();
        Some(if is_decompressed { format.info().expanded } else { format })
    }

    pub(super) fn apply(
        &self,
        bitmap: Bitmap,
        is_srgb_format: bool,
        pool: &Pool,
        notes: &mut ImageNotes,
    ) -> Result<Bitmap> {
        // A format with no sRGB twin can still declare that curve.
        let is_srgb = is_srgb_format || self.is_srgb;
        let mut bitmap = bitmap.with_color_space(if is_srgb { Srgb } else { Linear });
        if self.is_back_to_front && bitmap.shape.is_volume() {
            orientation::reverse_slices(&mut bitmap);
        }
        // Alpha may be where only the swizzle finds it, and a swizzle may also drop it.
        bitmap = swizzle(bitmap, self.sources, pool)?;
        if self.is_premultiplied {
            bitmap = alpha::unpremultiply(bitmap, pool, notes)?;
        }
        orientation::turn(bitmap, self.turn, pool)
    }
}

/// The part of the file at `range`, if the file has it.
fn section(
    file: &mut Container<'_, '_>,
    range: &Range<u64>,
    notes: &mut ImageNotes,
) -> Result<Option<Buffer>> {
    if range.end > file.size() {
        notes.warn_of_fault("has metadata that lies past its end, and is read without it");
        return Ok(None);
    }
    file.read(range).map(Some)
}

/// A key, and its value without any final NUL.
fn take_entry<'a>(entries: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (len, rest) = entries.split_first_chunk()?;
    let entry = rest.get(..u32::from_le_bytes(*len) as usize)?;
    *entries = rest.get(entry.len().next_multiple_of(4)..).unwrap_or_default();
    let mut parts = entry.splitn(2, |&byte| byte == 0);
    let (key, value) = (parts.next()?, parts.next().unwrap_or_default());
    Some((key, value.strip_suffix(&[0]).unwrap_or(value)))
}
