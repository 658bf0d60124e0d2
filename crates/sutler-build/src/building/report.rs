//! What a build did.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::forms::{Form, TargetSizes, with_new_shared_files};
use super::outputs::{self, Written};
use super::pipeline::{Origin, PackFile};
use crate::Finding;
use crate::inventory::Inventory;

const MAX_LISTED: usize = 10;

/// What a build did. The three counts are of source files, and each is in one of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use = "the build may have failed"]
pub struct Report {
    /// Those that were cooked by this build.
    pub cooked: usize,
    /// Those whose cooked forms came from the cache.
    pub reused: usize,
    /// Those that have no cooked form, and are stored as they are.
    pub copied: usize,
    /// Errors first.
    pub findings: Vec<Finding>,
    /// The files and folders that were left out although no rule says so, in order.
    pub left_out: Vec<LeftOut>,
    /// The packs, which serve every target. There is none if the build has failed, or is a shard.
    pub packs: Vec<BuiltPack>,
    /// What each kind takes, most first.
    pub kinds: Vec<Sizes>,
    /// The files that take most.
    pub largest: Vec<Sizes>,
    /// Each form of an asset that a cook step has reported on, such as every image, by its path.
    /// One that several files embed is listed once, under the first.
    pub forms: Vec<Form>,
    /// What each target needs, if the packs have forms for several.
    pub targets: Vec<TargetSizes>,
}

/// A file or folder that does not ship unless a rule asks for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// From the project's folder.
    pub path: String,
    /// Why, in words.
    pub reason: String,
}

/// One file that a build wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BuiltPack {
    /// Where it is.
    pub path: PathBuf,
    /// Its size.
    pub bytes: u64,
}

/// What a kind or a file takes of the packs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sizes {
    /// The kind or the path.
    pub name: String,
    /// How many source files.
    pub files: usize,
    /// Their bytes.
    pub source_bytes: u64,
    /// About their bytes in the packs, before equal files are stored once.
    pub stored_bytes: u64,
}

impl Report {
    /// It has no packs or forms yet.
    pub(super) fn new(cooked: &[PackFile], inventory: &Inventory, findings: Vec<Finding>) -> Self {
        let (mut report, mut kinds) =
            (Self { findings, ..Self::default() }, BTreeMap::<_, Sizes>::new());
        for (path, reason) in &inventory.left_out {
            report.left_out.push(LeftOut { path: path.to_string(), reason: reason.to_string() });
        }
        let mut largest = Vec::with_capacity(cooked.len());
        for (file, shared) in with_new_shared_files(cooked) {
            let (files, source_bytes) = file.source.as_ref().map_or((0, 0), |(_, size)| (1, *size));
            let stored_bytes = file.record.entry.as_ref().map_or(source_bytes, |(_, size)| *size)
                + shared.iter().map(|shared| shared.entry.1).sum::<u64>();
            *match (file.record.has_variants, file.origin) {
                (false, _) => &mut report.copied,
                (true, Origin::Cooked) => &mut report.cooked,
                (true, _) => &mut report.reused,
            } += files;
            let kind = kinds
                .entry(file.kind)
                .or_insert_with(|| Sizes { name: file.kind.into(), ..Sizes::default() });
            kind.files += files;
            kind.source_bytes += source_bytes;
            kind.stored_bytes += stored_bytes;
            largest.push((Reverse(stored_bytes), largest.len(), &file.path, files, source_bytes));
        }
        report.targets = TargetSizes::of_all(cooked);
        report.kinds.extend(kinds.into_values());
        report.kinds.sort_by_key(|sizes| Reverse(sizes.stored_bytes));
        if largest.len() > MAX_LISTED {
            largest.select_nth_unstable(MAX_LISTED);
            largest.truncate(MAX_LISTED);
        }
        largest.sort_unstable();
        for (Reverse(stored_bytes), _, path, files, source_bytes) in largest {
            report.largest.push(Sizes {
                name: path.to_string(),
                files,
                source_bytes,
                stored_bytes,
            });
        }
        report
    }

    /// Takes the packs that were written, both the build's and those for one target.
    pub(super) fn add_packs(&mut self, written: &[Written]) {
        let mut others: BTreeMap<_, _> = written.iter().map(|(it, _)| (&it.path, it)).collect();
        for (pack, _) in written {
            // A pack comes before those that stand in for it.
            if others.remove(&pack.path).is_some() {
                for target in &mut self.targets {
                    let own = outputs::for_target(&pack.path, Some(&target.name));
                    target.add_pack(others.remove(&own).unwrap_or(pack));
                }
                self.packs.push(pack.clone());
            }
        }
    }

    /// Whether any finding is an error, so that no pack was written.
    pub fn has_failed(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// The video memory of all the assets together. With several targets, it is the most that one needs.
    pub fn video_bytes(&self) -> u64 {
        let most = self.targets.iter().map(|target| target.video_bytes).max();
        most.unwrap_or_else(|| self.forms.iter().map(Form::video_bytes).sum())
    }

    /// The size of all the packs.
    pub fn bytes(&self) -> u64 {
        self.packs.iter().map(|pack| pack.bytes).sum()
    }
}
