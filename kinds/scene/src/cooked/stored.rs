//! The geometries of a cooked scene, which are decoded only when a load asks for them.

use std::ops::Range;

use sutler_core::wire::{malformed, wire_structs};
use sutler_core::{Buffer, Context, Result};

use super::geometry;
use crate::scene::{Bounds, Geometry, Indices, Topology, Values, VertexLayout};

/// What a cooked scene's table says of a geometry.
pub(super) struct GeometryEntry {
    topology: Topology,
    bounds: Bounds,
    len: usize,
}

wire_structs! { GeometryEntry { topology, bounds, len } }

/// Appends a geometry's bytes, and returns its entry.
pub(super) fn append(own: &Geometry, out: &mut Vec<u8>) -> GeometryEntry {
    let bytes = geometry::encode(own);
    out.extend(&bytes);
    GeometryEntry { topology: own.topology(), bounds: own.bounds(), len: bytes.len() }
}

#[derive(Clone, Default)]
pub(crate) struct StoredGeometries {
    bytes: Buffer,
    /// By the address of the geometry that stands in for each, which is kept so that no other gets it.
    ranges: foldhash::HashMap<usize, (Geometry, Range<usize>)>,
}

impl StoredGeometries {
    /// The geometries that lie end to end in `bytes`, and one with no vertices to stand in for each.
    pub(super) fn new(entries: &[GeometryEntry], bytes: Buffer) -> Result<(Self, Vec<Geometry>)> {
        let (mut ranges, mut stand_ins, mut start) = (foldhash::HashMap::default(), Vec::new(), 0);
        for &GeometryEntry { topology, bounds, len } in entries {
            let end =
                len.checked_add(start).filter(|&end| end <= bytes.len()).ok_or_else(malformed)?;
            let indices = Indices::U32(Values::empty());
            let empty = Geometry::from_buffers(topology, bounds, indices, Vec::new(), Vec::new());
            ranges.insert(empty.address(), (empty.clone(), start..end));
            stand_ins.push(empty);
            start = end;
        }
        Ok((Self { bytes, ranges }, stand_ins))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.bytes.len()
    }

    /// The geometry that this one stands in for, if it does, as near to `layout` as is cheap.
    pub(crate) fn load(
        &self,
        stand_in: &Geometry,
        layout: &VertexLayout,
        context: &mut Context<'_>,
    ) -> Result<Option<Geometry>> {
        let Some((_, range)) = self.ranges.get(&stand_in.address()) else { return Ok(None) };
        geometry::decode(&self.bytes.slice(range.clone()), layout, context.pool()).map(Some)
    }
}
