//! The mounts of a tree at one moment, and which of them to ask about a path.
//!
//! It never changes, so a lookup takes no lock. What takes time to work out waits for the first.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::resolver::Resolver;
use crate::hash::HashMap;
use crate::tree::mount::path_hash;
use crate::{File, Glob, Layer, Mount, OfferStatus, Path, Result, Watch};

/// With no more mounts than this, asking each is as quick as a table.
const FEW_MOUNTS: usize = 4;

#[derive(Clone)]
pub(super) struct MountEntry {
    pub(super) mount: Mount,
    /// The mods folder that it was found in.
    #[cfg_attr(not(feature = "mods"), expect(dead_code))]
    pub(super) mods_folder: Option<Arc<std::path::Path>>,
    /// Has the tree forget the mount's paths when they change.
    pub(super) _listening: Arc<Watch>,
}

#[derive(Default)]
pub(super) struct MountTable {
    /// By layer, then in the order of mounting. An index here is a mount's *rank*.
    pub(super) entries: Vec<MountEntry>,
    pub(super) max_version: Option<u64>,
    index: OnceLock<LookupIndex>,
}

#[derive(Default)]
struct LookupIndex {
    /// The ranks of the mounts that are asked about every path, highest first.
    probed: Vec<u32>,
    /// For the hash of each path in the others, the part of `ranks` that has it, highest first.
    by_hash: HashMap<u64, Range<u32>>,
    ranks: Vec<u32>,
    guards: Vec<(Mount, Vec<Glob>)>,
}

impl MountTable {
    pub(super) fn new(mut entries: Vec<MountEntry>, max_version: Option<u64>) -> Self {
        entries.sort_by_key(|entry| entry.mount.layer());
        Self { entries, max_version, index: OnceLock::new() }
    }

    pub(super) fn mounts(&self) -> impl DoubleEndedIterator<Item = &Mount> {
        self.entries.iter().map(|entry| &entry.mount)
    }

    /// The mounts that may have a file or folder at `path`, highest first.
    pub(super) fn candidates(&self, path: &Path) -> impl Iterator<Item = &Mount> + use<'_> {
        let index = self.index();
        let found =
            (!index.by_hash.is_empty()).then(|| index.by_hash.get(&path_hash(path))).flatten();
        let listed = found.map_or(&[][..], |at| &index.ranks[at.start as usize..at.end as usize]);
        let mut lists = [&index.probed[..], listed];
        std::iter::from_fn(move || {
            let higher = usize::from(lists[1].first() > lists[0].first());
            Some(&self.entries[*lists[higher].split_off_first()? as usize].mount)
        })
    }

    /// Why a file cannot win at its path, if it cannot.
    pub(super) fn exclusion(&self, file: &File) -> Option<OfferStatus> {
        let layer = file.mount.layer();
        if layer != Layer::Mod && self.max_version.is_some_and(|max| file.version() > Some(max)) {
            return Some(OfferStatus::TooNew);
        }
        self.is_protected(file.path(), layer).then_some(OfferStatus::Protected)
    }

    fn is_protected(&self, path: &Path, against: Layer) -> bool {
        let covers = |(guard, globs): &(Mount, Vec<Glob>)| {
            guard.layer() < against
                && (path.below(guard.prefix())).is_some_and(|path| {
                    globs.iter().any(|glob| glob.matches(&path) || glob.starts_in(&path))
                })
        };
        self.index().guards.iter().any(covers)
    }

    /// Whether a library can list a folder in which the tree shows no file.
    pub(super) fn can_empty_folders(&self) -> bool {
        let has_deletions =
            |mount: &Mount| mount.library().counts().is_some_and(|n| n.deletions > 0);
        self.max_version.is_some()
            || !self.index().guards.is_empty()
            || self.mounts().any(has_deletions)
    }

    fn index(&self) -> &LookupIndex {
        self.index.get_or_init(|| {
            let mut index = LookupIndex::default();
            let mut listed = Vec::new();
            for (rank, MountEntry { mount, .. }) in self.entries.iter().enumerate().rev() {
                let rank = rank as u32;
                match (self.entries.len() > FEW_MOUNTS).then(|| mount.hashes()).flatten() {
                    Some(hashes) => listed.extend(hashes.iter().map(|&hash| (hash, Reverse(rank)))),
                    None => index.probed.push(rank),
                }
                let globs = mount.protected();
                if !globs.is_empty() {
                    index.guards.push((mount.clone(), globs));
                }
            }
            listed.sort_unstable();
            listed.dedup();
            for same in listed.chunk_by(|a, b| a.0 == b.0) {
                let start = index.ranks.len() as u32;
                index.ranks.extend(same.iter().map(|&(_, Reverse(rank))| rank));
                index.by_hash.insert(same[0].0, start..index.ranks.len() as u32);
            }
            index
        })
    }

    /// The mounts that went, and those that came. What the two share at each end is skipped first.
    pub(super) fn difference(&self, after: &Self) -> (Vec<Mount>, Vec<Mount>) {
        let same = |(a, b): &(&Mount, &Mount)| a == b;
        let start = self.mounts().zip(after.mounts()).take_while(same).count();
        let end = self.mounts().rev().zip(after.mounts().rev()).take_while(same).count();
        let middle = |one: &Self| -> Vec<_> {
            one.mounts().take(one.entries.len() - end).skip(start).cloned().collect()
        };
        let (old, new) = (middle(self), middle(after));
        let only = |these: &[Mount], those: &[Mount]| {
            these.iter().filter(|mount| !those.contains(mount)).cloned().collect()
        };
        (only(&old, &new), only(&new, &old))
    }

    /// The file or deletion that wins at `path`.
    pub(super) fn winner(&self, path: &Path) -> Result<Option<File>> {
        let mut resolver = Resolver::default();
        for mount in self.candidates(path) {
            if resolver.is_decided(mount) {
                break;
            }
            if let Some(file) = mount.find(path)? {
                resolver.consider(file, self);
            }
        }
        Ok(resolver.best)
    }
}
