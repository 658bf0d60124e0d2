//! Finds the deduplicated values that are in memory, and has one load at a time make each.
//!
//! A load that holds a [`Claim`] waits for no other, so waiting for one cannot deadlock, and takes
//! no longer than making the value would. No other lock is taken under the table's.

use std::sync::{Arc, Weak};

use sutler_vfs::hash::HashMap;

use crate::cache::{ContentId, Deduplicated};
use crate::sync::{Condvar, Mutex, MutexGuard, unpoisoned};

/// A table with fewer entries is not swept.
const MIN_SWEPT: usize = 64;

#[derive(Default)]
pub(crate) struct ContentTable {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    entries: HashMap<ContentId, Entry>,
    /// How many entries the last sweep left.
    swept_len: usize,
}

#[derive(Default)]
struct Entry {
    is_claimed: bool,
    /// One for each set of settings.
    values: Vec<Weak<Deduplicated>>,
}

/// The right to make the value of a key.
pub(crate) struct Claim<'a> {
    table: &'a ContentTable,
    key: ContentId,
}

impl ContentTable {
    /// Waits until no one is making a value of this key, and gives those that there are.
    pub(super) fn claim(&self, key: &ContentId) -> (Claim<'_>, Vec<Arc<Deduplicated>>) {
        let mut state = self.lock();
        while state.entry(key).is_claimed {
            state = unpoisoned(self.released.wait(state));
        }
        let entry = state.entry(key);
        entry.is_claimed = true;
        (Claim { table: self, key: key.clone() }, entry.live_values())
    }

    /// Adds a value, or gives the equal one that has come first.
    pub(super) fn insert(&self, key: &ContentId, made: Arc<Deduplicated>) -> Arc<Deduplicated> {
        let is_equal = |other: &&Arc<Deduplicated>| {
            other.id == made.id && (*other.value.data).type_id() == (*made.value.data).type_id()
        };
        let mut state = self.lock();
        let entry = state.entry(key);
        let live = entry.live_values();
        let first = live.iter().find(is_equal).cloned();
        if first.is_none() {
            entry.values.push(Arc::downgrade(&made));
        }
        // Dropping a value runs the user's code.
        drop(state);
        first.unwrap_or(made)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        unpoisoned(self.state.lock())
    }
}

impl State {
    fn entry(&mut self, key: &ContentId) -> &mut Entry {
        if self.entries.len() > MIN_SWEPT.max(2 * self.swept_len) {
            let is_live = |value: &Weak<Deduplicated>| value.strong_count() > 0;
            self.entries.retain(|_, entry| entry.is_claimed || entry.values.iter().any(is_live));
            self.swept_len = self.entries.len();
        }
        self.entries.entry(key.clone()).or_default()
    }
}

impl Entry {
    fn live_values(&mut self) -> Vec<Arc<Deduplicated>> {
        self.values.retain(|value| value.strong_count() > 0);
        self.values.iter().filter_map(Weak::upgrade).collect()
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.table.lock().entry(&self.key).is_claimed = false;
        self.table.released.notify_all();
    }
}
