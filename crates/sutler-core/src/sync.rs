//! The primitives that the runtime synchronises with, so that the race tests can swap in
//! shuttle's and still run the real code.

use std::panic::{AssertUnwindSafe, catch_unwind};
#[cfg(not(sutler_shuttle))]
use std::sync as primitives;
use std::sync::PoisonError;
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) use std::time::Instant;
#[cfg(not(sutler_shuttle))]
pub(crate) use std::{thread, thread_local};

pub(crate) use primitives::atomic::{AtomicBool, AtomicU64};
pub(crate) use primitives::{Condvar, Mutex, MutexGuard};
#[cfg(sutler_shuttle)]
use shuttle::sync as primitives;
#[cfg(sutler_shuttle)]
pub(crate) use shuttle::{thread, thread_local};
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(crate) use web_time::Instant;

/// Takes a lock's guard even after a panic: no user code runs under the runtime's locks.
pub(crate) fn unpoisoned<G>(result: Result<G, PoisonError<G>>) -> G {
    result.unwrap_or_else(PoisonError::into_inner)
}

/// Takes a lock that is only ever held briefly. A thread that sleeps on it can take a millisecond
/// to wake, so this first tries for some tens of microseconds.
#[inline]
pub(crate) fn lock_spinning<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    #[cfg(not(sutler_shuttle))]
    for _ in 0..256 {
        if let Ok(guard) = mutex.try_lock() {
            return guard;
        }
        for _ in 0..4 {
            std::hint::spin_loop();
        }
    }
    unpoisoned(mutex.lock())
}

/// Runs code of the user's. The panic hook reports a panic, which must not strand a job.
pub(crate) fn catch_panic<R>(work: impl FnOnce() -> R) -> Option<R> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
