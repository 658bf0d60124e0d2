//! BC6H, for colour of high dynamic range.
//!
//! # Layout
//!
//! Bits are counted from the lowest of a block's first byte. The four modes with one region have
//! bits 0 and 1 set and bit 4 clear. After the mode they have two colours, each with 10 bits of
//! red, green and blue: the low bits of the first endpoint, and then mostly the second endpoint or
//! its distance from the first. Blocks of other modes are stored whole.
//!
//! From the first colour is taken that of the last block of the same mode in the chunk, or 0. In
//! both colours, green is then taken from red and from blue, and 128 is added to each channel. All of
//! this is modulo 1,024. Each stream has the blocks in order:
//!
//! | Stream | For each block |
//! |---|---|
//! | 0 | Bits 0 to 4 if it has one region, and else 0 |
//! | 1 | Its 16 bytes, if it does not have one region. The later streams leave it out. |
//! | 2 | The low byte of the first colour's green |
//! | 3 | Those of its red and blue |
//! | 4 and 5 | The same for the second colour |
//! | 6 | A byte for each colour, with the top two bits of red, green and blue, from bit 0 |
//! | 7 | The 16 indices, 4 bits each |

#[cfg(feature = "encode")]
mod encode;
mod layout;

#[cfg(feature = "encode")]
pub use encode::encode;
#[cfg(feature = "encode")]
pub use half::f16;

use crate::Layout;

/// How BC6H blocks split, whether they are signed or not.
pub const LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: layout::split,
    join: layout::join,
};
