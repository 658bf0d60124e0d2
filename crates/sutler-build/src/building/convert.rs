//! Runs the outside programs that the rules name, and adds what they make to the project.

use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::path::{self, Path as OsPath, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use sutler::settings::{BuildSettings, FileSettings};
use sutler::vfs::{Folder, Path, Placement};
use sutler::{Assets, Result, Settings};
use wait_timeout::ChildExt;

use super::cache::{self, Attachments, Cache};
use super::{Build, hash, shard};
use crate::inventory::{Inventory, Item, converted_path};
use crate::{Finding, parallel};

const MAX_RUN_TIME: Duration = Duration::from_secs(30 * 60);
/// Of what a converter printed, for a message.
const TAIL: u64 = 1000;

/// What a converter makes appears beside its source, as if it had been saved there.
pub(super) fn run(
    inventory: &mut Inventory,
    build: &Build<'_>,
    assets: &Assets,
    cache: &Cache,
) -> Result<Vec<Finding>> {
    let (settings, mut findings) = (assets.settings(), Vec::new());
    let convert = |source: &Item| match build.allows_converters {
        true => {
            Converter { source, settings: &settings, root: &build.project.root, cache }.folder()
        }
        false => Err((
            "its rule names a converter, which was not allowed to run".to_owned(),
            "pass --allow-converters if you trust the project",
        )),
    };
    // Every shard needs them all. By starting with its own, it may find the rest done.
    inventory.to_convert.sort_by_key(|source| !shard::owns(build.shard, source.path().as_str()));
    let (mut made, mut converted) = (std::collections::HashSet::new(), Vec::new());
    for (source, folder) in inventory.to_convert.iter().zip(parallel::map(
        build.threads,
        &inventory.to_convert,
        convert,
    )) {
        let folder = match folder {
            Ok(folder) => folder,
            Err((cause, remedy)) => {
                findings.push(Finding::error(source.path(), cause, remedy));
                continue;
            }
        };
        let beside = source.path().parent().unwrap_or_default();
        let mount = assets
            .tree()
            .mount_with(Folder::open(&folder)?, Placement::new().prefix(beside.as_str()))?;
        for inside in mount.alone().files() {
            let inside = inside?;
            let file = assets.tree().file(beside.join(inside.path().as_str())?)?;
            inventory.folders.extend(std::iter::successors(file.path().parent(), Path::parent));
            if !settings.value(file.path(), FileSettings::SHIP) {
                inventory.unshipped.push(file.path().clone());
            } else if inventory.items.binary_search_by(|item| item.path().cmp(file.path())).is_ok()
                || !made.insert(file.path().clone())
            {
                let message = format!("it converts to \"{}\", which is there already", file.path());
                findings.push(Finding::error(
                    source.path(),
                    message,
                    "rename one, or give that one a rule with ship = false",
                ));
            } else {
                converted.push(Item::new(file, assets, true));
            }
        }
    }
    if !converted.is_empty() {
        inventory.items.append(&mut converted);
        inventory.items.sort_by(|a, b| a.path().cmp(b.path()));
    }
    Ok(findings)
}

struct Converter<'a> {
    source: &'a Item,
    settings: &'a Settings,
    root: &'a OsPath,
    cache: &'a Cache,
}

/// A cause and a remedy.
type Fault = (String, &'static str);

fn fault(cause: impl std::fmt::Display) -> Fault {
    (cause.to_string(), "mend the file, or the rule's convert")
}

/// Each with its path from `folder`, written the same on every system. None if one cannot be listed.
fn files_in(folder: &OsPath) -> impl Iterator<Item = Option<(String, PathBuf)>> {
    let files = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()));
    files.map(move |entry| {
        let file = entry.ok()?.into_path();
        let name = file
            .strip_prefix(folder)
            .ok()?
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        Some((name, file))
    })
}

/// Of all the files in a folder, and their names.
fn digest(folder: &OsPath) -> Option<String> {
    let of_file = |file: Option<(String, PathBuf)>| {
        file.and_then(|(name, file)| Some((name, digest_file(&file)?)))
    };
    Some(cache::key(&files_in(folder).map(of_file).collect::<Option<Vec<_>>>()?))
}

fn digest_file(file: &OsPath) -> Option<String> {
    let file = file.is_file().then(|| fs::File::open(file).ok())??;
    Some(blake3::Hasher::new().update_reader(file).ok()?.finalize().to_string())
}

impl Converter<'_> {
    /// The folder of the cache that has its results.
    fn folder(&self) -> Result<PathBuf, Fault> {
        let words =
            self.settings.value(self.source.path(), BuildSettings::CONVERT).unwrap_or_default();
        let output =
            Path::new(&converted_path(self.source.path(), self.settings)).map_err(fault)?;
        // A script among the arguments is an input too.
        let scripts: Vec<_> = words
            .iter()
            .map(|word| {
                digest_file(&self.root.join(word)).filter(|_| !OsPath::new(word).is_absolute())
            })
            .collect();
        let key = cache::key(&(
            "convert",
            &words,
            scripts,
            output.as_str(),
            hash(&self.source.file).map_err(fault)?.to_string(),
        ));
        let is_there = |name: &String| {
            blake3::Hash::from_hex(name).is_ok()
                && digest(&self.cache.path(name)).as_ref() == Some(name)
        };
        let name = match self.cache.find(&key, is_there, |files| self.unpack(files)) {
            Some(name) => name,
            None => {
                let name = self
                    .keep(|results, log| self.execute(&words, &results.join(output.name()), log))?;
                self.cache.store(&key, &name).map_err(fault)?;
                name
            }
        };
        self.cache.touch(&name);
        let folder = self.cache.path(&name);
        self.cache.share(&key, &name, files_in(&folder).flatten());
        Ok(folder)
    }

    /// Has `fill` write to a folder, and puts that in the cache. Returns its name.
    fn keep(
        &self,
        fill: impl FnOnce(&OsPath, &OsPath) -> Result<(), Fault>,
    ) -> Result<String, Fault> {
        let temp_dir = self.cache.temp_dir().map_err(fault)?;
        let results = temp_dir.path().join("results");
        fs::create_dir(&results).map_err(fault)?;
        fill(&results, &temp_dir.path().join("log"))?;
        let name =
            digest(&results).ok_or_else(|| fault("what its converter wrote cannot be read"))?;
        let folder = self.cache.path(&name);
        if digest(&folder).as_ref() != Some(&name) {
            _ = fs::remove_dir_all(&folder);
            // Another thread may just have put the same there.
            sutler::vfs::disk::rename(&results, &folder)
                .or_else(|cause| if folder.exists() { Ok(()) } else { Err(fault(cause)) })?;
        }
        Ok(name)
    }

    /// Keeps what another machine has converted.
    fn unpack(&self, files: Attachments) -> Option<()> {
        let write = |results: &OsPath, (name, bytes): (String, Vec<u8>)| {
            let is_inside = OsPath::new(&name)
                .components()
                .all(|part| matches!(part, path::Component::Normal(_)));
            let file = Some(results.join(&name))
                .filter(|_| is_inside)
                .ok_or_else(|| fault("it leaves its folder"))?;
            file.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(file, bytes))
                .map_err(fault)
        };
        self.keep(|results, _| files.into_iter().try_for_each(|file| write(results, file)))
            .ok()
            .map(drop)
    }

    /// Both paths are absolute, so that no file's name can pass for an option.
    fn execute(&self, words: &[String], output: &OsPath, log: &OsPath) -> Result<(), Fault> {
        let (program, arguments) =
            words.split_first().ok_or_else(|| fault("its rule's convert names no program"))?;
        let (input, target) = (self.source.disk.to_string_lossy(), output.to_string_lossy());
        let filled = |word: &String| {
            word.split("{input}")
                .map(|part| part.replace("{output}", &target))
                .collect::<Vec<_>>()
                .join(&input)
        };
        let mut log =
            fs::File::options().read(true).append(true).create(true).open(log).map_err(fault)?;
        let mut command = Command::new(if program.contains('/') {
            self.root.join(program)
        } else {
            program.into()
        });
        command.args(arguments.iter().map(filled)).current_dir(self.root).stdin(Stdio::null());
        command.stdout(log.try_clone().map_err(fault)?).stderr(log.try_clone().map_err(fault)?);
        let cannot_start = |cause| {
            (
                format!("cannot run \"{program}\": {cause}"),
                "install it; convert is a list, with the program alone first",
            )
        };
        let mut child = command.spawn().map_err(cannot_start)?;
        let cause = match child.wait_timeout(MAX_RUN_TIME).map_err(fault)? {
            Some(status) if status.success() && output.is_file() => return Ok(()),
            Some(status) if status.success() => {
                format!("\"{program}\" wrote nothing at {{output}}")
            }
            Some(status) => format!("\"{program}\" failed with {status}"),
            None => {
                _ = (child.kill(), child.wait());
                format!("\"{program}\" was stopped after half an hour")
            }
        };
        let (mut tail, len) = (Vec::new(), log.metadata().map_or(0, |log| log.len()));
        _ = log
            .seek(SeekFrom::Start(len.saturating_sub(TAIL)))
            .and_then(|_| log.read_to_end(&mut tail));
        Err(fault(
            format!("{cause}: {}", String::from_utf8_lossy(&tail).trim())
                .trim_end_matches([':', ' ']),
        ))
    }
}
