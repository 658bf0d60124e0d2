//! Cooked distance fields: the texels to the em and the distance range, and then each glyph that
//! was drawn at load, in the order that it was packed.

use sutler_core::wire::{self, malformed};
use sutler_core::{Buffer, Context, Cook, Cooking, LoadResult};
use sutler_image::Rect;

use crate::font::Ink;
use crate::formats::truetype::atlas::{Image, MAX_GLYPH_SIDE};
use crate::formats::truetype::glyphs::Glyphs;

/// A glyph's number, bounds and texels.
type Drawn = (u32, (Rect, Buffer));

impl Cook for Glyphs {
    fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        Ok(Some(wire::encode(&(scale_of(self), self.atlas.images()))))
    }

    /// The face is loaded too, for layout and for the glyphs that are yet to be drawn.
    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, _: u32) -> LoadResult<Self> {
        let glyphs = crate::msdf::blank(context)?;
        let (scale, drawn): ([f32; 2], Vec<Drawn>) = wire::decode(&bytes, context.pool())?;
        // At another scale they would not match the glyphs that are drawn later.
        if scale != scale_of(&glyphs) {
            let chars = context.flag("Chars").unwrap_or(crate::steps::DEFAULT_CHARS);
            glyphs.prepare(chars, context.pool())?;
            return Ok(glyphs);
        }
        for (glyph, (bounds, texels)) in drawn {
            let Rect { width, height, .. } = bounds;
            let fits = width.min(height) > 0 && width.max(height) <= MAX_GLYPH_SIDE;
            if !fits || texels.len() != (width * height * 4) as usize {
                return Err(malformed().into());
            }
            let image = Image { bounds, texels: texels.to_vec(), ink: Ink::Distance };
            glyphs.atlas.insert(glyph, Ok(image));
        }
        Ok(glyphs)
    }
}

fn scale_of(glyphs: &Glyphs) -> [f32; 2] {
    [glyphs.em, glyphs.distance_range.unwrap_or_default()]
}
