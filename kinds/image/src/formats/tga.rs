//! Decodes TGA: true colour, grey or colour-mapped, plain or run-length coded, from any corner.

use sutler_core::vfs::{ByteReader, Malformed};
use sutler_core::{Buffer, Error, Pool};

use super::masks::Masks;
use super::validation::check_claim;
use super::{ImageNotes, alpha, rgba};
use crate::{Bitmap, PixelFormat};

const HEADER_LEN: usize = 18;
const MAPPED: u8 = 1;
const TRUE_COLOR: u8 = 2;
const GREY: u8 = 3;
const RUN_LENGTH: u8 = 8;
const RIGHT_TO_LEFT: u8 = 0x10;
const TOP_TO_BOTTOM: u8 = 0x20;
const MAX_RUN: u64 = 128;

/// What ends a file of version 2, after the offsets of its extension and developer areas.
const SIGNATURE: &[u8] = b"TRUEVISION-XFILE.\0";
const EXTENSION_LEN: u16 = 495;

// The extension area's attributes type, which says what the fourth channel is.
const NO_ALPHA: u8 = 0;
const IGNORED: u8 = 1;
const RETAINED: u8 = 2;
const ALPHA: u8 = 3;
const PREMULTIPLIED: u8 = 4;

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap, Error> {
    let header = ByteReader::new(file);
    let [id_len, has_map, image_type] = header.at(0).array()?;
    let (first_entry, entries, entry_bits) =
        (usize::from(header.at(3).u16()?), usize::from(header.at(5).u16()?), header.at(7).u8()?);
    let (width, height) = (u32::from(header.at(12).u16()?), u32::from(header.at(14).u16()?));
    let [bits, descriptor] = header.at(16).array()?;
    let alpha_bits = descriptor & 0xf;
    let model = image_type & !RUN_LENGTH;
    let masks = match (model, has_map, bits) {
        (MAPPED, 1, 8 | 16) => color_masks(entry_bits, alpha_bits),
        (TRUE_COLOR, 0 | 1, _) => color_masks(bits, alpha_bits),
        (GREY, 0 | 1, 8) => Some(Masks::GREY),
        (GREY, 0 | 1, 16) => Some(Masks::GREY_ALPHA),
        _ => None,
    };
    let masks = masks.ok_or_else(|| Error::invalid("the TGA's header is not valid"))?;

    let map_start = HEADER_LEN + usize::from(id_len);
    let map = header
        .at(map_start)
        .take(usize::from(has_map) * entries * usize::from(entry_bits.div_ceil(8)))?;
    let mut stored = header.at(map_start + map.len()).rest();
    let pixel_len = usize::from(bits.div_ceil(8));
    let count = u64::from(width) * u64::from(height);
    let coded = image_type & RUN_LENGTH != 0;
    let holds = if coded {
        (stored.len() / (1 + pixel_len)) as u64 * MAX_RUN
    } else {
        (stored.len() / pixel_len) as u64
    };
    pool.check(count * 4)?;
    check_claim(width, height, count, holds)?;

    let mut expanded;
    if coded {
        expanded = pool.allocate(count * pixel_len as u64)?;
        let expand = [expand_runs::<1>, expand_runs::<2>, expand_runs::<3>, expand_runs::<4>];
        expand[pixel_len - 1](stored, &mut expanded).ok_or(Malformed)?;
        stored = &expanded;
    }
    let mut palette = vec![[0; 4]; if model == MAPPED { entries } else { 0 }];
    masks.to_rgba8(map, palette.as_flattened_mut());

    let mut pixels = pool.allocate(count * 4)?;
    let (columns, rows) = (width as usize, height as usize);
    for (y, row) in pixels.chunks_exact_mut(columns * 4).enumerate() {
        let y = if descriptor & TOP_TO_BOTTOM != 0 { y } else { rows - 1 - y };
        let stored = &stored[y * columns * pixel_len..][..columns * pixel_len];
        if model == MAPPED {
            for (pixel, index) in
                row.as_chunks_mut().0.iter_mut().zip(stored.chunks_exact(pixel_len))
            {
                let index = index.iter().rfold(0, |index, &byte| index << 8 | usize::from(byte));
                let color = palette.get(index.wrapping_sub(first_entry));
                *pixel = *color.ok_or_else(|| {
                    Error::invalid("the TGA is damaged: a pixel is outside its colour map")
                })?;
            }
        } else {
            masks.to_rgba8(stored, row);
        }
        if descriptor & RIGHT_TO_LEFT != 0 {
            row.as_chunks_mut::<4>().0.reverse();
        }
    }
    // Many writers give the image's height as the origin of one that is stored from the top.
    if header.at(8).u16()? != 0 || ![0, height].contains(&header.at(10).u16()?.into()) {
        notes.keep_source();
    }
    let attributes = read_footer(file, notes).filter(|_| masks.rgba[3] != 0);
    // Writers store real alpha without declaring it, and declare a single bit that they never set.
    if alpha_bits < 8 && !matches!(attributes, Some(ALPHA | PREMULTIPLIED)) {
        rgba::ignore_blank_alpha(&mut pixels);
    }
    let mut bitmap = Bitmap::new(width, height, PixelFormat::Rgba8, pixels.freeze())?;
    bitmap.metadata.is_alpha_data = attributes == Some(RETAINED);
    if attributes == Some(NO_ALPHA) && alpha_bits > 0 {
        notes.warn_of_fault(
            "has alpha by its header and none by its extension area, and is read as opaque",
        );
        if bitmap.uniform_alpha().is_none() {
            notes.keep_source();
        }
    }
    match attributes {
        Some(NO_ALPHA | IGNORED) => alpha::ignore_alpha(bitmap, pool),
        Some(PREMULTIPLIED) => alpha::unpremultiply(bitmap, pool, notes),
        _ => Ok(bitmap),
    }
}

/// ImageNotes what a file of version 2 holds besides its pixels, and gives its attributes type.
fn read_footer(file: &[u8], notes: &mut ImageNotes) -> Option<u8> {
    let offsets = ByteReader::new(file.strip_suffix(SIGNATURE)?.last_chunk::<8>()?);
    if offsets.at(4).u32().ok()? != 0 {
        notes.keep_source();
    }
    let start = offsets.at(0).u32().ok().filter(|&start| start != 0)?;
    let area =
        ByteReader::new(ByteReader::new(file).at(start as usize).take(EXTENSION_LEN.into()).ok()?);
    if area.at(0).u16().ok()? < EXTENSION_LEN {
        return None;
    }
    if area.at(482).u32().ok()? != 0 {
        notes.warn_of_ignored("a colour correction table", "save it with the correction applied");
    }
    area.at(494).u8().ok()
}

fn color_masks(bits: u8, alpha_bits: u8) -> Option<Masks> {
    match bits {
        16 if alpha_bits > 0 => Some(Masks::BGRA5551),
        15 | 16 => Some(Masks::BGRA5551.opaque()),
        24 => Some(Masks::BGR),
        32 => Some(Masks::BGRA),
        _ => None,
    }
}

/// Fills `pixels`, or gives `None` if the packets run out. A packet may cross rows, or the end.
fn expand_runs<const PIXEL_LEN: usize>(mut packets: &[u8], pixels: &mut [u8]) -> Option<()> {
    let mut pixels = pixels.as_chunks_mut::<PIXEL_LEN>().0;
    while !pixels.is_empty() {
        let packet = *packets.split_off_first()?;
        let run = pixels.split_off_mut(..(usize::from(packet & 0x7f) + 1).min(pixels.len()))?;
        if packet & 0x80 == 0 {
            let run = run.as_flattened_mut();
            run.copy_from_slice(packets.split_off(..run.len())?);
        } else {
            run.fill(*packets.split_off(..PIXEL_LEN)?.first_chunk()?);
        }
    }
    Some(())
}
