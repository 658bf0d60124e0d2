//! The geometries of a cooked scene, which are read and decoded only when a load asks for them.

use std::ops::Range;

use sutler_core::cook::CookedParts;
use sutler_core::wire::{malformed, wire_structs};
use sutler_core::{Buffer, Context, Pool, Result};

use super::geometry;
use crate::scene::{Bounds, Geometry, Indices, Topology, Values, VertexLayout};

/// Geometries with less than this between them are read together, as a pack reads whole blocks.
const MIN_GAP: u64 = 256 << 10;
/// The most reads for one load, as each can be a wait for a network.
const MAX_READS: u64 = 32;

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
    form: CookedParts,
    /// By the address of the geometry that stands in for each, which is kept so that no other gets it.
    ranges: foldhash::HashMap<usize, (Geometry, Range<u64>)>,
}

/// The bytes of some of the stored geometries.
pub(crate) struct GeometryBytes<'a> {
    stored: &'a StoredGeometries,
    /// Each read with where it starts, in order.
    reads: Vec<(u64, Buffer)>,
}

impl StoredGeometries {
    /// The geometries that lie end to end from the start of `form`, and one with no vertices to stand
    /// in for each.
    pub(super) fn new(
        entries: &[GeometryEntry],
        form: CookedParts,
    ) -> Result<(Self, Vec<Geometry>)> {
        let (mut ranges, mut stand_ins, mut start) = (foldhash::HashMap::default(), Vec::new(), 0);
        for &GeometryEntry { topology, bounds, len } in entries {
            let end = (len as u64).checked_add(start).filter(|&end| end <= form.size());
            let (end, indices) = (end.ok_or_else(malformed)?, Indices::U32(Values::empty()));
            let empty = Geometry::from_buffers(topology, bounds, indices, Vec::new(), Vec::new());
            ranges.insert(empty.address(), (empty.clone(), start..end));
            stand_ins.push(empty);
            start = end;
        }
        Ok((Self { form, ranges }, stand_ins))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.form.memory_size()
    }

    /// Reads the geometries that any of these stand in for.
    pub(crate) fn read<'a>(
        &self,
        wanted: impl Iterator<Item = &'a Geometry>,
        context: &mut Context<'_>,
    ) -> Result<GeometryBytes<'_>> {
        let mut ranges = Vec::from_iter(wanted.filter_map(|stand_in| self.range_of(stand_in)));
        ranges.sort_unstable_by_key(|range| (range.start, range.end));
        let gap = MIN_GAP.max(self.form.size() / MAX_READS);
        ranges.dedup_by(|next, joined| {
            let is_near = next.start < joined.end + gap;
            if is_near {
                joined.end = next.end;
            }
            is_near
        });
        let read = |range: Range<u64>| Ok((range.start, self.form.read(range, context)?));
        Ok(GeometryBytes {
            stored: self,
            reads: ranges.into_iter().map(read).collect::<Result<_>>()?,
        })
    }

    fn range_of(&self, stand_in: &Geometry) -> Option<Range<u64>> {
        Some(self.ranges.get(&stand_in.address())?.1.clone())
    }
}

impl GeometryBytes<'_> {
    /// One of the wanted geometries, in `layout` and on the grid of `bounds`. If it is a stand-in,
    /// this gives what it stands for.
    pub(crate) fn load(
        &self,
        wanted: &Geometry,
        layout: &VertexLayout,
        bounds: Bounds,
        pool: &Pool,
    ) -> Result<Geometry> {
        let Some(range) = self.stored.range_of(wanted) else {
            return wanted.with_layout_within(layout, bounds, pool);
        };
        let (start, read) = &self.reads[self.reads.partition_point(|own| own.0 <= range.start) - 1];
        let bytes = read.slice((range.start - start) as usize..(range.end - start) as usize);
        geometry::decode(&bytes, layout, pool)?.with_layout_within(layout, bounds, pool)
    }
}
