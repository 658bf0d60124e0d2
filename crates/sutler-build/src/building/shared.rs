//! A team's cache, behind the local one. An entry is a record and the files that it names, under one
//! hash. After the first failure it is left alone, and the build goes on without it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use sutler::vfs::ErrorKind;
use sutler_update::ObjectStore;

use super::cache::{self, Attachments, Cache, Remote};
use crate::Finding;
use crate::parallel::lock;

/// A queue, and the threads that empty it.
type Uploaders = (Sender<Upload>, Vec<JoinHandle<()>>);

/// With the version of an entry's format.
const FOLDER: &str = "cooked-1";
const MAX_ENTRY_LEN: usize = 1 << 30;
const UPLOADS: usize = 8;
/// A cache that often takes this long to say no costs more than cooking does.
const SLOW_MISS: Duration = Duration::from_secs(3);
const MAX_SLOW_MISSES: usize = 8;

/// A key, a record, and the name and path of each of its files.
type Upload = (String, Vec<u8>, Vec<(String, PathBuf)>);

pub(super) struct Shared {
    local_key: String,
    state: Arc<State>,
    uploads: Mutex<Option<Uploaders>>,
}

struct State {
    store: ObjectStore,
    /// The keys that this build has asked for.
    asked: Mutex<HashSet<String>>,
    /// The [`entry_id`]s of the entries that it had earlier today, and of those that it has now.
    had: HashSet<String>,
    has: Mutex<HashSet<String>>,
    slow_misses: AtomicUsize,
    unreadable: OnceLock<sutler::vfs::Error>,
    unwritable: OnceLock<sutler::vfs::Error>,
}

fn checksum(key: &str, body: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(key.as_bytes()).update(body).finalize()
}

fn entry_id(key: &str, record: &[u8]) -> String {
    checksum(key, record).to_hex()[..24].to_owned()
}

impl Shared {
    pub(super) fn connect(address: &str, project: &[u8], local: &Cache) -> sutler::Result<Self> {
        let store = ObjectStore::new(address)?;
        // A bucket drops old entries, so what it has is looked at again each day.
        let day = std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() / 86_400);
        let local_key = cache::key(&(project, store.name(), day));
        let had = local.load(&local_key).unwrap_or_default();
        let (asked, has, slow_misses, unreadable, unwritable) = Default::default();
        let state = Arc::new(State { store, asked, had, has, slow_misses, unreadable, unwritable });
        let (sender, receiver) = mpsc::channel::<Upload>();
        let receiver = Arc::new(Mutex::new(receiver));
        let start = |_| {
            let (state, receiver) = (state.clone(), receiver.clone());
            let next = move || lock(&receiver).recv().ok();
            let upload_all = move || {
                while let Some(entry) = next() {
                    state.upload(entry);
                }
            };
            thread::Builder::new().spawn(upload_all).ok()
        };
        let threads = (0..UPLOADS).map_while(start).collect();
        Ok(Self { local_key, state, uploads: Mutex::new(Some((sender, threads))) })
    }

    fn wait_for_uploads(&self) {
        if let Some((sender, threads)) = lock(&self.uploads).take() {
            drop(sender);
            for thread in threads {
                _ = thread.join();
            }
        }
    }
}

impl Remote for Shared {
    fn local_key(&self) -> &str {
        &self.local_key
    }

    fn fetch(&self, key: &str) -> Option<(Vec<u8>, Attachments)> {
        let State { store, asked, has, unreadable, .. } = &*self.state;
        if unreadable.get().is_some() || !lock(asked).insert(key.into()) {
            return None;
        }
        let started = Instant::now();
        let entry = store.get(&format!("{FOLDER}/{key}"), MAX_ENTRY_LEN);
        let is_slow_miss = matches!(entry, Ok(None)) && started.elapsed() > SLOW_MISS;
        if is_slow_miss && self.state.slow_misses.fetch_add(1, Ordering::Relaxed) >= MAX_SLOW_MISSES
        {
            _ = unreadable.set(sutler::vfs::Error::new(ErrorKind::Io, "it answers too slowly"));
        }
        let entry = entry.map_err(|error| unreadable.set(error)).ok()??;
        let (_, mut body) =
            entry.split_first_chunk::<32>().filter(|(hash, body)| checksum(key, body) == **hash)?;
        let mut next = || {
            let len = u32::from_le_bytes(body.split_off(..4)?.try_into().ok()?);
            body.split_off(..len as usize).map(<[u8]>::to_vec)
        };
        let record = next()?;
        let files =
            std::iter::from_fn(|| Some((String::from_utf8(next()?).ok()?, next()?))).collect();
        lock(has).insert(entry_id(key, &record));
        Some((record, files))
    }

    fn offer(&self, key: &str, record: Vec<u8>, files: Vec<(String, PathBuf)>) {
        let id = entry_id(key, &record);
        let is_there = self.state.had.contains(&id) || lock(&self.state.has).contains(&id);
        if !is_there && let Some((sender, _)) = &*lock(&self.uploads) {
            _ = sender.send((key.into(), record, files));
        }
    }

    fn finish(&self, local: &Cache, must_write: bool) -> sutler::Result<Option<Finding>> {
        self.wait_for_uploads();
        let State { had, has, unreadable, unwritable, .. } = &*self.state;
        let tell = |what, error: &sutler::vfs::Error| {
            let message = format!("the shared cache could not be {what}: {}", error.message());
            Finding::warning(
                self.state.store.name(),
                message,
                "the build went on without it; check its address and the AWS_ variables",
            )
        };
        // A web address is for reading only.
        let unwritable =
            unwritable.get().filter(|error| must_write || error.kind() != ErrorKind::Refused);
        let warning = unreadable
            .get()
            .map(|error| tell("read", error))
            .or_else(|| unwritable.map(|error| tell("written", error)));
        local.store(&self.local_key, &Vec::from_iter(lock(has).union(had)))?;
        Ok(warning)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.wait_for_uploads();
    }
}

impl State {
    fn upload(&self, (key, record, files): Upload) {
        let size = |(_, file): &(String, PathBuf)| {
            std::fs::metadata(file).map_or(0, |file| file.len()) + 4096
        };
        let fits =
            files.iter().map(size).sum::<u64>() + (record.len() as u64) < MAX_ENTRY_LEN as u64 - 64;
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
        let hash = checksum(&key, &entry[32..]);
        entry[..32].copy_from_slice(hash.as_bytes());
        let name = format!("{FOLDER}/{key}");
        let was_asked = lock(&self.asked).contains(&key);
        let is_there = !was_asked && self.store.starts_with(&name, hash.as_bytes());
        match if is_there { Ok(()) } else { self.store.put(&name, &entry) } {
            Ok(()) => _ = lock(&self.has).insert(entry_id(&key, &record)),
            Err(error) => _ = self.unwritable.set(error),
        }
    }
}
