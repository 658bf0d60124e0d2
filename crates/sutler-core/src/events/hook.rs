//! The game's observers and callbacks, which it can cancel from any thread.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, Weak};

use crate::error::Result;
use crate::sync::unpoisoned;

/// The means to stop an observer or a callback. Dropping it stops nothing.
#[derive(Debug)]
pub struct CancelHandle(Weak<dyn Cancel>);

impl CancelHandle {
    /// Drops the observer or callback, which is not called again.
    pub fn cancel(self) {
        if let Some(hook) = self.0.upgrade() {
            hook.cancel();
        }
    }
}

trait Cancel: Send + Sync {
    fn cancel(&self);
}

/// One request's completion callback.
pub(crate) type Callback = Arc<Hook<Box<dyn FnOnce(Result<()>) + Send>>>;

/// A function of the game's. It is taken out to be called, so it can cancel itself.
pub(crate) struct Hook<F> {
    function: Mutex<Option<F>>,
    is_cancelled: AtomicBool,
}

impl<F: Send + 'static> Hook<F> {
    pub(super) fn new(function: F) -> (Arc<Self>, CancelHandle) {
        let hook = Arc::new(Self { function: Some(function).into(), is_cancelled: false.into() });
        let handle = CancelHandle(Arc::<Self>::downgrade(&hook));
        (hook, handle)
    }

    pub(super) fn take(&self) -> Option<F> {
        let function = unpoisoned(self.function.lock()).take();
        function.filter(|_| !self.is_cancelled())
    }

    pub(super) fn put_back(&self, function: F) {
        *unpoisoned(self.function.lock()) = Some(function);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(SeqCst)
    }
}

impl<F: Send + 'static> Cancel for Hook<F> {
    fn cancel(&self) {
        self.is_cancelled.store(true, SeqCst);
        self.take();
    }
}

pub(crate) fn callback(
    function: impl FnOnce(Result<()>) + Send + 'static,
) -> (Callback, CancelHandle) {
    Hook::new(Box::new(function) as _)
}
