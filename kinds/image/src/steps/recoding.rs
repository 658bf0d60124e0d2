//! Gives automatic compression pixels to start from, where a file stores them in another way.

use sutler_core::{BuildContext, Result};

use super::purposes::Subject;
use super::{PixelSettings, families};
use crate::{Bitmap, ColorSpace, ImageRole, PixelFormat};

/// The image as RGBA8 or as light, if it should not ship in its own format.
pub(super) fn recoded(
    bitmap: &Bitmap,
    settings: &PixelSettings,
    context: &mut BuildContext<'_>,
) -> Result<Option<Bitmap>> {
    let format = bitmap.format();
    if !settings.is_auto() || bitmap.shape().is_volume() {
        return Ok(None);
    }
    if format == PixelFormat::Rgba16 && is_only_seen(bitmap, settings, context) {
        return bitmap.convert(PixelFormat::Rgba8, context.pool()).map(Some);
    }
    // A device would decode another family's blocks, to several times their memory. Signed ones
    // have no encoder, and so stay.
    let has_encoder = format.info().expanded == PixelFormat::Rgba8 || format == PixelFormat::Bc6h;
    if !has_encoder || families::takes(families::current(context), format) {
        return Ok(None);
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
fn is_only_seen(bitmap: &Bitmap, settings: &PixelSettings, context: &mut BuildContext<'_>) -> bool {
    let image = Subject::new(bitmap, settings, context);
    let [by_assets, by_rules] = image.known_purposes(&context.uses());
    let is_known = settings.role.is_some() || !by_assets.is_empty() && !image.has_one_channel();
    let own = if by_assets.is_empty() { vec![image.default_purpose()] } else { by_assets };
    own.iter().chain(&by_rules).all(|purpose| match purpose.role {
        Some(ImageRole::Normal) => true,
        Some(ImageRole::Color | ImageRole::Cutout) => is_known,
        _ => false,
    })
}
