//! BC4, and BC5, which is two of it.
//!
//! # Layout
//!
//! References, the two blocks that predict, and quads are as [in BC1](crate::bc1#layout). A
//! reference of 128 is like 0, but for a *fine* block.
//!
//! The indices 0, 2, 3, 4, 5, 6, 7 and 1 stand for the *levels* 0 to 7, whatever the endpoints are.
//! A block is *coarse* if every level is even, and otherwise fine. Half of each level, rounded
//! down, is stored in a quad, with 0 to 3 written as 0, 2, 3 and 1.
//!
//! The *spread* is the first endpoint less the second. The *middle* is the second endpoint plus
//! half of the spread, rounded down. It is stored less the mean of the predicting blocks' four
//! endpoints, which is rounded to the nearest and up from a half. All are modulo 256.
//!
//! | Stream | For a reference of | Holds |
//! |---|---|---|
//! | 0 | Any | The references |
//! | 1, 2 | 1 to 127 | The middle; the spread less that of the block that it names |
//! | 3, 4, 5 | 0, which is coarse | The middle; the spread; four quads |
//! | 6, 7, 8 | 128, which is fine | The middle; the spread; four quads |
//! | 9 | 128 | The lowest bit of each level, row by row from the lowest bit of two bytes |

#[cfg(feature = "encode")]
mod encode;
pub(crate) mod join;
pub(crate) mod layout;
#[cfg(feature = "encode")]
pub(crate) mod split;
#[cfg(feature = "encode")]
mod values;

#[cfg(feature = "encode")]
pub(crate) use encode::encode_channel;
#[cfg(feature = "encode")]
pub use encode::{encode, encode_bc5};
pub use layout::{BC5_LAYOUT, LAYOUT};
