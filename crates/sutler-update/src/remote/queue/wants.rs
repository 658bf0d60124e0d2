//! The reads that wait, and the chunks that they wait for. Reads that overlap share their chunks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;
use std::time::Instant;

use sutler_vfs::Ticket;
use sutler_vfs::hash::HashMap;

use crate::release::{Hash, Id, Piece};
use crate::remote::cache::{Cache, Pin};
use crate::remote::extent::Extent;

/// A later want has a higher one.
pub(in crate::remote) type WantId = u64;
/// The most urgent comes first, and then the oldest.
type Rank = (Reverse<i32>, WantId);
/// A chunk's object, offset and check, so that those which lie together are neighbours.
type Location = (Hash, u32, Id);

pub(super) struct Wants {
    cache: Arc<Cache>,
    by_id: HashMap<WantId, Want>,
    chunks: BTreeMap<Location, Chunk>,
    all: BTreeSet<Rank>,
    /// Those that may have a chunk which no job has taken.
    waiting: BTreeSet<Rank>,
    last_id: WantId,
}

pub(super) struct Want {
    pub(super) extent: Extent,
    pub(super) ticket: Arc<Ticket>,
    pub(super) priority: i32,
    /// When it came, if it is to wait for others that it could share a request with.
    pub(super) held_since: Option<Instant>,
    /// It gets room for all of its chunks before any is fetched for it.
    pub(super) pin: Option<Pin>,
    missing: BTreeSet<Location>,
}

struct Chunk {
    piece: Piece,
    /// It is kept with none only while a job has it.
    wants: Vec<WantId>,
    is_taken: bool,
}

fn location(piece: &Piece) -> Location {
    (piece.object, piece.offset, piece.check)
}

impl Wants {
    pub(super) fn new(cache: Arc<Cache>) -> Self {
        let (by_id, chunks, all, waiting) = Default::default();
        Self { cache, by_id, chunks, all, waiting, last_id: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    /// Whether the last one that came is still there.
    pub(super) fn has_latest(&self) -> bool {
        self.by_id.contains_key(&self.last_id)
    }

    pub(super) fn get(&self, id: WantId) -> &Want {
        &self.by_id[&id]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (WantId, &Want)> {
        self.by_id.iter().map(|(id, want)| (*id, want))
    }

    pub(super) fn top_priority(&self) -> Option<i32> {
        self.all.first().map(|(Reverse(priority), _)| *priority)
    }

    /// `missing` has those of its chunks that the cache lacks, and is not empty.
    pub(super) fn add(
        &mut self,
        extent: Extent,
        missing: Vec<Piece>,
        (ticket, priority): (Ticket, i32),
        held_since: Option<Instant>,
    ) {
        self.last_id += 1;
        let (id, ticket) = (self.last_id, Arc::new(ticket));
        let want = Want { extent, ticket, priority, held_since, pin: None, missing: [].into() };
        self.by_id.insert(id, want);
        self.all.insert((Reverse(priority), id));
        self.wait_for(id, missing);
    }

    fn wait_for(&mut self, id: WantId, pieces: Vec<Piece>) {
        let Some(want) = self.by_id.get_mut(&id) else { return };
        for piece in pieces {
            if want.missing.insert(location(&piece)) {
                let new = || Chunk { piece, wants: Vec::new(), is_taken: false };
                self.chunks.entry(location(&piece)).or_insert_with(new).wants.push(id);
                self.waiting.insert((Reverse(want.priority), id));
            }
        }
    }

    pub(super) fn remove(&mut self, id: WantId) -> Option<Want> {
        let want = self.by_id.remove(&id)?;
        self.all.remove(&(Reverse(want.priority), id));
        self.waiting.remove(&(Reverse(want.priority), id));
        for location in &want.missing {
            let Some(chunk) = self.chunks.get_mut(location) else { continue };
            chunk.wants.retain(|other| *other != id);
            if chunk.wants.is_empty() && !chunk.is_taken {
                self.chunks.remove(location);
            }
        }
        Some(want)
    }

    pub(super) fn set_priority(&mut self, id: WantId, priority: i32) {
        let Some(want) = self.by_id.get_mut(&id) else { return };
        let old = std::mem::replace(&mut want.priority, priority);
        for ranks in [&mut self.all, &mut self.waiting] {
            if ranks.remove(&(Reverse(old), id)) {
                ranks.insert((Reverse(priority), id));
            }
        }
    }

    /// The most urgent want that has a chunk which no job has taken, and the first such chunk.
    pub(super) fn next(&mut self) -> Option<(WantId, Piece)> {
        loop {
            let &(_, id) = self.waiting.first()?;
            let mut chunks = self.by_id[&id].missing.iter().map(|location| &self.chunks[location]);
            if let Some(chunk) = chunks.find(|chunk| !chunk.is_taken) {
                return Some((id, chunk.piece));
            }
            self.waiting.pop_first();
        }
    }

    /// Gets a want its room in the cache, and says whether it has that.
    pub(super) fn admit(&mut self, id: WantId) -> bool {
        let Some(want) = self.by_id.get_mut(&id) else { return false };
        if want.pin.is_none() {
            want.pin = self.cache.reserve(&want.extent);
            if want.pin.is_none() {
                return false;
            }
            // What was cached when it came may have been evicted since.
            let missing = self.cache.missing(&want.extent);
            self.wait_for(id, missing);
        }
        true
    }

    /// Takes the room of a want that has some, and says whether one had.
    pub(super) fn give_up_room(&mut self) -> bool {
        self.by_id.values_mut().any(|want| want.pin.take().is_some())
    }

    /// The most urgent want of a chunk.
    pub(super) fn owner(&self, piece: &Piece) -> Option<(WantId, &Want)> {
        let wants = self.chunks.get(&location(piece))?.wants.iter();
        wants
            .map(|id| (*id, &self.by_id[id]))
            .max_by_key(|(id, want)| (want.priority, Reverse(*id)))
    }

    pub(super) fn is_wanted_by(&self, piece: &Piece, id: WantId) -> bool {
        self.by_id[&id].missing.contains(&location(piece))
    }

    /// The wants of a chunk.
    pub(super) fn of_chunk(&self, piece: &Piece) -> Vec<WantId> {
        self.chunks.get(&location(piece)).map(|chunk| chunk.wants.clone()).unwrap_or_default()
    }

    /// The wants of the chunks that no job has taken, in one object or in any.
    pub(super) fn of_untaken(&self, object: Option<Hash>) -> Vec<WantId> {
        let [first, last] = [[0; 32], [!0; 32]].map(|bound| object.unwrap_or(bound));
        let chunks = self.chunks.range((first, 0, [0; 16])..=(last, !0, [!0; 16]));
        let untaken = chunks.filter(|(_, chunk)| !chunk.is_taken);
        untaken.flat_map(|(_, chunk)| chunk.wants.iter().copied()).collect()
    }

    /// The nearest chunk after this one in its object that no job has taken.
    pub(super) fn after(&self, piece: &Piece) -> Option<Piece> {
        first_untaken(self.chunks.range((Excluded(location(piece)), Unbounded)), piece)
    }

    /// The nearest such chunk before it.
    pub(super) fn before(&self, piece: &Piece) -> Option<Piece> {
        first_untaken(self.chunks.range(..location(piece)).rev(), piece)
    }

    pub(super) fn take(&mut self, piece: &Piece) {
        if let Some(chunk) = self.chunks.get_mut(&location(piece)) {
            chunk.is_taken = true;
        }
    }

    /// A job gives back a chunk that it has not fetched.
    pub(super) fn put_back(&mut self, piece: &Piece) {
        let Some(chunk) = self.chunks.get_mut(&location(piece)) else { return };
        chunk.is_taken = false;
        self.waiting.extend(chunk.wants.iter().map(|id| (Reverse(self.by_id[id].priority), *id)));
        if chunk.wants.is_empty() {
            self.chunks.remove(&location(piece));
        }
    }

    /// A chunk is in the cache. Returns the wants that lacked only that.
    pub(super) fn arrive(&mut self, piece: &Piece) -> Vec<WantId> {
        let Some(Chunk { mut wants, .. }) = self.chunks.remove(&location(piece)) else {
            return Vec::new();
        };
        wants.retain(|id| {
            let Some(want) = self.by_id.get_mut(id) else { return false };
            want.missing.remove(&location(piece));
            want.missing.is_empty()
        });
        wants
    }
}

fn first_untaken<'a>(
    chunks: impl Iterator<Item = (&'a Location, &'a Chunk)>,
    beside: &Piece,
) -> Option<Piece> {
    let mut chunks = chunks.take_while(|((object, ..), _)| *object == beside.object);
    chunks.find(|(_, chunk)| !chunk.is_taken).map(|(_, chunk)| chunk.piece)
}
