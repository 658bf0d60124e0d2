//! The dependency scan: loads one file as a game would, with all of its parts, and records its
//! inputs, its references and what is amiss with it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use sutler::cook::{BuildHints, Cooker};
use sutler::descriptor::{file_ends, flag};
use sutler::vfs::{Path, Tree};
use sutler::{
    AnyKey, AnyRequest, Dependency, Error, ErrorKind, FileUse, Info, Input, Key, Manager, Priority,
    Relation,
};

use crate::suggestions::PendingFinding;
use crate::{Finding, FindingKind};

/// An asset that has loaded or failed. It stays loaded for as long as this is kept.
pub(crate) struct Part {
    pub(crate) key: AnyKey,
    pub(crate) info: Info,
    request: AnyRequest,
}

impl Part {
    pub(crate) fn load(key: &AnyKey, assets: &Manager) -> Self {
        let request = assets.request_any(key, Priority::NORMAL);
        // A failure is in the `info`.
        _ = request.wait();
        Self { key: key.clone(), info: request.info(), request }
    }

    /// The assets that it depends on in this way.
    pub(crate) fn dependencies(&self, relation: Relation) -> impl Iterator<Item = AnyKey> {
        let edges = self.info.dependencies().into_iter();
        edges.filter(move |edge| edge.relation() == relation).map(|edge| edge.key().clone())
    }
}

#[derive(Default)]
pub(crate) struct Scan {
    file: Path,
    pub(crate) findings: Vec<PendingFinding>,
    /// Whether any of its assets did not load.
    pub(crate) has_failed: bool,
    /// The other files that it reads, holds or names.
    pub(crate) references: BTreeSet<Path>,
    /// How it [uses](sutler::cook::Uses) other files.
    pub(crate) uses: BTreeSet<(Path, String)>,
    /// How it uses its own parts, by their descriptors without flags.
    part_uses: HashMap<String, BTreeSet<String>>,
    /// The files that the outcome depends on, besides this one.
    pub(crate) inputs: BTreeMap<Path, FileUse>,
    /// The files that only its cooked forms needed, and that those do without.
    pub(crate) absorbed: BTreeSet<Path>,
    /// The folders that kept one of its references from being guessed at.
    pub(crate) folders: BTreeSet<Path>,
    /// The settings that it depends on, each of some file.
    pub(crate) settings: BTreeSet<(Path, String)>,
    /// Parts that no other has needed, such as embedded images. They are loaded one at a time.
    deferred: VecDeque<AnyKey>,
    seen: HashSet<AnyKey>,
    /// The other files' assets that its parts hold or were made from.
    held: Vec<AnyKey>,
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

pub(crate) fn without_flags(key: &AnyKey) -> &str {
    let split = key.as_str().strip_suffix('}').and_then(|rest| rest.rsplit_once('{'));
    split.map_or(key.as_str(), |(body, _)| body)
}

impl Scan {
    pub(crate) fn new(file: &Path) -> Self {
        Self { file: file.clone(), ..Self::default() }
    }

    /// Loads these assets of the file, and those of it that they need. Returns the ones that load.
    pub(crate) fn load(
        &mut self,
        keys: impl IntoIterator<Item = AnyKey>,
        assets: &Manager,
    ) -> Vec<Part> {
        let (mut parts, mut waiting) = (Vec::new(), VecDeque::from_iter(keys));
        let (cooker, tree) = (Cooker::new(assets), assets.tree());
        while let Some(key) = waiting.pop_front() {
            if !self.seen.insert(key.clone()) {
                continue;
            }
            let part = Part::load(&key, assets);
            let error = part.info.error();
            for warning in part.info.warnings() {
                self.add_warning(&warning, None, tree);
            }
            self.add_own_inputs(part.info.inputs());
            let hints = cooker.hints(key.kind());
            for dependency in part.info.dependencies() {
                if !self.follow(&dependency, &hints, assets) || error.is_some() {
                    continue;
                }
                let key = dependency.key().clone();
                let can_wait = dependency.relation() == Relation::Refers;
                let should_wait = cooker.hints(key.kind()).depends_on_uses.is_some()
                    || cooker.may_be_embedded(&key);
                if can_wait && should_wait {
                    self.deferred.push_back(key);
                } else {
                    waiting.push_back(key);
                }
            }
            if let Some((uses, asset)) = hints.other_uses.zip(part.request.ready()) {
                for used in uses(&*asset.snapshot()) {
                    self.add_use(&used, &files_of(used.as_str(), tree), &hints, cooker);
                }
            }
            match error {
                Some(error) => {
                    self.has_failed = true;
                    self.findings.push(of_failure(&self.file, &error, tree));
                }
                None => parts.push(part),
            }
        }
        parts
    }

    /// The next part that is still to be [loaded](Self::load).
    pub(crate) fn next_deferred(&mut self) -> Option<AnyKey> {
        std::iter::from_fn(|| self.deferred.pop_front()).find(|key| !self.seen.contains(key))
    }

    /// Has a part count as loaded, as what was cooked of another file will do for it.
    pub(crate) fn skip(&mut self, part: AnyKey) {
        self.seen.insert(part);
    }

    /// How the file uses one of its own parts.
    pub(crate) fn uses_of(&self, part: &AnyKey) -> impl Iterator<Item = String> {
        self.part_uses.get(without_flags(part)).into_iter().flatten().cloned()
    }

    /// Adds the inputs of all that its parts hold, at any depth, as a loader can look into those.
    pub(crate) fn add_held_inputs(&mut self, assets: &Manager) {
        let mut seen = HashSet::new();
        while let Some(key) = self.held.pop() {
            if seen.insert(key.clone()) {
                let held = Part::load(&key, assets);
                self.add_inputs(held.info.inputs());
                if held.info.error().is_none() {
                    self.held.extend(held.dependencies(Relation::Consumes));
                    self.held.extend(held.dependencies(Relation::Holds));
                }
            }
        }
    }

    /// Adds the inputs of one of its own parts, or of a step. The files that were found are references.
    pub(crate) fn add_own_inputs(&mut self, inputs: Vec<Input>) {
        for input in &inputs {
            match input {
                Input::File(path, used) if *path != self.file && *used != FileUse::Missed => {
                    self.references.insert(path.clone());
                }
                Input::Folder(folder) => _ = self.folders.insert(folder.clone()),
                _ => {}
            }
        }
        self.add_inputs(inputs);
    }

    /// `sort` is the name of its kind of finding, if a step gave one.
    pub(crate) fn add_warning(&mut self, warning: &Error, sort: Option<&str>, tree: &Tree) {
        let named = FindingKind::ALL.into_iter().find(|kind| Some(kind.name()) == sort);
        let kind = match (named, warning.kind()) {
            (Some(kind), _) => kind,
            (_, ErrorKind::NotFound | ErrorKind::BadDescriptor) => {
                return self.findings.push(broken(&self.file, "", warning, tree));
            }
            (_, ErrorKind::LetterCase) => FindingKind::LetterCase,
            (_, ErrorKind::GuessedReference) => FindingKind::GuessedReference,
            (_, ErrorKind::Invalid | ErrorKind::WrongKind) => FindingKind::Malformed,
            (_, ErrorKind::Unsupported) => FindingKind::Unsupported,
            _ => FindingKind::Other,
        };
        let remedy = warning.remedy().unwrap_or("mend that file, or export it in another format");
        let finding = Finding::warning(&self.file, warning.message(), remedy);
        self.findings.push(finding.of_kind(kind).into());
    }

    /// Adds inputs that are no references.
    pub(crate) fn add_inputs(&mut self, inputs: Vec<Input>) {
        for input in inputs {
            match input {
                Input::File(path, used) if path != self.file => {
                    let fullest = self.inputs.entry(path).or_insert(used);
                    *fullest = used.max(*fullest);
                }
                Input::Setting(path, key) => _ = self.settings.insert((path, key.into())),
                _ => {}
            }
        }
    }

    /// Records how a key uses the files that it names. `user` is of the kind that asks for it.
    fn add_use(
        &mut self,
        key: &AnyKey,
        files: &[(&str, Path)],
        user: &BuildHints,
        cooker: Cooker<'_>,
    ) {
        let Some(usage_of) = cooker.hints(key.kind()).usage else { return };
        let implied = user.implied_flags.iter().filter(|it| flag(key.as_str(), it.0).is_none());
        let whole =
            implied.fold(Key::<()>::from(key.as_str()), |key, it| key.with_flag(it.0, it.1));
        for (_, path) in files {
            let usage = usage_of(whole.as_str());
            if *path == self.file {
                self.part_uses.entry(without_flags(key).to_owned()).or_default().insert(usage);
            } else {
                self.uses.insert((path.clone(), usage));
            }
        }
    }

    /// Records a dependency, and says whether it is a part of the same file.
    fn follow(&mut self, dependency: &Dependency, user: &BuildHints, assets: &Manager) -> bool {
        let key = dependency.key();
        let found = files_of(key.as_str(), assets.tree());
        self.add_use(key, &found, user, Cooker::new(assets));
        if found.iter().any(|(_, path)| *path == self.file) {
            return true;
        }
        if dependency.relation() != Relation::Refers {
            self.held.push(key.clone());
        } else if found.is_empty() && !key.as_str().is_empty() {
            // What is only named has not been loaded, and may be made with no file.
            let named = Part::load(key, assets);
            self.add_inputs(named.info.inputs());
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
fn broken(file: &Path, words: &str, error: &Error, tree: &Tree) -> PendingFinding {
    let (mut message, mut remedy) = (format!("{words}{}", error.message()), error.remedy());
    let mut missing = None;
    if let Some(Err(absence)) = error.file().map(|other| tree.file(other)) {
        message = message.replace(absence.message(), "no such file");
        if remedy.is_none_or(|remedy| remedy.starts_with("did you mean")) {
            (missing, remedy) = (error.file().map(str::to_owned), None);
        }
    }
    PendingFinding { finding: Finding::broken(file, message, remedy), missing }
}

fn of_failure(file: &Path, error: &Error, tree: &Tree) -> PendingFinding {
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
