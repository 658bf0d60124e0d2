//! Reads an install: the packs of one release, kept in segments that updates add to and never overwrite.

pub(super) mod endorsement;
pub(super) mod metadata;
pub(super) mod segments;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path as OsPath, PathBuf};
use std::sync::Arc;
use std::task::Poll;

use super::{Found, Store};
use crate::disk::tracked::{BackingFile, Tracked};
use crate::{
    Buffer, Counts, Demand, Entry, Error, Fields, Library, OpenOptions, Path, Report, Result,
    Stream,
};
use metadata::InstallFolder;

/// The release that was current when it was opened, whatever is installed later.
pub(crate) struct Install {
    name: String,
    folder: PathBuf,
    packs: Vec<Store>,
}

impl Install {
    pub(crate) fn is_in(folder: &OsPath) -> bool {
        folder.join(metadata::FOLDER).is_dir()
    }

    /// Whether a folder holds an install that is, or has, a link.
    #[cfg(feature = "mods")]
    pub(crate) fn has_links(folder: &OsPath) -> bool {
        let own = folder.join(metadata::FOLDER);
        let mut files = std::fs::read_dir(&own).into_iter().flatten().flatten();
        Self::is_in(folder) && (own.is_symlink() || files.any(|file| file.path().is_symlink()))
    }

    pub(crate) fn open(folder: &OsPath, options: &OpenOptions) -> Result<Self> {
        let install = InstallFolder::new(folder)?;
        let (generation, lease) = install.current()?;
        let mut options = options.clone();
        endorsement::Endorsement::follow(&mut options.trusted, &generation.endorsements);
        let backing = BackingFile::in_memory(&install.name);
        let open =
            |snapshot| Ok(Store(Arc::new(Tracked::open(backing.clone(), |_| Ok(snapshot))?)));
        let packs = generation.open(&install, Some(lease), &options, false)?.into_iter().map(open);
        let packs = packs.collect::<Result<_>>()?;
        Ok(Self { name: install.name, folder: std::path::absolute(folder)?, packs })
    }

    fn pack_of(&self, file: &Entry) -> Result<&Store> {
        let is_owner = |pack: &&Store| {
            file.user_data::<Found>()
                .is_some_and(|found| Arc::ptr_eq(&found.snapshot, &pack.0.current()))
        };
        self.packs.iter().find(is_owner).ok_or_else(|| Error::missing_from(&self.name))
    }
}

impl Library for Install {
    fn name(&self) -> &str {
        &self.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        let mut winner = None;
        for pack in &self.packs {
            winner = Option::into_iter(winner).chain(pack.find(path)?).max_by_key(Entry::version);
        }
        Ok(winner)
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let (mut winners, mut errors) = (BTreeMap::<_, Entry>::new(), Vec::new());
        for pack in &self.packs {
            for entry in pack.list(folder)? {
                let key = (entry.path().clone(), entry.is_folder());
                if entry.is_listing_error() {
                    errors.push(entry);
                } else if winners.get(&key).is_none_or(|old| old.version() <= entry.version()) {
                    winners.insert(key, entry);
                }
            }
        }
        Ok(winners.into_values().chain(errors).collect())
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        self.pack_of(file)?.size(file)
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> Result<Poll<Buffer>> {
        self.pack_of(file)?.read_part(file, part, demand)
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        Library::open(self.pack_of(file)?, file, demand)
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        self.pack_of(file)?.read(file, demand)
    }

    fn digest(&self, file: &Entry) -> Option<[u8; 32]> {
        self.pack_of(file).ok()?.digest(file)
    }

    fn fields(&self, file: &Entry) -> Result<Fields> {
        self.pack_of(file)?.fields(file)
    }

    fn packs(&self) -> Vec<Fields> {
        self.packs.iter().map(Store::configuration).collect()
    }

    fn find_in_pack(&self, pack: usize, path: &Path) -> Result<Option<Entry>> {
        self.packs.get(pack).map_or(Ok(None), |pack| pack.find(path))
    }

    fn counts(&self) -> Option<Counts> {
        let sum = |all: Counts, own: Counts| Counts {
            files: all.files.saturating_add(own.files),
            deletions: all.deletions.saturating_add(own.deletions),
        };
        self.packs.iter().filter_map(Store::counts).reduce(sum)
    }

    fn protection(&self) -> crate::Protection {
        self.packs[0].protection()
    }

    fn location(&self) -> Option<&OsPath> {
        Some(&self.folder)
    }

    fn verify(&self) -> Report {
        let mut all = Report::default();
        for report in self.packs.iter().map(Store::verify) {
            (all.files, all.bytes) = (all.files + report.files, all.bytes + report.bytes);
            all.deletions += report.deletions;
            all.problems.extend(report.problems);
        }
        all
    }
}
