//! Chooses the indices that share one symbol of a stream, by trying every symbol.

use fearless_simd::{Level, dispatch};

use crate::rate::ByteModel;

/// The symbol `high × N + low` with the least cost, and that cost. `errors` has the squared error of
/// each high half, and then of each low half.
pub(super) fn cheapest<const N: usize>(
    errors: &[[f32; N]; 2],
    model: &ByteModel,
    lambda: f32,
) -> (u8, f32) {
    let rows = model.table().as_chunks::<N>().0;
    // The bits of positive numbers are in their order, and the lowest are given to the symbol.
    let best = dispatch!(Level::new(), _ => {
        let mut best = [u32::MAX; N];
        for (high, (error, bits)) in errors[0].iter().zip(rows).enumerate() {
            for low in 0..N {
                let cost = error + errors[1][low] + lambda * bits[low];
                best[low] = best[low].min((cost.to_bits() & !0xff) | (high * N + low) as u32);
            }
        }
        best.into_iter().fold(u32::MAX, u32::min)
    });
    (best as u8, f32::from_bits(best))
}
