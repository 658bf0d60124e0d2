//! A separable filter of eight taps: a sinc under a Kaiser window.
//!
//! It is sharper than a box and lets through less aliasing. Each result is clamped to the range of
//! its four nearest sources, so an edge gets no halo.

use std::array;
use std::f64::consts::PI;

use super::{Rows, Texel, half};

const TAPS: usize = 8;
/// The most taps that lie past either end of a side.
const PADDING: usize = TAPS / 2;
/// Half of the window's width, in pixels of the smaller level.
const RADIUS: f64 = 2.0;
/// The window's shape. A larger value gives smaller negative lobes, and more blur.
const BETA: f64 = 4.0;
/// Weighted colour is unreliable where the negative lobes leave less than this share of its weight.
const MIN_WEIGHT_LEFT: f32 = 0.75;

/// What lies past an image's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The edge's pixels.
    Clamp,
    /// The image again.
    Repeat,
    /// The image again, flipped.
    Mirror,
}

impl Edge {
    /// The pixel that shows at `index` along a side that has been padded.
    fn source(self, index: usize, len: usize) -> usize {
        let (at, len) = (index as isize - PADDING as isize, len as isize);
        (match self {
            Self::Clamp => at.clamp(0, len - 1),
            Self::Repeat => at.rem_euclid(len),
            Self::Mirror => at.rem_euclid(2 * len).min((-1 - at).rem_euclid(2 * len)),
        }) as usize
    }
}

/// The filter, for one sort of image.
#[derive(Clone, Copy, Debug)]
pub struct Kaiser {
    /// What it reads past the edges.
    pub edge: Edge,
    /// Whether the colours have been multiplied by alpha.
    pub is_weighted: bool,
}

impl Kaiser {
    /// Halves a level of this width and height.
    pub fn halve(self, rows: &mut dyn Rows, [width, height]: [usize; 2]) {
        let (across, down) = (Side::new(width), Side::new(height));
        let mut padded = vec![[0.0; 4]; width + 2 * PADDING];
        let mut result = vec![[0.0; 4]; half(width)];
        // The latest rows that have been halved across, each at its padded index modulo `TAPS`.
        let mut ring: [Vec<Texel>; TAPS] = array::from_fn(|_| result.clone());
        let mut next = 0;
        for y in 0..half(height) {
            let (first, weights) = down.taps(y);
            for index in next.max(first)..first + TAPS {
                rows.read(self.edge.source(index, height), &mut padded[PADDING..][..width]);
                for pad in (0..PADDING).chain(PADDING + width..padded.len()) {
                    padded[pad] = padded[PADDING + self.edge.source(pad, width)];
                }
                for (x, texel) in ring[index % TAPS].iter_mut().enumerate() {
                    let (first, weights) = across.taps(x);
                    let sources = padded[first..].first_chunk().expect("the row is padded");
                    *texel = self.apply(sources, weights);
                }
            }
            next = first + TAPS;
            let lines: [_; TAPS] = array::from_fn(|tap| &ring[(first + tap) % TAPS][..half(width)]);
            for (x, texel) in result.iter_mut().enumerate() {
                *texel = self.apply(&array::from_fn(|tap| lines[tap][x]), weights);
            }
            rows.write(y, &mut result);
        }
    }

    #[inline(always)]
    fn apply(self, sources: &[Texel; TAPS], weights: &[f32; TAPS]) -> Texel {
        // Unlike `f32::min` and `f32::max`, these are one vector instruction each.
        let min = |a: Texel, b: Texel| array::from_fn(|i| if a[i] < b[i] { a[i] } else { b[i] });
        let max = |a: Texel, b: Texel| array::from_fn(|i| if a[i] > b[i] { a[i] } else { b[i] });
        let add = |a: Texel, b: Texel| array::from_fn(|i| a[i] + b[i]);
        let term = |tap: usize| array::from_fn(|i| sources[tap][i] * weights[tap]);
        let inner: Texel = add(add(term(2), term(5)), add(term(3), term(4)));
        let outer = add(add(term(0), term(7)), add(term(1), term(6)));
        let [_, _, a, b, c, d, _, _] = *sources;
        let (low, high) = (min(min(a, b), min(c, d)), max(max(a, b), max(c, d)));
        let sum: Texel = min(max(add(inner, outer), low), high);
        if self.is_weighted && sum[3] < MIN_WEIGHT_LEFT * inner[3] {
            // Dividing by what is left would give a colour that none of the sources has.
            let scale = sum[3] / inner[3];
            return array::from_fn(|i| inner[i] * scale);
        }
        sum
    }
}

/// The weights along one side.
struct Side {
    len: usize,
    /// For each pixel of the smaller level or, if the side is even, for all of them.
    weights: Vec<[f32; TAPS]>,
}

impl Side {
    fn new(len: usize) -> Self {
        let mut side = Self { len, weights: Vec::new() };
        let scale = (len as f64 / half(len) as f64).max(2.0);
        for index in 0..if len.is_multiple_of(2) { 1 } else { half(len) } {
            let centre = (index as f64 + 0.5) * len as f64 / half(len) as f64;
            let first = side.first_tap(index) as f64 - PADDING as f64 + 0.5;
            let weights: [_; TAPS] =
                array::from_fn(|tap| kernel((first + tap as f64 - centre) / scale));
            let sum: f64 = weights.iter().sum();
            side.weights.push(weights.map(|weight| (weight / sum) as f32));
        }
        side
    }

    /// The padded index of a pixel's first source. Its centre lies between the middle two.
    #[inline(always)]
    fn first_tap(&self, index: usize) -> usize {
        // Along an odd side the centres drift by one source pixel from end to end.
        let has_drifted = self.len % 2 == 1 && 2 * index + 1 >= self.len / 2;
        if self.len == 1 { 1 } else { 2 * index + 1 + usize::from(has_drifted) }
    }

    #[inline(always)]
    fn taps(&self, index: usize) -> (usize, &[f32; TAPS]) {
        (self.first_tap(index), &self.weights[index.min(self.weights.len() - 1)])
    }
}

/// `x` is in pixels of the smaller level.
fn kernel(x: f64) -> f64 {
    // Power series, as the library's sine differs between systems.
    let series = |ratio: &dyn Fn(f64) -> f64| {
        let next = |(sum, term): (f64, f64), k: u8| (sum + term, term * ratio(k.into()));
        (1..24).fold((0.0, 1.0), next).0
    };
    let sinc = series(&|k| -(PI * x) * (PI * x) / (2.0 * k * (2.0 * k + 1.0)));
    let squared = BETA * BETA * (1.0 - (x / RADIUS) * (x / RADIUS));
    let bessel = series(&|k| squared / (4.0 * k * k));
    if x.abs() < RADIUS { sinc * bessel } else { 0.0 }
}
