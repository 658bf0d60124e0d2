//! Any file, as it is.

use std::ops::Deref;

use sutler_core::{Buffer, Context, Kind, LoadResult};

/// A file's bytes, unchanged. It dereferences to `[u8]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes(Buffer);

impl Bytes {
    /// Bytes made in code.
    pub fn new(bytes: impl Into<Buffer>) -> Self {
        Self(bytes.into())
    }

    /// The bytes, to share without a copy.
    pub fn buffer(&self) -> &Buffer {
        &self.0
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Kind for Bytes {
    const NAME: &'static str = "bytes";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        Ok(Self(context.read()?))
    }

    fn memory_size(&self) -> usize {
        self.len()
    }
}
