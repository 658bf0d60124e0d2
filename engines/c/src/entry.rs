//! What an asset's handle stands for: its source, and the value that C's pointers point into.
//!
//! The value is replaced only by a read of the same handle, so that neither a reload nor another
//! handle can free what C has borrowed.

use std::sync::{Arc, Mutex};

use sutler::{AnyValue, Asset, AssetId, Info, Kind, Texture};

use crate::abi::Struct;
use crate::abi::numbers::{OK, WRONG_KIND};
use crate::arguments::{SizeOf, Versioned};
use crate::error::{CallError, Result, call_cold};
use crate::handle::{Handle, handle_target};
use crate::memo::{self, Memoised};
use crate::reading::{Uploads, ValueTree};
use crate::source::Source;

pub(crate) struct AssetEntry {
    /// Dropped before the source, so that the manager's is the last reference and a worker frees the value.
    view: Option<View>,
    /// Shared, so that a call can wait on it without the handle's lock.
    source: Arc<Source>,
    pub(crate) uploads: Option<Arc<Mutex<Uploads>>>,
    is_borrowed: bool,
}

handle_target!(AssetEntry, Asset);

/// One revision of an asset.
pub(crate) struct View {
    pub(crate) value: AnyValue,
    pub(crate) revision: u32,
    /// Gives the latest revision; a snapshot has none. Asking the source would double a read's cost.
    info: Option<Info>,
    derived: Option<Box<Derived>>,
}

/// What reads have made from a value, which lasts as long as it does.
#[derive(Default)]
struct Derived {
    textures: Vec<(AssetId, BorrowedHandle)>,
    value_tree: Option<ValueTree>,
}

impl View {
    #[inline]
    pub(crate) fn of<T: Kind>(&self) -> Option<&T> {
        self.value.downcast_ref()
    }

    pub(crate) fn lend(&mut self, texture: &Asset<Texture>) -> Result<Handle<AssetEntry>> {
        let textures = &mut self.derived.get_or_insert_default().textures;
        if let Some((_, lent)) = textures.iter().find(|(id, _)| *id == texture.id()) {
            return Ok(lent.handle());
        }
        let lent = BorrowedHandle::new(Source::Asset(texture.into()))?;
        let handle = lent.handle();
        textures.push((texture.id(), lent));
        Ok(handle)
    }

    pub(crate) fn value_tree(&mut self) -> &mut Option<ValueTree> {
        &mut self.derived.get_or_insert_default().value_tree
    }
}

impl AssetEntry {
    pub(crate) fn new(source: Source) -> Self {
        Self { view: None, source: source.into(), uploads: None, is_borrowed: false }
    }

    /// Its view, unless the asset has been reloaded since.
    #[inline]
    fn fresh_view(&mut self) -> Option<&mut View> {
        self.view
            .as_mut()
            .filter(|view| view.info.as_ref().is_none_or(|info| info.revision() == view.revision))
    }

    /// Gives the old view, for the caller to drop once it has unlocked.
    #[cold]
    fn refresh(&mut self, kinds: &[&str]) -> Result<Option<View>> {
        if !kinds.contains(&self.source.kind()) {
            return Err(self.wrong_kind(kinds));
        }
        let (revision, value) = self.source.value()?;
        Ok(self.view.replace(View { value, revision, info: self.source.info(), derived: None }))
    }

    #[cold]
    fn wrong_kind(&self, kinds: &[&str]) -> CallError {
        let (own, wanted) = (self.source.kind(), kinds.join(" or "));
        CallError::new(
            WRONG_KIND,
            format!("the asset's kind is {own}, and this call reads {wanted}"),
        )
    }
}

impl Handle<AssetEntry> {
    pub(crate) fn source(self) -> Result<Arc<Source>> {
        self.with(|entry| entry.source.clone())
    }

    /// Has `look` see the present value, under the handle's lock. It gives `None` for a value
    /// that is of none of the `kinds`.
    #[inline]
    pub(crate) fn read<R>(
        self,
        kinds: &[&str],
        mut look: impl FnMut(&mut View) -> Option<R>,
    ) -> Result<R> {
        let seen = self.try_with(|entry| look(entry.fresh_view()?));
        seen.map_or_else(|| self.read_slow(kinds, look), Ok)
    }

    /// Apart, because its errors and its old value would triple the time of every other read.
    #[cold]
    #[inline(never)]
    fn read_slow<R>(self, kinds: &[&str], look: impl FnOnce(&mut View) -> Option<R>) -> Result<R> {
        let mut retired = None;
        self.with(|entry| {
            if entry.fresh_view().is_none() {
                retired = entry.refresh(kinds)?;
            }
            entry.view.as_mut().and_then(look).ok_or_else(|| entry.wrong_kind(kinds))
        })?
    }

    /// As [`read`](Self::read), and leaves the result for [`memo::recall`].
    pub(crate) fn read_and_remember<R: Memoised>(
        self,
        kinds: &[&str],
        mut look: impl FnMut(&mut View) -> Option<Result<R>>,
    ) -> Result<R> {
        let stamp = Info::revision_stamp();
        self.read(kinds, |view| {
            let result = look(view)?;
            if let (Ok(result), Some(stamp)) = (&result, stamp) {
                memo::remember(self, stamp, *result);
            }
            Some(result)
        })?
    }

    /// The whole of an exported function that fills a struct from the value alone.
    #[inline(always)]
    pub(crate) fn fill_memoised<R: Memoised + Struct>(
        self,
        kinds: &[&str],
        out: Versioned<R>,
        size: SizeOf<R>,
        look: impl FnMut(&mut View) -> Option<Result<R>>,
    ) -> i32 {
        if let Some(out) = out.if_same_version(&size)
            && let Some(result) = memo::recall(self)
        {
            out.set(result);
            return OK;
        }
        call_cold(move || out.fill(size, || self.read_and_remember(kinds, look)))
    }

    /// Makes the handle stale, unless it is borrowed.
    pub(crate) fn release(self) -> Result<()> {
        let entry = self.take_after(|entry| {
            if entry.is_borrowed {
                let remedy = "the handle is borrowed; sutler_asset_clone gives one to keep";
                return Err(CallError::argument(remedy));
            }
            memo::forget(self);
            Ok(())
        });
        entry.map(drop)
    }

    /// The present value, for work that is too slow to do under the lock.
    pub(crate) fn share<T: Kind>(self) -> Result<Arc<T>> {
        self.read(&[T::NAME], |view| view.value.clone().downcast().ok())
    }
}

/// A handle that C can use and cannot release.
pub(crate) struct BorrowedHandle(Handle<AssetEntry>);

impl BorrowedHandle {
    pub(crate) fn new(source: Source) -> Result<Self> {
        Handle::new(AssetEntry { is_borrowed: true, ..AssetEntry::new(source) }).map(Self)
    }

    pub(crate) fn handle(&self) -> Handle<AssetEntry> {
        self.0
    }
}

impl Drop for BorrowedHandle {
    fn drop(&mut self) {
        _ = self.0.take_after(|_| {
            memo::forget(self.0);
            Ok(())
        });
    }
}
