//! The encoders of BC1 to BC5, and the packing of every format, through the public API.

mod packing;
mod quick;
mod s3tc;
