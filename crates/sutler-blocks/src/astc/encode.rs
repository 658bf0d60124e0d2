//! An ASTC encoder that weighs each choice's error against its cost in the packed
//! [layout](super::LAYOUT).
//!
//! It uses every grid and range of weights, with one plane, two planes or two partitions, and the
//! endpoint modes that store plain values. For each block it estimates the cost of every mode,
//! encodes the best few, and compares them with a solid colour and with reusing a neighbour.

mod block;
mod catalog;
mod endpoints;
mod grid;
mod lanes;
mod partitions;
mod plane;
mod rates;
mod search;
mod sequence;
mod shortlist;
mod texels;
mod weights;

use crate::{Image, Options};
use catalog::Catalog;
use endpoints::Chooser;
use rates::Rates;
use search::{Scratch, Search};
use shortlist::Estimator;
use texels::Texels;

/// Even with no optimising, the cheaper of two blocks that are as good is chosen.
const MIN_LAMBDA: f32 = 1.0 / 64.0;

/// What an image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Content {
    /// Four channels of colour or data. One channel takes least room as opaque grey.
    Rgba,
    /// The x and y of normals, in red and green. They are stored as luminance and alpha, so a
    /// shader reads green and alpha.
    Normal,
}

/// Encodes an image as rows of blocks, each `block` pixels across and down.
///
/// A block that is wholly opaque or wholly clear stays exactly so. [`Options::max_loss`] has no
/// effect.
///
/// # Panics
///
/// If ASTC has no such block size.
pub fn encode(
    image: &Image<'_>,
    block: [usize; 2],
    content: Content,
    options: &Options<'_>,
) -> Vec<u8> {
    let catalog = Catalog::of(block);
    let (columns, lambdas) = (image.width().div_ceil(block[0]), lambdas(image, block, options));
    let mean_lambda = lambdas.iter().copied().map(f64::from).sum::<f64>() / lambdas.len() as f64;
    let mut texels = Texels::new(block, content);
    let mut rates = Rates::new(catalog, texels.count(), columns, mean_lambda as f32);
    let (estimator, mut scratch) = (Estimator::new(catalog, &texels), Scratch::new(&texels));
    // The latest block in each column.
    let (mut latest, mut blocks) = (vec![None; columns], Vec::with_capacity(16 * lambdas.len()));
    for (index, &lambda) in lambdas.iter().enumerate() {
        let column = index % columns;
        texels.read(image, column, index / columns);
        let chooser =
            Chooser { texels: &texels, rates: &rates, prediction: rates.prediction(), lambda };
        let neighbours = [(column + columns - 1) % columns, column].map(|at| latest[at].as_ref());
        let block = Search { catalog, estimator: &estimator, chooser, scratch: &mut scratch }
            .best(neighbours);
        let bits = block.to_bits();
        rates.add(&block, bits);
        blocks.extend(bits.to_le_bytes());
        latest[column] = Some(block);
    }
    blocks
}

/// Each block's lambda: the harmonic mean of those under it, in which a smooth part counts most.
fn lambdas(image: &Image<'_>, [width, height]: [usize; 2], options: &Options<'_>) -> Vec<f32> {
    let mut lambdas = Vec::new();
    let under =
        |start: usize, side: usize, end: usize| start / 4..(start + side).min(end).div_ceil(4);
    for top in (0..image.height()).step_by(height) {
        for left in (0..image.width()).step_by(width) {
            let (mut count, mut sum) = (0.0, 0.0);
            for row in under(top, height, image.height()) {
                for column in under(left, width, image.width()) {
                    count += 1.0;
                    sum += 1.0 / options.lambda_at(column, row).max(MIN_LAMBDA);
                }
            }
            lambdas.push(count / sum);
        }
    }
    lambdas
}
