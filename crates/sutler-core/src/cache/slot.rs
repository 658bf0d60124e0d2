//! The one place where an asset lives. Every asset has a slot, so each byte here counts.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize};
use std::time::Duration;

use super::cell::Cell;
use super::word::Word;
use super::{Name, Record, Retired};
use crate::plugin::kind::Class;
use crate::runtime::Runtime;
use crate::sync::{Mutex, MutexGuard, unpoisoned};
use crate::{AssetId, Context, Error, Facts, Kind, LoadResult, Picture, Status};

/// An asset's value, of any kind.
#[derive(Clone)]
pub(crate) struct Value {
    pub(crate) size: usize,
    data: Arc<dyn Any + Send + Sync>,
}

impl Value {
    pub(crate) fn new<T: Kind>(value: T) -> Self {
        // Far past any real size, and far from overflowing a sum of them.
        Self { size: (value.memory_size() as u64).min(1 << 40) as usize, data: Arc::new(value) }
    }

    pub(crate) fn of_errand() -> Self {
        Self::new(Errand)
    }

    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.data).addr()
    }

    pub(crate) fn into_any(self) -> Arc<dyn Any + Send + Sync> {
        self.data
    }

    pub(crate) fn typed<T: Kind>(self) -> Arc<T> {
        self.data.downcast().expect("a slot is given values of its kind")
    }
}

/// The kind of an [errand](Role::Errand)'s slot.
struct Errand;

impl Kind for Errand {
    const NAME: &'static str = "errand";
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The one slot of its identity. Only these are in the table, and known to observers.
    Asset,
    /// A second copy of an asset: its next value during a reload, or one holder's own.
    Draft,
    /// No asset, but a job that waits for many: a group, or a round of reloads.
    Errand,
}

/// The part of a slot that is the same for every kind.
///
/// The relaxed fields are written under the scheduler's lock, before the word that publishes them.
#[repr(C)] // What a read and a lookup touch comes first.
pub(crate) struct Head {
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) word: Word,
    /// The normal spelling of whoever asked first.
    pub(crate) descriptor: Box<str>,
    pub(crate) class: &'static Class,
    pub(crate) id: AssetId,
    pub(super) hash: u32,
    /// The job's place in the scheduler, if it has one.
    pub(crate) job: AtomicU32,
    pub(crate) size: AtomicUsize,
    pub(crate) load_micros: AtomicU32,
    /// How many values it has had before this one.
    pub(crate) revision: AtomicU32,
    /// Its place in the keeper's ranking, if it has one. This changes under the keeper's lock.
    pub(crate) rank: AtomicU32,
    /// The last status that observers were told.
    pub(crate) reported: AtomicU8,
    /// Whether a `Notice::Flipped` for it is waiting.
    pub(crate) flipped: AtomicBool,
    /// Made in code, so no loader can bring it back.
    pub(crate) inserted: AtomicBool,
    pub(crate) role: Role,
    record: Mutex<Record>,
}

impl Head {
    pub(crate) fn new(
        runtime: &Arc<Runtime>,
        class: &'static Class,
        descriptor: &str,
        role: Role,
    ) -> Self {
        Self {
            word: Word::new(),
            class,
            descriptor: descriptor.into(),
            runtime: runtime.clone(),
            id: AssetId::after(runtime.statics.last_id),
            hash: 0,
            job: AtomicU32::new(u32::MAX),
            size: AtomicUsize::new(0),
            load_micros: AtomicU32::new(0),
            revision: AtomicU32::new(0),
            rank: AtomicU32::new(u32::MAX),
            reported: AtomicU8::new(Status::Unloaded as u8),
            flipped: AtomicBool::new(false),
            inserted: AtomicBool::new(false),
            role,
            record: Mutex::default(),
        }
    }

    pub(crate) fn of_errand(runtime: &Arc<Runtime>, what: &str) -> Self {
        Self::new(runtime, Class::of::<Errand>(), what, Role::Errand)
    }

    pub(crate) fn record(&self) -> MutexGuard<'_, Record> {
        unpoisoned(self.record.lock())
    }

    pub(crate) fn name(&self) -> Name {
        Name::of_asset(self.class.name, &self.descriptor)
    }

    pub(crate) fn exact_name(&self) -> Name {
        self.name().exact(self.class)
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.size.load(Relaxed) as u64
    }

    /// Its own loader's time.
    pub(crate) fn load_time(&self) -> Duration {
        Duration::from_micros(self.load_micros.load(Relaxed).into())
    }

    pub(crate) fn status(&self) -> Status {
        self.word.see().status()
    }

    /// How the load ended, if it has.
    pub(crate) fn outcome(&self) -> Option<Result<(), Error>> {
        match self.status() {
            Status::Loaded | Status::Cached => Some(Ok(())),
            Status::Failed => self.record().error().cloned().map(Err),
            _ => None,
        }
    }
}

/// A slot of any kind.
pub(crate) trait Slot: Any + Send + Sync {
    fn head(&self) -> &Head;

    fn erased(self: Arc<Self>) -> Arc<dyn Slot>;

    /// Runs its loaders.
    fn load(&self, context: &mut Context<'_>) -> LoadResult<Value>;

    /// Sets the value, and returns the old one for the caller to drop outside any lock.
    fn replace(&self, _value: Option<Value>) -> Option<Retired> {
        None
    }

    fn value(&self) -> Option<Value> {
        None
    }

    /// The [address](Value::address) of its value, or zero.
    fn address(&self) -> usize {
        0
    }

    fn facts(&self) -> Facts {
        Facts::new()
    }

    fn preview(&self) -> Option<Picture> {
        None
    }
}

/// The slot of an asset of kind `T`.
#[repr(C)] // A read touches the cell and the first word of the head: keep them together.
pub(crate) struct Typed<T> {
    pub(super) cell: Cell<T>,
    head: Head,
}

impl<T: Kind> Typed<T> {
    pub(crate) fn new(head: Head) -> Self {
        Self { cell: Cell::empty(), head }
    }
}

impl<T: Kind> Slot for Typed<T> {
    #[inline]
    fn head(&self) -> &Head {
        &self.head
    }

    fn erased(self: Arc<Self>) -> Arc<dyn Slot> {
        self
    }

    fn load(&self, context: &mut Context<'_>) -> LoadResult<Value> {
        self.head.runtime.registry.chain::<T>().load(context).map(Value::new)
    }

    fn replace(&self, value: Option<Value>) -> Option<Retired> {
        self.head.size.store(value.as_ref().map_or(0, |value| value.size), Relaxed);
        self.replace_value(value.map(Value::typed))
    }

    fn value(&self) -> Option<Value> {
        Some(Value { size: self.head.size.load(Relaxed), data: self.snapshot()? })
    }

    fn address(&self) -> usize {
        self.cell.address()
    }

    fn facts(&self) -> Facts {
        let mut facts = Facts::new();
        if let Some(value) = self.snapshot() {
            value.describe(&mut facts);
        }
        facts
    }

    fn preview(&self) -> Option<Picture> {
        self.snapshot()?.preview()
    }
}

#[cfg(all(test, target_os = "linux", target_pointer_width = "64", not(sutler_shuttle)))]
mod tests {
    /// With an `Arc`'s counts and `malloc`'s header, one byte more would cost sixteen.
    #[test]
    fn a_slot_stays_small() {
        assert_eq!(size_of::<super::Typed<super::Errand>>(), 120);
    }
}
