//! Says how to make new content from old.
//!
//! The chunks that both have are copies, which are found without reading either. Each stretch in
//! between is compressed with what stood in its place as zstd's prefix. So time and memory go by the
//! size of the change, and not of the file.

use std::collections::HashMap;
use std::ops::Range;

use sutler_vfs::parallel::{self, cores};

use super::bundler::Bundler;
use super::history::{self, if_whole};
use super::upload::{self, Local};
use crate::Result;
use crate::release::listing::{Part, Recipe};
use crate::release::{Hash, Id, Piece};

/// The most new bytes in one delta, and how far from their own place their old ones are looked for.
const WINDOW: u64 = 4 << 20;
const REACH: u64 = 2 << 20;
/// Up to so many bytes in all are worth zstd's slow level, which takes about a minute for them.
const WORTH_THE_WAIT: u64 = 128 << 20;
/// So many deltas are in memory at a time.
const ROUND: usize = 64;

pub(super) struct Pair<'a> {
    pub(super) old: (Hash, &'a Recipe),
    pub(super) new: (Hash, &'a Recipe),
}

/// A content's chunks, and where each starts, with the end of the last after them.
struct Chunks {
    ids: Vec<Id>,
    pieces: Vec<Piece>,
    starts: Vec<u64>,
}

/// Of chunks, by their indices.
#[derive(Clone, Debug, PartialEq)]
enum Step {
    Copy(Range<usize>),
    Delta { old: Range<usize>, new: Range<usize> },
}

impl Chunks {
    fn of(recipe: &Recipe) -> Self {
        let mut own = Self { ids: Vec::new(), pieces: Vec::new(), starts: vec![0] };
        for part in &recipe.parts {
            if let Part::Chunk { id, piece } = *part {
                own.starts.push(own.starts[own.ids.len()] + part.size());
                own.ids.push(id);
                own.pieces.push(piece);
            }
        }
        own
    }

    fn size(&self, chunks: &Range<usize>) -> u64 {
        self.starts[chunks.end] - self.starts[chunks.start]
    }

    /// The index of the first chunk that starts at `offset` or after.
    fn at(&self, offset: u64) -> usize {
        self.starts.partition_point(|&start| start < offset).min(self.ids.len())
    }
}

fn steps(old: &Chunks, new: &Chunks) -> Vec<Step> {
    let indices: HashMap<_, _> = old.ids.iter().zip(0..old.ids.len()).rev().collect();
    // `expected` is the old chunk after the last that was copied, and `unmatched` the new one.
    let (mut steps, mut expected, mut unmatched) = (Vec::new(), 0, 0);
    for (at, id) in new.ids.iter().enumerate() {
        let next = (old.ids.get(expected) == Some(id)).then_some(expected);
        let Some(found) = next.or_else(|| indices.get(id).copied()) else { continue };
        bridge(old, expected..found, new, unmatched..at, &mut steps);
        match steps.last_mut() {
            Some(Step::Copy(copied)) if copied.end == found => copied.end += 1,
            _ => steps.push(Step::Copy(found..found + 1)),
        }
        (expected, unmatched) = (found + 1, at + 1);
    }
    bridge(old, expected..old.ids.len(), new, unmatched..new.ids.len(), &mut steps);
    steps
}

/// Adds the deltas for a `stretch` of new chunks, which stand where the `gap` of old ones did.
fn bridge(
    old: &Chunks,
    gap: Range<usize>,
    new: &Chunks,
    stretch: Range<usize>,
    steps: &mut Vec<Step>,
) {
    // After a move, all that is known is where it starts.
    let end = if gap.end < gap.start {
        old.at(old.starts[gap.start] + new.size(&stretch))
    } else {
        gap.end
    };
    let (gap, mut start) = (gap.start..end, stretch.start);
    let counterpart = |at: usize| {
        let share = u128::from(new.size(&(stretch.start..at))) * u128::from(old.size(&gap));
        old.starts[gap.start] + (share / u128::from(new.size(&stretch))) as u64
    };
    while start < stretch.end {
        let end = new.at(new.starts[start] + WINDOW).clamp(start + 1, stretch.end);
        let first = counterpart(start).saturating_sub(REACH);
        let last = (counterpart(end) + REACH).min(first + 3 * WINDOW);
        let base = old.at(first).clamp(gap.start, gap.end)..old.at(last).clamp(gap.start, gap.end);
        steps.push(Step::Delta { old: base, new: start..end });
        start = end;
    }
}

/// Each pair's parts, with its deltas added to `bundler` and not yet located.
pub(super) fn make(
    pairs: &[Pair<'_>],
    local: Option<&Local>,
    bundler: &mut Bundler,
) -> Result<Vec<Vec<Part>>> {
    let sides: Vec<_> =
        pairs.iter().map(|pair| (Chunks::of(pair.old.1), Chunks::of(pair.new.1))).collect();
    let of_pair = |(pair, (old, new)): (usize, &(Chunks, Chunks))| {
        steps(old, new).into_iter().map(move |step| (pair, step))
    };
    let steps: Vec<_> = sides.iter().enumerate().flat_map(of_pair).collect();
    let work = |(pair, step): &(usize, Step)| match step {
        Step::Copy(_) => 0,
        Step::Delta { old, new } => sides[*pair].0.size(old) + sides[*pair].1.size(new),
    };
    let level = if steps.iter().map(work).sum::<u64>() <= WORTH_THE_WAIT { 19 } else { 9 };

    let (client, mut parts) = (bundler.client.clone(), vec![Vec::new(); pairs.len()]);
    let encode = |(pair, step): &(usize, Step)| {
        let (Step::Delta { old, new }, (before, after)) = (step, &sides[*pair]) else {
            return Ok(None);
        };
        // Without its old bytes, the chunks will do.
        let Some(base) = if_whole(history::read(&before.pieces[old.clone()], &client))? else {
            return Ok(None);
        };
        let plain = match local {
            Some(local) => {
                upload::read(&local[&pairs[*pair].new.0], after.starts[new.start], after.size(new))?
            }
            None => history::read(&after.pieces[new.clone()], &client)?,
        };
        let (piece, stored) = Piece::encode(&plain, &base, level, client.key.as_ref())?;
        // What is large and gains little is not stored twice.
        let whole: u64 = after.pieces[new.clone()].iter().map(|piece| u64::from(piece.len)).sum();
        Ok((whole < 1 << 20 || u64::from(piece.len) < whole - whole / 8).then_some((piece, stored)))
    };
    for round in steps.chunks(ROUND) {
        // More than the cores, as each waits for the host; few, as each takes up to 200 MB.
        let deltas = parallel::try_map(cores().clamp(4, 8), round, encode)?;
        for ((pair, step), delta) in round.iter().zip(deltas) {
            let ((before, after), parts) = (&sides[*pair], &mut parts[*pair]);
            match (step, delta) {
                (Step::Copy(old), _) => {
                    let (offset, size) = (before.starts[old.start], before.size(old));
                    parts.push(Part::Copy { offset, size });
                }
                (Step::Delta { old, .. }, Some(delta)) => parts.push(Part::Delta {
                    offset: before.starts[old.start],
                    base_size: before.size(old) as u32,
                    piece: bundler.add(delta)?,
                }),
                (Step::Delta { new, .. }, None) => {
                    let chunk = |at| Part::Chunk { id: after.ids[at], piece: after.pieces[at] };
                    parts.extend(new.clone().map(chunk));
                }
            }
        }
    }
    Ok(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunks(ids: &[u8]) -> Chunks {
        let part = |&id: &u8| Part::Chunk {
            id: [id; 16],
            piece: Piece { size: 256 << 10, ..Piece::default() },
        };
        Chunks::of(&Recipe {
            is_compressed: false,
            base: None,
            parts: ids.iter().map(part).collect(),
        })
    }

    #[test]
    fn a_changed_chunk_is_a_delta_of_the_one_that_stood_in_its_place() {
        let expected = [Step::Copy(0..2), Step::Delta { old: 2..3, new: 2..4 }, Step::Copy(3..6)];
        assert_eq!(steps(&chunks(&[1, 1, 2, 3, 1, 1]), &chunks(&[1, 1, 8, 9, 3, 1, 1])), expected);
    }

    #[test]
    fn any_steps_make_the_new_content_from_bounded_stretches_of_the_old() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut ids = |first: u8| {
                (0..random.usize(1..120)).map(|_| random.u8(first..first + 100)).collect::<Vec<_>>()
            };
            let (old, new) = (chunks(&ids(0)), chunks(&ids(95)));
            let mut made = Vec::<Id>::new();
            for step in steps(&old, &new) {
                match step {
                    Step::Copy(copied) => made.extend(&old.ids[copied]),
                    Step::Delta { old: base, new: own } => {
                        assert!(
                            own.start == made.len()
                                && new.size(&own) <= WINDOW
                                && old.size(&base) <= 13 << 20
                        );
                        made.extend(&new.ids[own]);
                    }
                }
            }
            assert_eq!(made, new.ids);
        }
    }
}
