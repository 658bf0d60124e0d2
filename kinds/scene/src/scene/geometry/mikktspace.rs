//! Generates MikkTSpace's tangents, which normal maps are baked for.
//!
//! The method is from Morten S. Mikkelsen's thesis, "Simulation of Wrinkled Surfaces Revisited"
//! (2008). Vertices with equal positions, normals and texture coordinates count as one. Around each,
//! the corners form *groups*: runs of triangles that share edges and are all mirrored in the texture,
//! or all not. A group's tangent is the mean of its corners' directions of growing u, weighted by
//! their angles.
//!
//! Corner `3 * t + i` is at vertex `i` of triangle `t`, and names the edge that leaves it too.
//! Results match `bevy_mikktspace` to the bit, so the order of every sum matters.

mod corner;

use glam::Vec3;
use sutler_core::{Pool, Result};

use super::checks::is_usable_tangent;
use super::raw::{NONE, RawGeometry, bits};
use corner::{Face, Mesh, may_be_opposite, unit};

/// Opposite corners are not kept apart in a larger group, as that takes quadratic time.
const MAX_COMPARED_CORNERS: usize = 1024;
/// The group of the corners that are in no other. It has no tangent.
const UNGROUPED: u32 = 0;

#[derive(Clone, Copy, Default)]
struct Group {
    sum: Vec3,
    /// The union of its corners' [`axes`](corner::Corner::axes).
    axes: u16,
    sign: i8,
}

impl Group {
    /// Zeros if the texture coordinates give no direction.
    fn tangent(self) -> [f32; 4] {
        let tangent = unit(self.sum).extend(self.sign.into()).into();
        if is_usable_tangent(&tangent) { tangent } else { [0.0; 4] }
    }
}

/// Gives a mesh tangents if it has texture coordinates, and splits each vertex whose corners differ.
/// They follow `uv_set`, or else the first set that it has.
pub(super) fn generate(raw: &mut RawGeometry, uv_set: usize, pool: &Pool) -> Result<()> {
    let mut sets = raw.uvs.get(uv_set).into_iter().chain(&raw.uvs);
    let Some(uvs) = sets.find(|uvs| !uvs.is_empty()) else { return Ok(()) };
    let triangles = raw.indices.as_chunks().0;
    let mesh = Mesh { triangles, positions: &raw.positions, normals: &raw.normals, uvs };
    let welded = raw.weld(|vertex| mesh.weld_key(vertex));
    let mut faces = mesh.faces();
    let (mut groups, mut corner_groups) =
        find_groups(&pair_edges(&mesh, &welded, &faces), &mut faces);
    let with_direction = (0..faces.len()).filter(|&triangle| faces[triangle].has_direction);
    mesh.for_each_corner(with_direction.clone(), |index, corner| {
        let group = &mut groups[corner_groups[index] as usize];
        group.sum += corner.weighted;
        group.axes |= corner.axes;
    });
    separate_opposites(&mesh, with_direction, &mut groups, &mut corner_groups);
    let tangents: Vec<_> = groups.into_iter().map(Group::tangent).collect();

    // A degenerate triangle's corner takes the tangent of the first other corner at its vertex.
    // Groups with equal tangents are merged, so that they do not split a vertex.
    let mut firsts = vec![NONE; welded.len()];
    let mut by_tangent = foldhash::HashMap::default();
    for degenerate in [false, true] {
        let corners = triangles.iter().zip(corner_groups.as_chunks_mut::<3>().0);
        for (_, (vertices, groups)) in
            faces.iter().zip(corners).filter(|(face, _)| face.is_degenerate == degenerate)
        {
            for (&vertex, group) in vertices.iter().zip(groups) {
                let first = &mut firsts[welded[vertex as usize] as usize];
                if *first == NONE {
                    *first = *group;
                } else if *first != *group {
                    let tangent = tangents[*group as usize];
                    *group = if degenerate || tangent == tangents[*first as usize] {
                        *first
                    } else {
                        *by_tangent.entry(bits(tangent)).or_insert(*group)
                    };
                }
            }
        }
    }
    let vertex_groups = raw.split(&corner_groups, pool)?.into_iter();
    raw.tangents =
        vertex_groups.map(|group| *tangents.get(group as usize).unwrap_or(&[0.0; 4])).collect();
    raw.fill_tangent_gaps();
    Ok(())
}

/// The corner that is `steps` further around the same triangle.
fn advance(corner: u32, steps: u32) -> u32 {
    if corner % 3 + steps < 3 { corner + steps } else { corner + steps - 3 }
}

/// For each edge, the one that runs the other way between its vertices, or [`NONE`]. Where there are
/// several, the nth in one direction pairs with the nth in the other.
fn pair_edges(mesh: &Mesh, welded: &[u32], faces: &[Face]) -> Vec<u32> {
    // Each edge is listed at its lower vertex, and holds the next in that list until it is paired.
    let (mut heads, mut links) = (vec![NONE; welded.len()], vec![NONE; faces.len() * 3]);
    // Going backwards leaves the lists nearly sorted.
    for (number, (triangle, face)) in mesh.triangles.iter().zip(faces).enumerate().rev() {
        if !face.is_degenerate {
            let [a, b, c] = triangle.map(|vertex| welded[vertex as usize]);
            for (edge, lower) in (number * 3..).zip([a.min(b), b.min(c), c.min(a)]) {
                links[edge] = std::mem::replace(&mut heads[lower as usize], edge as u32);
            }
        }
    }
    let vertex = |corner: u32| welded[mesh.triangles.as_flattened()[corner as usize] as usize];
    let mut edges = Vec::new();
    for mut edge in heads {
        edges.clear();
        while edge != NONE {
            let (from, to) = (vertex(edge), vertex(advance(edge, 1)));
            edges.push((u64::from(from.max(to)) << 1 | u64::from(from < to), edge));
            edge = std::mem::replace(&mut links[edge as usize], NONE);
        }
        edges.sort_unstable();
        for shared in edges.chunk_by(|a, b| a.0 >> 1 == b.0 >> 1) {
            let (falling, rising) = shared.split_at(shared.partition_point(|edge| edge.0 & 1 == 0));
            for (&(_, a), &(_, b)) in falling.iter().zip(rising) {
                (links[a as usize], links[b as usize]) = (b, a);
            }
        }
    }
    links
}

/// Returns the groups, with nothing summed yet, and each corner's group. A triangle with no direction
/// starts no group, and takes the sign of the first that reaches it.
fn find_groups(paired: &[u32], faces: &mut [Face]) -> (Vec<Group>, Vec<u32>) {
    let (mut groups, mut corner_groups) = (vec![Group::default()], vec![UNGROUPED; paired.len()]);
    for start in 0..paired.len() {
        if corner_groups[start] != UNGROUPED || !faces[start / 3].has_direction {
            continue;
        }
        let (group, sign) = (groups.len() as u32, faces[start / 3].sign);
        groups.push(Group { sign, ..Group::default() });
        corner_groups[start] = group;
        // Walks around the vertex across the edges that leave it, and then those that arrive.
        for (to_edge, to_corner) in [(0, 1), (2, 0)] {
            let mut edge = paired[advance(start as u32, to_edge) as usize];
            while edge != NONE {
                let (corner, face) = (advance(edge, to_corner), &mut faces[edge as usize / 3]);
                if corner_groups[corner as usize] != UNGROUPED || face.sign == -sign {
                    break;
                }
                (corner_groups[corner as usize], face.sign) = (group, sign);
                edge = paired[advance(corner, to_edge) as usize];
            }
        }
    }
    (groups, corner_groups)
}

/// A corner's tangent leaves out the corners whose u or v grows exactly the other way. So where a
/// group may have such a pair, which is rare, each of its corners gets a group of its own.
fn separate_opposites(
    mesh: &Mesh,
    triangles: impl Iterator<Item = usize>,
    groups: &mut Vec<Group>,
    corner_groups: &mut [u32],
) {
    if !groups.iter().any(|group| may_be_opposite(group.axes)) {
        return;
    }
    let is_suspect = |index: usize| may_be_opposite(groups[corner_groups[index] as usize].axes);
    let triangles = triangles.filter(|triangle| (0..3).any(|i| is_suspect(triangle * 3 + i)));
    let mut suspects = Vec::new();
    mesh.for_each_corner(triangles, |index, corner| {
        if is_suspect(index) {
            suspects.push((corner_groups[index], index, corner));
        }
    });
    suspects.sort_unstable_by_key(|&(group, index, _)| (group, index));
    for members in
        suspects.chunk_by(|a, b| a.0 == b.0).filter(|all| all.len() <= MAX_COMPARED_CORNERS)
    {
        for (group, index, a) in members {
            let kept = members.iter().filter(|(_, other, b)| {
                other == index
                    || (a.along_u.dot(b.along_u) > -1.0 && a.along_v.dot(b.along_v) > -1.0)
            });
            let sum = kept.fold(Vec3::ZERO, |sum, (.., b)| sum + b.weighted);
            corner_groups[*index] = groups.len() as u32;
            groups.push(Group { sum, ..groups[*group as usize] });
        }
    }
}
