//! A cooked geometry: its arrays as they are in memory.

use std::sync::Arc;

use super::super::Values;
use super::{Arrays, Bounds, Geometry, Morph, Topology, vertex_cache};
use sutler_core::wire::{Reader, Wire, wire_enums, wire_structs};
use sutler_core::{Pool, Result};

wire_structs! {
    Arrays { topology, bounds, indices, positions, normals, tangents, uvs, colors, joints, weights, morphs }
    Morph { name, positions, normals, tangents }
    Bounds { min, max }
}
wire_enums! { Topology { Triangles, Lines, Points } }

impl Wire for Geometry {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let own = Arrays::take(from)?;
        let (count, highest) =
            (own.positions.len(), own.indices.iter().fold(0, |highest, &index| index.max(highest)));
        let morphs =
            own.morphs.iter().flat_map(|morph| [&morph.positions, &morph.normals, &morph.tangents]);
        let lens =
            [own.normals.len(), own.tangents.len(), own.colors.len(), own.joints.len()].into_iter();
        let lens =
            lens.chain(own.uvs.iter().map(|uvs| uvs.len())).chain(morphs.map(|array| array.len()));
        let is_sound = { lens }.all(|len| len == 0 || len == count)
            && (highest as usize) < count
            && own.joints.len() == own.weights.len()
            && own.indices.len().is_multiple_of(own.topology.corners());
        is_sound.then(|| Self(Arc::new(own)))
    }
}

impl Geometry {
    /// The same triangles in an order that a GPU shades fewer vertices for.
    pub(in super::super) fn reordered(&self) -> Result<Self> {
        let Some(indices) = vertex_cache::reorder(self.triangles(), self.0.positions.len()) else {
            return Ok(self.clone());
        };
        Ok(Self(Arc::new(Arrays {
            indices: Values::new(indices.as_flattened(), &Pool::new())?,
            ..Arrays::clone(&self.0)
        })))
    }

    /// A copy that does not keep the rest of a cooked scene in memory.
    pub(super) fn alone(&self, pool: &Pool) -> Result<Self> {
        let bytes = sutler_core::wire::encode(self);
        let mut copy = pool.allocate(bytes.len() as u64)?;
        copy.copy_from_slice(&bytes);
        sutler_core::wire::decode(&copy.freeze(), pool)
    }
}
