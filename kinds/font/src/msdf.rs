//! Multi-channel signed distance fields, after Viktor Chlumský's method, and their shaders.
//!
//! An outline is flattened, cut down to the boundary of what it fills, and coloured so that the
//! two sides of a corner differ in a channel. The arithmetic is IEEE's basic operations in a fixed
//! order, so the same outline always gives the same texels.

mod boundary;
mod colors;
mod field;
mod repair;
mod segment;

use std::ops::RangeInclusive;

use skrifa::ScalerFont;
use sutler_core::{Context, Result};

use self::field::Field;
use crate::font::Ink;
use crate::font::source::GlyphEntry;
use crate::formats::bad_descriptor;
use crate::formats::truetype::atlas::{Drawn, Image};
use crate::formats::truetype::face::Face;
use crate::formats::truetype::glyphs::Glyphs;
use crate::formats::truetype::outline::Outline;

/// A WGSL program that draws [`Ink::Distance`] quads, with the entry points `vertex` and `fragment`.
///
/// A vertex is a position, a `uv` and a colour. Group 0 is a uniform of a 4×4 transform and the
/// [distance range](crate::Font::distance_range), the page, and a linear sampler. The result has
/// straight alpha.
pub const MSDF_WGSL: &str = include_str!("msdf/shader.wgsl");

/// The vertex stage of [`MSDF_WGSL`], in GLSL 4.50 for Vulkan.
pub const MSDF_GLSL_VERTEX: &str = include_str!("msdf/shader.vert");

/// The fragment stage of [`MSDF_WGSL`], in GLSL 4.50 for Vulkan.
pub const MSDF_GLSL_FRAGMENT: &str = concat!(
    "#version 450\n\n",
    include_str!("msdf/coverage.glsl"),
    "\n",
    include_str!("msdf/shader.frag")
);

/// `float msdf_coverage(vec3 texel, vec2 texels_per_pixel, float range)` alone, for a shader of
/// your own in any version of GLSL.
pub const MSDF_GLSL_FUNCTION: &str = include_str!("msdf/coverage.glsl");

const DEFAULT_EM: u32 = 48;
const EMS: RangeInclusive<u32> = 16..=256;
/// The most that one glyph may cover, in square ems, which bounds the time that it takes.
const MAX_AREA: f32 = 32.0;

/// With nothing drawn yet.
pub(crate) fn blank(context: &mut Context<'_>) -> Result<Glyphs> {
    let em = match context.flag("Msdf").unwrap_or_default() {
        "" => DEFAULT_EM,
        text => text.parse().ok().filter(|em| EMS.contains(em)).ok_or_else(|| {
            let (min, max) = EMS.into_inner();
            bad_descriptor(format!("Msdf is from {min} to {max} texels to the em, not \"{text}\""))
        })?,
    } as f32;
    let face = context.consume::<Face>(context.body())?;
    let scaler = ScalerFont::unhinted(face.instance(&face.axes(context)?), Some(em));
    Ok(Glyphs::new(context.body(), scaler.into(), em, draw, Some(range(em) as f32)))
}

/// An eighth of an em leaves text smooth down to about 8 pixels. It is even.
fn range(em: f32) -> u32 {
    (em as u32 / 16 * 2).max(4)
}

fn draw(outline: &Outline, em: f32) -> Drawn {
    let range = range(em);
    let bounds = outline.bounds(range / 2)?;
    if (bounds.width * bounds.height) as f32 > MAX_AREA * em * em {
        return Err(GlyphEntry::Undrawn);
    }
    let segments = segment::flatten(outline, bounds).ok_or(GlyphEntry::Undrawn)?;
    let (boundary, fill) = boundary::resolve(segments, bounds).ok_or(GlyphEntry::Undrawn)?;
    let mut field = Field::new(&colors::color(&boundary), &fill, bounds, range);
    repair::repair(&mut field, &outline.coverage(bounds, repair::ZOOM as u32));
    Ok(Image { bounds, texels: field.encode(), ink: Ink::Distance })
}
