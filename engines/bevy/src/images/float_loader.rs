//! The loader that stands in front of Bevy's own for Radiance HDR or OpenEXR, each of which has
//! its own type of settings.

use std::error::Error;

use bevy_asset::io::Reader;
use bevy_asset::{AssetLoader, LoadContext, RenderAssetUsages};
use bevy_image::{Image, ImageLoaderSettings};
use bevy_reflect::TypePath;
use sutler::vfs::File;

use super::loader::CookedImageLoader;

/// One of Bevy's loaders of float images.
pub(super) trait FloatLoader:
    AssetLoader<Asset = Image, Error: Error + Send + Sync> + Default
{
    fn asset_usage(settings: &Self::Settings) -> RenderAssetUsages;
}

#[cfg(feature = "exr")]
impl FloatLoader for bevy_image::ExrTextureLoader {
    fn asset_usage(settings: &Self::Settings) -> RenderAssetUsages {
        settings.asset_usage
    }
}

#[cfg(feature = "hdr")]
impl FloatLoader for bevy_image::HdrTextureLoader {
    fn asset_usage(settings: &Self::Settings) -> RenderAssetUsages {
        settings.asset_usage
    }
}

#[derive(TypePath)]
#[type_path = "sutler_bevy"]
pub(super) struct CookedFloatLoader<L> {
    cooked: CookedImageLoader,
    bevys: L,
}

impl<L: FloatLoader> CookedFloatLoader<L> {
    pub(super) fn new(cooked: CookedImageLoader) -> Self {
        Self { cooked, bevys: L::default() }
    }
}

impl<L: FloatLoader> AssetLoader for CookedFloatLoader<L> {
    type Asset = Image;
    type Settings = L::Settings;
    type Error = Box<dyn Error + Send + Sync>;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        settings: &L::Settings,
        context: &mut LoadContext<'_>,
    ) -> Result<Image, Self::Error> {
        let Some(file) = self.cooked.file(context).filter(File::is_cooked) else {
            return Ok(self.bevys.load(reader, settings, context).await?);
        };
        let asset_usage = L::asset_usage(settings);
        self.cooked.image(&file, &ImageLoaderSettings { asset_usage, ..Default::default() })
    }

    fn extensions(&self) -> &[&str] {
        self.bevys.extensions()
    }
}
