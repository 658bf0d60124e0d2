//! Finds the files that have the same bytes, and what that wastes.
//!
//! A pack stores equal files once. So the waste is in the project's folder, and in the memory of a
//! game that loads several of them.

use std::collections::BTreeMap;

use sutler::Assets;

use super::{Companions, References};
use crate::inventory::Item;
use crate::scan::Part;
use crate::{Finding, FindingKind, allow, building, parallel};

/// A file that is smaller than this, both as it is and loaded, is not worth reporting.
const MIN_BYTES: u64 = 1024;

/// One finding for each set of equal files. `sizes` are those of the `items`.
pub(super) fn find(
    items: &[Item],
    sizes: &[u64],
    references: &References,
    assets: &Assets,
    threads: usize,
) -> Vec<Finding> {
    // Exporters write a companion for each file, and no one would merge those.
    let companions = Companions::of(assets);
    let mut by_size = BTreeMap::<_, Vec<_>>::new();
    for (item, &size) in items.iter().zip(sizes).filter(|(it, _)| !companions.include(it.path())) {
        by_size.entry(size).or_default().push(item);
    }
    by_size.retain(|size, items| *size > 0 && items.len() > 1);
    let alike = Vec::from_iter(by_size.into_values().flatten());
    let hashes =
        parallel::map(threads, &alike, |item| Some(*building::hash(&item.file).ok()?.as_bytes()));

    // Equal files whose relative names lead to different files are different assets.
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    for (item, hash) in alike.into_iter().zip(hashes).filter(|(_, hash)| hash.is_some()) {
        sets.entry((hash, references.get(item.path()))).or_default().push(item);
    }
    let sets = Vec::from_iter(sets.into_values().filter(|set| set.len() > 1));
    let findings = parallel::map(threads, &sets, |set| report(set[0], &set[1..], assets));
    findings.into_iter().flatten().collect()
}

/// The finding is of the first copy that no rule allows.
fn report(original: &Item, copies: &[&Item], assets: &Assets) -> Option<Finding> {
    let settings = assets.settings();
    let is_allowed = |copy: &&&Item| allow::allows(copy.path(), FindingKind::Duplicate, &settings);
    let copies = Vec::from_iter(copies.iter().filter(|copy| !is_allowed(copy)));
    let (first, others) = copies.split_first()?;
    let (size, memory) = (first.file.size().ok()?, memory_of(first, assets));
    if size.max(memory) < MIN_BYTES {
        return None;
    }
    let count = copies.len() as u64;
    let also = match others {
        [] => String::new(),
        [other] => format!(", as is \"{}\"", other.path()),
        [other, more @ ..] => format!(", as are \"{}\" and {} more", other.path(), more.len()),
    };
    let in_memory = match memory * count {
        0 => String::new(),
        bytes => format!(", and {bytes} in the memory of a game that loads each"),
    };
    let message = format!(
        "it is a duplicate of \"{}\"{also}; that wastes {} bytes in the project{in_memory}",
        original.path(),
        size * count
    );
    let remedy = "keep one, and refer to that; a pack already stores equal files once";
    let finding = Finding::warning(first.path(), message, remedy).of_kind(FindingKind::Duplicate);
    Some(Finding { wasted_bytes: Some(size * count), ..finding })
}

/// What its own asset takes when it is loaded, without any that it holds.
fn memory_of(item: &Item, assets: &Assets) -> u64 {
    let bytes = item.key.as_ref().map_or(0, |key| Part::load(key, assets).info.memory_size());
    assets.update();
    bytes
}
