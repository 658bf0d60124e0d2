//! Work in the background, which a frame can ask about without waiting.

use std::fmt;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crate::control::Control;
use crate::{Progress, Result};

/// Work on a thread of its own. Only [`wait`](Self::wait) blocks. Dropping it cancels the work.
#[must_use = "dropping a task cancels it"]
pub struct Task<T> {
    control: Guard,
    thread: std::io::Result<JoinHandle<Result<T>>>,
}

struct Guard(Arc<Control>);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl<T: Send + 'static> Task<T> {
    pub(crate) fn spawn(
        control: Control,
        work: impl FnOnce(Arc<Control>) -> Result<T> + Send + 'static,
    ) -> Self {
        let control = Arc::new(control);
        let shared = control.clone();
        let thread =
            thread::Builder::new().name("sutler-update".into()).spawn(move || work(shared));
        Self { control: Guard(control), thread }
    }
}

impl<T> Task<T> {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&self) -> bool {
        self.thread.as_ref().map_or(true, JoinHandle::is_finished)
    }

    /// How far its download has come. What has to be fetched again counts again.
    pub fn progress(&self) -> Progress {
        self.control.0.progress()
    }

    /// Limits the download to so many bytes a second from now on, or lifts the limit.
    pub fn set_rate_limit(&self, bytes_a_second: Option<u64>) {
        self.control.0.set_rate(bytes_a_second);
    }

    /// Has it end soon, as [`Cancelled`](crate::ErrorKind::Cancelled) unless it was all but done.
    /// What has been downloaded is kept for the next try.
    pub fn cancel(&self) {
        self.control.0.cancel();
    }

    /// Waits for the result.
    pub fn wait(self) -> Result<T> {
        self.thread?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
