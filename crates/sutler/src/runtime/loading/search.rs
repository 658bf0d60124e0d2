//! Where a name in a descriptor or in a file may lead, in the order that those places are tried.

use crate::Error;
use crate::vfs::{Path, Tree};

/// The places for a name from the root: as it is, then in each `Path` folder.
pub(super) fn places_of_name(name: &Path, path_flag: &str) -> Vec<Path> {
    let in_folders =
        folders(path_flag, name).into_iter().filter_map(|folder| folder.join(name.as_str()).ok());
    std::iter::once(name.clone()).chain(in_folders).collect()
}

/// The places for a reference in the file `referrer`: in each `Path` folder, beside the file, and
/// then the same by its last name alone, which mends the absolute paths that exporters write.
pub(super) fn places_of_reference(reference: &str, referrer: &Path, path_flag: &str) -> Vec<Path> {
    let mut folders = folders(path_flag, referrer);
    folders.push(referrer.parent().unwrap_or_default());
    let last_name = reference.rsplit(['/', '\\']).next().unwrap_or(reference);
    let in_each = |name| folders.iter().filter_map(move |folder| folder.join(name).ok());
    let mut places: Vec<_> = in_each(reference).collect();
    if last_name != reference {
        places.extend(in_each(last_name));
    }
    places
}

/// Each folder of the `Path` flag, from the root and then from beside the asset's file.
fn folders(path_flag: &str, file: &Path) -> Vec<Path> {
    let beside = file.parent().unwrap_or_default();
    let named = path_flag.split(',').filter(|folder| !folder.trim_ascii().is_empty());
    let mut folders: Vec<_> =
        named.flat_map(|folder| [Path::new(folder), beside.join(folder)]).flatten().collect();
    folders.dedup();
    folders
}

/// Adds the names of similar files to the error of a missing one.
pub(in crate::runtime) fn suggest(tree: &Tree, error: Error) -> Error {
    let Some(missing) = error.file().and_then(|file| Path::new(file).ok()) else { return error };
    let near: Vec<_> = tree.near(&missing).iter().map(|path| format!("\"{path}\"")).collect();
    if near.is_empty() {
        error
    } else {
        error.with_remedy(format!("did you mean {}?", near.join(" or ")))
    }
}
