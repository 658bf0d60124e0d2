//! Noise functions of a point on the ground. Each gives a value from 0 to 1.

use glam::{IVec2, Vec2};

/// A random value for a cell of a grid. Each `seed` gives another.
pub(super) fn random(cell: IVec2, seed: u32) -> f32 {
    let mut bits = (cell.x as u32).wrapping_mul(0x9e37_79b1)
        ^ (cell.y as u32).wrapping_mul(0x85eb_ca77)
        ^ seed.wrapping_mul(0xc2b2_ae3d);
    bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
    bits = (bits ^ bits >> 13).wrapping_mul(0x297a_2d39);
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// Value noise, with one feature in each unit.
pub(super) fn smooth(point: Vec2) -> f32 {
    let cell = cell_of(point);
    let within = point - cell.as_vec2();
    let Vec2 { x, y } = within * within * (3.0 - 2.0 * within);
    let row = |cell: IVec2| random(cell, 0) * (1.0 - x) + random(cell + IVec2::X, 0) * x;
    row(cell) * (1.0 - y) + row(cell + IVec2::Y) * y
}

/// Octaves of [`smooth`], each half as large and as strong as the last.
pub(super) fn fractal(point: Vec2, octaves: u32) -> f32 {
    sum_octaves(point, octaves, |value| value)
}

/// The same, folded so that it has sharp crests.
pub(super) fn ridged(point: Vec2, octaves: u32) -> f32 {
    sum_octaves(point, octaves, |value| (1.0 - (2.0 * value - 1.0).abs()).powi(2))
}

/// The Voronoi cell that a point is in, and about how far the point is from its edge.
pub(super) fn voronoi(point: Vec2) -> (IVec2, f32) {
    let (mut nearest, mut first, mut second) = (IVec2::ZERO, f32::MAX, f32::MAX);
    for index in 0..9 {
        let cell = cell_of(point) + IVec2::new(index % 3, index / 3) - 1;
        let distance = point.distance(point_in(cell));
        second = second.min(distance.max(first));
        if distance < first {
            (nearest, first) = (cell, distance);
        }
    }
    (nearest, second - first)
}

/// A random point in a cell, away from its sides.
pub(super) fn point_in(cell: IVec2) -> Vec2 {
    cell.as_vec2() + 0.2 + 0.6 * Vec2::new(random(cell, 1), random(cell, 2))
}

/// Rises smoothly from 0 where `value` is `from`, to 1 where it is `to`.
pub(super) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// `floor` is a slow call on processors that are not known to have SSE4.
fn cell_of(point: Vec2) -> IVec2 {
    point.as_ivec2() - IVec2::from(point.cmplt(Vec2::ZERO))
}

fn sum_octaves(mut point: Vec2, octaves: u32, shape: impl Fn(f32) -> f32) -> f32 {
    let (mut sum, mut weight) = (0.0, 0.5);
    for _ in 0..octaves {
        sum += weight * shape(smooth(point));
        // Turning each octave hides the grid.
        point = Vec2::new(1.6, 1.2).rotate(point) + 7.3;
        weight *= 0.5;
    }
    sum + weight
}
