//! The one place where an asset lives. Every asset has a slot, so each byte here counts.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize};
use std::sync::{Mutex, MutexGuard};

use super::cell::Cell;
use super::word::Word;
use super::{Record, Retired};
use crate::runtime::kind::Class;
use crate::runtime::manager::Manager;
use crate::runtime::sync::unpoisoned;
use crate::{AssetId, Context, Error, Facts, Kind, LoadResult, Picture, Status};

/// An asset's value, of any kind.
pub(in crate::runtime) struct Value {
    pub(in crate::runtime) size: usize,
    data: Arc<dyn Any + Send + Sync>,
}

impl Value {
    pub(in crate::runtime) fn new<T: Kind>(value: T) -> Self {
        Self { size: value.size(), data: Arc::new(value) }
    }
}

/// The part of a slot that is the same for every kind.
///
/// The relaxed fields are written under the scheduler's lock, before the word that publishes them.
#[repr(C)] // What a lookup touches comes first.
pub(in crate::runtime) struct Head {
    pub(in crate::runtime) word: Word,
    pub(in crate::runtime) class: &'static Class,
    /// The normal spelling of whoever asked first.
    pub(in crate::runtime) descriptor: Box<str>,
    pub(in crate::runtime) manager: Arc<Manager>,
    pub(in crate::runtime) id: AssetId,
    pub(super) hash: u32,
    /// The job's place in the scheduler, if it has one.
    pub(in crate::runtime) job: AtomicU32,
    pub(in crate::runtime) size: AtomicUsize,
    pub(in crate::runtime) load_micros: AtomicU32,
    /// The last status that observers were told.
    pub(in crate::runtime) reported: AtomicU8,
    /// Whether a `Notice::Flipped` for it is waiting.
    pub(in crate::runtime) flipped: AtomicBool,
    /// Made in code, so no loader can bring it back.
    pub(in crate::runtime) inserted: AtomicBool,
    /// A group's slot, which is in no table and is not an asset to observers.
    pub(in crate::runtime) is_group: bool,
    record: Mutex<Record>,
}

impl Head {
    pub(in crate::runtime) fn new(
        manager: &Arc<Manager>,
        class: &'static Class,
        descriptor: &str,
    ) -> Self {
        Self {
            word: Word::new(),
            class,
            descriptor: descriptor.into(),
            manager: manager.clone(),
            id: AssetId::next(),
            hash: 0,
            job: AtomicU32::new(u32::MAX),
            size: AtomicUsize::new(0),
            load_micros: AtomicU32::new(0),
            reported: AtomicU8::new(Status::Unloaded as u8),
            flipped: AtomicBool::new(false),
            inserted: AtomicBool::new(false),
            is_group: false,
            record: Mutex::default(),
        }
    }

    pub(in crate::runtime) fn record(&self) -> MutexGuard<'_, Record> {
        unpoisoned(self.record.lock())
    }

    pub(in crate::runtime) fn status(&self) -> Status {
        self.word.see().status()
    }

    /// How the load ended, if it has.
    pub(in crate::runtime) fn outcome(&self) -> Option<Result<(), Error>> {
        match self.status() {
            Status::Loaded | Status::Cached => Some(Ok(())),
            Status::Failed => self.record().error().cloned().map(Err),
            _ => None,
        }
    }
}

/// A slot of any kind.
pub(in crate::runtime) trait Slot: Any + Send + Sync {
    fn head(&self) -> &Head;

    fn erased(self: Arc<Self>) -> Arc<dyn Slot>;

    /// Runs its loaders.
    fn load(&self, context: &mut Context<'_>) -> LoadResult<Value>;

    /// Sets the value, and returns the old one for the caller to drop outside any lock.
    fn replace(&self, _value: Option<Value>) -> Option<Retired> {
        None
    }

    fn facts(&self) -> Facts {
        Facts::new()
    }

    fn preview(&self) -> Option<Picture> {
        None
    }
}

/// The slot of an asset of kind `T`.
#[repr(C)] // A read touches the value alone and a lookup the start of the head: keep them together.
pub(in crate::runtime) struct Typed<T> {
    pub(in crate::runtime) value: Cell<T>,
    head: Head,
}

impl<T: Kind> Typed<T> {
    pub(in crate::runtime) fn new(head: Head) -> Self {
        Self { value: Cell::empty(), head }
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
        self.head.manager.loaders.chain::<T>().load(context).map(Value::new)
    }

    fn replace(&self, value: Option<Value>) -> Option<Retired> {
        self.head.size.store(value.as_ref().map_or(0, |value| value.size), Relaxed);
        let typed =
            value.map(|value| value.data.downcast().expect("a slot is given values of its kind"));
        self.value.replace(typed)
    }

    fn facts(&self) -> Facts {
        let mut facts = Facts::new();
        if let Some(value) = self.value.snapshot() {
            value.describe(&mut facts);
        }
        facts
    }

    fn preview(&self) -> Option<Picture> {
        self.value.snapshot()?.preview()
    }
}
