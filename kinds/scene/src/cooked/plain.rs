//! A geometry as formats 1 and 2 store it: its arrays of floats, as they are.

use sutler_core::wire::wire_structs;
use sutler_core::{Buffer, Pool, Result};

use crate::scene::{Attribute, Bounds, Geometry, Indices, Morph, Topology, Values, VertexBuffer};

pub(super) struct PlainGeometry {
    topology: Topology,
    bounds: Bounds,
    indices: Values<u32>,
    positions: Buffer,
    normals: Buffer,
    tangents: Buffer,
    uvs: Vec<Buffer>,
    colors: Buffer,
    joints: Buffer,
    weights: Buffer,
    morphs: Vec<Morph>,
}

wire_structs! {
    PlainGeometry { topology, bounds, indices, positions, normals, tangents, uvs, colors, joints, weights, morphs }
    Morph { name, positions, normals, tangents }
}

impl PlainGeometry {
    /// None if its arrays disagree. They are copied, so that one mesh does not keep all the others
    /// in memory.
    pub(super) fn into_geometry(self, pool: &Pool) -> Result<Option<Geometry>> {
        let count = self.positions.len() / size_of::<[f32; 3]>();
        let is_skin_whole = self.joints.is_empty() == self.weights.is_empty();
        let uvs = self.uvs.into_iter().enumerate().map(|(set, uvs)| (Attribute::Uv(set), uvs));
        let first = [Attribute::Position, Attribute::Normal, Attribute::Tangent].into_iter();
        let last = [Attribute::Color, Attribute::Joints, Attribute::Weights].into_iter();
        let arrays = (first.zip([self.positions, self.normals, self.tangents]).chain(uvs))
            .chain(last.zip([self.colors, self.joints, self.weights]));
        let mut buffers = Vec::new();
        for (attribute, bytes) in arrays.filter(|(_, bytes)| !bytes.is_empty()) {
            buffers
                .push(VertexBuffer::exact(attribute, Values::new(&bytes, pool)?.bytes().clone()));
        }
        let mut morphs = self.morphs;
        let mut are_morphs_whole = true;
        for Morph { positions, normals, tangents, .. } in &mut morphs {
            for array in [positions, normals, tangents] {
                are_morphs_whole &= array.is_empty() || array.len() == count;
                *array = Values::new(array, pool)?;
            }
        }
        let highest = self.indices.iter().fold(0, |highest, &index| index.max(highest));
        let is_valid = buffers.iter().all(|buffer| buffer.bytes.len() == count * buffer.stride)
            && (highest as usize) < count
            && is_skin_whole
            && are_morphs_whole
            && self.indices.len().is_multiple_of(self.topology.corners());
        let indices = Indices::U32(Values::new(&self.indices, pool)?);
        Ok(is_valid
            .then(|| Geometry::from_buffers(self.topology, self.bounds, indices, buffers, morphs)))
    }
}
