//! The inverse MDCT and the overlap of neighbouring blocks.
//!
//! A block is its spectrum's DCT-IV, mirrored outwards to twice the length. The mirroring is left
//! to the overlap, so the doubled block is never stored.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::OnceLock;

use phastft::fft_f32_dit_with_planner_and_opts as fft;
use phastft::options::Options;
use phastft::planner::{Direction, PlannerDit32};

/// The tables for one spectrum length, shared by every decoder in the process.
pub(super) struct Transform {
    plan: PlannerDit32,
    options: Options,
    cosines: Vec<f32>,
    sines: Vec<f32>,
    /// The window's slope, going outwards from its middle: towards 1, and towards 0.
    rising: Vec<f32>,
    falling: Vec<f32>,
}

impl Transform {
    /// `len` is a power of two, up to 4096.
    pub(super) fn of_len(len: usize) -> &'static Self {
        static ALL: [OnceLock<Transform>; 13] = [const { OnceLock::new() }; 13];
        ALL[len.ilog2() as usize].get_or_init(|| {
            let half = len / 2;
            let angle = |at: usize| PI * (at as f64 + 0.125) / len as f64;
            let window = |at: usize| {
                (FRAC_PI_2 * (FRAC_PI_2 * (at as f64 + 0.5) / len as f64).sin().powi(2)).sin()
                    as f32
            };
            Self {
                plan: PlannerDit32::new(half),
                options: Options::guess_options(half),
                cosines: (0..half).map(|at| angle(at).cos() as f32).collect(),
                sines: (0..half).map(|at| angle(at).sin() as f32).collect(),
                rising: (half..len).map(window).collect(),
                falling: (0..half).rev().map(window).collect(),
            }
        })
    }

    /// The DCT-IV in place, as a complex FFT of half the length between two rotations.
    #[inline(always)]
    pub(super) fn run(&self, values: &mut [f32], scratch: &mut Vec<f32>) {
        let pairs = values.as_chunks_mut::<2>().0;
        let half = pairs.len();
        scratch.resize(scratch.len().max(2 * half), 0.0);
        let (real, imaginary) = scratch[..2 * half].split_at_mut(half);
        let (cosines, sines) = (&self.cosines[..half], &self.sines[..half]);
        for at in 0..half {
            let (re, im) = (pairs[at][0], pairs[half - 1 - at][1]);
            real[at] = re * cosines[at] + im * sines[at];
            imaginary[at] = im * cosines[at] - re * sines[at];
        }
        fft(real, imaginary, Direction::Forward, &self.plan, &self.options);
        for at in 0..half {
            let back = half - 1 - at;
            pairs[at] = [
                real[at] * cosines[at] + imaginary[at] * sines[at],
                real[back] * sines[back] - imaginary[back] * cosines[back],
            ];
        }
    }
}

/// Writes the frames between the middles of two blocks, from the first half of the earlier one's
/// transform and the second half of the later one's. They cross-fade over the shorter's length.
#[inline(always)]
pub(super) fn overlap(old: &[f32], new: &[f32], out: &mut [f32]) {
    let fade = old.len().min(new.len());
    let window = Transform::of_len(2 * fade);
    let (rising, falling) = (&window.rising[..fade], &window.falling[..fade]);
    let (old_fading, old_alone) = old.split_at(fade);
    let (new_alone, new_fading) = new.split_at(new.len() - fade);
    let (before, rest) = out.split_at_mut(old_alone.len());
    let (left, rest) = rest.split_at_mut(fade);
    let (right, after) = rest.split_at_mut(fade);

    for (out, old) in before.iter_mut().zip(old_alone.iter().rev()) {
        *out = -old;
    }
    let new_fading = &new_fading[..fade];
    for at in 0..fade {
        let (old, new) = (old_fading[at], new_fading[fade - 1 - at]);
        left[fade - 1 - at] = new * falling[at] - old * rising[at];
        right[at] = -(old * falling[at] + new * rising[at]);
    }
    for (out, new) in after.iter_mut().zip(new_alone.iter().rev()) {
        *out = -new;
    }
}
