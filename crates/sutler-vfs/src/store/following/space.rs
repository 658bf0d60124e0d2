//! Decides which chunks of a previous pack stay where they are, and where the others go.
//!
//! One changed byte has a store send its whole *region*, so small holes are never filled. Instead,
//! as a log-structured file system cleans its segments, the emptiest regions are *cleared* once the
//! holes take too much room: their chunks move, and they are filled again from end to end.

use std::collections::VecDeque;
use std::ops::Range;

use crate::store::format::START;

/// What Steam calls a chunk.
const REGION: u64 = 1 << 20;
/// Holes may take a quarter as much room as what is in use. Less would move more for each update.
const USED_PER_HOLE: u64 = 4;
/// So that a small pack is not rearranged for the sake of a few regions.
const SLACK: u64 = 2 * REGION;

pub(super) struct Space {
    /// The length of each chunk that may stay, by its address, until it is taken.
    staying: foldhash::HashMap<u64, u64>,
    /// In order. The last has no end.
    free: VecDeque<Range<u64>>,
    end: u64,
}

fn region_of(address: u64) -> usize {
    (address / REGION) as usize
}

fn regions_of(range: &Range<u64>) -> std::ops::RangeInclusive<usize> {
    region_of(range.start)..=region_of(range.end - 1)
}

impl Space {
    /// `wanted` are the chunks of a pack of `old_len` bytes that a new one has too. That would take
    /// `new_len` with no holes.
    pub(super) fn new(mut wanted: Vec<Range<u64>>, old_len: u64, new_len: u64) -> Self {
        wanted.sort_unstable_by_key(|chunk| (chunk.start, chunk.end));
        // Only in a malformed pack do chunks overlap each other or its ends.
        let mut end = START;
        wanted.retain(|chunk| {
            let is_sound = end <= chunk.start && chunk.start < chunk.end && chunk.end <= old_len;
            end = if is_sound { chunk.end } else { end };
            is_sound
        });
        let is_cleared = regions_to_clear(&wanted, old_len, new_len);
        // Moving one that reaches into another region would change that too.
        wanted.retain(|chunk| regions_of(chunk).any(|region| !is_cleared[region]));

        let (mut free, mut end) = (VecDeque::new(), START);
        for chunk in &wanted {
            let (mut start, mut stop) = (end, chunk.start);
            if !is_cleared[region_of(start)] {
                start = start.next_multiple_of(REGION);
            }
            if !is_cleared[region_of(stop)] {
                stop -= stop % REGION;
            }
            if start < stop {
                free.push_back(start..stop);
            }
            end = chunk.end;
        }
        free.push_back(end..u64::MAX);
        let staying = wanted.into_iter().map(|it| (it.start, it.end - it.start)).collect();
        Self { staying, free, end: START }
    }

    /// The address for a chunk, which is its `old` one if it may stay there. Those that move lie in
    /// the order in which they come.
    pub(super) fn take(&mut self, old: Option<u64>, len: u64) -> u64 {
        let address =
            old.filter(|old| self.staying.remove(old) == Some(len)).unwrap_or_else(|| {
                while self.free[0].end - self.free[0].start < len {
                    self.free.pop_front();
                }
                self.free[0].start += len;
                self.free[0].start - len
            });
        self.end = self.end.max(address + len);
        address
    }

    /// Of all that has been taken.
    pub(super) fn end(&self) -> u64 {
        self.end
    }
}

/// Those that are empty, those that lie far past the pack's new length, and enough of the emptiest.
fn regions_to_clear(wanted: &[Range<u64>], old_len: u64, new_len: u64) -> Vec<bool> {
    let mut used = vec![0; old_len.div_ceil(REGION) as usize];
    for chunk in wanted {
        for region in regions_of(chunk) {
            let start = region as u64 * REGION;
            used[region] += chunk.end.min(start + REGION) - chunk.start.max(start);
        }
    }
    let allowed = new_len / USED_PER_HOLE + SLACK;
    let last = region_of(new_len + 2 * allowed);
    let mut is_cleared: Vec<_> = (0..used.len()).map(|at| used[at] == 0 || at > last).collect();

    let hole = |region: usize| REGION.min(old_len - region as u64 * REGION) - used[region];
    let mut others: Vec<_> = (0..used.len()).filter(|&region| !is_cleared[region]).collect();
    others.sort_by_key(|&region| hole(region));
    let mut holes = 0;
    for region in others {
        holes += hole(region);
        is_cleared[region] = holes > allowed;
    }
    is_cleared
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The chunks of a pack, and its length.
    #[derive(Default)]
    struct Pack(Vec<Range<u64>>, u64);

    fn total(chunks: &[Range<u64>]) -> u64 {
        chunks.iter().map(|chunk| chunk.end - chunk.start).sum()
    }

    impl Pack {
        /// Adds chunks, and returns the bytes of the regions that were written to.
        fn update(&mut self, new: Vec<u64>) -> u64 {
            let len = total(&self.0) + new.iter().sum::<u64>();
            let mut space = Space::new(self.0.clone(), self.1, len);
            let old = self.0.drain(..).map(|chunk| (Some(chunk.start), chunk.end - chunk.start));
            let (mut chunks, mut written) = (Vec::new(), BTreeSet::new());
            for (wish, len) in old.chain(new.into_iter().map(|len| (None, len))) {
                let address = space.take(wish, len);
                chunks.push(address..address + len);
                written.extend(
                    regions_of(&(address..address + len)).filter(|_| wish != Some(address)),
                );
            }
            chunks.sort_by_key(|chunk| chunk.start);
            assert!(chunks[0].start >= START && chunks.is_sorted_by(|a, b| a.end <= b.start));
            *self = Self(chunks, space.end());
            written.len() as u64 * REGION
        }
    }

    #[test]
    fn holes_and_what_is_moved_stay_bounded_over_hundreds_of_updates() {
        let mut random = fastrand::Rng::with_seed(1);
        let size = |random: &mut fastrand::Rng| random.u64(1..256 << 10);
        let (mut pack, mut changed, mut written) = (Pack::default(), 0, 0);
        pack.update((0..800).map(|_| size(&mut random)).collect());
        for _ in 0..300 {
            for _ in 0..20 {
                pack.0.swap_remove(random.usize(..pack.0.len()));
            }
            let new: Vec<_> = (0..20).map(|_| size(&mut random)).collect();
            changed += new.iter().sum::<u64>();
            written += pack.update(new);
            assert!(pack.1 <= total(&pack.0) * 3 / 2 + 3 * SLACK, "{}", pack.1);
        }
        assert!(written <= 4 * changed, "{written} for {changed}");

        pack.0.drain(..700);
        pack.update(Vec::new());
        assert!(pack.1 <= total(&pack.0) * 3 / 2 + 3 * SLACK, "a game that shrinks: {}", pack.1);
    }

    #[test]
    fn no_room_is_given_twice_whatever_the_previous_pack_says() {
        let claims = vec![0..2000, 3000..5000, 4000..6000, 3000..5000, 8000..20_000];
        let mut pack = Pack(claims, 10_000);
        pack.update(vec![100]);
        assert!(pack.0.contains(&(3000..5000)) && pack.0.len() == 6);
    }
}
