//! The hash of every file that ships, remembered by its stamp so that an unchanged one is not read.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::{Path as OsPath, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use sutler::cook::Condition;
use sutler::descriptor::is_part_of;
use sutler::vfs::packing::ShipFilter;
use sutler::vfs::{self, File, Path};
use sutler::{FileUse, Input};

use super::cache::Cache;
use crate::inventory::{Exclusion, Inventory, Item};
use crate::{Finding, parallel};

/// The coarsest that a file system keeps time, which is FAT's. A file that is newer than this
/// could be saved again with the same stamp.
const TIME_STEP: Duration = Duration::from_secs(2);
/// Opening a file costs about as much as hashing so many bytes.
const BYTES_PER_OPEN: u64 = 16 << 10;
/// So does storing one file's hash.
const BYTES_PER_STORED_HASH: u64 = 256;

/// What changes whenever a file's content does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    size: u64,
    modified: u64,
    /// Which no program can set back, where the system has it.
    changed: u64,
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

impl Stamp {
    pub(super) fn of(file: &OsPath) -> Option<Self> {
        let file = std::fs::metadata(file).ok()?;
        let modified = nanoseconds(file.modified().ok()?);
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (file.ctime() as u64).wrapping_mul(1_000_000_000).wrapping_add(file.ctime_nsec() as u64)
        };
        #[cfg(not(unix))]
        let changed = modified;
        Some(Self { size: file.len(), modified, changed })
    }
}

pub(crate) fn hash(file: &File) -> vfs::Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    hasher
        .update_reader(file.open()?)
        .map_err(|cause| vfs::Error::from(cause).in_file(file.path()))?;
    Ok(hasher.finalize())
}

struct Source {
    disk: PathBuf,
    stamp: Stamp,
    hash: blake3::Hash,
}

/// What an earlier build found of a file that shipped: its path, its stamp, whether a rule had asked
/// for it, and its hash.
type StoredHash<'a> = (&'a str, Stamp, bool, &'a [u8]);

/// A file's hash, or else why it does not ship.
type Hashed = Result<blake3::Hash, (Path, Exclusion)>;

pub(super) struct Sources {
    files: HashMap<Path, Source>,
    folders: HashSet<Path>,
    fingerprint: blake3::Hash,
}

impl Sources {
    /// Reads the items that have changed since their hashes were stored under `key`, and takes those
    /// that must not ship out of the inventory.
    pub(super) fn read(
        inventory: &mut Inventory,
        cache: &Cache,
        key: &str,
        filter: &ShipFilter,
        threads: usize,
    ) -> vfs::Result<Self> {
        let (settled, items) = (nanoseconds(SystemTime::now() - TIME_STEP), &inventory.items);
        let stamped = stamp(items, &cache.load_bytes(key).unwrap_or_default(), threads);
        let changed = items.iter().zip(&stamped).filter(|(_, (_, hash))| hash.is_none());
        let read = parallel::map(threads, changed, |(item, _)| match item.exclusion(filter)? {
            Some(left_out) => Ok(Err(left_out)),
            None => hash(&item.file).map(Ok),
        });

        let (mut read, mut checks) = (read.into_iter(), Vec::with_capacity(items.len()));
        let mut files = HashMap::with_capacity_and_hasher(items.len(), Default::default());
        let (mut to_store, mut bytes_read) = (Vec::with_capacity(items.len()), 0);
        let mut fingerprint = io::BufWriter::with_capacity(64 << 10, blake3::Hasher::new());
        for (item, (stamp, known)) in items.iter().zip(stamped) {
            let hashed: vfs::Result<Hashed> =
                known.map_or_else(|| read.next().expect("each was read"), |hash| Ok(Ok(hash)));
            if let Ok(Ok(hash)) = hashed {
                files.insert(item.path().clone(), Source { disk: item.disk.clone(), stamp, hash });
                for bytes in [item.path().as_str().as_bytes(), b"\0", hash.as_bytes()] {
                    fingerprint.write_all(bytes)?;
                }
                if stamp.changed < settled {
                    to_store.push((item, stamp, hash));
                    bytes_read += known.map_or(stamp.size + BYTES_PER_OPEN, |_| 0);
                }
            }
            checks.push(hashed.map(Result::err));
        }
        // Among many files, reading a few again is quicker than storing all the hashes.
        if bytes_read > to_store.len() as u64 * BYTES_PER_STORED_HASH {
            let rows = to_store.iter().map(|(item, stamp, hash)| -> StoredHash<'_> {
                (item.path().as_str(), *stamp, item.is_asked_for, hash.as_bytes())
            });
            let bytes = postcard::to_stdvec(&Vec::from_iter(rows)).unwrap_or_default();
            cache.store_bytes(key, &[&bytes])?;
        }
        fingerprint.flush()?;
        inventory.apply(checks, threads);
        let fingerprint = fingerprint.get_ref().finalize();
        Ok(Self { files, folders: inventory.folders.clone(), fingerprint })
    }

    /// A hash of every file's path and content.
    pub(super) fn fingerprint(&self) -> &[u8; 32] {
        self.fingerprint.as_bytes()
    }

    pub(super) fn hash_and_size(&self, path: &Path) -> Option<(blake3::Hash, u64)> {
        self.files.get(path).map(|source| (source.hash, source.stamp.size))
    }

    pub(super) fn hash_of(&self, path: &Path) -> Option<blake3::Hash> {
        self.files.get(path).map(|source| source.hash)
    }

    pub(super) fn size_of(&self, path: &Path) -> u64 {
        self.files.get(path).map_or(0, |source| source.stamp.size)
    }

    /// What was made from a file that has been saved since it was hashed must not be kept under that hash.
    pub(super) fn check_unchanged(&self, path: &Path) -> Result<(), Finding> {
        match self.files.get(path) {
            Some(source) if Stamp::of(&source.disk) != Some(source.stamp) => {
                Err(Finding::error(path, "it changed during the build", "build again"))
            }
            _ => Ok(()),
        }
    }

    /// What a file that a load looked for is like now, as far as that load cared.
    pub(super) fn state(&self, path: &Path, is_read: bool, tree: &vfs::Tree) -> String {
        match self.files.get_key_value(path) {
            Some((spelled, source)) if is_read => format!("{spelled} {}", source.hash),
            Some((spelled, _)) => format!("{spelled} "),
            None => match tree.find(path) {
                Ok(Some(file)) => {
                    let digest =
                        is_read.then(|| hash(&file).ok()).flatten().map(|hash| hash.to_string());
                    format!("unshipped {} {}", file.path(), digest.unwrap_or_default())
                }
                // A reference is guessed at only where its folder is missing too.
                Ok(None) if path.parent().is_some_and(|it| self.folders.contains(&it)) => {
                    "absent from its folder".to_owned()
                }
                Ok(None) => "absent".to_owned(),
                Err(error) => error.message().to_owned(),
            },
        }
    }

    /// What the files among `inputs` will be like in the packs, besides `own`.
    pub(super) fn conditions(&self, inputs: &[Input], own: &Path) -> Vec<(Path, Condition)> {
        let mut others = BTreeMap::new();
        for input in inputs {
            if let Input::File(other, used) = input
                && !is_part_of(other.as_str(), own)
            {
                let fullest = others.entry(other).or_insert(*used);
                *fullest = (*used).max(*fullest);
            }
        }
        others
            .into_iter()
            .map(|(other, used)| (other.clone(), self.condition(other, used)))
            .collect()
    }

    fn condition(&self, path: &Path, used: FileUse) -> Condition {
        match self.hash_of(path) {
            None => Condition::Absent,
            Some(hash) if used == FileUse::Read => Condition::Content(hash.into()),
            Some(_) => Condition::Present,
        }
    }
}

/// Each item's stamp, and its hash if that is among the `stored` ones with the same stamp.
fn stamp(items: &[Item], stored: &[u8], threads: usize) -> Vec<(Stamp, Option<blake3::Hash>)> {
    let stored: Vec<StoredHash<'_>> = postcard::from_bytes(stored).unwrap_or_default();
    let by_path: HashMap<_, _> = stored.iter().map(|row| (row.0, row)).collect();
    let stamp = |item: &Item| {
        let stamp = Stamp::of(&item.disk).unwrap_or_default();
        let row = by_path.get(item.path().as_str());
        let row = row.filter(|(_, then, asked, _)| (*then, *asked) == (stamp, item.is_asked_for));
        (stamp, row.and_then(|(.., hash)| blake3::Hash::from_slice(hash).ok()))
    };
    parallel::map_quick(threads, items, stamp).collect()
}
