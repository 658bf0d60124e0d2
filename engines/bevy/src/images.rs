//! Cooked images as Bevy's images.

mod bitmaps;
mod conversion;
mod loader;
mod pixels;

use std::sync::Arc;

use bevy_app::{App, Last, Plugin};
use bevy_asset::{AssetApp, AssetServer};
use bevy_image::{CompressedImageFormatSupport, CompressedImageFormats, ImageLoader};
use bevy_reflect::TypePath;

use crate::SourcePlugin;
use bitmaps::Bitmaps;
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
        app.preregister_asset_loader::<CookedImageLoader>(ImageLoader::SUPPORTED_FILE_EXTENSIONS);
    }

    /// Only now has the renderer said what the GPU can read.
    fn finish(&self, app: &mut App) {
        let support = app.world().get_resource::<CompressedImageFormatSupport>();
        let formats = support.map_or(CompressedImageFormats::NONE, |support| support.0);
        let source = source(app).expect("`build` found the source");
        let bitmaps = Arc::new(Bitmaps::new(source.files.clone(), source.batches.clone()));
        app.register_asset_loader(CookedImageLoader::new(bitmaps.clone(), formats))
            .add_systems(Last, move || bitmaps.end_frame());
    }
}

fn source(app: &App) -> Option<&SourcePlugin> {
    app.get_added_plugins().first().copied()
}

/// Has a `.meta` file that names Bevy's image loader name ours, which takes the same settings.
pub(crate) fn redirect_meta(meta: &str) -> String {
    meta.replace(ImageLoader::type_path(), CookedImageLoader::type_path())
}
