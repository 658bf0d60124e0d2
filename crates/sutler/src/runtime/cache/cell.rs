//! A shared value that can be replaced while it is read, where a read is a few plain loads.
//!
//! A reader publishes the value's address in a hazard slot of its thread's, and checks that the
//! value is still current. A replaced value is freed only once no slot holds its address. That
//! needs a fence on both sides, and the [`barrier`](super::barrier) moves both to the replacer:
//! a fence in each read stops the processor from overlapping cache misses, which made reading
//! 100,000 assets through `arc-swap` twice as slow as through a lock.
//!
//! Among many assets, the check itself is a cache miss. So a reader that remembers the address
//! skips it, unless a small table of flags says that the cell may have been [disturbed](DISTURBED).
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
pub(super) struct Cell<T>(AtomicPtr<T>, PhantomData<Arc<T>>);

/// Set for good once a cell has lost a value that a hint may remember. Cells share these, so a set
/// flag says only that the cell must be looked at.
static DISTURBED: [AtomicBool; 1024] = [const { AtomicBool::new(false) }; 1024];

impl<T: Send + Sync + 'static> Cell<T> {
    pub(super) fn empty() -> Self {
        Self(AtomicPtr::default(), PhantomData)
    }

    #[inline]
    fn disturbed(&self) -> &'static AtomicBool {
        &DISTURBED[ptr::from_ref(self).addr() / 16 % DISTURBED.len()]
    }

    /// `hint` remembers the value's address for one caller, who then fetches only the value or,
    /// if the cell is disturbed, both at once.
    ///
    /// # Safety
    /// `hint` began as zero and has been given to this cell alone, which has not moved since.
    /// Every [`clear`](Self::clear) either happens before the hint's first use, or is told of hints.
    #[inline]
    pub(super) unsafe fn read(&self, hint: &AtomicUsize) -> Option<Guard<'_, T>> {
        let Some(slot) = Reader::of_this_thread().slots.iter().find(|slot| slot.load(Acquire) == 0)
        else {
            return self.read_counted();
        };
        let remembered = hint.load(Acquire);
        slot.store(remembered, Release);
        barrier::light();
        match NonNull::new(ptr::with_exposed_provenance_mut(remembered)) {
            Some(value) if !self.disturbed().load(Acquire) => {
                Some(Guard { value, slot: Some(slot), cell: PhantomData })
            }
            _ => self.protect(slot, hint),
        }
    }

    /// For a thread whose slots are all in use.
    #[cold]
    fn read_counted(&self) -> Option<Guard<'_, T>> {
        let value = NonNull::new(Arc::into_raw(self.snapshot()?).cast_mut())?;
        Some(Guard { value, slot: None, cell: PhantomData })
    }

    pub(super) fn snapshot(&self) -> Option<Arc<T>> {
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
            published = current.expose_provenance();
            hint.store(published, Release);
        }
    }

    /// Tells its value from every other that is alive. Zero if it has none.
    pub(super) fn address(&self) -> usize {
        self.0.load(Relaxed).addr()
    }

    pub(super) fn set(&self, value: Arc<T>) -> Option<Retired> {
        // First, so that no one reads the old value after another has read the new.
        if self.address() != 0 {
            self.disturbed().store(true, SeqCst);
        }
        self.swap(Arc::into_raw(value), true)
    }

    pub(super) fn clear(&self, may_have_hints: bool) -> Option<Retired> {
        self.swap(ptr::null(), may_have_hints)
    }

    fn swap(&self, new: *const T, may_have_hints: bool) -> Option<Retired> {
        let old = NonNull::new(self.0.swap(new.cast_mut(), SeqCst))?;
        if may_have_hints {
            self.disturbed().store(true, SeqCst);
        }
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

    fn canary(drops: &Arc<AtomicUsize>) -> Arc<Canary> {
        Arc::new(Canary(true.into(), drops.clone()))
    }

    /// One cell, and a hint that is for it alone.
    struct Hinted(Cell<Canary>, AtomicUsize);

    impl Hinted {
        fn new() -> Self {
            Self(Cell::empty(), AtomicUsize::new(0))
        }

        fn read(&self) -> Option<Guard<'_, Canary>> {
            // SAFETY: the hint is this cell's, and the tests own up to it when they clear the cell.
            unsafe { self.0.read(&self.1) }
        }
    }

    #[test]
    fn a_hint_never_outlives_its_value() {
        // Many, as a flag that another test has set would hide a fault.
        let cells: Vec<_> = (0..64).map(|_| Box::new((Hinted::new(), [0u8; 64]))).collect();
        for (place, (cell, _)) in cells.iter().map(|cell| &**cell).enumerate() {
            let (old, new) = (canary(&Arc::default()), canary(&Arc::default()));
            cell.0.set(old.clone());
            assert!((0..2).all(|_| ptr::eq(&*cell.read().unwrap(), &*old)));
            if place % 2 == 0 {
                cell.0.set(new.clone());
                assert!(ptr::eq(&*cell.read().unwrap(), &*new));
            } else {
                cell.0.clear(true);
                assert!(cell.read().is_none());
            }
        }
    }

    #[test]
    fn a_replaced_value_lives_exactly_as_long_as_its_readers() {
        let (cell, drops) = (Hinted::new(), Arc::default());
        // More than a thread has slots.
        let guards: Vec<_> =
            (0..40).map(|_| (cell.0.set(canary(&drops)), cell.read().unwrap()).1).collect();
        drop((cell.0.clear(true), sweep()));
        assert!(cell.read().is_none() && guards.iter().all(|canary| canary.0.load(SeqCst)));
        assert_eq!(drops.load(SeqCst), 0);

        std::thread::scope(|scope| _ = scope.spawn(move || drop(guards)));
        sweep();
        assert_eq!(drops.load(SeqCst), 40);
    }

    #[test]
    fn readers_never_see_a_freed_value_while_it_is_replaced() {
        let (cell, drops, done) = (Hinted::new(), Arc::default(), AtomicBool::new(false));
        cell.0.set(canary(&drops));
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    while !done.load(Relaxed) {
                        let (guard, snapshot) = (cell.read().unwrap(), cell.0.snapshot().unwrap());
                        assert!(guard.deref().0.load(Relaxed) && snapshot.0.load(Relaxed));
                    }
                });
            }
            (0..20_000).for_each(|_| drop(cell.0.set(canary(&drops))));
            done.store(true, Relaxed);
        });
        assert!(drops.load(SeqCst) > 0);
    }
}
