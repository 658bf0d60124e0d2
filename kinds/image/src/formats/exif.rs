//! Turns an image upright as its EXIF data says.

use sutler_core::{Error, Pool};

use crate::Bitmap;
use crate::bitmap::orientation::turn;

/// Applies the orientation in `exif`. Unreadable EXIF data is ignored.
pub(super) fn upright(bitmap: Bitmap, exif: Option<&[u8]>, pool: &Pool) -> Result<Bitmap, Error> {
    let Some(orientation @ 2..=8) = exif.and_then(orientation) else { return Ok(bitmap) };
    let mut turned = turn(bitmap, orientation as u8, pool)?;
    turned.metadata.exif_orientation = orientation as u8;
    Ok(turned)
}

/// Finds the orientation tag in the first directory of a TIFF structure.
fn orientation(exif: &[u8]) -> Option<u32> {
    const TAG: u32 = 0x112;
    const LONG: u32 = 4;
    let tiff = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
    let big_endian = match tiff.first_chunk()? {
        b"MM\0*" => true,
        b"II*\0" => false,
        _ => return None,
    };
    let number = |at: usize, len: usize| {
        let bytes = tiff.get(at..)?.get(..len)?.iter();
        let push = |value: u32, byte: &u8| value << 8 | u32::from(*byte);
        Some(if big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) })
    };
    let directory = number(4, 4)? as usize;
    let mut entries = (0..number(directory, 2)? as usize).map(|index| directory + 2 + index * 12);
    let entry = entries.find(|&entry| number(entry, 2) == Some(TAG))?;
    number(entry + 8, if number(entry + 2, 2)? == LONG { 4 } else { 2 })
}
