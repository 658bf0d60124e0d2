//! Bounds the files and connections that libraries keep open.
//!
//! A library's handle lives in a [`Slot`], which opens it when needed. Threads that use an open one do
//! not wait for each other. The queue's lock is never held while a handle is opened or closed.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::{fs, io};

use crate::Result;
use crate::parallel::lock;
use crate::parallel::swap::Swap;
use crate::parallel::weak_list::WeakList;

/// A bound on the files and connections that packs, databases and zips keep open. Clones share it.
///
/// The least used is closed to make room, and opened again when needed. One that a stream or a
/// read is using stays open until that ends. Libraries share one pool of
/// [`DEFAULT_LIMIT`](Self::DEFAULT_LIMIT) unless they are [given](crate::OpenOptions::handles)
/// another.
#[derive(Clone)]
pub struct Handles(Arc<Queue>);

struct Queue {
    limit: usize,
    open: Mutex<VecDeque<Weak<dyn Closable>>>,
}

trait Closable: Send + Sync {
    /// Whether it has been used since this was last asked.
    fn is_wanted(&self) -> bool;
    /// Whether a stream holds it, which needs this very file even after it is replaced.
    fn is_pinned(&self) -> bool;
    fn close(&self);
}

impl Handles {
    /// Well under the 256 files that macOS allows a process at first.
    pub const DEFAULT_LIMIT: usize = 24;

    /// A pool that keeps at most `limit` open, and at least one.
    pub fn new(limit: usize) -> Self {
        Self(QUEUES.join(Queue { limit: limit.max(1), open: Mutex::default() }))
    }

    /// Queues a slot that has opened, and closes the least used until the limit holds.
    fn admit(&self, slot: Weak<dyn Closable>) {
        let (mut closing, mut spared) = (Vec::new(), Vec::new());
        let mut open = lock(&self.0.open);
        open.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&slot));
        let count = open.len();
        for turn in 0..2 * count {
            if open.len() < self.0.limit {
                break;
            }
            let Some(oldest) = open.pop_front() else { break };
            match oldest.upgrade() {
                Some(other) if other.is_pinned() || (turn < count && other.is_wanted()) => {
                    open.push_back(oldest);
                    spared.push(other);
                }
                other => closing.extend(other),
            }
        }
        open.push_back(slot);
        drop(open);
        for slot in &closing {
            slot.close();
        }
    }
}

/// Those of every pool, as any may hold a file that is to be replaced.
static QUEUES: LazyLock<WeakList<Queue>> = LazyLock::new(WeakList::default);

/// Closes each handle in the process that nothing is using. They open again when needed.
#[cfg(windows)]
pub(super) fn close_idle() {
    for queue in QUEUES.members() {
        let open = lock(&queue.open).clone();
        for slot in open.iter().filter_map(Weak::upgrade) {
            slot.close();
        }
    }
}

/// The pool that the whole process shares, as it shares the system's limit.
impl Default for Handles {
    fn default() -> Self {
        static SHARED: LazyLock<Handles> = LazyLock::new(|| Handles::new(Handles::DEFAULT_LIMIT));
        SHARED.clone()
    }
}

impl_debug!(Handles, 0.limit);

/// Room for one handle, which the pool may empty at any time.
pub(crate) struct Slot<T> {
    cell: Arc<Cell<T>>,
    pool: Handles,
}

struct Cell<T> {
    handle: Swap<Option<Arc<T>>>,
    is_used: AtomicBool,
}

impl<T: Send + Sync + 'static> Slot<T> {
    pub(crate) fn new(pool: &Handles) -> Self {
        let cell = Cell { handle: Swap::default(), is_used: false.into() };
        Self { cell: Arc::new(cell), pool: pool.clone() }
    }

    pub(crate) fn with<R>(
        &self,
        open: impl FnOnce() -> Result<T>,
        work: impl FnOnce(&Arc<T>) -> Result<R>,
    ) -> Result<R> {
        if let Some(handle) = &**self.cell.handle.load() {
            if !self.cell.is_used.load(Ordering::Relaxed) {
                self.cell.is_used.store(true, Ordering::Relaxed);
            }
            return work(handle);
        }
        let ours = Arc::new(open()?);
        // Another thread may have been quicker, and a stream may already hold its handle.
        let theirs = self.cell.handle.store_if(Option::is_none, Some(ours.clone()));
        let handle = Option::clone(&theirs).unwrap_or(ours);
        self.pool.admit(Arc::<Cell<T>>::downgrade(&self.cell));
        work(&handle)
    }

    #[cfg(feature = "store")]
    pub(crate) fn close(&self) {
        self.cell.close();
    }
}

impl<T: Send + Sync> Closable for Cell<T> {
    fn is_wanted(&self) -> bool {
        self.is_used.swap(false, Ordering::Relaxed)
    }

    fn is_pinned(&self) -> bool {
        Option::as_ref(&self.handle.load()).is_some_and(|handle| Arc::strong_count(handle) > 1)
    }

    fn close(&self) {
        if !self.is_pinned() {
            self.handle.store(None);
        }
    }
}

/// Reads at a position, so that threads can share a file.
pub(crate) fn read_at(file: &fs::File, into: &mut [u8], at: u64) -> io::Result<usize> {
    cfg_select! {
        unix => std::os::unix::fs::FileExt::read_at(file, into, at),
        windows => std::os::windows::fs::FileExt::seek_read(file, into, at),
        _ => {
            let _ = (file, into, at);
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}

/// A file as a reader from a position of its own.
#[cfg(feature = "store")]
pub(crate) struct Positioned<F>(pub(crate) F, pub(crate) u64);

#[cfg(feature = "store")]
impl<F: std::borrow::Borrow<fs::File>> io::Read for Positioned<F> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = read_at(self.0.borrow(), into, self.1)?;
        self.1 += len as u64;
        Ok(len)
    }
}
