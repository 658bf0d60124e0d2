//! Gets one streamed asset's coarse levels: at first, after each reload, and for a new engine.

use std::task::{Poll, Waker, ready};

use super::level_object::{LevelObject, TypedObject};
use super::policy::LevelCost;
use super::size::ScreenSize;
use crate::cache::{ContentId, Status};
use crate::device::UploadLevels;
use crate::device::subscription::{ReloadSubscription, Taken};
use crate::device::version::Version;
use crate::error::{Error, Result};
use crate::plugin::{Asset, Key, Streamable, vtable};
use crate::priority::Priority;
use crate::request::Request;
use crate::runtime::{Runtime, unload};

/// [`TypedSource`], for a list of all kinds.
pub(super) trait CoarseSource<E> {
    fn kind(&self) -> &'static str;
    fn descriptor(&self) -> &str;
    /// Starts the load if need be.
    fn poll(&mut self, runtime: &Runtime, engine: &E, waker: &Waker) -> Poll<Result<Coarse<E>>>;
    /// Cancels its load if that has not begun, and says whether it did.
    fn cancel_if_queued(&mut self) -> bool;
    /// Whether the asset has changed since it was last taken, or its failure has been forgotten.
    fn is_stale(&self) -> bool;
    fn reload_error(&self) -> Option<Error>;
    /// Has a load that failed start again.
    fn retry(&self, runtime: &Runtime);
    fn unsubscribe(self: Box<Self>);
}

/// An asset's coarse levels, and all that they say of it.
pub(super) struct Coarse<E> {
    /// It has them, and is ready to upload.
    pub(super) object: Box<dyn LevelObject<E>>,
    pub(super) costs: Vec<LevelCost>,
    pub(super) memory_size: u64,
    pub(super) content: Option<ContentId>,
    pub(super) version: Version,
}

pub(super) struct TypedSource<T: Streamable> {
    key: Key<T>,
    subscription: Option<Request<ReloadSubscription<T>>>,
    /// The subscription's, when it was last looked at, or None if it had failed.
    revision: Option<u32>,
    /// Loads the levels again, once the subscription's have been taken.
    copy: Option<Request<ReloadSubscription<T>>>,
}

impl<T: Streamable> TypedSource<T> {
    pub(super) fn new(key: Key<T>) -> Self {
        Self { key, subscription: None, revision: Some(0), copy: None }
    }

    fn poll_value(&mut self, runtime: &Runtime, waker: &Waker) -> Poll<Result<Taken<T>>> {
        let descriptor = self.key.as_str();
        let subscribe = || {
            let (slot, _) = runtime.cache.acquire(vtable::<ReloadSubscription<T>>(), descriptor);
            Request::new(slot, Priority::NORMAL)
        };
        let outcome = ready!(self.subscription.get_or_insert_with(subscribe).watch(waker));
        self.revision = outcome.as_ref().ok().map(Asset::revision);
        if let Some(taken) = Taken::from(&outcome?) {
            self.copy = None;
            return Poll::Ready(Ok(taken));
        }
        let ask = || ReloadSubscription::request_own(runtime, descriptor, Priority::NORMAL);
        let outcome = ready!(self.copy.get_or_insert_with(ask).watch(waker));
        self.copy = None;
        Poll::Ready(outcome.map(|copy| Taken::from(&copy).expect("no one else has it")))
    }
}

impl<T: Streamable, E: UploadLevels<T> + 'static> CoarseSource<E> for TypedSource<T> {
    fn kind(&self) -> &'static str {
        T::NAME
    }

    fn descriptor(&self) -> &str {
        self.key.as_str()
    }

    fn poll(&mut self, runtime: &Runtime, engine: &E, waker: &Waker) -> Poll<Result<Coarse<E>>> {
        let Taken { value, content, version } = ready!(self.poll_value(runtime, waker))?;
        let table = value.level_table();
        let cost = |level| LevelCost {
            bytes: engine.size_from(&value, level),
            enough_for: ScreenSize::at_most(table.levels()[level as usize].pixels),
        };
        let costs = (0..=table.loaded().start).map(cost).collect();
        let memory_size = value.memory_size() as u64;
        let object = Box::new(TypedObject::<T, E>::new(table, value));
        Poll::Ready(Ok(Coarse { object, costs, memory_size, content, version }))
    }

    fn cancel_if_queued(&mut self) -> bool {
        let is_queued = |request: &mut Request<_>| request.status() == Status::Queued;
        self.copy.take_if(is_queued).or_else(|| self.subscription.take_if(is_queued)).is_some()
    }

    fn is_stale(&self) -> bool {
        self.subscription.as_ref().is_some_and(|request| match self.revision {
            Some(taken) => request.ready().is_some_and(|it| it.revision() != taken),
            None => request.status() != Status::Failed,
        })
    }

    fn reload_error(&self) -> Option<Error> {
        self.subscription.as_ref()?.info().reload_error()
    }

    fn retry(&self, runtime: &Runtime) {
        if let Some(slot) = self.subscription.as_ref().map(Request::slot) {
            runtime.lock().retry(&slot);
        }
    }

    fn unsubscribe(mut self: Box<Self>) {
        CoarseSource::<E>::cancel_if_queued(&mut *self);
        let Some(request) = self.subscription.take() else { return };
        let slot = request.slot();
        let unload = move || _ = unload::one(Runtime::of(&slot), &slot);
        if request.is_done() {
            drop(request);
            unload();
        } else {
            // Otherwise it would stay in the cache, with levels that no one takes.
            request.on_done(move |outcome| {
                drop(outcome);
                unload();
            });
        }
    }
}
