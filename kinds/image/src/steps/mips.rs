//! The step that makes an image's mip levels in the build, for `mips = "ready"` and for compression.

use sutler_core::{CookContext, CookStep, LoadResult};

use super::uses::current_purpose;
use super::{ENCODING, PixelSettings};
use crate::settings::Mips;
use crate::texture::{MipGenerator, volume};
use crate::{Bitmap, ImageRole, PixelFormat};

pub(super) struct ReadyMips;

impl CookStep for ReadyMips {
    type Asset = Bitmap;
    type Settings = PixelSettings;

    const NAME: &'static str = "mips";
    const VERSION: u32 = 2;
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
        let may_become_blocks = match purpose.role {
            _ if source.shape().is_volume() => false,
            Some(ImageRole::Interface) => false,
            role => format == PixelFormat::Rgba8 || role == Some(ImageRole::Hdr),
        };
        if settings.generates_lossless_levels() && !may_become_blocks {
            return Ok(source);
        }
        let is_single = source.metadata.is_single_level && source.levels() == 1;
        let wants_mips = settings.mips.map_or(!is_single, |mips| mips != Mips::None);
        if source.shape().is_volume() {
            let volume = volume::with_levels(&source, wants_mips, purpose.usage, context.pool())?;
            return Ok(volume.averaged_for(purpose.usage, &source, source.levels()));
        }
        let (generator, mut surfaces) = (MipGenerator { format, purpose }, Vec::new());
        for own in source.surfaces.chunks(source.levels() as usize) {
            let mut levels = own.to_vec();
            if wants_mips {
                generator.complete(&mut levels, (width, height), context.pool())?;
            } else {
                levels.truncate(1);
            }
            surfaces.extend(levels);
        }
        let bitmap = Bitmap::from_surfaces(width, height, format, source.shape(), surfaces)?;
        Ok(bitmap.with_metadata_of(&source).averaged_for(purpose.usage, &source, source.levels()))
    }
}
