//! Transcodes Basis Universal, with the `basisu` crate, to a format that the device takes.
//!
//! That crate's own reader of KTX2 allocates whatever a header claims, and decompresses a whole
//! level again for each layer. So only its transcoders are used, and they are given checked slices.

mod etc1s;

use basisu::dispatch::{target, transcode_etc1s, transcode_uastc};
use sutler_core::vfs::{ByteReader, Malformed};
use sutler_core::{Buffer, Context, Error, ErrorKind, Pool, Result};

use super::description::Description;
use super::header::Header;
use super::levels::Levels;
use crate::Bitmap;
use crate::PixelFormat::{self, *};
use crate::bitmap::SourceFile;
use crate::formats::container::Container;
use crate::formats::storage::Storage::Native;
use crate::formats::swizzle::swizzle;
use crate::formats::validation::catch_panic;
use crate::formats::{ImageNotes, KTX2_SIGNATURE};
use crate::settings::{BitmapSettings, Compression, GpuFamily};

/// The families that a file is to be transcoded for, if the device is to choose its format. A load of
/// any other file does not depend on them.
pub(crate) fn families_for(file: &[u8], context: &mut Context<'_>) -> Option<Vec<GpuFamily>> {
    let is_basis = file.starts_with(KTX2_SIGNATURE) && file.get(12..16) == Some(&[0; 4]);
    // Compression starts from pixels.
    if !is_basis
        || context
            .setting_value(BitmapSettings::COMPRESSION)
            .is_some_and(|it| it != Compression::None)
    {
        return None;
    }
    Some(GpuFamily::of_device(context).unwrap_or_default())
}

pub(super) fn decode(
    file: &mut Container<'_, '_>,
    header: &Header,
    description: &Description,
    pool: &Pool,
    notes: &mut ImageNotes,
) -> Result<Bitmap> {
    let families = notes.families.take();
    let bitmap =
        transcode(file, header, description, families.as_deref().unwrap_or_default(), pool)?;
    let bitmap = description.apply(bitmap, false, pool, notes)?;
    // Only a build has a use for the file, and it has no device.
    let is_kept = cfg!(feature = "cook") && families.is_some_and(|families| families.is_empty());
    let source_file = file.whole().filter(|_| is_kept).map(SourceFile::Basis).map(Box::new);
    Ok(Bitmap { source_file, ..bitmap })
}

fn transcode(
    file: &mut Container<'_, '_>,
    header: &Header,
    description: &Description,
    families: &[GpuFamily],
    pool: &Pool,
) -> Result<Bitmap> {
    let source = Source::of(ByteReader::new(description.descriptor.as_ref().ok_or(Malformed)?))?;
    let (format, target) = source.target(families);
    // The limit is that of RGBA8, so that a file loads on every device or on none.
    header.check(Native(Rgba8), pool)?;
    let (width, height) = header.size(0);
    if Rgba8.image_len(width, height) > i32::MAX as u64 {
        return Err(Error::new(
            ErrorKind::TooLarge,
            "the limit for a Basis Universal image is 2 GiB of pixels",
        ));
    }
    let levels = Levels::read(file, header, format, description.applied_format(format))?;
    let surface = |(width, height): (u32, u32), fill: Fill<'_>| -> Result<Buffer> {
        let mut pixels = pool.allocate(format.image_len(width, height))?;
        let size = [width.div_ceil(4), height.div_ceil(4), width, height];
        catch_panic(|| fill(size, &mut pixels)).flatten().ok_or_else(damaged)?;
        Ok(pixels.freeze())
    };
    let mut bitmap = if source.is_etc1s {
        let data = etc1s::GlobalData::read(file, header)?;
        let surfaces = levels.places().map(|(level, layer)| {
            let (color, alpha) = data.slices(levels.stored(level), level, layer)?;
            let alpha = (source.channels != Channels::Rgb).then_some(&alpha[..]);
            surface(header.size(level), &|[across, down, width, height], out| {
                transcode_etc1s(
                    &data.codebooks,
                    &color,
                    alpha,
                    across,
                    down,
                    width,
                    height,
                    target,
                    0,
                    None,
                    out,
                )
            })
        });
        levels.bitmap(surfaces)?
    } else {
        // UASTC's blocks have the size and length of these.
        let surfaces = levels.surfaces(Native(Astc4x4), pool)?.map(|(blocks, size)| {
            surface(size, &|[across, down, width, height], out| {
                transcode_uastc(&blocks, true, across, down, width, height, target, 0, out)
            })
        });
        levels.bitmap(surfaces)?
    };
    if source.channels == Channels::RedAndAlpha && format == Rgba8 {
        bitmap = swizzle(bitmap, *b"ra01", pool)?;
    }
    Ok(bitmap)
}

/// Fills a surface, given its blocks across and down and its pixels across and down.
type Fill<'a> = &'a dyn Fn([u32; 4], &mut [u8]) -> Option<()>;

fn damaged() -> Error {
    Error::invalid("the Basis Universal data is damaged")
}

#[derive(Clone, Copy, PartialEq)]
enum Channels {
    /// One channel is stored as grey.
    Rgb,
    Rgba,
    /// Two channels, of which the second is stored as alpha.
    RedAndAlpha,
}

/// What the data format descriptor says.
struct Source {
    is_etc1s: bool,
    channels: Channels,
    is_srgb: bool,
}

impl Source {
    fn of(descriptor: ByteReader<'_>) -> Result<Self> {
        // Colour models, and the channels that their samples name.
        const ETC1S: u8 = 163;
        const ETC1S_GREEN: u8 = 4;
        const UASTC: u8 = 166;
        const UASTC_RGBA: u8 = 3;
        const UASTC_RED_AND_ALPHA: u8 = 5;

        let [model, _, transfer] = descriptor.at(12).array().unwrap_or_default();
        let channel =
            |sample: usize| descriptor.at(31 + 16 * sample).array().ok().map(|[id]| id & 15);
        let channels = match (model, channel(0), channel(1)) {
            (ETC1S, _, Some(ETC1S_GREEN)) | (UASTC, Some(UASTC_RED_AND_ALPHA), _) => {
                Channels::RedAndAlpha
            }
            (ETC1S, _, Some(_)) | (UASTC, Some(UASTC_RGBA), _) => Channels::Rgba,
            (ETC1S | UASTC, ..) => Channels::Rgb,
            _ => {
                return Err(Error::unsupported(format!(
                    "the KTX2 has no Vulkan format, and its colour model ({model}) is neither \
                     ETC1S nor UASTC of Basis Universal"
                )));
            }
        };
        Ok(Self { is_etc1s: model == ETC1S, channels, is_srgb: transfer > 1 })
    }

    /// The format that loses least, and `basisu`'s number for it. ETC1S is a part of ETC2, and UASTC
    /// a part of ASTC.
    fn target(&self, families: &[GpuFamily]) -> (PixelFormat, i32) {
        use GpuFamily::{Astc, Bc, Etc2};
        let order = if self.is_etc1s { [Etc2, Bc, Astc] } else { [Astc, Bc, Etc2] };
        let mut taken = order.into_iter().filter(|family| families.contains(family));
        let best = taken.find_map(|family| match (family, self.channels) {
            (Bc, Channels::RedAndAlpha) if !self.is_srgb => Some((Bc5, target::BC5_RG)),
            (Etc2, Channels::RedAndAlpha) if !self.is_srgb => Some((EacRg11, target::EAC_RG11)),
            (_, Channels::RedAndAlpha) => None,
            (Bc, _) => Some((Bc7, target::BC7_RGBA)),
            (Astc, _) => Some((Astc4x4, target::ASTC_4X4_RGBA)),
            (Etc2, Channels::Rgb) => Some((Etc2Rgb, target::ETC1_RGB)),
            (Etc2, Channels::Rgba) => Some((Etc2Rgba, target::ETC2_RGBA)),
        });
        best.unwrap_or((Rgba8, target::RGBA32))
    }
}
