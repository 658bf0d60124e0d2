//! Finds the blocks that repeat earlier pixels, where repeating the earlier part is nearly free.

use crate::Image;

/// A distant repeat becomes a match in each of zstd's streams, so a shorter one saves nothing.
const MIN_RUN: usize = 4;

/// For each block, the first block whose part it should repeat, which may be itself. Only the bits
/// of a pixel that are in `mask` count.
pub(super) fn originals(image: &Image<'_>, mask: [u8; 4]) -> Vec<usize> {
    let ([columns, rows], mask) = (image.blocks(), u32::from_ne_bytes(mask));
    let pixels =
        |at: usize| image.block(at % columns, at / columns).map(|it| u32::from_ne_bytes(it) & mask);
    let is_whole =
        |at: usize| at % columns < image.width() / 4 && at / columns < image.height() / 4;
    let hashes: Vec<u32> = (0..columns * rows).map(|at| hash(pixels(at))).collect();

    let mut latest = vec![0; hashes.len().next_power_of_two().min(1 << 16)];
    let (mut originals, mut last_distance) = (Vec::with_capacity(hashes.len()), None);
    for (at, &hash) in hashes.iter().enumerate() {
        let slot = hash as usize & (latest.len() - 1);
        let earlier = std::mem::replace(&mut latest[slot], at);
        let starts_run = hashes[at..]
            .first_chunk::<MIN_RUN>()
            .is_some_and(|run| hashes[earlier..].starts_with(run));
        let repeats = |&distance: &usize| {
            (1..=at).contains(&distance)
                && hashes[at - distance] == hash
                && is_whole(at)
                && is_whole(at - distance)
                && pixels(at - distance) == pixels(at)
        };
        let distances = [last_distance, Some(1), Some(columns), starts_run.then_some(at - earlier)];
        last_distance = distances.into_iter().flatten().find(repeats);
        originals.push(last_distance.map_or(at, |distance| originals[at - distance]));
    }
    originals
}

fn hash(pixels: [u32; 16]) -> u32 {
    let mix = |hash: u64, &[low, high]: &[u32; 2]| {
        (hash.rotate_left(26) ^ (u64::from(high) << 32 | u64::from(low)))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    (pixels.as_chunks().0.iter().fold(0, mix) >> 32) as u32
}
