//! The files that a build writes: their names, what they may replace, and putting them in place.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path as OsPath, PathBuf};

use sutler::settings::BuildSettings;
use sutler::vfs::disk::{self, Output, OutputFormat, WriteLock};
use sutler::vfs::packing::TARGET_KEY;
use sutler::vfs::{Fields, Library, OpenOptions, Packer, Store};
use sutler::{Error, ErrorKind, Result, Settings};

use super::new_pack::NewPack;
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

/// `game.pak` and `astc` give `game.astc.pak`.
pub(super) fn for_target(pack: &OsPath, target: Option<&str>) -> PathBuf {
    let Some(target) = target else { return pack.to_owned() };
    pack.with_extension(target).with_added_extension(pack.extension().unwrap_or_default())
}

/// Every file that the rules could have a build write, and the targets' packs that it would replace.
pub(super) fn all(build: &Build<'_>, settings: &Settings) -> Vec<PathBuf> {
    let main = &build.output;
    let packs = settings.rules().map(|rule| rule.value(BuildSettings::PACK));
    let packs: BTreeSet<_> =
        packs.chain([settings.of_project::<BuildSettings>().pack, None]).collect();
    let is_for_a_target = |file: &PathBuf| {
        built_configuration(file, build).is_some_and(|own| own.contains_key(TARGET_KEY))
    };
    let of_targets = neighbours(main).unwrap_or_default().into_iter().filter(is_for_a_target);
    packs.into_iter().map(|pack| path_of(main, pack.as_deref())).chain(of_targets).collect()
}

/// Refuses to go on if a pack would replace a file that it must not.
pub(super) fn check(file: &OsPath, build: &Build<'_>) -> Result<()> {
    let output = Output::new(file, OutputFormat::STORE).inputs([&build.project.root]);
    output.inputs(&build.inputs).force(build.is_forced).check()
}

/// The user has not named a target's copy, so a pack that is there may be another build's.
fn check_copy(file: &OsPath, earlier: &[Written], build: &Build<'_>) -> Result<()> {
    let is_vacant = !fs::metadata(file).is_ok_and(|it| it.len() > 0);
    if is_vacant || build.is_forced || is_own(file, earlier, build) {
        return Ok(());
    }
    let cause = "this build would write a copy for one family of GPUs here, and this pack is not \
                 known to be such a copy";
    let error = Error::new(ErrorKind::Refused, cause).in_file(file.display());
    Err(error.with_remedy("name another output, or replace it with --force"))
}

/// Whether the last build's packs have not been touched, and are encrypted with this one's key.
pub(super) fn are_untouched(packs: &[Written], build: &Build<'_>) -> bool {
    packs.iter().all(|(pack, stamp)| {
        Stamp::of(&pack.path) == *stamp && Store::open(&pack.path, &build.options()).is_ok()
    })
}

/// The pack that the last build left in `file`. Another may have replaced it while this one cooked.
fn open_last(file: &OsPath, earlier: &[Written], build: &Build<'_>) -> Result<Store> {
    let store = Store::open(file, &build.options()).ok().filter(|_| is_untouched(file, earlier));
    let cause = "it is not the pack that the last build wrote";
    store.ok_or_else(|| Error::new(ErrorKind::Damaged, cause).in_file(file.display()))
}

/// What players have of a pack, if the build has been told and they have any.
fn open_previous(
    name: Option<&str>,
    target: Option<&str>,
    build: &Build<'_>,
) -> Result<Option<Store>> {
    let file = build.previous.as_ref().map(|main| for_target(&path_of(main, name), target));
    file.filter(|file| file.exists()).map(|file| Store::open(file, &build.options())).transpose()
}

/// The previous main pack's name, and the stamps of the files that may be previous packs. Those
/// among the `outputs` are left out, as a build with no change would write them as they are.
pub(super) fn previous_stamps(
    build: &Build<'_>,
    outputs: &[PathBuf],
) -> Option<(String, BTreeMap<String, Option<Stamp>>)> {
    let (main, name) = (build.previous.as_ref()?, |file: &OsPath| file.display().to_string());
    let files = neighbours(main).unwrap_or_default().into_iter().chain([main.clone()]);
    let others = files.filter(|file| !outputs.contains(file));
    Some((name(main), others.map(|file| (name(&file), Stamp::of(&file))).collect()))
}

fn is_untouched(file: &OsPath, earlier: &[Written]) -> bool {
    earlier.iter().any(|(pack, stamp)| pack.path == file && Stamp::of(file) == *stamp)
}

/// Writes the packs by their names, and removes those whose rule or target has gone. One that has
/// forms for targets is followed by a copy for each of `targets`.
///
/// Builds to one output take turns here, so each leaves a whole set and knows it for its own.
pub(super) fn write(
    packs: &BTreeMap<Option<&str>, NewPack<'_>>,
    targets: &[&str],
    packer: impl Fn() -> Packer<'static>,
    earlier: &[Written],
    build: &Build<'_>,
) -> Result<Vec<Written>> {
    let main = &build.output;
    let lock = WriteLock::take(&main.with_added_extension("build"));
    let lock = lock.map_err(io_error("write", main))?;
    // Several are all written before any is replaced.
    let staging = (packs.len() > 1 || !targets.is_empty()).then(|| lock.draft());
    if let Some(staging) = &staging {
        fs::create_dir(staging).map_err(io_error("write", main))?;
    }
    let staged = |path: &OsPath| match &staging {
        Some(staging) => staging.join(path.file_name().unwrap_or_default()),
        None => path.to_owned(),
    };
    let mut paths = Vec::new();
    for (&name, pack) in packs {
        let whole = path_of(main, name);
        let targets = if pack.has_targets() { targets } else { &[] };
        for target in [None].into_iter().chain(targets.iter().copied().map(Some)) {
            let path = for_target(&whole, target);
            check(&path, build)?;
            if target.is_some() {
                check_copy(&path, earlier, build)?;
            }
            let written = target.map(|_| Store::open(staged(&whole), &build.options()));
            let last = pack.needs_last_pack().then(|| open_last(&path, earlier, build));
            let mut files = pack.transaction(written.transpose()?, last.transpose()?)?;
            let mut packer = target.into_iter().fold(packer().force(true), Packer::target);
            if let Some(previous) = open_previous(name, target, build)? {
                packer = packer.previous(&previous).keep_removed(build.keeps_removed);
            }
            if let Some(name) = name {
                packer = packer.configure(NAME_KEY, name);
                // A patch of the main pack then updates this one's settings too.
                files.mark_as_part();
            }
            // What it would warn of, the build has found already.
            _ = packer.write_in_order(&files, staged(&path))?;
            paths.push(path);
        }
    }
    let mut written = Vec::new();
    for path in paths {
        if staging.is_some() {
            disk::rename(&staged(&path), &path).map_err(io_error("replace", &path))?;
        }
        let bytes = fs::metadata(&path).map_err(io_error("read", &path))?.len();
        let stamp = Stamp::of(&path);
        written.push((BuiltPack { path, bytes }, stamp));
    }
    remove_stale(&written, earlier, build)?;
    Ok(written)
}

/// A pack that an earlier build to this output made, and this one has not, would serve old files.
fn remove_stale(written: &[Written], earlier: &[Written], build: &Build<'_>) -> Result<()> {
    let current: BTreeSet<_> = written.iter().map(|(pack, _)| &pack.path).collect();
    for file in neighbours(&build.output)?.into_iter().filter(|file| !current.contains(file)) {
        if is_own(&file, earlier, build) {
            fs::remove_file(&file).map_err(io_error("remove", &file))?;
        }
    }
    Ok(())
}

/// Whether a build to this output made a pack. It is known by the name and the target in it or, if
/// it is encrypted with another key, by being among the `earlier` ones.
fn is_own(file: &OsPath, earlier: &[Written], build: &Build<'_>) -> bool {
    built_configuration(file, build).is_some() || is_untouched(file, earlier)
}

/// The other files in the main pack's folder whose names start as its own does, and end so too.
fn neighbours(main: &OsPath) -> Result<Vec<PathBuf>> {
    let (folder, start) = (main.parent().unwrap_or(main), main.file_stem().unwrap_or_default());
    let is_alike = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(start.as_encoded_bytes())
            && main.extension().is_none_or(|extension| file.extension() == Some(extension))
            && file != main
            && file.is_file()
    };
    let entries = fs::read_dir(folder).map_err(io_error("list", folder))?.flatten();
    Ok(entries.map(|entry| entry.path()).filter(is_alike).collect())
}

/// A pack's configuration, if a build to this output would put a pack that has it in this file.
fn built_configuration(file: &OsPath, build: &Build<'_>) -> Option<Fields> {
    let store =
        Store::open(file, &build.options()).or_else(|_| Store::open(file, &OpenOptions::new()));
    let configuration = store.ok()?.configuration();
    let [name, target] = [NAME_KEY, TARGET_KEY].map(|key| configuration.get(key).map(|it| &**it));
    (for_target(&path_of(&build.output, name), target) == file).then_some(configuration)
}
