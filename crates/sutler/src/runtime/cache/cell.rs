//! A shared value that can be replaced while it is read, where a read is a few plain loads.
//!
//! A reader publishes the value's address in a hazard slot of its thread's, and checks that the
//! value is still current. A replaced value is freed only once no slot holds its address. That
//! needs a fence on both sides, and the [`barrier`](super::barrier) moves both to the replacer:
//! a fence in each read stops the processor from overlapping cache misses, which made reading
//! 100,000 assets through `arc-swap` twice as slow as through a lock.
#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Mutex};

use super::barrier;
use crate::runtime::sync::unpoisoned;

/// Null, or one count of an `Arc<T>`.
pub(in crate::runtime) struct Cell<T>(AtomicPtr<T>, PhantomData<Arc<T>>);

impl<T: Send + Sync + 'static> Cell<T> {
    pub(super) fn empty() -> Self {
        Self(AtomicPtr::default(), PhantomData)
    }

    /// `hint` remembers the value's address for one caller. While it is right, the processor
    /// fetches the value and the cell at once instead of one after the other.
    #[inline]
    pub(in crate::runtime) fn read(&self, hint: &AtomicUsize) -> Option<Guard<'_, T>> {
        match Reader::of_this_thread().slots.iter().find(|slot| slot.load(Acquire) == 0) {
            Some(slot) => self.protect(slot, hint),
            None => self.read_counted(),
        }
    }

    /// For a thread whose slots are all in use.
    #[cold]
    fn read_counted(&self) -> Option<Guard<'_, T>> {
        let value = NonNull::new(Arc::into_raw(self.snapshot()?).cast_mut())?;
        Some(Guard { value, slot: None, cell: PhantomData })
    }

    pub(in crate::runtime) fn snapshot(&self) -> Option<Arc<T>> {
        let guard = self.protect(&Reader::of_this_thread().spare, &AtomicUsize::new(0))?;
        // SAFETY: the pointer came from `Arc::into_raw`, and the guard keeps a count alive.
        unsafe {
            Arc::increment_strong_count(guard.value.as_ptr());
            Some(Arc::from_raw(guard.value.as_ptr()))
        }
    }

    /// Takes a free slot of this thread's.
    #[inline]
    fn protect(&self, slot: &'static AtomicUsize, hint: &AtomicUsize) -> Option<Guard<'_, T>> {
        let mut published = hint.load(Relaxed);
        loop {
            slot.store(published, Release);
            barrier::light();
            let current = self.0.load(Acquire);
            if current.expose_provenance() == published {
                let value = NonNull::new(ptr::with_exposed_provenance_mut(published))?;
                return Some(Guard { value, slot: Some(slot), cell: PhantomData });
            }
            published = current.addr();
            hint.store(published, Relaxed);
        }
    }

    /// Tells its value from every other that is alive. Zero if it has none.
    pub(super) fn address(&self) -> usize {
        self.0.load(Relaxed).addr()
    }

    pub(super) fn replace(&self, value: Option<Arc<T>>) -> Option<Retired> {
        let new = value.map_or(ptr::null(), Arc::into_raw).cast_mut();
        let old = NonNull::new(self.0.swap(new, SeqCst))?;
        // SAFETY: this takes over the cell's count, and `Retired` keeps it until no reader is left.
        let value: Arc<T> = unsafe { Arc::from_raw(old.as_ptr()) };
        Some(Retired(Some(Lingering { value, since: barrier::now() })))
    }
}

impl<T> Drop for Cell<T> {
    fn drop(&mut self) {
        if let Some(value) = NonNull::new(*self.0.get_mut()) {
            // SAFETY: this is the cell's count, and guards borrow the cell, so none is left.
            drop(unsafe { Arc::from_raw(value.as_ptr()) });
        }
    }
}

/// Keeps a value alive, by a hazard slot or, with none, by a count of its own.
pub(in crate::runtime) struct Guard<'a, T> {
    value: NonNull<T>,
    slot: Option<&'static AtomicUsize>,
    cell: PhantomData<&'a Cell<T>>,
}

// SAFETY: it acts as an `Arc<T>` does, and any thread may clear a slot.
unsafe impl<T: Send + Sync> Send for Guard<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Guard<'_, T> {}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the slot or the count keeps the value alive, and it is never changed.
        unsafe { self.value.as_ref() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        match self.slot {
            Some(slot) => slot.store(0, Release),
            // SAFETY: with no slot, the guard owns a count from `Arc::into_raw`.
            None => drop(unsafe { Arc::from_raw(self.value.as_ptr()) }),
        }
    }
}

/// A value that has left its cell. Dropping this frees it, now or in a later [`sweep`].
pub(in crate::runtime) struct Retired(Option<Lingering>);

struct Lingering {
    value: Arc<dyn Any + Send + Sync>,
    since: barrier::Moment,
}

/// Retired values that were still being read.
static LINGERING: Mutex<Vec<Lingering>> = Mutex::new(Vec::new());

impl Lingering {
    fn may_be_read(&self) -> bool {
        let address = Arc::as_ptr(&self.value).addr();
        let holds_it = |reader: &&Reader| {
            reader.slots.iter().chain([&reader.spare]).any(|slot| slot.load(Acquire) == address)
        };
        !barrier::heavy(self.since) || unpoisoned(READERS.lock()).iter().any(holds_it)
    }
}

impl Drop for Retired {
    fn drop(&mut self) {
        if let Some(still_read) = self.0.take().filter(Lingering::may_be_read) {
            unpoisoned(LINGERING.lock()).push(still_read);
        }
    }
}

/// The lingering values that no one reads any more, for the caller to drop.
pub(in crate::runtime) fn sweep() -> Vec<Retired> {
    let mut lingering = unpoisoned(LINGERING.lock());
    lingering
        .extract_if(.., |value| !value.may_be_read())
        .map(|value| Retired(Some(value)))
        .collect()
}

/// One thread's hazard slots, each an address or zero. Only that thread fills them.
#[derive(Default)]
#[repr(align(128))]
struct Reader {
    slots: [AtomicUsize; 14],
    /// Used only for the moment that it takes to count a reference.
    spare: AtomicUsize,
    has_thread: AtomicBool,
}

/// Never freed, but passed on when a thread ends.
static READERS: Mutex<Vec<&'static Reader>> = Mutex::new(Vec::new());

thread_local! {
    static READER: std::cell::Cell<Option<&'static Reader>> = const { std::cell::Cell::new(None) };
    static PASS_ON: PassOn = const { PassOn };
}

struct PassOn;

impl Drop for PassOn {
    fn drop(&mut self) {
        READER.take().inspect(|reader| reader.has_thread.store(false, Release));
    }
}

impl Reader {
    #[inline]
    fn of_this_thread() -> &'static Self {
        READER.get().unwrap_or_else(Self::adopt)
    }

    #[cold]
    fn adopt() -> &'static Self {
        barrier::prepare();
        let mut readers = unpoisoned(READERS.lock());
        let reader =
            readers.iter().copied().find(|reader| !reader.has_thread.load(Acquire)).unwrap_or_else(
                || {
                    readers.push(Box::leak(Box::default()));
                    readers[readers.len() - 1]
                },
            );
        reader.has_thread.store(true, Relaxed);
        READER.set(Some(reader));
        // A thread that is already ending keeps its reader for good.
        _ = PASS_ON.try_with(|_| ());
        reader
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Spoils itself when dropped, and counts that.
    struct Canary(AtomicBool, Arc<AtomicUsize>);

    impl Drop for Canary {
        fn drop(&mut self) {
            self.0.store(false, SeqCst);
            self.1.fetch_add(1, SeqCst);
        }
    }

    fn canary(drops: &Arc<AtomicUsize>) -> Option<Arc<Canary>> {
        Some(Arc::new(Canary(true.into(), drops.clone())))
    }

    #[test]
    fn a_replaced_value_lives_exactly_as_long_as_its_readers() {
        let (cell, drops) = (Cell::empty(), Arc::default());
        // More than a thread has slots.
        let guards: Vec<_> = (0..40)
            .map(|_| (cell.replace(canary(&drops)), cell.read(&AtomicUsize::new(0)).unwrap()).1)
            .collect();
        drop((cell.replace(None), sweep()));
        assert!(
            cell.read(&AtomicUsize::new(0)).is_none()
                && guards.iter().all(|canary| canary.0.load(SeqCst))
        );
        assert_eq!(drops.load(SeqCst), 0);

        std::thread::scope(|scope| _ = scope.spawn(move || drop(guards)));
        sweep();
        assert_eq!(drops.load(SeqCst), 40);
    }

    #[test]
    fn readers_never_see_a_freed_value_while_it_is_replaced() {
        let (cell, drops, done) = (Cell::empty(), Arc::default(), AtomicBool::new(false));
        cell.replace(canary(&drops));
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    while !done.load(Relaxed) {
                        let (guard, snapshot) =
                            (cell.read(&AtomicUsize::new(0)).unwrap(), cell.snapshot().unwrap());
                        assert!(guard.deref().0.load(Relaxed) && snapshot.0.load(Relaxed));
                    }
                });
            }
            (0..20_000).for_each(|_| drop(cell.replace(canary(&drops))));
            done.store(true, Relaxed);
        });
        assert!(drops.load(SeqCst) > 0);
    }
}
