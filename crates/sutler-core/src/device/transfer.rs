//! Moves one asset to the device: its load, and then its pieces.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Poll, Waker, ready};

use super::anchor::Anchor;
use super::{Upload, Uploading, Written};
use crate::cache::{Cell, Slot, Status, StrongRef};
use crate::diagnostics::timeline::TimelineEventKind;
use crate::error::{Error, LoadResult, Result};
use crate::plugin::asset::Asset;
use crate::plugin::kind::{Kind, vtable};
use crate::priority::Priority;
use crate::request::Request;
use crate::runtime::{Runtime, unload, wait};
use crate::scheduler::Target;
use crate::sync::Instant;

/// The object that the game draws with, if there is one yet.
pub(super) type Shown = Option<Box<dyn Any>>;

/// [`Typed`], for a roster of all kinds.
pub(super) trait Transfer<E> {
    /// Starts the load if need be. Once that is done, gives the asset's size in main memory.
    fn poll(&mut self, priority: Priority, waker: &Waker) -> Poll<Result<u64>>;
    fn set_priority(&self, priority: Priority);
    /// Cancels its load if that has not begun, and says whether it did.
    fn withdraw(&mut self) -> bool;
    /// Whether the asset has changed since it was last taken, or its failure has been forgotten.
    fn is_outdated(&self) -> bool;
    /// Says whether there are more. Call it after `poll` has given a size, and while there are.
    fn upload_piece(&mut self, engine: &mut E, shown: &mut Shown) -> Result<bool>;
    fn bytes(&self, engine: &E, shown: Option<&dyn Any>) -> u64;
    /// Frees the asset's main memory, unless something else keeps it.
    fn let_go(&mut self);
    /// Destroys its objects, and cancels its load.
    fn reset(&mut self, engine: &mut E, shown: Shown);
    fn retire(self: Box<Self>);
}

pub(super) struct Typed<T: Kind, E: Upload<T>> {
    anchor: StrongRef<Cell<Anchor<T>>>,
    /// The anchor's, when the value was taken.
    revision: u32,
    request: Option<Request<T>>,
    has_failed: bool,
    value: Option<Arc<T>>,
    /// The next piece. At 0 the object is yet to be created or reused.
    piece: usize,
    /// A new object that is part written.
    unfinished: Option<E::Object>,
}

impl<T: Kind, E: Upload<T>> Typed<T, E> {
    pub(super) fn new(anchor: StrongRef<Cell<Anchor<T>>>) -> Self {
        Self {
            anchor,
            revision: 0,
            request: None,
            has_failed: false,
            value: None,
            piece: 0,
            unfinished: None,
        }
    }

    fn runtime(&self) -> &Runtime {
        Runtime::of(&**self.anchor)
    }

    fn loaded_anchor(&self) -> Option<Asset<Anchor<T>>> {
        self.anchor.state.get().is_loaded().then(|| Asset::new(self.anchor.clone()))
    }

    fn take_fresh(&mut self) -> Option<Arc<T>> {
        let anchor = self.loaded_anchor()?;
        self.revision = anchor.revision();
        anchor.read().take()
    }

    fn poll_value(&mut self, priority: Priority, waker: &Waker) -> Poll<Result<Arc<T>>> {
        if let Some(value) = self.take_fresh() {
            return Poll::Ready(Ok(value));
        }
        let slot: &Slot = &**self.anchor;
        let ask = || Request::new(Runtime::of(slot).request::<T>(&slot.descriptor).0, priority);
        let asset = ready!(self.request.get_or_insert_with(ask).watch(waker))?;
        if self.loaded_anchor().is_none() {
            // All that this does is note what the asset was made from.
            let (slot, runtime) = (self.anchor.slot(), self.runtime());
            let mut guard = runtime.lock();
            guard.retry(&slot);
            wait::work_on(runtime, &mut guard, Target::Slot(&slot))?;
        }
        Poll::Ready(Ok(self.take_fresh().unwrap_or_else(|| asset.snapshot())))
    }

    /// A value that a reload made has no other owner, and freeing it can take a while.
    fn set_value(&mut self, value: Option<Arc<T>>) {
        self.piece = 0;
        if let Some(old) =
            std::mem::replace(&mut self.value, value).filter(|old| Arc::strong_count(old) == 1)
        {
            self.runtime().lock().discard(old);
        }
    }

    fn write(&mut self, engine: &mut E, shown: &mut Shown) -> LoadResult<bool> {
        let value = self.value.as_ref().expect("an upload follows a load");
        let mut old = shown.as_mut().and_then(|object| object.downcast_mut());
        let upload = Uploading { descriptor: &self.anchor.descriptor, piece: self.piece };
        if self.piece == 0 {
            self.unfinished.take().into_iter().for_each(|object| engine.destroy(object));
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
            Self::destroy(engine, shown.replace(Box::new(new)));
        }
        Ok(false)
    }

    fn destroy(engine: &mut E, shown: Shown) {
        shown
            .into_iter()
            .flat_map(<Box<dyn Any>>::downcast)
            .for_each(|object| engine.destroy(*object));
    }
}

impl<T: Kind, E: Upload<T>> Transfer<E> for Typed<T, E> {
    fn poll(&mut self, priority: Priority, waker: &Waker) -> Poll<Result<u64>> {
        self.has_failed = false;
        let value =
            ready!(self.poll_value(priority, waker)).inspect_err(|_| self.has_failed = true)?;
        let size = value.memory_size() as u64;
        self.set_value(Some(value));
        Poll::Ready(Ok(size))
    }

    fn set_priority(&self, priority: Priority) {
        self.request.iter().for_each(|request| request.set_priority(priority));
    }

    fn withdraw(&mut self) -> bool {
        self.request.take_if(|request| request.status() == Status::Queued).is_some()
    }

    fn is_outdated(&self) -> bool {
        let is_retried = |request: &Request<T>| request.ready().is_some() || !request.is_done();
        self.anchor.revision.load(std::sync::atomic::Ordering::Acquire) != self.revision
            || (self.has_failed && self.request.as_ref().is_some_and(is_retried))
    }

    fn upload_piece(&mut self, engine: &mut E, shown: &mut Shown) -> Result<bool> {
        let started = self.runtime().env.is_timed.load(Relaxed).then(Instant::now);
        let has_more = self.write(engine, shown);
        if let Some(time) = started.map(|started| started.elapsed())
            && let Some(timeline) = self.runtime().lock().diagnostics.timeline()
        {
            timeline.push(T::NAME, &self.anchor.descriptor, 0, time, TimelineEventKind::Upload);
        }
        if !matches!(has_more, Ok(true)) {
            self.unfinished.take().into_iter().for_each(|object| engine.destroy(object));
            self.set_value(None);
            self.let_go();
        }
        has_more.map_err(|error| Error::from_boxed(error).wanted_by(&self.anchor.descriptor))
    }

    fn bytes(&self, engine: &E, shown: Option<&dyn Any>) -> u64 {
        let shown = shown.and_then(|object| object.downcast_ref());
        self.unfinished.iter().chain(shown).map(|object| engine.size(object)).sum()
    }

    fn let_go(&mut self) {
        if !E::KEEPS_ASSET {
            self.request = None;
            let runtime = self.runtime();
            let slot = runtime.cache.find(vtable::<T>(), &self.anchor.descriptor);
            if let Some(slot) = slot {
                unload::with_sources(runtime, slot);
            }
        }
    }

    fn reset(&mut self, engine: &mut E, shown: Shown) {
        self.unfinished.take().into_iter().for_each(|object| engine.destroy(object));
        Self::destroy(engine, shown);
        self.set_value(None);
        (self.request, self.has_failed) = (None, false);
    }

    fn retire(self: Box<Self>) {
        let anchor = self.anchor.slot();
        drop(self);
        unload::with_sources(Runtime::of(&anchor), anchor.clone());
    }
}
