//! A shared value that can be replaced while it is read, where a read is a few plain loads.
//!
//! Hazard pointers need a fence on both sides, and [`fence`](super::fence) moves both to the writer:
//! a fence in each read stops the processor from overlapping cache misses.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize as Hint;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::hazards::{Hazards, Retired};
use super::sync::atomic::{AtomicPtr, AtomicUsize};

pub(crate) struct Cell<T> {
    /// Null, or one count of an `Arc<T>`.
    value: AtomicPtr<T>,
    hazards: &'static Hazards,
    owns: PhantomData<Arc<T>>,
}

/// A [`Cell`] of any type.
pub(crate) trait AnyCell: Any + Send + Sync {
    /// Tells its value from every other that is alive. Zero if it has none.
    fn address(&self) -> usize;

    fn get(&self) -> Option<Arc<dyn Any + Send + Sync>>;

    /// Panics if the value is of another type.
    fn replace(&self, value: Option<Arc<dyn Any + Send + Sync>>) -> Option<Retired>;
}

impl<T: Send + Sync + 'static> Cell<T> {
    pub(crate) fn new(hazards: &'static Hazards) -> Self {
        Self { value: AtomicPtr::new(ptr::null_mut()), hazards, owns: PhantomData }
    }

    /// `hint` remembers the value's address, so that the cell and the value are fetched from memory
    /// at once and not in turn. It is checked, so it can hold anything.
    #[inline]
    pub(crate) fn read(&self, hint: &Hint) -> Option<Guard<'_, T>> {
        match self.hazards.reader().slots.iter().find(|slot| slot.load(Acquire) == 0) {
            Some(slot) => self.protect(slot, hint),
            None => self.read_counted(),
        }
    }

    pub(crate) fn snapshot(&self) -> Option<Arc<T>> {
        let guard = self.protect(&self.hazards.reader().spare, &Hint::new(0))?;
        // SAFETY: the pointer came from `Arc::into_raw`, and the guard keeps a count alive.
        unsafe {
            Arc::increment_strong_count(guard.value.as_ptr());
            Some(Arc::from_raw(guard.value.as_ptr()))
        }
    }

    pub(super) fn swap(&self, value: Option<Arc<T>>) -> Option<Retired> {
        let new = value.map_or(ptr::null(), Arc::into_raw);
        let old = NonNull::new(self.value.swap(new.cast_mut(), SeqCst))?;
        // SAFETY: this takes over the cell's count, and `Retired` keeps it until no reader is left.
        let old: Arc<T> = unsafe { Arc::from_raw(old.as_ptr()) };
        Some(self.hazards.retire(old))
    }

    /// For a thread whose hazard slots are all in use.
    #[cold]
    fn read_counted(&self) -> Option<Guard<'_, T>> {
        let value = NonNull::new(Arc::into_raw(self.snapshot()?).cast_mut())?;
        Some(Guard { value, slot: None, cell: PhantomData })
    }

    /// `slot` is a free hazard slot of this thread's.
    #[inline]
    fn protect(&self, slot: &'static AtomicUsize, hint: &Hint) -> Option<Guard<'_, T>> {
        let mut published = hint.load(Relaxed);
        loop {
            slot.store(published, Release);
            self.hazards.fences.light();
            let current = self.value.load(Acquire);
            if current.expose_provenance() == published {
                let value = NonNull::new(ptr::with_exposed_provenance_mut(published))?;
                return Some(Guard { value, slot: Some(slot), cell: PhantomData });
            }
            published = current.expose_provenance();
            hint.store(published, Relaxed);
        }
    }
}

impl<T: Send + Sync + 'static> AnyCell for Cell<T> {
    fn address(&self) -> usize {
        self.value.load(Relaxed).addr()
    }

    fn get(&self) -> Option<Arc<dyn Any + Send + Sync>> {
        Some(self.snapshot()?)
    }

    fn replace(&self, value: Option<Arc<dyn Any + Send + Sync>>) -> Option<Retired> {
        self.swap(value.map(|value| value.downcast().expect("a cell is given values of its type")))
    }
}

impl<T> Drop for Cell<T> {
    fn drop(&mut self) {
        if let Some(value) = NonNull::new(*self.value.get_mut()) {
            // SAFETY: this is the cell's count, and guards borrow the cell, so none is left.
            drop(unsafe { Arc::from_raw(value.as_ptr()) });
        }
    }
}

/// Keeps a value alive, by a hazard slot or, with none, by a count of its own.
pub(crate) struct Guard<'a, T> {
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

#[cfg(all(test, not(sutler_shuttle)))]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;

    /// Spoils itself when dropped, and counts that.
    struct Canary(AtomicBool, Arc<AtomicUsize>);

    impl Drop for Canary {
        fn drop(&mut self) {
            self.0.store(false, SeqCst);
            self.1.fetch_add(1, SeqCst);
        }
    }

    /// One cell, with hazard slots of its own.
    struct Rig {
        cell: Cell<Canary>,
        hint: Hint,
        drops: Arc<AtomicUsize>,
    }

    impl Rig {
        fn new() -> Self {
            let (hint, drops) = Default::default();
            Self { cell: Cell::new(Hazards::leak()), hint, drops }
        }

        fn read(&self) -> Option<Guard<'_, Canary>> {
            self.cell.read(&self.hint)
        }

        fn replace(&self, has_value: bool) {
            let value = has_value.then(|| Arc::new(Canary(true.into(), self.drops.clone())));
            drop(self.cell.swap(value));
        }
    }

    #[test]
    fn a_replaced_value_lives_exactly_as_long_as_its_readers() {
        // In turn, as a thread does that uses the managers of two copies of the crate.
        let rigs = [Rig::new(), Rig::new()];
        // More than a thread has slots.
        let new_guard = |turn: usize| {
            rigs[turn % 2].replace(true);
            rigs[turn % 2].read().unwrap()
        };
        let guards: Vec<_> = (0..80).map(new_guard).collect();
        for rig in &rigs {
            rig.replace(false);
            rig.cell.hazards.sweep();
            assert!(rig.read().is_none() && rig.drops.load(SeqCst) == 0);
        }
        assert!(guards.iter().all(|canary| canary.0.load(SeqCst)));

        std::thread::scope(|scope| _ = scope.spawn(move || drop(guards)));
        for rig in &rigs {
            rig.cell.hazards.sweep();
            assert_eq!(rig.drops.load(SeqCst), 40);
        }
    }

    #[test]
    fn readers_never_see_a_freed_value_while_it_is_replaced() {
        let (rig, done) = (Rig::new(), AtomicBool::new(false));
        rig.replace(true);
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    while !done.load(Relaxed) {
                        let (guard, snapshot) = (rig.read(), rig.cell.snapshot());
                        assert!(
                            guard.unwrap().0.load(Relaxed) && snapshot.unwrap().0.load(Relaxed)
                        );
                    }
                });
            }
            for _ in 0..20_000 {
                rig.replace(true);
            }
            done.store(true, Relaxed);
        });
        assert!(rig.drops.load(SeqCst) > 0);
    }
}
