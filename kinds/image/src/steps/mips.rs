//! The step that makes an image's mip levels in the build, for `mips = "ready"`.

use sutler_core::{CookContext, CookStep, LoadResult, Result};

use super::uses::current_use;
use super::{ENCODING, PixelSettings};
use crate::Bitmap;
use crate::settings::Mips;
use crate::texture::mips::MipFilter;

pub(super) struct ReadyMips;

impl CookStep for ReadyMips {
    type Asset = Bitmap;
    type Settings = PixelSettings;

    const NAME: &'static str = "mips";
    const VERSION: u32 = 1;
    const ORDER: i32 = ENCODING;

    /// A game cannot make levels from blocks.
    fn applies(&self, settings: &PixelSettings) -> bool {
        settings.mips == Some(Mips::Ready) || settings.is_compressed()
    }

    fn run(
        &self,
        bitmap: Bitmap,
        settings: &PixelSettings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Bitmap> {
        if bitmap.format().is_compressed() {
            return Ok(bitmap);
        }
        Ok(with_levels(&bitmap, settings, context)?)
    }
}

/// An uncompressed bitmap with the levels that its texture would have.
pub(super) fn with_levels(
    source: &Bitmap,
    settings: &PixelSettings,
    context: &CookContext<'_>,
) -> Result<Bitmap> {
    let (width, height, format) = (source.width(), source.height(), source.format());
    let usage = current_use(source, settings, context);
    let is_single = source.metadata.is_single_level && source.levels() == 1;
    if source.shape().is_volume() {
        let wants_mips = settings.mips.map_or(!is_single, |mips| mips != Mips::None);
        let volume =
            crate::texture::volume::with_levels(source, wants_mips, usage, context.pool())?;
        return Ok(volume.averaged_for(usage, source, source.levels()));
    }
    let mut surfaces = Vec::new();
    for own in source.surfaces.chunks(source.levels() as usize) {
        let mut levels = own.to_vec();
        if settings.mips.map_or(is_single, |mips| mips == Mips::None) {
            levels.truncate(1);
        } else {
            MipFilter { format, usage }.complete(&mut levels, (width, height), context.pool())?;
        }
        surfaces.extend(levels);
    }
    let bitmap = Bitmap::from_surfaces(width, height, format, source.shape(), surfaces)?;
    Ok(bitmap.with_metadata_of(source).averaged_for(usage, source, source.levels()))
}
