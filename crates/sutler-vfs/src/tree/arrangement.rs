//! The mounts of a tree at one moment, and which of them to ask about a path.
//!
//! It never changes, so a lookup takes no lock. What takes time to work out waits for the first.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::hash::HashMap;
use crate::mount::path_hash;
use crate::{File, Glob, Layer, Mount, OfferStatus, Path, Watch};

/// With no more mounts than this, asking each is as quick as a table.
const FEW_MOUNTS: usize = 4;

#[derive(Clone)]
pub(super) struct Seat {
    pub(super) mount: Mount,
    /// The mods folder that it was found in.
    #[cfg_attr(not(feature = "mods"), expect(dead_code))]
    pub(super) mods_folder: Option<Arc<std::path::Path>>,
    /// Has the tree forget the mount's paths when they change.
    pub(super) _listening: Arc<Watch>,
}

#[derive(Default)]
pub(super) struct Arrangement {
    /// By layer, then in the order of mounting. A place here is a mount's *rank*.
    pub(super) seats: Vec<Seat>,
    pub(super) max_version: Option<u64>,
    plan: OnceLock<Plan>,
}

#[derive(Default)]
struct Plan {
    /// The ranks of the mounts that are asked about every path, highest first.
    probed: Vec<u32>,
    /// For the hash of each path in the others, the part of `ranks` that has it, highest first.
    table: HashMap<u64, Range<u32>>,
    ranks: Vec<u32>,
    guards: Vec<(Mount, Vec<Glob>)>,
}

impl Arrangement {
    pub(super) fn new(mut seats: Vec<Seat>, max_version: Option<u64>) -> Self {
        seats.sort_by_key(|seat| seat.mount.layer());
        Self { seats, max_version, plan: OnceLock::new() }
    }

    pub(super) fn mounts(&self) -> impl DoubleEndedIterator<Item = &Mount> {
        self.seats.iter().map(|seat| &seat.mount)
    }

    /// The mounts that may have a file or folder at `path`, highest first.
    pub(super) fn candidates(&self, path: &Path) -> impl Iterator<Item = &Mount> + use<'_> {
        let plan = self.plan();
        let found = (!plan.table.is_empty()).then(|| plan.table.get(&path_hash(path))).flatten();
        let listed = found.map_or(&[][..], |at| &plan.ranks[at.start as usize..at.end as usize]);
        let mut lists = [&plan.probed[..], listed];
        std::iter::from_fn(move || {
            let higher = usize::from(lists[1].first() > lists[0].first());
            Some(&self.seats[*lists[higher].split_off_first()? as usize].mount)
        })
    }

    /// Why a file takes no part in the contest for its path, if it does not.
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
        self.plan().guards.iter().any(covers)
    }

    /// Whether a library can list a folder in which the tree shows no file.
    pub(super) fn can_empty_folders(&self) -> bool {
        let has_deletions =
            |mount: &Mount| mount.library().counts().is_some_and(|n| n.deletions > 0);
        self.max_version.is_some()
            || !self.plan().guards.is_empty()
            || self.mounts().any(has_deletions)
    }

    fn plan(&self) -> &Plan {
        self.plan.get_or_init(|| {
            let mut plan = Plan::default();
            let mut listed = Vec::new();
            for (rank, Seat { mount, .. }) in self.seats.iter().enumerate().rev() {
                let rank = rank as u32;
                match (self.seats.len() > FEW_MOUNTS).then(|| mount.hashes()).flatten() {
                    Some(hashes) => listed.extend(hashes.iter().map(|&hash| (hash, Reverse(rank)))),
                    None => plan.probed.push(rank),
                }
                let globs = mount.protected();
                plan.guards.extend((!globs.is_empty()).then(|| (mount.clone(), globs)));
            }
            listed.sort_unstable();
            listed.dedup();
            for same in listed.chunk_by(|a, b| a.0 == b.0) {
                let start = plan.ranks.len() as u32;
                plan.ranks.extend(same.iter().map(|&(_, Reverse(rank))| rank));
                plan.table.insert(same[0].0, start..plan.ranks.len() as u32);
            }
            plan
        })
    }
}
