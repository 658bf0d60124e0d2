//! Fits a line to some channels of a block's pixels.

use std::array;

/// Two endpoints, and where each pixel lies between them.
pub(super) struct Line<const N: usize> {
    pub(super) ends: [[u8; N]; 2],
    /// From 0 at the first endpoint to `top` at the second.
    pub(super) levels: [u8; 16],
    pub(super) top: u8,
}

impl<const N: usize> Line<N> {
    /// Puts each pixel at the nearest of the even steps between two endpoints.
    pub(super) fn between(ends: [[u8; N]; 2], pixels: &[[u8; N]; 16], top: u8) -> Self {
        let [first, second] = ends.map(|end| end.map(f32::from));
        let axis = difference(second, first);
        let scale = f32::from(top) / dot(axis, axis).max(1.0);
        let level = |pixel: [u8; N]| {
            let along = dot(difference(pixel.map(f32::from), first), axis);
            ((along * scale + 0.5) as u8).min(top)
        };
        Self { ends, levels: pixels.map(level), top }
    }

    /// The same pixels, with its endpoints the other way round.
    pub(super) fn reversed(self) -> Self {
        let Self { ends: [first, second], levels, top } = self;
        Self { ends: [second, first], levels: levels.map(|level| top - level), top }
    }
}

/// The two ends of the pixels' principal axis.
pub(super) fn ends<const N: usize>(pixels: &[[u8; N]; 16]) -> [[u8; N]; 2] {
    let pixels = pixels.map(|pixel| pixel.map(f32::from));
    let mean: [f32; N] = array::from_fn(|c| pixels.iter().map(|it| it[c]).sum::<f32>() / 16.0);
    let offsets = pixels.map(|pixel| difference(pixel, mean));
    // Power iteration, from the pixel that is furthest from the mean.
    let further = |a, b| if dot(b, b) > dot(a, a) { b } else { a };
    let mut axis = offsets.into_iter().fold([0.0; N], further);
    for _ in 0..2 {
        let along = offsets.map(|offset| dot(offset, axis));
        axis = array::from_fn(|c| (0..16).map(|at| offsets[at][c] * along[at]).sum());
        let length = dot(axis, axis).sqrt().max(f32::MIN_POSITIVE);
        axis = axis.map(|part| part / length);
    }
    let along = offsets.map(|offset| dot(offset, axis));
    let extremes = [along.into_iter().fold(0.0, f32::min), along.into_iter().fold(0.0, f32::max)];
    extremes.map(|along| array::from_fn(|c| (mean[c] + axis[c] * along + 0.5) as u8))
}

/// The most that any channel changes from one end to the other.
pub(super) fn span([first, second]: [[u8; 3]; 2]) -> u8 {
    (0..3).fold(0, |most, c| most.max(first[c].abs_diff(second[c])))
}

/// A block's colours and its alphas.
pub(super) fn split(pixels: &[[u8; 4]; 16]) -> ([[u8; 3]; 16], [[u8; 1]; 16]) {
    (pixels.map(|[red, green, blue, _]| [red, green, blue]), pixels.map(|[.., alpha]| [alpha]))
}

fn difference<const N: usize>(a: [f32; N], b: [f32; N]) -> [f32; N] {
    array::from_fn(|c| a[c] - b[c])
}

fn dot<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    (0..N).map(|c| a[c] * b[c]).sum()
}
