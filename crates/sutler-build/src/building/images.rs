//! Cooks a bitmap: as it is or, as its settings say, with its mip levels and in blocks.

use dds::{ColorFormat, EncodeOptions, Format, ImageView, Size};
use sutler::vfs::Path;
use sutler::{
    AnyKey, Bitmap, Buffer, Error, ErrorKind, Key, PixelFormat, Result, Rules, Surface, Texture,
    Variant,
};

use super::cooking::Kitchen;
use crate::Finding;
use crate::inventory::Item;

pub(super) fn is_image(item: &Item) -> bool {
    matches!(item.key.kind(), "bitmap" | "texture" | "sprite")
}

/// Whether cooking does more to an image than decode it.
pub(super) fn is_reworked(path: &Path, rules: &Rules) -> bool {
    rules.get(path, "mips") == Some("ready") || blocks_of(path, rules).is_some()
}

pub(super) fn blocks_of(path: &Path, rules: &Rules) -> Option<(PixelFormat, Format)> {
    Some(match rules.get(path, "compression")? {
        "bc1" => (PixelFormat::Bc1, Format::BC1_UNORM),
        "bc2" => (PixelFormat::Bc2, Format::BC2_UNORM),
        "bc3" => (PixelFormat::Bc3, Format::BC3_UNORM),
        "bc4" => (PixelFormat::Bc4, Format::BC4_UNORM),
        "bc5" => (PixelFormat::Bc5, Format::BC5_UNORM),
        "bc6h" => (PixelFormat::Bc6h, Format::BC6H_UF16),
        "bc7" => (PixelFormat::Bc7, Format::BC7_UNORM),
        _ => return None,
    })
}

/// `key` is of a bitmap that is made from `file`, and `is_linear` says that it is used as data.
pub(super) fn cook(
    key: &AnyKey,
    file: &Path,
    is_linear: bool,
    kitchen: &Kitchen<'_>,
    findings: &mut Vec<Finding>,
) -> Result<Option<Variant>> {
    let Kitchen { assets, rules, .. } = kitchen;
    let bitmap = assets.load::<Bitmap>(key.as_str())?.snapshot();
    if !is_reworked(file, rules) || bitmap.format().is_compressed() {
        return assets.cook(key, file);
    }
    // A scene says by its own textures how it uses an image that it embeds.
    let as_data = Key::<Texture>::from(key.as_str()).with_flag("Linear", "");
    let is_part = Path::new(key.as_str()).ok().as_ref() != Some(file);
    let is_linear = (is_linear || (is_part && assets.info(&as_data).is_some()))
        && rules.get(file, "color_space").is_none();
    let texture = assets.load(if is_linear { as_data } else { key.as_str().into() })?.snapshot();
    let mut blocks = blocks_of(file, rules);
    if blocks.is_some()
        && !(texture.width().is_multiple_of(4) && texture.height().is_multiple_of(4))
    {
        let message = format!(
            "it is {}×{}, which GPUs do not take in blocks, so it is stored losslessly",
            texture.width(),
            texture.height()
        );
        findings.push(Finding::warning(
            file,
            message,
            "make its sides multiples of 4, or give it a rule with compression = \"none\"",
        ));
        blocks = None;
    }
    let store = |surface: Surface<'_>| {
        blocks
            .map_or_else(|| Ok(surface.pixels().clone()), |(_, format)| compress(&surface, format))
    };
    let surfaces = texture.surfaces().map(store).collect::<Result<Vec<_>>>()?;
    let format = blocks.map_or(texture.format(), |(format, _)| format);
    let cooked = Bitmap::from_surfaces(
        texture.width(),
        texture.height(),
        format,
        texture.shape(),
        surfaces,
    )?;
    let cooked = bitmap.color_space().into_iter().fold(cooked, Bitmap::with_color_space);
    Variant::of(&cooked, key.as_str().get(file.as_str().len()..).unwrap_or_default())
}

pub(super) fn compress(surface: &Surface<'_>, format: Format) -> Result<Buffer> {
    let (pixels, color) = match surface.format() {
        PixelFormat::Rgba16 => (surface.pixels().clone(), ColorFormat::RGBA_U16),
        PixelFormat::Rgba32Float => (surface.pixels().clone(), ColorFormat::RGBA_F32),
        PixelFormat::Rgba16Float | PixelFormat::Rg11b10Float | PixelFormat::Rgb9e5Float
            if format == Format::BC6H_UF16 =>
        {
            (high_range(surface)?, ColorFormat::RGBA_F32)
        }
        _ => (surface.to_rgba8(), ColorFormat::RGBA_U8),
    };
    let image = ImageView::new(&pixels, Size::new(surface.width(), surface.height()), color)
        .ok_or_else(|| failed("its size is wrong"))?;
    let mut blocks = Vec::new();
    dds::encode(&mut blocks, image, format, None, &EncodeOptions::default()).map_err(failed)?;
    Ok(blocks.into())
}

/// As single-precision floats, which keep what is brighter than white.
fn high_range(surface: &Surface<'_>) -> Result<Buffer> {
    let format = match surface.format() {
        PixelFormat::Rgba16Float => Format::R16G16B16A16_FLOAT,
        PixelFormat::Rg11b10Float => Format::R11G11B10_FLOAT,
        _ => Format::R9G9B9E5_SHAREDEXP,
    };
    let size = Size::new(surface.width(), surface.height());
    let mut floats = vec![0; size.pixels() as usize * 16];
    let image = dds::ImageViewMut::new(&mut floats, size, ColorFormat::RGBA_F32)
        .ok_or_else(|| failed("its size is wrong"))?;
    dds::decode(&mut &surface.pixels()[..], image, format, &dds::DecodeOptions::default())
        .map_err(failed)?;
    Ok(floats.into())
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, format!("it cannot be compressed: {cause}"))
}
