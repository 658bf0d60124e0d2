//! The pictures of a face's glyphs at one size, each drawn when it is first needed.

use std::collections::BTreeSet;
use std::sync::{Arc, Once};

use skrifa::{HintOptions, RasterTarget, ScalerFont};
use sutler_core::{Context, Error, ErrorKind, Kind, Pool, Result};
use sutler_image::Rect;

use super::atlas::{Atlas, Drawn, Image, MAX_PAGES, MAX_TEXELS};
use super::outline::Outline;
use crate::font::Ink;
use crate::font::source::GlyphEntry;
use crate::formats::bad_descriptor;

/// A way to draw an outline, given the texels in an em.
pub(crate) type Draw = fn(&Outline, f32) -> Drawn;

pub(crate) struct Glyphs {
    /// Texels to the em.
    pub(crate) em: f32,
    pub(crate) atlas: Atlas,
    scaler: Arc<ScalerFont>,
    draw: Draw,
    pub(crate) distance_range: Option<f32>,
    name: String,
    warning: Once,
}

impl Glyphs {
    pub(crate) fn rasterised(
        context: &Context<'_>,
        font: &skrifa::Font,
        size: f32,
    ) -> Result<Self> {
        // Only heights are fitted, so text is as wide as it is without hints.
        let hints = HintOptions::auto().with_target(RasterTarget::Light);
        let scaler = match context.switch("Hinted")? {
            Some(true) => ScalerFont::hinted(font.clone(), size, hints),
            _ => ScalerFont::unhinted(font.clone(), Some(size)),
        };
        let glyphs = Self::new(context.body(), scaler.into(), size, rasterise, None);
        glyphs.prepare(context.flag("Chars").unwrap_or_default(), context.pool())?;
        Ok(glyphs)
    }

    pub(crate) fn new(
        name: &str,
        scaler: Arc<ScalerFont>,
        em: f32,
        draw: Draw,
        distance_range: Option<f32>,
    ) -> Self {
        let (atlas, warning) = (Atlas::new(em), Once::new());
        Self { em, atlas, scaler, draw, distance_range, name: name.into(), warning }
    }

    /// The same glyphs with an empty atlas.
    #[cfg(feature = "inspect")]
    pub(crate) fn with_empty_atlas(&self) -> Self {
        Self::new(&self.name, self.scaler.clone(), self.em, self.draw, self.distance_range)
    }

    pub(crate) fn entry(&self, glyph: u32) -> GlyphEntry {
        self.atlas.get(glyph).unwrap_or_else(|| {
            let drawn = Outline::of(&self.scaler, glyph).and_then(|it| (self.draw)(&it, self.em));
            let cause =
                if drawn.is_ok() { "does not fit the atlas" } else { "is damaged or too large" };
            let entry = self.atlas.insert(glyph, drawn);
            if matches!(entry, GlyphEntry::Undrawn) {
                self.warning.call_once(|| {
                    log::warn!(target: "sutler", "\"{}\": glyph {glyph} {cause}", self.name);
                });
            }
            entry
        })
    }

    /// Draws the missing glyph and the characters of a `Chars` flag, in the
    /// order of the font, so that the result is always the same.
    pub(crate) fn prepare(&self, chars: &str, pool: &Pool) -> Result<()> {
        let characters = characters(chars)?;
        if characters.is_empty() {
            return Ok(());
        }
        let charmap = self.scaler.font().charmap();
        let mapped = characters.into_iter().filter_map(|character| charmap.map_unicode(character));
        let glyphs: BTreeSet<u32> = mapped.map(|glyph| glyph.to_u32()).chain([0]).collect();
        let too_many = || {
            let cause = format!("{} glyphs of this size need over {MAX_PAGES} pages", glyphs.len());
            Error::new(ErrorKind::TooLarge, cause).with_remedy("give fewer in the flag Chars")
        };
        if self.distance_range.is_some() {
            // Outlines are quick to measure, and drawing their fields to find this out would be slow.
            let bounds = |&glyph: &u32| Outline::of(&self.scaler, glyph).ok()?.bounds(1).ok();
            let texels: u64 = glyphs.iter().filter_map(bounds).map(area).sum();
            if texels > MAX_TEXELS {
                return Err(too_many());
            }
            pool.check(4 * texels)?;
        }
        let mut texels = 0;
        for &glyph in &glyphs {
            if let GlyphEntry::Sprite(sprite) = self.entry(glyph) {
                texels += area(sprite.rect);
                pool.check(texels)?;
            }
            if self.atlas.has_overflowed() {
                return Err(too_many());
            }
        }
        Ok(())
    }
}

/// Distance fields serve every size, so they are an internal asset that the sizes share.
impl Kind for Glyphs {
    const NAME: &'static str = "msdf";
    const IS_INTERNAL: bool = true;

    #[cfg(feature = "msdf")]
    fn load(context: &mut Context<'_>) -> sutler_core::LoadResult<Self> {
        Ok(crate::msdf::blank(context)?)
    }

    fn memory_size(&self) -> usize {
        self.atlas.memory_size()
    }
}

fn area(rect: Rect) -> u64 {
    u64::from(rect.width * rect.height)
}

fn rasterise(outline: &Outline, _: f32) -> Drawn {
    let bounds = outline.bounds(0)?;
    Ok(Image { bounds, texels: outline.coverage(bounds, 1), ink: Ink::Color })
}

/// The code points of the `Chars` flag, in order and each once.
fn characters(list: &str) -> Result<Vec<char>> {
    let code = |text: &str| {
        let digits = text.trim().trim_start_matches(['U', 'u', '+']);
        u32::from_str_radix(digits, 16).ok().filter(|&code| code <= char::MAX.into())
    };
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        code(first).zip(code(last)).filter(|(first, last)| first <= last).ok_or_else(|| {
            bad_descriptor(format!(
                "Chars is code points in hex, such as 20-7e,20ac, not \"{text}\""
            ))
        })
    };
    let items = list.split(',').filter(|item| !item.trim().is_empty());
    let mut ranges = items.map(range).collect::<Result<Vec<_>>>()?;
    ranges.sort_unstable();
    let (mut characters, mut next) = (Vec::new(), 0);
    for (first, last) in ranges {
        characters.extend((first.max(next)..=last).filter_map(char::from_u32));
        next = next.max(last + 1);
    }
    Ok(characters)
}
