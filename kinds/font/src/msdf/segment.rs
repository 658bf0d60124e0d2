//! An outline as straight segments.
//!
//! Their ends are positive and on a fine grid, so that a cross product of two is exact and points
//! that meet are equal.

use sutler_image::Rect;
use zeno::Command;

pub(super) type Point = [f64; 2];

/// Far more than the glyphs of distressed display fonts have.
pub(super) const MAX_SEGMENTS: usize = 1 << 14;
const GRID: f64 = 4096.0;
/// How far a segment may stray from its curve, in texels.
const TOLERANCE: f64 = 0.015;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Segment {
    pub(super) from: Point,
    pub(super) to: Point,
}

impl Segment {
    pub(super) fn vector(self) -> Point {
        minus(self.to, self.from)
    }

    pub(super) fn direction(self) -> Point {
        let vector = self.vector();
        let length = dot(vector, vector).sqrt();
        [vector[0] / length, vector[1] / length]
    }

    /// Positive on one side of its line, negative on the other, and 0 on it.
    pub(super) fn side(self, point: Point) -> f64 {
        cross(self.vector(), minus(point, self.from))
    }

    /// Its lowest and highest coordinate on an axis.
    pub(super) fn span(self, axis: usize) -> (f64, f64) {
        (self.from[axis].min(self.to[axis]), self.from[axis].max(self.to[axis]))
    }
}

pub(super) fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

pub(super) fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

pub(super) fn cross(a: Point, b: Point) -> f64 {
    a[0] * b[1] - a[1] * b[0]
}

pub(super) fn between(a: Point, b: Point, share: f64) -> Point {
    [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share]
}

pub(super) fn snap(point: Point) -> Point {
    point.map(|at| (at * GRID).round() / GRID)
}

/// A point in a form that can be sorted.
pub(super) fn key(point: Point) -> [u64; 2] {
    point.map(f64::to_bits)
}

/// Closed contours, from the corner of `bounds`, unless they take too many segments.
pub(super) fn flatten(commands: &[Command], bounds: Rect) -> Option<Vec<Segment>> {
    let local = |point: zeno::Point| {
        snap([f64::from(point.x) - f64::from(bounds.x), f64::from(point.y) - f64::from(bounds.y)])
    };
    let mut segments = Vec::new();
    let (mut start, mut pen) = ([0.0; 2], [0.0; 2]);
    for &command in commands.iter().chain(&[Command::Close]) {
        pen = match command {
            Command::MoveTo(to) => {
                add_curve([pen, start], &mut segments);
                start = local(to);
                start
            }
            Command::LineTo(to) => add_curve([pen, local(to)], &mut segments),
            Command::QuadTo(a, to) => add_curve([pen, local(a), local(to)], &mut segments),
            Command::CurveTo(a, b, to) => {
                add_curve([pen, local(a), local(b), local(to)], &mut segments)
            }
            Command::Close => add_curve([pen, start], &mut segments),
        };
        if segments.len() > MAX_SEGMENTS {
            return None;
        }
    }
    Some(segments)
}

/// Adds a Bézier curve, and returns its end.
fn add_curve<const N: usize>(points: [Point; N], segments: &mut Vec<Segment>) -> Point {
    // Wang's formula gives the number of equal steps from the second differences.
    let bend = |three: &[Point]| {
        let difference = minus(minus(three[2], three[1]), minus(three[1], three[0]));
        dot(difference, difference).sqrt()
    };
    let max_bend = points.windows(3).map(bend).fold(0.0, f64::max);
    let steps = (((N - 1) * (N - 2)) as f64 * max_bend / (8.0 * TOLERANCE)).sqrt().ceil().max(1.0);
    let mut from = points[0];
    for step in 1..=steps as u32 {
        let mut blend = points;
        for len in (1..N).rev() {
            for at in 0..len {
                blend[at] = between(blend[at], blend[at + 1], f64::from(step) / steps);
            }
        }
        let to = snap(blend[0]);
        if to != from {
            segments.push(Segment { from, to });
        }
        from = to;
    }
    from
}
