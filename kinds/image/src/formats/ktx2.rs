//! Reads KTX2: plain, or with each level supercompressed by zstd or zlib, or as Basis Universal.

#[cfg(feature = "basis")]
mod basis;
mod description;
mod header;
mod levels;

use sutler_core::{Buffer, Error, Pool};

use super::ImageNotes;
use super::container::Container;
#[cfg(feature = "cook")]
use super::container::parts::Places;
use super::masks::Masks;
use super::storage::Storage::{self, Native, NoAlpha, Packed, SignedRgba16};
use crate::Bitmap;
use crate::PixelFormat::{self, *};
#[cfg(feature = "basis")]
pub(crate) use basis::families_for;
use description::Description;
use header::Header;
use levels::Levels;

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap, Error> {
    decode_levels(&mut Container::in_memory(file), pool, notes)
}

pub(super) fn decode_levels(
    file: &mut Container<'_, '_>,
    pool: &Pool,
    notes: &mut ImageNotes,
) -> Result<Bitmap, Error> {
    let header = Header::of(file.head(), notes)?;
    let (vk_format, description) = (header.vk_format, Description::of(file, &header, notes)?);
    if vk_format == 0 {
        #[cfg(not(feature = "basis"))]
        return Err(Error::unsupported("this image needs sutler's `basis` feature"));
        #[cfg(feature = "basis")]
        return basis::decode(file, &header, &description, pool, notes);
    }
    let storage = storage(vk_format)?;
    let format = storage.format();
    header.check(storage, pool)?;
    let levels = Levels::read(file, &header, format, description.applied_format(format))?;
    let surfaces = levels.surfaces(storage, pool)?;
    let bitmap = levels.bitmap(surfaces.map(|(stored, size)| storage.load(stored, size, pool)))?;
    let is_srgb_format =
        format.info().vulkan[1] == vk_format || matches!(vk_format, 15 | 22 | 29 | 36 | 50 | 57);
    description.apply(bitmap, is_srgb_format, pool, notes)
}

#[cfg(feature = "cook")]
pub(super) fn locate(head: Buffer, _size: u64) -> Result<Places, Error> {
    let header = Header::of(head, &mut ImageNotes::default())?;
    let level = |level| Ok((level, header.entry(level)?.stored));
    let levels = (0..header.outline.levels).map(level).collect::<Result<_, Error>>()?;
    let tables = vec![header.descriptor, header.keys, header.global_data];
    Ok(Places { outline: header.outline, tables, levels })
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
        1_000_066_000..=1_000_066_013 => {
            return Err(Error::unsupported(
                "ASTC and UASTC of high dynamic range are not supported",
            ));
        }
        _ => return Err(Error::unsupported(format!("Vulkan format {vk_format} is not supported"))),
    })
}
