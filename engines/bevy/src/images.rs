//! Cooked images as Bevy's images.

mod bitmaps;
mod conversion;
#[cfg(any(feature = "exr", feature = "hdr"))]
mod float_loader;
mod formats;
mod loader;
mod pixels;

use std::sync::Arc;

use bevy_app::{App, Last, Plugin};
use bevy_asset::{AssetApp, AssetServer};
use bevy_image::{CompressedImageFormatSupport, CompressedImageFormats, ImageLoader};
use bevy_reflect::TypePath;

use crate::SourcePlugin;
use bitmaps::Bitmaps;
#[cfg(any(feature = "exr", feature = "hdr"))]
use float_loader::CookedFloatLoader;
use loader::CookedImageLoader;

/// Loads the images that `sutler build` has cooked, under their usual paths and with Bevy's usual
/// settings. Any other image goes to Bevy's own loader.
///
/// Add it after Bevy's `ImagePlugin`, which is one of `DefaultPlugins`, and before any plugin that
/// loads an image.
///
/// # Panics
///
/// If it is added before [`SourcePlugin`] or Bevy's `AssetPlugin`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CookedImagePlugin;

impl Plugin for CookedImagePlugin {
    fn build(&self, app: &mut App) {
        assert!(
            source(app).is_some() && app.world().contains_resource::<AssetServer>(),
            "add SourcePlugin, then DefaultPlugins, and then CookedImagePlugin"
        );
        // Of two loaders, Bevy takes the later. The loads that start before `finish` wait for it.
        #[cfg(feature = "exr")]
        app.preregister_asset_loader::<CookedFloatLoader<bevy_image::ExrTextureLoader>>(&["exr"]);
        #[cfg(feature = "hdr")]
        app.preregister_asset_loader::<CookedFloatLoader<bevy_image::HdrTextureLoader>>(&["hdr"]);
        app.preregister_asset_loader::<CookedImageLoader>(ImageLoader::SUPPORTED_FILE_EXTENSIONS);
    }

    /// Only now has the renderer said what the GPU can read.
    fn finish(&self, app: &mut App) {
        let support = app.world().get_resource::<CompressedImageFormatSupport>();
        let formats = support.map_or(CompressedImageFormats::NONE, |support| support.0);
        let source = source(app).expect("`build` found the source");
        let bitmaps = Arc::new(Bitmaps::new(
            source.files.clone(),
            source.batches.clone(),
            formats::families(formats),
        ));
        let loader = CookedImageLoader::new(bitmaps.clone(), formats);
        #[cfg(feature = "exr")]
        app.register_asset_loader(CookedFloatLoader::<bevy_image::ExrTextureLoader>::new(
            loader.clone(),
        ));
        #[cfg(feature = "hdr")]
        app.register_asset_loader(CookedFloatLoader::<bevy_image::HdrTextureLoader>::new(
            loader.clone(),
        ));
        app.register_asset_loader(loader).add_systems(Last, move || bitmaps.end_frame());
    }
}

fn source(app: &App) -> Option<&SourcePlugin> {
    app.get_added_plugins().first().copied()
}

/// Has a `.meta` file that names one of Bevy's image loaders name ours, which takes the same settings.
pub(crate) fn redirect_meta(meta: &str) -> String {
    let loaders = [
        (ImageLoader::type_path(), CookedImageLoader::type_path()),
        #[cfg(feature = "exr")]
        (
            bevy_image::ExrTextureLoader::type_path(),
            CookedFloatLoader::<bevy_image::ExrTextureLoader>::type_path(),
        ),
        #[cfg(feature = "hdr")]
        (
            bevy_image::HdrTextureLoader::type_path(),
            CookedFloatLoader::<bevy_image::HdrTextureLoader>::type_path(),
        ),
    ];
    loaders.into_iter().fold(meta.to_owned(), |meta, (bevys, ours)| meta.replace(bevys, ours))
}
