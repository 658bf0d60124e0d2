//! All that an engine says about its objects.

use std::sync::Arc;

use crate::error::{LoadResult, Result};
use crate::manager::Manager;
use crate::plugin::Kind;

/// How an engine makes its object for the kind `T`. Only [`Device`](crate::Device) calls this, on
/// the engine's thread.
///
/// An object is [created](Self::create) or [reused](Self::reuse), and then
/// [written](Self::write) piece by piece. If any of that fails for a reload, the game keeps the
/// object that it had.
pub trait Upload<T: Kind> {
    /// What the game draws with.
    type Object: 'static;

    /// Whether the object goes on using the asset, which then stays in main memory. Such an object
    /// may grow as it is drawn, so its [size](Self::size) is asked for again after each use.
    const KEEPS_ASSET: bool = false;

    /// Tells the manager what the engine can take, such as its GPU's block formats. It is called
    /// before the device first asks for a `T`, and again for each [new engine](crate::Device::restore).
    /// An error is logged.
    fn configure(&self, manager: &Manager) -> Result<()> {
        let _ = manager;
        Ok(())
    }

    /// Makes an object. Leave large content to [`write`](Self::write).
    fn create(&mut self, asset: &Arc<T>, upload: &Uploading<'_>) -> LoadResult<Self::Object>;

    /// Writes one [piece](Uploading::piece) of its content. Keep a piece to a few hundred kilobytes.
    fn write(
        &mut self,
        object: &mut Self::Object,
        asset: &T,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        let _ = (object, asset, upload);
        Ok(Written::All)
    }

    /// Readies an object to be written again from a reloaded asset, in place, and says whether it
    /// could. If not, a new one takes its place once that is whole.
    fn reuse(&mut self, object: &mut Self::Object, asset: &Arc<T>) -> bool {
        let _ = (object, asset);
        false
    }

    /// The device's bytes that it takes, for the budget.
    fn size(&self, object: &Self::Object) -> u64;

    /// Frees it, where dropping is not enough.
    fn destroy(&mut self, object: Self::Object) {
        drop(object);
    }

    /// What stands in for an object that is not there.
    fn placeholder(&self, reason: PlaceholderReason) -> Option<&Self::Object> {
        let _ = reason;
        None
    }
}

/// The upload that an engine is asked to take a step of.
#[derive(Debug)]
pub struct Uploading<'a> {
    pub(super) descriptor: &'a str,
    pub(super) piece: usize,
    pub(super) is_streamed: bool,
}

impl Uploading<'_> {
    /// The asset's descriptor, to label its object for a debugger.
    pub fn descriptor(&self) -> &str {
        self.descriptor
    }

    /// How many pieces are written already.
    pub fn piece(&self) -> usize {
        self.piece
    }

    /// Whether the object is [streamed](crate::Device::stream). If so, a
    /// [flush](crate::UploadLevels::flush) follows before the game can draw with it.
    pub fn is_streamed(&self) -> bool {
        self.is_streamed
    }
}

/// How much of an object is [written](Upload::write).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Written {
    /// There may be another piece.
    Part,
    /// It is whole.
    All,
}

impl Written {
    /// [`Part`](Self::Part) if there is more, and else [`All`](Self::All).
    pub fn part_if(has_more: bool) -> Self {
        if has_more { Self::Part } else { Self::All }
    }
}

/// Why a [placeholder](Upload::placeholder) is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlaceholderReason {
    /// The object is on its way.
    Pending,
    /// Its load or its upload has failed.
    Failed,
}
