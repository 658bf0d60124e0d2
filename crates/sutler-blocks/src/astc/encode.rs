//! An ASTC encoder that weighs each choice's error against its cost in the packed
//! [layout](super::LAYOUT).
//!
//! It uses every grid and range of weights, one plane or two, and the endpoint modes that store plain
//! values. It never uses partitions, whose blocks pack badly. For each block it estimates the cost of
//! every mode, encodes the best few, and compares them with reusing an earlier block's weights.

mod block;
mod catalog;
mod endpoints;
mod grid;
mod history;
mod lanes;
mod rates;
mod search;
mod sequence;
mod shortlist;
mod texels;
mod weights;

use crate::{Image, Options};
use catalog::Catalog;
use history::History;
use lanes::Signal;
use rates::Rates;
use search::Search;
use shortlist::Shortlist;
use texels::Texels;

/// Even with no optimising, the cheaper of two blocks that are as good is chosen.
const MIN_LAMBDA: f32 = 1.0 / 64.0;

/// What an image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Content {
    /// Colour, for an sRGB format.
    Srgb,
    /// Any other four channels. One channel takes least room as opaque grey.
    Linear,
    /// The x and y of normals, in red and green. They are stored as luminance and alpha, so a
    /// shader reads green and alpha.
    Normal,
}

/// Encodes an image as rows of blocks, each `block` pixels across and down.
///
/// A block that is wholly opaque or wholly clear stays exactly so. [`Options::max_loss`] has no effect.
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
    let mut shortlist = Shortlist::new(catalog, &texels);
    let mut history = History::new(texels.count(), columns);
    let (mut blocks, mut weights) = (Vec::with_capacity(16 * lambdas.len()), Signal::default());
    let may_reuse = options.lambda > 0.0;
    for (index, &lambda) in lambdas.iter().enumerate() {
        texels.read(image, index % columns, index / columns);
        let block =
            Search::new(catalog, &texels, &rates, lambda).best(&mut shortlist, &history, may_reuse);
        let bits = block.to_bits();
        blocks.extend(bits.to_le_bytes());
        let is_offered = |pattern: &block::Pattern| {
            may_reuse && pattern.channel.is_none() && pattern.mode.coarse_colors().is_none()
        };
        let fit = block.pattern.filter(is_offered).map(|it| it.fit(catalog, &texels, &mut weights));
        history.push(block, rates.add(&block, bits), fit.map(|fit| (&weights, fit)));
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
