//! The inverse MDCT.
//!
//! A block is its spectrum's DCT-IV, mirrored outwards to twice the length. The mirroring is left
//! to the overlap, so the doubled block is never stored.

use std::f64::consts::PI;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::aligned::Aligned;
use super::fft::{self, Complex, Fft};

/// The tables for one spectrum length, shared by every decoder in the process.
pub(super) enum Transform {
    /// A complex FFT of half the length, between two rotations. The tables suit one level's vectors.
    Fast { level: Level, fft: Fft, rotations: Aligned },
    /// The wave of each line, for blocks that are shorter than any common encoder's.
    Direct(Aligned),
}

impl Transform {
    /// `len` is a power of two, up to 4096.
    pub(super) fn of_len(len: usize) -> &'static Self {
        static ALL: [OnceLock<Transform>; 13] = [const { OnceLock::new() }; 13];
        ALL[len.ilog2() as usize].get_or_init(|| Self::new(len, Level::new()))
    }

    fn new(len: usize, level: Level) -> Self {
        let points = len / 2;
        if points < fft::MIN_POINTS {
            let waves = (0..len * len).map(|at| wave(at / len, at % len, len) as f32);
            return Self::Direct(waves.collect());
        }
        let lanes = dispatch!(level, simd => lanes_of(simd));
        let rotations = (0..points).step_by(lanes).flat_map(|first| {
            fft::rotations(lanes, |lane| PI * ((first + lane) as f64 + 0.125) / len as f64)
        });
        Self::Fast { level, fft: Fft::new(points, lanes), rotations: rotations.collect() }
    }

    /// The DCT-IV in place. `scratch` is at least twice as long as `values`.
    pub(super) fn run(&self, values: &mut [f32], scratch: &mut [f32]) {
        let (points, spare) = scratch[..2 * values.len()].split_at_mut(values.len());
        match self {
            Self::Fast { level, fft, rotations } => dispatch!(*level, simd => {
                rotate_in(simd, values, rotations, points);
                rotate_out(simd, fft.run(simd, points, spare), rotations, values);
            }),
            Self::Direct(waves) => {
                spare.fill(0.0);
                for (line, wave) in values.iter().zip(waves.chunks_exact(values.len())) {
                    for (sum, wave) in spare.iter_mut().zip(wave) {
                        *sum += line * wave;
                    }
                }
                values.copy_from_slice(spare);
            }
        }
    }
}

fn lanes_of<S: Simd>(_: S) -> usize {
    Complex::<S>::LANES
}

fn wave(line: usize, at: usize, len: usize) -> f64 {
    (PI * (line as f64 + 0.5) * (at as f64 + 0.5) / len as f64).cos()
}

/// A point's real part is an even line from the start, and its other part an odd one from the end.
#[inline(always)]
fn rotate_in<S: Simd>(simd: S, lines: &[f32], rotations: &[f32], points: &mut [f32]) {
    let len = Complex::<S>::LEN;
    let inputs = lines.chunks_exact(len).zip(lines.rchunks_exact(len));
    let outputs = points.chunks_exact_mut(len).zip(rotations.chunks_exact(len));
    for ((front, back), (group, rotation)) in inputs.zip(outputs) {
        let (front, back) = (Complex::load(simd, front), Complex::load(simd, back));
        let (re, im) = (front.re.unzip_low(front.im), back.re.unzip_high(back.im).reverse());
        Complex::<S> { re, im }.times(Complex::load(simd, rotation)).store(group);
    }
}

/// Lays the points out as [`rotate_in`] found them.
#[inline(always)]
fn rotate_out<S: Simd>(simd: S, points: &[f32], rotations: &[f32], values: &mut [f32]) {
    let len = Complex::<S>::LEN;
    let groups = points.chunks_exact(len).zip(rotations.chunks_exact(len));
    for ((front, back), pairs) in groups.clone().zip(groups.rev()).zip(values.chunks_exact_mut(len))
    {
        let even = Complex::load(simd, front.0).times(Complex::load(simd, front.1)).re;
        let odd = -Complex::load(simd, back.0).times(Complex::load(simd, back.1)).im;
        let (re, im) = even.interleave(odd.reverse());
        Complex::<S> { re, im }.store(pairs);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_and_width_of_vector_gives_the_sum_of_the_waves() {
        let mut levels = vec![Level::new(), Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
        levels.dedup_by_key(|level| dispatch!(*level, simd => lanes_of(simd)));
        let mut rng = fastrand::Rng::with_seed(1);
        for len in (5..=12).map(|power| 1 << power) {
            let lines = Vec::from_iter((0..len).map(|_| rng.f32() - 0.5));
            for &level in &levels {
                let mut values = lines.clone();
                Transform::new(len, level).run(&mut values, &mut vec![0.0; 2 * len]);
                for at in (0..40).map(|_| rng.usize(..len)) {
                    let waves = (0..len).map(|line| f64::from(lines[line]) * wave(line, at, len));
                    let error = f64::from(values[at]) - waves.sum::<f64>();
                    assert!(error.abs() < 1e-4, "{at} of {len} with {level:?}");
                }
            }
        }
    }
}
