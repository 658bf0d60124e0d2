//! A mesh's arrays in the memory that its geometry will keep.

use bytemuck::Pod;
use sutler_core::{Pool, Result};

use super::{
    Attribute, Geometry, Indices, Morph, RawGeometry, RawMorph, Topology, VertexBuffer, bounds,
};
use crate::scene::Values;

/// The arrays of a [`RawGeometry`]. A format that stores whole arrays reads them straight into
/// this, so that a mesh which needs no repair is copied only once.
pub(crate) struct PooledGeometry {
    pub(crate) topology: Topology,
    pub(crate) indices: Values<u32>,
    pub(crate) positions: Values<[f32; 3]>,
    pub(crate) normals: Values<[f32; 3]>,
    pub(crate) tangents: Values<[f32; 4]>,
    pub(crate) uvs: Vec<Values<[f32; 2]>>,
    pub(crate) colors: Values<[f32; 4]>,
    pub(crate) joints: Values<[u16; 4]>,
    pub(crate) weights: Values<[f32; 4]>,
    pub(crate) morphs: Vec<Morph>,
}

impl PooledGeometry {
    pub(super) fn new(raw: RawGeometry, pool: &Pool) -> Result<Self> {
        // Each array is freed as soon as it is copied, which halves the peak.
        fn pooled<T: Pod>(array: Vec<T>, pool: &Pool) -> Result<Values<T>> {
            Values::new(&array, pool)
        }
        let morph = |morph: RawMorph| {
            Ok(Morph {
                name: morph.name,
                positions: pooled(morph.positions, pool)?,
                normals: pooled(morph.normals, pool)?,
                tangents: pooled(morph.tangents, pool)?,
            })
        };
        Ok(Self {
            topology: raw.topology,
            indices: pooled(raw.indices, pool)?,
            positions: pooled(raw.positions, pool)?,
            normals: pooled(raw.normals, pool)?,
            tangents: pooled(raw.tangents, pool)?,
            uvs: raw.uvs.into_iter().map(|uvs| pooled(uvs, pool)).collect::<Result<_>>()?,
            colors: pooled(raw.colors, pool)?,
            joints: pooled(raw.joints, pool)?,
            weights: pooled(raw.weights, pool)?,
            morphs: raw.morphs.into_iter().map(morph).collect::<Result<_>>()?,
        })
    }

    /// Whether [`Geometry::repair`] would neither refuse nor change it. The caller has seen to it
    /// that the other arrays have one length or are empty, and that the weights are normalised.
    #[cfg(feature = "gltf")]
    pub(crate) fn is_sound(&self) -> bool {
        use super::checks::{are_finite, are_in_range, are_unit, are_usable_tangents};

        !self.positions.is_empty()
            && (self.topology != Topology::Triangles || !self.normals.is_empty())
            && self.indices.len().is_multiple_of(self.topology.corners())
            && are_in_range(&self.indices, self.positions.len())
            && are_finite(self.positions.as_flattened())
            && are_unit(&self.normals)
            && are_usable_tangents(&self.tangents)
            && self.uvs.iter().all(|uvs| are_finite(uvs.as_flattened()))
            && are_finite(self.colors.as_flattened())
    }

    /// The arrays must be sound, unless the geometry is only to be taken [apart](Geometry::to_raw).
    pub(crate) fn into_geometry(self) -> Geometry {
        let uvs = self.uvs.iter().enumerate().map(|(set, uvs)| (Attribute::Uv(set), uvs.bytes()));
        let before = [
            (Attribute::Position, self.positions.bytes()),
            (Attribute::Normal, self.normals.bytes()),
            (Attribute::Tangent, self.tangents.bytes()),
        ];
        let after = [
            (Attribute::Color, self.colors.bytes()),
            (Attribute::Joints, self.joints.bytes()),
            (Attribute::Weights, self.weights.bytes()),
        ];
        let buffers = (before.into_iter().chain(uvs).chain(after))
            .filter(|(_, bytes)| !bytes.is_empty())
            .map(|(attribute, bytes)| VertexBuffer::exact(attribute, bytes.clone()))
            .collect();
        let (bounds, indices) = (bounds::of(&self.positions), Indices::U32(self.indices));
        Geometry::from_buffers(self.topology, bounds, indices, buffers, self.morphs)
    }
}
