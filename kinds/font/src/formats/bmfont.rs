//! AngelCode's BMFont: glyphs that are already drawn, in images beside a description.

mod binary;
mod charset;
mod description;
mod pages;
mod tag;
mod text;

use sutler_core::vfs::hash::HashMap;
use sutler_core::{Context, Error, Result};
use sutler_image::Rect;

use self::description::{Char, Description};
use self::pages::Page;
use crate::font::source::{GlyphEntry, GlyphSource, PositionedGlyph, Sprite};
use crate::font::{Font, Ink, Metrics};

/// The id -1, which BMFont gives the glyph for characters that it lacks.
const MISSING: u32 = u32::MAX;

struct BmFont {
    /// By id, which need not be a code point.
    glyphs: HashMap<u32, Glyph>,
    pairs: HashMap<(u32, u32), f32>,
    /// The glyph that is drawn for a character that the font lacks.
    missing: Option<u32>,
    /// The advance of white space that has no glyph.
    space: f32,
}

struct Glyph {
    entry: GlyphEntry,
    advance: f32,
}

impl GlyphSource for BmFont {
    fn has(&self, character: char) -> bool {
        self.glyphs.contains_key(&character.into())
    }

    fn kerning(&self, left: char, right: char) -> f32 {
        self.pairs.get(&(left.into(), right.into())).copied().unwrap_or(0.0)
    }

    fn shape(&self, text: &str, emit: &mut dyn FnMut(PositionedGlyph)) -> f32 {
        let (mut pen, mut previous) = (0.0, None);
        for (index, character) in text.char_indices() {
            let id = match character {
                _ if self.has(character) => Some(character.into()),
                _ if character.is_whitespace() => None,
                _ => self.missing,
            };
            pen += previous.zip(id).and_then(|pair| self.pairs.get(&pair)).unwrap_or(&0.0);
            if let Some(glyph) = id {
                emit(PositionedGlyph { glyph, origin: [pen, 0.0], index });
            }
            pen += id.map_or(self.space, |id| self.glyphs[&id].advance);
            previous = id;
        }
        pen
    }

    fn entry(&self, id: u32) -> GlyphEntry {
        self.glyphs.get(&id).map_or(GlyphEntry::Blank, |glyph| glyph.entry)
    }

    fn memory_size(&self) -> usize {
        self.glyphs.capacity() * size_of::<(u32, Glyph)>()
            + self.pairs.capacity() * size_of::<((u32, u32), f32)>()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        facts.add("glyphs", self.glyphs.len());
        facts.add("kerning_pairs", self.pairs.len());
    }
}

pub(crate) fn load(context: &mut Context<'_>) -> Result<Font> {
    let file = context.read()?;
    let mut description = match file.strip_prefix(b"BMF") {
        Some(blocks) => binary::parse(blocks)?,
        None => text::parse(&file)?,
    };
    let line_height = description.line_height()?;
    description.check_pages()?;
    for cause in description.warnings.drain(..) {
        let remedy = "correct that in a text editor, or export it again";
        context.warn(Error::invalid(cause).with_remedy(remedy));
    }
    charset::to_unicode(&mut description);
    let (textures, pages) = pages::hold(context, &description)?;
    let base = description.base.unwrap_or(line_height);
    let glyph = |char: &Char| {
        Ok((char.id, Glyph { entry: entry(char, &pages, base)?, advance: char.advance }))
    };
    let glyphs: HashMap<_, _> = description.chars.iter().map(glyph).collect::<Result<_>>()?;
    // A negative size says that it is the height of the letters, and not of their cells.
    let size = if description.size == 0.0 { line_height } else { description.size.abs() };
    let font = BmFont {
        missing: [MISSING, 0xfffd, '?'.into()].into_iter().find(|id| glyphs.contains_key(id)),
        space: glyphs.get(&' '.into()).map_or((size / 4.0).round(), |space| space.advance),
        glyphs,
        pairs: description.pairs.into_iter().collect(),
    };
    let descent = (line_height - base).max(0.0);
    let metrics = Metrics { size, ascent: base, descent, line_height };
    let Description { face: family, distance_range, .. } = description;
    Ok(Font { family, metrics, textures, distance_range, scale: 1.0, source: Box::new(font) })
}

/// The font's `padding` is not needed: each rectangle includes it, and the offsets allow for it.
fn entry(char: &Char, pages: &[Page], base: f32) -> Result<GlyphEntry> {
    if char.is_blank() {
        return Ok(GlyphEntry::Blank);
    }
    let page = &pages[char.page as usize];
    // Padding can hang over the edge of a page.
    let [(x, width), (y, height)] = [0, 1].map(|axis| {
        let clip = |at: f32| at.round().clamp(0.0, page.size[axis] as f32);
        let start = clip(char.corner[axis]);
        (start, clip(char.corner[axis] + char.size[axis]) - start)
    });
    if width == 0.0 || height == 0.0 {
        let (id, [across, down]) = (char.id as i32, page.size);
        return Err(Error::invalid(format!("char {id} lies outside its page of {across}×{down}")));
    }
    Ok(GlyphEntry::Sprite(Sprite {
        page: char.page as usize,
        page_size: page.size,
        rect: Rect { x: x as i32, y: y as i32, width: width as u32, height: height as u32 },
        offset: [char.offset[0] + x - char.corner[0], char.offset[1] + y - char.corner[1] - base],
        ink: char.channel().map_or(page.ink, Ink::Channel),
    }))
}
