//! Finds the assets that nothing leads to.
//!
//! The game's code leads to those whose constant, path, folder or glob it has. So do the rules'
//! `group` and `used`. Those lead on to all that they refer to.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use sutler::descriptor::file_ends;
use sutler::settings::{BuildSettings, FileSettings, ProjectSettings};
use sutler::vfs::{Glob, GlobIndex, Path};
use sutler::{Assets, Result, Settings};

use super::{Companions, References};
use crate::constants;
use crate::inventory::Inventory;
use crate::{Finding, FindingKind, Project};

const SOURCE_EXTENSIONS: [&str; 14] =
    ["rs", "c", "h", "cc", "cpp", "hpp", "cs", "zig", "odin", "lua", "rhai", "py", "js", "ts"];
const MAX_SOURCE_LEN: u64 = 16 << 20;

pub(super) fn find(
    project: &Project,
    inventory: &Inventory,
    references: &References,
    assets: &Assets,
) -> Result<Vec<Finding>> {
    let (settings, mut findings) = (assets.settings(), Vec::new());
    let code = settings.of_project::<ProjectSettings>().code;
    let is_named = code.is_some();
    let code = code.unwrap_or_else(|| vec!["../src".into()]);
    let mut folders: Vec<_> = code.iter().map(|folder| project.resolve(folder)).collect();
    for folder in folders.extract_if(.., |folder| !folder.exists()).filter(|_| is_named) {
        let message = format!("code names \"{}\", which is not there", folder.display());
        let remedy = "give it from the folder of sutler.toml";
        findings
            .push(Finding::warning(Settings::FILE, message, remedy).of_kind(FindingKind::IdleRule));
    }
    let paths = || inventory.items.iter().map(|item| item.path());
    let is_ruled_used = |path: &&Path| {
        settings.value(path, BuildSettings::USED)
            || settings.value(path, FileSettings::GROUP).is_some()
    };
    let knows_the_game =
        !folders.is_empty() || settings.rules().any(|rule| rule.value(BuildSettings::USED));
    let constants = if knows_the_game { constants::list(inventory, assets)? } else { Vec::new() };
    let mut waiting: Vec<_> = paths().filter(is_ruled_used).collect();
    if knows_the_game {
        let code = Code::read(&folders);
        waiting.extend(
            constants
                .iter()
                .filter(|constant| code.words.contains(&constant.name))
                .map(|constant| &constant.path),
        );
        waiting.extend(paths().filter(|path| code.names(path)));
    } else {
        // Then only what belongs to another file can be known to be unused.
        let companions = Companions::of(assets);
        waiting.extend(paths().filter(|path| !companions.include(path)));
    }
    let mut used = HashSet::new();
    while let Some(path) = waiting.pop() {
        if used.insert(path) {
            waiting.extend(references.get(path).into_iter().flatten());
        }
    }
    let remedy = "delete it, or give it a rule with ship = false; with used = true if the game builds its name";
    findings.extend(paths().filter(|path| !used.contains(path)).map(|path| {
        Finding::warning(path, "it is unused: no code or used asset refers to it", remedy)
            .of_kind(FindingKind::Unused)
    }));
    Ok(findings)
}

#[derive(Default)]
struct Code {
    words: HashSet<String>,
    /// The paths and folders in its strings.
    paths: HashSet<Path>,
    globs: GlobIndex<HashMap<String, Glob>>,
}

impl Code {
    fn read(folders: &[PathBuf]) -> Self {
        let mut code = Self::default();
        for entry in folders.iter().flat_map(walkdir::WalkDir::new).flatten() {
            let is_source = entry.path().extension().is_some_and(|own| {
                SOURCE_EXTENSIONS.iter().any(|end| own.eq_ignore_ascii_case(end))
            });
            if is_source
                && entry.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_SOURCE_LEN)
            {
                code.add(&String::from_utf8_lossy(
                    &std::fs::read(entry.path()).unwrap_or_default(),
                ));
            }
        }
        code
    }

    fn add(&mut self, text: &str) {
        // The generated constants name everything.
        if text.lines().next().is_some_and(|line| line.contains(crate::constants::NOTICE)) {
            return;
        }
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        self.words.extend(words.filter(|word| word.contains('_')).map(str::to_owned));
        let strings = text.lines().flat_map(|line| {
            ['"', '\''].into_iter().flat_map(move |quote| line.split(quote).skip(1).step_by(2))
        });
        for string in strings.filter(|string| string.len() <= Path::MAX_LEN) {
            // `format!("levels/{name}.ldtk")` starts with a folder.
            let starts = file_ends(string).map(|end| &string[..end]);
            let names = starts.flat_map(|start| start.split(';').chain([start]));
            self.paths.extend(
                names
                    .filter(|name| name.contains(['.', '/']))
                    .filter_map(|name| Path::new(name).ok())
                    .filter(|path| !path.is_root()),
            );
            if string.contains('*')
                && string.contains(|c: char| c.is_alphanumeric())
                && !string.contains(' ')
                && let Ok(glob) = Glob::new(string)
            {
                self.globs.update(&glob, |alike| _ = alike.insert(string.to_owned(), glob.clone()));
            }
        }
    }

    fn names(&self, path: &Path) -> bool {
        let mut itself_and_folders = std::iter::successors(Some(path.clone()), Path::parent);
        itself_and_folders.any(|path| self.paths.contains(&path))
            || self
                .globs
                .candidates(path)
                .into_iter()
                .flat_map(HashMap::values)
                .any(|glob| glob.matches(path))
    }
}
