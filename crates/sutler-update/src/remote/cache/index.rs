//! Where each cached chunk is, which segments are in use, and which of the others go first.

use sutler_vfs::hash::HashMap;

use crate::release::Id;

/// Chunks go by their checks, so one that a later release stores elsewhere is still found.
#[derive(Default)]
pub(super) struct Index {
    places: HashMap<Id, Place>,
    segments: HashMap<Id, Segment>,
    /// A chunk can be pinned before it has come.
    pinned: HashMap<Id, Pinned>,
    bytes: u64,
    /// Those of the segments that have a pinned chunk, and of the pinned chunks that are in none.
    held_bytes: u64,
    /// Counts uses.
    clock: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub(super) segment: Id,
    pub(super) offset: u64,
}

#[derive(Default)]
struct Segment {
    chunks: Vec<Id>,
    bytes: u64,
    last_use: u64,
    pinned_chunks: usize,
}

struct Pinned {
    count: usize,
    bytes: u64,
}

impl Index {
    pub(super) fn has(&self, chunk: &Id) -> bool {
        self.places.contains_key(chunk)
    }

    pub(super) fn held_bytes(&self) -> u64 {
        self.held_bytes
    }

    pub(super) fn bytes_of(&self, segment: &Id) -> Option<u64> {
        Some(self.segments.get(segment)?.bytes)
    }

    /// What would be held if the pinned chunks lay together.
    pub(super) fn pinned_bytes(&self) -> u64 {
        self.pinned.values().map(|pinned| pinned.bytes).sum()
    }

    /// Each pinned chunk of a segment, with its bytes.
    pub(super) fn pinned_in(&self, name: &Id) -> impl Iterator<Item = (Id, u64)> {
        let chunks = self.segments.get(name).into_iter().flat_map(|segment| &segment.chunks);
        chunks.filter_map(|chunk| Some((*chunk, self.pinned.get(chunk)?.bytes)))
    }

    /// The segment whose pinned chunks hold the most other bytes, if any hold some.
    pub(super) fn most_wasteful(&self) -> Option<Id> {
        let waste = |(name, segment): (&Id, &Segment)| {
            let pinned = self.pinned_in(name).map(|(_, bytes)| bytes).sum();
            (segment.bytes.saturating_sub(pinned), *name)
        };
        let held = self.segments.iter().filter(|(_, segment)| segment.pinned_chunks > 0);
        held.map(waste).max().filter(|(waste, _)| *waste > 0).map(|(_, name)| name)
    }

    /// Finds a chunk, which counts as a use of its segment.
    pub(super) fn touch(&mut self, chunk: &Id) -> Option<Place> {
        let place = *self.places.get(chunk)?;
        self.grow(place.segment, 0);
        Some(place)
    }

    /// Adds bytes to a segment, which may be new. That counts as a use.
    pub(super) fn grow(&mut self, name: Id, bytes: u64) {
        let segment = self.segments.entry(name).or_default();
        self.clock += 1;
        segment.last_use = self.clock;
        segment.bytes += bytes;
        self.bytes += bytes;
        if segment.pinned_chunks > 0 {
            self.held_bytes += bytes;
        }
    }

    /// Replaces any place that the chunk had. Does nothing if the segment has been removed.
    pub(super) fn insert(&mut self, chunk: Id, place: Place) {
        if !self.segments.contains_key(&place.segment) {
            return;
        }
        if let Some(&old) = self.places.get(&chunk) {
            self.forget(&chunk, old);
        }
        self.segments.entry(place.segment).or_default().chunks.push(chunk);
        self.release(&chunk);
        self.places.insert(chunk, place);
        self.hold(&chunk);
    }

    /// Forgets a chunk unless it has another place by now. Its bytes count until its segment goes.
    pub(super) fn forget(&mut self, chunk: &Id, place: Place) {
        if self.places.get(chunk) == Some(&place) {
            self.release(chunk);
            self.places.remove(chunk);
            self.hold(chunk);
            self.segments.entry(place.segment).or_default().chunks.retain(|own| own != chunk);
        }
    }

    pub(super) fn remove(&mut self, name: &Id) {
        let Some(segment) = self.segments.get_mut(name) else { return };
        self.bytes -= segment.bytes;
        for chunk in std::mem::take(&mut segment.chunks) {
            self.release(&chunk);
            self.places.remove(&chunk);
            self.hold(&chunk);
        }
        self.segments.remove(name);
    }

    /// Removes the least recently used segments until `limit` holds, and names them.
    pub(super) fn evict(&mut self, limit: u64, spared: Option<Id>) -> Vec<Id> {
        let mut evicted = Vec::new();
        if self.bytes <= limit {
            return evicted;
        }
        let mut unused: Vec<_> = (self.segments.iter())
            .filter(|(name, segment)| segment.pinned_chunks == 0 && Some(**name) != spared)
            .map(|(name, segment)| (segment.last_use, *name))
            .collect();
        unused.sort_unstable();
        for (_, name) in unused {
            if self.bytes <= limit {
                break;
            }
            self.remove(&name);
            evicted.push(name);
        }
        evicted
    }

    pub(super) fn pin(&mut self, chunk: Id, bytes: u64) {
        let pinned = self.pinned.entry(chunk).or_insert(Pinned { count: 0, bytes });
        pinned.count += 1;
        if pinned.count == 1 {
            self.hold(&chunk);
        }
    }

    pub(super) fn unpin(&mut self, chunk: &Id) {
        let Some(pinned) = self.pinned.get_mut(chunk) else { return };
        pinned.count -= 1;
        if pinned.count == 0 {
            self.release(chunk);
            self.pinned.remove(chunk);
        }
    }

    /// Counts a chunk among the held bytes, where it is now, if it is pinned.
    fn hold(&mut self, chunk: &Id) {
        let Some(pinned) = self.pinned.get(chunk) else { return };
        match self.places.get(chunk).and_then(|place| self.segments.get_mut(&place.segment)) {
            Some(segment) => {
                if segment.pinned_chunks == 0 {
                    self.held_bytes += segment.bytes;
                }
                segment.pinned_chunks += 1;
            }
            None => self.held_bytes += pinned.bytes,
        }
    }

    /// Undoes [`hold`](Self::hold).
    fn release(&mut self, chunk: &Id) {
        let Some(pinned) = self.pinned.get(chunk) else { return };
        match self.places.get(chunk).and_then(|place| self.segments.get_mut(&place.segment)) {
            Some(segment) => {
                segment.pinned_chunks -= 1;
                if segment.pinned_chunks == 0 {
                    self.held_bytes -= segment.bytes;
                }
            }
            None => self.held_bytes -= pinned.bytes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counts_match_a_recount_and_no_pinned_chunk_is_evicted() {
        let (mut random, mut index) = (fastrand::Rng::with_seed(1), Index::default());
        let mut pins = Vec::new();
        for _ in 0..5000 {
            let (chunk, segment) = ([random.u8(..40); 16], [random.u8(..10); 16]);
            match random.u8(..8) {
                0..3 => {
                    index.grow(segment, 10);
                    index.insert(chunk, Place { segment, offset: 0 });
                }
                3 if pins.len() < 6 => {
                    index.pin(chunk, 10);
                    pins.push(chunk);
                }
                4 if !pins.is_empty() => index.unpin(&pins.swap_remove(random.usize(..pins.len()))),
                5 => index.remove(&segment),
                6 => index.forget(&chunk, Place { segment, offset: 0 }),
                _ => {
                    let kept: Vec<_> = pins.iter().filter(|chunk| index.has(chunk)).collect();
                    let limit = random.u64(..300);
                    index.evict(limit, None);
                    assert!(kept.iter().all(|chunk| index.has(chunk)));
                    assert!(index.bytes <= limit.max(index.held_bytes));
                }
            }
            let is_held = |it: &&Segment| it.chunks.iter().any(|chunk| pins.contains(chunk));
            let held: u64 = index.segments.values().filter(is_held).map(|it| it.bytes).sum();
            let to_come = index.pinned.keys().filter(|chunk| !index.has(chunk)).count() as u64;
            assert_eq!(index.held_bytes, held + 10 * to_come);
            assert_eq!(index.bytes, index.segments.values().map(|it| it.bytes).sum::<u64>());
        }
    }
}
