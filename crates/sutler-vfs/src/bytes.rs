//! Where bytes are kept and how they are read: buffers, their pool, streams and the byte reader.

pub(crate) mod buffer;
pub(crate) mod pool;
pub(crate) mod reader;
pub(crate) mod stream;
