//! The geometries of a cooked scene, which are read and decoded only when a load asks for them.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use sutler_core::cook::CookedParts;
use sutler_core::wire::malformed;
use sutler_core::{Buffer, Context, Kind, Pool, Result};

use super::StoredClips;
use super::geometry::{self, ChunkEntry};
use crate::scene::geometry::Measures;
use crate::scene::{Bounds, Geometry, GeometrySize, Scene, VertexLayout};

/// Geometries with less than this between them are read together, as a pack reads whole blocks.
const MIN_GAP: u64 = 8 << 10;
/// The same for format 3, which declares no parts and so has large blocks.
const MIN_GAP_WITHOUT_PARTS: u64 = 256 << 10;
/// The most reads of geometries for one load, as each can be a request to a host.
const MAX_READS: usize = 32;

#[derive(Clone, Default)]
pub(crate) struct StoredGeometries {
    form: CookedParts,
    chunks: Arc<[(ChunkEntry, Range<u64>)]>,
    /// By the address of the geometry that stands in for each, which is kept so that no other gets it.
    places: HashMap<usize, (Geometry, Place)>,
    /// Those of each geometry in turn, from format 4 on.
    measures: Option<Arc<[Measures]>>,
}

#[derive(Clone, Copy)]
struct Place {
    chunk: usize,
    /// Among the chunk's geometries.
    index: usize,
    /// Among all.
    number: usize,
}

/// The bytes of some of the stored geometries, and of any clips that were read with them.
pub(crate) struct GeometryBytes<'a> {
    stored: &'a StoredGeometries,
    /// Each read with where it starts, in order.
    reads: Vec<(u64, Buffer)>,
    clips: Buffer,
    /// The geometries of each chunk that has several, once it is decoded.
    decoded: HashMap<usize, Vec<Geometry>>,
    decoded_size: u64,
}

impl StoredGeometries {
    /// The chunks that lie end to end from `start` in `form`, and a geometry with no vertices to
    /// stand in for each of theirs.
    pub(super) fn new(
        entries: Vec<ChunkEntry>,
        measures: Option<Vec<Measures>>,
        form: CookedParts,
        mut start: u64,
    ) -> Result<(Self, Vec<Geometry>)> {
        let count = entries.iter().map(|entry| entry.geometries.len()).sum();
        if measures.as_ref().is_some_and(|own| own.len() != count) {
            return Err(malformed());
        }
        let (mut places, mut stand_ins) =
            (HashMap::with_capacity(count), Vec::with_capacity(count));
        let mut chunks = Vec::with_capacity(entries.len());
        for (chunk, entry) in entries.into_iter().enumerate() {
            for (index, &(topology, bounds)) in entry.geometries.iter().enumerate() {
                let (empty, number) = (Geometry::stand_in(topology, bounds), stand_ins.len());
                places.insert(empty.address(), (empty.clone(), Place { chunk, index, number }));
                stand_ins.push(empty);
            }
            let end = (entry.len as u64).checked_add(start).filter(|&end| end <= form.size());
            let end = end.ok_or_else(malformed)?;
            chunks.push((entry, start..end));
            start = end;
        }
        Ok((
            Self { form, chunks: chunks.into(), places, measures: measures.map(Arc::from) },
            stand_ins,
        ))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.form.memory_size()
    }

    /// Whether a geometry can be [measured](Self::measure) without reading it.
    pub(crate) fn are_measured(&self) -> bool {
        self.measures.is_some()
    }

    /// The size in a layout of what a geometry stands in for, and its
    /// [lengths of texture coordinates](Measures::uv_lengths).
    pub(crate) fn measure(
        &self,
        geometry: &Geometry,
        layout: &VertexLayout,
    ) -> (GeometrySize, [f32; 2]) {
        let Some((place, measures)) = self.place_of(geometry).zip(self.measures.as_ref()) else {
            return geometry.size_and_uv_lengths();
        };
        let (entry, measures) = (&self.chunks[place.chunk].0, measures[place.number]);
        (entry.size(place.index, measures, layout), measures.uv_lengths)
    }

    /// Reads the geometries that any of these stand in for, together with the clips, so that a
    /// load waits only once for a slow library.
    pub(crate) fn read<'a>(
        &self,
        wanted: impl Iterator<Item = &'a Geometry>,
        clips: StoredClips,
        context: &mut Context<'_>,
    ) -> Result<GeometryBytes<'_>> {
        let places = wanted.filter_map(|stand_in| self.place_of(stand_in));
        let ranges = Vec::from_iter(places.map(|place| self.chunks[place.chunk].1.clone()));
        let mut ranges =
            join(ranges, if self.are_measured() { MIN_GAP } else { MIN_GAP_WITHOUT_PARTS });
        ranges.insert(0, clips.range());
        let mut contents = self.form.read_all(&ranges, context)?.into_iter();
        Ok(GeometryBytes {
            stored: self,
            clips: contents.next().unwrap_or_default(),
            reads: ranges[1..].iter().map(|range| range.start).zip(contents).collect(),
            decoded: HashMap::default(),
            decoded_size: 0,
        })
    }

    fn place_of(&self, stand_in: &Geometry) -> Option<Place> {
        Some(self.places.get(&stand_in.address())?.1)
    }
}

/// Joins the ranges of chunks that are nearer than `min_gap`, and then the nearest until they are few.
fn join(mut ranges: Vec<Range<u64>>, min_gap: u64) -> Vec<Range<u64>> {
    ranges.sort_unstable_by_key(|range| (range.start, range.end));
    ranges.dedup();
    let mut gaps = Vec::from_iter(ranges.windows(2).map(|pair| pair[1].start - pair[0].end));
    gaps.sort_unstable();
    let min_gap = gaps.iter().rev().nth(MAX_READS - 1).map_or(min_gap, |gap| min_gap.max(gap + 1));
    ranges.dedup_by(|next, joined| {
        let is_near = next.start - joined.end < min_gap;
        if is_near {
            joined.end = next.end;
        }
        is_near
    });
    ranges
}

impl GeometryBytes<'_> {
    /// Gives the clips, if any were read, to a scene that was copied from their document.
    pub(crate) fn add_clips_to(&self, scene: &mut Scene, pool: &Pool) -> Result<()> {
        StoredClips::add_to(scene, &self.clips, pool)
    }

    /// One of the wanted geometries, in `layout` and on the grid of `bounds`. If it is a stand-in,
    /// this gives what it stands for. Every call must ask for the same layout.
    pub(crate) fn load(
        &mut self,
        wanted: &Geometry,
        layout: &VertexLayout,
        bounds: Bounds,
        pool: &Pool,
    ) -> Result<Geometry> {
        let Some(Place { chunk, index, .. }) = self.stored.place_of(wanted) else {
            return wanted.with_layout_within(layout, bounds, pool);
        };
        if let Some(geometries) = self.decoded.get(&chunk) {
            return geometries[index].with_layout_within(layout, bounds, pool);
        }
        let (entry, range) = &self.stored.chunks[chunk];
        let (start, read) = &self.reads[self.reads.partition_point(|own| own.0 <= range.start) - 1];
        let bytes = &read[(range.start - start) as usize..(range.end - start) as usize];
        self.decoded_size = self.decoded_size.saturating_add(entry.overhead());
        pool.check(self.decoded_size)?;
        let geometries = geometry::decode(bytes, entry, layout, pool)?;
        let loaded = geometries[index].with_layout_within(layout, bounds, pool);
        if geometries.len() > 1 {
            self.decoded_size += geometries.iter().map(|own| own.memory_size() as u64).sum::<u64>();
            pool.check(self.decoded_size)?;
            self.decoded.insert(chunk, geometries);
        }
        loaded
    }
}
