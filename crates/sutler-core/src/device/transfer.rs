//! Moves one asset to the device: its load, and then its pieces.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::task::{Poll, Waker, ready};

use super::subscription::{Loaded, ReloadSubscription};
use super::{Upload, Uploading, Written};
use crate::cache::{Cell, ContentId, Slot, Status, StrongRef};
use crate::diagnostics::timeline::TimelineEventKind;
use crate::error::{Error, LoadResult, Result};
use crate::plugin::{Asset, Kind, vtable};
use crate::priority::Priority;
use crate::request::Request;
use crate::runtime::{Runtime, unload, wait};
use crate::scheduler::Target;
use crate::sync::Instant;

/// The object that the game draws with, if there is one yet.
pub(super) type Current = Option<Box<dyn Any>>;

/// [`TypedTransfer`], for a queue of all kinds.
pub(super) trait Transfer<E> {
    /// Starts the load if need be. Once that is done, gives the asset's size in main memory.
    fn poll(&mut self, priority: Priority, waker: &Waker) -> Poll<Result<u64>>;
    fn set_priority(&self, priority: Priority);
    /// Cancels its load if that has not begun, and says whether it did.
    fn cancel_if_queued(&mut self) -> bool;
    /// Whether the asset has changed since it was last taken, or its failure has been forgotten.
    fn is_stale(&self) -> bool;
    /// That of the value which `poll` has given, if its object can be shared.
    fn content(&self) -> Option<ContentId>;
    /// Ends the upload, as another asset's object will do. `last` is the one that this replaces.
    fn skip(&mut self, engine: &mut E, last: Current);
    /// Says whether there are more. Call it after `poll` has given a size, and while there are.
    fn upload_piece(&mut self, engine: &mut E, current: &mut Current) -> Result<bool>;
    fn bytes(&self, engine: &E, current: Option<&dyn Any>) -> u64;
    /// Frees the asset's main memory, unless something else keeps it.
    fn unload_asset(&mut self);
    /// Destroys its objects, and cancels its load.
    fn reset(&mut self, engine: &mut E, current: Current);
    fn unsubscribe(self: Box<Self>);
}

pub(super) struct TypedTransfer<T: Kind, E: Upload<T>> {
    subscription: StrongRef<Cell<ReloadSubscription<T>>>,
    /// The subscription's, when the value was taken.
    revision: u32,
    request: Option<Request<T>>,
    has_failed: bool,
    value: Option<Arc<T>>,
    content: Option<ContentId>,
    /// The next piece. At 0 the object is yet to be created or reused.
    piece: usize,
    /// A new object that is part written.
    unfinished: Option<E::Object>,
}

impl<T: Kind, E: Upload<T>> TypedTransfer<T, E> {
    pub(super) fn new(subscription: StrongRef<Cell<ReloadSubscription<T>>>) -> Self {
        Self {
            subscription,
            revision: 0,
            request: None,
            has_failed: false,
            value: None,
            content: None,
            piece: 0,
            unfinished: None,
        }
    }

    fn runtime(&self) -> &Runtime {
        Runtime::of(&**self.subscription)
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

    /// A value that a reload made has no other owner, and freeing it can take a while.
    fn set_value(&mut self, value: Option<Arc<T>>) {
        self.piece = 0;
        if let Some(old) =
            std::mem::replace(&mut self.value, value).filter(|old| Arc::strong_count(old) == 1)
        {
            self.runtime().lock().deferred.discard(old);
        }
    }

    fn write(&mut self, engine: &mut E, current: &mut Current) -> LoadResult<bool> {
        let value = self.value.as_ref().expect("an upload follows a load");
        let mut old = current.as_mut().and_then(|object| object.downcast_mut());
        let upload = Uploading { descriptor: &self.subscription.descriptor, piece: self.piece };
        if self.piece == 0 {
            Self::destroy_unfinished(engine, &mut self.unfinished);
            if !old.as_mut().is_some_and(|old| engine.reuse(old, value)) {
                self.unfinished = Some(engine.create(value, &upload)?);
            }
        }
        let object = self.unfinished.as_mut().or(old).expect("it was created or reused");
        if engine.write(object, value, &upload)? == Written::Part {
            self.piece += 1;
            return Ok(true);
        }
        if let Some(new) = self.unfinished.take() {
            Self::destroy(engine, current.replace(Box::new(new)));
        }
        Ok(false)
    }

    fn finish(&mut self, engine: &mut E) {
        Self::destroy_unfinished(engine, &mut self.unfinished);
        self.set_value(None);
        self.unload_asset();
    }

    fn destroy(engine: &mut E, current: Current) {
        if let Some(Ok(object)) = current.map(<Box<dyn Any>>::downcast) {
            engine.destroy(*object);
        }
    }

    fn destroy_unfinished(engine: &mut E, unfinished: &mut Option<E::Object>) {
        if let Some(object) = unfinished.take() {
            engine.destroy(object);
        }
    }
}

impl<T: Kind, E: Upload<T>> Transfer<E> for TypedTransfer<T, E> {
    fn poll(&mut self, priority: Priority, waker: &Waker) -> Poll<Result<u64>> {
        self.has_failed = false;
        let outcome = ready!(self.poll_value(priority, waker));
        self.has_failed = outcome.is_err();
        let (value, content) = outcome?;
        self.content = content.filter(|_| !E::KEEPS_ASSET);
        let size = value.memory_size() as u64;
        self.set_value(Some(value));
        Poll::Ready(Ok(size))
    }

    fn set_priority(&self, priority: Priority) {
        if let Some(request) = &self.request {
            request.set_priority(priority);
        }
    }

    fn cancel_if_queued(&mut self) -> bool {
        self.request.take_if(|request| request.status() == Status::Queued).is_some()
    }

    fn is_stale(&self) -> bool {
        let is_retried = |request: &Request<T>| request.ready().is_some() || !request.is_done();
        self.subscription.revision.load(Acquire) != self.revision
            || (self.has_failed && self.request.as_ref().is_some_and(is_retried))
    }

    fn content(&self) -> Option<ContentId> {
        self.content.clone()
    }

    fn skip(&mut self, engine: &mut E, last: Current) {
        Self::destroy(engine, last);
        self.finish(engine);
    }

    fn upload_piece(&mut self, engine: &mut E, current: &mut Current) -> Result<bool> {
        let started = self.runtime().env.is_timed.load(Relaxed).then(Instant::now);
        let has_more = self.write(engine, current);
        if let Some(time) = started.map(|started| started.elapsed())
            && let Some(timeline) = self.runtime().lock().diagnostics.timeline()
        {
            let descriptor = &self.subscription.descriptor;
            timeline.push(T::NAME, descriptor, 0, time, TimelineEventKind::Upload);
        }
        if !matches!(has_more, Ok(true)) {
            self.finish(engine);
        }
        has_more.map_err(|error| Error::from_boxed(error).wanted_by(&self.subscription.descriptor))
    }

    fn bytes(&self, engine: &E, current: Option<&dyn Any>) -> u64 {
        let current = current.and_then(|object| object.downcast_ref());
        self.unfinished.iter().chain(current).map(|object| engine.size(object)).sum()
    }

    fn unload_asset(&mut self) {
        if !E::KEEPS_ASSET {
            self.request = None;
            let runtime = self.runtime();
            if let Some(slot) = runtime.cache.find(vtable::<T>(), &self.subscription.descriptor) {
                unload::with_sources(runtime, slot);
            }
        }
    }

    fn reset(&mut self, engine: &mut E, current: Current) {
        Self::destroy_unfinished(engine, &mut self.unfinished);
        Self::destroy(engine, current);
        self.set_value(None);
        (self.request, self.has_failed) = (None, false);
    }

    fn unsubscribe(self: Box<Self>) {
        let subscription = self.subscription.slot();
        drop(self);
        unload::with_sources(Runtime::of(&subscription), subscription.clone());
    }
}
