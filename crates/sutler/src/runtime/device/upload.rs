//! All that an engine says about its objects.

use std::sync::Arc;

use crate::{Kind, LoadResult};

/// How an engine makes its object for the kind `T`. Only [`Device`](crate::Device) calls this, on
/// the engine's thread.
///
/// An object is [created](Self::create) or [refitted](Self::refit), and then
/// [written](Self::write) piece by piece. If any of that fails for a reload, the game keeps the
/// object that it had.
pub trait Upload<T: Kind> {
    /// What the game draws with.
    type Object: 'static;

    /// Whether the object goes on using the asset, which then stays in main memory. Such an object
    /// may grow as it is drawn, so its [size](Self::size) is asked for again after each use.
    const KEEPS_ASSET: bool = false;

    /// Makes an object. Leave large content to [`write`](Self::write).
    fn create(&mut self, asset: &Arc<T>) -> LoadResult<Self::Object>;

    /// Writes one piece of its content, counting from 0, and says whether there may be more. Keep
    /// a piece to a few hundred kilobytes.
    fn write(&mut self, object: &mut Self::Object, asset: &T, piece: usize) -> LoadResult<bool> {
        let _ = (object, asset, piece);
        Ok(false)
    }

    /// Readies an object to be written again from a reloaded asset, in place, and says whether it
    /// could. If not, a new one takes its place once that is whole.
    fn refit(&mut self, object: &mut Self::Object, asset: &Arc<T>) -> bool {
        let _ = (object, asset);
        false
    }

    /// The device's bytes that it takes, for the budget.
    fn size(&self, object: &Self::Object) -> u64;

    /// Frees it, where dropping is not enough.
    fn destroy(&mut self, object: Self::Object) {
        drop(object);
    }

    /// What stands in for an object that is on its way, or that `has_failed`.
    fn placeholder(&self, has_failed: bool) -> Option<&Self::Object> {
        let _ = has_failed;
        None
    }
}
