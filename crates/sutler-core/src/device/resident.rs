//! The handle on a device's object, and what it shares with the device.

use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicI16, AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, Weak};
use std::task::Wake;

use super::subscription::ReloadSubscription;
use crate::cache::AssetId;
use crate::error::Error;
use crate::plugin::{AsKey, Info, Kind, vtable};
use crate::priority::Priority;
use crate::runtime::Runtime;
use crate::sync::unpoisoned;

/// The objects that the device must look at again. No other lock is taken under this one.
pub(super) type Inbox = Arc<Mutex<VecDeque<AssetId>>>;

/// The state of one object that its handles and its device share.
pub(super) struct ObjectState {
    pub(super) id: AssetId,
    pub(super) descriptor: Box<str>,
    priority: AtomicI16,
    holders: AtomicUsize,
    /// Keeps it in the inbox once, however often it changes.
    pub(super) is_in_inbox: AtomicBool,
    pub(super) is_ready: AtomicBool,
    pub(super) revision: AtomicU32,
    error: Mutex<Option<Error>>,
    inbox: Inbox,
}

impl ObjectState {
    pub(super) fn new(id: AssetId, descriptor: &str, priority: Priority, inbox: Inbox) -> Self {
        Self {
            id,
            descriptor: descriptor.into(),
            priority: priority.get().into(),
            holders: 0.into(),
            is_in_inbox: false.into(),
            is_ready: false.into(),
            revision: 0.into(),
            error: Mutex::default(),
            inbox,
        }
    }

    pub(super) fn priority(&self) -> Priority {
        Priority::new(self.priority.load(Relaxed))
    }

    pub(super) fn is_held(&self) -> bool {
        self.holders.load(Acquire) > 0
    }

    pub(super) fn error(&self) -> Option<Error> {
        unpoisoned(self.error.lock()).clone()
    }

    pub(super) fn set_error(&self, error: Option<Error>) {
        *unpoisoned(self.error.lock()) = error;
    }

    fn notify_device(&self) {
        if !self.is_in_inbox.swap(true, AcqRel) {
            unpoisoned(self.inbox.lock()).push_back(self.id);
        }
    }
}

impl Wake for ObjectState {
    fn wake(self: Arc<Self>) {
        self.notify_device();
    }
}

/// A strong reference to a [`Device`](crate::Device)'s object, which may not be ready. No budget evicts it
/// while this lives, and dropping the last one cancels its upload. Any thread can have one.
///
/// It is a key: [`Device::get`](crate::Device::get) gives the object.
#[must_use = "dropping the last one cancels the upload"]
pub struct Resident<T: Kind>(Arc<ObjectState>, Weak<Runtime>, PhantomData<fn() -> T>);

impl<T: Kind> Resident<T> {
    pub(super) fn new(state: Arc<ObjectState>, runtime: Weak<Runtime>) -> Self {
        state.holders.fetch_add(1, AcqRel);
        Self(state, runtime, PhantomData)
    }

    pub(super) fn id(&self) -> AssetId {
        self.0.id
    }

    /// Whether the device has its object.
    pub fn is_ready(&self) -> bool {
        self.0.is_ready.load(Relaxed)
    }

    /// Whether it is ready or has failed.
    pub fn is_done(&self) -> bool {
        self.is_ready() || self.0.error().is_some()
    }

    /// Why its last load, reload or upload failed, if that did.
    pub fn error(&self) -> Option<Error> {
        let runtime = self.1.upgrade();
        let reload_error = |kind| {
            Info::new(runtime.as_ref()?.cache.find(kind, &self.0.descriptor)?).reload_error()
        };
        let kinds = [vtable::<T>(), vtable::<ReloadSubscription<T>>()];
        kinds.into_iter().find_map(reload_error).or_else(|| self.0.error())
    }

    /// How often it has been uploaded. When this changes, make again what you made from the object,
    /// such as a pipeline.
    pub fn revision(&self) -> u32 {
        self.0.revision.load(Relaxed)
    }

    /// The priority of its load and its upload.
    pub fn priority(&self) -> Priority {
        self.0.priority()
    }

    /// Changes that, for every holder, from the next update.
    pub fn set_priority(&self, priority: Priority) {
        self.0.priority.store(priority.get(), Relaxed);
        self.0.notify_device();
    }
}

impl<T: Kind> AsKey<T> for Resident<T> {
    fn descriptor(&self) -> &str {
        &self.0.descriptor
    }
}

impl<T: Kind> Clone for Resident<T> {
    fn clone(&self) -> Self {
        Self::new(self.0.clone(), self.1.clone())
    }
}

impl<T: Kind> Drop for Resident<T> {
    fn drop(&mut self) {
        if self.0.holders.fetch_sub(1, AcqRel) == 1 {
            self.0.notify_device();
        }
    }
}

impl<T: Kind> fmt::Debug for Resident<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Resident").field(&self.0.descriptor).finish()
    }
}
