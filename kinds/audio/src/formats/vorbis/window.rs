//! The overlap of neighbouring blocks.

use std::f64::consts::FRAC_PI_2;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::aligned::Aligned;

/// A window's slope, going outwards from its middle: towards 1, and towards 0.
struct Slope {
    rising: Aligned,
    falling: Aligned,
}

impl Slope {
    /// `fade` is a power of two, up to 2048.
    fn of_len(fade: usize) -> &'static Self {
        static ALL: [OnceLock<Slope>; 12] = [const { OnceLock::new() }; 12];
        ALL[fade.ilog2() as usize].get_or_init(|| {
            let gain = |at: usize| {
                let angle = FRAC_PI_2 * (at as f64 + 0.5) / (2 * fade) as f64;
                (FRAC_PI_2 * angle.sin().powi(2)).sin() as f32
            };
            Self {
                rising: (fade..2 * fade).map(gain).collect(),
                falling: (0..fade).rev().map(gain).collect(),
            }
        })
    }

    /// Writes the frames on each side of the slope's middle.
    #[inline(always)]
    fn mix<S: Simd>(&self, simd: S, old: &[f32], new: &[f32], left: &mut [f32], right: &mut [f32]) {
        let lanes = S::f32s::LEN;
        let gains = self.rising.chunks_exact(lanes).zip(self.falling.chunks_exact(lanes));
        let inputs = old.chunks_exact(lanes).zip(new.rchunks_exact(lanes));
        let outputs = left.rchunks_exact_mut(lanes).zip(right.chunks_exact_mut(lanes));
        for (((rising, falling), (old, new)), (left, right)) in gains.zip(inputs).zip(outputs) {
            let rising = S::f32s::from_slice(simd, rising);
            let falling = S::f32s::from_slice(simd, falling);
            let old = S::f32s::from_slice(simd, old);
            let new = S::f32s::from_slice(simd, new).reverse();
            new.mul_sub(falling, old * rising).reverse().store_slice(left);
            (-old.mul_add(falling, new * rising)).store_slice(right);
        }
    }
}

/// Writes the frames between the middles of two blocks, from the first half of the earlier one's
/// transform and the second half of the later one's. They cross-fade over the shorter's length.
pub(super) fn overlap(old: &[f32], new: &[f32], out: &mut [f32]) {
    let fade = old.len().min(new.len());
    let (old_fading, old_alone) = old.split_at(fade);
    let (new_alone, new_fading) = new.split_at(new.len() - fade);
    let (before, rest) = out.split_at_mut(old_alone.len());
    let (left, rest) = rest.split_at_mut(fade);
    let (right, after) = rest.split_at_mut(fade);
    let slope = Slope::of_len(fade);
    dispatch!(Level::new(), simd => {
        mirror(old_alone, before);
        slope.mix(simd, old_fading, new_fading, left, right);
        mirror(new_alone, after);
    })
}

#[inline(always)]
fn mirror(values: &[f32], out: &mut [f32]) {
    for (out, value) in out.iter_mut().zip(values.iter().rev()) {
        *out = -value;
    }
}
