//! The cache's locks, atomics and thread-locals, which are shuttle's in the race tests.

use std::sync::PoisonError;
#[cfg(not(sutler_shuttle))]
pub(in crate::cache) use std::{sync::*, thread_local};

#[cfg(sutler_shuttle)]
pub(in crate::cache) use shuttle::{sync::*, thread_local};

/// Takes a lock's guard even after a panic: no user code runs under the cache's locks.
pub(in crate::cache) fn unpoisoned<G>(result: Result<G, PoisonError<G>>) -> G {
    result.unwrap_or_else(PoisonError::into_inner)
}
