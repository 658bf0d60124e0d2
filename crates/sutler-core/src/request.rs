//! The handles on an asset that may not be ready.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};

use crate::cache::{Cell, Slot, Status, StrongRef};
use crate::error::{Error, Result};
use crate::events::{self, CancelHandle};
use crate::plugin::{AnyAsset, Asset, Info, Kind};
use crate::priority::Priority;
use crate::runtime::{Listener, Runtime, wait};
use crate::scheduler::{RequestedPriority, Target};

/// A strong reference to an asset that may not be ready. Dropping the last one cancels the load.
///
/// Look at it each frame with [`ready`](Self::ready), [`wait`](Self::wait) for it, give it a
/// [callback](Self::on_done), or `.await` it on any executor.
#[must_use = "dropping the last request cancels the load"]
pub struct Request<T: Kind> {
    /// Lent out only once it is loaded.
    asset: Asset<T>,
    priority: RequestedPriority,
}

impl<T: Kind> Request<T> {
    pub(crate) fn new(slot: StrongRef<Cell<T>>, priority: Priority) -> Self {
        let request = Self { asset: Asset::new(slot), priority: RequestedPriority::new(priority) };
        if !request.is_done() {
            request.set_priority(priority);
        }
        request
    }

    /// The asset, if it has loaded. This is one atomic read.
    #[inline]
    pub fn ready(&self) -> Option<&Asset<T>> {
        self.asset.slot.state.get().is_loaded().then_some(&self.asset)
    }

    /// Why the load failed, if it has.
    pub fn error(&self) -> Option<Error> {
        self.asset.slot.outcome()?.err()
    }

    /// Whether it has loaded or failed.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.asset.slot.state.get().is_done()
    }

    /// Where the load stands.
    pub fn status(&self) -> Status {
        self.asset.slot.status()
    }

    /// Blocks as [`Manager::load`](crate::Manager::load) does.
    #[track_caller]
    pub fn wait(&self) -> Result<Asset<T>> {
        match self.asset.slot.outcome() {
            Some(outcome) => outcome?,
            None => self.runtime().block_on(Target::Slot(&self.asset.slot.slot()))?,
        }
        Ok(self.asset.clone())
    }

    /// This request's priority.
    pub fn priority(&self) -> Priority {
        self.priority.get()
    }

    /// Changes this request's priority. The load and its dependencies follow, unless something
    /// else wants them sooner.
    pub fn set_priority(&self, priority: Priority) {
        self.runtime().prioritise(Target::Slot(&self.asset.slot.slot()), &self.priority, priority);
    }

    /// Calls `callback` once, in the first [`update`](crate::Manager::update) after the load ends.
    ///
    /// The callback keeps the load going until then, even if this request is dropped.
    /// [Cancel](CancelHandle::cancel) it to let go.
    pub fn on_done(
        &self,
        callback: impl FnOnce(Result<Asset<T>>) + Send + 'static,
    ) -> CancelHandle {
        let asset = self.asset.clone();
        let (callback, subscription) =
            events::callback(move |outcome| callback(outcome.map(|()| asset)));
        let slot = self.asset.slot.slot();
        self.runtime().lock().listen(Target::Slot(&slot), Listener::Callback(callback));
        subscription
    }

    pub(crate) fn slot(&self) -> Arc<Slot> {
        self.asset.slot.slot()
    }

    /// As a future's poll, except that it never runs the load.
    pub(crate) fn watch(&self, waker: &task::Waker) -> Poll<Result<Asset<T>>> {
        let slot = self.asset.slot.slot();
        if !self.is_done() {
            let listener = Listener::Future(waker.clone());
            self.runtime().lock().listen(Target::Slot(&slot), listener);
        }
        slot.outcome().map_or(Poll::Pending, Poll::Ready).map_ok(|()| self.asset.clone())
    }

    /// The asset's id, kind, path, size and status.
    pub fn info(&self) -> Info {
        self.asset.info()
    }

    fn runtime(&self) -> &Runtime {
        Runtime::of(&**self.asset.slot)
    }
}

impl<T: Kind> Future for Request<T> {
    type Output = Result<Asset<T>>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        if let Some(outcome) = self.asset.slot.outcome() {
            return Poll::Ready(outcome.map(|()| self.asset.clone()));
        }
        let slot = self.asset.slot.slot();
        wait::poll(self.runtime(), Target::Slot(&slot), context.waker())
            .map_ok(|()| self.asset.clone())
    }
}

/// A further request, whose priority starts the same and changes on its own.
impl<T: Kind> Clone for Request<T> {
    fn clone(&self) -> Self {
        Self::new(self.asset.slot.clone(), self.priority())
    }
}

impl<T: Kind> Drop for Request<T> {
    fn drop(&mut self) {
        Runtime::withdraw(&**self.asset.slot, &mut self.priority);
    }
}

impl<T: Kind> fmt::Debug for Request<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Request").field(&self.info()).finish()
    }
}

/// A [`Request`] of any kind, for tools and bindings.
///
/// ```
/// # use sutler::{Assets, Bytes, Priority, vfs::Memory};
/// # let files = Memory::new("game");
/// # files.insert("intro.bin", "Once")?;
/// # let assets = Assets::builder().mount(files).build()?;
/// let key = assets.any_key("intro.bin", Some("bytes")).expect("that kind is built in");
/// let asset = assets.request_any(&key, Priority::NORMAL).wait()?;
/// assert_eq!(asset.info().kind(), "bytes");
/// assert_eq!(asset.downcast::<Bytes>().unwrap().read().len(), 4);
/// # Ok::<(), sutler::Error>(())
/// ```
#[must_use = "dropping the last request cancels the load"]
pub struct AnyRequest {
    /// Lent out only once it is loaded.
    asset: AnyAsset,
    priority: RequestedPriority,
}

impl AnyRequest {
    pub(crate) fn new(slot: StrongRef, priority: Priority) -> Self {
        let request = Self { asset: AnyAsset(slot), priority: RequestedPriority::new(priority) };
        if !request.asset.0.state.get().is_done() {
            request.set_priority(priority);
        }
        request
    }

    /// The asset, if it has loaded.
    pub fn ready(&self) -> Option<&AnyAsset> {
        self.asset.0.state.get().is_loaded().then_some(&self.asset)
    }

    /// Blocks as [`Manager::load`](crate::Manager::load) does.
    #[track_caller]
    pub fn wait(&self) -> Result<AnyAsset> {
        Runtime::of(&self.asset.0).block_on(Target::Slot(&self.asset.0))?;
        Ok(self.asset.clone())
    }

    /// As [`Request::set_priority`].
    pub fn set_priority(&self, priority: Priority) {
        let slot = &self.asset.0;
        Runtime::of(slot).prioritise(Target::Slot(slot), &self.priority, priority);
    }

    /// The asset's status and, if it has failed, its error.
    pub fn info(&self) -> Info {
        self.asset.info()
    }
}

/// A further request, whose priority starts the same and changes on its own.
impl Clone for AnyRequest {
    fn clone(&self) -> Self {
        Self::new(self.asset.0.clone(), self.priority.get())
    }
}

impl Drop for AnyRequest {
    fn drop(&mut self) {
        Runtime::withdraw(&self.asset.0, &mut self.priority);
    }
}

impl fmt::Debug for AnyRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyRequest").field(&self.info()).finish()
    }
}
