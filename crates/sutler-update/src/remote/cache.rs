//! The files that have been streamed, as they came. They are checked whenever they are read, so
//! nothing is synced. Those used longest ago make room.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use sutler_vfs::parallel::lock;

use crate::release::Id;
use crate::{Error, ErrorKind, Result};

/// All that is in here is Sutler's to delete. The number is its format's version.
const FOLDER: &str = "sutler-stream-1";
const PARTIAL: &str = "sutler-part";
/// No other process is still writing a partial file that is this old.
const ABANDONED: Duration = Duration::from_secs(600);

pub(super) struct Cache {
    folder: PathBuf,
    pub(super) limit: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    files: HashMap<Id, Kept>,
    by_use: BTreeSet<(SystemTime, Id)>,
    /// With what partial files hold.
    bytes: u64,
    /// What partial files are yet to get.
    promised: u64,
}

struct Kept {
    len: u64,
    used: SystemTime,
    pins: Arc<()>,
}

/// Keeps a file in the cache.
#[derive(Clone)]
pub(super) struct Pin {
    cache: Arc<Cache>,
    name: Id,
    _count: Arc<()>,
}

/// A file on its way in, and the room for it.
pub(super) struct PartialFile {
    cache: Arc<Cache>,
    pub(super) path: PathBuf,
    len: u64,
    promised: u64,
}

pub(super) fn prepare(folder: &Path) -> Result<PathBuf> {
    let own = std::path::absolute(folder.join(FOLDER))
        .and_then(|own| fs::create_dir_all(&own).map(|()| own));
    own.map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot keep a cache there: {cause}"))
            .in_file(folder.display())
    })
}

impl Cache {
    pub(super) fn open(folder: PathBuf, limit: u64) -> Arc<Self> {
        let mut state = State::default();
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let Ok(file) = entry.metadata() else { continue };
            let (len, Ok(used)) = (file.len(), file.modified()) else { continue };
            if let Ok(name) = hex::FromHex::from_hex(entry.file_name().as_encoded_bytes()) {
                state.insert(name, len, used);
                state.bytes += len;
            } else if entry.path().extension() == Some(PARTIAL.as_ref())
                && used.elapsed().is_ok_and(|age| age > ABANDONED)
            {
                _ = fs::remove_file(entry.path());
            }
        }
        let cache = Arc::new(Self { folder, limit, state: state.into() });
        cache.trim(&mut lock(&cache.state));
        cache
    }

    fn path(&self, name: &Id) -> PathBuf {
        self.folder.join(hex::encode(name))
    }

    /// An empty file needs no copy.
    pub(super) fn nothing(self: &Arc<Self>) -> Pin {
        Pin { cache: self.clone(), name: Id::default(), _count: Arc::default() }
    }

    pub(super) fn get(self: &Arc<Self>, name: &Id) -> Option<Pin> {
        let State { files, by_use, .. } = &mut *lock(&self.state);
        let kept = files.get_mut(name)?;
        by_use.remove(&(kept.used, *name));
        kept.used = SystemTime::now();
        by_use.insert((kept.used, *name));
        Some(Pin { cache: self.clone(), name: *name, _count: kept.pins.clone() })
    }

    /// None if the files that are in use leave too little room. Nothing is deleted until bytes come,
    /// so a fetch that fails costs no file that works offline.
    pub(super) fn reserve(self: &Arc<Self>, len: u64) -> Option<PartialFile> {
        let mut state = lock(&self.state);
        let excess = (state.bytes + state.promised).saturating_add(len).saturating_sub(self.limit);
        if !state.least_used(excess).1 {
            return None;
        }
        state.promised += len;
        let path = self.folder.join(format!("{:016x}.{PARTIAL}", fastrand::u64(..)));
        Some(PartialFile { cache: self.clone(), path, len: 0, promised: len })
    }

    fn trim(&self, state: &mut State) {
        for name in state.least_used(state.bytes.saturating_sub(self.limit)).0 {
            state.remove(&name);
            _ = fs::remove_file(self.path(&name));
        }
    }
}

impl State {
    /// The files that would go to free so many bytes, and whether they come to that.
    fn least_used(&self, mut bytes: u64) -> (Vec<Id>, bool) {
        let mut victims = Vec::new();
        for (_, name) in &self.by_use {
            let kept = &self.files[name];
            if bytes == 0 {
                break;
            } else if Arc::strong_count(&kept.pins) == 1 {
                bytes = bytes.saturating_sub(kept.len);
                victims.push(*name);
            }
        }
        (victims, bytes == 0)
    }

    fn insert(&mut self, name: Id, len: u64, used: SystemTime) -> Arc<()> {
        self.remove(&name);
        self.by_use.insert((used, name));
        self.files.entry(name).or_insert(Kept { len, used, pins: Arc::default() }).pins.clone()
    }

    fn remove(&mut self, name: &Id) {
        if let Some(kept) = self.files.remove(name) {
            self.by_use.remove(&(kept.used, *name));
            self.bytes -= kept.len;
        }
    }
}

impl PartialFile {
    /// Makes room for bytes that are about to be written.
    pub(super) fn grow(&mut self, len: u64) {
        let mut state = lock(&self.cache.state);
        (self.len, self.promised) = (self.len + len, self.promised - len);
        (state.bytes, state.promised) = (state.bytes + len, state.promised - len);
        self.cache.trim(&mut state);
    }

    pub(super) fn keep(mut self, name: Id) -> io::Result<Pin> {
        sutler_vfs::disk::rename(&self.path, &self.cache.path(&name))?;
        let count =
            lock(&self.cache.state).insert(name, std::mem::take(&mut self.len), SystemTime::now());
        Ok(Pin { cache: self.cache.clone(), name, _count: count })
    }
}

impl Drop for PartialFile {
    fn drop(&mut self) {
        if self.len > 0 {
            _ = fs::remove_file(&self.path);
        }
        let mut state = lock(&self.cache.state);
        (state.bytes, state.promised) = (state.bytes - self.len, state.promised - self.promised);
    }
}

impl Pin {
    /// Its time then says, to the next process, when it was used.
    pub(super) fn open(&self) -> io::Result<fs::File> {
        let path = self.cache.path(&self.name);
        let writable = fs::File::options().read(true).write(true).open(&path);
        let file = writable.or_else(|_| fs::File::open(&path))?;
        _ = file.set_modified(SystemTime::now());
        Ok(file)
    }

    /// Drops a damaged copy, so that the next read fetches it again.
    pub(super) fn discard(&self) -> Error {
        let mut state = lock(&self.cache.state);
        // Another reader may have had it replaced already.
        if state.files.get(&self.name).is_some_and(|kept| Arc::ptr_eq(&kept.pins, &self._count)) {
            state.remove(&self.name);
            _ = fs::remove_file(self.cache.path(&self.name));
        }
        let cause = "its copy in the cache was damaged, and will be fetched again";
        Error::new(ErrorKind::Damaged, cause)
    }
}
