//! Floor 1: a spectrum's envelope as straight lines between posts, in decibels.

use std::hint::select_unpredictable;
use std::sync::LazyLock;

use super::bits::{Bits, width};
use super::codebook::Codebook;

const MAX_POSTS: usize = 65;
/// Lines are drawn in whole strides, which spares most of them a mispredicted loop.
const STRIDE: usize = 8;

/// The gain of each height: 256 equal steps over 140 dB.
static GAINS: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|height| 10f64.powf((height as f64 - 255.0) * 7.0 / 256.0) as f32)
});

pub(super) struct Floor1 {
    partitions: Vec<Class>,
    multiplier: i32,
    /// In the order that packets give them.
    posts: Vec<Post>,
    /// The posts from left to right.
    sorted: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Class {
    posts: usize,
    subclass_bits: usize,
    master_book: usize,
    books: [Option<u8>; 8],
}

struct Post {
    x: usize,
    /// The nearest earlier posts on each side, which predict its height.
    left: usize,
    right: usize,
}

/// One channel's floor in one packet.
pub(super) struct Curve {
    heights: [i32; MAX_POSTS],
    drawn: [bool; MAX_POSTS],
}

impl Default for Curve {
    fn default() -> Self {
        Self { heights: [0; MAX_POSTS], drawn: [false; MAX_POSTS] }
    }
}

impl Floor1 {
    pub(super) fn parse(bits: &mut Bits<'_>, books: usize) -> Option<Self> {
        let class_of = (0..bits.read(5)?).map(|_| bits.read(4)).collect::<Option<Vec<_>>>()?;
        let classes = (0..class_of.iter().max().map_or(0, |last| last + 1)).map(|_| {
            let (posts, subclass_bits) = (bits.read(3)? + 1, bits.read(2)?);
            let master_book = if subclass_bits > 0 { bits.index(8, books)? } else { 0 };
            let mut class = Class { posts, subclass_bits, master_book, books: [None; 8] };
            for book in &mut class.books[..1 << subclass_bits] {
                *book = (bits.index(8, books + 1)? as u8).checked_sub(1);
            }
            Some(class)
        });
        let classes = classes.collect::<Option<Vec<_>>>()?;
        let partitions: Vec<_> = class_of.iter().map(|&class| classes[class]).collect();

        let (multiplier, x_bits) = (bits.read(2)? as i32 + 1, bits.read(4)? as u32);
        let mut posts = Vec::from([0, 1 << x_bits].map(|x| Post { x, left: 0, right: 0 }));
        for _ in 0..partitions.iter().map(|class| class.posts).sum() {
            let x = bits.read(x_bits).filter(|&x| posts.iter().all(|post| post.x != x))?;
            let left =
                (0..posts.len()).filter(|&at| posts[at].x < x).max_by_key(|&at| posts[at].x)?;
            let right =
                (0..posts.len()).filter(|&at| posts[at].x > x).min_by_key(|&at| posts[at].x)?;
            posts.push(Post { x, left, right });
        }
        let mut sorted: Vec<_> = (0..posts.len()).collect();
        sorted.sort_unstable_by_key(|&at| posts[at].x);
        (posts.len() <= MAX_POSTS).then_some(Self { partitions, multiplier, posts, sorted })
    }

    /// Returns `None` if the channel is silent.
    pub(super) fn read(
        &self,
        bits: &mut Bits<'_>,
        books: &[Codebook],
        curve: &mut Curve,
    ) -> Option<()> {
        bits.flag()?.then_some(())?;
        let range = [256, 128, 86, 64][self.multiplier as usize - 1];
        let mut heights = curve.heights.iter_mut();
        for _ in 0..2 {
            *heights.next()? = bits.read(width(range as usize - 1))? as i32;
        }
        for class in &self.partitions {
            let mut choices =
                if class.subclass_bits > 0 { books[class.master_book].read(bits)? } else { 0 };
            for _ in 0..class.posts {
                *heights.next()? = match class.books[choices & ((1 << class.subclass_bits) - 1)] {
                    Some(book) => books[usize::from(book)].read(bits)? as i32,
                    None => 0,
                };
                choices >>= class.subclass_bits;
            }
        }
        self.resolve(range, curve);
        Some(())
    }

    /// Turns each post's offset from the line between its neighbours into its height.
    fn resolve(&self, range: i32, Curve { heights, drawn }: &mut Curve) {
        drawn[..2].fill(true);
        for (at, &Post { x, left, right }) in self.posts.iter().enumerate().skip(2) {
            let (x0, x1) = (self.posts[left].x, self.posts[right].x);
            let predicted = heights[left]
                + (heights[right] - heights[left]) * (x - x0) as i32 / (x1 - x0) as i32;
            let offset = heights[at];
            let (above, below) = (range - predicted, predicted);
            // Offsets alternate in sign until one side runs out of room.
            let alternating = predicted + (offset >> 1 ^ -(offset & 1));
            let one_sided = select_unpredictable(above > below, offset, range - 1 - offset);
            let alternates = offset < (2 * above.min(below)).max(1);
            heights[at] = select_unpredictable(alternates, alternating, one_sided).clamp(0, 255);
            drawn[at] = offset != 0;
            drawn[left] |= offset != 0;
            drawn[right] |= offset != 0;
        }
    }

    /// Multiplies the spectrum by the curve. `lines` is a scratch buffer.
    pub(super) fn apply(&self, curve: &Curve, spectrum: &mut [f32], lines: &mut Vec<f32>) {
        // Which posts are drawn is unpredictable, so they are listed without a branch.
        let (mut posts, mut count) = ([0; MAX_POSTS], 0);
        for &post in &self.sorted[1..] {
            posts[count] = post as u8;
            count += usize::from(curve.drawn[post]);
        }
        lines.resize(lines.len().max(spectrum.len() + STRIDE), 0.0);

        let gains = &*GAINS;
        let height = |post: usize| i64::from((curve.heights[post] * self.multiplier).min(255));
        let (mut x0, mut y0) = (0, height(0));
        for post in posts[..count].iter().map(|&post| usize::from(post)) {
            let (x1, y1) = (self.posts[post].x, height(post));
            // In 32.32 fixed point. With the slope rounded up, and a falling line started just
            // under the next step, this is exactly the specification's integer line.
            let slope = ((y1 - y0).unsigned_abs() << 32).div_ceil((x1 - x0) as u64) as i64;
            let falls = (y1 - y0) >> 63;
            let (mut y, slope) = (y0 << 32 | (falls & 0xffff_ffff), (slope ^ falls) - falls);
            let end = x1.min(spectrum.len());
            // Each line runs over into the next, which then draws over it.
            for stride in lines[x0..end + STRIDE - 1].as_chunks_mut::<STRIDE>().0 {
                for gain in stride {
                    *gain = gains[usize::from((y >> 32) as u8)];
                    y += slope;
                }
            }
            (x0, y0) = (end, y1);
        }
        lines[x0..spectrum.len()].fill(gains[y0 as usize]);
        for (line, gain) in spectrum.iter_mut().zip(lines.iter()) {
            *line *= gain;
        }
    }
}
