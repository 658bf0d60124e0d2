//! Finds a block's class and fields.

use super::class::{CLASSES, Class, MODE_6, SOLID, level_position};
use super::fields::{Color, Fields, ONES, solid_block};
use super::partition::ANCHORS;

/// The number of a block's class and its fields, with the lesser endpoint of each subset first.
pub(super) fn parse(block: u128) -> Option<(usize, Fields)> {
    let mode = block.trailing_zeros();
    if mode == 5
        && let Some(color) = solid_color(block)
    {
        return Some((SOLID, Fields { endpoints: [[color; 2]; 2], ..Fields::default() }));
    }
    let mut number = (SOLID + 1..CLASSES.len()).find(|&number| CLASSES[number].mode == mode)?;
    if mode == 4 {
        // The index selection bit.
        number += (block >> 7 & 1) as usize;
    }
    let class = &CLASSES[number];
    let (mut fields, mut indices) = read(class, Reader(block >> (mode + 1)));
    let planes = 1 + usize::from(class.has_two_planes());
    for (plane, indices) in indices.iter_mut().enumerate().take(planes) {
        for subset in 0..class.subsets {
            let channels = fields.channels(class, plane);
            let [low, high] =
                fields.endpoints[subset].map(|it| (it & channels).wrapping_mul(ONES) >> 48);
            let when = u64::from(low > high).wrapping_neg();
            *indices ^= when & fields.index_mask(class, subset, plane);
            fields.swap_endpoints(class, subset, plane, when);
        }
    }
    if mode == 6 {
        number = MODE_6 + fewest_level_bits(indices[0]) - 2;
    }
    for (plane, indices) in indices.into_iter().enumerate().take(planes) {
        let (level_bits, index_bits) = (CLASSES[number].level_bits[plane], class.index_bits(plane));
        for pixel in 0..16 {
            // A level is the top bits of its index.
            let level =
                indices >> ((pixel + 1) * index_bits - level_bits) & ((1 << level_bits) - 1);
            fields.levels[plane] |= level << level_position(level_bits, pixel as usize);
        }
    }
    Some((number, fields))
}

/// The fields that follow the mode, but with each plane's indices in place of its levels.
fn read(class: &Class, mut block: Reader) -> (Fields, [u64; 2]) {
    let mut fields = Fields::default();
    if class.subsets == 2 {
        fields.partition = block.take(6) as u8;
    } else if class.has_two_planes() {
        fields.flags = block.take(2) as u8;
        block.take((class.mode == 4).into());
    }
    for channel in 0..4 {
        let bits = if channel == 3 { class.alpha_bits } else { class.color_bits };
        for endpoint in fields.endpoints[..class.subsets].as_flattened_mut() {
            *endpoint |= block.take(bits) << (16 * channel);
        }
    }
    fields.flags |= block.take(class.p_bits * class.subsets as u32) as u8;
    let with_zero = |indices: u64, bit: u32| indices + (indices >> bit << bit);
    let mut take_indices = |plane: usize| {
        let bits = class.index_bits(plane);
        with_zero(block.take(16 * bits - class.subsets as u32), bits - 1)
    };
    let mut indices = [0; 2];
    if class.has_two_planes() {
        fields.rotate();
        for plane in if class.index_bits(0) == 3 { [1, 0] } else { [0, 1] } {
            indices[plane] = take_indices(plane);
        }
    } else {
        indices[0] = take_indices(0);
    }
    if class.subsets == 2 {
        let anchor = u32::from(ANCHORS[usize::from(fields.partition)]);
        indices[0] = with_zero(indices[0], (anchor + 1) * class.index_bits(0) - 1);
    }
    (fields, indices)
}

/// The colour from which [`solid_block`] makes this block.
fn solid_color(block: u128) -> Option<Color> {
    let (mut reader, mut color) = (Reader(block >> 8), 0);
    for channel in 0..3 {
        let (low, high) = (reader.take(7), reader.take(7));
        color |= (low << 1 | (low ^ high ^ low >> 6) & 1) << (16 * channel);
    }
    color |= reader.take(8) << 48;
    (solid_block(color) == block).then_some(color)
}

/// The fewest bits of which each of these indices of 4 bits is a repetition.
fn fewest_level_bits(indices: u64) -> usize {
    let repeats = |bits: usize| (indices ^ indices >> bits) & ((0xf >> bits) * 0x1111 * ONES) == 0;
    (2..4).find(|&bits| repeats(bits)).unwrap_or(4)
}

struct Reader(u128);

impl Reader {
    fn take(&mut self, len: u32) -> u64 {
        let value = self.0 as u64 & ((1 << len) - 1);
        self.0 >>= len;
        value
    }
}
