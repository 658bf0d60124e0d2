//! Opens the packs of a release, and names them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use sutler_vfs::install::Pack;
use sutler_vfs::{OpenOptions, Store};

use crate::{EncryptionKey, Error, Result};

/// Of the first pack, whatever its file is called.
const MAIN: &str = "main";

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().trim().to_lowercase()
}

/// Each with its name and whether it is optional. There is at least one.
pub(super) fn open(
    mut required: Vec<&Path>,
    optional: &[PathBuf],
    key: Option<&EncryptionKey>,
) -> Result<Vec<(String, bool, Pack)>> {
    // A shell's `game*.pak` lists the optional ones too, and `game.pak` last.
    let real = |file: &Path| file.canonicalize().unwrap_or_else(|_| file.into());
    required.retain(|file| optional.iter().all(|optional| real(optional) != real(file)));
    let first = required.first().map(|file| stem(file));
    let first =
        first.ok_or_else(|| Error::invalid("a release needs a pack that is not optional"))?;
    let main = required.iter().position(|file| first.starts_with(&format!("{}-", stem(file))));
    required[..=main.unwrap_or(0)].rotate_right(1);

    let (prefix, mut names) = (format!("{}-", stem(required[0])), HashSet::new());
    let options =
        key.map_or_else(OpenOptions::new, |key| OpenOptions::new().encryption_key(key.clone()));
    let required = required.into_iter().map(|file| (file, false));
    let mut packs: Vec<(String, bool, Pack)> = Vec::new();
    for (file, optional) in required.chain(optional.iter().map(|file| (file.as_path(), true))) {
        let refuse = |cause: String| Err(Error::invalid(cause).in_file(file.display()));
        if file.is_dir() {
            return refuse("this is a folder; build it or pack it first".into());
        }
        let pack = Pack::of(&Store::open(file, &options)?)
            .map_err(|error| error.in_file(file.display()))?;
        let name = stem(file);
        let name =
            if packs.is_empty() { MAIN } else { name.strip_prefix(&prefix).unwrap_or(&name) };
        if !names.insert(name.to_owned()) {
            return refuse(format!("another pack of the release is named {name:?} too"));
        }
        if packs.first().is_some_and(|(.., main)| main.key_fingerprint() != pack.key_fingerprint())
        {
            return refuse("a release's packs must all be encrypted, or none".into());
        }
        packs.push((name.into(), optional, pack));
    }
    Ok(packs)
}
