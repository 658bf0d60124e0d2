//! An outline as straight segments.
//!
//! Their ends are positive and on a fine grid, so that a cross product of two is exact and points
//! that meet are equal.

use sutler_image::Rect;

use crate::formats::truetype::outline::{Outline, Point, from_corner};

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

pub(super) fn snap(point: Point) -> Point {
    point.map(|at| (at * GRID).round() / GRID)
}

/// A point in a form that can be sorted.
pub(super) fn key(point: Point) -> [u64; 2] {
    point.map(f64::to_bits)
}

/// Closed contours, from the corner of `bounds`, unless they take too many segments.
pub(super) fn flatten(outline: &Outline, bounds: Rect) -> Option<Vec<Segment>> {
    let mut segments = Vec::new();
    let place = |point| snap(from_corner(bounds, point));
    outline.flatten(place, TOLERANCE, |from, to| {
        let (from, to) = (snap(from), snap(to));
        if from != to && segments.len() <= MAX_SEGMENTS {
            segments.push(Segment { from, to });
        }
    });
    (segments.len() <= MAX_SEGMENTS).then_some(segments)
}
