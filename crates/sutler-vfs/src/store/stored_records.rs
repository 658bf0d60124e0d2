//! Finds the records of files that a transaction [takes](crate::Transaction::put_stored) from other stores.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::Store;
use super::record::{Key, Kind, Record};
use crate::{Error, Library, Path, Result};

/// Reading a whole index costs about as much as looking up one in so many of its files.
const FILES_IN_A_LOOKUP: u64 = 4;

pub(super) struct StoredRecords<'a> {
    steps: usize,
    /// The records of each store so far, if it was worth reading them all.
    stores: Vec<(&'a Store, foldhash::HashMap<u128, Record>)>,
}

impl<'a> StoredRecords<'a> {
    /// For a transaction of so many steps.
    pub(super) fn new(steps: usize) -> Self {
        Self { steps, stores: Vec::new() }
    }

    /// The record of the file at `path`, with that spelling.
    pub(super) fn take(&mut self, from: &'a Store, path: &Path) -> Result<Record> {
        let known = self.stores.iter().position(|(store, _)| Arc::ptr_eq(&store.0, &from.0));
        let at = known.unwrap_or_else(|| {
            self.stores.push((from, read_if_worthwhile(from, self.steps)));
            self.stores.len() - 1
        });
        let key = Key::new(path, false);
        let found = match self.stores[at].1.remove(&key.0) {
            Some(record) => Some(record),
            None => from.0.current().get(key)?,
        };
        let mut record =
            found
                .filter(|record| record.kind == Kind::File && record.path == *path)
                .ok_or_else(|| Error::damaged(format!("it is missing from {}", from.name())))?;
        if record.path.as_str() != path.as_str() {
            record.path = path.clone();
        }
        Ok(record)
    }
}

/// It leaves out what is damaged, which a lookup then reports.
fn read_if_worthwhile(store: &Store, steps: usize) -> foldhash::HashMap<u128, Record> {
    let (snapshot, mut records) = (store.0.current(), foldhash::HashMap::default());
    let files = snapshot.root.counts.files;
    if steps as u64 >= files / FILES_IN_A_LOOKUP {
        records.reserve(files as usize);
        snapshot.scan(Key::ALL, |record| {
            if let Ok(record) = record {
                records.insert(record.key().0, record);
            }
            ControlFlow::Continue(())
        });
    }
    records
}
