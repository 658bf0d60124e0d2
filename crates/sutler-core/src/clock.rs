//! The time that expiry and traces go by.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The time that expiry and [traces](crate::Trace) go by, such as a game's own, which can pause.
///
/// Time slices and load times are always measured by the system's clock.
pub trait Clock: Send + Sync + 'static {
    /// The time since any fixed moment.
    fn now(&self) -> Duration;
}

/// A clock that moves only when it is told to. Clones share the time.
#[derive(Clone, Debug, Default)]
pub struct ManualClock {
    nanoseconds: Arc<AtomicU64>,
}

impl ManualClock {
    /// A clock at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves it on.
    pub fn advance(&self, time: Duration) {
        let step = time.as_nanos().try_into().unwrap_or(u64::MAX);
        _ = self.nanoseconds.fetch_update(Relaxed, Relaxed, |now| Some(now.saturating_add(step)));
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }
}
