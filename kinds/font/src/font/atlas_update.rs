//! How a renderer learns what an atlas holds.

use sutler_core::Buffer;
use sutler_image::Rect;

/// How much of an atlas a renderer has seen. See [`Font::changes`](super::Font::changes).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AtlasCursor {
    pub(crate) atlas: u64,
    pub(crate) updates: usize,
}

/// Texels to copy into a page of an atlas: one glyph, inside a clear border.
///
/// Updates never overlap, and filtering never reads outside them, so a page need not be cleared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AtlasUpdate {
    pub(crate) page: usize,
    pub(crate) page_side: u32,
    pub(crate) rect: Rect,
    /// One byte for each texel, or four.
    pub(crate) texels: Buffer,
}

impl AtlasUpdate {
    /// The page that it belongs in.
    pub fn page(&self) -> usize {
        self.page
    }

    /// That page's width and height, which never change.
    pub fn page_size(&self) -> [u32; 2] {
        [self.page_side; 2]
    }

    /// Whether it is the first of its page, which is when to make that page's texture. Pages start
    /// in order; when page 0 does, any textures from before belong to another atlas.
    pub fn starts_page(&self) -> bool {
        (self.rect.x, self.rect.y) == (0, 0)
    }

    /// Where in the page it goes.
    pub fn rect(&self) -> Rect {
        self.rect
    }

    /// Its rows from the top, as linear RGBA8: white with coverage in alpha, or distances.
    pub fn to_rgba8(&self) -> Buffer {
        let white = |alphas: &[u8]| {
            alphas.iter().flat_map(|&alpha| [255, 255, 255, alpha]).collect::<Vec<_>>().into()
        };
        self.coverage().map_or_else(|| self.texels.clone(), white)
    }

    /// Its alpha alone, for a texture with one channel, unless it holds distances.
    pub fn coverage(&self) -> Option<&[u8]> {
        let texels = self.rect.width as usize * self.rect.height as usize;
        (self.texels.len() == texels).then_some(&self.texels)
    }
}
