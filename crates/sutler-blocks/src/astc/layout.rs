//! How ASTC blocks of any size split into streams.
//!
//! A block is a little-endian number of 128 bits. One with a single partition and a valid block
//! mode has a *header*: its first 17 bits and, if it has two planes, the second one's channel as
//! bits 17 and 18. Its *pattern* is its header and its weights, and the bits between those are its
//! *endpoints*. Endpoints are *plain* if their mode is 0, 4, 6, 8, 10 or 12 and there is room for
//! each value to be a byte. Any further room must then be zero.
//!
//! The streams are those of [`Stream`], in its order. `Headers` lists up to 250 headers, in three
//! bytes each. `Kinds` has a byte for each block, which says what the other streams hold of it:
//!
//! | Kind | The block | In other streams |
//! |---|---|---|
//! | 0 | Is any block. | Its 16 bytes in `Verbatim`. |
//! | 1 | Is one colour, in a void extent with no bounds. | Its colour, as a high endpoint with alpha. |
//! | 2, 3 | Repeats the block before it, or the one above it. | Nothing. |
//! | 4, 5 | Has the pattern of the block before it, or of the one above it. | Its endpoints. |
//! | 6 + *n* | Has header *n*. | Its weights and its endpoints. |
//!
//! **Weights** go to the stream for their range: 2, 3 or 4 levels, in which a byte holds whole
//! weights, or any other. They are the block's last bytes, as few as hold them, with other bits
//! zero.
//!
//! **Endpoints** that are not plain go to `Verbatim`, in as few bytes as hold their room. Plain
//! ones become differences, modulo 256. Each block has a *colour*, which is its high (second)
//! endpoint, with an alpha of 255 if it stores none. A block's *prediction* is the mean, rounded
//! up, of the colours before and above it. In the first row it is the colour before, and at the
//! start it is (128, 128, 128, 255). A block with no plain endpoints takes its prediction as its
//! colour, and a repeat takes its original's. With *d* as colour minus prediction, and *s* as high
//! minus low:
//!
//! | Stream | Holds | For endpoint modes |
//! |---|---|---|
//! | `Luma` | *d*.red | All |
//! | `Chroma` | *d*.green − *d*.red, *d*.blue − *d*.green | 6, 8, 10, 12 |
//! | `Span` | *s*.red | 0, 4, 8, 12 |
//! | `ChromaSpan` | *s*.green − *s*.red, *s*.blue − *s*.green | 8, 12 |
//! | `Scale` | The scale, as it is | 6, 10 |
//! | `Alpha`, `AlphaSpan` | *d*.alpha, *s*.alpha | 4, 10, 12 |
//!
//! The first four of those streams hold the blocks in modes 8 and 12, then those in 6 and 10, then
//! those in 0 and 4, and then the solid ones. Each such group, and every other stream, is in the
//! blocks' order.

mod join;
#[cfg(feature = "encode")]
pub(super) mod split;

use super::header::{EndpointMode, HEADER_BITS, endpoint_room, grid_of};
use crate::Layout;
use crate::decode::astc::sequence::Range;

/// How ASTC blocks split.
pub const LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: split::split,
    join: join::join,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stream {
    Headers,
    Kinds,
    Verbatim,
    Luma,
    Chroma,
    Span,
    ChromaSpan,
    Scale,
    Alpha,
    AlphaSpan,
    Weights2,
    Weights3,
    Weights4,
    OtherWeights,
}

impl Stream {
    pub(super) const COUNT: usize = Self::OtherWeights as usize + 1;
    #[cfg(feature = "encode")]
    #[rustfmt::skip]
    pub(super) const ALL: [Self; Self::COUNT] = {
        use Stream::*;
        [
            Headers, Kinds, Verbatim, Luma, Chroma, Span, ChromaSpan, Scale, Alpha,
            AlphaSpan, Weights2, Weights3, Weights4, OtherWeights,
        ]
    };
    pub(super) const WEIGHTS: [Self; 4] =
        [Self::Weights2, Self::Weights3, Self::Weights4, Self::OtherWeights];

    pub(super) fn of_weights(range: Range) -> Self {
        Self::WEIGHTS[range.levels().min(5) - 2]
    }
}

/// The values in [`Stream::Kinds`].
pub(super) mod kind {
    #[cfg(feature = "encode")]
    pub(in crate::astc) const VERBATIM: u8 = 0;
    pub(in crate::astc) const SOLID: u8 = 1;
    pub(in crate::astc) const SAME_AS_BEFORE: u8 = 2;
    #[cfg(feature = "encode")]
    pub(in crate::astc) const SAME_AS_ABOVE: u8 = 3;
    pub(in crate::astc) const PATTERN_BEFORE: u8 = 4;
    #[cfg(feature = "encode")]
    pub(in crate::astc) const PATTERN_ABOVE: u8 = 5;
    pub(in crate::astc) const FIRST_HEADER: u8 = 6;
}

/// Where the parts of the blocks with one header lie.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    /// The header's bits, in their places.
    header: u128,
    weight_bits: usize,
    weight_stream: Stream,
    /// The bits that endpoints have.
    room: usize,
    /// The mode of plain endpoints.
    plain: Option<EndpointMode>,
}

impl Fields {
    pub(super) fn of(header: u32) -> Option<Self> {
        let grid = grid_of(header.into())?;
        let room = endpoint_room(&grid);
        let plain = EndpointMode::ALL.into_iter().find(|endpoints| {
            endpoints.number() == (header >> 13) & 15 && 8 * endpoints.value_count() <= room
        });

        let channel = u128::from(header >> HEADER_BITS) << (HEADER_BITS + room);
        Some(Self {
            header: u128::from(header % (1 << HEADER_BITS)) | channel,
            weight_bits: grid.bit_len(),
            weight_stream: Stream::of_weights(grid.range),
            room,
            plain,
        })
    }
}

/// Red, green, blue and alpha in 16 bits each, so that one addition adds them all.
#[derive(Clone, Copy)]
struct Color(u64);

impl Color {
    const FIRST: Self = Self(0x00ff_0080_0080_0080);

    /// The prediction of a block, from the colours before and above it.
    #[inline]
    fn predicted(before: Self, above: Option<Self>) -> Self {
        let sum = before.0 + above.unwrap_or(before).0 + 0x0001_0001_0001_0001;
        Self((sum >> 1) & 0x00ff_00ff_00ff_00ff)
    }

    #[inline]
    fn channels(self) -> [u8; 4] {
        [0, 16, 32, 48].map(|shift| (self.0 >> shift) as u8)
    }
}
