//! Progressive JPEGs that refine their coefficients a bit at a time, which no Rust encoder writes.

use sutler::ErrorKind;

use super::assert_matches_zune;
use crate::{assert_refused, pixels};

/// In zigzag order.
type Block = [i32; 64];
/// The first and last coefficients, the lowest bit of the last such scan or 0, and its own.
type Scan = (usize, usize, u8, u8);

const WHOLE: [Scan; 2] = [(0, 0, 0, 0), (1, 63, 0, 0)];
const REFINED: [Scan; 7] = [
    (0, 0, 0, 1),
    (1, 5, 0, 2),
    (6, 63, 0, 2),
    (1, 63, 2, 1),
    (0, 0, 1, 0),
    (1, 20, 1, 0),
    (21, 63, 1, 0),
];

/// The bits of a scan. Each symbol's code is the symbol itself in nine bits.
#[derive(Default)]
struct Writer {
    bits: Vec<bool>,
    /// The blocks whose end is not yet written, and their correction bits.
    ended: u32,
    held: Vec<bool>,
}

impl Writer {
    fn put(&mut self, value: u32, count: u32) {
        self.bits.extend((0..count).rev().map(|bit| value >> bit & 1 == 1));
    }

    fn put_value(&mut self, run: u32, value: i32) {
        self.put_ends();
        let size = u32::BITS - value.unsigned_abs().leading_zeros();
        self.put(run << 4 | size, 9);
        self.put((value - i32::from(value < 0)) as u32, size);
    }

    fn put_ends(&mut self) {
        if let Some(log2) = self.ended.checked_ilog2() {
            self.put(log2 << 4, 9);
            self.put(self.ended, log2);
            self.bits.append(&mut self.held);
            self.ended = 0;
        }
    }

    fn put_band(&mut self, values: &[i32], is_first: bool) {
        let is_new = |value: &i32| *value != 0 && (is_first || value.abs() == 1);
        let (mut run, mut corrections) = (0, Vec::new());
        for (index, value) in values.iter().enumerate() {
            if is_new(value) || *value == 0 && run == 15 && values[index..].iter().any(is_new) {
                self.put_value(run, *value);
                self.bits.append(&mut corrections);
                run = 0;
            } else if *value == 0 {
                run += 1;
            } else {
                corrections.push(value % 2 != 0);
            }
        }
        if run > 0 || !corrections.is_empty() {
            self.ended += 1;
            self.held.append(&mut corrections);
        }
    }

    fn finish(mut self) -> Vec<u8> {
        self.put_ends();
        self.bits.resize(self.bits.len().next_multiple_of(8), true);
        let bytes =
            self.bits.chunks(8).map(|bits| bits.iter().fold(0, |b, &it| b << 1 | u8::from(it)));
        bytes.flat_map(|byte| if byte == 0xff { vec![byte, 0] } else { vec![byte] }).collect()
    }
}

fn segment(marker: u8, content: &[u8]) -> Vec<u8> {
    [&[0xff, marker], &(content.len() as u16 + 2).to_be_bytes(), content].concat()
}

/// A grey image, one block high.
fn write(blocks: &[Block], scans: &[Scan]) -> Vec<u8> {
    let mut file = vec![0xff, 0xd8];
    file.extend(segment(0xdb, &[&[0][..], &[2; 64]].concat()));
    file.extend(segment(0xc2, &[8, 0, 8, 0, blocks.len() as u8 * 8, 1, 1, 0x11, 0]));
    for (name, count) in [(0x00, 12), (0x10, 255)] {
        let counts = [0, 0, 0, 0, 0, 0, 0, 0, count, 0, 0, 0, 0, 0, 0, 0];
        file.extend(segment(0xc4, &[&[name][..], &counts, &Vec::from_iter(0..count)].concat()));
    }
    for &(first, last, high, low) in scans {
        file.extend(segment(0xda, &[1, 1, 0, first as u8, last as u8, high << 4 | low]));
        let (mut writer, mut prediction) = (Writer::default(), 0);
        for block in blocks {
            let dc = block[0] >> low;
            match (first, high) {
                (0, 0) => writer.put_value(0, dc - std::mem::replace(&mut prediction, dc)),
                (0, _) => writer.put(dc as u32, 1),
                _ => writer.put_band(&block.map(|it| it / (1 << low))[first..=last], high == 0),
            }
        }
        file.extend(writer.finish());
    }
    [&file[..], &[0xff, 0xd9]].concat()
}

/// From empty to full, so that there are long runs of zeros, of ends and of corrections.
fn random_blocks(seed: u64, count: usize) -> Vec<Block> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let block = |_| {
        let (density, least) = ([0, 0, 1, 3, 20, 64][rng.usize(..6)], [1, 4][rng.usize(..2)]);
        [(); 64].map(|()| match rng.u8(..64) < density {
            true => rng.i32(least..12) * if rng.bool() { 1 } else { -1 },
            false => 0,
        })
    };
    (0..count).map(block).collect()
}

pub(crate) fn refined_sample() -> Vec<u8> {
    write(&random_blocks(1, 6), &REFINED)
}

#[test]
fn refining_scans_add_up_to_the_whole_coefficients() {
    for seed in 0..20 {
        let blocks = random_blocks(seed, 30);
        let refined = write(&blocks, &REFINED);
        assert_eq!(pixels(&refined), pixels(&write(&blocks, &WHOLE)), "{seed}");
        assert_matches_zune(&refined);
    }
}

#[test]
fn a_last_scan_that_loses_bytes_is_an_error() {
    let file = write(&random_blocks(1, 30), &REFINED);
    let cut = [&file[..file.len() - 6], &[0xff, 0xd9]].concat();
    assert_refused(&cut, ErrorKind::Invalid, "cut short");
}

#[test]
fn more_than_a_hundred_scans_are_refused() {
    let file = |count: usize| {
        write(&random_blocks(1, 2), &[vec![WHOLE[0]; count - 1], vec![WHOLE[1]]].concat())
    };
    assert_eq!(pixels(&file(100)), pixels(&file(2)));
    assert_refused(&file(101), ErrorKind::Unsupported, "100 scans");
}
