//! Reads Radiance HDR, whose pixels are three mantissas and an exponent of a byte each.

use sutler_core::vfs::ByteReader;
use sutler_core::{Buffer, Error, Pool, Result};

use super::ImageNotes;
use super::primaries::warn_unless_srgb;
use super::validation::check_claim;
use crate::PixelFormat::{Rgba16Float, Rgba32Float};
use crate::bitmap::orientation;
use crate::{Bitmap, ColorSpace};

/// Half-precision floats hold an image whose brightest value is within this range.
const HALF_RANGE: std::ops::RangeInclusive<f32> = 1.0 / 256.0..=65504.0;

type Rgbe = [u8; 4];

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap> {
    let mut rest = &file[..];
    let scales = read_header(&mut rest, notes)?;
    let (width, height, turn) = resolution(&take_line(&mut rest)?).ok_or_else(|| {
        Error::invalid("the Radiance header does not end in a size such as \"-Y 512 +X 1024\"")
    })?;
    pool.check(Rgba16Float.image_len(width, height))?;
    // Runs can make a row of any length from a few bytes.
    check_claim(width, height, u64::from(height) * 4, rest.len() as u64)?;

    let mut stored = pool.allocate(u64::from(width) * u64::from(height) * 4)?;
    let (stored, mut rest) = (stored.as_chunks_mut::<4>().0, ByteReader::new(rest));
    for row in stored.chunks_exact_mut(width as usize) {
        read_row(&mut rest, row)?;
    }

    let units: [f32; 256] = std::array::from_fn(|exponent| match exponent {
        0 => 0.0,
        _ => 2_f64.powi(exponent as i32 - 136) as f32,
    });
    let light = |pixel: &Rgbe| {
        let value = |at: usize| f32::from(pixel[at]) * units[usize::from(pixel[3])] * scales[at];
        [value(0).min(f32::MAX), value(1).min(f32::MAX), value(2).min(f32::MAX), 1.0]
    };
    let brightest =
        stored.iter().map(light).fold(0.0_f32, |most, [r, g, b, _]| most.max(r).max(g).max(b));
    let format =
        if brightest == 0.0 || HALF_RANGE.contains(&brightest) { Rgba16Float } else { Rgba32Float };
    let (codec, mut pixels) =
        (format.pixel_codec()?, pool.allocate(format.image_len(width, height))?);
    let rows = pixels.chunks_exact_mut(format.image_len(width, 1) as usize);
    for (row, stored) in rows.zip(stored.chunks_exact(width as usize)) {
        (codec.write)(format, &Vec::from_iter(stored.iter().map(light)), row);
    }
    let bitmap = Bitmap::new(width, height, format, pixels)?.with_color_space(ColorSpace::Linear);
    orientation::turn(bitmap, turn, pool)
}

fn take_line(rest: &mut &[u8]) -> Result<String> {
    let len = rest.iter().position(|&byte| byte == b'\n');
    let line = len.and_then(|len| rest.split_off(..=len));
    let line = line.ok_or_else(|| Error::invalid("the Radiance header is cut short"))?;
    Ok(String::from_utf8_lossy(line).trim_end().to_owned())
}

/// Gives the factors that undo what the header says each channel has been multiplied by.
fn read_header(rest: &mut &[u8], notes: &mut ImageNotes) -> Result<[f32; 3]> {
    let mut scales = [1.0_f32; 3];
    loop {
        let line = take_line(rest)?;
        if line.is_empty() {
            break;
        }
        let Some((name, value)) = line.split_once('=') else { continue };
        let numbers =
            Vec::from_iter(value.split_whitespace().take(8).map_while(|word| word.parse().ok()));
        match (name, &numbers[..]) {
            ("FORMAT", _) if value.trim() != "32-bit_rle_rgbe" => {
                let format: String = value.trim().chars().take(32).collect();
                return Err(Error::unsupported(format!(
                    "Radiance format {format:?} is not supported"
                )));
            }
            ("EXPOSURE", &[factor]) => scales = scales.map(|scale| scale / factor),
            ("COLORCORR", &[r, g, b]) => scales = [scales[0] / r, scales[1] / g, scales[2] / b],
            // Photoshop writes zeros here.
            ("PRIMARIES", &[a, b, c, d, e, f, ..]) if a != 0.0 => {
                warn_unless_srgb([a, b, c, d, e, f], notes)
            }
            _ => {}
        }
    }
    if !scales.iter().all(|scale| scale.is_normal() && *scale > 0.0) {
        notes
            .warn_of_fault("has an exposure that is not a positive number, and is read without it");
        scales = [1.0; 3];
    }
    Ok(scales)
}

/// The length and number of the stored rows, and their orientation as EXIF numbers it.
fn resolution(line: &str) -> Option<(u32, u32, u8)> {
    let mut words = line.split_whitespace();
    let (down, height, across, width) =
        (words.next()?, words.next()?, words.next()?, words.next()?);
    let orientation = match (down, across) {
        ("-Y", "+X") => 1,
        ("-Y", "-X") => 2,
        ("+Y", "-X") => 3,
        ("+Y", "+X") => 4,
        ("+X", "-Y") => 5,
        ("-X", "-Y") => 6,
        ("-X", "+Y") => 7,
        ("+X", "+Y") => 8,
        _ => return None,
    };
    Some((width.parse().ok()?, height.parse().ok()?, orientation))
}

fn read_row(rest: &mut ByteReader<'_>, row: &mut [Rgbe]) -> Result<()> {
    match rest.at(0).array()? {
        [2, 2, high @ ..0x80, low] if (8..0x8000).contains(&row.len()) => {
            if usize::from(u16::from_be_bytes([high, low])) != row.len() {
                return Err(damaged());
            }
            rest.skip(4)?;
            (0..4).try_for_each(|channel| read_channel(rest, row, channel))
        }
        _ => read_pixels(rest, row),
    }
}

/// The usual coding, in which each channel of a row has runs of its own.
fn read_channel(rest: &mut ByteReader<'_>, mut row: &mut [Rgbe], channel: usize) -> Result<()> {
    while !row.is_empty() {
        let (len, values) = match rest.array()? {
            [0] => return Err(damaged()),
            [len @ ..=128] => (len, rest.take(len.into())?),
            [code] => (code - 128, rest.take(1)?),
        };
        let pixels = row.split_off_mut(..usize::from(len)).ok_or_else(damaged)?;
        for (pixel, &value) in pixels.iter_mut().zip(values.iter().cycle()) {
            pixel[channel] = value;
        }
    }
    Ok(())
}

/// Whole pixels. One whose mantissas are all 1 repeats the last, and the next such gives a higher
/// byte of that count.
fn read_pixels(rest: &mut ByteReader<'_>, mut row: &mut [Rgbe]) -> Result<()> {
    let (mut last, mut shift) = (None, 0);
    while !row.is_empty() {
        let (pixel, count) = match (rest.array()?, last) {
            ([1, 1, 1, _], Some(_)) if shift > 16 => return Err(damaged()),
            ([1, 1, 1, count], Some(last)) => {
                shift += 8;
                (last, usize::from(count) << (shift - 8))
            }
            (pixel, _) => {
                (last, shift) = (Some(pixel), 0);
                (pixel, 1)
            }
        };
        row.split_off_mut(..count).ok_or_else(damaged)?.fill(pixel);
    }
    Ok(())
}

fn damaged() -> Error {
    Error::invalid("the run-length coded pixels are damaged")
}
