//! The cook steps of images, and what a build must know about the image kinds.

mod atlas;
mod blocks;
pub(crate) mod families;
mod foreign;
mod layers;
mod mips;
mod purposes;
mod recoding;
mod report;
mod uses;

pub(crate) use report::{psnr_fact, report};
use sutler_core::vfs::Path;
use sutler_core::{Context, Registry, import_settings};
pub(crate) use uses::store;

use crate::settings::{BitmapSettings, Compression, GpuFamily, MipFilter, Mips, TextureSettings};
use crate::{Bitmap, ColorSpace, ImageRole, PixelFormat, Texture};

/// The [order](sutler_core::CookStep::ORDER) from which steps encode an image for the GPU.
const ENCODING: i32 = 100;
/// An image of up to this many pixels is quick to load whole.
const SMALL_PIXELS: u64 = 128 * 128;

import_settings! {
    /// The settings that decide an image's cooked pixels.
    struct PixelSettings {
        /// The image is halved until its longer side has at most this many pixels.
        max_size: Option<u32> = BitmapSettings::MAX_SIZE,
        /// The block format that a build stores the image and its levels in.
        compression: Option<Compression> = BitmapSettings::COMPRESSION,
        /// The families of block formats that automatic compression cooks for, the best first.
        gpu_formats: Option<Vec<GpuFamily>> = BitmapSettings::GPU_FORMATS,
        /// Whether mip levels are made at load, stored by a build or left out.
        mips: Option<Mips> = TextureSettings::MIPS,
        /// How the colour is encoded, in place of what the file says.
        color_space: Option<ColorSpace> = TextureSettings::COLOR_SPACE,
        /// How each mip level is made from the one above.
        mip_filter: Option<MipFilter> = TextureSettings::MIP_FILTER,
        /// What the image is for, unless the assets that use it say.
        role: Option<ImageRole> = TextureSettings::ROLE,
        /// The least alpha that is drawn of a cut-out, unless the assets that use it say.
        cutoff: Option<f32> = TextureSettings::CUTOFF,
    }
}

impl PixelSettings {
    /// Without the sampler's, which make no difference to most builds and so must not be in every
    /// key of the cache.
    fn of_texture(&self) -> TextureSettings {
        let Self { color_space, mips, mip_filter, role, cutoff, .. } = *self;
        TextureSettings { color_space, mips, mip_filter, role, cutoff, ..TextureSettings::UNSET }
    }

    fn is_auto(&self) -> bool {
        self.compression == Some(Compression::Auto)
    }

    /// Whether an image that stays lossless is stored without the levels that a load can generate.
    /// A large one has them by default, so that it streams.
    fn generates_lossless_levels(&self, image: &Bitmap) -> bool {
        let is_small = u64::from(image.width()) * u64::from(image.height()) <= SMALL_PIXELS;
        let by_default = is_small || image.shape().is_volume();
        self.is_auto() && self.mips.map_or(by_default, |mips| mips != Mips::Ready)
    }

    fn is_compressed(&self) -> bool {
        self.compression.is_some_and(|compression| compression != Compression::None)
    }

    /// Whether cooking averages pixels, which gives other values for colour than for data.
    fn depends_on_use(&self) -> bool {
        self.mips == Some(Mips::Ready) || self.max_size.is_some() || self.is_compressed()
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.build_step(mips::ReadyMips).build_step(blocks::BlockCompression);
    registry.batch_step(atlas::Atlas);
    for kind in ["bitmap", "texture", "sprite"] {
        let hints = registry.hints(kind);
        hints.build_as = Some("bitmap");
        #[cfg(any(feature = "dds", feature = "ktx2"))]
        {
            hints.source_parts = Some(crate::formats::container::parts::parts_of_source);
        }
        hints.depends_on_uses =
            Some(|file, settings| settings.of::<PixelSettings>(file).depends_on_use());
        hints.works_in_pool = Some(|file| file.folded().ends_with(".exr"));
    }
    registry.hints("bitmap").foreign_formats = foreign::FORMATS;
    registry.hints("sprite").usage = Some(uses::flags_of_sprite);
    registry.hints("texture").usage = Some(layers::usage_of);
    registry.hints("texture").placeholders = Some(register_placeholders);
}

/// A texture is one pixel if the build loads its image anyway, and so finds any fault of it.
fn register_placeholders(registry: &mut Registry) {
    registry.wrap::<Texture>(|context, next| {
        if !is_cooked_apart(context) {
            return next.load(context);
        }
        // A flag that no loader has looked at is logged as misspelt.
        _ = context.flags();
        Ok(Bitmap::new(1, 1, PixelFormat::Rgba8, vec![0; 4])?.into())
    });
}

fn is_cooked_apart(context: &mut Context<'_>) -> bool {
    let body = context.body();
    if let Some((file, _)) = body.rsplit_once("#image") {
        return context.exists(file);
    }
    let extension = body.rsplit_once('.').map(|(_, extension)| Path::fold(extension));
    extension.is_some_and(|extension| crate::EXTENSIONS.contains(&&*extension))
        && context.exists(body)
}
