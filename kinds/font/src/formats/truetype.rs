//! A TrueType or OpenType font at one size.

pub(crate) mod atlas;
mod coverage;
pub(crate) mod face;
pub(crate) mod glyphs;
pub(crate) mod outline;
mod shaper;

use std::ops::RangeInclusive;
use std::sync::Arc;

use skrifa::Tag;
use sutler_core::{Asset, Context, Error, Key, Result};

use self::face::Face;
use self::glyphs::Glyphs;
use self::shaper::Shaper;
use super::{asks_for_msdf, bad_descriptor, number};
use crate::font::source::{GlyphEntry, GlyphSource, PositionedGlyph};
use crate::font::{AtlasCursor, AtlasUpdate, Font, Metrics};

const DEFAULT_SIZE: f32 = 16.0;
/// At the largest, a glyph two ems wide still fits a page.
const SIZES: RangeInclusive<f32> = 1.0..=1000.0;

struct TrueType {
    shaper: Shaper,
    glyphs: Arc<Glyphs>,
    /// The assets that all sizes share are held, or they could be evicted and the next size would
    /// load a copy. They are consumed too, so that a change to the file reloads this font.
    _face: Asset<Face>,
    shared_glyphs: Option<Asset<Glyphs>>,
}

impl GlyphSource for TrueType {
    fn has(&self, character: char) -> bool {
        self.shaper.font.charmap().map_unicode(character).is_some()
    }

    fn kerning(&self, left: char, right: char) -> f32 {
        self.shaper.kerning(left, right)
    }

    fn shape(&self, text: &str, emit: &mut dyn FnMut(PositionedGlyph)) -> f32 {
        self.shaper.shape(text, emit)
    }

    fn entry(&self, glyph: u32) -> GlyphEntry {
        self.glyphs.entry(glyph)
    }

    fn changes(&self, cursor: &mut AtlasCursor) -> Vec<AtlasUpdate> {
        self.glyphs.atlas.changes(cursor)
    }

    fn memory_size(&self) -> usize {
        size_of::<Self>()
            + if self.shared_glyphs.is_some() { 0 } else { self.glyphs.atlas.memory_size() }
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        let font = &self.shaper.font;
        facts.add("glyphs", font.num_glyphs());
        facts.add("units_per_em", font.units_per_em());
        let axes: Vec<_> = font.axes().iter().map(|axis| axis.tag().to_string()).collect();
        if !axes.is_empty() {
            facts.add("axes", axes);
        }
    }

    #[cfg(feature = "inspect")]
    fn with_empty_atlas(&self) -> Option<Box<dyn GlyphSource>> {
        Some(Box::new(Self {
            shaper: self.shaper.clone(),
            glyphs: Arc::new(self.glyphs.with_empty_atlas()),
            _face: self._face.clone(),
            shared_glyphs: None,
        }))
    }
}

pub(super) fn load(
    context: &mut Context<'_>,
    file: String,
    index: u32,
    size: Option<&str>,
) -> Result<Font> {
    let size = size.map_or(Ok(DEFAULT_SIZE), |text| {
        number(text).filter(|size| SIZES.contains(size)).ok_or_else(|| {
            let (min, max) = SIZES.into_inner();
            bad_descriptor(format!("a size is from {min} to {max}, not \"{text}\""))
        })
    })?;
    let face_key: &str = &if index == 0 { file } else { format!("{file}#{index}") };
    let face = context.consume::<Face>(face_key)?;
    let axes = face.axes(context)?;
    let instance = face.instance(&axes);
    let mut metrics = metrics(&instance, size);
    let is_msdf = asks_for_msdf(context)
        .unwrap_or_else(|| context.settings::<crate::settings::FontSettings>().msdf);
    let (glyphs, shared_glyphs) = if is_msdf {
        let (glyphs, held) = distance_fields(context, face_key, &axes)?;
        (glyphs, Some(held))
    } else {
        // Baselines fall on whole pixels.
        (metrics.ascent, metrics.descent) = (metrics.ascent.ceil(), metrics.descent.ceil());
        metrics.line_height = metrics.line_height.round().max(1.0);
        (Arc::new(Glyphs::rasterised(context, &instance, size)?), None)
    };
    let (distance_range, scale) = (glyphs.distance_range, size / glyphs.em);
    let shaper = Shaper::new(instance, size);
    let font = TrueType { shaper, glyphs, _face: context.hold(face_key)?, shared_glyphs };
    let (family, source) = (face.family(), Box::new(font));
    Ok(Font { family, metrics, textures: Vec::new(), distance_range, scale, source })
}

fn distance_fields(
    context: &mut Context<'_>,
    face_key: &str,
    axes: &[(Tag, f32)],
) -> Result<(Arc<Glyphs>, Asset<Glyphs>)> {
    if !cfg!(feature = "msdf") {
        return Err(Error::unsupported("the flag Msdf needs sutler's `msdf` feature"));
    }
    let mut key = Key::<Glyphs>::from(face_key).with_flag("Msdf", "");
    let texels = context.flag("Msdf").filter(|_| context.switch("Msdf").is_err());
    for (name, value) in [("Msdf", texels), ("Chars", context.flag("Chars"))] {
        if let Some(value) = value {
            key = key.with_flag(name, value);
        }
    }
    for (tag, value) in axes {
        key = key.with_flag(tag.to_string().trim_end(), &value.to_string());
    }
    Ok((context.consume(&key)?, context.hold(&key)?))
}

fn metrics(font: &skrifa::Font, size: f32) -> Metrics {
    let line = font.metrics().scaled_f32(size).h_line();
    // Some old fonts give the descender as a positive number, and some give no line at all.
    let (ascent, descent, gap) = line
        .map(|line| (line.ascender, line.descender.abs(), line.line_gap))
        .filter(|(ascent, descent, gap)| ascent + descent + gap > 0.0)
        .unwrap_or((0.8 * size, 0.2 * size, 0.0));
    Metrics { size, ascent, descent, line_height: ascent + descent + gap }
}
