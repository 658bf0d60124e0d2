//! The files that a build writes: their names, what they may replace, and putting them in place.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path as OsPath, PathBuf};

use sutler::settings::BuildSettings;
use sutler::vfs::disk::{self, Output, OutputFormat, WriteLock};
use sutler::vfs::{Library, OpenOptions, Packer, Store, Transaction};
use sutler::{Result, Settings};

use super::sources::Stamp;
use super::{Build, BuiltPack};
use crate::io_error;

/// The key of a further pack's configuration that has the name that the rules gave it.
const NAME_KEY: &str = "build_pack";

/// A pack that has been written, with what it was like then.
pub(super) type Written = (BuiltPack, Option<Stamp>);

/// `game.pak` and `forest` give `game-forest.pak`.
fn path_of(main: &OsPath, pack: Option<&str>) -> PathBuf {
    let Some(pack) = pack else { return main.to_owned() };
    let mut name = main.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{pack}"));
    main.with_file_name(name).with_added_extension(main.extension().unwrap_or_default())
}

/// Every file that the rules could have a build write.
pub(super) fn all(main: &OsPath, settings: &Settings) -> Vec<PathBuf> {
    let packs = settings.rules().map(|rule| rule.value(BuildSettings::PACK));
    let packs: BTreeSet<_> =
        packs.chain([settings.of_project::<BuildSettings>().pack, None]).collect();
    packs.into_iter().map(|pack| path_of(main, pack.as_deref())).collect()
}

/// Refuses to go on if a pack would replace a file that it must not.
pub(super) fn check(file: &OsPath, build: &Build<'_>) -> Result<()> {
    let output = Output::new(file, OutputFormat::STORE).inputs([&build.project.root]);
    output.inputs(&build.inputs).force(build.is_forced).check()
}

/// Whether the last build's packs have not been touched, and are encrypted with this one's key.
pub(super) fn are_untouched(packs: &[Written], build: &Build<'_>) -> bool {
    packs.iter().all(|(pack, stamp)| {
        Stamp::of(&pack.path) == *stamp && Store::open(&pack.path, &build.options()).is_ok()
    })
}

/// Writes the packs, the first of which is the main one, and removes those whose rule has gone.
///
/// Builds to one output take turns here, so each leaves a whole set and knows it for its own.
pub(super) fn write(
    packs: Vec<(Option<&str>, Transaction)>,
    packer: impl Fn() -> Packer<'static>,
    earlier: &[Written],
    build: &Build<'_>,
) -> Result<Vec<Written>> {
    let main = &build.output;
    let lock = WriteLock::take(&main.with_added_extension("build"));
    let lock = lock.map_err(io_error("write", main))?;
    // Several are all written before any is replaced.
    let staging = (packs.len() > 1).then(|| lock.draft());
    if let Some(staging) = &staging {
        fs::create_dir(staging).map_err(io_error("write", main))?;
    }
    let mut staged_files = Vec::new();
    for (name, mut files) in packs {
        let path = path_of(main, name);
        check(&path, build)?;
        let staged = match &staging {
            Some(staging) => staging.join(path.file_name().unwrap_or_default()),
            None => path.clone(),
        };
        let mut packer = packer().force(true);
        if let Some(name) = name {
            packer = packer.configure(NAME_KEY, name);
            // A patch of the main pack then updates this one's settings too.
            files.mark_as_part();
        }
        // What it would warn of, the build has found already.
        _ = packer.write_in_order(&files, &staged)?;
        staged_files.push((staged, path));
    }
    let mut written = Vec::new();
    for (staged, path) in staged_files {
        if staged != path {
            disk::rename(&staged, &path).map_err(io_error("replace", &path))?;
        }
        let bytes = fs::metadata(&path).map_err(io_error("read", &path))?.len();
        let stamp = Stamp::of(&path);
        written.push((BuiltPack { path, bytes }, stamp));
    }
    remove_stale(&written, earlier, build)?;
    Ok(written)
}

/// A pack that an earlier build to this output made, and this one has not, would serve old files.
/// It is known by the name in it or, if it is encrypted with another key, by being among the
/// `earlier` ones.
fn remove_stale(written: &[Written], earlier: &[Written], build: &Build<'_>) -> Result<()> {
    let main = &build.output;
    let current: BTreeSet<_> = written.iter().map(|(pack, _)| &pack.path).collect();
    let mut start = main.file_stem().unwrap_or_default().to_owned();
    start.push("-");
    let folder = main.parent().unwrap_or(main);
    for entry in fs::read_dir(folder).map_err(io_error("list", folder))?.flatten() {
        let file = entry.path();
        if !entry.file_name().as_encoded_bytes().starts_with(start.as_encoded_bytes())
            || file.extension() != main.extension()
            || current.contains(&file)
        {
            continue;
        }
        let store = Store::open(&file, &build.options())
            .or_else(|_| Store::open(&file, &OpenOptions::new()));
        let name = store.ok().and_then(|store| store.configuration().remove(NAME_KEY));
        let is_untouched =
            |(pack, stamp): &Written| pack.path == file && Stamp::of(&file) == *stamp;
        if name.is_some_and(|name| path_of(main, Some(&name)) == file)
            || earlier.iter().any(is_untouched)
        {
            fs::remove_file(&file).map_err(io_error("remove", &file))?;
        }
    }
    Ok(())
}
