//! Mounts a folder of mods.

use std::collections::BTreeMap;
use std::path::{Path as OsPath, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::Tree;
use super::mount_table::MountEntry;
use crate::disk::is_system_clutter;
use crate::library::entry::walk;
use crate::{
    Entry, Error, File, InFile, Layer, Mount, OfferStatus, OpenOptions, Path, Placement, Result,
};

const ORDER_FILE: &str = "order.txt";
const MAX_ORDER_FILE_LEN: u64 = 4 << 20;
/// Those that cannot be opened are here too, so that a player hears why.
const MOD_EXTENSIONS: [&str; 7] = ["pak", "db", "sqlite", "zip", "7z", "rar", "gz"];

/// What came of [mounting a folder of mods](Tree::mount_mods).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use = "players should hear of skipped mods"]
pub struct Mods {
    /// The mods, in order. The later wins.
    pub mounted: Vec<Mount>,
    /// Why each of the others was skipped. The error's file is the mod.
    pub skipped: Vec<Error>,
    /// The paths that several mods have.
    pub conflicts: Vec<Conflict>,
    /// The mods' files that are ignored, because their paths are protected.
    pub blocked: Vec<File>,
    /// What else is amiss in the mods that were mounted: links that lead outside them, which are
    /// ignored, and zips whose names are in an unknown encoding.
    pub warnings: Vec<Error>,
}

/// A path that several mods have.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conflict {
    /// The path.
    pub path: Path,
    /// The mod that wins.
    pub winner: Mount,
    /// The others, in order.
    pub hidden: Vec<Mount>,
}

pub(super) fn mount(tree: &Tree, folder: &OsPath, options: &OpenOptions) -> Result<Mods> {
    let absolute = std::path::absolute(folder).in_file(folder.display())?;
    let origin: Option<Arc<OsPath>> = Some(absolute.components().collect::<PathBuf>().into());
    let (mut mods, mut entries) = (Mods::default(), Vec::new());
    let mut providers: BTreeMap<String, Vec<File>> = BTreeMap::new();
    let sources = ordered(folder, &mut mods.skipped)?;
    #[cfg(feature = "zip")]
    let options = &with_game_folders(tree, options, &sources);
    for source in sources {
        match open_mod(tree, &source, options, &mut mods.warnings) {
            Ok((mounted, files)) => {
                let can_hide =
                    |file: &File| !file.is_shared() && !is_system_clutter(file.path().name());
                for file in files.into_iter().filter(can_hide) {
                    providers.entry(file.path().folded().into_owned()).or_default().push(file);
                }
                mods.mounted.push(mounted.mount.clone());
                entries.push(MountEntry { mods_folder: origin.clone(), ..mounted });
            }
            Err(error) => mods.skipped.push(blame(&source, &error)),
        }
    }
    tree.replace_mounts(|old| old.mods_folder == origin, entries);

    let table = tree.table();
    for mut files in providers.into_values() {
        if table.exclusion(&files[0]) == Some(OfferStatus::Protected) {
            mods.blocked.append(&mut files);
        } else if files.len() > 1
            && let Some((path, winner)) = files.pop().map(File::into_parts)
        {
            let hidden = files.into_iter().map(|file| file.mount).collect();
            mods.conflicts.push(Conflict { path, winner, hidden });
        }
    }
    Ok(mods)
}

/// Lets a zip tell a folder of the game's from one that only encloses the mod.
#[cfg(feature = "zip")]
fn with_game_folders(tree: &Tree, options: &OpenOptions, sources: &[PathBuf]) -> OpenOptions {
    use crate::disk::format::Format;
    let mut options = options.clone();
    if sources.iter().any(|source| Format::by_extension(source) == Some(Format::Zip)) {
        let game = tree.mounts().into_iter().filter(|mount| mount.layer() != Layer::Mod);
        let tops = game.flat_map(|mount| mount.list(&Path::root()).unwrap_or_default());
        let folders = tops.filter(|top| top.entry.is_folder()).map(|top| top.into_parts().0);
        options.game_folders = Some(folders.collect());
    }
    options
}

fn open_mod(
    tree: &Tree,
    source: &OsPath,
    options: &OpenOptions,
    warnings: &mut Vec<Error>,
) -> Result<(MountEntry, Vec<File>)> {
    // An install opens its own files, where a folder would check their links.
    #[cfg(feature = "store")]
    if crate::store::Install::has_links(source) {
        return Err(Error::refused("it is an install with a link in it"));
    }
    let placement = Placement::new().layer(Layer::Mod).label(source.to_string_lossy());
    let mounted = tree.new_entry(options.open(source)?, placement)?;
    let entries = walk(mounted.mount.library()).collect::<Result<Vec<_>>>()?;
    let mut own_warnings = mounted.mount.library().warnings();
    if let Some(folder) = mounted.mount.library().as_folder() {
        let inner = entries.iter().filter(|entry| entry.is_folder()).map(Entry::path);
        let root = Path::root();
        own_warnings.extend(inner.chain([&root]).flat_map(|path| folder.ignored_links(path)));
    }
    let files = entries.into_iter().filter(|entry| !entry.is_folder());
    let files: Vec<_> = files.map(|entry| File::new(&mounted.mount, entry)).collect();
    if source.is_file() {
        let size = files.iter().filter_map(|file| file.size().ok()).fold(0, u64::saturating_add);
        options.check_expansion(fs::metadata(source)?.len(), size)?;
    }
    warnings.append(&mut own_warnings);
    Ok((mounted, files))
}

/// The same error, with the mod as its file.
fn blame(source: &OsPath, error: &Error) -> Error {
    let source = source.to_string_lossy();
    let is_blamed = error.file().is_none_or(|file| file.trim_end_matches('/') == source);
    let cause = if is_blamed { error.message().to_owned() } else { error.to_string() };
    Error::new(error.kind(), cause).in_file(source)
}

/// The mods to mount, in order.
fn ordered(folder: &OsPath, skipped: &mut Vec<Error>) -> Result<Vec<PathBuf>> {
    let (mut found, mut order) = (Vec::new(), String::new());
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.in_file(folder.display())?,
    };
    for entry in entries {
        let source = entry.in_file(folder.display())?.path();
        let name =
            Path::fold(&source.file_name().unwrap_or_default().to_string_lossy()).into_owned();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        if name == ORDER_FILE {
            order = read_order(&source).in_file(source.display())?;
        } else if !name.starts_with('.')
            && !is_system_clutter(&name)
            && (MOD_EXTENSIONS.contains(&extension) || source.is_dir())
        {
            found.push((name, source));
        }
    }
    found.sort();

    // Each mod's last line, and whether that leaves it on.
    let mut lines: BTreeMap<usize, (usize, bool)> = BTreeMap::new();
    let mut indices: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, (name, _)) in found.iter().enumerate() {
        let stem = name.rsplit_once('.').filter(|(_, end)| MOD_EXTENSIONS.contains(end));
        for name in [Some(&**name), stem.map(|(stem, _)| stem)].into_iter().flatten() {
            indices.entry(name).or_default().push(index);
        }
    }
    let named = |name: &str| indices.get(&*Path::fold(name.trim_matches(['/', '\\', '"', ' '])));
    for (number, line) in order.lines().map(str::trim).enumerate() {
        let (is_on, name) = line.strip_prefix('-').map_or((true, line), |name| (false, name));
        // A mod's own name can hold a `#`.
        match named(name).or_else(|| named(name.split('#').next()?)) {
            Some(indices) => lines.extend(indices.iter().map(|&index| (index, (number, is_on)))),
            None if line.is_empty() || line.starts_with('#') => {}
            None => {
                let line = number + 1;
                let cause =
                    format!("line {line} of {ORDER_FILE} names it, and there is no such mod");
                skipped.push(Error::not_found(cause).in_file(folder.join(name.trim()).display()));
            }
        }
    }
    let mut mods: Vec<_> =
        (found.iter().enumerate().map(|(index, (_, source))| (lines.get(&index), source)))
            .filter(|(line, _)| line.is_none_or(|&(_, is_on)| is_on))
            .collect();
    mods.sort_by_key(|&(line, _)| line);
    Ok(mods.into_iter().map(|(_, source)| source.clone()).collect())
}

fn read_order(file: &OsPath) -> Result<String> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() || metadata.len() > MAX_ORDER_FILE_LEN {
        return Err(Error::too_large("it must be a text file of at most 4 MiB"));
    }
    Ok(encoding_rs::UTF_8.decode(&fs::read(file)?).0.replace("\r\n", "\n").replace('\r', "\n"))
}
