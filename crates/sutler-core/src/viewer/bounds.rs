//! Boxes along the axes.

use std::array;

use crate::wire::wire_structs;

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// Its lowest corner.
    pub min: [f32; 3],
    /// Its highest corner.
    pub max: [f32; 3],
}

wire_structs! { Bounds { min, max } }

impl Bounds {
    /// The smallest box around some points, if there are any.
    pub fn around(points: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Option<Self> {
        let points = points.into_iter().map(Into::into);
        points.map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    /// The smallest box around both.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let lower = |a: f32, b: f32| if a < b { a } else { b };
        let higher = |a: f32, b: f32| if a > b { a } else { b };
        Self {
            min: array::from_fn(|axis| lower(self.min[axis], other.min[axis])),
            max: array::from_fn(|axis| higher(self.max[axis], other.max[axis])),
        }
    }

    /// The box around this one once a matrix has placed it. The matrix is four columns, the last of
    /// which is the translation.
    #[must_use]
    pub fn transformed(self, matrix: &[[f32; 4]; 4]) -> Self {
        let [right, up, back, origin] = matrix;
        let place = |[x, y, z]: [f32; 3]| -> [f32; 3] {
            array::from_fn(|axis| right[axis] * x + up[axis] * y + back[axis] * z + origin[axis])
        };
        Self::around(self.corners().map(place)).unwrap_or(self)
    }

    /// Its eight corners.
    #[inline]
    pub fn corners(self) -> [[f32; 3]; 8] {
        array::from_fn(|bits| array::from_fn(|axis| [self.min, self.max][bits >> axis & 1][axis]))
    }

    /// The distance between its farthest corners.
    #[inline]
    pub fn diagonal(self) -> f32 {
        let ([x, y, z], [x0, y0, z0]) = (self.max, self.min);
        length([x - x0, y - y0, z - z0])
    }

    /// The distance from a point to the nearest point of the box, which is 0 inside it.
    #[inline]
    pub fn distance_to(self, point: impl Into<[f32; 3]>) -> f32 {
        let point = point.into();
        // Unlike `max`, this keeps a NaN, so that a malformed box is not taken for a near one.
        let positive = |gap: f32| if gap < 0.0 { 0.0 } else { gap };
        let gap = |axis: usize| {
            positive(self.min[axis] - point[axis]) + positive(point[axis] - self.max[axis])
        };
        length([gap(0), gap(1), gap(2)])
    }
}

#[inline]
pub(crate) fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline]
pub(crate) fn length(vector: [f32; 3]) -> f32 {
    dot(vector, vector).sqrt()
}
