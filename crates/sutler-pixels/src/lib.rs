//! Lossless forms of RGBA8 pixels that decode at close to the speed of memory.
//!
//! [`tiles`] suits most images and needs no further compression. [`indexed`] suits those with few
//! colours, and is compressed afterwards. `docs/pack-format.md` has the layouts, which never change.
//!
//! A decoder takes any bytes. It returns `None` if they are not an image of the size that it is given.

pub mod indexed;
pub mod rows;
pub mod tiles;
