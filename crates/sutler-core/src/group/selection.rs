//! Which assets a group is made of.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::{once, successors};

use sutler_vfs::hash::{HashMap, HashSet};
use sutler_vfs::{File, Glob, Path, Tree};

use crate::cache::descriptor::Descriptor;
use crate::cache::{AnyKey, Slot, StableHash, State, StrongRef};
use crate::error::{Error, Result};
use crate::plugin::{AnyKind, Environment, Key, Kind, Levels, Registry, Streamable};
use crate::runtime::Runtime;
use crate::settings::Settings;

/// The globs and keys that make up a [`Group`](crate::Group).
///
/// Strings convert to globs, and a list of keys to those keys.
///
/// ```
/// # use sutler::{Bytes, Key, Selection};
/// const RULES: Key<Bytes> = Key::new("rules.bin");
/// let level = Selection::new().glob("levels/forest/**").glob_as::<Bytes>("maps/*.map").key(RULES);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Selection {
    globs: Vec<(String, Option<AnyKind>)>,
    keys: Vec<AnyKey>,
    groups: Vec<String>,
    /// The kinds of which only the coarse levels load.
    coarse: Vec<AnyKind>,
}

type Files = Box<dyn Iterator<Item = Result<File>>>;

/// What a selection stands for in a tree.
pub(super) struct Expansion {
    /// Each once. The runtime is yet to be told of them.
    pub(super) members: Vec<Member>,
    /// Files of no known kind.
    pub(super) skipped: usize,
    /// Malformed globs, and folders that could not be listed.
    pub(super) errors: Vec<Error>,
}

pub(super) struct Member {
    pub(super) slot: StrongRef,
    /// Its state from before it was referenced.
    pub(super) found: State,
    /// The size of its file, unless it was loaded.
    pub(super) bytes: u64,
}

impl Selection {
    /// Nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the files that a [glob](Glob) selects, each as the kind that a rule or its
    /// extension says. Files of no known kind are skipped, and so are those that do not ship.
    #[must_use]
    pub fn glob(mut self, glob: &str) -> Self {
        self.globs.push((glob.to_owned(), None));
        self
    }

    /// Adds all the files that a [glob](Glob) selects, as kind `T`.
    #[must_use]
    pub fn glob_as<T: Kind>(self, glob: &str) -> Self {
        self.glob_as_any(AnyKind::of::<T>(), glob)
    }

    /// As [`glob_as`](Self::glob_as), for a kind that is known only at run time.
    #[must_use]
    pub fn glob_as_any(mut self, kind: AnyKind, glob: &str) -> Self {
        self.globs.push((glob.to_owned(), Some(kind)));
        self
    }

    /// Adds the files that the rules put in a `group`, as a [glob](Self::glob) would.
    #[must_use]
    pub fn in_group(mut self, name: &str) -> Self {
        self.groups.push(name.trim().to_lowercase());
        self
    }

    /// Adds one asset.
    #[must_use]
    pub fn key(mut self, key: impl Into<AnyKey>) -> Self {
        self.keys.push(key.into());
        self
    }

    /// Has all its members of kind `T` load only their [coarse levels](Levels::Coarse), for a device
    /// to [stream](crate::Device::stream) the rest.
    #[must_use]
    pub fn coarse<T: Streamable>(mut self) -> Self {
        self.coarse.push(AnyKind::of::<T>());
        self
    }

    /// The asset that is loaded for a selected key.
    fn member_key<'a>(&self, key: &'a AnyKey) -> Cow<'a, AnyKey> {
        let kind = AnyKind(key.vtable);
        if !self.coarse.contains(&kind) {
            return Cow::Borrowed(key);
        }
        Cow::Owned(kind.key(Levels::Coarse.of(&Key::<()>::from(key.as_str())).as_str()))
    }

    pub(super) fn matcher(&self) -> Matcher {
        let parse = |(text, kind): &(String, _)| Some((Glob::new(text).ok()?, *kind));
        Matcher {
            globs: self.globs.iter().filter_map(parse).collect(),
            keys: self.keys.iter().map(|key| self.member_key(key).stable_hash()).collect(),
            groups: self.groups.iter().cloned().collect(),
            coarse: self.coarse.clone(),
        }
    }

    /// Lists, references and measures the members, which is a worker's job. After each, `listed`
    /// is shown all of them so far.
    pub(super) fn expand(&self, runtime: &Runtime, mut listed: impl FnMut(&[Member])) -> Expansion {
        let (mut members, mut seen) = (Vec::new(), HashSet::default());
        let mut add = |members: &mut Vec<_>, key: &AnyKey, measure: &dyn Fn() -> u64| {
            let (slot, found) = runtime.cache.acquire_unreported(&self.member_key(key));
            if seen.insert(slot.id) {
                let bytes = if found.is_loaded() { 0 } else { measure() };
                members.push(Member { slot, found, bytes });
                listed(members);
            }
        };
        for key in &self.keys {
            add(&mut members, key, &|| file_bytes(runtime, key.as_str()));
        }
        let first_file = members.len();
        let (Environment { tree, registry, .. }, settings) = (&runtime.env, runtime.env.settings());
        let (mut grouped, mut errors) = files_by_group(tree, &settings, &self.groups);
        let globs = self.globs.iter().map(|(text, kind)| {
            let files: Files = match Glob::new(text) {
                Ok(glob) => Box::new(tree.glob(&glob)),
                Err(error) => Box::new(once(Err(error))),
            };
            ("glob", text, *kind, files)
        });
        let groups = self.groups.iter().filter_map(|name| {
            let files: Files = Box::new(grouped.remove(&**name)?.into_iter());
            Some(("group", name, None, files))
        });
        let (mut skipped, mut named) = (HashSet::default(), Vec::new());
        for (noun, text, named_kind, files) in globs.chain(groups) {
            let mut files = files.peekable();
            if files.peek().is_none() {
                log::warn!(target: "sutler", "the {noun} \"{text}\" selects no file");
            }
            for file in files {
                let file = match file {
                    Ok(file) => file,
                    Err(error) => {
                        errors.push(error.wanted_by(text));
                        continue;
                    }
                };
                let path = file.path();
                let kind =
                    named_kind.filter(|_| Registry::is_asset(path, &settings)).map(|it| it.0);
                match kind.or_else(|| registry.kind_of(path, &settings)) {
                    Some(kind) if !registry.is_declared(kind) => {
                        named.extend(named_kind.map(|_| path.clone()));
                        // A file that cannot be measured fails, with its cause, when it is loaded.
                        let measure = || file.size().unwrap_or(0);
                        add(&mut members, &AnyKind(kind).key(path.as_str()), &measure);
                    }
                    kind => {
                        if let Some(error) =
                            kind.and_then(|_| registry.missing_feature(path.name()))
                        {
                            let error = error.in_file(path);
                            log::warn!(target: "sutler", "the {noun} \"{text}\" skips {error}");
                        }
                        skipped.insert(path.clone());
                    }
                }
            }
        }
        for path in &named {
            skipped.remove(path);
        }
        put_large_first(&mut members[first_file..], runtime.threads);
        for error in &errors {
            log::error!(target: "sutler", "{error}");
        }
        Expansion { members, skipped: skipped.len(), errors }
    }
}

/// A file that is much of a worker's share goes first, or it might leave the others idle at the
/// end. The rest keep their order, in which a disk reads them fastest.
fn put_large_first(members: &mut [Member], workers: usize) {
    let total = members.iter().fold(0, |total: u64, member| total.saturating_add(member.bytes));
    let large = (total / 32 / workers.max(1) as u64).max(128 << 10);
    members.sort_by_key(|member| Reverse(if member.bytes > large { member.bytes } else { 0 }));
}

/// The files of each group, from one listing of the folders that can hold any, and what could not
/// be listed.
fn files_by_group<'a>(
    tree: &Tree,
    settings: &Settings,
    groups: &'a [String],
) -> (HashMap<&'a str, Vec<Result<File>>>, Vec<Error>) {
    let mut grouped: HashMap<_, _> =
        groups.iter().map(|name| (name.as_str(), Vec::new())).collect();
    let folders: BTreeMap<_, _> = (groups.iter())
        .flat_map(|name| settings.folders_of_group(name).into_iter().map(move |path| (path, name)))
        .collect();
    let mut errors = Vec::new();
    for (folder, name) in &folders {
        if successors(folder.parent(), Path::parent).any(|outer| folders.contains_key(&outer)) {
            continue;
        }
        for file in tree.glob(&Glob::of_folder(folder)) {
            match file {
                Ok(file) => {
                    let group = settings.get(file.path(), "group");
                    if let Some(files) = group.and_then(|group| grouped.get_mut(group)) {
                        files.push(Ok(file));
                    }
                }
                Err(error) => errors.push(error.wanted_by(name)),
            }
        }
    }
    (grouped, errors)
}

/// Tells whether a selection has an asset, without listing any files.
pub(super) struct Matcher {
    globs: Vec<(Glob, Option<AnyKind>)>,
    keys: HashSet<StableHash>,
    groups: HashSet<String>,
    coarse: Vec<AnyKind>,
}

impl Matcher {
    pub(super) fn matches(&self, env: &Environment, slot: &Slot) -> bool {
        let settings = env.live_settings.last_read();
        let is_globbed = |path: Path| {
            let is_its_kind = |kind: Option<AnyKind>| {
                kind.map(|kind| kind.0).or_else(|| env.registry.kind_of(&path, &settings))
                    == Some(slot.kind())
            };
            self.globs.iter().any(|(glob, kind)| glob.matches(&path) && is_its_kind(*kind))
                || (!self.groups.is_empty()
                    && settings.get(&path, "group").is_some_and(|name| self.groups.contains(name))
                    && is_its_kind(None))
        };
        let file = if self.coarse.contains(&AnyKind(slot.kind())) {
            slot.descriptor.strip_suffix("{Levels=coarse}")
        } else {
            Some(&*slot.descriptor)
        };
        self.keys.contains(&slot.stable_hash())
            || file.is_some_and(|file| Path::new(file).is_ok_and(is_globbed))
    }
}

/// The size of the files that a descriptor seems to name: the whole, a list, or one with a part.
fn file_bytes(runtime: &Runtime, descriptor: &str) -> u64 {
    let size = |name: &str| runtime.env.tree.find(&Path::new(name).ok()?).ok()??.size().ok();
    let body = Descriptor::parse(descriptor).map_or(descriptor, |descriptor| descriptor.body);
    let item = |name: &str| size(name).or_else(|| size(name.rsplit_once(['#', '@'])?.0));
    item(body)
        .unwrap_or_else(|| body.split(';').filter(|&name| name != body).filter_map(item).sum())
}

impl From<&str> for Selection {
    fn from(glob: &str) -> Self {
        Self::new().glob(glob)
    }
}

impl<const N: usize> From<[&str; N]> for Selection {
    fn from(globs: [&str; N]) -> Self {
        globs.into_iter().fold(Self::new(), Self::glob)
    }
}

impl From<&String> for Selection {
    fn from(glob: &String) -> Self {
        Self::new().glob(glob)
    }
}

impl From<String> for Selection {
    fn from(glob: String) -> Self {
        Self::new().glob(&glob)
    }
}

impl<T: Kind> From<Key<T>> for Selection {
    fn from(key: Key<T>) -> Self {
        Self::new().key(key)
    }
}

impl<K: Into<AnyKey>, const N: usize> From<[K; N]> for Selection {
    fn from(keys: [K; N]) -> Self {
        keys.into_iter().collect()
    }
}

impl<K: Into<AnyKey>> From<Vec<K>> for Selection {
    fn from(keys: Vec<K>) -> Self {
        keys.into_iter().collect()
    }
}

impl<K: Into<AnyKey>> FromIterator<K> for Selection {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        keys.into_iter().fold(Self::new(), Self::key)
    }
}
