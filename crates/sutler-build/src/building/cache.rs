//! What was cooked, kept between builds. Whatever is read from here is checked first, so a file
//! that is damaged or half written is as good as none, and nothing needs to be synced.
//!
//! Builds hold a shared lock, and one that finds itself alone at its end trims the cache.

mod usage;

use std::collections::HashSet;
use std::fs;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sutler::settings::ProjectSettings;
use sutler::vfs::disk::AtomicFile;
use sutler::{Error, ErrorKind, Result, Settings};
use tempfile::SpooledTempFile;
use usage::Usage;

use crate::inventory::CACHE_TAG;
use crate::{Finding, io_error};

/// All that is in here is Sutler's to delete.
const ENTRIES: &str = "v1";
const DEFAULT_SIZE: u64 = 8 << 30;
const MAX_IN_MEMORY: usize = 1 << 20;

pub(super) struct Cache {
    entries: PathBuf,
    lock: fs::File,
    usage: Usage,
    opened: SystemTime,
    pub(super) shared: Option<Box<dyn Remote>>,
}

/// A team's cache, behind the local one.
pub(super) trait Remote: Send + Sync {
    /// Under which the local cache remembers what this one has. It changes each day.
    fn local_key(&self) -> &str;
    /// A record and its files, unless the entry is missing or damaged or has been asked for before.
    fn fetch(&self, key: &str) -> Option<(Vec<u8>, Attachments)>;
    /// Uploads an entry in the background, unless it is known to be there.
    fn offer(&self, key: &str, record: Vec<u8>, files: Vec<(String, PathBuf)>);
    /// Waits for the uploads, and says so if it could not be read or written.
    fn finish(&self, local: &Cache, must_write: bool) -> Result<Option<Finding>>;
}

/// The files that come with a record from a team's cache, each with its name.
pub(super) type Attachments = Vec<(String, Vec<u8>)>;

/// A name for whatever these come to.
pub(super) fn key(parts: &impl Serialize) -> String {
    let mut hasher = blake3::Hasher::new();
    // A path that is not Unicode ends it early, and is hashed as far as it got.
    _ = serde_json::to_writer(std::io::BufWriter::new(&mut hasher), parts);
    hasher.finalize().to_string()
}

impl Cache {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let (tag, entries) = (folder.join(CACHE_TAG.0), folder.join(ENTRIES));
        // Another build may be making it at this moment, and the tag is the first that it writes.
        let is_other = |file: fs::DirEntry| file.file_name() != CACHE_TAG.0;
        let is_in_other_use = fs::read_dir(folder).is_ok_and(|files| files.flatten().any(is_other))
            && !fs::read(&tag).is_ok_and(|text| text == CACHE_TAG.1.as_bytes());
        if is_in_other_use {
            let error = Error::new(
                ErrorKind::Refused,
                "it has other files in it, so it cannot be the cache",
            );
            return Err(error
                .in_file(folder.display())
                .with_remedy("name a new or an empty folder"));
        }
        let open = || {
            if !entries.exists() {
                fs::create_dir_all(folder)?;
                let mut marker =
                    fs::File::options().create(true).write(true).truncate(false).open(&tag)?;
                marker.write_all(CACHE_TAG.1.as_bytes())?;
                marker.set_len(CACHE_TAG.1.len() as u64)?;
                fs::write(folder.join(".gitignore"), "*\n")?;
                fs::create_dir_all(&entries)?;
            }
            let lock = fs::File::create(folder.join("lock"))?;
            lock.lock_shared()?;
            let entries = fs::canonicalize(&entries)?;
            let (usage, opened) = (Usage::open(&entries), SystemTime::now());
            Ok(Self { entries, lock, usage, opened, shared: None })
        };
        open().map_err(io_error("keep a cache in", folder))
    }

    /// Deletes a whole cache, unless a build is using it or the folder is something else.
    pub(super) fn remove(folder: &Path) {
        let is_ours = |entry: fs::DirEntry| {
            [CACHE_TAG.0, ENTRIES, ".gitignore", "lock", super::default_cache::OWNER]
                .iter()
                .any(|name| entry.file_name() == *name)
        };
        if fs::read(folder.join(CACHE_TAG.0)).is_ok_and(|tag| tag == CACHE_TAG.1.as_bytes())
            && fs::read_dir(folder).is_ok_and(|entries| entries.flatten().all(is_ours))
            && fs::File::create(folder.join("lock")).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            _ = fs::remove_dir_all(folder);
        }
    }

    /// Absolute, with its links resolved.
    pub(super) fn folder(&self) -> &Path {
        self.entries.parent().unwrap_or(&self.entries)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.entries.join(name)
    }

    /// A folder to work in, which the next trim removes if this build is killed.
    pub(super) fn temp_dir(&self) -> Result<tempfile::TempDir> {
        self.usage.forget();
        tempfile::tempdir_in(&self.entries).map_err(io_error("write in", &self.entries))
    }

    /// Holds bytes in memory while they are few, and else in a file that has no name.
    pub(super) fn spool(&self) -> SpooledTempFile {
        tempfile::spooled_tempfile_in(MAX_IN_MEMORY, &self.entries)
    }

    pub(super) fn unwritable(&self) -> impl FnOnce(io::Error) -> Error {
        io_error("write in", &self.entries)
    }

    /// Makes an entry of `len` bytes.
    fn write(
        &self,
        name: &str,
        len: u64,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let path = self.path(name);
        self.usage.add(len.cast_signed());
        let write = || match fs::File::create_new(&path) {
            Ok(mut new) => fill(&mut new).inspect_err(|_| _ = fs::remove_file(&path)),
            // Another build may have checked that one, and be about to read it.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let old_len = fs::metadata(&path).map_or(0, |old| old.len());
                let mut entry = AtomicFile::create(&path)?;
                fill(&mut entry)?;
                entry.commit().map(|()| self.usage.add(-old_len.cast_signed()))
            }
            Err(error) => Err(error),
        };
        write().map_err(self.unwritable())
    }

    /// Opens an entry, and marks it as just used.
    pub(super) fn touch(&self, name: &str) -> Option<fs::File> {
        let file = fs::File::open(self.path(name)).ok()?;
        _ = file.set_modified(SystemTime::now());
        Some(file)
    }

    pub(super) fn store(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.store_bytes(key, &[&serde_json::to_vec(value).unwrap_or_default()])
    }

    pub(super) fn load<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&self.load_bytes(key)?).ok()
    }

    /// Stores `pieces` end to end, with a checksum after them.
    pub(super) fn store_bytes(&self, key: &str, pieces: &[&[u8]]) -> Result<()> {
        let checksum = Self::checksum(key, pieces);
        let pieces = [pieces, &[&checksum.as_bytes()[..]]].concat();
        self.write(key, pieces.iter().map(|piece| piece.len() as u64).sum(), |file| {
            let mut file = io::BufWriter::new(file);
            pieces.iter().try_for_each(|piece| file.write_all(piece))?;
            file.flush()
        })
    }

    pub(super) fn load_bytes(&self, key: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.touch(key)?.read_to_end(&mut bytes).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
        (Self::checksum(key, &[&bytes]) == checksum[..]).then_some(bytes)
    }

    /// A record that `is_usable`, from here or else from the team's cache. `unpack` puts the files
    /// that come with one from there in the cache.
    pub(super) fn find<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        is_usable: impl Fn(&T) -> bool,
        unpack: impl FnOnce(Attachments) -> Option<()>,
    ) -> Option<T> {
        self.load(key).filter(&is_usable).or_else(|| {
            let (json, files) = self.shared.as_ref()?.fetch(key)?;
            let record = serde_json::from_slice(&json).ok()?;
            unpack(files)?;
            (is_usable(&record) && self.store(key, &record).is_ok()).then_some(record)
        })
    }

    /// Gives the team's cache a record, and the files that it names.
    pub(super) fn share(
        &self,
        key: &str,
        record: &impl Serialize,
        files: impl Iterator<Item = (String, PathBuf)>,
    ) {
        if let Some(shared) = &self.shared {
            shared.offer(key, serde_json::to_vec(record).unwrap_or_default(), files.collect());
        }
    }

    pub(super) fn unpack_blobs(&self, files: Attachments) -> Option<()> {
        for (_, bytes) in files {
            self.store_blob(io::Cursor::new(bytes)).ok()?;
        }
        Some(())
    }

    fn checksum(key: &str, pieces: &[&[u8]]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_keyed(blake3::hash(key.as_bytes()).as_bytes());
        for piece in pieces {
            hasher.update(piece);
        }
        hasher.finalize()
    }

    /// Returns its name, which is its hash, and its size.
    pub(super) fn store_blob(&self, mut blob: impl Read + Seek) -> Result<(String, u64)> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(&mut blob).map_err(self.unwritable())?;
        blob.rewind().map_err(self.unwritable())?;
        let (name, len) = (hasher.finalize().to_string(), hasher.count());
        let mut blob = BufReader::with_capacity(len.min(MAX_IN_MEMORY as u64) as usize, blob);
        self.write(&name, len, |file| io::copy(&mut blob, file).map(drop))?;
        Ok((name, len))
    }

    pub(super) fn has_blob(&self, name: &str) -> bool {
        let hash = |file| Some(blake3::Hasher::new().update_reader(file).ok()?.finalize());
        // A name from a team's cache could be a path.
        blake3::Hash::from_hex(name)
            .ok()
            .and_then(|_| self.touch(name))
            .and_then(hash)
            .is_some_and(|hash| hash.to_hex().as_str() == name)
    }

    /// Removes what was used longest ago until the rest fits, unless another build is at work.
    /// `in_use` gives the names of entries that count as just used.
    pub(super) fn trim(&self, settings: &Settings, in_use: impl FnOnce() -> HashSet<String>) {
        let max = settings.of_project::<ProjectSettings>().cache_size.unwrap_or(DEFAULT_SIZE);
        if self.lock.unlock().is_err() || self.lock.try_lock().is_err() {
            return;
        }
        if let Some(total) = self.usage.total().filter(|total| *total <= max) {
            return self.usage.set(total);
        }
        let entries = fs::read_dir(&self.entries).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.filter_map(Measured::of).collect();
        let mut total: u64 = entries.iter().map(|entry| entry.size).sum();
        // It leaves some room, or every later build would measure the cache again.
        let (max, in_use) =
            if total > max { (max - max / 16, in_use()) } else { (max, HashSet::new()) };
        let is_in_use = |it: &Measured| it.used >= Some(self.opened) || in_use.contains(&it.name);
        entries.sort_by_cached_key(|entry| (is_in_use(entry), entry.used));
        for Measured { name, size, used } in entries {
            let path = self.path(&name);
            if (used.is_none() || total > max)
                && fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).is_ok()
            {
                total -= size;
            }
        }
        self.usage.set(total);
    }
}

/// A file or a folder in the cache.
struct Measured {
    name: String,
    size: u64,
    /// What a killed build has left over has none.
    used: Option<SystemTime>,
}

impl Measured {
    fn of(entry: fs::DirEntry) -> Option<Self> {
        let name = entry.file_name().into_string().ok().filter(|name| name != Usage::NAME)?;
        let metadata = entry.metadata().ok()?;
        let mut size = metadata.len();
        if metadata.is_dir() {
            let inside = walkdir::WalkDir::new(entry.path()).into_iter().flatten();
            let files = inside.filter_map(|it| it.metadata().ok()).filter(fs::Metadata::is_file);
            size = files.map(|file| file.len()).sum();
        }
        let used = metadata.modified().ok().filter(|_| !name.starts_with('.'));
        Some(Self { name, size, used })
    }
}
