//! Cuts polygons, strips and fans into triangles, and paths into lines.

use std::cell::Cell;

use earcut::Earcut;
use glam::{Vec2, Vec3};

use sutler_core::Limit;
use sutler_core::Result;

/// Marks a ring that is a hole in the polygon before it.
pub(super) const HOLE: u32 = 1 << 31;

/// The work that a file's concave polygons may take, which at worst goes by the square of each one's
/// corners: that of four of the largest.
pub(super) struct Untangling {
    most_corners: Limit,
    spent: Cell<u64>,
}

impl Untangling {
    pub(super) fn new(most_corners: Limit) -> Self {
        Self { most_corners, spent: Cell::new(0) }
    }

    fn spend(&self, corners: usize) -> Result<()> {
        /// Up to this, the work is in proportion to the file's size.
        const FREE: usize = 64;

        self.most_corners.check(corners, "a concave polygon has", "corners")?;
        self.spent
            .update(|spent| spent.saturating_add((corners.saturating_sub(FREE) as u64).pow(2)));
        if self.spent.get() / 4 > (self.most_corners.max as u64).pow(2) {
            return Err(self
                .most_corners
                .refusal("it has too many concave polygons of many corners"));
        }
        Ok(())
    }
}

/// The triangles of polygons whose rings have these sizes, which sum to the number of indices.
/// A polygon of n corners and no holes gives n - 2, even where some have no area.
pub(super) fn triangulate(
    positions: &[[f32; 3]],
    indices: Vec<u32>,
    rings: &[u32],
    untangling: &Untangling,
) -> Result<Vec<u32>> {
    if rings.iter().all(|&size| size == 3) {
        return Ok(indices);
    }
    let mut cutter =
        Cutter { earcut: Earcut::new(), flat: Vec::new(), holes: Vec::new(), cut: Vec::new() };
    let (mut triangles, mut rest) = (Vec::with_capacity(indices.len() / 2 * 3), &indices[..]);
    for rings in rings.chunk_by(|_, next| next & HOLE != 0) {
        let corners;
        (corners, rest) = rest.split_at(rings.iter().map(|size| (size & !HOLE) as usize).sum());
        cutter.cut(positions, corners, rings, untangling, &mut triangles)?;
    }
    Ok(triangles)
}

/// Its lists are kept from one polygon to the next.
struct Cutter {
    earcut: Earcut<f32>,
    flat: Vec<[f32; 2]>,
    holes: Vec<u32>,
    cut: Vec<u32>,
}

impl Cutter {
    fn cut(
        &mut self,
        positions: &[[f32; 3]],
        corners: &[u32],
        rings: &[u32],
        untangling: &Untangling,
        out: &mut Vec<u32>,
    ) -> Result<()> {
        let outer = (rings[0] & !HOLE) as usize;
        if outer < 3 || corners.len() == 3 {
            out.extend(fan(&corners[..outer]));
            return Ok(());
        }
        let at = |corner: usize| Vec3::from(positions[corners[corner] as usize]);
        let from_first = |corner: usize| at(corner) - at(0);
        let normal: Vec3 =
            (2..outer).map(|corner| from_first(corner - 1).cross(from_first(corner))).sum();
        let faces_front =
            |corner: usize| from_first(corner - 1).cross(from_first(corner)).dot(normal) >= 0.0;
        // Where the first corner sees all the others, a fan from it is right.
        let Some(normal) =
            normal.try_normalize().filter(|_| rings.len() > 1 || !(2..outer).all(faces_front))
        else {
            out.extend(fan(&corners[..outer]));
            return Ok(());
        };
        untangling.spend(corners.len())?;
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
            out.extend(order.map(|place| corners[triangle[place] as usize]));
        }
        // It drops repeated corners, and whoever numbers triangles counts on n - 2.
        let dropped = ((outer - 2) * 3).saturating_sub(self.cut.len());
        out.extend(std::iter::repeat_n(corners[0], dropped));
        Ok(())
    }
}

pub(super) fn fan(corners: &[u32]) -> impl Iterator<Item = u32> {
    (2..corners.len()).flat_map(|last| [corners[0], corners[last - 1], corners[last]])
}

pub(super) fn strip(corners: &[u32]) -> impl Iterator<Item = u32> {
    let triangles = corners.windows(3).enumerate();
    triangles.flat_map(|(number, three)| [three[0], three[1 + number % 2], three[2 - number % 2]])
}

pub(super) fn path(corners: &[u32]) -> impl Iterator<Item = u32> {
    corners.windows(2).flatten().copied()
}
