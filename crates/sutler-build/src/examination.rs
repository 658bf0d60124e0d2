//! Loads one file as a game would, with all of its parts, and notes what that shows.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use sutler::file_ends;
use sutler::vfs::{Path, Tree};
use sutler::{AnyKey, Assets, Dependency, Error, ErrorKind, FileUse, Group, Info, Relation};

use crate::building::{PartUses, Uses, opaque_maps};
use crate::suggestions::Noted;
use crate::{Finding, FindingKind};

/// An asset that is made from the file. It stays loaded for as long as this is kept.
pub(crate) struct Part {
    pub(crate) key: AnyKey,
    pub(crate) info: Info,
    _holder: Group,
}

pub(crate) struct Examination {
    file: Path,
    pub(crate) findings: Vec<Noted>,
    /// Whether any of its assets did not load.
    pub(crate) has_failed: bool,
    /// The other files that it reads, holds or names.
    pub(crate) references: BTreeSet<Path>,
    /// How it uses those of them that are images.
    pub(crate) uses: BTreeMap<Path, Uses>,
    pub(crate) part_uses: PartUses,
    /// The files that the outcome depends on, besides this one.
    pub(crate) inputs: BTreeMap<Path, FileUse>,
    /// The folders that kept one of its references from being guessed at.
    pub(crate) folders: BTreeSet<Path>,
    /// The settings that it depends on, each of some file.
    pub(crate) settings: BTreeSet<(Path, &'static str)>,
    /// The images in the file that no part has needed. They are left to be loaded one at a time.
    embedded: VecDeque<AnyKey>,
    seen: HashSet<AnyKey>,
    /// The other files' assets that its parts hold or were made from.
    used: Vec<AnyKey>,
}

/// The files that a descriptor names, each with how it spells it.
pub(crate) fn files_of<'a>(descriptor: &'a str, tree: &Tree) -> Vec<(&'a str, Path)> {
    let file = |text: &'a str| {
        file_ends(text).find_map(|end| {
            Some((&text[..end], tree.find(&Path::new(&text[..end]).ok()?).ok()??.path().clone()))
        })
    };
    file(descriptor)
        .map_or_else(|| descriptor.split(';').filter_map(file).collect(), |found| vec![found])
}

/// Loads an asset, or fails to.
pub(crate) fn load(key: &AnyKey, assets: &Assets) -> Part {
    let group = assets.group([key.clone()]);
    // A failure is in the member.
    _ = group.wait();
    Part { key: key.clone(), info: group.members().remove(0), _holder: group }
}

impl Examination {
    pub(crate) fn new(file: &Path) -> Self {
        Self {
            file: file.clone(),
            findings: Vec::new(),
            has_failed: false,
            references: BTreeSet::new(),
            uses: BTreeMap::new(),
            part_uses: PartUses::default(),
            inputs: BTreeMap::new(),
            folders: BTreeSet::new(),
            settings: BTreeSet::new(),
            embedded: VecDeque::new(),
            seen: HashSet::new(),
            used: Vec::new(),
        }
    }

    /// Loads these assets of the file, and those of it that they need. Returns the ones that load.
    pub(crate) fn load(&mut self, keys: Vec<AnyKey>, assets: &Assets) -> Vec<Part> {
        let (mut parts, mut waiting) = (Vec::new(), VecDeque::from(keys));
        while let Some(key) = waiting.pop_front() {
            if !self.seen.insert(key.clone()) {
                continue;
            }
            let part = load(&key, assets);
            let (info, error) = (&part.info, part.info.error());
            for warning in info.warnings() {
                self.findings.push(of_warning(&self.file, &warning, assets.tree()));
            }
            let files = self.note_inputs(info).into_iter();
            let found = files.filter(|(_, used)| *used != FileUse::Missed);
            self.references.extend(found.map(|(path, _)| path));
            self.folders.extend(info.folders());
            for dependency in info.dependencies() {
                if !self.follow(&dependency, assets) || error.is_some() {
                    continue;
                }
                let key = dependency.key().clone();
                if dependency.relation() == Relation::Refers && key.kind() == "bitmap" {
                    self.embedded.push_back(key);
                } else {
                    waiting.push_back(key);
                }
            }
            for map in opaque_maps(&key, assets) {
                self.note_use(&map, &files_of(map.as_str(), assets.tree()));
            }
            match error {
                Some(error) => {
                    self.has_failed = true;
                    self.findings.push(of_failure(&self.file, &error, assets.tree()));
                }
                None => parts.push(part),
            }
        }
        parts
    }

    /// The next image in the file that is still to be [loaded](Self::load).
    pub(crate) fn next_embedded(&mut self) -> Option<AnyKey> {
        std::iter::from_fn(|| self.embedded.pop_front()).find(|key| !self.seen.contains(key))
    }

    /// Adds the inputs of all that its parts hold, at any depth, as a loader can look into those.
    pub(crate) fn note_what_is_held(&mut self, assets: &Assets) {
        let mut seen = HashSet::new();
        while let Some(key) = self.used.pop() {
            if seen.insert(key.clone()) {
                let used = load(&key, assets);
                self.note_inputs(&used.info);
                let edges = used.info.dependencies().into_iter();
                let loaded = edges.filter(|edge| edge.relation() != Relation::Refers);
                if used.info.error().is_none() {
                    self.used.extend(loaded.map(|edge| edge.key().clone()));
                }
            }
        }
    }

    /// Returns the other files among them.
    fn note_inputs(&mut self, info: &Info) -> Vec<(Path, FileUse)> {
        let mut files = info.files();
        files.retain(|(path, _)| *path != self.file);
        for (path, used) in &files {
            let most = self.inputs.entry(path.clone()).or_insert(*used);
            *most = (*used).max(*most);
        }
        self.settings.extend(info.settings());
        files
    }

    /// Notes how a key uses the images in the files that it names.
    fn note_use(&mut self, key: &AnyKey, found: &[(&str, Path)]) {
        for (_, path) in found {
            if *path == self.file {
                self.part_uses.add(key);
            } else {
                *self.uses.entry(path.clone()).or_default() |= Uses::of(key);
            }
        }
    }

    /// Notes a dependency, and says whether it is a part of the same file.
    fn follow(&mut self, dependency: &Dependency, assets: &Assets) -> bool {
        let key = dependency.key();
        let found = files_of(key.as_str(), assets.tree());
        self.note_use(key, &found);
        if found.iter().any(|(_, path)| *path == self.file) {
            return true;
        }
        if dependency.relation() != Relation::Refers {
            self.used.push(key.clone());
        } else if found.is_empty() && !key.as_str().is_empty() {
            // What is only named has not been loaded, and may be made with no file.
            let named = load(key, assets);
            self.note_inputs(&named.info);
            if let Some(error) = named.info.error() {
                let words = format!("names the {} \"{}\": ", key.kind(), key.as_str());
                self.findings.push(broken(&self.file, &words, &error, assets.tree()));
            }
        }
        for (written, path) in found {
            if Path::new(written).is_ok_and(|written| written.as_str() != path.as_str()) {
                let message =
                    format!("refers to \"{path}\" as \"{written}\", in other letter case");
                let remedy = "spell them alike, for other tools' sake";
                let finding = Finding::warning(&self.file, message, remedy);
                self.findings.push(finding.of_kind(FindingKind::LetterCase).into());
            }
            self.inputs.entry(path.clone()).or_insert(FileUse::Found);
            self.references.insert(path);
        }
        false
    }
}

/// A broken reference, in words that are the same wherever the project lies and whatever else is
/// in it.
fn broken(file: &Path, words: &str, error: &Error, tree: &Tree) -> Noted {
    let (mut message, mut remedy) = (format!("{words}{}", error.message()), error.remedy());
    let mut missing = None;
    if let Some(Err(absence)) = error.file().map(|other| tree.file(other)) {
        message = message.replace(absence.message(), "no such file");
        if remedy.is_none_or(|remedy| remedy.starts_with("did you mean")) {
            (missing, remedy) = (error.file().map(str::to_owned), None);
        }
    }
    Noted { finding: Finding::broken(file, message, remedy), missing }
}

fn of_warning(file: &Path, warning: &Error, tree: &Tree) -> Noted {
    let kind = match warning.kind() {
        ErrorKind::NotFound | ErrorKind::BadDescriptor => return broken(file, "", warning, tree),
        ErrorKind::LetterCase => FindingKind::LetterCase,
        ErrorKind::GuessedReference => FindingKind::GuessedReference,
        ErrorKind::Invalid | ErrorKind::WrongKind => FindingKind::Malformed,
        ErrorKind::Unsupported => FindingKind::Unsupported,
        _ => FindingKind::Other,
    };
    let remedy = warning.remedy().unwrap_or("mend that file, or export it in another format");
    Finding::warning(file, warning.message(), remedy).of_kind(kind).into()
}

fn of_failure(file: &Path, error: &Error, tree: &Tree) -> Noted {
    let other = error.file().filter(|other| Path::new(other).ok().as_ref() != Some(file));
    let words = other.map(|other| format!("needs \"{other}\": ")).unwrap_or_default();
    let message = format!("{words}{}", error.message());
    let remedy = |usual| error.remedy().unwrap_or(usual);
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::BadDescriptor if other.is_some() => {
            broken(file, &words, error, tree)
        }
        ErrorKind::Unsupported => Finding::warning(
            file,
            format!("{message}; it ships as it is"),
            remedy("give it a rule with kind = \"bytes\" if that is meant"),
        )
        .of_kind(FindingKind::Unsupported)
        .into(),
        _ => Finding::error(
            file,
            message,
            remedy("mend it, or give it a rule with ship = false or kind = \"bytes\""),
        )
        .of_kind(FindingKind::Unreadable)
        .into(),
    }
}
