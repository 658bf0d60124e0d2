//! Every layout is exact for any bytes, and safe with damaged ones.

use fastrand::Rng;
use sutler_blocks::{Layout, astc, bc1, bc4, bc6h, bc7, etc, packed};

/// Each with the bytes in its block.
const LAYOUTS: [(&Layout, usize); 12] = [
    (&astc::LAYOUT, 16),
    (&bc1::LAYOUT, 8),
    (&bc1::BC2_LAYOUT, 16),
    (&bc1::BC3_LAYOUT, 16),
    (&bc4::LAYOUT, 8),
    (&bc4::BC5_LAYOUT, 16),
    (&bc6h::LAYOUT, 16),
    (&bc7::LAYOUT, 16),
    (&etc::R11_LAYOUT, 8),
    (&etc::RG11_LAYOUT, 16),
    (&etc::RGB_LAYOUT, 8),
    (&etc::RGBA_LAYOUT, 16),
];

/// Random blocks, among enough repeats and near repeats that they are worth splitting.
fn blocks(random: &mut Rng, block_len: usize, columns: usize, rows: usize) -> Vec<u8> {
    let (mut blocks, noise) = (Vec::new(), random.u8(..60));
    for at in 0..columns * rows {
        let distance = [1, columns, random.usize(1..9 * columns)][random.usize(..3)];
        match at.checked_sub(distance).filter(|_| random.u8(..100) >= noise) {
            Some(earlier) => {
                blocks.extend_from_within(earlier * block_len..(earlier + 1) * block_len)
            }
            None if random.u8(..8) == 0 => {
                blocks.resize(blocks.len() + block_len, [0, 255][at % 2])
            }
            None => blocks.extend((0..block_len).map(|_| random.u8(..))),
        }
        if random.u8(..4) == 0 {
            blocks[at * block_len + random.usize(..block_len)] ^= 1 << random.u8(..8);
        }
    }
    blocks
}

fn decompress(frame: &[u8], into: &mut [u8]) -> bool {
    zstd_safe::decompress(into, frame) == Ok(into.len())
}

fn unpack(
    layout: &Layout,
    mut bytes: &[u8],
    columns: usize,
    mut blocks: Vec<u8>,
    mut decompress: impl FnMut(&[u8], &mut [u8]) -> bool,
) -> Option<Vec<u8>> {
    packed::unpack(layout, &mut bytes, columns, &mut blocks, |frames, len| {
        let mut streams = vec![0; len];
        decompress(frames, &mut streams).then_some(streams)
    })?;
    bytes.is_empty().then_some(blocks)
}

#[test]
fn any_blocks_come_back() {
    let mut random = Rng::with_seed(1);
    for (index, (layout, block_len)) in LAYOUTS.into_iter().enumerate() {
        let mut split = 0;
        for _ in 0..60 {
            let (columns, rows) = (random.usize(1..40), random.usize(1..30));
            let blocks = blocks(&mut random, block_len, columns, rows);
            let bytes = packed::pack(layout, &blocks, columns);
            assert!(bytes.len() <= blocks.len() + 1);
            split += usize::from(bytes.len() < blocks.len());
            let back = unpack(layout, &bytes, columns, vec![0xa5; blocks.len()], decompress);
            assert!(back == Some(blocks), "layout {index}, {columns}×{rows}");
        }
        assert!(split > 20, "layout {index} was split only {split} times");
    }
}

#[test]
fn several_chunks_come_back_even_if_a_row_is_longer_than_one() {
    let mut random = Rng::with_seed(2);
    for (columns, rows) in [(300, 230), (70_000, 2)] {
        let (blocks, mut chunks) = (blocks(&mut random, 16, columns, rows), 0);
        let bytes = packed::pack(&bc1::BC3_LAYOUT, &blocks, columns);
        let back =
            unpack(&bc1::BC3_LAYOUT, &bytes, columns, vec![0; blocks.len()], |frame, into| {
                chunks += 1;
                decompress(frame, into)
            });
        assert!(chunks > 1 && back == Some(blocks));
    }
}

#[test]
fn a_surface_that_is_cut_short_is_refused() {
    let mut random = Rng::with_seed(3);
    for (layout, block_len) in LAYOUTS {
        let blocks = blocks(&mut random, block_len, 12, 8);
        let bytes = packed::pack(layout, &blocks, 12);
        for len in 0..bytes.len() {
            assert!(unpack(layout, &bytes[..len], 12, blocks.clone(), decompress).is_none());
        }
    }
}

/// Damaged streams may give other blocks, but never ones that show what the buffer held before.
#[test]
fn damage_is_refused_or_fills_every_block() {
    let mut random = Rng::with_seed(4);
    for (index, (layout, block_len)) in LAYOUTS.into_iter().enumerate() {
        for _ in 0..20 {
            let (columns, rows) = (random.usize(1..24), random.usize(1..16));
            let blocks = blocks(&mut random, block_len, columns, rows);
            let whole = packed::pack(layout, &blocks, columns);
            for seed in 0..40 {
                let mut bytes = whole.clone();
                if seed % 4 == 0 {
                    bytes[random.usize(..whole.len().min(24))] = random.u8(..);
                }
                let [first, second] = [0, 255].map(|before| {
                    let mut random = Rng::with_seed(seed);
                    unpack(layout, &bytes, columns, vec![before; blocks.len()], |frame, into| {
                        if !decompress(frame, into) {
                            into.fill(0);
                        }
                        for _ in 0..random.usize(..4).min(into.len()) {
                            into[random.usize(..into.len())] = random.u8(..);
                        }
                        true
                    })
                });
                assert!(first == second, "layout {index}, {columns}×{rows}, seed {seed}");
            }
        }
    }
}

/// Joins streams that are given as they are, with no zstd.
fn join(layout: &Layout, streams: &[&[u8]], count: usize) -> Vec<[u8; 8]> {
    let lens = streams.iter().map(|stream| stream.len() as u8);
    let bytes: Vec<u8> = [streams.len() as u8].into_iter().chain(lens).chain([0]).collect();
    let blocks = unpack(layout, &bytes, count, vec![0; 8 * count], |_, into| {
        into.copy_from_slice(&streams.concat());
        true
    });
    blocks.unwrap().as_chunks().0.to_vec()
}

#[test]
fn the_layout_of_bc1_is_as_documented() {
    let block = |[first, second]: [[u16; 3]; 2]| {
        let [[a, b], [c, d]] =
            [first, second].map(|[r, g, b]| (r << 11 | g << 5 | b).to_le_bytes());
        [a, b, c, d, 0x31, 0x42, 0x75, 0x86]
    };
    let streams: [&[u8]; 6] = [
        &[0, 128 + 15, 14],
        &[20, 63],
        &[9, 0],
        &[0b01_10_01_00, 255],
        &[1, 30, 1, 1],
        &[0x21, 0x43, 0x65, 0x87],
    ];
    let (first, third) = (block([[14, 25, 13], [7, 16, 8]]), block([[14, 24, 16], [7, 15, 8]]));
    assert_eq!(join(&bc1::LAYOUT, &streams, 3), [first, first, third]);
}

#[test]
fn the_layout_of_bc4_is_as_documented() {
    let block =
        |first: u64, second: u64, indices: u64| (first | second << 8 | indices << 16).to_le_bytes();
    let streams: [&[u8]; 10] = [
        &[0, 128, 14],
        &[255],
        &[2],
        &[100],
        &[21],
        &[0b01_11_10_00, 0, 0, 0],
        &[3],
        &[8],
        &[0, 0, 0, 0b01_00_00_00],
        &[1, 0x80],
    ];
    // In octal, with the first pixel last.
    let (coarse, fine) = (0o0000_0000_0075_0030, 0o1000_0000_0000_0002);
    let blocks = [block(111, 90, coarse), block(108, 100, fine), block(115, 92, coarse)];
    assert_eq!(join(&bc4::LAYOUT, &streams, 3), blocks);
}
