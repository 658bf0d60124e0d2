//! A cooked geometry: its arrays as they are in memory.

use std::sync::Arc;

use sutler_core::wire::{Reader, Wire, wire_enums, wire_structs};

use crate::scene::geometry::{Arrays, Bounds, Geometry, Morph, Topology};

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
        let count = own.positions.len();
        let highest = own.indices.iter().fold(0, |highest, &index| index.max(highest));
        let is_valid = own.attributes().all(|(len, _)| len == 0 || len == count)
            && (highest as usize) < count
            && own.joints.len() == own.weights.len()
            && own.indices.len().is_multiple_of(own.topology.corners());
        is_valid.then(|| Self(Arc::new(own)))
    }
}
