//! What layout needs from a font of any format.

use sutler_image::Rect;

use super::{AtlasCursor, AtlasUpdate, Ink};

/// A font's glyphs. The methods without a comment serve those of the same name on `Font`.
pub(crate) trait GlyphSource: Send + Sync {
    fn has(&self, character: char) -> bool;

    fn kerning(&self, left: char, right: char) -> f32;

    /// Positions the glyphs of text that has no line breaks or tabs, and returns its advance.
    fn shape(&self, text: &str, emit: &mut dyn FnMut(PositionedGlyph)) -> f32;

    /// Finds a glyph's sprite, and draws it first if need be.
    fn entry(&self, glyph: u32) -> GlyphEntry;

    fn changes(&self, _: &mut AtlasCursor) -> Vec<AtlasUpdate> {
        Vec::new()
    }

    fn memory_size(&self) -> usize;

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts);

    /// A copy with an empty atlas of its own, if it has an atlas.
    #[cfg(feature = "inspect")]
    fn with_empty_atlas(&self) -> Option<Box<dyn GlyphSource>> {
        None
    }
}

/// A glyph's picture in a page.
#[derive(Clone, Copy)]
pub(crate) struct Sprite {
    pub(crate) page: usize,
    pub(crate) page_size: [u32; 2],
    pub(crate) rect: Rect,
    /// From the glyph's origin on the baseline to the top left of `rect`, in texels.
    pub(crate) offset: [f32; 2],
    pub(crate) ink: Ink,
}

/// What a font has to show for a glyph.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "truetype"), expect(dead_code, reason = "a BMFont draws nothing"))]
pub(crate) enum GlyphEntry {
    Sprite(Sprite),
    Blank,
    /// It is damaged or too large, or the atlas is full.
    Undrawn,
}

/// A glyph on a baseline.
pub(crate) struct PositionedGlyph {
    pub(crate) glyph: u32,
    pub(crate) origin: [f32; 2],
    /// The byte of the text at which it starts.
    pub(crate) index: usize,
}
