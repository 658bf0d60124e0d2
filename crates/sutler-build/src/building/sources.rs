//! The hash of every file that ships, remembered by its stamp so that an unchanged one is not read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path as OsPath, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sutler::__build::Condition;
use sutler::FileUse;
use sutler::vfs::{self, File, Path};

use super::Build;
use crate::inventory::Item;
use crate::{Finding, workers};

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
}

pub(super) struct Sources {
    files: HashMap<Path, Source>,
    started: SystemTime,
    /// Whether any file had to be read.
    pub(super) has_news: bool,
}

impl Sources {
    pub(super) fn hash(
        items: &[Item],
        known: &BTreeMap<String, (Stamp, String)>,
        build: &Build<'_>,
        findings: &mut Vec<Finding>,
    ) -> Self {
        let started = SystemTime::now();
        let look = |item: &Item| {
            let stamp = Stamp::of(&item.disk).unwrap_or(Stamp { size: 0, modified: 0, changed: 0 });
            let known = known.get(item.path().as_str()).filter(|(before, _)| *before == stamp);
            let hash = known.map_or_else(
                || hash(&item.file).map(|hash| hash.to_string()),
                |(_, hash)| Ok(hash.clone()),
            )?;
            Ok::<_, vfs::Error>((Source { disk: item.disk.clone(), stamp, hash }, known.is_none()))
        };
        let mut sources = Self { files: HashMap::new(), started, has_news: false };
        for (item, found) in items.iter().zip(workers::map(build.threads, items, look)) {
            match found {
                Ok((source, is_news)) => {
                    sources.has_news |= is_news;
                    sources.files.insert(item.path().clone(), source);
                }
                Err(error) => findings.push(Finding::unreadable(&error.into())),
            }
        }
        sources
    }

    pub(super) fn to_remember(&self) -> BTreeMap<String, (Stamp, String)> {
        let settled = nanoseconds(self.started - TIME_STEP);
        let files = self.files.iter().filter(|(_, source)| source.stamp.changed < settled);
        files
            .map(|(path, source)| (path.to_string(), (source.stamp, source.hash.clone())))
            .collect()
    }

    pub(super) fn hash_of(&self, path: &Path) -> Option<&str> {
        self.files.get(path).map(|source| source.hash.as_str())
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
                Ok(Some(file)) => format!("withheld {:?}", is_read.then(|| hash(&file).ok())),
                _ => "absent".to_owned(),
            },
        }
    }

    /// What it will be like in the packs.
    pub(super) fn condition(&self, path: &Path, used: FileUse) -> Condition {
        match self.hash_of(path).and_then(|hash| blake3::Hash::from_hex(hash).ok()) {
            None => Condition::Absent,
            Some(hash) if used == FileUse::Read => Condition::Content(hash.into()),
            Some(_) => Condition::Present,
        }
    }
}
