//! A block's fields, and how they are written as a block.
//!
//! All of it is inlined, so that it has no branches where the class is a constant.

use super::class::{Class, level_position};
use super::partition::{self, ANCHORS};
use crate::s3tc::transpose;

/// Red, green, blue and alpha, each in the low byte of 16 bits, so that they add without carrying.
pub(super) type Color = u64;
/// 1 in each channel.
pub(super) const ONES: Color = 0x0001_0001_0001_0001;
pub(super) const ALL: Color = 0xff * ONES;

/// A block of a known class. Unlike in a block, channels are never rotated, and a subset's
/// endpoints may be in either order.
#[derive(Clone, Copy, Default)]
pub(super) struct Fields {
    /// The p-bits or the rotation.
    pub(super) flags: u8,
    pub(super) partition: u8,
    /// The two of each subset. A solid block has its colour in both.
    pub(super) endpoints: [[Color; 2]; 2],
    /// Those of each plane, as the layout stores them.
    pub(super) levels: [u64; 2],
}

impl Fields {
    /// Fields that are too wide for the class give some other block.
    #[inline(always)]
    pub(super) fn to_block(mut self, class: &Class) -> u128 {
        if class.is_solid() {
            return solid_block(self.endpoints[0][0]);
        }
        let mut indices = self.anchored_indices(class, 0);
        let mut block = Writer { bits: 1 << class.mode, len: class.mode + 1 };
        let mut index_len = 16 * class.index_bits(0) - class.subsets as u32;
        if class.subsets == 2 {
            block.put(self.partition.into(), 6);
        }
        let mut last = 0;
        if class.has_two_planes() {
            last = self.anchored_indices(class, 1);
            self.rotate();
            block.put((self.flags % 4).into(), 2);
            // The narrower indices are stored first.
            if class.index_bits(0) == 3 {
                (indices, last, index_len) = (last, indices, 31);
            }
            if class.mode == 4 {
                block.put((class.index_bits(0) == 3).into(), 1);
            }
        }
        self.put_endpoints(class, &mut block);
        if class.p_bits > 0 {
            block.put(self.flags.into(), class.p_bits * class.subsets as u32);
        }
        block.put(indices, index_len);
        if class.has_two_planes() {
            block.put(last, 128 - block.len);
        }
        block.bits
    }

    #[inline(always)]
    fn put_endpoints(&self, class: &Class, block: &mut Writer) {
        let bits = class.color_bits;
        let [[a, b], [c, d]] = self.endpoints;
        let (first, second) = (a | b << bits, c | d << bits);
        let (mut colors, len) = (0, 2 * bits * class.subsets as u32);
        // The last channel of two subsets may not fit in a word.
        for channel in 0..2 {
            colors |= pairs(class, [first, second], channel) << (channel * len);
        }
        block.put(colors, 2 * len);
        block.put(pairs(class, [first, second], 2), len);
        if class.alpha_bits > 0 {
            for [low, high] in &self.endpoints[..class.subsets] {
                block.put(low >> 48 | high >> 48 << class.alpha_bits, 2 * class.alpha_bits);
            }
        }
    }

    /// A plane's indices without the top bits of its anchors. Where one of those is set, it first
    /// reverses the subset.
    #[inline(always)]
    fn anchored_indices(&mut self, class: &Class, plane: usize) -> u64 {
        let bits = class.index_bits(plane);
        let mut indices = indices(self.levels[plane], class.level_bits[plane], bits);
        let tops =
            [bits - 1, (u32::from(ANCHORS[usize::from(self.partition % 64)]) + 1) * bits - 1];
        for (subset, &top) in tops[..class.subsets].iter().enumerate() {
            let when = (indices >> top & 1).wrapping_neg();
            indices ^= when & self.index_mask(class, subset, plane);
            self.swap_endpoints(class, subset, plane, when);
        }
        let without = |indices: u64, bit: u32| indices - ((indices >> bit >> 1) << bit);
        if class.subsets == 2 {
            indices = without(indices, tops[1]);
        }
        without(indices, tops[0])
    }

    /// Applies the rotation to the endpoints, or undoes it.
    #[inline(always)]
    pub(super) fn rotate(&mut self) {
        let shift = rotated_shift(self.flags);
        for color in &mut self.endpoints[0] {
            let change = (*color >> shift ^ *color >> 48) & 0xff;
            *color ^= change << shift ^ change << 48;
        }
    }

    /// The bits of a subset's indices.
    #[inline(always)]
    pub(super) fn index_mask(&self, class: &Class, subset: usize, plane: usize) -> u64 {
        let bits = class.index_bits(plane);
        let second =
            if class.subsets == 2 { partition::index_mask(self.partition, bits) } else { 0 };
        if subset == 0 { u64::MAX >> (64 - 16 * bits) ^ second } else { second }
    }

    /// The channels that a plane's indices are for.
    #[inline(always)]
    pub(super) fn channels(&self, class: &Class, plane: usize) -> Color {
        let second = if class.has_two_planes() { 0xff << rotated_shift(self.flags) } else { 0 };
        if plane == 0 { ALL ^ second } else { second }
    }

    /// Swaps a subset's endpoints in one plane if `when` is all ones, and not if it is 0.
    #[inline(always)]
    pub(super) fn swap_endpoints(&mut self, class: &Class, subset: usize, plane: usize, when: u64) {
        let [low, high] = self.endpoints[subset];
        let change = (low ^ high) & when & self.channels(class, plane);
        self.endpoints[subset] = [low ^ change, high ^ change];
        if class.p_bits == 2 {
            let differ = (self.flags ^ self.flags >> 1) & when as u8 & 1 << (2 * subset);
            self.flags ^= differ * 3;
        }
    }
}

/// One channel of every endpoint, from each subset's two.
#[inline(always)]
fn pairs(class: &Class, [first, second]: [Color; 2], channel: u32) -> u64 {
    let (first, second) = (first >> (16 * channel) & 0xffff, second >> (16 * channel) & 0xffff);
    if class.subsets == 2 { first | second << (2 * class.color_bits) } else { first }
}

/// Where the channel is that a rotation swaps with alpha.
#[inline(always)]
fn rotated_shift(rotation: u8) -> u32 {
    (u32::from(rotation) + 3) % 4 * 16
}

/// The block of mode 5 that gives exactly this colour, a third of the way between its endpoints.
#[inline(always)]
pub(super) fn solid_block(color: Color) -> u128 {
    const COLOR_INDICES: u64 = 0x2aaa_aaab;
    let (low, is_odd, is_bright) = (color >> 1 & (0x7f * ONES), color & ONES, color >> 7 & ONES);
    // An endpoint of 7 bits stands for an odd value if it is bright, and else for an even one.
    let pairs = low | (low + is_odd - is_bright) << 7;
    let colors = pairs & 0x3fff | pairs >> 2 & 0x3fff << 14 | pairs >> 4 & 0x3fff << 28;
    let mut block = Writer { bits: 1 << 5, len: 8 };
    block.put(colors, 42);
    block.put((color >> 48) * 0x101, 16);
    block.put(COLOR_INDICES, 31);
    block.bits
}

/// The 16 indices, row by row, for which a plane's levels stand.
#[inline(always)]
fn indices(levels: u64, level_bits: u32, index_bits: u32) -> u64 {
    match (level_bits, index_bits) {
        (2, 2) => transpose(levels as u32).into(),
        (2, _) => {
            let square = |at: u32| u64::from(SQUARES[usize::from((levels >> (8 * at)) as u8)]);
            square(0) | square(1) << 8 | square(2) << 32 | square(3) << 40
        }
        (3, 3) => {
            let close = |bits: u64, shift: u32, mask: u64| bits & mask | (bits & !mask) >> shift;
            let rows = close(close(levels, 1, 0x0f0f * ONES), 2, ALL);
            close(close(rows, 4, 0xffff_0000_ffff), 8, 0xffff_ffff)
        }
        (3, _) => levels << 1 | levels >> 2 & (0x1111 * ONES),
        _ => levels,
    }
}

/// For each square of four levels, the first two rows of indices of 4 bits, with it on their left.
static SQUARES: [u32; 256] = {
    let (mut squares, mut at) = ([0; 256], 0);
    while at < 256 * 8 {
        let (byte, pixel) = (at / 8, at % 8);
        squares[byte] |= ((byte as u32 >> level_position(2, pixel) & 3) * 5) << (4 * pixel);
        at += 1;
    }
    squares
};

struct Writer {
    bits: u128,
    len: u32,
}

impl Writer {
    #[inline(always)]
    fn put(&mut self, value: u64, len: u32) {
        self.bits |= u128::from(value) << self.len;
        self.len += len;
    }
}
