//! Says which file a broken reference may have meant.
//!
//! The answer depends on every name in the project, so a cached finding must not hold it: it is
//! added last, and is then the same in an incremental build and a clean one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sutler::vfs::{Path, Tree};

use crate::Finding;

/// Searches compare about this many names in all, so that many missing files cost little.
const NAMES: usize = 300_000;
const SEARCHES: std::ops::RangeInclusive<usize> = 8..=100;

/// A finding, with the path of the missing file that it is about, if it is about one.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PendingFinding {
    pub(crate) finding: Finding,
    pub(crate) missing: Option<String>,
}

impl From<Finding> for PendingFinding {
    fn from(finding: Finding) -> Self {
        Self { finding, missing: None }
    }
}

/// The findings, with the names of similar files as their remedies. `tree` has about `files` files.
pub(crate) fn add(pending: Vec<PendingFinding>, tree: &Tree, files: usize) -> Vec<Finding> {
    let searches = (NAMES / files.max(1)).clamp(*SEARCHES.start(), *SEARCHES.end());
    let missing: BTreeSet<_> =
        pending.iter().filter_map(|pending| pending.missing.clone()).collect();
    let remedy = |missing: String| {
        // A tree limits its searches by the clock, and a new one has made none.
        let near =
            tree.copy_with_pool(tree.pool().clone()).similar_paths(&Path::new(&missing).ok()?);
        let near: Vec<_> = near.iter().map(|path| format!("\"{path}\"")).collect();
        (!near.is_empty()).then(|| (missing, format!("did you mean {}?", near.join(" or "))))
    };
    let remedies: BTreeMap<_, _> = missing.into_iter().take(searches).filter_map(remedy).collect();
    let complete = |PendingFinding { mut finding, missing }| {
        if let Some(remedy) = missing.and_then(|missing| remedies.get(&missing)) {
            finding.remedy.clone_from(remedy);
        }
        finding
    };
    pending.into_iter().map(complete).collect()
}
