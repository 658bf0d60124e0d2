//! A tile's ground and trees as triangles, at each level of detail.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::landscape::{Landscape, TILE_SIDE, Tree};

/// A tile's edge hangs down this far, to hide the cracks between levels of detail.
const SKIRT: f32 = 24.0;
/// For each level of detail: the squares along the ground, and a tree's tiers and sides.
const LEVELS: [(i32, u16, u16); 4] = [(64, 2, 6), (32, 1, 5), (16, 1, 3), (8, 0, 0)];

#[derive(Default)]
pub(super) struct Mesh {
    corner: Vec2,
    /// A position, a normal and texture coordinates.
    pub(super) vertices: Vec<[f32; 8]>,
    pub(super) indices: Vec<u16>,
}

impl Mesh {
    pub(super) fn of_tile(land: &Landscape, corner: Vec2, trees: &[Tree], level: usize) -> Self {
        let (squares, tiers, sides) = LEVELS[level];
        let mut mesh = Self { corner, ..Self::default() };
        mesh.add_ground(land, squares);
        for Tree { foot, radius } in trees {
            let tip = *foot + Vec3::Y * radius * 3.6;
            for tier in 0..tiers {
                let share = 1.0 - f32::from(tier) * 0.4;
                let top = foot.lerp(tip, 1.0 - f32::from(tiers - 1 - tier) * 0.25);
                mesh.add_cone(tip.lerp(*foot, share), top, radius * share, sides);
            }
        }
        mesh
    }

    /// The least and the greatest corner of the box around it.
    pub(super) fn bounds(&self) -> [[f32; 3]; 2] {
        let positions = || self.vertices.iter().map(|vertex| Vec3::from_slice(vertex));
        [positions().fold(Vec3::MAX, Vec3::min), positions().fold(Vec3::MIN, Vec3::max)]
            .map(Vec3::into)
    }

    /// The texture has the ground's light already, so its normals all point up.
    fn add_ground(&mut self, land: &Landscape, squares: i32) {
        let side = squares as u16 + 3;
        for row in -1..=squares + 1 {
            for column in -1..=squares + 1 {
                let wanted = Vec2::new(column as f32, row as f32) / squares as f32;
                let within = wanted.clamp(Vec2::ZERO, Vec2::ONE);
                let point = self.corner + within * TILE_SIDE;
                let drop = if within == wanted { 0.0 } else { SKIRT };
                let height = land.height(point).max(0.0) - drop;
                let last = self.add_vertex(Vec3::new(point.x, height, point.y), Vec3::Y);
                if row >= 0 && column >= 0 {
                    let above = last - side;
                    self.indices.extend([above - 1, last - 1, last, above - 1, last, above]);
                }
            }
        }
    }

    fn add_cone(&mut self, base: Vec3, tip: Vec3, radius: f32, sides: u16) {
        let tip = self.add_vertex(tip, Vec3::Y);
        for side in 0..sides {
            let (sin, cos) = (TAU * f32::from(side) / f32::from(sides) + base.x).sin_cos();
            let outwards = Vec3::new(sin, 0.0, cos);
            let own = self.add_vertex(base + outwards * radius, outwards);
            self.indices.extend([tip, own, tip + 1 + (side + 1) % sides]);
        }
    }

    /// Returns its index.
    fn add_vertex(&mut self, position: Vec3, normal: Vec3) -> u16 {
        let (Vec3 { x, y, z }, uv) = (position, (position.xz() - self.corner) / TILE_SIDE);
        self.vertices.push([x, y, z, normal.x, normal.y, normal.z, uv.x, uv.y]);
        self.vertices.len() as u16 - 1
    }
}
