//! Reads KTX2: plain, or with each level supercompressed by zstd or zlib.

mod description;

use std::io::Read;

use ruzstd::decoding::BlockDecodingStrategy::UptoBytes;
use ruzstd::decoding::FrameDecoder;
use ruzstd::decoding::errors::FrameDecoderError;
use ruzstd::decoding::errors::ReadFrameHeaderError::SkipFrame;
use sutler_core::vfs::{ByteReader, Malformed};
use sutler_core::{Buffer, Error, Pool};

use super::ImageNotes;
use super::inflate::{self, Checksum, inflate};
use super::masks::Masks;
use super::storage::MAX_LAYERS;
use super::storage::Storage::{self, Native, NoAlpha, Packed, SignedRgba16};
use super::validation::check_claim;
use crate::PixelFormat::{self, *};
use crate::bitmap::{full_level_count, level_size};
use crate::{Bitmap, Shape};

const LEVEL_INDEX_AT: usize = 80;
const LEVEL_ENTRY_LEN: usize = 24;

const PLAIN: u32 = 0;
const BASIS_LZ: u32 = 1;
const ZSTD: u32 = 2;
const ZLIB: u32 = 3;

/// Zstandard's best: a block of 128 KiB from four bytes.
const MAX_ZSTD_RATIO: u64 = 1 << 15;

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap, Error> {
    let header = ByteReader::new(file);
    let (vk_format, scheme) = (header.at(12).u32()?, header.at(44).u32()?);
    // A one-dimensional texture has height 0.
    let (width, height) = (header.at(20).u32()?, header.at(24).u32()?.max(1));
    if vk_format == 0 || scheme == BASIS_LZ {
        return Err(Error::unsupported(
            "Basis Universal (ETC1S or UASTC) is not supported; transcode the file to BC7 or RGBA8",
        ));
    }
    let max_ratio = match scheme {
        PLAIN => 1,
        ZSTD => MAX_ZSTD_RATIO,
        ZLIB => inflate::MAX_RATIO,
        _ => {
            return Err(Error::unsupported(format!(
                "KTX2 supercompression scheme {scheme} is not supported"
            )));
        }
    };
    if header.at(28).u32()? > 1 {
        return Err(Error::unsupported("volume textures are not supported"));
    }
    let shape = match (header.at(32).u32()?, header.at(36).u32()?) {
        (0, 1) => Shape::Single,
        (0, 6) => Shape::Cube,
        (layers @ ..=MAX_LAYERS, 1) => Shape::Array(layers),
        (cubes, 6) if cubes <= MAX_LAYERS / 6 => Shape::CubeArray(cubes),
        (layers, faces) => {
            return Err(Error::invalid(format!(
                "the KTX2 claims {layers} layers of {faces} faces"
            )));
        }
    };
    let storage = storage(vk_format)?;
    storage.check(width, height, shape.layers(), pool)?;

    let layers = shape.layers() as usize;
    let mut levels = Vec::new();
    let (level_count, max_levels) = (header.at(40).u32()?, full_level_count(width, height));
    if level_count > max_levels {
        notes.warn_of_fault(format!(
            "counts {level_count} mip levels, and its size allows {max_levels}"
        ));
    }
    for level in 0..level_count.clamp(1, max_levels) {
        let entry = LEVEL_INDEX_AT + LEVEL_ENTRY_LEN * level as usize;
        let start = header.at(entry).u64()?;
        let end = start.saturating_add(header.at(entry + 8).u64()?);
        if end > file.len() as u64 {
            return Err(Malformed.into());
        }
        let stored = file.slice(start as usize..end as usize);
        let size = level_size(width, height, level);
        let len = storage.len(size) * layers as u64;
        check_claim(width, height, len, stored.len() as u64 * max_ratio)?;
        let (claimed, format) = (
            if scheme == PLAIN { stored.len() as u64 } else { header.at(entry + 16).u64()? },
            storage.format(),
        );
        if claimed != len {
            return Err(Error::invalid(format!(
                "level {level} of the {format} KTX2 has {claimed} bytes instead of {len}"
            )));
        }
        levels.push((
            size,
            if scheme == PLAIN { stored } else { decompress(scheme, &stored, len, pool)? },
        ));
    }

    // The file groups surfaces by level, and a bitmap by layer.
    let mut surfaces = Vec::with_capacity(layers * levels.len());
    for layer in 0..layers {
        for (size, level) in &levels {
            let len = level.len() / layers;
            surfaces.push(storage.load(
                level.slice(layer * len..(layer + 1) * len),
                *size,
                pool,
            )?);
        }
    }
    let mut bitmap = Bitmap::from_surfaces(width, height, storage.format(), shape, surfaces)?;
    // A count of 0 asks for levels to be generated, and one of 1 forbids it.
    bitmap.metadata.is_single_level = level_count == 1;
    let is_srgb_format = storage.format().info().vulkan[1] == vk_format
        || matches!(vk_format, 15 | 22 | 29 | 36 | 50 | 57);
    description::apply(bitmap, is_srgb_format, header, pool, notes)
}

fn decompress(scheme: u32, stored: &[u8], len: u64, pool: &Pool) -> Result<Buffer, Error> {
    let mut level = pool.allocate(len)?;
    if scheme == ZLIB {
        inflate(stored, &mut level, Checksum::Verify)?;
    } else {
        unzstd(stored, &mut level)
            .ok_or_else(|| Error::invalid("the compressed pixels are damaged"))?;
    }
    Ok(level.freeze())
}

/// Not `decode_all`, which fills a whole window before it looks at the room that it has, and keeps
/// only the last frame's checksum.
fn unzstd(mut stored: &[u8], mut room: &mut [u8]) -> Option<()> {
    while !stored.is_empty() {
        let mut decoder = FrameDecoder::new();
        // A new decoder takes memory only for what it has decoded.
        decoder.set_max_window_size(u64::MAX);
        match decoder.init(&mut stored) {
            Err(FrameDecoderError::ReadFrameHeaderError(SkipFrame { length, .. })) => {
                stored = stored.get(length as usize..)?;
                continue;
            }
            started => started.ok()?,
        }
        decoder.decode_blocks(&mut stored, UptoBytes(room.len() + 1)).ok().filter(|&ends| ends)?;
        let part = room.split_off_mut(..decoder.can_collect())?;
        decoder.read_exact(part).ok()?;
        let sum = decoder.get_checksum_from_data();
        if sum.is_some() && sum != decoder.get_calculated_checksum() {
            return None;
        }
    }
    room.is_empty().then_some(())
}

fn storage(vk_format: u32) -> Result<Storage, Error> {
    if let Some(format) = PixelFormat::find(|info| info.vulkan.contains(&vk_format)) {
        return Ok(Native(format));
    }
    Ok(match vk_format {
        1 => Packed(Masks::new(1, [0xf0, 0xf, 0, 0])),
        2 => Packed(Masks::ABGR4444),
        3 => Packed(Masks::new(2, [0xf0, 0xf00, 0xf000, 0xf])),
        4 => Packed(Masks::BGR565),
        5 => Packed(Masks::new(2, [0x1f, 0x7e0, 0xf800, 0])),
        6 => Packed(Masks::new(2, [0xf800, 0x7c0, 0x3e, 0x1])),
        7 => Packed(Masks::new(2, [0x3e, 0x7c0, 0xf800, 0x1])),
        8 => Packed(Masks::BGRA5551),
        9 | 15 => Packed(Masks::R),
        10 => Packed(Masks::R.signed(1)),
        16 | 22 => Packed(Masks::RG),
        17 => Packed(Masks::RG.signed(2)),
        23 | 29 => Packed(Masks::RGB),
        24 => Packed(Masks::RGB.signed(3)),
        30 | 36 => Packed(Masks::BGR),
        31 => Packed(Masks::BGR.signed(3)),
        51 | 57 => Native(Rgba8),
        38 | 52 => Packed(Masks::RGBA.signed(4)),
        44 | 50 => Packed(Masks::BGRA),
        45 => Packed(Masks::BGRA.signed(4)),
        58 => Packed(Masks::BGR10A2),
        64 => Packed(Masks::RGB10A2),
        71 => Packed(Masks::R16.signed(1)),
        78 => Packed(Masks::RG16.signed(2)),
        84 => NoAlpha(Rgba16),
        90 => NoAlpha(Rgba16Float),
        92 => SignedRgba16,
        106 => NoAlpha(Rgba32Float),
        1_000_340_000 => Packed(Masks::BGRA4444),
        1_000_340_001 => Packed(Masks::new(2, [0xf, 0xf0, 0xf00, 0xf000])),
        1_000_470_000 => Packed(Masks::new(2, [0x1f, 0x3e0, 0x7c00, 0x8000])),
        1_000_470_001 => Packed(Masks::A),
        _ => return Err(Error::unsupported(format!("Vulkan format {vk_format} is not supported"))),
    })
}
