//! Cooked distance fields: each glyph that was drawn at load, in the order that it was placed.

use super::super::Ink;
use super::super::atlas::{Image, MAX_GLYPH_SIDE};
use super::super::glyphs::Glyphs;
use crate::kinds::wire::{self, malformed};
use crate::{Buffer, Context, Cook, LoadResult, Rect};

impl Cook for Glyphs {
    fn cook(&self) -> LoadResult<Option<Vec<u8>>> {
        let images = self.atlas.images().into_iter();
        let glyphs: Vec<_> = images
            .map(|(glyph, image)| (glyph, (image.bounds, Buffer::from(image.texels))))
            .collect();
        Ok(Some(wire::encode(&glyphs)))
    }

    /// The face is loaded too, for layout and for the glyphs that are yet to be drawn.
    fn from_cooked(bytes: Buffer, _: u32, context: &mut Context<'_>) -> LoadResult<Self> {
        let glyphs = super::blank(context)?;
        for (glyph, (bounds, texels)) in
            wire::decode::<Vec<(u32, (Rect, Buffer))>>(&bytes, context.pool())?
        {
            let fits = [bounds.width, bounds.height]
                .iter()
                .all(|side| (1..=MAX_GLYPH_SIDE).contains(side));
            if !fits || texels.len() != (bounds.width * bounds.height * 4) as usize {
                return Err(malformed().into());
            }
            glyphs
                .atlas
                .insert(glyph, Ok(Image { bounds, texels: texels.to_vec(), ink: Ink::Distance }));
        }
        Ok(glyphs)
    }
}
