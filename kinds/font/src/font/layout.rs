//! Lines of text as quads, in the same way for every sort of font.

use sutler_image::Rect;

use super::{Font, Source};

const SPACES_IN_A_TAB: f32 = 4.0;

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
pub(crate) enum Look {
    Sprite(Sprite),
    Blank,
    Undrawn,
}

/// A glyph on a baseline.
pub(crate) struct Placed {
    pub(crate) glyph: u32,
    pub(crate) origin: [f32; 2],
    pub(crate) index: usize,
}

pub(crate) fn lay_out(font: &Font, text: &str) -> Layout {
    let (mut quads, mut undrawn) = (Vec::with_capacity(text.len()), 0);
    let size = walk(font, text, |Placed { glyph, origin, index }| {
        let (look, scale) = match &font.source {
            Source::Scalable(scalable) => {
                (scalable.glyphs.look(glyph), font.metrics.size / scalable.glyphs.em)
            }
            Source::BmFont(font) => (font.look(glyph), 1.0),
        };
        match look {
            Look::Sprite(sprite) => quads.push(sprite.at(origin, scale, index)),
            Look::Blank => {}
            Look::Undrawn => undrawn += 1,
        }
    });
    Layout { quads, size, undrawn }
}

/// Places every glyph, and returns the size of the text.
pub(crate) fn walk(font: &Font, text: &str, mut place: impl FnMut(Placed)) -> [f32; 2] {
    let run = |text: &str, place: &mut dyn FnMut(Placed)| match &font.source {
        Source::Scalable(font) => font.shaper.run(text, place),
        Source::BmFont(font) => font.run(text, place),
    };
    let (mut x, mut width, mut line, mut start) = (0.0, 0f32, 0usize, 0);
    for piece in text.split(['\n', '\r', '\t']) {
        let y = font.metrics.ascent + line as f32 * font.metrics.line_height;
        x += run(piece, &mut |Placed { glyph, origin, index }| {
            place(Placed { glyph, origin: [x + origin[0], y + origin[1]], index: start + index });
        });
        start += piece.len() + 1;
        let separator = text.as_bytes().get(start - 1);
        if separator == Some(&b'\t') {
            let tab = (SPACES_IN_A_TAB * run(" ", &mut |_| {})).max(1.0);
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

impl Sprite {
    fn at(self, origin: [f32; 2], scale: f32, index: usize) -> Quad {
        let Self { page, page_size, rect, offset, ink } = self;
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
}
