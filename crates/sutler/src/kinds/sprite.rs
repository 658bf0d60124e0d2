//! The [`Sprite`] kind: an image that a build may have put in an atlas.

use super::bitmap::Cutting;
use super::wire;
use crate::vfs::Path;
use crate::{Asset, Bitmap, Buffer, Context, Cook, Key, Kind, LoadResult, Rect, Texture, Variant};

/// The folder of a pack's pages.
pub(super) const PAGES: &str = ".atlases";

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

    /// For builds: the path of an atlas's page.
    pub fn page_path(atlas: &str, page: usize) -> String {
        format!("{PAGES}/{atlas}-{page}")
    }

    /// For builds: the variants of an image's `file` that has gone onto a page. With them it loads
    /// as a sprite, and still as a bitmap or a texture of its own.
    pub fn variants(file: &Path, page: &Path, rect: Rect) -> [Variant; 2] {
        let cutting = Cutting { page: wire::relative(page, file), rect };
        [
            Variant::new::<Bitmap>(cutting.cook(), ""),
            Variant::new::<Self>(wire::encode(&cutting), ""),
        ]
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
    fn describe(&self, facts: &mut crate::Facts) {
        let Rect { x, y, width, height } = self.rect();
        facts.add("page", self.texture.key().as_str());
        facts.add("x", x);
        facts.add("y", y);
        facts.add("width", width);
        facts.add("height", height);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<crate::Picture> {
        use super::canvas::{Canvas, picture_of, pixel};

        let (page, rect) = (picture_of(&self.texture.read()), self.rect());
        let mut canvas = Canvas::new([rect.width.into(), rect.height.into()], [0; 4]);
        canvas.paint(Rect { x: 0, y: 0, ..rect }, 1.0, |x, y| {
            pixel(&page, x + i64::from(rect.x), y + i64::from(rect.y))
        });
        Some(canvas.finish())
    }
}

impl Cook for Sprite {
    const REPLACES_SOURCE: bool = true;

    /// Where it goes depends on all the others, so see [`Sprite::variants`].
    fn cook(&self) -> LoadResult<Option<Vec<u8>>> {
        Ok(None)
    }

    /// A page has no mip levels, in which neighbours would run together, and is read as this
    /// sprite's own settings say.
    fn from_cooked(bytes: Buffer, _: u32, context: &mut Context<'_>) -> LoadResult<Self> {
        let Cutting { page, rect } = wire::decode(&bytes, context.pool())?;
        let filter =
            context.flag("Filter").map(str::to_owned).or_else(|| context.setting("filter"));
        let is_linear = context.flag("Linear").is_some()
            || context.setting("color_space").as_deref() == Some("linear");
        let key = Key::from(wire::absolute(&page, context)?.as_str())
            .with_flag("NoMips", "")
            .with_flag(if is_linear { "Linear" } else { "Srgb" }, "")
            .with_flag("Filter", filter.as_deref().unwrap_or("smooth"));
        Ok(Self { texture: context.hold(key)?, rect: Some(rect) })
    }
}
