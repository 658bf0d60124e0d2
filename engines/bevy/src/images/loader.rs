//! The loader that stands in front of Bevy's own.

use std::error::Error;
use std::sync::Arc;

use bevy_asset::io::Reader;
use bevy_asset::{AssetLoader, LoadContext};
use bevy_image::{CompressedImageFormats, Image, ImageLoader, ImageLoaderSettings};
use bevy_reflect::TypePath;
use sutler::LoadResult;
use sutler::vfs::File;

use super::bitmaps::Bitmaps;
use super::conversion;

#[derive(Clone, TypePath)]
#[type_path = "sutler_bevy"]
pub(super) struct CookedImageLoader {
    bitmaps: Arc<Bitmaps>,
    gpu_formats: CompressedImageFormats,
}

impl CookedImageLoader {
    pub(super) fn new(bitmaps: Arc<Bitmaps>, gpu_formats: CompressedImageFormats) -> Self {
        Self { bitmaps, gpu_formats }
    }

    /// The file that is being loaded, if it is in the tree.
    pub(super) fn file(&self, context: &LoadContext<'_>) -> Option<File> {
        self.bitmaps.find(context.path())
    }

    /// Loads a file through Sutler.
    pub(super) fn image(&self, file: &File, settings: &ImageLoaderSettings) -> LoadResult<Image> {
        let bitmap = self.bitmaps.load(file.path(), settings.is_srgb)?;
        conversion::image(&bitmap, settings, self.gpu_formats)
    }
}

impl AssetLoader for CookedImageLoader {
    type Asset = Image;
    type Settings = ImageLoaderSettings;
    type Error = Box<dyn Error + Send + Sync>;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        settings: &ImageLoaderSettings,
        context: &mut LoadContext<'_>,
    ) -> Result<Image, Self::Error> {
        // A cooked bitmap does not say whether its file was grey. Without its source, such a load
        // fails with an error that tells how to keep that.
        let needs_source = !settings.expand_grayscale
            || settings.texture_format.is_some_and(|format| format.components() <= 2);
        let file = self.file(context).filter(|_| !needs_source);
        if let Some(file) = file.as_ref().filter(|file| file.is_cooked()) {
            return self.image(file, settings);
        }
        match (ImageLoader::new(self.gpu_formats).load(reader, settings, context).await, file) {
            // Bevy reads only some of KTX2, and Basis Universal only with a C++ library.
            (Err(refusal), Some(file)) if is_ktx2(&file) => self
                .image(&file, settings)
                .map_err(|error| format!("{refusal}; nor can Sutler read it: {error}").into()),
            (image, _) => Ok(image?),
        }
    }

    fn extensions(&self) -> &[&str] {
        ImageLoader::SUPPORTED_FILE_EXTENSIONS
    }
}

fn is_ktx2(file: &File) -> bool {
    file.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ktx2"))
}
