//! Hazard slots: where readers publish the addresses that they use, and where the values that are
//! still in use wait to be freed.
//!
//! All of the state is in [`Hazards`]. The thread-locals only remember a thread's [`Reader`] in it,
//! so another copy of this crate takes a reader of its own in the same one.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, LazyLock};

use super::fence::{Epoch, Fences};
use super::sync::atomic::{AtomicBool, AtomicUsize};
use super::sync::{Mutex, thread_local, unpoisoned};

/// With its other fields, a [`Reader`] then fills 128 bytes.
const SLOTS: usize = if cfg!(sutler_shuttle) { 1 } else { 13 };

pub(crate) struct Hazards {
    pub(super) fences: Fences,
    /// Never freed, but passed on when a thread ends.
    readers: Mutex<Vec<&'static Reader>>,
    /// Retired values that were still being read.
    retired: Mutex<Vec<Entry>>,
}

/// One thread's hazard slots, each an address or zero. Only that thread fills them.
#[repr(C, align(128))]
pub(super) struct Reader {
    hazards: &'static Hazards,
    pub(super) slots: [AtomicUsize; SLOTS],
    /// Used only for the moment that it takes to count a reference.
    pub(super) spare: AtomicUsize,
    has_thread: AtomicBool,
}

/// A value that has left its cell. Dropping this frees it, now or in a later
/// [sweep](Hazards::sweep).
pub(crate) struct Retired(&'static Hazards, Option<Entry>);

struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    since: Epoch,
}

/// The readers that a thread has taken.
struct Taken(RefCell<Vec<&'static Reader>>);

thread_local! {
    static LAST_USED: Cell<Option<&'static Reader>> = const { Cell::new(None) };
    static TAKEN: Taken = const { Taken(RefCell::new(Vec::new())) };
}

impl Hazards {
    /// Those of this copy of the crate. Shuttle's atomics last for one run, so there they are new.
    pub(crate) fn shared() -> &'static Self {
        static SHARED: LazyLock<&Hazards> = LazyLock::new(Hazards::leak);
        if cfg!(sutler_shuttle) { Self::leak() } else { *SHARED }
    }

    /// It is never freed, so that no other takes the address that threads remember it by.
    pub(super) fn leak() -> &'static Self {
        let (readers, retired) = Default::default();
        Box::leak(Box::new(Self { fences: Fences::new(), readers, retired }))
    }

    /// This thread's.
    #[inline]
    pub(super) fn reader(&'static self) -> &'static Reader {
        match LAST_USED.try_with(Cell::get) {
            Ok(Some(reader)) if ptr::eq(reader.hazards, self) => reader,
            _ => self.switch_reader(),
        }
    }

    /// Takes a value that no reader can find any more.
    pub(super) fn retire(&'static self, value: Arc<dyn Any + Send + Sync>) -> Retired {
        Retired(self, Some(Entry { value, since: self.fences.now() }))
    }

    /// The retired values that no one reads any more, for the caller to drop.
    pub(crate) fn sweep(&'static self) -> Vec<Retired> {
        let mut retired = unpoisoned(self.retired.lock());
        let unread = retired.extract_if(.., |value| !self.may_be_read(value));
        unread.map(|value| Retired(self, Some(value))).collect()
    }

    fn may_be_read(&self, entry: &Entry) -> bool {
        let address = Arc::as_ptr(&entry.value).addr();
        let holds_it = |reader: &&Reader| {
            reader.slots.iter().chain([&reader.spare]).any(|slot| slot.load(Acquire) == address)
        };
        !self.fences.heavy(entry.since) || unpoisoned(self.readers.lock()).iter().any(holds_it)
    }

    #[cold]
    fn switch_reader(&'static self) -> &'static Reader {
        let find_or_take = |Taken(taken): &Taken| {
            let own = taken.borrow().iter().copied().find(|reader| ptr::eq(reader.hazards, self));
            own.unwrap_or_else(|| {
                let reader = self.take_reader();
                taken.borrow_mut().push(reader);
                reader
            })
        };
        // A thread that is already ending keeps its reader for good.
        let reader = TAKEN.try_with(find_or_take).unwrap_or_else(|_| self.take_reader());
        _ = LAST_USED.try_with(|last| last.set(Some(reader)));
        reader
    }

    fn take_reader(&'static self) -> &'static Reader {
        let mut readers = unpoisoned(self.readers.lock());
        if let Some(free) = readers.iter().find(|reader| !reader.has_thread.load(Acquire)) {
            free.has_thread.store(true, Relaxed);
            return free;
        }
        let (slots, spare) = Default::default();
        let new =
            Box::leak(Box::new(Reader { hazards: self, slots, spare, has_thread: true.into() }));
        readers.push(new);
        new
    }
}

impl Drop for Retired {
    fn drop(&mut self) {
        let Self(hazards, value) = self;
        if let Some(still_read) = value.take().filter(|value| hazards.may_be_read(value)) {
            unpoisoned(hazards.retired.lock()).push(still_read);
        }
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        _ = LAST_USED.try_with(Cell::take);
        for reader in self.0.take() {
            reader.has_thread.store(false, Release);
        }
    }
}
