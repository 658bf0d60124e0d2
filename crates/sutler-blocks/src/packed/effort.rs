//! Estimates how long a zstd frame takes to decode, from its headers. RFC 8878 defines them.

/// The nanoseconds that a desktop processor takes to build a table of Huffman codes.
const HUFFMAN_TABLE: usize = 1700;
/// Those for one of the three tables of a block's sequences.
const SEQUENCE_TABLE: usize = 700;
/// Those for a sequence, which is some literals and a match.
const SEQUENCE: usize = 12;
/// Those for ten Huffman codes.
const TEN_CODES: usize = 6;

/// The nanoseconds that a whole frame takes, beyond copying its bytes. It must be valid, and have
/// no dictionary and no checksum.
pub(super) fn nanoseconds(frame: &[u8]) -> usize {
    const REPEATED: usize = 1;
    const COMPRESSED: usize = 2;
    let descriptor = usize::from(frame[4]);
    let is_one_segment = descriptor >> 5 & 1;
    let size_len = [is_one_segment, 2, 4, 8][descriptor >> 6];
    let (mut rest, mut total) = (&frame[6 - is_one_segment + size_len..], 0);
    while !rest.is_empty() {
        let header = number(&rest[..3]);
        let block_type = header >> 1 & 3;
        let block = &rest[3..][..if block_type == REPEATED { 1 } else { header >> 3 }];
        rest = &rest[3 + block.len()..];
        if block_type == COMPRESSED {
            let (time, len) = literals(block);
            total += time + sequences(&block[len..]);
        }
    }
    total
}

/// The time for the literals that start a block, and their length there.
fn literals(block: &[u8]) -> (usize, usize) {
    const RAW: u8 = 0;
    const REPEATED: u8 = 1;
    const WITH_TABLE: u8 = 2;
    let (coding, size_format) = (block[0] & 3, usize::from(block[0] >> 2 & 3));
    if coding == RAW || coding == REPEATED {
        let (header_len, shift) = [(1, 3), (2, 4), (1, 3), (3, 4)][size_format];
        let len = if coding == RAW { number(&block[..header_len]) >> shift } else { 1 };
        return (0, header_len + len);
    }
    let (header_len, bits) = [(3, 10), (3, 10), (4, 14), (5, 18)][size_format];
    let count = number(&block[..3]) >> 4 & ((1 << bits) - 1);
    // Five bytes would not fit in a `usize` of 32 bits.
    let len = number(&block[1..header_len]) >> (bits - 4);
    (usize::from(coding == WITH_TABLE) * HUFFMAN_TABLE + count * TEN_CODES / 10, header_len + len)
}

/// The time for the section of a block that follows its literals.
fn sequences(section: &[u8]) -> usize {
    const WITH_TABLE: u8 = 2;
    let (count, modes) = match *section {
        [count @ 1..=127, modes, ..] => (count.into(), modes),
        [255, low, high, modes, ..] => (number(&[low, high]) + 0x7f00, modes),
        [high @ 128..=254, low, modes, ..] => (number(&[low, high - 128]), modes),
        _ => return 0,
    };
    let tables = [2, 4, 6].into_iter().filter(|shift| modes >> shift & 3 == WITH_TABLE).count();
    tables * SEQUENCE_TABLE + count * SEQUENCE
}

fn number(little_endian: &[u8]) -> usize {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}
