//! The [`Font`] kind, and the parts of text that it lays out.

mod atlas_update;
pub(crate) mod layout;
pub(crate) mod source;

use std::fmt;

use sutler_core::{Asset, Context, Kind, LoadResult};
use sutler_image::Texture;

use self::source::GlyphSource;

#[cfg(feature = "msdf")]
pub use crate::msdf::{MSDF_GLSL_FRAGMENT, MSDF_GLSL_FUNCTION, MSDF_GLSL_VERTEX, MSDF_WGSL};
pub use atlas_update::{AtlasCursor, AtlasUpdate};
pub use layout::{Ink, Layout, Quad};

/// A typeface at one size, which turns text into quads to draw. Threads can share one.
///
/// | Descriptor | Font |
/// |---|---|
/// | `title.ttf@48` | TrueType or OpenType, at 48 pixels to the em. With no size, 16. |
/// | `family.ttc#1@48` | A collection's second face |
/// | `title.ttf@48{wght=700}` | An instance of a variable font |
/// | `title.ttf@12{Hinted}` | Fitted to the rows of pixels |
/// | `title.ttf@48{Msdf}` | Distance fields, which stay sharp when scaled |
/// | `title.ttf@48{Chars=20-7e,410-44f}` | With these code points drawn as it loads |
/// | `score.fnt` | BMFont: text, XML or binary |
/// | `default`, `default@24` | Open Sans, with the feature `default-font` |
///
/// A quad's page is one of a BMFont's [`textures`](Self::textures) or, in any other font, a page
/// of an atlas that grows as text is laid out. [`changes`](Self::changes) gives what to upload.
///
/// ```
/// use sutler::font::{AtlasCursor, Font};
///
/// fn draw(font: &Font, uploaded: &mut AtlasCursor) {
///     let layout = font.layout("Game over");
///     for update in font.changes(uploaded) {
///         println!("copy to {:?} of page {}", update.rect(), update.page());
///     }
///     for quad in layout.quads() {
///         println!("draw {:?} of page {} at {:?}", quad.uv, quad.page, quad.position);
///     }
/// }
/// ```
pub struct Font {
    pub(crate) family: String,
    pub(crate) metrics: Metrics,
    pub(crate) textures: Vec<Asset<Texture>>,
    pub(crate) distance_range: Option<f32>,
    /// Pixels on the screen for each texel of a sprite.
    pub(crate) scale: f32,
    pub(crate) source: Box<dyn GlyphSource>,
}

/// The measures of a font's lines, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metrics {
    /// The size of the em or, for a BMFont, the size that its file states.
    pub size: f32,
    /// From the top of a line down to its baseline.
    pub ascent: f32,
    /// How far letters reach below the baseline.
    pub descent: f32,
    /// From one baseline to the next.
    pub line_height: f32,
}

impl Font {
    /// Open Sans Regular at size 16, which needs no file. `default@24` is another size.
    #[cfg(feature = "default-font")]
    pub const DEFAULT: sutler_core::Key<Self> = sutler_core::Key::new(crate::formats::DEFAULT_FONT);

    /// The name of its family, which is empty if the file has none.
    pub fn family(&self) -> &str {
        &self.family
    }

    /// The measures of its lines.
    pub fn metrics(&self) -> Metrics {
        self.metrics
    }

    /// Whether it has a glyph for `character`. One that it lacks is drawn as its missing glyph.
    pub fn has(&self, character: char) -> bool {
        self.source.has(character)
    }

    /// Lays out text, with kerning, and draws into the atlas the glyphs that it does not yet have.
    ///
    /// `\n` starts a line, `\t` moves to the next multiple of four spaces, and `\r` is ignored.
    pub fn layout(&self, text: &str) -> Layout {
        layout::lay_out(self, text)
    }

    /// The [size](Layout::size) that text would have. This draws nothing.
    pub fn measure(&self, text: &str) -> [f32; 2] {
        layout::walk(self, text, |_| {})
    }

    /// What is added to the advance of `left` when `right` follows it, in pixels.
    pub fn kerning(&self, left: char, right: char) -> f32 {
        self.source.kerning(left, right)
    }

    /// A BMFont's pages. Other fonts have none: see [`changes`](Self::changes).
    pub fn textures(&self) -> &[Asset<Texture>] {
        &self.textures
    }

    /// What has been drawn into the atlas since `cursor` was last passed here, oldest first.
    ///
    /// A cursor that is new, or was last used with another atlas as happens after a reload, is
    /// given everything. When nothing has changed, this allocates nothing.
    pub fn changes(&self, cursor: &mut AtlasCursor) -> Vec<AtlasUpdate> {
        self.source.changes(cursor)
    }

    /// If its pages hold [distances](Ink::Distance), how many texels lie between the values 0 and 1.
    pub fn distance_range(&self) -> Option<f32> {
        self.distance_range
    }
}

impl Kind for Font {
    const NAME: &'static str = "font";
    const EXTENSIONS: &'static [&'static str] = crate::EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        Ok(crate::formats::load(context)?)
    }

    fn memory_size(&self) -> usize {
        size_of::<Self>() + self.source.memory_size()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::describe(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        Some(crate::preview::preview(self))
    }
}

impl fmt::Debug for Font {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Font")
            .field("family", &self.family)
            .field("metrics", &self.metrics)
            .finish_non_exhaustive()
    }
}
