//! Names the files of well-known formats that none of the project's kinds reads.

use std::cell::LazyCell;
use std::collections::HashSet;

use sutler::Assets;
use sutler::cook::Cooker;
use sutler::vfs::Path;

use crate::inventory::{Exclusion, Inventory};
use crate::{Finding, FindingKind};

pub(super) fn find(inventory: &Inventory, assets: &Assets) -> Vec<Finding> {
    let of_kind = |kind| Cooker::new(assets).hints(kind).foreign_formats;
    let formats = Vec::from_iter(assets.kinds().flat_map(of_kind));
    let finding = |path: &Path, outcome: &str, other_remedy: &str| {
        let extension = path.extension()?.to_ascii_lowercase();
        let (name, _, target) = formats.iter().find(|(_, own, _)| own.contains(&&*extension))?;
        let message = format!("{outcome}, as Sutler does not read {name} files");
        let remedy = format!(
            "export it as .{target}, or give it a rule with convert and convert_to = \
             \"{target}\"; {other_remedy}"
        );
        Some(Finding::warning(path, message, &remedy).of_kind(FindingKind::Unsupported))
    };

    let (settings, mut findings) = (assets.settings(), Vec::new());
    for item in inventory.items.iter().filter(|item| item.is_unclaimed(&settings)) {
        let other = "if the game reads it itself, give it kind = \"bytes\"";
        findings.extend(finding(item.path(), "it ships as bytes", other));
    }
    // An editor's file is as it should be if what was exported from it ships.
    let readable = inventory.items.iter().filter(|item| item.key.is_some());
    let exported = LazyCell::new(|| HashSet::<_>::from_iter(readable.map(|it| stem(it.path()))));
    for (path, &reason) in &inventory.left_out {
        if reason == Exclusion::EditorsFile && !exported.contains(&stem(path)) {
            let other = "if the game does not need it, give it ship = false";
            findings.extend(finding(path, "left out", other));
        }
    }
    findings
}

/// Its name up to the first dot, in any folder and letter case.
fn stem(path: &Path) -> String {
    path.name().split('.').next().unwrap_or_default().to_lowercase()
}
