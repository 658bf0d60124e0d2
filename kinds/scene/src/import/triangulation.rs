//! Cuts polygons, with or without holes, into triangles.

use earcut::Earcut;
use glam::{Vec2, Vec3};
use sutler_core::{Limit, Result};

use super::primitives::fan;

/// Marks a ring that is a hole in the polygon before it.
pub(crate) const HOLE: u32 = 1 << 31;

/// A polygon with up to this many corners takes time in proportion to its size in the file.
const FREE_CORNERS: usize = 64;

/// Triangulates one file's polygons. A concave one takes, at worst, time that grows with the square
/// of its corners, so a file has a budget: the work of four of the largest that the limit allows.
pub(crate) struct Triangulator {
    max_corners: Limit,
    spent: u64,
    // These are reused from one polygon to the next.
    earcut: Earcut<f32>,
    flat: Vec<[f32; 2]>,
    holes: Vec<u32>,
    cut: Vec<u32>,
}

impl Triangulator {
    pub(crate) fn new(max_corners: Limit) -> Self {
        let (flat, holes, cut) = Default::default();
        Self { max_corners, spent: 0, earcut: Earcut::new(), flat, holes, cut }
    }

    /// The triangles of polygons whose rings have these sizes, which sum to the number of indices.
    /// A polygon of n corners and no holes gives n - 2, even where some have no area.
    pub(crate) fn triangulate(
        &mut self,
        positions: &[[f32; 3]],
        indices: Vec<u32>,
        rings: &[u32],
    ) -> Result<Vec<u32>> {
        if rings.iter().all(|&size| size == 3) {
            return Ok(indices);
        }
        let (mut triangles, mut rest) = (Vec::with_capacity(indices.len() / 2 * 3), &indices[..]);
        for rings in rings.chunk_by(|_, next| next & HOLE != 0) {
            let corners;
            (corners, rest) = rest.split_at(rings.iter().map(|size| (size & !HOLE) as usize).sum());
            self.cut(positions, corners, rings, &mut triangles)?;
        }
        Ok(triangles)
    }

    fn spend(&mut self, corners: usize) -> Result<()> {
        let limit = self.max_corners;
        limit.check(corners, "a concave polygon has", "corners")?;
        self.spent =
            self.spent.saturating_add((corners.saturating_sub(FREE_CORNERS) as u64).pow(2));
        if self.spent / 4 > (limit.max as u64).pow(2) {
            return Err(limit.refusal("it has too many concave polygons of many corners"));
        }
        Ok(())
    }

    fn cut(
        &mut self,
        positions: &[[f32; 3]],
        corners: &[u32],
        rings: &[u32],
        out: &mut Vec<u32>,
    ) -> Result<()> {
        let outer = (rings[0] & !HOLE) as usize;
        let at = |corner: usize| Vec3::from(positions[corners[corner] as usize]);
        let from_first = |corner: usize| at(corner) - at(0);
        // The normals of the triangles in a fan from the first corner, which is right if they agree.
        let normals = (2..outer).map(|corner| from_first(corner - 1).cross(from_first(corner)));
        let normal: Vec3 = normals.clone().sum();
        let is_fan = rings.len() == 1 && normals.clone().all(|own| own.dot(normal) >= 0.0);
        let Some(normal) = normal.try_normalize().filter(|_| !is_fan) else {
            out.extend(fan(&corners[..outer]));
            return Ok(());
        };
        self.spend(corners.len())?;
        let across = normal.any_orthonormal_vector();
        let up = normal.cross(across);
        self.flat.clear();
        self.flat.extend((0..corners.len()).map(from_first).map(|at| [at.dot(across), at.dot(up)]));
        if !self.flat.as_flattened().iter().all(|number| number.is_finite()) {
            out.extend(fan(&corners[..outer]));
            return Ok(());
        }
        self.holes.clear();
        self.holes.extend(rings[1..].iter().scan(outer as u32, |start, size| {
            Some(std::mem::replace(start, *start + (size & !HOLE)))
        }));
        self.earcut.earcut_slice(&self.flat, &self.holes, &mut self.cut);
        for triangle in self.cut.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|corner| Vec2::from(self.flat[corner as usize]));
            let order = if (b - a).perp_dot(c - a) < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
            out.extend(order.map(|index| corners[triangle[index] as usize]));
        }
        // earcut drops repeated corners, and an OBJ's smoothing groups count on n - 2 triangles.
        let dropped = ((outer - 2) * 3).saturating_sub(self.cut.len());
        out.extend(std::iter::repeat_n(corners[0], dropped));
        Ok(())
    }
}
