//! The one place where an asset lives. Every asset has a slot, so each byte here counts.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;

use sutler_vfs::Result;

use super::fingerprint::Input;
use super::key::{AnyKey, KindVtable, StableHash};
use super::raw::sync::{Mutex, MutexGuard, unpoisoned};
use super::raw::{AnyCell, Cell, Counted, Flag, Handle, Release, Retired, State};
use super::record::Record;
use super::revision_stamp;
use super::status::Status;
use super::table::Cache;

/// A [`Header`], a state word and a value. `Slot<Cell<T>>` coerces to `Slot`, which is of any kind.
pub(crate) type Slot<C = dyn AnyCell> = Counted<Header, C>;

/// While one exists, its slot keeps its value or its load goes on.
///
/// Never drop one under the runtime's lock, because the last one takes that lock. Nor make a slot's
/// first one, unless the cache does, no table lists the slot, or it is loaded and the lock is held.
pub(crate) type StrongRef<C = dyn AnyCell> = Handle<Header, C>;

/// The runtime, as its slots see it.
pub(crate) trait Owner: Any + Send + Sync {
    fn cache(&self) -> &Cache;

    /// What its loaders see, whose type the cache does not know.
    fn environment(&self) -> &dyn Any;

    fn is_pinned(&self, slot: &Slot) -> bool;

    /// Whether prefetch expects a cached asset to be asked for soon.
    fn is_expected(&self, slot: &Slot) -> bool;

    /// Whether it wants to hear of every change between loaded and cached.
    fn is_observed(&self) -> bool;

    /// Whether it wants to hear of every release of a [logged](Flag::Logged) slot.
    fn is_recording(&self) -> bool;

    /// A cached asset has been referenced again.
    fn revived(&self, slot: &Arc<Slot>);

    /// A strong reference has been dropped: the last, or any while it is recording.
    fn released(&self, slot: &Arc<Slot>, after: State);

    /// Loads a copy of an asset that no one else has, from the files as they are now.
    #[track_caller]
    fn load_copy(&self, original: &Slot) -> Result<StrongRef>;
}

/// A number that no other asset in the process has. An asset that is unloaded and asked for again
/// gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(u64);

impl AssetId {
    /// The number, which is never zero.
    pub fn get(self) -> u64 {
        self.0
    }
}

/// An asset's value, of any kind.
#[derive(Clone)]
pub(crate) struct Value {
    pub(crate) size: usize,
    pub(crate) data: Arc<dyn Any + Send + Sync>,
}

impl Value {
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.data).addr()
    }

    pub(crate) fn typed<T: Send + Sync + 'static>(self) -> Arc<T> {
        self.data.downcast().expect("a slot is given values of its kind")
    }
}

/// What has left a slot. Dropping it can run the user's code, so that is done outside any lock.
pub(crate) struct Contents {
    pub(crate) value: Option<Retired>,
    /// The value's, or zero.
    pub(crate) address: usize,
    pub(crate) bytes: u64,
    pub(crate) record: Record,
}

/// The part of a header that is the same for many slots, which share it to stay small.
pub(super) struct SharedHeader {
    pub(super) kind: &'static KindVtable,
    pub(super) owner: Arc<dyn Owner>,
}

/// The part of a slot whose type is the same for every kind.
///
/// Its atomics are written under the runtime's lock, before the state that publishes them.
#[repr(C)]
pub(crate) struct Header {
    record: Mutex<Record>,
    pub(crate) id: AssetId,
    size: AtomicUsize,
    load_micros: AtomicU32,
    /// The scheduler's: the index of its job, if it has one.
    pub(crate) job: AtomicU32,
    /// The evictor's, under its own lock: the index of its entry in the ranking, if it has one.
    pub(crate) rank: AtomicU32,
    /// The event queue's: the last status that observers were told.
    pub(crate) reported: AtomicU8,
    /// The event queue's: whether a report of its status is waiting to be made.
    pub(crate) is_report_due: AtomicBool,
    is_inserted: AtomicBool,
    /// Whether it is a second copy of an asset, which no table lists and no observer hears of: the
    /// next value during a reload, or one holder's own.
    pub(crate) is_staged: bool,
    /// How many values it has had before this one.
    pub(crate) revision: AtomicU32,
    pub(super) hash: u32,
    shared: Arc<SharedHeader>,
    /// The normal spelling of whoever asked first.
    pub(crate) descriptor: Box<str>,
}

impl Header {
    /// With no `hash` to list it by, it is a staged slot's.
    pub(super) fn new(
        shared: Arc<SharedHeader>,
        last_id: &AtomicU64,
        descriptor: &str,
        hash: Option<u32>,
    ) -> Self {
        Self {
            record: Mutex::default(),
            id: AssetId(last_id.fetch_add(1, Relaxed) + 1),
            size: 0.into(),
            load_micros: 0.into(),
            job: u32::MAX.into(),
            rank: u32::MAX.into(),
            reported: (Status::Unloaded as u8).into(),
            is_report_due: false.into(),
            is_inserted: false.into(),
            is_staged: hash.is_none(),
            revision: 0.into(),
            hash: hash.unwrap_or(0),
            shared,
            descriptor: descriptor.into(),
        }
    }

    #[inline]
    pub(crate) fn kind(&self) -> &'static KindVtable {
        self.shared.kind
    }

    #[inline]
    pub(crate) fn owner(&self) -> &dyn Owner {
        &*self.shared.owner
    }

    pub(crate) fn key(&self) -> AnyKey {
        AnyKey { vtable: self.kind(), text: self.descriptor.to_string().into() }
    }

    pub(crate) fn stable_hash(&self) -> StableHash {
        StableHash::of_asset(self.kind().name, &self.descriptor)
    }

    pub(crate) fn exact_hash(&self) -> StableHash {
        self.stable_hash().exact(self.kind())
    }

    pub(crate) fn record(&self) -> MutexGuard<'_, Record> {
        unpoisoned(self.record.lock())
    }

    pub(crate) fn inputs(&self) -> Vec<Input> {
        self.record().inputs(&self.descriptor).into_owned()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.size.load(Relaxed) as u64
    }

    /// Its own loader's time.
    pub(crate) fn load_time(&self) -> Duration {
        Duration::from_micros(self.load_micros.load(Relaxed).into())
    }

    pub(crate) fn set_load_time(&self, time: Duration) {
        self.load_micros.store(time.as_micros().try_into().unwrap_or(u32::MAX), Relaxed);
    }

    /// Whether it was made in code, so that no loader can bring it back.
    pub(crate) fn is_inserted(&self) -> bool {
        self.is_inserted.load(Relaxed)
    }

    pub(crate) fn set_inserted(&self, is_inserted: bool) {
        self.is_inserted.store(is_inserted, Relaxed);
    }
}

impl<C: AnyCell + ?Sized> Slot<C> {
    pub(crate) fn status(&self) -> Status {
        self.state.get().status()
    }

    /// How the load ended, if it has.
    pub(crate) fn outcome(&self) -> Option<Result<()>> {
        match self.status() {
            Status::Loaded | Status::Cached => Some(Ok(())),
            Status::Failed => self.record().error().cloned().map(Err),
            _ => None,
        }
    }

    pub(crate) fn value(&self) -> Option<Value> {
        Some(Value { size: self.size.load(Relaxed), data: self.cell.get()? })
    }

    /// The [address](Value::address) of its value, or zero.
    pub(crate) fn address(&self) -> usize {
        self.cell.address()
    }

    /// Replaces its value and its record, but not its status.
    pub(crate) fn replace(&self, value: Option<Value>, record: Record) -> Contents {
        // Held throughout, so that whoever reads the new record then finds the new value.
        let mut stored = self.record();
        let (address, bytes) = (self.address(), self.bytes());
        let is_revised = address != 0 && value.is_some();
        self.size.store(value.as_ref().map_or(0, |value| value.size), Relaxed);
        let value = self.cell.replace(value.map(|value| value.data));
        if is_revised {
            revision_stamp::advance(&self.revision);
        }
        Contents { value, address, bytes, record: std::mem::replace(&mut *stored, record) }
    }

    /// A recorder hears of every release, as the references that are left may be other assets'.
    #[inline]
    fn is_recorded(&self) -> bool {
        let state = self.state.get();
        state.has(Flag::Logged) && !state.has(Flag::Leased) && self.owner().is_recording()
    }
}

impl Release for Slot {
    fn hears_every_release(&self) -> bool {
        self.is_recorded()
    }

    fn released(self: Arc<Self>, after: State) {
        self.owner().released(&self, after);
    }
}

impl<T: Send + Sync + 'static> Release for Slot<Cell<T>> {
    #[inline]
    fn hears_every_release(&self) -> bool {
        self.is_recorded()
    }

    fn released(self: Arc<Self>, after: State) {
        <Slot as Release>::released(self, after);
    }
}

impl<T: Send + Sync + 'static> StrongRef<Cell<T>> {
    /// Its slot, as one of any kind and with no strong reference.
    pub(crate) fn slot(&self) -> Arc<Slot> {
        Arc::<Slot<Cell<T>>>::clone(self)
    }
}

#[cfg(all(test, target_os = "linux", target_pointer_width = "64", not(sutler_shuttle)))]
mod tests {
    use super::*;

    /// With an `Arc`'s counts and `malloc`'s header, one byte more would cost sixteen.
    #[test]
    fn a_slot_stays_small() {
        assert_eq!(size_of::<Slot<Cell<()>>>(), 120);
    }
}
