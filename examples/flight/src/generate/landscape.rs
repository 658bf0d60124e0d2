//! The shape of the land: a river that runs in a circle between mountains. Lengths are in metres.

use glam::{IVec2, Vec2, Vec3};

use super::noise::{fractal, point_in, ramp, random, ridged, smooth};

pub(super) const TILE_SIDE: f32 = 256.0;
const TREES_ACROSS_TILE: i32 = 24;

pub(super) struct Landscape {
    valley_radius: f32,
}

pub(super) struct Tree {
    pub(super) foot: Vec3,
    pub(super) radius: f32,
}

impl Landscape {
    pub(super) fn new(valley_radius: f32) -> Self {
        Self { valley_radius }
    }

    /// The height of the ground, which is negative under water.
    pub(super) fn height(&self, point: Vec2) -> f32 {
        let to_river = self.distance_to_river(point);
        let banks = ramp(0.0, 44.0, to_river) * 9.0 - 6.0;
        let hills = ramp(10.0, 160.0, to_river) * fractal(point / 110.0, 4) * 26.0;
        let rise = ramp(90.0, 620.0, to_river);
        let mountains = if rise > 0.0 { 30.0 + ridged(point / 560.0, 9) * 400.0 } else { 0.0 };
        banks + hills + rise * mountains
    }

    fn distance_to_river(&self, point: Vec2) -> f32 {
        let bend = (fractal(point / 260.0, 3) - 0.5) * 190.0;
        (point.length() - self.valley_radius + bend).abs()
    }

    /// How thick the forest is, from 0 to 1.
    pub(super) fn forest(&self, point: Vec2, height: f32) -> f32 {
        let patches = smooth(point / 90.0 + 40.0) + ramp(10.0, 45.0, height) * 0.4;
        ramp(0.66, 0.8, patches) * ramp(1.5, 3.0, height) * ramp(130.0, 70.0, height)
    }

    /// The trees of the tile that has this corner.
    pub(super) fn trees(&self, corner: Vec2) -> Vec<Tree> {
        let spacing = TILE_SIDE / TREES_ACROSS_TILE as f32;
        let first = (corner / spacing).round().as_ivec2();
        let tree = |index: i32| {
            let cell = first + IVec2::new(index % TREES_ACROSS_TILE, index / TREES_ACROSS_TILE);
            let point = point_in(cell) * spacing;
            let height = self.height(point);
            let foot = Vec3::new(point.x, height, point.y);
            let radius = 2.1 + 1.6 * random(cell, 3);
            (random(cell, 4) < self.forest(point, height) * 0.8).then_some(Tree { foot, radius })
        };
        (0..TREES_ACROSS_TILE.pow(2)).filter_map(tree).collect()
    }
}
