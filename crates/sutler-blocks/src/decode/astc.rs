//! ASTC's profile of low dynamic range, as the Khronos Data Format Specification has it.

mod endpoints;
pub(crate) mod partitions;
pub(crate) mod sequence;
pub(crate) mod weights;

use endpoints::Endpoints;
use partitions::Partitions;
use sequence::Range;
use weights::Grid;

/// What an illegal block, or a part of one that has a high dynamic range, decodes to.
const ERROR_COLOR: [u8; 4] = [255, 0, 255, 255];
/// The most pixels in a block.
const MAX_PIXELS: usize = 12 * 12;
/// The most values that a block's endpoints may take.
const MAX_VALUES: usize = 18;

/// Decodes a block of `size` pixels across and down. An illegal block is magenta.
///
/// The bytes are exactly those of the `decode_unorm8` mode for a linear format. For an sRGB format
/// a GPU rounds in another way, and so can differ by 1.
pub fn astc(block: &[u8], size: [usize; 2], tile: &mut [[u8; 4]]) {
    let block = u128::from_le_bytes(block.try_into().expect("the block has 16 bytes"));
    let tile = &mut tile[..size[0] * size[1]];
    if bits(block, 0, 9) == 0x1fc {
        tile.fill(void_extent(block).unwrap_or(ERROR_COLOR));
    } else if decode(block, size, tile).is_none() {
        tile.fill(ERROR_COLOR);
    }
}

fn bits(block: u128, lowest: usize, count: usize) -> usize {
    (block >> lowest) as usize & ((1 << count) - 1)
}

/// The colour of a block that has only one.
fn void_extent(block: u128) -> Option<[u8; 4]> {
    let extent @ [left, right, top, bottom] = [12, 25, 38, 51].map(|at| bits(block, at, 13));
    let is_legal = extent == [0x1fff; 4] || left < right && top < bottom;
    // The lowest of these bits marks a high dynamic range, and the others are reserved.
    (is_legal && bits(block, 9, 3) == 0b110)
        .then(|| [72, 88, 104, 120].map(|at| bits(block, at, 8) as u8))
}

/// None if the block is illegal.
fn decode(block: u128, size: [usize; 2], tile: &mut [[u8; 4]]) -> Option<()> {
    let grid = Grid::of(block, size)?;
    let count = bits(block, 11, 2) + 1;
    // The weights fill the block from its end, and two fields of varying length lie below them.
    let mut end = 128 - grid.bit_len();
    let modes = endpoint_modes(block, count, &mut end);
    let mut second_plane = 0;
    if grid.is_dual_plane() {
        if count == 4 {
            return None;
        }
        end -= 2;
        second_plane = 0xffff << (16 * bits(block, end, 2));
    }

    let start = if count == 1 { 17 } else { 29 };
    let value_count = modes[..count].iter().map(|&mode| endpoints::value_count(mode)).sum();
    let mut values = [0; MAX_VALUES];
    let mut values = values.get_mut(..value_count)?;
    Range::for_colors(value_count, end.checked_sub(start)?)?.read_colors(block >> start, values);
    let mut pairs = [Endpoints::default(); 4];
    for (pair, &mode) in pairs.iter_mut().zip(&modes[..count]) {
        *pair = Endpoints::new(mode, values.split_off_mut(..endpoints::value_count(mode))?);
    }

    let mut weights = [[0; 2]; MAX_PIXELS];
    grid.infill(block, size, &mut weights);
    if count == 1 && second_plane == 0 {
        for (pixel, [weight, _]) in tile.iter_mut().zip(weights) {
            *pixel = endpoints::to_bytes(pairs[0].mix(weight));
        }
        return Some(());
    }
    let mut chosen = [0; MAX_PIXELS];
    if count > 1 {
        Partitions::new(bits(block, 13, 10), count).assign(size, &mut chosen);
    }
    for ((pixel, [first, second]), partition) in tile.iter_mut().zip(weights).zip(chosen) {
        let pair = pairs[usize::from(partition & 3)];
        *pixel =
            endpoints::to_bytes(pair.mix(first) & !second_plane | pair.mix(second) & second_plane);
    }
    Some(())
}

/// The endpoint mode of each partition. If they differ, some of their bits are taken from `end`.
fn endpoint_modes(block: u128, count: usize, end: &mut usize) -> [usize; 4] {
    if count == 1 {
        return [bits(block, 13, 4); 4];
    }
    let Some(class) = bits(block, 23, 2).checked_sub(1) else { return [bits(block, 25, 4); 4] };
    let extra = 3 * count - 4;
    *end -= extra;
    let field = bits(block, 25, 4) | bits(block, *end, extra) << 4;
    std::array::from_fn(|at| (class + (field >> at & 1)) << 2 | field >> (count + 2 * at) & 3)
}
