//! The handle on an asset that may not be ready.

use std::fmt;
use std::pin::Pin;
use std::task::{self, Poll};

use super::cache::{Claim, Slot, Typed};
use super::events::Callback;
use super::scheduler::{Listener, Vote};
use crate::{Asset, CancelHandle, Error, Info, Kind, Priority, Result, Status};

/// A claim on an asset that may not be ready. Dropping the last one cancels the load.
///
/// Look at it each frame with [`ready`](Self::ready), [`wait`](Self::wait) for it, give it a
/// [callback](Self::on_done), or `.await` it on any executor.
#[must_use = "dropping the last request cancels the load"]
pub struct Request<T: Kind> {
    /// Lent out only once it is loaded.
    asset: Asset<T>,
    vote: Vote,
}

impl<T: Kind> Request<T> {
    pub(crate) fn new(claim: Claim<Typed<T>>, priority: Priority) -> Self {
        let request = Self { asset: Asset::new(claim), vote: Vote::new(priority) };
        if !request.is_done() {
            request.set_priority(priority);
        }
        request
    }

    /// The asset, if it has loaded. This is one atomic read.
    #[inline]
    pub fn ready(&self) -> Option<&Asset<T>> {
        self.asset.claim.head().word.see().is_loaded().then_some(&self.asset)
    }

    /// Why the load failed, if it has.
    pub fn error(&self) -> Option<Error> {
        self.asset.claim.head().outcome()?.err()
    }

    /// Whether it has loaded or failed.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.asset.claim.head().word.see().is_done()
    }

    /// Where the load stands.
    pub fn status(&self) -> Status {
        self.asset.claim.head().status()
    }

    /// Blocks as [`Manager::load`](crate::Manager::load) does.
    #[track_caller]
    pub fn wait(&self) -> Result<Asset<T>> {
        let head = self.asset.claim.head();
        match head.outcome() {
            Some(outcome) => outcome?,
            None => head.runtime.lock().block_on(&self.asset.claim.slot())?,
        }
        Ok(self.asset.clone())
    }

    /// This request's priority.
    pub fn priority(&self) -> Priority {
        self.vote.priority()
    }

    /// Changes this request's priority. The load and its dependencies follow, unless something
    /// else wants them sooner.
    pub fn set_priority(&self, priority: Priority) {
        self.vote.cast(&self.asset.claim.slot(), priority);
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
            Callback::new(move |outcome| callback(outcome.map(|()| asset)));
        self.asset
            .claim
            .head()
            .runtime
            .lock()
            .listen(&self.asset.claim.slot(), Listener::Callback(callback));
        subscription
    }

    /// As a future's poll, except that it never runs the load.
    pub(crate) fn watch(&self, waker: &task::Waker) -> Poll<Result<Asset<T>>> {
        let (head, slot) = (self.asset.claim.head(), self.asset.claim.slot());
        if !self.is_done() {
            head.runtime.lock().listen(&slot, Listener::Future(waker.clone()));
        }
        head.outcome().map_or(Poll::Pending, Poll::Ready).map_ok(|()| self.asset.clone())
    }

    /// The asset's id, kind, path, size and status.
    pub fn info(&self) -> Info {
        self.asset.info()
    }
}

impl<T: Kind> Future for Request<T> {
    type Output = Result<Asset<T>>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        poll_slot(&self.asset.claim, context).map_ok(|()| self.asset.clone())
    }
}

pub(crate) fn poll_slot<S: Slot>(
    claim: &Claim<S>,
    context: &task::Context<'_>,
) -> Poll<Result<()>> {
    if let Some(outcome) = claim.head().outcome() {
        return Poll::Ready(outcome);
    }
    let waker = context.waker().clone();
    claim.head().runtime.lock().poll(&claim.slot(), waker)
}

/// A further request, whose priority starts the same and changes on its own.
impl<T: Kind> Clone for Request<T> {
    fn clone(&self) -> Self {
        Self::new(self.asset.claim.clone(), self.priority())
    }
}

impl<T: Kind> Drop for Request<T> {
    fn drop(&mut self) {
        self.vote.withdraw(self.asset.claim.head());
    }
}

impl<T: Kind> fmt::Debug for Request<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Request").field(&self.info()).finish()
    }
}
