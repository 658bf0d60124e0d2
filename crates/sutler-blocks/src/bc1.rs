//! BC1, and BC2 and BC3, which add a part of alpha to it.
//!
//! # Layout
//!
//! Blocks are numbered in the order that they are stored in. Each has a byte in the first stream,
//! its *reference*, whose low seven bits name an earlier block. With those bits as 16*y* + *x*, it
//! is 16 − *x* blocks back if *y* is 0, and otherwise *y* × *stride* + 8 − *x*. The *stride* is the
//! number of blocks in a row, or 8 if that is more. So 15 names the block to the *left*, and 24 the
//! one *above*. A block before the start of the chunk is all zeros.
//!
//! | Reference | The block has | In the other streams |
//! |---|---|---|
//! | 0 | Indices of its own | Its endpoints and its indices |
//! | 1 to 127 | The indices of the block that it names | Its endpoints |
//! | 129 to 255 | All of the block that it names | Nothing |
//!
//! Endpoints are predicted from two blocks. Those are the left one and the one above, or the left
//! one twice if the one above is before the start. A reference of 15 takes the left one twice, and
//! 24 the second of those two twice. For each of the six fields, let *p* be the sum of that field
//! in the two blocks, plus 1. Each endpoint has a change *d*, and an *r* and a *b*:
//!
//! | Field | Is |
//! |---|---|
//! | Green | ⌊*p* / 2⌋ + *d*, modulo 64 |
//! | Red | ⌊(*p* + *d*) / 2⌋ + 1 − *r*, modulo 32 |
//! | Blue | ⌊(*p* + *d*) / 2⌋ + 1 − *b*, modulo 32 |
//!
//! | Stream | Holds |
//! |---|---|
//! | 0 | The references |
//! | 1 | The mean *m*, in six bits. The second endpoint's *d* is *m* − ⌊*s* / 2⌋. |
//! | 2 | The spread *s*, in six bits, with its sign. The first endpoint's *d* is the second's plus *s*. |
//! | 3 | The first endpoint's *r* and *b* and then the second's, in two bits each from the lowest. 255 is an escape. |
//! | 4 | For each escape, those four numbers in a byte each |
//! | 5 | The indices, as four *quads* |
//!
//! A quad is a byte with the indices of 2×2 pixels, from the lowest bits. Both the quads and their
//! pixels go from left to right and then down.

#[cfg(feature = "encode")]
mod colors;
#[cfg(feature = "encode")]
mod encode;
mod join;
mod layout;
#[cfg(feature = "encode")]
mod refit;
#[cfg(feature = "encode")]
mod split;

#[cfg(feature = "encode")]
pub use encode::{encode, encode_bc2, encode_bc3, encode_cutout, plain_error};
pub use layout::{BC2_LAYOUT, BC3_LAYOUT, LAYOUT};
