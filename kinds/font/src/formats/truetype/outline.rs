//! A glyph's outline, in texels from its origin with y going down.

use skrifa::{DrawMemory, GlyphId, PathSink, ScalerFont};
use sutler_image::Rect;

use super::atlas::MAX_GLYPH_SIDE;
use super::coverage::Coverage;
use crate::font::source::GlyphEntry;

/// TrueType allows a glyph no more points than this.
const MAX_COMMANDS: usize = 1 << 16;
/// The texels that a glyph's edges may cross. This many take about 0.1 s, and a display font's
/// glyphs at the largest size take a small part of it.
const MAX_EDGE_LENGTH: f32 = 2e7;
/// How far from its origin a glyph may lie.
const MAX_COORDINATE: f32 = 32768.0;
/// How far the lines that are filled may stray from their curve, in samples.
const TOLERANCE: f64 = 0.04;

pub(crate) type Point = [f64; 2];

#[derive(Clone, Copy)]
enum Command {
    MoveTo([f32; 2]),
    LineTo([f32; 2]),
    QuadTo([[f32; 2]; 2]),
    CurveTo([[f32; 2]; 3]),
    Close,
}

pub(crate) struct Outline {
    commands: Vec<Command>,
    min: [f32; 2],
    max: [f32; 2],
    last: [f32; 2],
    /// An upper bound on the texels that its edges cross.
    edge_length: f32,
}

impl Outline {
    /// Fails with the glyph's entry if it is blank or cannot be drawn.
    pub(crate) fn of(scaler: &ScalerFont, glyph: u32) -> Result<Self, GlyphEntry> {
        let (commands, min, max) = (Vec::with_capacity(32), [f32::MAX; 2], [f32::MIN; 2]);
        let mut outline = Self { commands, min, max, last: [0.0; 2], edge_length: 0.0 };
        let source = scaler.outline(GlyphId::new(glyph)).ok_or(GlyphEntry::Undrawn)?;
        source.draw(DrawMemory::Scratch, &mut outline).map_err(|_| GlyphEntry::Undrawn)?;
        let Self { min, max, .. } = outline;
        if min[0] >= max[0] || min[1] >= max[1] {
            return Err(GlyphEntry::Blank);
        }
        let is_near = min.iter().chain(&max).all(|at| at.abs() < MAX_COORDINATE);
        if is_near
            && outline.commands.len() < MAX_COMMANDS
            && outline.edge_length <= MAX_EDGE_LENGTH
        {
            Ok(outline)
        } else {
            Err(GlyphEntry::Undrawn)
        }
    }

    /// The whole texels that hold it and `margin` more on each side, if they fit a page.
    pub(crate) fn bounds(&self, margin: u32) -> Result<Rect, GlyphEntry> {
        let (min, max) = (self.min.map(f32::floor), self.max.map(f32::ceil));
        let [x, y] = min.map(|at| at as i32 - margin as i32);
        let [width, height] = [0, 1].map(|axis| (max[axis] - min[axis]) as u32 + 2 * margin);
        let fits = width.max(height) <= MAX_GLYPH_SIDE;
        fits.then_some(Rect { x, y, width, height }).ok_or(GlyphEntry::Undrawn)
    }

    /// How much of each texel of `bounds` it covers, with `zoom` samples to a texel's side.
    pub(crate) fn coverage(&self, bounds: Rect, zoom: u32) -> Vec<u8> {
        let size = [bounds.width, bounds.height].map(|side| (side * zoom) as usize);
        let mut coverage = Coverage::new(size[0], size[1]);
        let place = |point| from_corner(bounds, point).map(|at| at * f64::from(zoom));
        self.flatten(place, TOLERANCE, |from, to| {
            coverage.add_line(from.map(|at| at as f32), to.map(|at| at as f32));
        });
        coverage.finish()
    }

    /// Gives it as closed contours of lines, after `place` has moved each of its points.
    pub(crate) fn flatten(
        &self,
        place: impl Fn([f32; 2]) -> Point,
        tolerance: f64,
        mut line: impl FnMut(Point, Point),
    ) {
        let (mut start, mut pen) = ([0.0; 2], [0.0; 2]);
        for &command in self.commands.iter().chain(&[Command::Close]) {
            pen = match command {
                Command::MoveTo(to) => {
                    curve([pen, start], tolerance, &mut line);
                    start = place(to);
                    start
                }
                Command::LineTo(to) => curve([pen, place(to)], tolerance, &mut line),
                Command::QuadTo([a, to]) => curve([pen, place(a), place(to)], tolerance, &mut line),
                Command::CurveTo([a, b, to]) => {
                    curve([pen, place(a), place(b), place(to)], tolerance, &mut line)
                }
                Command::Close => curve([pen, start], tolerance, &mut line),
            };
        }
    }

    fn add<const N: usize>(
        &mut self,
        points: [[f32; 2]; N],
        command: impl Fn([[f32; 2]; N]) -> Command,
    ) {
        let points = points.map(|[x, y]| [x, -y]);
        for [x, y] in points {
            self.edge_length += (x - self.last[0]).abs() + (y - self.last[1]).abs();
            self.last = [x, y];
            self.min = [self.min[0].min(x), self.min[1].min(y)];
            self.max = [self.max[0].max(x), self.max[1].max(y)];
        }
        if self.commands.len() < MAX_COMMANDS {
            self.commands.push(command(points));
        }
    }
}

pub(crate) fn from_corner(bounds: Rect, [x, y]: [f32; 2]) -> Point {
    [f64::from(x) - f64::from(bounds.x), f64::from(y) - f64::from(bounds.y)]
}

pub(crate) fn between(a: Point, b: Point, share: f64) -> Point {
    [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share]
}

/// Gives a Bézier curve as lines, and returns its end.
fn curve<const N: usize>(
    points: [Point; N],
    tolerance: f64,
    line: &mut impl FnMut(Point, Point),
) -> Point {
    // Wang's formula gives the number of equal steps from the second differences.
    let squared_bend = |three: &[Point]| {
        let [x, y] = [0, 1].map(|at| (three[2][at] - three[1][at]) - (three[1][at] - three[0][at]));
        x * x + y * y
    };
    let bend = points.windows(3).map(squared_bend).fold(0.0, f64::max).sqrt();
    let enough = (((N - 1) * (N - 2)) as f64 * bend / (8.0 * tolerance)).sqrt();
    let steps = enough as u32 + u32::from(f64::from(enough as u32) < enough);
    let (mut from, end) = (points[0], points[N - 1]);
    for step in 1..steps {
        let mut blend = points;
        for len in (1..N).rev() {
            for at in 0..len {
                blend[at] = between(blend[at], blend[at + 1], f64::from(step) / f64::from(steps));
            }
        }
        line(from, blend[0]);
        from = blend[0];
    }
    line(from, end);
    end
}

impl PathSink for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.add([[x, y]], |[to]| Command::MoveTo(to));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.add([[x, y]], |[to]| Command::LineTo(to));
    }

    fn quad_to(&mut self, cx: f32, cy: f32, x: f32, y: f32) {
        self.add([[cx, cy], [x, y]], Command::QuadTo);
    }

    fn curve_to(&mut self, cx0: f32, cy0: f32, cx1: f32, cy1: f32, x: f32, y: f32) {
        self.add([[cx0, cy0], [cx1, cy1], [x, y]], Command::CurveTo);
    }

    fn close(&mut self) {
        self.add([], |[]| Command::Close);
    }
}
