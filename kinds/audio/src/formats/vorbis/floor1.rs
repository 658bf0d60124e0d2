//! Floor 1: a spectrum's envelope as straight lines between posts, in decibels.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};

use super::bits::{Bits, width};
use super::codebook::Codebook;

const MAX_POSTS: usize = 65;
/// Lines are drawn in whole strides, which spares most of them a mispredicted loop.
pub(super) const STRIDE: usize = 16;

pub(super) struct Floor1 {
    partitions: Vec<Class>,
    multiplier: i32,
    /// Those after the two ends, in the order that packets give them.
    posts: Vec<Post>,
    /// The index and the position of every post but the first, from left to right.
    sorted: Vec<(usize, usize)>,
}

#[derive(Clone, Copy)]
struct Class {
    posts: usize,
    subclass_bits: usize,
    master_book: usize,
    books: [u16; 8],
}

struct Post {
    /// The nearest earlier posts on each side, which predict its height.
    left: u8,
    right: u8,
    /// How far it lies from one to the other, in 2⁻³² and rounded up.
    share: u32,
    /// The bits of it and of those two in [`Curve::drawn`].
    mask: u64,
}

/// One channel's floor in one packet.
pub(super) struct Curve {
    heights: [i32; MAX_POSTS],
    /// A bit for each of [`Floor1::sorted`].
    drawn: u64,
}

impl Default for Curve {
    fn default() -> Self {
        Self { heights: [0; MAX_POSTS], drawn: 0 }
    }
}

impl Floor1 {
    pub(super) fn parse(bits: &mut Bits<'_>, books: usize) -> Option<Self> {
        let class_of = (0..bits.read(5)?).map(|_| bits.read(4)).collect::<Option<Vec<_>>>()?;
        let classes = (0..class_of.iter().max().map_or(0, |last| last + 1)).map(|_| {
            let (posts, subclass_bits) = (bits.read(3)? + 1, bits.read(2)?);
            let master_book = if subclass_bits > 0 { bits.index(8, books)? } else { 0 };
            let mut class = Class { posts, subclass_bits, master_book, books: [0; 8] };
            for book in &mut class.books[..1 << subclass_bits] {
                // Posts with no book are 0. The setup's extra book gives that without a branch.
                *book = bits.index(8, books + 1)?.checked_sub(1).unwrap_or(books) as u16;
            }
            Some(class)
        });
        let classes = classes.collect::<Option<Vec<_>>>()?;
        let partitions: Vec<_> = class_of.iter().map(|&class| classes[class]).collect();

        let (multiplier, x_bits) = (bits.read(2)? as i32 + 1, bits.read(4)? as u32);
        let mut xs = vec![0, 1 << x_bits];
        for _ in 0..partitions.iter().map(|class| class.posts).sum() {
            xs.push(bits.read(x_bits).filter(|x| xs.len() < MAX_POSTS && !xs.contains(x))?);
        }
        let mut sorted: Vec<_> = xs.iter().copied().enumerate().skip(1).collect();
        sorted.sort_unstable_by_key(|&(_, x)| x);
        let bit = |at| sorted.iter().position(|it| it.0 == at).map_or(0, |rank| 1u64 << rank);
        let posts = xs.iter().enumerate().skip(2).map(|(at, &x)| {
            let left = (0..at).filter(|&other| xs[other] < x).max_by_key(|&other| xs[other])?;
            let right = (0..at).filter(|&other| xs[other] > x).min_by_key(|&other| xs[other])?;
            let share = (((x - xs[left]) as u64) << 32).div_ceil((xs[right] - xs[left]) as u64);
            let mask = bit(at) | bit(left) | bit(right);
            Some(Post { left: left as u8, right: right as u8, share: share as u32, mask })
        });
        Some(Self { partitions, multiplier, posts: posts.collect::<Option<_>>()?, sorted })
    }

    /// Returns `None` if the channel is silent.
    pub(super) fn read(
        &self,
        bits: &mut Bits<'_>,
        books: &[Codebook],
        curve: &mut Curve,
    ) -> Option<()> {
        let range = [256, 128, 86, 64][self.multiplier as usize - 1];
        dispatch!(Level::new(), _ => {
            // A copy of the reader can stay in registers.
            let mut local = *bits;
            let read = self.read_offsets(&mut local, books, range, &mut curve.heights);
            *bits = local;
            read?;
            self.resolve(range, curve);
            Some(())
        })
    }

    #[inline(always)]
    fn read_offsets(
        &self,
        bits: &mut Bits<'_>,
        books: &[Codebook],
        range: i32,
        offsets: &mut [i32],
    ) -> Option<()> {
        bits.flag()?.then_some(())?;
        let mut offsets = offsets.iter_mut();
        for _ in 0..2 {
            *offsets.next()? = bits.read(width(range as usize - 1))? as i32;
        }
        for class in &self.partitions {
            let mut choices =
                if class.subclass_bits > 0 { books[class.master_book].read(bits)? } else { 0 };
            for _ in 0..class.posts {
                let book = class.books[choices & ((1 << class.subclass_bits) - 1)];
                *offsets.next()? = books[usize::from(book)].read(bits)? as i32;
                choices >>= class.subclass_bits;
            }
        }
        Some(())
    }

    /// Turns each post's offset from the line between its neighbours into its height.
    #[inline(always)]
    fn resolve(&self, range: i32, curve: &mut Curve) {
        let heights = &mut curve.heights;
        // The right end is always drawn.
        let mut drawn = 1 << (self.sorted.len() - 1);
        for (post, at) in self.posts.iter().zip(2..MAX_POSTS) {
            let (left, right) = (heights[usize::from(post.left)], heights[usize::from(post.right)]);
            let step = ((u64::from(left.abs_diff(right)) * u64::from(post.share)) >> 32) as i32;
            let predicted = left + select_unpredictable(right < left, -step, step);
            let offset = heights[at];
            let (above, below) = (range - predicted, predicted);
            // Offsets alternate in sign until one side runs out of room.
            let alternating = predicted + (offset >> 1 ^ -(offset & 1));
            let one_sided = select_unpredictable(above > below, offset, range - 1 - offset);
            let alternates = offset < (2 * above.min(below)).max(1);
            heights[at] = select_unpredictable(alternates, alternating, one_sided).clamp(0, 255);
            drawn |= select_unpredictable(offset != 0, post.mask, 0);
        }
        curve.drawn = drawn;
    }

    /// Multiplies the spectrum, a whole number of strides, by the curve. `scratch` is at least one
    /// stride longer.
    pub(super) fn apply(&self, curve: &Curve, spectrum: &mut [f32], scratch: &mut [f32]) {
        let heights = bytemuck::cast_slice_mut(&mut scratch[..spectrum.len() + STRIDE]);
        dispatch!(Level::new(), simd => {
            self.draw(simd, curve, heights);
            let strides = spectrum.as_chunks_mut::<STRIDE>().0;
            for (lines, heights) in strides.iter_mut().zip(heights.as_chunks::<STRIDE>().0) {
                let gains = gains(i32x16::load_array_ref(simd, heights));
                (f32x16::load_array_ref(simd, lines) * gains).store_array(lines);
            }
        })
    }

    /// Sets all but the last stride of `heights`.
    #[inline(always)]
    fn draw<S: Simd>(&self, simd: S, curve: &Curve, heights: &mut [i32]) {
        let len = heights.len() - STRIDE;
        let height = |post: usize| (curve.heights[post] * self.multiplier).min(255);
        let lanes = f32x16::from_fn(simd, |lane| lane as f32);
        let (mut x0, mut y0, mut drawn) = (0, height(0), curve.drawn);
        while drawn != 0 && x0 < len {
            let (post, x1) = self.sorted[drawn.trailing_zeros() as usize];
            let y1 = height(post);
            // The specification's line divides whole numbers. Half added to the dividend keeps the
            // quotient further from a whole number than rounding can move it.
            let (rise, per_line) = ((y1 - y0) as f32, 1.0 / (x1 - x0) as i32 as f32);
            let mut dividends = lanes * rise + 0.5f32.copysign(rise);
            // Each line runs over into the next, which then draws over it.
            for stride in heights[x0..x1.min(len) + STRIDE - 1].as_chunks_mut::<STRIDE>().0 {
                ((dividends * per_line).to_int::<i32x16<S>>() + y0).store_array(stride);
                dividends += rise * STRIDE as f32;
            }
            (x0, y0, drawn) = (x1, y1, drawn & (drawn - 1));
        }
        heights[x0.min(len)..len].fill(y0);
    }
}

/// The gain of each height: 256 equal steps over 140 dB, up to 1.
#[inline(always)]
fn gains<S: Simd>(heights: i32x16<S>) -> f32x16<S> {
    /// The octaves in a step, in 2⁻²⁶.
    const STEP: i32 = 6_095_765;
    // The whole octaves go into a float's exponent, and a polynomial gives the power of the rest.
    let octaves = (heights - 255) * STEP;
    let rest = (octaves & ((1 << 26) - 1)).to_float::<f32x16<S>>() * (1.0 / (1 << 26) as f32);
    let mut power = rest * POWER_OF_TWO[0] + POWER_OF_TWO[1];
    for &coefficient in &POWER_OF_TWO[2..] {
        power = power.mul_add(rest, coefficient);
    }
    (power.bitcast::<i32x16<S>>() + (octaves >> 26 << 23)).bitcast()
}

/// 2ˣ from 0 to 1, highest power first.
const POWER_OF_TWO: [f32; 6] =
    [0.001_893_754, 0.008_949_59, 0.055_860_337, 0.240_141_82, 0.693_154_5, 0.999_999_9];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_line_has_the_heights_and_gains_of_the_specification() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let (end, len) = (rng.usize(1..=1 << 15).div_ceil(1 << rng.u32(..10)), 4096);
            let (partitions, posts) = (Vec::new(), Vec::new());
            let floor = Floor1 { partitions, multiplier: 1, posts, sorted: vec![(1, end)] };
            let curve = Curve { heights: [(); _].map(|()| rng.i32(0..256)), drawn: 1 };
            let mut spectrum = vec![1.0; len];
            floor.apply(&curve, &mut spectrum, &mut vec![0.0; len + STRIDE]);
            let [y0, y1, ..] = curve.heights;
            for (x, &gain) in spectrum.iter().enumerate() {
                let height = y0 + (y1 - y0) * x.min(end) as i32 / end as i32;
                let exact = 10f64.powf(f64::from(height - 255) * 7.0 / 256.0);
                assert!((f64::from(gain) / exact - 1.0).abs() < 2e-6, "{x} of {end}");
            }
        }
    }
}
