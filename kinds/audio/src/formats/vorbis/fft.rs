//! A complex FFT in Stockham's form, which needs no reordering.
//!
//! Complex numbers are stored in *groups*: a vector of real parts, and then one of imaginary parts.

use std::f64::consts::TAU;

use fearless_simd::prelude::*;

use super::aligned::Aligned;

/// The fewest points, which are four groups of the widest vectors.
pub(super) const MIN_POINTS: usize = 64;

/// One group.
#[derive(Clone, Copy)]
pub(super) struct Complex<S: Simd> {
    pub(super) re: S::f32s,
    pub(super) im: S::f32s,
}

impl<S: Simd> Complex<S> {
    pub(super) const LANES: usize = S::f32s::LEN;
    /// The floats in a group.
    pub(super) const LEN: usize = 2 * Self::LANES;

    #[inline(always)]
    pub(super) fn load(simd: S, floats: &[f32]) -> Self {
        let (re, im) = floats[..Self::LEN].split_at(Self::LANES);
        Self { re: S::f32s::from_slice(simd, re), im: S::f32s::from_slice(simd, im) }
    }

    #[inline(always)]
    pub(super) fn store(self, floats: &mut [f32]) {
        let (re, im) = floats[..Self::LEN].split_at_mut(Self::LANES);
        self.re.store_slice(re);
        self.im.store_slice(im);
    }

    #[inline(always)]
    pub(super) fn times(self, by: Self) -> Self {
        Self {
            re: self.re.mul_sub(by.re, self.im * by.im),
            im: self.re.mul_add(by.im, self.im * by.re),
        }
    }

    #[inline(always)]
    fn sum_and_difference(self, other: Self) -> (Self, Self) {
        (
            Self { re: self.re + other.re, im: self.im + other.im },
            Self { re: self.re - other.re, im: self.im - other.im },
        )
    }

    #[inline(always)]
    fn interleave(self, other: Self) -> (Self, Self) {
        let (re, im) = (self.re.interleave(other.re), self.im.interleave(other.im));
        (Self { re: re.0, im: im.0 }, Self { re: re.1, im: im.1 })
    }
}

/// One group of the numbers that turn clockwise by each lane's angle.
pub(super) fn rotations(lanes: usize, angle: impl Fn(usize) -> f64) -> Vec<f32> {
    let angles = (0..lanes).map(angle).collect::<Vec<_>>();
    let parts = angles.iter().map(|it| it.cos()).chain(angles.iter().map(|it| -it.sin()));
    parts.map(|part| part as f32).collect()
}

/// The twiddle factors of each radix-4 pass, for one number of points and one width of vector.
pub(super) struct Fft(Vec<Aligned>);

impl Fft {
    /// `points` is a power of two, and at least [`MIN_POINTS`].
    pub(super) fn new(points: usize, lanes: usize) -> Self {
        let pass = |stride: usize| {
            let factors = move |first: usize| {
                let angle = move |lane: usize| TAU * ((first + lane) / stride * stride) as f64;
                (1..4u8).flat_map(move |power| {
                    rotations(lanes, |lane| f64::from(power) * angle(lane) / points as f64)
                })
            };
            (0..points / 4).step_by(stride.max(lanes)).flat_map(factors).collect()
        };
        Self((0..points.ilog2() / 2).map(|index| pass(1 << (2 * index))).collect())
    }

    /// Returns the one of the two equally long buffers that has the transform of `values`.
    #[inline(always)]
    pub(super) fn run<'a, S: Simd>(
        &self,
        simd: S,
        mut values: &'a mut [f32],
        mut spare: &'a mut [f32],
    ) -> &'a [f32] {
        let mut stride = 1;
        for twiddles in &self.0 {
            radix_4(simd, stride, twiddles, values, spare);
            (values, spare, stride) = (spare, values, stride * 4);
        }
        let points = values.len() / 2;
        if stride < points {
            let (low, high) = values.split_at_mut(points);
            let len = Complex::<S>::LEN;
            for (low, high) in low.chunks_exact_mut(len).zip(high.chunks_exact_mut(len)) {
                let (a, b) = Complex::load(simd, low).sum_and_difference(Complex::load(simd, high));
                a.store(low);
                b.store(high);
            }
        }
        values
    }
}

/// Combines the four quarters of `input`, and writes `stride` points of each result in turn.
#[inline(always)]
fn radix_4<S: Simd>(simd: S, stride: usize, twiddles: &[f32], input: &[f32], output: &mut [f32]) {
    let (lanes, len) = (Complex::<S>::LANES, Complex::<S>::LEN);
    let quarter = input.len() / 4;
    let groups = |index: usize| input[index * quarter..][..quarter].chunks_exact(len);
    // A run is the groups that share their twiddle factors.
    let run = (stride / lanes).max(1);
    for (at, (((a, b), c), d)) in groups(0).zip(groups(1)).zip(groups(2)).zip(groups(3)).enumerate()
    {
        let row = at >> run.trailing_zeros();
        let twiddles = &twiddles[3 * len * row..][..3 * len];
        let (even_sum, even) = Complex::load(simd, a).sum_and_difference(Complex::load(simd, c));
        let (odd_sum, odd) = Complex::load(simd, b).sum_and_difference(Complex::load(simd, d));
        let (first, third) = even_sum.sum_and_difference(odd_sum);
        let second = Complex::<S> { re: even.re + odd.im, im: even.im - odd.re };
        let fourth = Complex::<S> { re: even.re - odd.im, im: even.im + odd.re };
        let results = [
            first,
            second.times(Complex::load(simd, twiddles)),
            third.times(Complex::load(simd, &twiddles[len..])),
            fourth.times(Complex::load(simd, &twiddles[2 * len..])),
        ];
        let output = &mut output[(3 * run * row + at) * len..];
        match stride {
            1 => store_by_ones(results, output),
            4 if lanes > 4 => store_by_fours(results, output),
            _ => store_groups(results, run, output),
        }
    }
}

#[inline(always)]
fn store_groups<S: Simd>(groups: [Complex<S>; 4], spacing: usize, output: &mut [f32]) {
    for (index, group) in groups.iter().enumerate() {
        group.store(&mut output[index * spacing * Complex::<S>::LEN..]);
    }
}

#[inline(always)]
fn store_by_ones<S: Simd>([a, b, c, d]: [Complex<S>; 4], output: &mut [f32]) {
    let (even, odd) = (a.interleave(c), b.interleave(d));
    let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
    store_groups([low.0, low.1, high.0, high.1], 1, output);
}

#[inline(always)]
fn store_by_fours<S: Simd>(results: [Complex<S>; 4], output: &mut [f32]) {
    let (lanes, len) = (Complex::<S>::LANES, Complex::<S>::LEN);
    let output = &mut output[..4 * len];
    for (index, result) in results.iter().enumerate() {
        for piece in 0..lanes / 4 {
            let point = 16 * piece + 4 * index;
            let at = point / lanes * len + point % lanes;
            output[at..][..4].copy_from_slice(&result.re.as_slice()[4 * piece..][..4]);
            output[at + lanes..][..4].copy_from_slice(&result.im.as_slice()[4 * piece..][..4]);
        }
    }
}
