//! Encodes one part of each of an image's blocks.

use std::array;

use super::budget::Budget;
use super::repeats::originals;
use super::search::{Optimizer, Scored, Search};
use super::split::{Context, Streams};
use crate::{Image, Options};

/// Bits are worth too little to search for below this, and costs could overflow above it.
const LAMBDAS: [f32; 2] = [0.01, 1e6];
/// More than any block's error, yet small enough that sums with it are exact in `f32`.
const MAX_ADDED: f64 = (1 << 23) as f64;
/// The error of a part that breaks a promise, such as which pixels are transparent.
pub(crate) const FORBIDDEN: f32 = 1e9;

/// The pixels of one block, as one sort of part stores them.
pub(crate) trait Source: Sized {
    type Streams: Streams;
    /// The highest level.
    const TOP: i32;

    /// How likely a byte of a stream is before any has been seen.
    fn prior(stream: usize, byte: u8) -> f32;

    /// The levels of a part's indices, in the mode that has the most.
    fn levels(part: u64) -> [i32; 16];

    /// The part of least error.
    fn plain(&self) -> u64;

    /// The squared error of any part, or at least [`FORBIDDEN`].
    fn error(&self, part: u64) -> f32;

    /// Where the pixels lie about their mean, on the way from one endpoint of `plain` to the other.
    fn line(&self, plain: u64) -> [f32; 16];

    /// A part with the indices of `part`, and the endpoints of least cost for them.
    fn refit(&self, part: u64, context: &Context, search: &Search<'_, Self>) -> u64;

    /// Offers the search parts whose indices are stored.
    fn try_own_indices(&self, plain: u64, line: &[f32; 16], search: &mut Search<'_, Self>);
}

/// The parts, row by row. `source` reads the block at a column and row, and must depend only on
/// the bits of each pixel that are in `mask`.
pub(crate) fn encode<B: Source>(
    image: &Image<'_>,
    options: &Options<'_>,
    mask: [u8; 4],
    source: impl Fn(&Image<'_>, usize, usize) -> B,
) -> Vec<u64> {
    let (columns, originals) = (image.blocks()[0], originals(image, mask));
    let source = |at: usize| source(image, at % columns, at / columns);
    let mut parts = Vec::with_capacity(originals.len());
    for (at, &original) in originals.iter().enumerate() {
        parts.push(if original == at { source(at).plain() } else { parts[original] });
    }
    if options.lambda > 0.0 {
        optimize(&mut parts, &originals, columns, options, source);
    }
    let [across, down] = [image.width(), image.height()].map(|side| (side - 1) % 4 + 1);
    let last_row = parts.len() - columns;
    for part in parts.iter_mut().skip(columns - 1).step_by(columns) {
        *part = repeat_edge::<B::Streams>(*part, [across, 4]);
    }
    for part in &mut parts[last_row..] {
        *part = repeat_edge::<B::Streams>(*part, [4, down]);
    }
    parts
}

/// Gives pixels past this size the index of the nearest one within it. They count for no error,
/// but filtering reaches them if an engine rounds a texture's size up.
fn repeat_edge<P: Streams>(part: u64, [across, down]: [usize; 2]) -> u64 {
    let bits = (64 - P::INDEX_SHIFT as usize) / 16;
    let shift = |x: usize, y: usize| P::INDEX_SHIFT as usize + bits * (4 * y + x);
    (0..16).fold(part & ((1 << P::INDEX_SHIFT) - 1), |repeated, i| {
        let index = part >> shift((i % 4).min(across - 1), (i / 4).min(down - 1));
        repeated | (index & ((1 << bits) - 1)) << shift(i % 4, i / 4)
    })
}

fn optimize<B: Source>(
    parts: &mut [u64],
    originals: &[usize],
    columns: usize,
    options: &Options<'_>,
    source: impl Fn(usize) -> B,
) {
    let lambda_at = |at: usize| options.lambda_at(at % columns, at / columns).min(LAMBDAS[1]);
    let mut uses = vec![0_u32; parts.len()];
    for &original in originals {
        uses[original] += 1;
    }
    let mut budget = options.max_loss.map(|max_loss| {
        let (mut plain_error, mut lambdas, mut count) = (0.0, 0.0, 0);
        for at in (0..parts.len()).filter(|&at| uses[at] > 0) {
            plain_error += f64::from(source(at).error(parts[at])) * f64::from(uses[at]);
            (lambdas, count) = (lambdas + f64::from(lambda_at(at)), count + 1);
        }
        Budget::new(max_loss, plain_error, lambdas, count)
    });
    let mut optimizer = Optimizer::new(columns, parts.len());
    for at in 0..parts.len() {
        if uses[at] == 0 {
            parts[at] = parts[originals[at]];
        } else {
            let (source, uses) = (source(at), f64::from(uses[at]));
            let (lambda, allowed) = match &mut budget {
                Some(budget) => (budget.next_lambda(lambda_at(at)), budget.left() / uses),
                None => (lambda_at(at), MAX_ADDED),
            };
            // Its bits are paid once, and its error wherever it is repeated.
            let lambda = (lambda / uses as f32).max(LAMBDAS[0]);
            let plain = Scored { part: parts[at], error: source.error(parts[at]) };
            let max_error = plain.error + allowed.min(MAX_ADDED) as u32 as f32;
            let chosen = optimizer.choose(&source, plain, lambda, max_error);
            if let Some(budget) = &mut budget {
                budget.spend(f64::from(chosen.error - plain.error) * uses);
            }
            parts[at] = chosen.part;
        }
        optimizer.push(parts[at]);
    }
}

/// For each pixel of a block, 1 if it is within the image and 0 if not.
#[inline]
pub(crate) fn weights(image: &Image<'_>, column: usize, row: usize) -> [f32; 16] {
    let (across, down) = (image.width() - 4 * column, image.height() - 4 * row);
    if across >= 4 && down >= 4 {
        return [1.0; 16];
    }
    array::from_fn(|i| f32::from(i % 4 < across && i / 4 < down))
}

/// Blocks of two parts each.
pub(crate) fn interleave(first: &[u64], second: &[u64]) -> Vec<u8> {
    let blocks = first.iter().zip(second).map(|(&first, &second)| [first, second]);
    blocks.flatten().flat_map(u64::to_le_bytes).collect()
}
