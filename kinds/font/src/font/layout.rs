//! Lines of text as quads, in the same way for every sort of font.

use sutler_image::Rect;

use super::Font;
use super::source::{GlyphEntry, PositionedGlyph, Sprite};

const SPACES_PER_TAB: f32 = 4.0;

/// Text that is ready to draw, in pixels from its top left corner, with y going down.
///
/// It stays right for as long as the [`Font`] that made it lives: glyphs never move in an atlas.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    quads: Vec<Quad>,
    size: [f32; 2],
    undrawn: usize,
}

impl Layout {
    /// A quad for each glyph that shows.
    pub fn quads(&self) -> &[Quad] {
        &self.quads
    }

    /// The advance of the longest line, and the height of all the lines. Quads can reach outside
    /// it. Empty text is one line high.
    pub fn size(&self) -> [f32; 2] {
        self.size
    }

    /// How many glyphs were left out because they are damaged or too large, or the atlas is full.
    pub fn undrawn(&self) -> usize {
        self.undrawn
    }
}

/// One glyph of a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quad {
    /// Where its top left corner is drawn.
    pub position: [f32; 2],
    /// The width and height that it is drawn at.
    pub size: [f32; 2],
    /// The page that it is on.
    pub page: usize,
    /// Its texels in that page.
    pub rect: Rect,
    /// The left, top, right and bottom of `rect`, as fractions of the page.
    pub uv: [f32; 4],
    /// What those texels mean.
    pub ink: Ink,
    /// The byte of the text at which its character, or the first of its ligature, starts.
    pub index: usize,
}

/// How to turn a [`Quad`]'s texels into a colour.
#[doc(alias = "GlyphFormat")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ink {
    /// Multiply the text's colour by the texel, which has straight alpha.
    Color,
    /// Multiply the text's alpha by this channel of the texel: 0 for red, up to 3 for alpha.
    Channel(u8),
    /// The median of red, green and blue is a signed distance, with the edge at 0.5.
    Distance,
}

pub(crate) fn lay_out(font: &Font, text: &str) -> Layout {
    let (mut quads, mut undrawn) = (Vec::with_capacity(text.len()), 0);
    let size = walk(font, text, |PositionedGlyph { glyph, origin, index }| {
        match font.source.entry(glyph) {
            GlyphEntry::Sprite(sprite) => quads.push(quad(sprite, origin, font.scale, index)),
            GlyphEntry::Blank => {}
            GlyphEntry::Undrawn => undrawn += 1,
        }
    });
    Layout { quads, size, undrawn }
}

/// Positions every glyph, and returns the size of the text.
pub(crate) fn walk(font: &Font, text: &str, mut emit: impl FnMut(PositionedGlyph)) -> [f32; 2] {
    let (mut x, mut width, mut line, mut start) = (0.0, 0f32, 0usize, 0);
    for piece in text.split(['\n', '\r', '\t']) {
        let y = font.metrics.ascent + line as f32 * font.metrics.line_height;
        x += font.source.shape(piece, &mut |PositionedGlyph { glyph, origin, index }| {
            let origin = [x + origin[0], y + origin[1]];
            emit(PositionedGlyph { glyph, origin, index: start + index });
        });
        start += piece.len() + 1;
        let separator = text.as_bytes().get(start - 1);
        if separator == Some(&b'\t') {
            let tab = (SPACES_PER_TAB * font.source.shape(" ", &mut |_| {})).max(1.0);
            // The small excess keeps rounding from finding the stop that `x` is already at.
            x = ((x / tab + 1e-3).floor() + 1.0) * tab;
        }
        width = width.max(x);
        if separator == Some(&b'\n') {
            (x, line) = (0.0, line + 1);
        }
    }
    [width, (line + 1) as f32 * font.metrics.line_height]
}

fn quad(sprite: Sprite, origin: [f32; 2], scale: f32, index: usize) -> Quad {
    let Sprite { page, page_size, rect, offset, ink } = sprite;
    let mut position = [0, 1].map(|axis| origin[axis] + offset[axis] * scale);
    if ink != Ink::Distance {
        // Between pixels, a filtered texture would blur.
        position = position.map(|at| (at + 0.5).floor());
    }
    let [x, y, width, height] =
        [rect.x as f32, rect.y as f32, rect.width as f32, rect.height as f32];
    let [across, down] = page_size.map(|side| side as f32);
    let uv = [x / across, y / down, (x + width) / across, (y + height) / down];
    Quad { position, size: [width * scale, height * scale], page, rect, uv, ink, index }
}
