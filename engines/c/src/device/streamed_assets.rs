//! The assets that one device streams, kept on its thread so that a frame's calls take no lock.
//!
//! Any thread can release a handle, which leaves a note that the device reads before its next call.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use sutler::vfs::parallel::lock;

use super::streamed::{AnyStreamed, StreamedHandle};

#[derive(Default)]
pub(super) struct StreamedAssets {
    /// By the index of each one's handle.
    assets: Vec<Option<(StreamedHandle, AnyStreamed)>>,
    pub(super) released: Arc<Released>,
}

/// The handles that have been released since the device's last call.
#[derive(Default)]
pub(super) struct Released {
    /// Changed only under the lock, which it spares most calls.
    has_any: AtomicBool,
    handles: Mutex<Vec<StreamedHandle>>,
}

impl Released {
    pub(super) fn add(&self, handle: StreamedHandle) {
        let mut handles = lock(&self.handles);
        handles.push(handle);
        self.has_any.store(true, Relaxed);
    }

    fn take(&self) -> Vec<StreamedHandle> {
        let mut handles = lock(&self.handles);
        self.has_any.store(false, Relaxed);
        std::mem::take(&mut handles)
    }
}

impl StreamedAssets {
    pub(super) fn insert(&mut self, handle: StreamedHandle, asset: AnyStreamed) {
        self.assets.resize_with(self.assets.len().max(handle.index() + 1), || None);
        self.assets[handle.index()] = Some((handle, asset));
    }

    #[inline]
    pub(super) fn get(&self, handle: StreamedHandle) -> Option<&AnyStreamed> {
        let (own, asset) = self.assets.get(handle.index())?.as_ref()?;
        (*own == handle).then_some(asset)
    }

    #[inline]
    pub(super) fn remove_released(&mut self) {
        if self.released.has_any.load(Relaxed) {
            for handle in self.released.take() {
                // A newer handle may have its index already.
                self.assets[handle.index()].take_if(|(own, _)| *own == handle);
            }
        }
    }
}
