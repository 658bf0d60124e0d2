//! Work on several threads.

pub(crate) use sutler::vfs::parallel::*;

/// How many items a thread takes at once in [`map_quick`].
const RUN_LEN: usize = 256;

/// As [`map`], for work that takes only microseconds for each item.
pub(crate) fn map_quick<T: Send, R: Send>(
    threads: usize,
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(T) -> R + Sync,
) -> impl Iterator<Item = R> {
    let mut items = items.into_iter();
    let max_runs = items.size_hint().1.map_or(threads, |len| len.div_ceil(RUN_LEN));
    let runs = std::iter::from_fn(move || {
        Some(Vec::from_iter(items.by_ref().take(RUN_LEN))).filter(|run| !run.is_empty())
    });
    let work = |run: Vec<T>| Vec::from_iter(run.into_iter().map(&work));
    map(threads.min(max_runs), runs, work).into_iter().flatten()
}

/// The results of two jobs, which run at once if there are two `threads`.
#[cfg(feature = "cook")]
pub(crate) fn join<A, B: Send>(
    threads: usize,
    first: impl FnOnce() -> A,
    second: impl Fn() -> B + Sync,
) -> (A, B) {
    std::thread::scope(|scope| {
        let start = || std::thread::Builder::new().spawn_scoped(scope, &second).ok();
        let other = (threads > 1).then(start).flatten();
        let first = first();
        match other.map(|thread| thread.join()) {
            Some(Ok(second)) => (first, second),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => (first, second()),
        }
    })
}
