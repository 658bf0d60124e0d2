//! Finds the files that a mistyped path may have meant.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Instant;

use crate::parallel::lock;
use crate::path::split_last;
use crate::{Path, Tree};

/// One search opens no further folder after it has seen this many names.
const NAMES_IN_A_SEARCH: i64 = 20_000;
/// Searches may see this many names in a burst, and regain them at [`NAMES_A_SECOND`].
const NAMES_IN_A_BURST: i64 = 300_000;
const NAMES_A_SECOND: f64 = 30_000.0;

/// Keeps a flood of missing files from costing a search each.
#[derive(Default)]
pub(crate) struct SearchBudget(Mutex<Spending>);

#[derive(Default)]
struct Spending {
    names: i64,
    last: Option<Instant>,
}

impl SearchBudget {
    /// Counts `names` as seen, and says whether any may still be.
    fn spend(&self, names: i64) -> bool {
        let mut spent = lock(&self.0);
        // A browser has no `Instant`, and so gets the first burst alone.
        let now = (!cfg!(target_family = "wasm")).then(Instant::now);
        let passed = now
            .zip(std::mem::replace(&mut spent.last, now))
            .map_or(0.0, |(now, last)| (now - last).as_secs_f64());
        spent.names = (spent.names - (passed * NAMES_A_SECOND) as i64).max(0) + names;
        spent.names < NAMES_IN_A_BURST
    }

    pub(crate) fn search(&self, tree: &Tree, missing: &Path) -> Vec<Path> {
        let Some(home) = missing.parent().filter(|_| self.spend(0)) else { return Vec::new() };
        let wanted = missing.folded();
        let mut found = Vec::new();
        let mut seen = 0;
        // The folder that was named goes first, then the rest of the tree from the top.
        let mut folders = VecDeque::from([(home.clone(), false), (Path::root(), true)]);
        while seen < NAMES_IN_A_SEARCH
            && let Some((folder, descend)) = folders.pop_front()
        {
            let compare = !descend || folder != home;
            let listing = tree.listing(&folder);
            seen += (listing.files.len() + listing.folders.len()) as i64;
            folders
                .extend(listing.folders.into_iter().filter(|_| descend).map(|path| (path, true)));
            for file in listing.files.iter().filter(|_| compare) {
                let distance = distance(&wanted, &file.path().folded());
                found.extend(distance.map(|distance| (distance, file.path().clone())));
            }
        }
        self.spend(seen);
        found.sort();
        let best = found.first().map_or(0, |&(distance, _)| distance);
        found
            .into_iter()
            .take(3)
            .take_while(|&(distance, _)| distance == best)
            .map(|(_, path)| path)
            .collect()
    }
}

/// How far a file is from what was wanted, or `None` if no one would have meant it.
fn distance(wanted: &str, file: &str) -> Option<usize> {
    let ((wanted_folder, wanted_name), (folder, name)) = (split_last(wanted), split_last(file));
    let (wanted_stem, stem) = (stem(wanted_name), stem(name));
    let typos = wanted_stem.len().div_ceil(4).min(3);
    let name_distance = if wanted_name == name {
        0
    } else if wanted_stem == stem {
        1
    } else if wanted_name.len().abs_diff(name.len()) <= typos
        && let edits = strsim::osa_distance(wanted_name, name)
        && edits <= typos
    {
        1 + edits
    } else if wanted_stem.len().min(stem.len()) >= 3
        && (stem.starts_with(wanted_stem) || wanted_stem.starts_with(stem))
    {
        4
    } else {
        return None;
    };
    if wanted_folder == folder {
        Some(name_distance)
    } else if wanted_folder.len().abs_diff(folder.len()) <= 2
        && strsim::osa_distance(wanted_folder, folder) <= 2
    {
        Some(name_distance + usize::from(name_distance > 0))
    } else {
        (name_distance <= 2).then_some(2 * name_distance + 1)
    }
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
