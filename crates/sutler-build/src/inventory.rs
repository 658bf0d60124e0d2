//! Which files of a project are its assets.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path as OsPath, PathBuf};
use std::sync::Arc;

use sutler::cook::{BuildHints, Cooker};
use sutler::settings::{BuildSettings, FileSettings};
use sutler::vfs::disk::OutputFormat;
use sutler::vfs::packing::{Excluded, ExclusionReason, ShipFilter};
use sutler::vfs::{self, Entry, File, Path};
use sutler::{AnyKey, Assets, Error, Settings};

use crate::{Project, parallel};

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
    /// Without `may_ask`, no rule asks to ship any file.
    pub(crate) fn new(file: File, assets: &Assets, may_ask: bool) -> Self {
        let settings = assets.settings();
        let own = assets.kind_of(file.path(), &settings);
        let kind = own.as_ref().map_or_else(|| raw_kind(assets), |kind| kind.name());
        let hints = Cooker::new(assets).hints(kind);
        Self {
            key: own.filter(|_| !hints.is_raw).map(|kind| kind.key(file.path().as_str())),
            kind,
            hints,
            is_asked_for: may_ask && settings.asks_to_ship(file.path()),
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
        if !self.is_unclaimed(settings) {
            return false;
        }
        let extension = self.path().extension().unwrap_or_default().to_ascii_lowercase();
        let is_blenders = extension
            .strip_prefix("blend")
            .is_some_and(|backup| backup.bytes().all(|digit| digit.is_ascii_digit()));
        is_blenders || EDITORS_SOURCES.contains(&&*extension) || self.path().is_backup()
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
    assets.kind_of(path, &assets.settings()).map_or_else(|| raw_kind(assets), |kind| kind.name())
}

fn raw_kind(assets: &Assets) -> &'static str {
    assets.kinds().find(|kind| Cooker::new(assets).hints(kind).is_raw).unwrap_or_default()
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
    pub(crate) fn take(
        project: &Project,
        assets: &Assets,
        outputs: &[PathBuf],
        threads: usize,
    ) -> Self {
        let (mut inventory, settings) = (Self::default(), assets.settings());
        let may_ask =
            settings.rules().any(|rule| rule.get(FileSettings::SHIP.name()) == Some("true"));
        let mut entries = inventory.list(assets, may_ask, threads);
        entries.sort_by(|a, b| a.path().cmp(b.path()));
        let outputs = outputs.iter().filter_map(|file| file.strip_prefix(&project.root).ok());
        let outputs: HashSet<_> = outputs.collect();
        entries.retain(|entry| {
            let path = entry.path().as_str();
            !path.eq_ignore_ascii_case(Settings::FILE) && !outputs.contains(OsPath::new(path))
        });
        inventory.items.reserve(entries.len());
        let classify = |entry| Class::of(&entry, assets, &settings, may_ask);
        for class in parallel::map_quick(threads, entries, classify) {
            match class {
                Ok(Class::Ships(item)) => inventory.items.push(item),
                Ok(Class::IsConverted(item)) => inventory.to_convert.push(item),
                Ok(Class::Unshipped(path, left_out)) => {
                    inventory.unshipped.push(path);
                    inventory.left_out.extend(left_out);
                }
                Err(error) => inventory.errors.push(error),
            }
        }
        inventory
    }

    /// Takes what [reading](Item::exclusion) found of each item, in their order, and keeps those that
    /// can be read and are no secret.
    pub(crate) fn apply(&mut self, checks: Vec<vfs::Result<ExclusionCheck>>, threads: usize) {
        let mut checks = checks.into_iter();
        self.items.retain(|item| {
            match checks.next() {
                None | Some(Ok(None)) => return true,
                Some(Ok(Some((path, reason)))) => {
                    self.left_out.insert(path, reason);
                    self.unshipped.push(item.path().clone());
                }
                Some(Err(error)) => self.errors.push(error.in_file(item.path())),
            }
            false
        });
        let links = parallel::map_quick(threads, &self.items, |item| item.file.outward_link());
        self.outward_links.extend(links.flatten());
    }

    /// The paths of what the converters make.
    #[cfg(feature = "cook")]
    pub(crate) fn converted_paths(&self, settings: &Settings) -> HashSet<Path> {
        let made = |source: &Item| Path::new(&converted_path(source.path(), settings)).ok();
        self.to_convert.iter().filter_map(made).collect()
    }

    /// The files of every folder that may have one to ship. Unless a rule `may_ask`, none can ship
    /// from a folder such as `.git`, which may be very large.
    fn list(&mut self, assets: &Assets, may_ask: bool, threads: usize) -> Vec<Entry> {
        let (mut files, mut next) = (Vec::new(), vec![Path::root()]);
        let (tree, settings) = (assets.tree(), assets.settings());
        while !next.is_empty() {
            let folders = std::mem::take(&mut next);
            let listings = parallel::map(threads, &folders, |folder| tree.list(folder));
            for (folder, listing) in folders.into_iter().zip(listings) {
                let entries = listing.unwrap_or_else(|error| {
                    self.errors.push(error.in_file(&folder));
                    Vec::new()
                });
                let tag = entries.iter().find(|entry| entry.path().name() == CACHE_TAG.0);
                let tag = tag.and_then(|tag| tree.file(tag.path()).ok());
                if !folder.is_root() && tag.is_some_and(|tag| tag.is_cache_tag()) {
                    self.left_out.insert(folder, Exclusion::Filtered(ExclusionReason::Cache));
                    continue;
                }
                for entry in entries {
                    let path = entry.path();
                    if !entry.is_folder() {
                        files.push(entry);
                    } else if let Some(named) = Excluded::by_name(path).filter(|_| !may_ask) {
                        if settings.value(path, FileSettings::SHIP) {
                            self.left_out.insert(named.path, Exclusion::Filtered(named.reason));
                        }
                        self.unshipped.push(path.clone());
                    } else if self.folders.insert(path.clone()) {
                        next.push(path.clone());
                    }
                }
            }
        }
        files
    }
}

/// What a file's name and its rules make of it.
enum Class {
    Ships(Item),
    IsConverted(Item),
    Unshipped(Path, ExclusionCheck),
}

impl Class {
    fn of(entry: &Entry, assets: &Assets, settings: &Settings, may_ask: bool) -> vfs::Result<Self> {
        let path = entry.path();
        if !settings.value(path, FileSettings::SHIP) {
            return Ok(Self::Unshipped(path.clone(), None));
        }
        if let Some(named) = Excluded::by_name(path).filter(|_| !settings.asks_to_ship(path)) {
            let left_out = (named.path, Exclusion::Filtered(named.reason));
            return Ok(Self::Unshipped(path.clone(), Some(left_out)));
        }
        let file = entry.error().cloned().map_or_else(|| assets.tree().file(path), Err);
        let item = Item::new(file.map_err(|error| error.in_file(path))?, assets, may_ask);
        Ok(if settings.value(path, BuildSettings::CONVERT).is_some() {
            Self::IsConverted(item)
        } else if item.is_editor_file(settings) {
            Self::Unshipped(path.clone(), Some((path.clone(), Exclusion::EditorsFile)))
        } else {
            Self::Ships(item)
        })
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
