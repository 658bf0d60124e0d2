//! What a build's report says of each image.

use sutler_core::{CookContext, Fact};

use super::PixelSettings;
use super::blocks::BlockSettings;
use crate::bitmap::level_size;
use crate::settings::Mips;
use crate::sprite::ATLAS_FOLDER;
use crate::{Bitmap, ColorSpace, Fallback};

/// See [`Cook::report`](sutler_core::Cook::report).
pub(crate) fn report(bitmap: &Bitmap, context: &mut CookContext<'_>) {
    let settings: PixelSettings = context.settings();
    let is_page = context.file().as_str().starts_with(ATLAS_FOLDER);
    let role = super::uses::role_of(bitmap, context);
    context.report("role", role.to_string());
    context.report("format", bitmap.format().to_string());
    context.report("width", bitmap.width());
    context.report("height", bitmap.height());
    if let Some(psnr) = bitmap.metadata.psnr.filter(|psnr| psnr.is_finite()) {
        context.report("psnr", psnr_fact(psnr));
    }
    let mips = if is_page { Some(Mips::None) } else { settings.mips };
    let is_decoded = !bitmap.format().is_block_aligned(bitmap.width(), bitmap.height())
        && context.settings::<BlockSettings>().whole_blocks;
    context.report("video_bytes", video_bytes(bitmap, mips, is_decoded));
}

/// To a hundredth of a decibel.
pub(crate) fn psnr_fact(psnr: f32) -> Fact {
    Fact::Number((f64::from(psnr) * 100.0).round() / 100.0)
}

/// With the levels that its texture will generate. It `is_decoded` by a device that takes only whole
/// blocks, if it has others.
fn video_bytes(bitmap: &Bitmap, mips: Option<Mips>, is_decoded: bool) -> u64 {
    let (width, height, format) = (bitmap.width(), bitmap.height(), bitmap.format());
    let is_single = bitmap.metadata.is_single_level && bitmap.levels() == 1;
    let levels = if mips.map_or(is_single, |mips| mips == Mips::None) {
        1
    } else if format.is_compressed() {
        bitmap.levels()
    } else {
        bitmap.shape().full_level_count(width, height)
    };
    let sizes = bitmap.shape().places(levels).map(|(level, _)| level_size(width, height, level));
    if is_decoded {
        // The colour space changes nothing for the formats that a build gives colour.
        let fallback = Fallback::narrowest(format, bitmap.sampling(), ColorSpace::Linear);
        let pixels: u64 = sizes.map(|(width, height)| u64::from(width) * u64::from(height)).sum();
        return pixels * fallback.pixel_len() as u64;
    }
    sizes.map(|(width, height)| format.image_len(width, height)).sum()
}
