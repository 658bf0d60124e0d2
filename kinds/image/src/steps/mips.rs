//! The step that makes an image's mip levels in the build, for `mips = "ready"` and for compression.

use sutler_core::{CookContext, CookStep, LoadResult};

use super::blocks::may_compress;
use super::uses::current_purpose;
use super::{ENCODING, PixelSettings};
use crate::Bitmap;
use crate::settings::Mips;
use crate::texture::{MipGenerator, volume};

pub(super) struct ReadyMips;

impl CookStep for ReadyMips {
    type Asset = Bitmap;
    type Settings = PixelSettings;

    const NAME: &'static str = "mips";
    const VERSION: u32 = 3;
    const ORDER: i32 = ENCODING;

    /// A game cannot make levels from blocks.
    fn applies(&self, settings: &PixelSettings) -> bool {
        settings.mips == Some(Mips::Ready) || settings.is_compressed()
    }

    fn run(
        &self,
        mut source: Bitmap,
        settings: &PixelSettings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Bitmap> {
        let (width, height, format) = (source.width(), source.height(), source.format());
        if format.is_compressed() {
            return Ok(source);
        }
        let purpose = current_purpose(&source, settings, context);
        if settings.is_auto() {
            source.metadata.role = purpose.role;
        }
        if settings.generates_lossless_levels(&source) && !may_compress(&source)? {
            return Ok(source);
        }
        let is_single = source.metadata.is_single_level && source.levels() == 1;
        let wants_mips = settings.mips.map_or(!is_single, |mips| mips != Mips::None);
        if source.shape().is_volume() {
            let volume = volume::with_levels(&source, wants_mips, purpose.usage, context.pool())?;
            return Ok(volume.averaged_for(purpose.usage, &source, source.levels()));
        }
        let surfaces = if wants_mips {
            MipGenerator { format, purpose }.complete_layers(&source, context.pool())?
        } else {
            source.surfaces.iter().step_by(source.levels() as usize).cloned().collect()
        };
        let bitmap = Bitmap::from_surfaces(width, height, format, source.shape(), surfaces)?;
        Ok(bitmap.with_metadata_of(&source).averaged_for(purpose.usage, &source, source.levels()))
    }
}
