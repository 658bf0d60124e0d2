//! Vectors of 16 lanes, which hold either a block's pixels or as many candidates.
//!
//! Nothing here fuses a multiplication with an addition, so every processor rounds alike.

use std::ops::{Add, BitAnd, BitOr, Shl, Shr, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

/// Runs a closure's body with the best instruction set that the processor has. What it calls with
/// vectors must be `#[inline(always)]`.
macro_rules! vectorized {
    (|$simd:ident| $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use vectorized;

/// An `i32` or a vector of them, so that one formula serves a layout and the search for its symbols.
pub(crate) trait Integers:
    Copy
    + Add<Output = Self>
    + Add<i32, Output = Self>
    + Sub<Output = Self>
    + Sub<i32, Output = Self>
    + BitAnd<i32, Output = Self>
    + BitOr<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
}

impl Integers for i32 {}
impl<S: Simd> Integers for i32x16<S> {}

/// Each lane's own number.
#[inline(always)]
pub(crate) fn numbers<S: Simd>(simd: S) -> i32x16<S> {
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].simd_into(simd)
}

#[inline(always)]
pub(crate) fn floats<S: Simd>(values: i32x16<S>) -> f32x16<S> {
    values.to_float()
}

/// The nearest whole numbers from 0 to `max`.
#[inline(always)]
pub(crate) fn nearest<S: Simd>(values: f32x16<S>, max: f32) -> f32x16<S> {
    values.max(0.0).min(max).round_ties_even()
}

/// The first lane with the least value, and that value.
#[inline(always)]
pub(crate) fn least<S: Simd>(values: f32x16<S>) -> (usize, f32) {
    let value = values.reduce_min();
    (values.simd_eq(value).to_bitmask().trailing_zeros() as usize % 16, value)
}

/// Looks up the low byte of each lane.
#[inline(always)]
pub(crate) fn look_up<S: Simd>(table: &[f32; 256], bytes: i32x16<S>) -> f32x16<S> {
    let mut values = [0.0; 16];
    for (value, byte) in values.iter_mut().zip(bytes.to_array()) {
        *value = table[usize::from(byte as u8)];
    }
    values.simd_into(bytes.token())
}

/// Looks up digits of four bits in a table that is one number.
#[inline(always)]
pub(crate) fn digits<S: Simd>(table: u32, places: i32x16<S>) -> i32x16<S> {
    i32x16::splat(places.token(), table as i32) >> (places << 2) & 15
}
