//! Opens the packs of a release, and names them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use sutler_vfs::install::Pack;
use sutler_vfs::packing::TARGET_KEY;
use sutler_vfs::{OpenOptions, Store};

use crate::{EncryptionKey, Error, Result};

/// Of the first pack, whatever its file is called.
const MAIN: &str = "main";

/// A pack that was named to the publisher.
struct Given<'a> {
    file: &'a Path,
    /// In lower case, and without the target.
    stem: String,
    is_for_one_target: bool,
    is_optional: bool,
    pack: Pack,
}

impl<'a> Given<'a> {
    fn open(file: &'a Path, is_optional: bool, options: &OpenOptions) -> Result<Self> {
        if file.is_dir() {
            let cause = "this is a folder; build it or pack it first";
            return Err(Error::invalid(cause).in_file(file.display()));
        }
        let pack = Pack::of(&Store::open(file, options)?)
            .map_err(|error| error.in_file(file.display()))?;
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().trim().to_lowercase();
        let target = pack.root().configuration.remove(TARGET_KEY);
        let bare = target.as_ref().and_then(|target| stem.strip_suffix(&format!(".{target}")));
        let (stem, is_for_one_target) = (bare.unwrap_or(&stem).to_owned(), target.is_some());
        Ok(Self { file, stem, is_for_one_target, is_optional, pack })
    }
}

/// Each with its name and whether it is optional. There is at least one.
pub(super) fn open(
    mut required: Vec<&Path>,
    optional: &[PathBuf],
    key: Option<&EncryptionKey>,
) -> Result<Vec<(String, bool, Pack)>> {
    // A shell's `game*.pak` lists the optional ones too, and each target's, and `game.pak` last.
    let real = |file: &Path| file.canonicalize().unwrap_or_else(|_| file.into());
    required.retain(|file| optional.iter().all(|optional| real(optional) != real(file)));
    let options =
        key.map_or_else(OpenOptions::new, |key| OpenOptions::new().encryption_key(key.clone()));
    let required = required.into_iter().map(|file| Given::open(file, false, &options));
    let optional = optional.iter().map(|file| Given::open(file, true, &options));
    let mut given = required.chain(optional).collect::<Result<Vec<_>>>()?;
    let whole: HashSet<_> =
        given.iter().filter(|it| !it.is_for_one_target).map(|it| it.stem.clone()).collect();
    given.retain(|it| !(it.is_for_one_target && whole.contains(&it.stem)));

    let Some(Given { stem: first, is_optional: false, .. }) = given.first() else {
        return Err(Error::invalid("a release needs a pack that is not optional"));
    };
    let is_main = |it: &Given<'_>| !it.is_optional && first.starts_with(&format!("{}-", it.stem));
    let main = given.iter().position(is_main).unwrap_or(0);
    given[..=main].rotate_right(1);

    let (prefix, mut names) = (format!("{}-", given[0].stem), HashSet::new());
    let mut packs: Vec<(String, bool, Pack)> = Vec::new();
    for Given { file, stem, is_optional, pack, .. } in given {
        let refuse = |cause: String| Err(Error::invalid(cause).in_file(file.display()));
        let name =
            if packs.is_empty() { MAIN } else { stem.strip_prefix(&prefix).unwrap_or(&stem) };
        if !names.insert(name.to_owned()) {
            return refuse(format!("another pack of the release is named {name:?} too"));
        }
        if packs.first().is_some_and(|(.., main)| main.key_fingerprint() != pack.key_fingerprint())
        {
            return refuse("a release's packs must all be encrypted, or none".into());
        }
        packs.push((name.into(), is_optional, pack));
    }
    Ok(packs)
}
