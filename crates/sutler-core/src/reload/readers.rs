//! The assets that depend on each input.
//!
//! The usual asset is left out, as the table finds it by its file's path. So watching costs it no
//! memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::cache::{Head, Name, Record, Slot};

#[derive(Default)]
pub(crate) struct Readers(BTreeMap<(Name, u64), Arc<dyn Slot>>);

impl Readers {
    pub(crate) fn add(&mut self, slot: &Arc<dyn Slot>, record: &Record) {
        for key in keys(slot.head(), record) {
            self.0.insert(key, slot.clone());
        }
    }

    pub(crate) fn remove(&mut self, head: &Head, record: &Record) {
        keys(head, record).for_each(|key| _ = self.0.remove(&key));
    }

    pub(super) fn of(&self, name: Name) -> Vec<Arc<dyn Slot>> {
        self.0.range((name, 0)..=(name, u64::MAX)).map(|(_, slot)| slot.clone()).collect()
    }
}

fn keys(head: &Head, record: &Record) -> impl Iterator<Item = (Name, u64)> {
    let inputs = record.details().map_or(&[][..], |details| &details.inputs);
    inputs.iter().map(|input| (input.name, head.id.get()))
}
