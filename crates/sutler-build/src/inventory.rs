//! Which files of a project are its assets.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use sutler::cook::{BuildHints, Cooker};
use sutler::settings::{BuildSettings, FileSettings};
use sutler::vfs::disk::OutputFormat;
use sutler::vfs::packing::{Excluded, ExclusionReason, ShipFilter};
use sutler::vfs::{self, Entry, File, Path};
use sutler::{AnyKey, Assets, Error, Settings};

use crate::Project;

/// The name and content of what marks a folder as a cache, to Sutler and to backup programs.
pub(crate) const CACHE_TAG: (&str, &str) = (
    "CACHEDIR.TAG",
    "Signature: 8a477f597d28d172789f06886806bc55\n# Sutler's build cache. It can be deleted.\n",
);

/// The documents of Photoshop, GIMP and Krita. Blender's are `.blend`, `.blend1` and so on.
const EDITORS_SOURCES: [&str; 4] = ["psd", "psb", "xcf", "kra"];

/// A file that ships.
#[cfg_attr(not(feature = "cook"), expect(dead_code))]
pub(crate) struct Item {
    pub(crate) file: File,
    pub(crate) disk: PathBuf,
    /// The kind that its rule or its extension says, and else the [raw](BuildHints::is_raw) one.
    pub(crate) kind: &'static str,
    pub(crate) hints: Arc<BuildHints>,
    /// None for a raw file, which cannot fail to parse and may be too large to load.
    pub(crate) key: Option<AnyKey>,
    /// Whether a rule [asks for it](Settings::asks_to_ship).
    pub(crate) is_asked_for: bool,
}

impl Item {
    pub(crate) fn new(file: File, assets: &Assets) -> Self {
        let kind = kind_of(file.path(), assets);
        let hints = Cooker::new(assets).hints(kind);
        let own = assets.kind_of(file.path(), &assets.settings()).filter(|_| !hints.is_raw);
        Self {
            key: own.map(|kind| kind.key(file.path().as_str())),
            kind,
            hints,
            is_asked_for: assets.settings().asks_to_ship(file.path()),
            disk: file.disk_path().unwrap_or_default(),
            file,
        }
    }

    pub(crate) fn path(&self) -> &Path {
        self.file.path()
    }

    /// Whether its cooked forms depend on how other assets use it.
    #[cfg(feature = "cook")]
    pub(crate) fn depends_on_uses(&self, settings: &Settings) -> bool {
        self.hints.depends_on_uses.is_some_and(|depends| depends(self.path(), settings))
    }

    /// The ranges of it that loads [read separately](BuildHints::source_parts).
    #[cfg(feature = "cook")]
    pub(crate) fn parts(&self) -> Vec<vfs::packing::Part> {
        self.hints.source_parts.map(|parts| parts(&self.file)).unwrap_or_default()
    }

    /// Reads it, to find whether it is a secret or the output of another build.
    pub(crate) fn exclusion(&self, filter: &ShipFilter) -> vfs::Result<ExclusionCheck> {
        if !self.is_asked_for && OutputFormat::STORE.matches(self.file.open()?)? {
            return Ok(Some((self.path().clone(), Exclusion::Pack)));
        }
        let left_out = filter.check(&self.file, self.is_asked_for)?;
        Ok(left_out.map(|Excluded { path, reason }| (path, Exclusion::Filtered(reason))))
    }

    /// A game that has a kind for such files wants them.
    fn is_editor_file(&self, settings: &Settings) -> bool {
        let extension = self.path().extension().unwrap_or_default().to_ascii_lowercase();
        let is_blenders = extension
            .strip_prefix("blend")
            .is_some_and(|backup| backup.bytes().all(|digit| digit.is_ascii_digit()));
        (is_blenders || EDITORS_SOURCES.contains(&&*extension) || self.path().is_backup())
            && self.is_unclaimed(settings)
    }

    /// Whether no kind reads it, and no rule says that it is meant to ship as it is.
    pub(crate) fn is_unclaimed(&self, settings: &Settings) -> bool {
        !self.is_asked_for
            && self.key.is_none()
            && settings.value(self.path(), FileSettings::KIND).is_none()
    }
}

/// See [`Item::kind`].
pub(crate) fn kind_of(path: &Path, assets: &Assets) -> &'static str {
    let raw = || assets.kinds().find(|kind| Cooker::new(assets).hints(kind).is_raw);
    assets
        .kind_of(path, &assets.settings())
        .map(|kind| kind.name())
        .or_else(raw)
        .unwrap_or_default()
}

/// Why something is left out although no rule says so.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exclusion {
    Filtered(ExclusionReason),
    EditorsFile,
    Pack,
}

/// If a file does not ship: it or the folder that is the cause, and why.
pub(crate) type ExclusionCheck = Option<(Path, Exclusion)>;

impl Exclusion {
    #[cfg(feature = "cook")]
    pub(crate) fn is_secret(self) -> bool {
        matches!(self, Self::Filtered(ExclusionReason::Secret | ExclusionReason::OwnSecret))
    }
}

impl std::fmt::Display for Exclusion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Filtered(reason) => reason.fmt(f),
            Self::EditorsFile => f.write_str("it is an editor's source or backup"),
            Self::Pack => f.write_str("it is a pack or database of Sutler's"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Inventory {
    /// In order of their paths.
    pub(crate) items: Vec<Item>,
    /// Those that ship only as what a converter makes of them.
    pub(crate) to_convert: Vec<Item>,
    /// The files that do not ship, whether by a rule or by default.
    pub(crate) unshipped: Vec<Path>,
    /// The files and folders that are left out by default.
    pub(crate) left_out: BTreeMap<Path, Exclusion>,
    /// The links through which files come from outside the project, and where each leads.
    pub(crate) outward_links: BTreeMap<Path, PathBuf>,
    /// The folders that were listed.
    pub(crate) folders: HashSet<Path>,
    /// What could not be listed or read.
    pub(crate) errors: Vec<Error>,
}

impl Inventory {
    /// Goes by names alone, so the items are still to be [read](Item::exclusion). `outputs` are
    /// files that are about to be written.
    pub(crate) fn take(project: &Project, assets: &Assets, outputs: &[PathBuf]) -> Self {
        let (mut inventory, settings) = (Self::default(), assets.settings());
        let outputs: HashSet<_> = outputs.iter().collect();
        let mut files = inventory.list(assets);
        files.sort_by(|a, b| a.path().cmp(b.path()));
        for file in files {
            if outputs.contains(&project.root.join(file.path().as_str())) {
                continue;
            }
            let item = Item::new(file, assets);
            if settings.value(item.path(), BuildSettings::CONVERT).is_some() {
                inventory.to_convert.push(item);
            } else if item.is_editor_file(&settings) {
                inventory.unshipped.push(item.path().clone());
                inventory.left_out.insert(item.path().clone(), Exclusion::EditorsFile);
            } else {
                inventory.items.push(item);
            }
        }
        inventory
    }

    /// Takes what [reading](Item::exclusion) found of each item, in their order, and keeps those that
    /// can be read and are no secret.
    pub(crate) fn apply(&mut self, checks: Vec<vfs::Result<ExclusionCheck>>) {
        for (item, check) in std::mem::take(&mut self.items).into_iter().zip(checks) {
            match check {
                Ok(None) => {
                    self.outward_links.extend(item.file.outward_link());
                    self.items.push(item);
                }
                Ok(Some((path, reason))) => {
                    self.left_out.insert(path, reason);
                    self.unshipped.push(item.path().clone());
                }
                Err(error) => self.errors.push(error.in_file(item.path())),
            }
        }
    }

    /// The paths of what the converters make.
    #[cfg(feature = "cook")]
    pub(crate) fn converted_paths(&self, settings: &Settings) -> HashSet<Path> {
        let made = |source: &Item| Path::new(&converted_path(source.path(), settings)).ok();
        self.to_convert.iter().filter_map(made).collect()
    }

    fn list(&mut self, assets: &Assets) -> Vec<File> {
        let (mut files, settings) = (Vec::new(), assets.settings());
        // Otherwise nothing can ship from a folder such as `.git`, which may be very large.
        let may_ask =
            settings.rules().any(|rule| rule.get(FileSettings::SHIP.name()) == Some("true"));
        let mut folders = vec![Path::root()];
        while let Some(folder) = folders.pop() {
            let entries = assets.tree().list(&folder).unwrap_or_else(|error| {
                self.errors.push(error.in_file(&folder));
                Vec::new()
            });
            let tag = entries.iter().find(|entry| entry.path().name() == CACHE_TAG.0);
            let tag = tag.and_then(|tag| assets.tree().file(tag.path()).ok());
            if !folder.is_root() && tag.is_some_and(|tag| tag.is_cache_tag()) {
                self.left_out.insert(folder, Exclusion::Filtered(ExclusionReason::Cache));
                continue;
            }
            for entry in &entries {
                let path = entry.path();
                if !entry.is_folder() {
                    files.extend(self.admit(entry, assets, &settings));
                } else if let Some(named) = Excluded::by_name(path).filter(|_| !may_ask) {
                    if settings.value(path, FileSettings::SHIP) {
                        self.left_out.insert(named.path, Exclusion::Filtered(named.reason));
                    }
                    self.unshipped.push(path.clone());
                } else if self.folders.insert(path.clone()) {
                    folders.push(path.clone());
                }
            }
        }
        files
    }

    /// An entry's file, unless its rule or its name keeps it from shipping.
    fn admit(&mut self, entry: &Entry, assets: &Assets, settings: &Settings) -> Option<File> {
        let path = entry.path();
        if path.as_str().eq_ignore_ascii_case(Settings::FILE) {
            return None;
        }
        if !settings.value(path, FileSettings::SHIP) {
            self.unshipped.push(path.clone());
            return None;
        }
        if let Some(named) = Excluded::by_name(path).filter(|_| !settings.asks_to_ship(path)) {
            self.unshipped.push(path.clone());
            self.left_out.insert(named.path, Exclusion::Filtered(named.reason));
            return None;
        }
        let file = entry.error().cloned().map_or_else(|| assets.tree().file(path), Err);
        file.map_err(|error| self.errors.push(error.in_file(path))).ok()
    }
}

/// The path of what a converter makes of a file.
pub(crate) fn converted_path(source: &Path, settings: &Settings) -> String {
    let stem =
        source.as_str().strip_suffix(source.extension().unwrap_or_default()).unwrap_or_default();
    format!(
        "{}.{}",
        stem.trim_end_matches('.'),
        settings.value(source, BuildSettings::CONVERT_TO).unwrap_or_default()
    )
}
