//! The hash of every file that ships, remembered by its stamp so that an unchanged one is not read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path as OsPath, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sutler::cook::Condition;
use sutler::descriptor::is_part_of;
use sutler::vfs::packing::ShipFilter;
use sutler::vfs::{self, File, Path};
use sutler::{FileUse, Input};

use crate::inventory::{Exclusion, Inventory, Item};
use crate::{Finding, parallel};

/// The coarsest that a file system keeps time, which is FAT's. A file that is newer than this
/// could be saved again with the same stamp.
const TIME_STEP: Duration = Duration::from_secs(2);

/// What changes whenever a file's content does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    hash: String,
    is_asked_for: bool,
}

enum Hashed {
    Unchanged(Source),
    Read(Source),
    LeftOut((Path, Exclusion)),
}

/// What an earlier build found of each file that shipped: its stamp, its hash, and whether a rule
/// had asked for it.
pub(super) type HashCache = BTreeMap<String, (Stamp, String, bool)>;

pub(super) struct Sources {
    files: HashMap<Path, Source>,
    folders: HashSet<Path>,
    started: SystemTime,
    /// Whether any file had to be read.
    pub(super) has_changes: bool,
}

impl Sources {
    /// Reads the items that have changed, and takes those that must not ship out of the inventory.
    pub(super) fn read(
        inventory: &mut Inventory,
        known: &HashCache,
        filter: &ShipFilter,
        threads: usize,
    ) -> Self {
        let started = SystemTime::now();
        let hash_item = |item: &Item| {
            let stamp = Stamp::of(&item.disk).unwrap_or(Stamp { size: 0, modified: 0, changed: 0 });
            let (disk, is_asked_for) = (item.disk.clone(), item.is_asked_for);
            let source = |hash| Source { disk, stamp, hash, is_asked_for };
            if let Some((before, hash, was_asked_for)) = known.get(item.path().as_str())
                && (*before, *was_asked_for) == (stamp, is_asked_for)
            {
                return Ok(Hashed::Unchanged(source(hash.clone())));
            }
            match item.exclusion(filter)? {
                Some(left_out) => Ok(Hashed::LeftOut(left_out)),
                None => Ok(Hashed::Read(source(hash(&item.file)?.to_string()))),
            }
        };
        let (mut files, mut checks, mut has_changes) = (HashMap::new(), Vec::new(), false);
        let results: Vec<vfs::Result<_>> = parallel::map(threads, &inventory.items, hash_item);
        for (item, result) in inventory.items.iter().zip(results) {
            has_changes |= matches!(result, Ok(Hashed::Read(_)));
            checks.push(result.map(|hashed| match hashed {
                Hashed::LeftOut(left_out) => Some(left_out),
                Hashed::Unchanged(source) | Hashed::Read(source) => {
                    files.insert(item.path().clone(), source);
                    None
                }
            }));
        }
        inventory.apply(checks);
        Self { files, folders: inventory.folders.clone(), started, has_changes }
    }

    pub(super) fn to_cache(&self) -> HashCache {
        let settled = nanoseconds(self.started - TIME_STEP);
        let files = self.files.iter().filter(|(_, source)| source.stamp.changed < settled);
        let known = |it: &Source| (it.stamp, it.hash.clone(), it.is_asked_for);
        files.map(|(path, source)| (path.to_string(), known(source))).collect()
    }

    pub(super) fn hash_of(&self, path: &Path) -> Option<&str> {
        self.files.get(path).map(|source| source.hash.as_str())
    }

    pub(super) fn digest_of(&self, path: &Path) -> Option<blake3::Hash> {
        blake3::Hash::from_hex(self.hash_of(path)?).ok()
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
            Some((spelled, source)) => {
                format!("{spelled} {}", if is_read { &source.hash } else { "" })
            }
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
        match self.digest_of(path) {
            None => Condition::Absent,
            Some(hash) if used == FileUse::Read => Condition::Content(hash.into()),
            Some(_) => Condition::Present,
        }
    }
}
