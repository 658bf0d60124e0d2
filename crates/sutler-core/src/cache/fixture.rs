//! Slots with no runtime behind them, so that each subsystem can be tested alone.

use std::sync::{Arc, Weak};

use sutler_vfs::Result;

use super::{AnyKey, Cache, KindVtable, Owner, Record, Slot, State, Status, StrongRef, Value};

static KIND: KindVtable = KindVtable::new::<u8>("test", false, &[], &());

struct Deaf(Cache);

impl Owner for Deaf {
    fn cache(&self) -> &Cache {
        &self.0
    }

    fn environment(&self) -> &dyn std::any::Any {
        &()
    }

    fn is_pinned(&self, _: &Slot) -> bool {
        false
    }

    fn is_expected(&self, _: &Slot) -> bool {
        false
    }

    fn is_observed(&self) -> bool {
        false
    }

    fn is_recording(&self) -> bool {
        false
    }

    fn revived(&self, _: &Arc<Slot>) {}

    fn released(&self, _: &Arc<Slot>, _: State) {}

    fn load_copy(&self, original: &Slot) -> Result<StrongRef> {
        Ok(self.0.stage(&original.key()))
    }
}

/// An unloaded slot with no reference.
pub(crate) fn slot(descriptor: &'static str) -> Arc<Slot> {
    let owner = Arc::new_cyclic(|owner: &Weak<Deaf>| Deaf(Cache::new(owner.clone())));
    let slot =
        Arc::clone(&owner.0.acquire_any(&AnyKey { vtable: &KIND, text: descriptor.into() }).0);
    owner.0.clear();
    slot
}

/// A loaded slot with no reference.
pub(crate) fn cached(descriptor: &'static str, size: usize) -> Arc<Slot> {
    let slot = slot(descriptor);
    slot.replace(value(size), Record::default());
    slot.state.set_status(Status::Loaded);
    slot
}

pub(crate) fn value(size: usize) -> Option<Value> {
    Some(Value { size, data: Arc::new(0u8) })
}
