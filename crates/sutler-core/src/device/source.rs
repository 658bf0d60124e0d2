//! Gets one asset's value for a device: at first, after each reload, and for a new engine.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::task::{Poll, Waker, ready};

use super::subscription::{Loaded, ReloadSubscription};
use crate::cache::{Cell, Slot, Status, StrongRef};
use crate::error::Result;
use crate::plugin::{Asset, Kind, vtable};
use crate::priority::Priority;
use crate::request::Request;
use crate::runtime::{Runtime, unload, wait};
use crate::scheduler::Target;

pub(super) struct Source<T: Kind> {
    subscription: StrongRef<Cell<ReloadSubscription<T>>>,
    /// The subscription's, when the value was taken.
    revision: u32,
    request: Option<Request<T>>,
    has_failed: bool,
}

impl<T: Kind> Source<T> {
    pub(super) fn new(subscription: StrongRef<Cell<ReloadSubscription<T>>>) -> Self {
        Self { subscription, revision: 0, request: None, has_failed: false }
    }

    pub(super) fn runtime(&self) -> &Runtime {
        Runtime::of(&**self.subscription)
    }

    pub(super) fn descriptor(&self) -> &str {
        &self.subscription.descriptor
    }

    /// Starts the load if need be.
    pub(super) fn poll(&mut self, priority: Priority, waker: &Waker) -> Poll<Result<Loaded<T>>> {
        self.has_failed = false;
        let outcome = ready!(self.poll_value(priority, waker));
        self.has_failed = outcome.is_err();
        Poll::Ready(outcome)
    }

    pub(super) fn set_priority(&self, priority: Priority) {
        if let Some(request) = &self.request {
            request.set_priority(priority);
        }
    }

    /// Cancels its load if that has not begun, and says whether it did.
    pub(super) fn cancel_if_queued(&mut self) -> bool {
        self.request.take_if(|request| request.status() == Status::Queued).is_some()
    }

    /// Whether the asset has changed since it was last taken, or its failure has been forgotten.
    pub(super) fn is_stale(&self) -> bool {
        let is_retried = |request: &Request<T>| request.ready().is_some() || !request.is_done();
        self.subscription.revision.load(Acquire) != self.revision
            || (self.has_failed && self.request.as_ref().is_some_and(is_retried))
    }

    /// Cancels its load.
    pub(super) fn reset(&mut self) {
        (self.request, self.has_failed) = (None, false);
    }

    /// Frees the asset's main memory, unless something else keeps it.
    pub(super) fn unload_asset(&mut self) {
        self.request = None;
        if let Some(slot) = self.runtime().cache.find(vtable::<T>(), self.descriptor()) {
            unload::with_sources(self.runtime(), slot);
        }
    }

    pub(super) fn unsubscribe(self) {
        let subscription = self.subscription.slot();
        drop(self);
        unload::with_sources(Runtime::of(&subscription), subscription.clone());
    }

    fn loaded_subscription(&self) -> Option<Asset<ReloadSubscription<T>>> {
        self.subscription.state.get().is_loaded().then(|| Asset::new(self.subscription.clone()))
    }

    fn take_fresh(&mut self) -> Option<Loaded<T>> {
        let subscription = self.loaded_subscription()?;
        self.revision = subscription.revision();
        subscription.read().take()
    }

    fn poll_value(&mut self, priority: Priority, waker: &Waker) -> Poll<Result<Loaded<T>>> {
        if let Some(value) = self.take_fresh() {
            return Poll::Ready(Ok(value));
        }
        let slot: &Slot = &**self.subscription;
        let ask = || Request::new(Runtime::of(slot).request::<T>(&slot.descriptor).0, priority);
        let asset = ready!(self.request.get_or_insert_with(ask).watch(waker))?;
        if self.loaded_subscription().is_none() {
            // Loading the subscription only records what the asset was made from.
            let (slot, runtime) = (self.subscription.slot(), self.runtime());
            let mut guard = runtime.lock();
            guard.retry(&slot);
            wait::work_on(runtime, &mut guard, Target::Slot(&slot))?;
        }
        Poll::Ready(Ok(self.take_fresh().unwrap_or_else(|| {
            let value = asset.snapshot();
            let content = asset.slot.record().content_id(Arc::as_ptr(&value).addr());
            (value, content)
        })))
    }
}
