//! The [`Sprite`] kind: an image that a build may have put in an atlas.

use sutler_core::{Asset, Buffer, Context, Cook, Cooking, Key, Kind, LoadResult, wire};

use crate::cooked::AtlasRegion;
use crate::texture::Options;
use crate::{Bitmap, Rect, Texture};

/// The folder of a pack's pages.
pub(crate) const ATLAS_FOLDER: &str = ".atlases";

/// An image as a rectangle of a texture. From a pack whose rules give it an `atlas`, the texture
/// is a page that it shares with others; otherwise it is the image's own, whole.
#[derive(Clone, Debug)]
pub struct Sprite {
    texture: Asset<Texture>,
    /// None for the whole, whose size can change.
    rect: Option<Rect>,
}

impl Sprite {
    /// What to draw from. Sprites with equal textures can be drawn in one batch.
    pub fn texture(&self) -> &Asset<Texture> {
        &self.texture
    }

    /// Where it is in the texture, in pixels.
    pub fn rect(&self) -> Rect {
        self.rect.unwrap_or_else(|| {
            let texture = self.texture.read();
            Rect { x: 0, y: 0, width: texture.width(), height: texture.height() }
        })
    }
}

impl Kind for Sprite {
    const NAME: &'static str = "sprite";
    const EXTENSIONS: &'static [&'static str] = Bitmap::EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        // Which makes it load again when a pack with an atlas is mounted over this file, or taken away.
        context.watch_file();
        let key = context
            .flags()
            .fold(Key::from(context.body()), |key, (name, value)| key.with_flag(name, value));
        Ok(Self { texture: context.hold(key)?, rect: None })
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::describe_sprite(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        Some(crate::preview::sprite_picture(self))
    }

    /// Its pixels are those of the texture that it holds.
    fn memory_size(&self) -> usize {
        size_of::<Self>()
    }
}

impl Cook for Sprite {
    const INCLUDES_STEPS: bool = false;
    const FORMAT: u32 = 2;
    const OLDEST_FORMAT: u32 = 1;
    const REPLACES_SOURCE: bool = true;

    /// Where it goes depends on all the others, so the atlas step stores it.
    fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        Ok(None)
    }

    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, version: u32) -> LoadResult<Self> {
        let AtlasRegion { page, rect, metadata } =
            AtlasRegion::decode(&bytes, version, context.pool())?;
        match Options::from_flags(context)?.page_key(&wire::absolute(&page, context)?, &metadata) {
            Some(key) => Ok(Self { texture: context.hold(key)?, rect: Some(rect) }),
            None => Self::load(context),
        }
    }
}
