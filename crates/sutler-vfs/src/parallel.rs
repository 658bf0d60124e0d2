//! Work on several threads, for tools. Nothing here keeps a thread after it returns.

pub(crate) mod swap;
pub(crate) mod weak_list;

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::Result;

const STACK_SIZE: usize = 8 << 20;

/// How many threads can run at once.
pub fn cores() -> usize {
    // Asking reads several files on Linux.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

/// Locks a mutex, even if a thread panicked while it held it. That panic is reported where it
/// happened, and need not take the other threads with it.
#[inline]
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The result of `work` for each item, in their order, from up to `threads` threads. The items are
/// started in that order too. A panic is passed on once all threads have ended. The calling thread
/// only waits, so all of the work has a stack of 8 MiB, as a loader needs.
///
/// ```
/// let squares = sutler_vfs::parallel::map(2, 1..5, |number| number * number);
/// assert_eq!(squares, [1, 4, 9, 16]);
/// ```
pub fn map<T, R: Send>(
    threads: usize,
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    run(threads, false, items.into_iter(), work)
}

/// As [`map`], but the calling thread is one of those that work, and no item is started after one
/// has failed. The error is the earliest item's.
pub fn try_map<T, R: Send>(
    threads: usize,
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let has_failed = AtomicBool::new(false);
    let items = items.into_iter().take_while(|_| !has_failed.load(Ordering::Relaxed));
    let work = |item| work(item).inspect_err(|_| has_failed.store(true, Ordering::Relaxed));
    run(threads, true, items, work).into_iter().collect()
}

fn run<T, R: Send>(
    threads: usize,
    caller_works: bool,
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let threads = threads.min(items.size_hint().1.unwrap_or(threads));
    let items = Mutex::new(items.enumerate().fuse());
    let next = || lock(&items).next();
    let drain =
        || std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect::<Vec<_>>();
    let mut results = Vec::new();
    thread::scope(|scope| {
        let start =
            |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, drain).ok();
        let workers: Vec<_> = (caller_works.into()..threads).map_while(start).collect();
        if caller_works || workers.is_empty() {
            results = drain();
        }
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
