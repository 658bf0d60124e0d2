//! Packed blocks, in each layout.
//!
//! An input is the layout, the columns and the rows, the length of the packed bytes, those bytes,
//! and what their frames decompress to. So mutations reach the streams, with no zstd in the way.

use sutler_blocks::{Layout, astc, bc1, bc4, bc6h, bc7, etc, packed};

/// Each with the length of its blocks.
const LAYOUTS: [(&Layout, usize); 12] = [
    (&bc1::LAYOUT, 8),
    (&bc1::BC2_LAYOUT, 16),
    (&bc1::BC3_LAYOUT, 16),
    (&bc4::LAYOUT, 8),
    (&bc4::BC5_LAYOUT, 16),
    (&bc6h::LAYOUT, 16),
    (&bc7::LAYOUT, 16),
    (&etc::RGB_LAYOUT, 8),
    (&etc::RGBA_LAYOUT, 16),
    (&etc::R11_LAYOUT, 8),
    (&etc::RG11_LAYOUT, 16),
    (&astc::LAYOUT, 16),
];
const SEED_SIDE: usize = 16;

pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let seed = |(index, (layout, block_len)): (u8, (&Layout, usize))| {
        // Blocks that repeat, as any that do not compress are stored plain.
        let row = Vec::from_iter((0..SEED_SIDE * block_len).map(|_| random.u8(..)));
        let mut blocks = row.repeat(SEED_SIDE);
        let (bytes, mut streams) = (packed::pack(layout, &blocks, SEED_SIDE), Vec::new());
        let record = |frames: &[u8], len: usize| {
            let own = zstd::bulk::decompress(frames, len).ok()?;
            streams.extend_from_slice(&own);
            Some(own)
        };
        packed::unpack(layout, &mut &bytes[..], SEED_SIDE, &mut blocks, record).unwrap();
        let side = SEED_SIDE as u8 - 1;
        [&[index, side, side][..], &(bytes.len() as u16).to_le_bytes(), &bytes, &streams].concat()
    };
    (0..).zip(LAYOUTS).map(seed).collect()
}

pub(super) fn run(input: &[u8]) -> bool {
    let [layout, columns, rows, low, high, ref rest @ ..] = *input else { return false };
    let len = u16::from_le_bytes([low, high]).into();
    let Some((mut bytes, mut streams)) = rest.split_at_checked(len) else { return false };
    let (layout, block_len) = LAYOUTS[usize::from(layout) % LAYOUTS.len()];
    let [columns, rows] = [columns, rows].map(|count| usize::from(count) + 1);
    let decompress = |_: &[u8], len: usize| streams.split_off(..len);
    packed::unpack(
        layout,
        &mut bytes,
        columns,
        &mut vec![0; columns * rows * block_len],
        decompress,
    )
    .is_some()
}
