//! Encodes one part of each of an image's blocks.

use std::array;

use super::budget::Budget;
use super::repeats::originals;
use super::search::{Optimizer, Scored, Search};
use super::split::{Context, Streams};
use crate::{Image, Options};

/// Bits are worth too little to search for below this, and costs could overflow above it.
const LAMBDAS: [f32; 2] = [0.01, 1e6];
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

/// The parts, row by row. `source` takes a block's pixels and their [`weights`], and must read only
/// the bits of each that are in `mask`.
pub(crate) fn encode<B: Source>(
    image: &Image<'_>,
    options: &Options<'_>,
    mask: [u8; 4],
    source: impl Fn(&[[u8; 4]; 16], [f32; 16]) -> B,
) -> Vec<u64> {
    let (columns, originals) = (image.blocks()[0], originals(image, mask));
    let source = |at: usize| {
        let (column, row) = (at % columns, at / columns);
        source(&image.block(column, row), weights(image, column, row))
    };
    let mut parts = Vec::with_capacity(originals.len());
    for (at, &original) in originals.iter().enumerate() {
        parts.push(if original == at { source(at).plain() } else { parts[original] });
    }
    if options.lambda > 0.0 {
        optimize(&mut parts, &originals, columns, options, source);
    }
    parts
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
    let (mut plain_error, mut lambdas, mut count) = (0.0, 0.0, 0);
    if options.max_loss.is_some() {
        for at in (0..parts.len()).filter(|&at| uses[at] > 0) {
            plain_error += f64::from(source(at).error(parts[at])) * f64::from(uses[at]);
            (lambdas, count) = (lambdas + f64::from(lambda_at(at)), count + 1);
        }
    }
    let mut budget = Budget::new(options.max_loss, plain_error, lambdas, count);
    let mut optimizer = Optimizer::new(columns, parts.len());
    for at in 0..parts.len() {
        if uses[at] == 0 {
            parts[at] = parts[originals[at]];
        } else {
            // Its bits are paid once, and its error wherever it is repeated.
            let (source, uses) = (source(at), f64::from(uses[at]));
            let lambda = (budget.next_lambda(lambda_at(at)) / uses as f32).max(LAMBDAS[0]);
            let plain = Scored { part: parts[at], error: source.error(parts[at]) };
            let allowed = (budget.left() / uses).min(f64::from(1 << 23)) as u32;
            let chosen = optimizer.choose(&source, plain, lambda, plain.error + allowed as f32);
            budget.spend(f64::from(chosen.error - plain.error) * uses);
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
