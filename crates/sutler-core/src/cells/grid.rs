//! Finds the boxes in a region, in a time that goes by how many are near it.
//!
//! Boxes of about one size share a grid, whose buckets are at least as large as they are. A box is
//! in the bucket of its lowest corner, so it reaches no further than the next bucket on each axis.

use std::array;
use std::collections::BTreeMap;

use sutler_vfs::hash::HashMap;

use crate::viewer::Bounds;

/// For each axis, how often the smallest bucket's side is doubled. The axes are apart so that tall
/// or endless columns are still told apart by where they stand.
type Scale = [u8; 3];

type Bucket = [i64; 3];

pub(super) struct Grid {
    /// The side of the smallest buckets.
    side: f64,
    grids: BTreeMap<Scale, HashMap<Bucket, Vec<usize>>>,
}

impl Grid {
    /// One for regions that reach about so far from their centres.
    pub(super) fn new(radius: f32) -> Self {
        Self { side: Self::side_for(radius), grids: BTreeMap::new() }
    }

    /// Whether such regions still cover few buckets, and few boxes that they do not touch.
    pub(super) fn suits(&self, radius: f32) -> bool {
        (0.5..=2.0).contains(&(Self::side_for(radius) / self.side))
    }

    pub(super) fn insert(&mut self, index: usize, bounds: Bounds) {
        let (scale, bucket) = self.place(bounds);
        self.grids.entry(scale).or_default().entry(bucket).or_default().push(index);
    }

    /// The bounds are those that it was inserted with.
    pub(super) fn remove(&mut self, index: usize, bounds: Bounds) {
        let (scale, bucket) = self.place(bounds);
        let grid = self.grids.get_mut(&scale).expect("it was inserted");
        let members = grid.get_mut(&bucket).expect("it was inserted");
        members.retain(|&other| other != index);
        if members.is_empty() {
            grid.remove(&bucket);
        }
        if grid.is_empty() {
            self.grids.remove(&scale);
        }
    }

    /// Every box within `radius` of any of the regions, once, and some others that are near.
    pub(super) fn near(&self, regions: &[Bounds], radius: f32) -> Vec<usize> {
        let (mut found, mut buckets) = (Vec::new(), Vec::new());
        // The caller measures in `f32`, which can round a distance down.
        let radius = f64::from(radius) * 1.001;
        for (&scale, grid) in &self.grids {
            let sides = self.sides(scale);
            for region in regions {
                let [xs, ys, zs] = array::from_fn(|axis| {
                    let bucket = |at: f64| (at / sides[axis]).floor() as i64;
                    let first = bucket(finite(region.min[axis]) - radius).saturating_sub(1);
                    first..=bucket(finite(region.max[axis]) + radius)
                });
                for x in xs {
                    for y in ys.clone() {
                        let row = zs.clone().map(|z| [x, y, z]);
                        buckets.extend(row.filter(|bucket| grid.contains_key(bucket)));
                    }
                }
            }
            buckets.sort_unstable();
            buckets.dedup();
            for bucket in buckets.drain(..) {
                found.extend(&grid[&bucket]);
            }
        }
        found
    }

    fn side_for(radius: f32) -> f64 {
        f64::from(radius / 2.0).max(1e-6)
    }

    fn sides(&self, scale: Scale) -> [f64; 3] {
        scale.map(|doublings| self.side * 2f64.powi(doublings.into()))
    }

    fn place(&self, bounds: Bounds) -> (Scale, Bucket) {
        let (min, max) = (bounds.min.map(finite), bounds.max.map(finite));
        let scale =
            array::from_fn(|axis| ((max[axis] - min[axis]) / self.side).log2().ceil() as u8);
        let sides = self.sides(scale);
        (scale, array::from_fn(|axis| (min[axis] / sides[axis]).floor() as i64))
    }
}

fn finite(number: f32) -> f64 {
    number.clamp(f32::MIN, f32::MAX).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_goes_by_what_is_near_and_not_by_the_size_of_the_world() {
        for height in [0.0, 10.0, f32::INFINITY] {
            let mut grid = Grid::new(40.0);
            for index in 0..10_000 {
                let (x, z) = ((index % 100 * 10) as f32, (index / 100 * 10) as f32);
                grid.insert(
                    index,
                    Bounds { min: [x, -height, z], max: [x + 10.0, height, z + 10.0] },
                );
            }
            let point = Bounds { min: [505.0, 0.0, 505.0], max: [505.0, 0.0, 505.0] };
            let found = grid.near(&[point, point], 40.0);
            assert!(found.contains(&5050) && found.len() <= 144, "{}", found.len());
        }
    }
}
