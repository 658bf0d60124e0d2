//! Applies what a KTX2's data format descriptor and key/value data say of its pixels.

use sutler_core::vfs::ByteReader;
use sutler_core::{Error, Pool};

use crate::Bitmap;
use crate::ColorSpace::{Linear, Srgb};
use crate::bitmap::orientation;
use crate::formats::swizzle::swizzle;
use crate::formats::{ImageNotes, alpha};

// Where the header has the offset and length of each.
pub(super) const DESCRIPTOR_AT: usize = 48;
const KEYS_AT: usize = 56;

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

pub(super) fn apply(
    bitmap: Bitmap,
    is_srgb_format: bool,
    file: ByteReader<'_>,
    pool: &Pool,
    notes: &mut ImageNotes,
) -> Result<Bitmap, Error> {
    let descriptor = ByteReader::new(section(file, DESCRIPTOR_AT, notes));
    let [primaries, transfer, flags] = descriptor.at(13).array().unwrap_or_default();
    // A format with no sRGB twin can still declare that curve. Any other curve is nearer it than none.
    let is_srgb = is_srgb_format || transfer > TRANSFER_LINEAR;
    let mut bitmap = bitmap.with_color_space(if is_srgb { Srgb } else { Linear });
    if primaries > PRIMARIES_SRGB || transfer > TRANSFER_SRGB {
        notes.warn_of_color_profile();
    }

    let (mut sources, mut turn, mut is_back_to_front) = (*b"rgba", 1, false);
    let mut entries = section(file, KEYS_AT, notes);
    while !entries.is_empty() {
        let Some((key, value)) = take_entry(&mut entries) else {
            notes.keep_source();
            notes.warn_of_fault(
                "has key/value data that is cut short, and is read without the rest",
            );
            break;
        };
        is_back_to_front |= matches!((key, value), (b"KTXorientation", [_, _, b'o']));
        match (key, value) {
            (b"KTXswizzle", &[r, g, b, a]) if value.iter().all(|it| b"rgba01".contains(it)) => {
                sources = [r, g, b, a];
            }
            // As the numbers of EXIF.
            (b"KTXorientation", b"r" | [b'r', b'd', ..]) => turn = 1,
            (b"KTXorientation", b"l" | [b'l', b'd', ..]) => turn = 2,
            (b"KTXorientation", [b'l', b'u', ..]) => turn = 3,
            (b"KTXorientation", [b'r', b'u', ..]) => turn = 4,
            // Version 1's spelling, which converters carry over.
            (b"KTXorientation", _) if value.starts_with(b"S=r,T=d") => turn = 1,
            (b"KTXorientation", _) if value.starts_with(b"S=r,T=u") => turn = 4,
            (b"KTXswizzle" | b"KTXorientation", _) => {
                let (key, value) = (key.escape_ascii(), value.escape_ascii());
                notes.keep_source();
                notes.warn_of_fault(format!("has \"{value}\" for {key}, and is read without it"));
            }
            _ if KEYS_WITHOUT_CONTENT.contains(&key) => {}
            _ => notes.keep_source(),
        }
    }

    if is_back_to_front && bitmap.shape.is_volume() {
        orientation::reverse_slices(&mut bitmap);
    }
    // Alpha may be where only the swizzle finds it, and a swizzle may also drop it.
    let is_premultiplied = flags & PREMULTIPLIED != 0;
    bitmap = swizzle(bitmap, sources, pool)?;
    if is_premultiplied {
        bitmap = alpha::unpremultiply(bitmap, pool, notes)?;
    }
    orientation::turn(bitmap, turn, pool)
}

/// The part of the file whose offset and length are at `at`.
fn section<'a>(file: ByteReader<'a>, at: usize, notes: &mut ImageNotes) -> &'a [u8] {
    let read = || file.at(file.at(at).u32()? as usize).take(file.at(at + 4).u32()? as usize);
    read().unwrap_or_else(|_| {
        notes.warn_of_fault("has metadata that lies past its end, and is read without it");
        &[]
    })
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
