//! A team's cache, behind the local one. An entry is a record and the files that it names, under one
//! hash. After the first trouble it is left alone, and the build goes on without it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use sutler::vfs::ErrorKind;
use sutler_update::ObjectStore;

use super::cache::Attachments;
use crate::Finding;
use crate::parallel::lock;

/// A queue, and the threads that empty it.
type Uploaders = (Sender<Upload>, Vec<JoinHandle<()>>);

/// With the version of an entry's format.
const FOLDER: &str = "cooked-1";
const LONGEST_ENTRY: usize = 1 << 30;
const UPLOADS: usize = 8;
/// A cache that often takes this long to say no costs more than cooking does.
const SLOW_MISS: Duration = Duration::from_secs(3);
const MAX_SLOW_MISSES: usize = 8;

/// A key, a record, and the name and place of each of its files.
type Upload = (String, Vec<u8>, Vec<(String, PathBuf)>);

pub(super) struct Shared {
    state: Arc<State>,
    uploads: Mutex<Option<Uploaders>>,
}

struct State {
    shelf: ObjectStore,
    /// The keys that this build has asked for.
    asked: Mutex<HashSet<String>>,
    /// The [`mark`]s of the entries that it had earlier today, and of those that it has now.
    had: OnceLock<HashSet<String>>,
    has: Mutex<HashSet<String>>,
    slow_misses: AtomicUsize,
    unreadable: OnceLock<sutler::vfs::Error>,
    unwritable: OnceLock<sutler::vfs::Error>,
}

fn seal(key: &str, body: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(key.as_bytes()).update(body).finalize()
}

fn mark(key: &str, record: &[u8]) -> String {
    seal(key, record).to_hex()[..24].to_owned()
}

impl Shared {
    pub(super) fn new(address: &str) -> sutler::Result<Self> {
        let (asked, had, has, slow_misses, unreadable, unwritable) = Default::default();
        let state = Arc::new(State {
            shelf: ObjectStore::new(address)?,
            asked,
            had,
            has,
            slow_misses,
            unreadable,
            unwritable,
        });
        let (sender, receiver) = mpsc::channel::<Upload>();
        let receiver = Arc::new(Mutex::new(receiver));
        let start = |_| {
            let (state, receiver) = (state.clone(), receiver.clone());
            let next = move || lock(&receiver).recv().ok();
            thread::Builder::new()
                .spawn(move || std::iter::from_fn(next).for_each(|entry| state.upload(entry)))
                .ok()
        };
        let threads = (0..UPLOADS).map_while(start).collect();
        Ok(Self { state, uploads: Mutex::new(Some((sender, threads))) })
    }

    pub(super) fn name(&self) -> String {
        self.state.shelf.name()
    }

    /// These are not uploaded again.
    pub(super) fn has_had(&self, marks: HashSet<String>) {
        _ = self.state.had.set(marks);
    }

    /// A record and its files, unless the entry is missing or damaged or has been asked for before.
    pub(super) fn fetch(&self, key: &str) -> Option<(Vec<u8>, Attachments)> {
        let State { shelf, asked, has, unreadable, .. } = &*self.state;
        (unreadable.get().is_none() && lock(asked).insert(key.into())).then_some(())?;
        let started = Instant::now();
        let entry = shelf.get(&format!("{FOLDER}/{key}"), LONGEST_ENTRY);
        let is_slow_miss = matches!(entry, Ok(None)) && started.elapsed() > SLOW_MISS;
        if is_slow_miss && self.state.slow_misses.fetch_add(1, Ordering::Relaxed) >= MAX_SLOW_MISSES
        {
            _ = unreadable.set(sutler::vfs::Error::new(ErrorKind::Io, "it answers too slowly"));
        }
        let entry = entry.map_err(|error| unreadable.set(error)).ok()??;
        let (_, mut body) =
            entry.split_first_chunk::<32>().filter(|(hash, body)| seal(key, body) == **hash)?;
        let mut next = || {
            let len = u32::from_le_bytes(body.split_off(..4)?.try_into().ok()?);
            body.split_off(..len as usize).map(<[u8]>::to_vec)
        };
        let record = next()?;
        let files =
            std::iter::from_fn(|| Some((String::from_utf8(next()?).ok()?, next()?))).collect();
        lock(has).insert(mark(key, &record));
        Some((record, files))
    }

    /// Uploads an entry in the background, unless the cache is known to have it.
    pub(super) fn offer(&self, key: &str, record: Vec<u8>, files: Vec<(String, PathBuf)>) {
        let mark = mark(key, &record);
        let mut has = lock(&self.state.has);
        if has.contains(&mark) || self.state.had.get().is_some_and(|had| had.contains(&mark)) {
            has.insert(mark);
        } else if let Some((sender, _)) = &*lock(&self.uploads) {
            _ = sender.send((key.into(), record, files));
        }
    }

    /// Waits for the uploads. Returns what the cache is known to have, and any trouble.
    pub(super) fn finish(&self, must_write: bool) -> (HashSet<String>, Option<Finding>) {
        if let Some((sender, threads)) = lock(&self.uploads).take() {
            drop(sender);
            threads.into_iter().for_each(|thread| _ = thread.join());
        }
        let State { has, unreadable, unwritable, .. } = &*self.state;
        let tell = |what, error: &sutler::vfs::Error| {
            let message = format!("the shared cache could not be {what}: {}", error.message());
            Finding::warning(
                self.name(),
                message,
                "the build went on without it; check its address and the AWS_ variables",
            )
        };
        // A web address is for reading only.
        let unwritable =
            unwritable.get().filter(|error| must_write || error.kind() != ErrorKind::Refused);
        let trouble = unreadable
            .get()
            .map(|error| tell("read", error))
            .or_else(|| unwritable.map(|error| tell("written", error)));
        (lock(has).clone(), trouble)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.finish(false);
    }
}

impl State {
    fn upload(&self, (key, record, files): Upload) {
        let size = |(_, file): &(String, PathBuf)| {
            std::fs::metadata(file).map_or(0, |file| file.len()) + 4096
        };
        let fits =
            files.iter().map(size).sum::<u64>() + (record.len() as u64) < LONGEST_ENTRY as u64 - 64;
        if !fits || self.unreadable.get().or(self.unwritable.get()).is_some() {
            return;
        }
        let mut entry = vec![0; 32];
        let mut add = |bytes: &[u8]| {
            entry.extend((bytes.len() as u32).to_le_bytes());
            entry.extend(bytes);
        };
        add(&record);
        for (name, file) in files {
            let Ok(bytes) = std::fs::read(file) else { return };
            add(name.as_bytes());
            add(&bytes);
        }
        let hash = seal(&key, &entry[32..]);
        entry[..32].copy_from_slice(hash.as_bytes());
        let name = format!("{FOLDER}/{key}");
        let was_asked = lock(&self.asked).contains(&key);
        let is_there = !was_asked && self.shelf.starts_with(&name, hash.as_bytes());
        match if is_there { Ok(()) } else { self.shelf.put(&name, &entry) } {
            Ok(()) => _ = lock(&self.has).insert(mark(&key, &record)),
            Err(error) => _ = self.unwritable.set(error),
        }
    }
}
