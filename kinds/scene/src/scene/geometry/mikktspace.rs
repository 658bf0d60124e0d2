//! Generates MikkTSpace's tangents, which normal maps are baked for, with `bevy_mikktspace`.
//!
//! The library's time is quadratic in the number of degenerate triangles and in the size of a fan
//! (the triangles around one vertex), and it recurses along a fan. So it is given no degenerate
//! triangle, and no fan larger than [`MAX_FAN`].

use bevy_mikktspace::TangentSpace;
use sutler_core::{Pool, Result};

use super::raw::{NONE, RawGeometry, bits, is_usable_tangent};

const MAX_FAN: usize = 256;
/// Bounds the library's working memory, which is some hundreds of bytes for each triangle.
const MAX_BATCH: usize = 1 << 22;
/// The tangent of a degenerate triangle's corner, until it takes a neighbour's.
const UNSET: [f32; 4] = [0.0; 4];
/// Where the texture coordinates give no direction.
const UNDEFINED: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// Gives a mesh tangents if it has texture coordinates, and splits each vertex whose corners differ.
pub(super) fn generate(raw: &mut RawGeometry, pool: &Pool) -> Result<()> {
    let uvs = raw.uvs.get(raw.normal_map_uvs).or(raw.uvs.first());
    let Some(uvs) = uvs.filter(|uvs| !uvs.is_empty()) else { return Ok(()) };
    let welded = raw.weld(|vertex| {
        (bits(raw.positions[vertex]), bits(raw.normals[vertex]), bits(from_bottom(uvs[vertex])))
    });
    let (mut fan_sizes, mut first_corners) = (vec![0; welded.len()], vec![NONE; welded.len()]);
    let (mut ordinary, mut overflow) = (Vec::new(), Vec::new());
    for (triangle, vertices) in (0..).zip(raw.indices.as_chunks::<3>().0) {
        let [a, b, c] = vertices.map(|vertex| raw.positions[vertex as usize]);
        if a == b || b == c || c == a {
            continue;
        }
        let mut fits = true;
        for (corner, &vertex) in (triangle * 3..).zip(vertices) {
            let vertex = welded[vertex as usize] as usize;
            first_corners[vertex] = first_corners[vertex].min(corner);
            fan_sizes[vertex] += 1;
            fits &= fan_sizes[vertex] <= MAX_FAN;
        }
        if fits { ordinary.push(triangle) } else { overflow.push(triangle) }
    }

    let mut tangents = vec![UNSET; raw.indices.len()];
    for triangles in ordinary.chunks(MAX_BATCH).chain(overflow.chunks(MAX_FAN)) {
        let mut batch = Batch { raw, uvs, triangles, tangents: &mut tangents };
        bevy_mikktspace::generate_tangents(&mut batch).map_err(sutler_core::Error::invalid)?;
    }

    // A corner's class is an earlier corner that has its tangent, or else itself. As in MikkTSpace,
    // a degenerate triangle's corner takes the tangent of the first sound corner at its vertex.
    let mut by_tangent = foldhash::HashMap::default();
    let mut classes = Vec::with_capacity(tangents.len());
    for ((corner, &vertex), &tangent) in (0..).zip(&raw.indices).zip(&tangents) {
        let first = first_corners[welded[vertex as usize] as usize];
        classes.push(if tangent == UNSET || tangent == tangents[first as usize] {
            first
        } else {
            *by_tangent.entry(bits(tangent)).or_insert(corner)
        });
    }
    let classes = raw.split(&classes, pool)?.into_iter();
    raw.tangents =
        classes.map(|class| *tangents.get(class as usize).unwrap_or(&UNDEFINED)).collect();
    raw.fill_tangent_gaps();
    Ok(())
}

/// A normal map's green points up, and Sutler's v grows down.
fn from_bottom([u, v]: [f32; 2]) -> [f32; 2] {
    [u, 1.0 - v]
}

/// The library welds vertices by their bits, in which -0 is not 0.
fn without_negative_zeros<const N: usize>(numbers: [f32; N]) -> [f32; N] {
    bits(numbers).map(f32::from_bits)
}

/// Some of a mesh's triangles, as the library sees them.
struct Batch<'a> {
    raw: &'a RawGeometry,
    uvs: &'a [[f32; 2]],
    triangles: &'a [u32],
    /// For each corner of the whole mesh.
    tangents: &'a mut [[f32; 4]],
}

impl Batch<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.raw.indices[self.triangles[face] as usize * 3 + corner] as usize
    }
}

impl bevy_mikktspace::Geometry for Batch<'_> {
    fn num_faces(&self) -> usize {
        self.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        without_negative_zeros(self.raw.positions[self.vertex(face, corner)])
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        without_negative_zeros(self.raw.normals[self.vertex(face, corner)])
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        without_negative_zeros(from_bottom(self.uvs[self.vertex(face, corner)]))
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let tangent = space.map(|space| space.tangent_encoded()).filter(is_usable_tangent);
        self.tangents[self.triangles[face] as usize * 3 + corner] = tangent.unwrap_or(UNDEFINED);
    }
}
