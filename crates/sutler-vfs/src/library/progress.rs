//! How far some long work has come.

/// How far packing, building, publishing or a download has come.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes that are done.
    pub done_bytes: u64,
    /// The bytes in all, which is 0 while that is not known.
    pub total_bytes: u64,
}

impl Progress {
    /// So many bytes of so many.
    pub fn new(done_bytes: u64, total_bytes: u64) -> Self {
        Self { done_bytes, total_bytes }
    }

    /// From 0 to 1. It is 0 while the total is not known.
    pub fn fraction(&self) -> f32 {
        (self.done_bytes.min(self.total_bytes) as f64 / self.total_bytes.max(1) as f64) as f32
    }
}
