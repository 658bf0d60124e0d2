//! The formats that a rule can name: whether one holds an image, and how the image is put in it.

use sutler_core::{Error, Result};

use super::encoding::Encoding;
use super::light;
use crate::channels::{Channels, is_normal, top_levels, vector_of};
use crate::settings::Compression;
use crate::{Bitmap, ImageUse, PixelFormat, Sampling};

/// The width and height of the blocks that a rule asks for.
pub(in crate::steps) fn block_size(compression: Compression) -> [u32; 2] {
    match compression {
        Compression::Astc(size) => size.map(u32::from),
        _ => [4, 4],
    }
}

/// The uses that get the right values from an uncompressed bitmap that is compressed for `usage`.
///
/// # Errors
///
/// If the format would lose a part of the image.
pub(in crate::steps) fn uses_served(
    compression: Compression,
    bitmap: &Bitmap,
    usage: ImageUse,
) -> Result<&'static [ImageUse]> {
    if let Some(cause) = misfit(compression, bitmap, usage)? {
        let data = "give it color_space = \"linear\" if it is data, or else ";
        let first = if holds_only_as_data(compression, bitmap) { data } else { "" };
        return Err(Error::unsupported(format!("{compression} cannot hold it, as {cause}"))
            .with_remedy(format!("{first}give it a rule with compression = \"auto\"")));
    }
    let has_curve = bitmap.format() == PixelFormat::Rgba8;
    Ok(match compression {
        // Transparent pixels become black.
        Compression::Bc1 if !Channels::of(bitmap).is_opaque => &[ImageUse::Color],
        Compression::Bc4 | Compression::Bc5 => &[ImageUse::Data],
        // Colour is stored without its curve.
        Compression::Bc6h if has_curve && usage == ImageUse::Data => &[ImageUse::Data],
        Compression::Bc6h if has_curve => &[ImageUse::Color, ImageUse::Opaque],
        _ => &ImageUse::ALL,
    })
}

/// Whether the format holds a bitmap as data, and could hold nothing as colour.
pub(in crate::steps) fn holds_only_as_data(compression: Compression, bitmap: &Bitmap) -> bool {
    matches!(compression, Compression::Bc4 | Compression::Bc5)
        && matches!(misfit(compression, bitmap, ImageUse::Data), Ok(None))
}

/// How an RGBA8 bitmap goes into a format that holds it, other than BC6H.
pub(super) fn encoding(compression: Compression, bitmap: &Bitmap) -> Encoding {
    let (channels, of) = (Channels::of(bitmap), Encoding::new);
    match compression {
        Compression::Bc1 => of(PixelFormat::Bc1).with_cutout(!channels.is_opaque),
        Compression::Bc2 => of(PixelFormat::Bc2),
        Compression::Bc3 => of(PixelFormat::Bc3),
        Compression::Bc4 if channels.is_grey => of(PixelFormat::Bc4).sampled(Sampling::Grey),
        Compression::Bc4 => of(PixelFormat::Bc4),
        Compression::Bc5 if channels.has_blue => of(PixelFormat::Bc5).sampled(Sampling::NormalRg),
        Compression::Bc5 => of(PixelFormat::Bc5),
        Compression::Etc2 if channels.is_opaque => of(PixelFormat::Etc2Rgb),
        Compression::Etc2 => of(PixelFormat::Etc2Rgba),
        Compression::Astc(size) => of(astc_format(size.map(u32::from))),
        Compression::Bc7 => of(PixelFormat::Bc7),
        Compression::None | Compression::Auto | Compression::Bc6h => {
            unreachable!("{compression} has no encoder of bytes")
        }
    }
}

fn astc_format(size: [u32; 2]) -> PixelFormat {
    let name = format!("Astc{}x{}", size[0], size[1]);
    PixelFormat::find(|info| info.name == name).expect("the setting has only ASTC's sizes")
}

/// What the format would lose of a bitmap.
fn misfit(compression: Compression, bitmap: &Bitmap, usage: ImageUse) -> Result<Option<String>> {
    if compression == Compression::Bc6h {
        return Ok(light::misfit(bitmap)?.map(str::to_owned));
    }
    if bitmap.format() != PixelFormat::Rgba8 {
        return Ok(Some(format!("its {} pixels need more precision", bitmap.format())));
    }
    if !matches!(compression, Compression::Bc1 | Compression::Bc4 | Compression::Bc5) {
        return Ok(None);
    }
    let channels = Channels::of(bitmap);
    Ok(Some(match compression {
        Compression::Bc1 if channels.is_opaque => return Ok(None),
        Compression::Bc1 if !channels.has_binary_alpha => {
            "it has alpha between none and full".into()
        }
        Compression::Bc1 if usage == ImageUse::Color => return Ok(None),
        Compression::Bc1 => format!("it is used as {usage}, which counts where alpha is zero too"),
        _ if !channels.is_opaque => "it has alpha".into(),
        Compression::Bc4 if !channels.is_single() => "its channels differ".into(),
        Compression::Bc5 if channels.has_blue && !is_normal_map(bitmap) => {
            "its blue is not that of a normal map, which could be rebuilt".into()
        }
        _ if usage != ImageUse::Data => "it is used as sRGB colour".into(),
        _ => return Ok(None),
    }))
}

/// Whether nearly every pixel is a unit vector that points out of the surface.
fn is_normal_map(bitmap: &Bitmap) -> bool {
    // The average of several directions is shorter than any of them.
    let is_shrunk = bitmap.original_size() != [bitmap.width(), bitmap.height()];
    let shortest = if is_shrunk { 0.4 } else { 0.8 };
    let is_normal = |pixel: &[u8; 4]| match vector_of(*pixel) {
        // Some tools leave blue full, for the shader to replace.
        [x, y, 1.0] => (x * x + y * y).sqrt() < 0.98,
        vector => is_normal(vector, shortest..1.2),
    };
    top_levels(bitmap).all(|image| {
        let others = image.pixels().iter().filter(|pixel| !is_normal(pixel)).count();
        others * 100 <= image.pixels().len()
    })
}
