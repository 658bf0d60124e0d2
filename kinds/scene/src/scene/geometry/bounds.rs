//! Boxes along the axes.

use glam::{Mat4, Vec3};

use crate::scene::Matrix;

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// Its lowest corner.
    pub min: [f32; 3],
    /// Its highest corner.
    pub max: [f32; 3],
}

impl Bounds {
    /// The distance between its farthest corners.
    pub fn diagonal(self) -> f32 {
        Vec3::from(self.min).distance(self.max.into())
    }

    pub(crate) fn corners(self) -> impl Iterator<Item = Vec3> {
        let number = move |bits: usize, axis: usize| [self.min, self.max][bits >> axis & 1][axis];
        (0..8).map(move |bits| Vec3::new(number(bits, 0), number(bits, 1), number(bits, 2)))
    }

    /// The same as [`around`](Self::around), but vectorised. With no points it is the default.
    pub(crate) fn of(points: &[[f32; 3]]) -> Self {
        let Some(&first) = points.first() else { return Self::default() };
        // Four points fill three registers, so no number changes its lane.
        let (groups, rest) = points.as_chunks::<4>();
        let (mut lows, mut highs) = ([first; 4], [first; 4]);
        for group in groups {
            let ends = lows.as_flattened_mut().iter_mut().zip(highs.as_flattened_mut());
            for ((low, high), &number) in ends.zip(group.as_flattened()) {
                *low = if *low < number { *low } else { number };
                *high = if *high > number { *high } else { number };
            }
        }
        let ends = lows.iter().chain(&highs).chain(rest);
        Self::around(ends.map(|&point| point.into())).unwrap_or_default()
    }

    pub(crate) fn around(points: impl Iterator<Item = Vec3>) -> Option<Self> {
        let corners = points.map(|point| (point, point));
        let (min, max) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(Self { min: min.into(), max: max.into() })
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            min: Vec3::from(self.min).min(other.min.into()).into(),
            max: Vec3::from(self.max).max(other.max.into()).into(),
        }
    }

    pub(crate) fn moved(self, matrix: &Matrix) -> Self {
        let matrix = Mat4::from_cols_array_2d(matrix);
        Self::around(self.corners().map(|corner| matrix.transform_point3(corner))).unwrap_or(self)
    }
}
