//! The step that compresses pixels into the blocks that GPUs sample, for the setting `compression`.

mod auto;
mod demanded;
mod encoding;
mod light;
mod quality;

use sutler_core::{CookContext, CookStep, LoadResult, Result, import_settings};

use super::uses::current_use;
use super::{ENCODING, PixelSettings, families};
use crate::channels::Channels;
use crate::settings::{BitmapSettings, Compression};
use crate::{Bitmap, ImageUse, PixelFormat};
pub(super) use auto::{Target, may_compress};
pub(super) use demanded::{block_size, holds_only_as_data, uses_served};
use quality::Quality;

pub(super) struct BlockCompression;

import_settings! {
    /// The settings that decide an image's blocks.
    pub(super) struct BlockSettings {
        /// The block format that a build stores the image and its levels in.
        pub(super) compression: Option<Compression> = BitmapSettings::COMPRESSION,
        /// How closely compressed pixels follow their source, from 0 to 100, at a cost in size.
        pub(super) quality: Option<u32> = BitmapSettings::QUALITY,
        /// Whether automatic compression keeps to what WebGPU and Bevy take as it is.
        pub(super) whole_blocks: bool = BitmapSettings::WHOLE_BLOCKS,
    }
}

impl CookStep for BlockCompression {
    type Asset = Bitmap;
    type Settings = BlockSettings;

    const NAME: &'static str = "blocks";
    const VERSION: u32 = 5;
    const ORDER: i32 = 2 * ENCODING;

    fn applies(&self, settings: &BlockSettings) -> bool {
        settings.compression.is_some_and(|compression| compression != Compression::None)
    }

    fn run(
        &self,
        source: Bitmap,
        settings: &BlockSettings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Bitmap> {
        if source.format().is_compressed() {
            return Ok(source);
        }
        let usage = current_use(&source, &context.settings::<PixelSettings>(), context);
        let Some(compression) = settings.compression.filter(|&it| it != Compression::Auto) else {
            return Ok(Target::of(context).compress(&source, usage, context)?.unwrap_or(source));
        };
        let served = uses_served(compression, &source, usage)?;
        let blocks = compress_as(compression, settings.quality, &source, usage)?;
        families::check_named(blocks.format(), context);
        Ok(blocks.restricted_to(served))
    }
}

/// Compresses an image to a format that a rule names and that [holds it](uses_served). Its size is
/// optimised only if a rule gives a quality too.
pub(super) fn compress_as(
    compression: Compression,
    quality: Option<u32>,
    source: &Bitmap,
    usage: ImageUse,
) -> Result<Bitmap> {
    if compression == Compression::Bc6h {
        return light::to_bc6h(source, usage.color_space(source.format()));
    }
    debug_assert_eq!(source.format(), PixelFormat::Rgba8);
    let encoding = demanded::encoding(compression, source);
    let quality = Quality::new(quality.unwrap_or(Quality::BEST));
    let (lambda, max_loss) = (quality.lambda(encoding.format), quality.max_loss());
    let max_loss = Some(max_loss).filter(|_| encoding.format == PixelFormat::Bc1);
    let (mut blocks, error) = encoding.compress(source, lambda, max_loss)?;
    blocks.metadata.psnr = Channels::of(source).psnr(error);
    Ok(blocks)
}
