//! Chooses the indices that share one symbol of a stream, by trying every symbol.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, u32x8};

use crate::rate::ByteModel;

/// The symbol `high × N + low` with the least cost, and that cost. `errors` has the squared error
/// of each high half, and then of each low half. `N` is 8 or 16.
pub(super) fn cheapest<const N: usize>(
    errors: &[[f32; N]; 2],
    model: &ByteModel,
    lambda: f32,
) -> (u8, f32) {
    dispatch!(Level::new(), simd => search(simd, errors, model, lambda))
}

#[inline(always)]
fn search<S: Simd, const N: usize>(
    simd: S,
    [high, low]: &[[f32; N]; 2],
    model: &ByteModel,
    lambda: f32,
) -> (u8, f32) {
    let lanes = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
    let mut best = u32x8::splat(simd, u32::MAX);
    for (at, bits) in model.table()[..N * N].as_chunks().0.iter().enumerate() {
        let errors = f32x8::from_slice(simd, &low[8 * at % N..][..8]) + high[8 * at / N];
        let costs: u32x8<S> = (errors + f32x8::load_array_ref(simd, bits) * lambda).bitcast();
        // The bits of positive numbers are in their order, and the lowest are given to the symbol.
        best = best.min((costs & !0xff) | (lanes + 8 * at as u32));
    }
    let best = best.reduce_min();
    (best as u8, f32::from_bits(best))
}
