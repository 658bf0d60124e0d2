//! Reads OpenEXR with the `exr` crate, one block at a time, straight into the bitmap.

use std::collections::HashSet;
use std::io::Cursor;

use exr::block::UncompressedBlock;
use exr::block::chunk::{Chunk, CompressedBlock};
use exr::block::reader::ChunksReader;
use exr::compression::Compression::{DWAA, DWAB};
use exr::math::Vec2;
use exr::meta::attribute::{ChannelDescription, SampleType};
use exr::meta::header::Header;
use exr::prelude::f16;
use sutler_core::{Buffer, Error, Pool, Result};

use super::primaries::warn_unless_srgb;
use super::validation::{catch_panic, check_claim};
use super::{ImageNotes, alpha};
use crate::PixelFormat::{self, Rgba16Float, Rgba32Float};
use crate::{Bitmap, ColorSpace};

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap> {
    let bitmap = catch_panic(|| read(file, pool, notes)).ok_or_else(|| damaged("its pixels"))??;
    alpha::unpremultiply(bitmap.with_color_space(ColorSpace::Linear), pool, notes)
}

/// The largest level of the first part, as its display window shows it.
fn read(file: &[u8], pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap> {
    let reader = exr::block::read(Cursor::new(file), false).map_err(translate)?;
    let header = reader.headers().first().ok_or_else(|| damaged("it has no part"))?.clone();
    if header.deep {
        return Err(Error::unsupported("deep OpenEXR images are not supported"));
    }
    let channels = Channels::of(&header.channels.list)?;
    let format = channels.format(&header.channels.list);
    let checked = |size: Vec2<usize>| -> Result<_> {
        let [width, height] = [size.0, size.1].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
        pool.check(format.image_len(width, height))?;
        check_claim(width, height, 0, 0)?;
        Ok((width, height))
    };
    checked(header.layer_size)?;
    let (width, height) = checked(header.shared_attributes.display_window.size)?;
    let block = header.max_block_pixel_size().min(header.layer_size);
    let block_len = (block.area() as u64).saturating_mul(header.channels.bytes_per_pixel as u64);
    // `exr` decompresses a block between two buffers of its own. These have a build count them.
    let _room = [pool.allocate(block_len)?, pool.allocate(block_len)?];
    if let Some(it) = header.shared_attributes.chromaticities {
        warn_unless_srgb([it.red.0, it.red.1, it.green.0, it.green.1, it.blue.0, it.blue.1], notes);
    }

    let mut has_more = (0..header.channels.list.len()).any(|at| !channels.0.contains(&Some(at)))
        || !header.shared_attributes.display_window.contains(header.data_window());
    let is_wanted = |part: usize, level: Vec2<usize>| part == 0 && level == Vec2(0, 0);
    let chunks = reader.filter_chunks(false, |_, _, block| {
        has_more |= !is_wanted(block.layer, block.level);
        is_wanted(block.layer, block.level)
    });
    let mut chunks = chunks.map_err(translate)?;
    if has_more {
        notes.keep_source();
    }

    let mut pixels = pool.allocate(format.image_len(width, height))?;
    let (empty, rest) = pixels.split_at_mut(format.block_len());
    let alpha = if channels.0[3].is_some() { 0.0 } else { 1.0 };
    (format.pixel_codec()?.write)(format, &[[0.0, 0.0, 0.0, alpha]], empty);
    rest.chunks_exact_mut(empty.len()).for_each(|pixel| pixel.copy_from_slice(empty));
    let mut seen = HashSet::new();
    while let Some(chunk) = chunks.next() {
        let chunk = chunk.map_err(translate)?;
        // As many blocks are read as there should be, so none is missing if none comes twice.
        let place = header.get_block_data_indices(&chunk.compressed_block).map_err(translate)?;
        if !is_wanted(chunk.layer_index, place.level_index) || !seen.insert(place.tile_index) {
            return Err(damaged("its table of blocks"));
        }
        check_dwa_sizes(&chunk, &header)?;
        let block = UncompressedBlock::decompress_chunk(chunk, chunks.meta_data(), false);
        channels.copy(&block.map_err(translate)?, &header, format, &mut pixels);
    }
    Bitmap::new(width, height, format, pixels)
}

/// Which of the file's channels gives each of red, green, blue and alpha.
struct Channels([Option<usize>; 4]);

impl Channels {
    /// The channels of no layer, or else of the first layer that has colour.
    fn of(list: &[ChannelDescription]) -> Result<Self> {
        let names = Vec::from_iter(list.iter().map(|channel| channel.name.to_string()));
        let layer = (!names.iter().any(|name| ["R", "G", "B", "Y"].contains(&&**name)))
            .then(|| names.iter().find_map(|name| name.strip_suffix(".R")))
            .flatten();
        let find = |own: &str| {
            let wanted = layer.map_or(own.to_owned(), |layer| format!("{layer}.{own}"));
            names.iter().position(|name| *name == wanted)
        };
        match (["R", "G", "B", "A"].map(find), find("Y")) {
            ([None, None, None, _], _) if names.len() == 1 => {
                Ok(Self([Some(0), Some(0), Some(0), None]))
            }
            ([None, None, None, alpha], grey @ Some(_)) if find("RY").is_none() => {
                Ok(Self([grey, grey, grey, alpha]))
            }
            ([None, None, None, _], _) => {
                Err(Error::unsupported("the OpenEXR file has neither RGB nor luminance alone"))
            }
            (found, _) => Ok(Self(found)),
        }
    }

    fn format(&self, list: &[ChannelDescription]) -> PixelFormat {
        let are_halves = self.0.iter().flatten().all(|&at| list[at].sample_type == SampleType::F16);
        if are_halves { Rgba16Float } else { Rgba32Float }
    }

    /// Copies the part of a block that is in the display window.
    fn copy(
        &self,
        block: &UncompressedBlock,
        header: &Header,
        format: PixelFormat,
        pixels: &mut [u8],
    ) {
        let (window, origin) =
            (header.shared_attributes.display_window, header.data_window().position);
        let shown =
            |at: usize, origin: i32, start: i32| at as i64 + i64::from(origin) - i64::from(start);
        for line in block.lines(&header.channels) {
            let Vec2(x, y) = line.location.position;
            let (x, y) =
                (shown(x, origin.0, window.position.0), shown(y, origin.1, window.position.1));
            let mut rows = pixels.chunks_exact_mut(window.size.0 * format.block_len());
            let Some(row) = usize::try_from(y).ok().and_then(|y| rows.nth(y)) else { continue };
            let sample_type = header.channels.list[line.location.channel].sample_type;
            for own in (0..4).filter(|&own| self.0[own] == Some(line.location.channel)) {
                let samples = line.value.chunks_exact(sample_type.bytes_per_sample());
                let pixels = row.chunks_exact_mut(format.block_len()).skip(x.max(0) as usize);
                for (pixel, sample) in pixels.zip(samples.skip((-x).max(0) as usize)) {
                    store(sample_type, sample, pixel, own);
                }
            }
        }
    }
}

/// Puts a sample, which has this machine's byte order, in one channel of a pixel.
fn store(sample_type: SampleType, sample: &[u8], pixel: &mut [u8], channel: usize) {
    let value = match (sample_type, sample) {
        (_, &[a, b]) if pixel.len() == Rgba16Float.block_len() => {
            return pixel.as_chunks_mut().0[channel] = u16::from_ne_bytes([a, b]).to_le_bytes();
        }
        (_, &[a, b]) => f16::from_ne_bytes([a, b]).to_f32(),
        (SampleType::U32, &[a, b, c, d]) => u32::from_ne_bytes([a, b, c, d]) as f32,
        (_, &[a, b, c, d]) => f32::from_ne_bytes([a, b, c, d]),
        _ => return,
    };
    pixel.as_chunks_mut().0[channel] = value.to_le_bytes();
}

/// A block of DWA starts with the sizes of its sections, which `exr` allocates unchecked.
fn check_dwa_sizes(chunk: &Chunk, header: &Header) -> Result<()> {
    let bytes = match (&chunk.compressed_block, header.compression) {
        (CompressedBlock::ScanLine(block), DWAA(_) | DWAB(_)) => &block.compressed_pixels_le,
        (CompressedBlock::Tile(block), DWAA(_) | DWAB(_)) => &block.compressed_pixels_le,
        _ => return Ok(()),
    };
    let place = header.get_block_data_indices(&chunk.compressed_block).map_err(translate)?;
    let Vec2(width, height) =
        header.get_absolute_block_pixel_coordinates(place).map_err(translate)?.size;
    let len = |padding: usize| {
        ((width + padding) * (height + padding)) as u64 * header.channels.bytes_per_pixel as u64
    };
    // It codes squares of 8×8, and runs can be twice as long as what they stand for.
    let mut sizes = bytes.as_chunks().0.iter().take(10).map(|size| u64::from_le_bytes(*size));
    let is_plain = bytes.len() as u64 == len(0);
    if !is_plain && sizes.any(|size| size > 2 * len(7)) {
        return Err(damaged("the sizes in a block of DWA"));
    }
    Ok(())
}

fn translate(error: exr::error::Error) -> Error {
    match error {
        exr::error::Error::NotSupported(what) => {
            Error::unsupported(format!("this OpenEXR file is not supported: {what}"))
        }
        exr::error::Error::Invalid(what) => damaged(&what),
        other => damaged(&other.to_string()),
    }
}

fn damaged(what: &str) -> Error {
    Error::invalid(format!("the OpenEXR file is damaged: {what}"))
}
