//! Reads DDS, with the legacy or the DX10 header. Surfaces in a GPU format share the file's memory.

use super::ColorSpace::{self, Linear, Srgb};
use super::PixelFormat::*;
use super::fault::{check_claim, invalid, unsupported};
use super::fields::Fields;
use super::masks::Masks;
use super::storage::MAX_LAYERS;
use super::storage::Storage::{self, Native, NoAlpha, Packed};
use super::{Bitmap, Shape, full_level_count, level_size};
use crate::{Buffer, Error, Pool};

const LEGACY_LEN: usize = 128;
const DX10_LEN: usize = 148;

// Flags of the pixel format.
const HAS_ALPHA: u32 = 0x1;
const ALPHA_ONLY: u32 = 0x2;
const FOUR_CC: u32 = 0x4;
const RGB: u32 = 0x40;
const LUMINANCE: u32 = 0x2_0000;

// Flags of the second capabilities field.
const CUBE: u32 = 0x200;
const ALL_FACES: u32 = 0xfc00;
const VOLUME: u32 = 0x20_0000;

// Values in the DX10 header.
const DX10_VOLUME: u32 = 4;
const DX10_CUBE: u32 = 0x4;

pub(super) fn decode(file: &Buffer, pool: &Pool) -> Result<Bitmap, Error> {
    let header = Fields(file);
    let (height, width, pitch, depth) =
        (header.u32(12)?, header.u32(16)?, header.u32(20)?, header.u32(24)?);
    let capabilities = header.u32(112)?;
    let is_dx10 = header.u32(80)? & FOUR_CC != 0 && header.array(84)? == *b"DX10";
    let is_volume = capabilities & VOLUME != 0 || is_dx10 && header.u32(132)? == DX10_VOLUME;
    if is_volume && depth > 1 {
        return Err(unsupported("volume textures are not supported"));
    }
    let is_cube = capabilities & CUBE != 0 || is_dx10 && header.u32(136)? & DX10_CUBE != 0;
    if is_cube && !matches!(capabilities & ALL_FACES, 0 | ALL_FACES) {
        return Err(unsupported("cube maps with fewer than six faces are not supported"));
    }
    let (storage, color_space) =
        if is_dx10 { dxgi_storage(header.u32(128)?)? } else { (legacy_storage(header)?, None) };
    let (start, mut count) =
        if is_dx10 { (DX10_LEN, header.u32(140)?.max(1)) } else { (LEGACY_LEN, 1) };
    let holds = header.rest(start)?.len() as u64;
    // The flag that should accompany the level count is often missing, so it is not consulted.
    let mut levels = header.u32(28)?.clamp(1, u32::BITS);

    // Old writers round uncompressed rows up to four bytes, and say so only through the pitch.
    let tight_pitch = storage.len((width, 1));
    let padded = matches!(storage, Packed(_))
        && u64::from(pitch) > tight_pitch
        && u64::from(pitch) == tight_pitch.next_multiple_of(4);
    let level_len = |level, padded| match level_size(width, height, level) {
        (width, height) if padded => {
            storage.len((width, 1)).next_multiple_of(4).saturating_mul(height.into())
        }
        size => storage.len(size),
    };
    let chain_len = |levels, padded| {
        (0..levels).map(|level| level_len(level, padded)).fold(0, u64::saturating_add)
    };
    // Others state that pitch and pad nothing. Only an exact length tells them from a cut file.
    let layers = u64::from(count) * if is_cube { 6 } else { 1 };
    let is_tight = |levels| chain_len(levels, false).saturating_mul(layers) == holds;
    let padded = padded && !(1..=levels).any(is_tight);

    // Two miscounts that the file's length gives away: faces for cubes, and levels never written.
    if is_cube
        && count.is_multiple_of(6)
        && chain_len(levels, padded).saturating_mul(count.into()) == holds
    {
        count /= 6;
    } else if !is_cube && count == 1 {
        levels = (1..levels).find(|&fewer| chain_len(fewer, padded) == holds).unwrap_or(levels);
    }
    let shape = match (is_cube, count) {
        (false, 1) => Shape::Single,
        (false, _) => Shape::Array(count),
        (true, 1) => Shape::Cube,
        (true, _) => Shape::CubeArray(count),
    };
    storage.check(width, height, shape.layers(), pool)?;
    check_claim(
        width,
        height,
        chain_len(levels, padded).saturating_mul(shape.layers().into()),
        holds,
    )?;
    if shape.layers() > MAX_LAYERS {
        return Err(invalid(format!("the DDS claims {} layers", shape.layers())));
    }

    let mut surfaces = Vec::new();
    for layer in 0..shape.layers() as usize {
        let mut at = start + layer * chain_len(levels, padded) as usize;
        for level in 0..levels.min(full_level_count(width, height)) {
            let size = level_size(width, height, level);
            let mut stored = file.slice(at..at + level_len(level, padded) as usize);
            at += stored.len();
            if padded {
                let row_len = storage.len((size.0, 1)) as usize;
                let rows = stored.chunks_exact(row_len.next_multiple_of(4));
                stored = rows.flat_map(|row| &row[..row_len]).copied().collect::<Vec<u8>>().into();
            }
            surfaces.push(storage.load(stored, size, pool)?);
        }
    }
    let bitmap = Bitmap::from_surfaces(width, height, storage.format(), shape, surfaces)?;
    Ok(Bitmap { color_space, ..bitmap })
}

fn legacy_storage(header: Fields<'_>) -> Result<Storage, Error> {
    let flags = header.u32(80)?;
    if flags & FOUR_CC != 0 {
        return Ok(Native(match &header.array::<4>(84)? {
            b"DXT1" => Bc1,
            b"DXT2" | b"DXT3" => Bc2,
            b"DXT4" | b"DXT5" => Bc3,
            b"ATI1" | b"BC4U" => Bc4,
            b"BC4S" => Bc4Signed,
            b"ATI2" | b"BC5U" => Bc5,
            b"BC5S" => Bc5Signed,
            // Direct3D 9 format numbers.
            [36, 0, 0, 0] => Rgba16,
            [111, 0, 0, 0] => R16Float,
            [112, 0, 0, 0] => Rg16Float,
            [113, 0, 0, 0] => Rgba16Float,
            [114, 0, 0, 0] => R32Float,
            [115, 0, 0, 0] => Rg32Float,
            [116, 0, 0, 0] => Rgba32Float,
            other => {
                return Err(unsupported(format!(
                    "the DDS format \"{}\" is not supported",
                    other.escape_ascii()
                )));
            }
        }));
    }
    let bits @ (8 | 16 | 24 | 32) = header.u32(88)? else {
        return Err(invalid("the DDS's pixel format is not valid"));
    };
    let all = u32::MAX >> (32 - bits);
    let [red, green, blue, alpha] =
        [header.u32(92)?, header.u32(96)?, header.u32(100)?, header.u32(104)?]
            .map(|mask| mask & all);
    let has_alpha = flags & (HAS_ALPHA | ALPHA_ONLY) != 0;
    let alpha = if has_alpha { alpha } else { 0 };
    let rgba = if flags & LUMINANCE != 0 || flags & RGB != 0 && bits == 8 && green == 0 {
        // Some writers give grey and its alpha the masks of a 32-bit pixel.
        let alpha = if has_alpha && alpha == 0 && bits == 16 { 0xff00 } else { alpha };
        let grey = if red == 0 { all & !alpha } else { red };
        [grey, grey, grey, alpha]
    } else if flags & RGB != 0 {
        [red, green, blue, alpha]
    } else if flags & ALPHA_ONLY != 0 {
        [0, 0, 0, alpha]
    } else {
        return Err(unsupported(
            "DDS files with a palette, YUV or signed bump data are not supported",
        ));
    };
    Ok(match rgba {
        [0xffff, 0xffff_0000, 0, 0] => Native(Rg16),
        _ => Packed(Masks::new(bits as usize / 8, rgba)),
    })
}

fn dxgi_storage(format: u32) -> Result<(Storage, Option<ColorSpace>), Error> {
    let storage = match format {
        2 => Native(Rgba32Float),
        6 => NoAlpha(Rgba32Float),
        10 => Native(Rgba16Float),
        11 => Native(Rgba16),
        16 => Native(Rg32Float),
        24 => Packed(Masks::RGB10A2),
        26 => Native(Rg11b10Float),
        27..=29 => Native(Rgba8),
        34 => Native(Rg16Float),
        35 => Native(Rg16),
        41 => Native(R32Float),
        49 => Packed(Masks::RG),
        54 => Native(R16Float),
        56 => Native(R16),
        61 => Packed(Masks::R),
        65 => Packed(Masks::new(1, [0, 0, 0, 0xff])),
        67 => Native(Rgb9e5Float),
        70..=72 => Native(Bc1),
        73..=75 => Native(Bc2),
        76..=78 => Native(Bc3),
        79 | 80 => Native(Bc4),
        81 => Native(Bc4Signed),
        82 | 83 => Native(Bc5),
        84 => Native(Bc5Signed),
        85 => Packed(Masks::BGR565),
        86 => Packed(Masks::BGRA5551),
        87 | 90 | 91 => Packed(Masks::BGRA),
        88 | 92 | 93 => Packed(Masks::BGRX),
        94 | 95 => Native(Bc6h),
        96 => Native(Bc6hSigned),
        97..=99 => Native(Bc7),
        115 => Packed(Masks::BGRA4444),
        _ => return Err(unsupported(format!("DXGI format {format} is not supported"))),
    };
    let color_space = match format {
        29 | 72 | 75 | 78 | 91 | 93 | 99 => Some(Srgb),
        // Typeless formats, and those with no sRGB twin that the writer could have chosen.
        27 | 70 | 73 | 76 | 90 | 92 | 97 | 85 | 86 | 115 => None,
        _ => Some(Linear),
    };
    Ok((storage, color_space))
}
