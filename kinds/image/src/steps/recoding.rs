//! Gives automatic compression pixels to start from, where a file stores them in another way.

use sutler_core::{BuildContext, Result};

use super::purposes::Subject;
use super::{families, layers};
use crate::texture::Purpose;
use crate::{Bitmap, ColorSpace, ImageRole, PixelFormat};

/// The image as RGBA8 or as light, if it should not ship as it is. `known` are its
/// [known purposes](Subject::known_purposes).
pub(super) fn recoded(
    image: &Subject<'_>,
    known: &[Vec<Purpose>; 2],
    context: &mut BuildContext<'_>,
) -> Result<Option<Bitmap>> {
    let (bitmap, format) = (image.bitmap, image.bitmap.format());
    if !image.settings.is_auto() || bitmap.shape().is_volume() {
        return Ok(None);
    }
    if format == PixelFormat::Rgba16 && is_only_seen(image, known) {
        return bitmap.convert(PixelFormat::Rgba8, context.pool()).map(Some);
    }
    // A device would decode another family's blocks, to several times their memory. Signed ones
    // have no encoder, and so stay.
    let has_encoder = format.info().expanded == PixelFormat::Rgba8 || format == PixelFormat::Bc6h;
    if !has_encoder || families::takes(families::current(context), format) {
        return Ok(layers::as_light(image, context));
    }
    let pixels = bitmap.decompress(context.pool())?;
    Ok(Some(if format.can_be_srgb() {
        pixels
    } else {
        pixels.with_color_space(ColorSpace::Linear)
    }))
}

/// Whether a 16-bit image is known to be colour or normals, for which bytes are enough. A grey one,
/// or one that nothing uses, may be heights or other data.
fn is_only_seen(image: &Subject<'_>, [by_assets, by_rules]: &[Vec<Purpose>; 2]) -> bool {
    let has_role = image.settings.role.is_some();
    let is_known = has_role || !by_assets.is_empty() && !image.has_one_channel();
    let default = by_assets.is_empty().then(|| image.default_purpose());
    by_assets.iter().chain(&default).chain(by_rules).all(|purpose| match purpose.role {
        Some(ImageRole::Normal) => true,
        Some(ImageRole::Color | ImageRole::Cutout) => is_known,
        _ => false,
    })
}
