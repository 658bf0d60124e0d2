//! Encodes 16 blocks of a row at once, one in each lane of a vector.
//!
//! Each class of the layout is tried, and each block keeps the one with the least squared error
//! plus lambda times its bits. The bits are those of the layout's own bytes, at costs that are
//! learnt from the blocks so far. Only exactly rounded arithmetic is used, in a fixed order, so
//! every instruction set gives the same blocks.

mod batch;
mod costs;
mod endpoints;
mod levels;
mod line;
mod shape;
mod trial;
mod vector;

use fearless_simd::{Level, Simd, dispatch};

use self::batch::Batch;
use self::costs::Costs;
use self::shape::Shape;
use self::trial::Trial;
use self::vector::{LANES, kernel, splat};
use super::class::CLASSES;
use super::layout::FIRST_PREDICTION;
use super::split::values_of;
use crate::{Image, Options};

/// The order in which classes are tried: those of one shape together, and the likelier first, as a
/// good result rules others out.
const ORDER: [usize; CLASSES.len()] = [0, 3, 1, 2, 8, 7, 9, 4, 6, 5];

/// Encodes an image's blocks, row by row. Alpha of 0 or 255 stays exact, and so does a block of one
/// colour if `lambda` is 0. It takes no notice of `max_loss`.
pub fn encode(image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    dispatch!(Level::new(), simd => encode_with(simd, image, options))
}

#[inline(always)]
pub(super) fn encode_with<S: Simd>(simd: S, image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
    let [columns, rows] = image.blocks();
    let mut blocks = Vec::with_capacity(columns * rows * 16);
    let (mut costs, mut above) = (Costs::new(), vec![FIRST_PREDICTION; columns]);
    for row in 0..rows {
        for (left, above) in (0..).step_by(LANES).zip(above.chunks_mut(LANES)) {
            let batch = Batch::load(simd, image, options, [left, row], above);
            let best = kernel!(simd, best_trial(&batch, &costs));
            for (lane, above) in above.iter_mut().enumerate() {
                let (class, fields) = best.fields(lane);
                blocks.extend(fields.to_block(&CLASSES[class]).to_le_bytes());
                if batch.has_lambda {
                    costs.learn(class, fields.flags, values_of(&CLASSES[class], &fields, above));
                }
            }
        }
    }
    blocks
}

#[inline(always)]
fn best_trial<S: Simd>(batch: &Batch<S>, costs: &Costs) -> Trial<S> {
    let mut shape = Shape::whole(batch);
    let whole = shape.first;
    let mut best = Trial::worst(batch.simd);
    for number in ORDER {
        let class = &CLASSES[number];
        let might_win = best.can_lose(batch, class, splat(batch.simd, 0.0));
        if !might_win || (class.mode == 7 && batch.is_opaque) {
            continue;
        }
        if class.has_two_planes() && shape.rotation.is_none() {
            shape = kernel!(batch.simd, Shape::of_two_planes(batch, &whole));
        } else if class.subsets == 2 && shape.partition.is_none() {
            shape = kernel!(batch.simd, Shape::of_two_subsets(batch, &whole));
        }
        if best.can_lose(batch, class, shape.hoped_error(class)) {
            best.try_class(batch, &shape, number, costs);
        }
    }
    best
}
