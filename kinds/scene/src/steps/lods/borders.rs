//! Finds the vertices that simplification must not move, or must keep a seam through.

use std::collections::hash_map::Entry;

use glam::Vec3;
use optimesh::simplifier::{SIMPLIFY_VERTEX_LOCK, SIMPLIFY_VERTEX_PROTECT};

use crate::scene::geometry::raw::bits;

/// The simplifier takes quadratic time in the triangles that meet at one place.
const MAX_CORNERS: usize = 4096;

/// The simplifier's flags for each vertex, unless too many triangles meet somewhere.
///
/// A seam is where vertices at one place differ in their `classes`. A border is an edge with all of
/// its triangles on one side, which covers a card that has a triangle for each of its two faces.
pub(super) fn flags(positions: &[[f32; 3]], classes: &[u32], indices: &[u32]) -> Option<Vec<u8>> {
    let mut firsts = foldhash::HashMap::default();
    let first_at = |(vertex, &position)| *firsts.entry(bits(position)).or_insert(vertex);
    let places: Vec<usize> = positions.iter().enumerate().map(first_at).collect();
    let mut corners = vec![0; positions.len()];
    for &vertex in indices {
        corners[places[vertex as usize]] += 1;
    }
    if corners.iter().any(|&count| count > MAX_CORNERS) {
        return None;
    }
    let mut flags = vec![0; positions.len()];
    for (vertex, &place) in places.iter().enumerate() {
        if classes[vertex] != classes[place] {
            flags[place] |= SIMPLIFY_VERTEX_PROTECT;
        }
    }
    // The way from each edge into its first triangle, until another lies elsewhere.
    let mut edges = foldhash::HashMap::<[u32; 2], Option<Vec3>>::default();
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|vertex| places[vertex as usize]);
        if a == b || b == c || c == a {
            continue;
        }
        for corners in [[a, b, c], [b, c, a], [c, a, b]] {
            let [start, end, apex] = corners.map(|place| Vec3::from(positions[place]));
            let side = (apex - start).reject_from(end - start).normalize_or_zero();
            let [from, to, _] = corners.map(|place| place as u32);
            match edges.entry([from.min(to), from.max(to)]) {
                Entry::Vacant(entry) => _ = entry.insert(Some(side)),
                Entry::Occupied(mut entry) => {
                    entry.get_mut().take_if(|first| first.dot(side) < 0.999);
                }
            }
        }
    }
    for place in edges.into_iter().filter(|(_, side)| side.is_some()).flat_map(|(edge, _)| edge) {
        flags[place as usize] |= SIMPLIFY_VERTEX_LOCK;
    }
    Some(places.into_iter().map(|place| flags[place]).collect())
}
