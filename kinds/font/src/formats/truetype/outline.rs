//! A glyph's outline, in texels from its origin with y going down.

use skrifa::{DrawMemory, GlyphId, PathSink, ScalerFont};
use sutler_image::Rect;
use zeno::{Command, Mask, Point, Transform};

use super::atlas::MAX_GLYPH_SIDE;
use crate::font::source::GlyphEntry;

/// TrueType allows a glyph no more points than this.
const MAX_COMMANDS: usize = 1 << 16;
/// zeno walks a row's cells at each texel that an edge crosses. This many steps take about 0.1 s, and
/// a display font's glyphs at the largest size take a small part of it.
const MAX_STEPS: f32 = 1e8;
/// How far from its origin a glyph may lie.
const MAX_COORDINATE: f32 = 32768.0;

pub(crate) struct Outline {
    pub(crate) commands: Vec<Command>,
    min: Point,
    max: Point,
    last: Point,
    /// An upper bound on the texels that its edges cross.
    edge_length: f32,
}

impl Outline {
    /// Fails with the glyph's entry if it is blank or cannot be drawn.
    pub(crate) fn of(scaler: &ScalerFont, glyph: u32) -> Result<Self, GlyphEntry> {
        let (min, max) = (Point::new(f32::MAX, f32::MAX), Point::new(f32::MIN, f32::MIN));
        let mut outline =
            Self { commands: Vec::new(), min, max, last: Point::ZERO, edge_length: 0.0 };
        let source = scaler.outline(GlyphId::new(glyph)).ok_or(GlyphEntry::Undrawn)?;
        source.draw(DrawMemory::Scratch, &mut outline).map_err(|_| GlyphEntry::Undrawn)?;
        let Self { min, max, .. } = outline;
        if min.x >= max.x || min.y >= max.y {
            return Err(GlyphEntry::Blank);
        }
        let is_near = [min.x, min.y, max.x, max.y].iter().all(|at| at.abs() < MAX_COORDINATE);
        let cells_in_a_row = (outline.edge_length / (max.y - min.y).max(1.0)).min(max.x - min.x);
        if is_near
            && outline.commands.len() < MAX_COMMANDS
            && outline.edge_length * cells_in_a_row <= MAX_STEPS
        {
            Ok(outline)
        } else {
            Err(GlyphEntry::Undrawn)
        }
    }

    /// The whole texels that hold it and `margin` more on each side, if they fit a page.
    pub(crate) fn bounds(&self, margin: u32) -> Result<Rect, GlyphEntry> {
        let (min, max) = (self.min.floor(), self.max.ceil());
        let [x, y] = [min.x, min.y].map(|at| at as i32 - margin as i32);
        let [width, height] = [max.x - min.x, max.y - min.y].map(|len| len as u32 + 2 * margin);
        let fits = width.max(height) <= MAX_GLYPH_SIDE;
        fits.then_some(Rect { x, y, width, height }).ok_or(GlyphEntry::Undrawn)
    }

    /// How much of each texel of `bounds` it covers, with `zoom` samples to a texel's side.
    pub(crate) fn coverage(&self, bounds: Rect, zoom: u32) -> Vec<u8> {
        let transform = Transform::translation(-bounds.x as f32, -bounds.y as f32)
            .then_scale(zoom as f32, zoom as f32);
        let mut mask = Mask::new(&self.commands);
        mask.transform(Some(transform)).size(bounds.width * zoom, bounds.height * zoom).render().0
    }

    fn add<const N: usize>(&mut self, points: [[f32; 2]; N], command: fn([Point; N]) -> Command) {
        let points = points.map(|[x, y]| Point::new(x, -y));
        for point in points {
            self.edge_length += (point.x - self.last.x).abs() + (point.y - self.last.y).abs();
            self.last = point;
            self.min = Point::new(self.min.x.min(point.x), self.min.y.min(point.y));
            self.max = Point::new(self.max.x.max(point.x), self.max.y.max(point.y));
        }
        if self.commands.len() < MAX_COMMANDS {
            self.commands.push(command(points));
        }
    }
}

impl PathSink for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.add([[x, y]], |[to]| Command::MoveTo(to));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.add([[x, y]], |[to]| Command::LineTo(to));
    }

    fn quad_to(&mut self, cx: f32, cy: f32, x: f32, y: f32) {
        self.add([[cx, cy], [x, y]], |[control, to]| Command::QuadTo(control, to));
    }

    fn curve_to(&mut self, cx0: f32, cy0: f32, cx1: f32, cy1: f32, x: f32, y: f32) {
        self.add([[cx0, cy0], [cx1, cy1], [x, y]], |[a, b, to]| Command::CurveTo(a, b, to));
    }

    fn close(&mut self) {
        self.add([], |[]| Command::Close);
    }
}
