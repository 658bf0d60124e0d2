//! A TrueType or OpenType font at one size.

pub(crate) mod atlas;
pub(crate) mod face;
pub(crate) mod glyphs;
pub(crate) mod outline;
pub(crate) mod shaper;

use std::sync::Arc;

use skrifa::Tag;
use sutler_core::{Asset, Context, Result};

use self::face::Face;
use self::glyphs::Glyphs;
use self::shaper::Shaper;
use crate::font::{Font, Metrics, Source};

pub(crate) struct Scalable {
    pub(crate) shaper: Shaper,
    pub(crate) glyphs: Arc<Glyphs>,
    /// What other sizes share is held, or it could be evicted and the next size would load a copy.
    /// It is consumed too, so that a change to the file makes this font again.
    pub(crate) _face: Asset<Face>,
    pub(crate) shared_glyphs: Option<Asset<Glyphs>>,
}

impl Scalable {
    pub(crate) fn size(&self) -> usize {
        if self.shared_glyphs.is_some() { 0 } else { self.glyphs.atlas.size() }
    }
}

pub(crate) fn load(context: &mut Context<'_>, face_key: &str, size: f32) -> Result<Font> {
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
    let shaper = Shaper::new(instance, size);
    let font = Scalable { shaper, glyphs, _face: context.hold(face_key)?, shared_glyphs };
    Ok(Font { family: face.family(), metrics, source: Source::Scalable(font) })
}

/// The flag is a switch, or a number of texels.
pub(crate) fn asks_for_msdf(context: &Context<'_>) -> Option<bool> {
    context.switch("Msdf").unwrap_or(Some(true))
}

#[cfg(feature = "msdf")]
fn distance_fields(
    context: &mut Context<'_>,
    face_key: &str,
    axes: &[(Tag, f32)],
) -> Result<(Arc<Glyphs>, Asset<Glyphs>)> {
    let mut key = sutler_core::Key::<Glyphs>::from(face_key).with_flag("Msdf", "");
    let texels = context.flag("Msdf").filter(|_| context.switch("Msdf").is_err());
    for (name, value) in [("Msdf", texels), ("Chars", context.flag("Chars"))] {
        key = value.into_iter().fold(key, |key, value| key.with_flag(name, value));
    }
    for (tag, value) in axes {
        key = key.with_flag(tag.to_string().trim_end(), &value.to_string());
    }
    Ok((context.consume(&key)?, context.hold(&key)?))
}

#[cfg(not(feature = "msdf"))]
fn distance_fields(
    _: &mut Context<'_>,
    _: &str,
    _: &[(Tag, f32)],
) -> Result<(Arc<Glyphs>, Asset<Glyphs>)> {
    Err(sutler_core::Error::new(
        sutler_core::ErrorKind::Unsupported,
        "the flag Msdf needs the feature msdf",
    ))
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
