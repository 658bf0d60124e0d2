//! The 64 ways in which the format divides a block into two subsets.

/// The pixels of the second subset, one bit each.
pub(super) const PIXELS: [u16; 64] = [
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800,
    0xffe8, 0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce,
    0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa, 0xf0f0, 0x5a5a, 0x33cc,
    0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660,
    0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6, 0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718,
    0xccf0, 0x0fcc, 0x7744, 0xee22,
];

/// The second subset's anchor: the pixel whose index is stored without its top bit, which is 0.
/// The first subset's anchor is the first pixel.
pub(super) const ANCHORS: [u8; 64] = [
    15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 2, 8, 2, 2, 8, 8, 15, 2, 8,
    2, 2, 8, 8, 2, 2, 15, 15, 6, 8, 2, 8, 15, 15, 2, 8, 2, 2, 2, 15, 15, 6, 6, 2, 6, 8, 15, 15, 2,
    2, 15, 15, 15, 15, 15, 2, 2, 15,
];

/// The bits of the second subset's indices, among 16 indices of 2 or 3 bits.
#[inline(always)]
pub(super) fn index_mask(partition: u8, bits: u32) -> u64 {
    static MASKS: [[u64; 64]; 2] = [index_masks(2), index_masks(3)];
    MASKS[bits as usize - 2][usize::from(partition % 64)]
}

const fn index_masks(bits: usize) -> [u64; 64] {
    let (mut masks, mut at) = ([0; 64], 0);
    while at < 64 * 16 {
        let (partition, pixel) = (at / 16, at % 16);
        let is_second = (PIXELS[partition] >> pixel & 1) as u64;
        masks[partition] |= (is_second * ((1 << bits) - 1)) << (pixel * bits);
        at += 1;
    }
    masks
}
