//! Numbers and colours with a lane for each of 16 blocks.
//!
//! A function that uses them must be inlined into a [`kernel`] to get the wider instructions, so the
//! encoder has loops where closures would be usual.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

pub(super) const LANES: usize = 16;

pub(super) type Lanes<S> = f32x16<S>;
/// Red, green, blue and alpha.
pub(super) type Rgba<S> = [Lanes<S>; 4];

/// Compiles an expression as a function of its own, for an instruction set.
macro_rules! kernel {
    ($simd:expr, $body:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $body,
        )
    };
}
pub(super) use kernel;

/// An array with an item for each channel.
macro_rules! each {
    ($channel:ident => $item:expr) => {
        [
            {
                let $channel = 0;
                $item
            },
            {
                let $channel = 1;
                $item
            },
            {
                let $channel = 2;
                $item
            },
            {
                let $channel = 3;
                $item
            },
        ]
    };
}
pub(super) use each;

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

/// The nearest whole number, by an addition that leaves no room for a fraction.
#[inline(always)]
pub(super) fn round<S: Simd>(value: Lanes<S>) -> Lanes<S> {
    const BIAS: f32 = (3 << 22) as f32;
    value + BIAS - BIAS
}

/// Rounds down a multiple of 1/256.
#[inline(always)]
pub(super) fn floor<S: Simd>(value: Lanes<S>) -> Lanes<S> {
    round(value - 255.0 / 512.0)
}

#[inline(always)]
pub(super) fn clamp<S: Simd>(value: Lanes<S>, low: f32, high: f32) -> Lanes<S> {
    value.max(low).min(high)
}

/// 1 where `a` is less than `b`, and else 0.
#[inline(always)]
pub(super) fn is_less<S: Simd>(a: Lanes<S>, b: impl SimdInto<Lanes<S>, S>) -> Lanes<S> {
    a.simd_lt(b).select(splat(a.simd, 1.0), splat(a.simd, 0.0))
}

#[inline(always)]
pub(super) fn dot<S: Simd>(a: &Rgba<S>, b: &Rgba<S>) -> Lanes<S> {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

/// The entries for whole numbers, which wrap as bytes do.
#[inline(always)]
pub(super) fn look_up<S: Simd>(table: &[f32; 256], bytes: Lanes<S>) -> Lanes<S> {
    crate::s3tc::lanes::look_up(table, bytes.to_int())
}
