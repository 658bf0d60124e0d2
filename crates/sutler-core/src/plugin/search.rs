//! Where a name in a descriptor or in a file may lead, in the order that those paths are tried.

use sutler_vfs::{Path, Tree};

use crate::error::{Error, ErrorKind};

/// The paths for a name from the root: as it is, then in each `Path` folder.
pub(super) fn candidates_for_name(name: &Path, path_flag: &str) -> Vec<Path> {
    let in_folders =
        folders(path_flag, name).into_iter().filter_map(|folder| folder.join(name.as_str()).ok());
    std::iter::once(name.clone()).chain(in_folders).collect()
}

/// The folders that a reference in these files starts from: for each, the `Path` folders and then
/// its own.
pub(super) fn folders_of_references(referrers: &[&Path], path_flag: &str) -> Vec<Path> {
    let mut all = Vec::new();
    for referrer in referrers {
        all.extend(folders(path_flag, referrer));
        all.push(referrer.parent().unwrap_or_default());
    }
    all
}

/// Where `name` leads from each folder, unless that is outside the root.
pub(super) fn candidates_in(folders: &[Path], name: &str) -> Vec<Path> {
    folders.iter().filter_map(|folder| folder.join(name).ok()).collect()
}

/// The reference that leads from the file `referrer` to `file`.
pub(super) fn reference_to(file: &Path, referrer: &Path) -> String {
    let folder = referrer.parent().unwrap_or_default();
    let from: Vec<_> = folder.as_str().split_terminator('/').collect();
    let to: Vec<_> = file.as_str().split('/').collect();
    let folders = from.iter().zip(&to[..to.len() - 1]);
    let shared = folders.take_while(|(from, to)| Path::fold(from) == Path::fold(to)).count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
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
pub(crate) fn suggest(tree: &Tree, error: Error) -> Error {
    let Some(missing) = error.file().and_then(|file| Path::new(file).ok()) else { return error };
    let near: Vec<_> =
        tree.similar_paths(&missing).iter().map(|path| format!("\"{path}\"")).collect();
    if near.is_empty() {
        error
    } else {
        error.with_remedy(format!("did you mean {}?", near.join(" or ")))
    }
}

/// The warning for a name that found its file only in other letter case. It is not logged, as it does
/// no harm here.
pub(super) fn wrong_case(written: &str, found: &Path) -> Option<Error> {
    let names = written.rsplit(['/', '\\']).map(str::trim_ascii).zip(found.as_str().rsplit('/'));
    let mut alike = names.take_while(|(written, found)| Path::fold(written) == Path::fold(found));
    alike.any(|(written, found)| written != found).then(|| {
        let cause = format!("refers to \"{found}\" as \"{written}\", in other letter case");
        Error::new(ErrorKind::LetterCase, cause)
            .with_remedy("spell them alike, for other tools' sake")
    })
}
