//! BC7, for colour with or without alpha.
//!
//! # Layout
//!
//! Blocks are sorted into classes. The table gives each class's number and the streams of its fields.
//!
//! | Class | Blocks | Partition | Green middle | Green span | Red and blue | Alpha | Levels |
//! |---|---|---|---|---|---|---|---|
//! | 0 | Solid | | 4 | | 6 | 3 | |
//! | 1 | Mode 6, with only indices 0, 5, 10 and 15 | | 4 | 5 | 6 | 3 | 10 |
//! | 2 | Mode 6, with only 0, 2, 4, 6, 9, 11, 13 and 15 | | 7 | 8 | 9 | 3 | 11 |
//! | 3 | Mode 6 | | 7 | 8 | 9 | 3 | 12 |
//! | 4 | Mode 5 | | 7 | 8 | 9 | 3 | 13, 13 |
//! | 5 | Mode 4, with colour indices of 2 bits | | 7 | 8 | 9 | 3 | 13, 11 |
//! | 6 | Mode 4, with colour indices of 3 bits | | 7 | 8 | 9 | 3 | 11, 13 |
//! | 7 | Mode 3 | 2 | 7 | 8 | 9 | | 13 |
//! | 8 | Mode 1 | 2 | 7 | 8 | 9 | | 11 |
//! | 9 | Mode 7 | 2 | 7 | 8 | 9 | 3 | 13 |
//! | 10 | Any other | | | | | | |
//!
//! Stream 0 has a byte for each block in order: its class, plus 16 times its p-bits or its rotation.
//! Stream 1 has the blocks of class 10 whole. The other streams go row by row, within a row class by
//! class, within a class field by field, and within a field block by block.
//!
//! **Order.** A rotation is first undone, so that each channel has its own name. The channel that it
//! names, or else alpha, is the second plane of modes 4 and 5. If the channels of a subset or plane sum
//! to more in its first endpoint than in its second, the endpoints and their own p-bits are swapped
//! and its indices are inverted. Joining swaps them back wherever an anchor's top bit is set.
//!
//! **Endpoints** are numbers of the mode's precision, without p-bits, and sums are modulo 256. A
//! channel's span is its second endpoint less its first. Its middle is the first endpoint plus half of
//! the span, taken as a signed byte and rounded down. From the middle is taken a prediction. That is
//! the middle of the block's first subset for its second, and else the last middle in the column:
//! black and opaque at the top of a chunk. It is widened to 8 bits with ones, and then cut to this
//! precision. Modes without alpha predict 255 for it. Lastly, green's middle and span are taken from
//! those of red and of blue, where they are in green's plane. A field has each subset in turn, and
//! within that each channel's middle and then its span.
//!
//! **Levels** are indices, or in classes 1 and 2 their top 2 or 3 bits, from a byte's low bits up.
//! A byte holds two levels of 3 or 4 bits, 4 bits apart, or a square of 2×2 levels of 2 bits. Both the
//! bytes and the levels within them go row by row.
//!
//! **A solid block** is of mode 5 with no rotation, all colour indices 1 and all alpha indices 0. It
//! is stored as its colour, a middle of 8 bits with no span. Both alpha endpoints are that colour's.
//! For another channel `v`, the first is `v / 2` and the second is `v / 2 + v % 2 - v / 128`.

mod class;
#[cfg(feature = "encode")]
mod encode;
mod fields;
mod layout;
#[cfg(feature = "encode")]
mod parse;
mod partition;
#[cfg(feature = "encode")]
mod split;
#[cfg(all(test, feature = "encode"))]
mod tests;

#[cfg(feature = "encode")]
pub use encode::encode;

use crate::Layout;

/// How BC7 blocks split.
pub const LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: split::split,
    join: layout::join,
};
