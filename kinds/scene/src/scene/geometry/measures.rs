//! What streaming must know of a geometry before it has its vertices.

use glam::{Vec2, Vec3};

use super::{Attribute, Geometry, Indices, Morph, Topology};
use crate::scene::{Values, VertexFormat, VertexLayout};

/// About how many triangles are measured, which keeps a load from a source file quick.
const MAX_SAMPLES: usize = 4096;
/// The most diagonals of a geometry that a texture counts as covering. Coordinates that are all on
/// one spot of a palette would otherwise make it endless.
const MAX_UV_LENGTH: f32 = 256.0;

/// How large a [`Geometry`] is in the layout that was asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GeometrySize {
    /// How many vertices it has.
    pub vertex_count: usize,
    /// What a vertex has in each of its buffers.
    pub buffers: Vec<Vec<(Attribute, VertexFormat)>>,
    /// The bytes of its indices.
    pub index_bytes: u64,
    /// The bytes of its morphs.
    pub morph_bytes: u64,
}

/// What a cooked scene's table says of a geometry. It is the same in every layout.
#[derive(Clone, Copy)]
pub(crate) struct Measures {
    pub(crate) vertices: usize,
    pub(crate) indices: usize,
    /// For its first two sets of texture coordinates, how long one unit is on its surface.
    pub(crate) uv_lengths: [f32; 2],
}

impl GeometrySize {
    /// The bytes of its vertices, its indices and its morphs.
    pub fn bytes(&self) -> u64 {
        let sizes =
            self.buffers.iter().flatten().map(|(own, format)| format.size(own.components()));
        let vertex_bytes = (sizes.sum::<usize>() as u64).saturating_mul(self.vertex_count as u64);
        vertex_bytes.saturating_add(self.index_bytes).saturating_add(self.morph_bytes)
    }

    /// That of a stored geometry once it is loaded, less any vertices that new tangents split.
    pub(crate) fn of_stored(
        Measures { vertices, indices, .. }: Measures,
        topology: Topology,
        mut attributes: Vec<Attribute>,
        morph_arrays: usize,
        layout: &VertexLayout,
    ) -> Self {
        let has = |attribute| attributes.contains(&attribute);
        let can_gain_tangents = topology == Topology::Triangles
            && !has(Attribute::Tangent)
            && has(Attribute::Normal)
            && has(Attribute::Uv(0));
        if layout.has_tangents() && can_gain_tangents {
            attributes.push(Attribute::Tangent);
        }
        let index_size = if layout.has_short_indices(vertices) { 2 } else { 4 };
        let array_bytes = vertices as u64 * size_of::<[f32; 3]>() as u64;
        Self {
            vertex_count: vertices,
            buffers: layout.buffers_for(attributes.into_iter()),
            index_bytes: indices as u64 * index_size,
            morph_bytes: array_bytes.saturating_mul(morph_arrays as u64),
        }
    }
}

impl From<&Geometry> for GeometrySize {
    fn from(geometry: &Geometry) -> Self {
        let buffers = geometry
            .vertex_buffers()
            .iter()
            .map(|buffer| buffer.elements.iter().map(|own| (own.attribute, own.format)).collect());
        let morphs = geometry.morphs().iter().flat_map(Morph::arrays);
        Self {
            vertex_count: geometry.vertex_count(),
            buffers: buffers.collect(),
            index_bytes: geometry.index_buffer().bytes().len() as u64,
            morph_bytes: morphs.map(|array| array.bytes().len() as u64).sum(),
        }
    }
}

impl Geometry {
    /// Its size, and [the lengths of its texture coordinates](Measures::uv_lengths).
    pub(crate) fn size_and_uv_lengths(&self) -> (GeometrySize, [f32; 2]) {
        (self.into(), self.measures().uv_lengths)
    }

    pub(crate) fn measures(&self) -> Measures {
        Measures {
            vertices: self.vertex_count(),
            indices: self.index_buffer().len(),
            uv_lengths: [0, 1].map(|set| self.uv_length(set)),
        }
    }

    /// The root of the ratio of its area to that of its texture coordinates. A texture that lines
    /// or points use counts as covering them once.
    fn uv_length(&self, set: usize) -> f32 {
        let (uvs, diagonal) =
            (self.array::<[f32; 2]>(Attribute::Uv(set)), self.bounds().diagonal());
        if uvs.is_empty() {
            return 0.0;
        }
        if self.triangle_count() == 0 {
            return diagonal;
        }
        let positions: Values<[f32; 3]> = self.array(Attribute::Position);
        let vertex = |corner: usize| match self.index_buffer() {
            Indices::U16(indices) => usize::from(indices[corner]),
            Indices::U32(indices) => indices[corner] as usize,
        };
        let (mut area, mut uv_area) = (0.0, 0.0);
        let count = self.triangle_count();
        for triangle in (0..count).step_by(count.div_ceil(MAX_SAMPLES)) {
            let corners = [0, 1, 2].map(|corner| vertex(3 * triangle + corner));
            let [a, b, c] = corners.map(|own| Vec3::from(positions[own]));
            area += f64::from((b - a).cross(c - a).length());
            let [a, b, c] = corners.map(|own| Vec2::from(uvs[own]));
            uv_area += f64::from((b - a).perp_dot(c - a).abs());
        }
        ((area / uv_area).sqrt() as f32).min(MAX_UV_LENGTH * diagonal)
    }
}
