//! What an engine says about objects whose levels are streamed.

use std::sync::Arc;

use super::{Upload, Uploading};
use crate::error::{Error, LoadResult};
use crate::plugin::Streamable;

/// How an engine changes which levels of a `T` it has. An empty `impl` is enough to stream.
///
/// An object has all the levels from its *first* to the coarsest. To change that, a device makes a
/// new object, puts it in the old one's place once it is whole, and destroys the old one. By
/// default it loads all the new object's levels, and [creates](Upload::create) it as any other. An
/// engine that [can copy](Self::can_copy_levels) levels between objects has each level read once,
/// and drops levels with no read at all.
pub trait UploadLevels<T: Streamable>: Upload<T> {
    /// The [size](Upload::size) that an object would have with `first` as its first level, given the
    /// asset's coarse levels. Write this if the engine converts or pads what it is given.
    fn size_from(&self, coarse: &T, first: u32) -> u64 {
        coarse.level_table().bytes_from(first)
    }

    /// Whether an object with `first` as its first level can take the levels that it has in common
    /// with `old` from that. Only then are [`grow`](Self::grow) and [`shrink`](Self::shrink) called.
    fn can_copy_levels(&self, old: &Self::Object, first: u32) -> bool {
        let _ = (old, first);
        false
    }

    /// Makes an object with room for the levels of `finer` and then a copy of those of `old`. The
    /// device goes on to [write](Upload::write) `finer` into it. The game draws with `old` meanwhile.
    fn grow(
        &mut self,
        old: &Self::Object,
        finer: &Arc<T>,
        upload: &Uploading<'_>,
    ) -> LoadResult<Self::Object> {
        let _ = (old, finer, upload);
        Err(Error::unsupported("the engine cannot add levels to an object").into())
    }

    /// Makes an object with a copy of the levels of `old` from `first` on. Levels are numbered as
    /// in the whole asset.
    fn shrink(&mut self, old: &Self::Object, first: u32) -> LoadResult<Self::Object> {
        let _ = (old, first);
        Err(Error::unsupported("the engine cannot take levels from an object").into())
    }

    /// Called at the end of each update that has made such objects, and now and then while the device
    /// [settles](crate::Device::settle). An engine that records its copies submits them here.
    fn flush(&mut self) {}
}
