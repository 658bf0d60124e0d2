//! A folder's content as Bevy sees it.

use std::collections::BTreeSet;
use std::path::{Path as BevyPath, PathBuf};

use sutler::vfs::{Path, Result, Tree};

/// Bevy's own source leaves out hidden and `.meta` files too. It has no loader for settings.
pub(super) fn names(files: &Tree, folder: &Path) -> Result<BTreeSet<String>> {
    let is_asset = |name: &String| {
        let name = Path::fold(name);
        !(name.starts_with('.') || name.ends_with(".meta") || name == "sutler.toml")
    };
    Ok(files
        .list(folder)?
        .iter()
        .map(|entry| entry.path().name().to_owned())
        .filter(is_asset)
        .collect())
}

/// With `/` on every system, as the game would write it.
pub(super) fn child(folder: &BevyPath, name: &str) -> PathBuf {
    match folder.to_string_lossy().trim_end_matches('/') {
        "" => name.into(),
        folder => format!("{folder}/{name}").into(),
    }
}
