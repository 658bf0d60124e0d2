//! What a DDS header's codes and masks say of its pixels.

use sutler_core::Error;
use sutler_core::vfs::ByteReader;

use super::encoding::Encoding;
use crate::ColorSpace::{self, Linear, Srgb};
use crate::PixelFormat::{self, *};
use crate::formats::ImageNotes;
use crate::formats::masks::Masks;
use crate::formats::storage::Storage::{self, Native, NoAlpha, Packed, SignedRgba16};

// Flags of the pixel format.
const HAS_ALPHA: u32 = 0x1;
const ALPHA_ONLY: u32 = 0x2;
pub(super) const FOUR_CC: u32 = 0x4;
const PALETTE: u32 = 0x20;
const RGB: u32 = 0x40;
const YUV: u32 = 0x200;
const PREMULTIPLIED: u32 = 0x8000;
const LUMINANCE: u32 = 0x2_0000;
const BUMP_LUMINANCE: u32 = 0x4_0000;
const BUMP: u32 = 0x8_0000;
const MASKED: u32 = ALPHA_ONLY | PALETTE | RGB | YUV | LUMINANCE | BUMP_LUMINANCE | BUMP;

pub(super) struct Format {
    pub(super) storage: Storage,
    pub(super) color_space: Option<ColorSpace>,
    pub(super) encoding: Encoding,
}

impl Format {
    pub(super) fn of_dx10(header: ByteReader<'_>) -> Result<Self, Error> {
        let (storage, color_space) = dxgi_format(header.at(128).u32()?)?;
        let encoding = match header.at(144).u32()? & 7 {
            2 => Encoding::Premultiplied,
            3 => Encoding::Opaque,
            4 => Encoding::AlphaIsData,
            _ => Encoding::Plain,
        };
        Ok(Self { storage, color_space, encoding })
    }

    pub(super) fn of_legacy(header: ByteReader<'_>, notes: &mut ImageNotes) -> Result<Self, Error> {
        let (flags, code) = (header.at(80).u32()?, header.at(84).array::<4>()?);
        let has_code = code != [0; 4] && (flags & FOUR_CC != 0 || flags & MASKED == 0);
        if has_code != (flags & FOUR_CC != 0) {
            notes.warn_of_fault("has a format code that its header's flags contradict");
        }
        let storage = if has_code { coded_storage(code)? } else { masked_storage(header, notes)? };
        // ATI's tools put a swizzle's code where the bit count would be, and GIMP its own after its name.
        let swizzle = swizzle(code).or(swizzle(header.at(88).array()?));
        let gimps = header.at(32).array::<16>()?;
        let encoding = match (storage, swizzle, gimps.strip_prefix(b"GIMP-DDS").map(|it| &it[4..]))
        {
            (Native(Bc3), Some(sources), _) => Encoding::Swizzled(sources),
            (.., Some(b"YCG1")) => Encoding::YCoCg,
            (.., Some(b"YCG2")) => Encoding::ScaledYCoCg,
            (.., Some(b"AEXP")) => Encoding::AlphaExponent,
            _ if !has_code && flags & PALETTE != 0 => Encoding::Palette,
            _ if has_code && matches!(&code, b"DXT2" | b"DXT4") => Encoding::Premultiplied,
            _ if flags & PREMULTIPLIED != 0 => Encoding::Premultiplied,
            _ => Encoding::Plain,
        };
        Ok(Self { storage, color_space: storage.is_signed().then_some(Linear), encoding })
    }
}

/// These codes list what BC3's red, green, blue and alpha hold, but for the first and the last.
fn swizzle(code: [u8; 4]) -> Option<[u8; 4]> {
    Some(*match &code {
        b"RXGB" | b"xGBR" => b"agb1",
        b"RxBG" => b"rab1",
        b"RBxG" => b"rag1",
        b"xRBG" => b"gab1",
        b"RGxB" => b"rga1",
        b"xGxR" | b"A2D5" => b"ag01",
        _ => return None,
    })
}

fn coded_storage(code: [u8; 4]) -> Result<Storage, Error> {
    let storage = match &code {
        b"DXT1" => Some(Native(Bc1)),
        b"DXT2" | b"DXT3" => Some(Native(Bc2)),
        b"DXT4" | b"DXT5" => Some(Native(Bc3)),
        b"ATI1" | b"BC4U" => Some(Native(Bc4)),
        b"BC4S" => Some(Native(Bc4Signed)),
        b"ATI2" | b"A2XY" | b"BC5U" => Some(Native(Bc5)),
        b"BC5S" => Some(Native(Bc5Signed)),
        b"BC6H" => Some(Native(Bc6h)),
        b"BC7L" | b"BC7\0" => Some(Native(Bc7)),
        &[number, 0, 0, 0] => direct3d_9_storage(number),
        _ => swizzle(code).map(|_| Native(Bc3)),
    };
    storage.ok_or_else(|| {
        Error::unsupported(format!("the DDS format \"{}\" is not supported", code.escape_ascii()))
    })
}

/// By the numbers of `D3DFORMAT`.
fn direct3d_9_storage(format: u8) -> Option<Storage> {
    Some(match format {
        20 => Packed(Masks::BGR),
        21 => Packed(Masks::BGRA),
        22 => Packed(Masks::BGRX),
        23 => Packed(Masks::BGR565),
        24 => Packed(Masks::BGRA5551.opaque()),
        25 => Packed(Masks::BGRA5551),
        26 => Packed(Masks::BGRA4444),
        27 => Packed(Masks::new(1, [0xe0, 0x1c, 0x3, 0])),
        28 => Packed(Masks::A),
        29 => Packed(Masks::new(2, [0xe0, 0x1c, 0x3, 0xff00])),
        30 => Packed(Masks::BGRA4444.opaque()),
        31 => Packed(Masks::RGB10A2),
        32 => Native(Rgba8),
        33 => Packed(Masks::RGBA.opaque()),
        34 => Native(Rg16),
        35 => Packed(Masks::BGR10A2),
        36 => Native(Rgba16),
        50 => Packed(Masks::GREY),
        51 => Packed(Masks::GREY_ALPHA),
        52 => Packed(Masks::new(1, [0xf, 0xf, 0xf, 0xf0])),
        60 => Packed(Masks::RG.signed(2)),
        63 => Packed(Masks::RGBA.signed(4)),
        64 => Packed(Masks::RG16.signed(2)),
        81 => Packed(Masks::new(2, [0xffff, 0xffff, 0xffff, 0])),
        110 => SignedRgba16,
        111 => Native(R16Float),
        112 => Native(Rg16Float),
        113 => Native(Rgba16Float),
        114 => Native(R32Float),
        115 => Native(Rg32Float),
        116 => Native(Rgba32Float),
        _ => return None,
    })
}

fn masked_storage(header: ByteReader<'_>, notes: &mut ImageNotes) -> Result<Storage, Error> {
    let flags = header.at(80).u32()?;
    let has_alpha = flags & (HAS_ALPHA | ALPHA_ONLY) != 0;
    let masks =
        [header.at(92).u32()?, header.at(96).u32()?, header.at(100).u32()?, header.at(104).u32()?];
    let bits = bit_count(header.at(88).u32()?, flags, masks, notes)?;
    let (bytes, all) = (bits as usize / 8, u32::MAX >> (32 - bits));
    let masks = masks.map(|mask| mask & all);
    let [red, green, blue, alpha] = masks;
    let alpha = if has_alpha { alpha } else { 0 };
    if flags & PALETTE != 0 {
        return Ok(Packed(Masks::new(bytes, [0xff, 0, 0, all & 0xff00])));
    } else if flags & BUMP_LUMINANCE != 0 {
        return Ok(Packed(Masks::new(bytes, [red, green, blue, 0]).signed(2)));
    } else if flags & BUMP != 0 {
        return Ok(Packed(Masks::new(bytes, masks).signed(if has_alpha { 3 } else { 4 })));
    } else if flags & RGB != 0 && masks == [u32::MAX, 0, 0, 0] {
        return Ok(Native(R32Float));
    }
    let is_one_color = green == 0 && blue == 0 && (red != 0 || bits == 8);
    let rgba = if flags & LUMINANCE != 0 || flags & RGB != 0 && is_one_color {
        if flags & LUMINANCE == 0 {
            notes.warn_of_fault(
                "is flagged as RGB and has only one colour mask, so it is read as grey",
            );
        }
        // Some writers give grey and its alpha the masks of a 32-bit pixel.
        let alpha = if has_alpha && alpha == 0 && bits == 16 { 0xff00 } else { alpha };
        let grey = if red == 0 { all & !alpha } else { red };
        [grey, grey, grey, alpha]
    } else if flags & RGB != 0 {
        [red, green, blue, alpha]
    } else if flags & ALPHA_ONLY != 0 {
        [0, 0, 0, if alpha == 0 { all } else { alpha }]
    } else {
        return Err(Error::unsupported(
            "DDS files with YUV or a palette under 8 bits are not supported",
        ));
    };
    Ok(match rgba {
        [0xffff, 0xffff_0000, 0, 0] => Native(Rg16),
        [0x3ff, 0xf_fc00, 0x3ff0_0000, alpha] | [0x3ff0_0000, 0xf_fc00, 0x3ff, alpha] => {
            notes.warn_of_fault(
                "has 10-bit masks, which D3DX writes with red and blue exchanged, and is read so; \
                 only a DX10 header is certain",
            );
            Packed(Masks::new(bytes, [blue, green, red, alpha]))
        }
        _ => Packed(Masks::new(bytes, rgba)),
    })
}

/// The header's count or, where that cannot be right, what the masks need.
fn bit_count(
    stated: u32,
    flags: u32,
    masks: [u32; 4],
    notes: &mut ImageNotes,
) -> Result<u32, Error> {
    let used = masks.iter().fold(0, |used, mask| used | mask);
    let needed = (u32::BITS - used.leading_zeros()).next_multiple_of(8);
    let bits = match stated {
        8 if flags & HAS_ALPHA != 0 && masks[3] == 0xff00 => 16,
        8 | 16 | 24 | 32 => return Ok(stated),
        // These two layouts may omit the count.
        0 if flags & MASKED == ALPHA_ONLY => return Ok(needed.max(8)),
        0 if flags & PALETTE != 0 => return Ok(if flags & HAS_ALPHA != 0 { 16 } else { 8 }),
        0 | 15 if needed > 0 => needed,
        _ => return Err(Error::invalid("the DDS's pixel format is not valid")),
    };
    notes.warn_of_fault(format!(
        "states {stated} bits a pixel, and is read with the {bits} of its masks"
    ));
    Ok(bits)
}

/// A typeless format with an sRGB twin declares no colour space, nor does a packed one with no twin.
fn dxgi_format(id: u32) -> Result<(Storage, Option<ColorSpace>), Error> {
    if let Some(format) = PixelFormat::find(|info| id != 0 && info.dxgi.contains(&id)) {
        let color_space = match format.info().dxgi {
            [_, srgb, _] if id == srgb => Some(Srgb),
            [_, srgb, typeless] if id == typeless && srgb != 0 => None,
            _ => Some(Linear),
        };
        return Ok((Native(format), color_space));
    }
    let color_space = match id {
        91 | 93 => Some(Srgb),
        85 | 86 | 90 | 92 | 115 | 191 => None,
        _ => Some(Linear),
    };
    Ok((converted_dxgi_storage(id)?, color_space))
}

/// The formats that are converted as they load.
fn converted_dxgi_storage(format: u32) -> Result<Storage, Error> {
    Ok(match format {
        5 | 6 => NoAlpha(Rgba32Float),
        13 => SignedRgba16,
        23 | 24 => Packed(Masks::RGB10A2),
        31 => Packed(Masks::RGBA.signed(4)),
        37 => Packed(Masks::RG16.signed(2)),
        48 | 49 => Packed(Masks::RG),
        51 => Packed(Masks::RG.signed(2)),
        58 => Packed(Masks::R16.signed(1)),
        60 | 61 => Packed(Masks::R),
        63 => Packed(Masks::R.signed(1)),
        65 => Packed(Masks::A),
        85 => Packed(Masks::BGR565),
        86 => Packed(Masks::BGRA5551),
        87 | 90 | 91 => Packed(Masks::BGRA),
        88 | 92 | 93 => Packed(Masks::BGRX),
        115 => Packed(Masks::BGRA4444),
        191 => Packed(Masks::ABGR4444),
        _ => return Err(Error::unsupported(format!("DXGI format {format} is not supported"))),
    })
}
