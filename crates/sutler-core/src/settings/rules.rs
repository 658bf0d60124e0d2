//! Rules, and finding those that select a file without trying them all.

use std::collections::{BTreeMap, BTreeSet};

use sutler_vfs::{Glob, GlobIndex, Path};

use super::Setting;
use super::section::Values;

/// A rule with more globs has an index of its own.
const MAX_SCANNED: usize = 8;

/// One `[[rule]]` of `sutler.toml`.
#[derive(Clone, Debug)]
pub struct Rule {
    files: Vec<(String, Glob)>,
    /// Indices into `files`, in order.
    index: Option<Box<GlobIndex<Vec<usize>>>>,
    pub(super) values: Values,
    line: u32,
}

impl Rule {
    pub(super) fn new(files: Vec<(String, Glob)>, values: Values, line: u32) -> Self {
        let index = (files.len() > MAX_SCANNED).then(|| {
            let mut index = GlobIndex::<Vec<usize>>::default();
            for (at, (_, glob)) in files.iter().enumerate() {
                index.update(glob, |indices| indices.push(at));
            }
            Box::new(index)
        });
        Self { files, index, values, line }
    }

    /// The line that it starts on.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// Its globs, each as it is written.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(text, _)| text.as_str())
    }

    /// Whether it is for this file: the last glob that matches does not start with `!`.
    pub fn selects(&self, file: &Path) -> bool {
        self.selecting_glob(file).is_some()
    }

    /// The glob by which it [selects](Self::selects) this file, as it is written.
    pub fn selecting_glob(&self, file: &Path) -> Option<&str> {
        let matches = |&at: &usize| self.files[at].1.matches(file);
        let last = match &self.index {
            Some(index) => (index.candidates(file).into_iter())
                .filter_map(|indices| indices.iter().copied().rfind(matches))
                .max(),
            None => (0..self.files.len()).rfind(matches),
        };
        Some(self.files[last?].0.as_str()).filter(|text| !is_exception(text))
    }

    /// Its value for a key.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(|(value, _)| value.as_str())
    }

    /// Its value for a typed key.
    pub fn value<T>(&self, setting: Setting<T>) -> T {
        setting
            .read(|key| key.check_lines(self.get(key.name)?).ok().filter(|it| it != super::DEFAULT))
    }

    /// Its globs that are not exceptions.
    fn globs(&self) -> impl Iterator<Item = &Glob> {
        self.files.iter().filter(|(text, _)| !is_exception(text)).map(|(_, glob)| glob)
    }
}

fn is_exception(glob: &str) -> bool {
    glob.trim_start().starts_with('!')
}

/// Rules in order. Each has a number, which is its index unless one has been removed.
#[derive(Clone, Debug, Default)]
pub(super) struct Rules {
    rules: BTreeMap<usize, Rule>,
    index: GlobIndex<Candidates>,
    /// The keys that any rule has had, so that the others need no search.
    keys: BTreeSet<String>,
    /// For each `group` that any rule has named, folders that hold all of its files.
    groups: BTreeMap<String, BTreeSet<Path>>,
}

/// The numbers of the rules that have a glob of one form.
#[derive(Clone, Default)]
struct Candidates {
    all: BTreeSet<usize>,
    by_key: BTreeMap<String, BTreeSet<usize>>,
}

impl Rules {
    /// Adds a rule after the others, and returns its number.
    pub(super) fn push(&mut self, rule: Rule) -> usize {
        let number = self.rules.last_key_value().map_or(0, |(last, _)| last + 1);
        self.update_index(&rule, |numbers| _ = numbers.insert(number));
        self.keys.extend(rule.values.keys().cloned());
        if let Some(group) = rule.get("group") {
            self.groups.entry(group.to_owned()).or_default().extend(rule.globs().map(Glob::base));
        }
        self.rules.insert(number, rule);
        number
    }

    pub(super) fn remove(&mut self, number: usize) {
        if let Some(rule) = self.rules.remove(&number) {
            self.update_index(&rule, |numbers| _ = numbers.remove(&number));
        }
    }

    pub(super) fn len(&self) -> usize {
        self.rules.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.rules.values()
    }

    /// The last that selects a file and has a key.
    pub(super) fn last_with(&self, file: &Path, key: &str) -> Option<&Rule> {
        if !self.keys.contains(key) {
            return None;
        }
        let last = |candidates: &Candidates| {
            candidates.by_key.get(key)?.iter().copied().rfind(|at| self.rules[at].selects(file))
        };
        let number = self.index.candidates(file).into_iter().filter_map(last).max()?;
        Some(&self.rules[&number])
    }

    /// Those that select a file, in order and with their numbers.
    pub(super) fn selecting(&self, file: &Path) -> impl Iterator<Item = (usize, &Rule)> {
        let candidates = self.index.candidates(file).into_iter();
        let numbers: BTreeSet<_> = candidates.flat_map(|candidates| &candidates.all).collect();
        let rules = numbers.into_iter().map(|number| (*number, &self.rules[number]));
        rules.filter(move |(_, rule)| rule.selects(file))
    }

    /// Every key that a rule has for a file, and perhaps others.
    pub(super) fn likely_keys(&self, file: &Path) -> impl Iterator<Item = &String> + use<'_> {
        self.index.candidates(file).into_iter().flat_map(|candidates| candidates.by_key.keys())
    }

    /// Folders that hold every file that a rule puts in a group.
    pub(super) fn folders_of_group(&self, name: &str) -> impl Iterator<Item = &Path> + use<'_> {
        self.groups.get(name).into_iter().flatten()
    }

    fn update_index(&mut self, rule: &Rule, change: impl Fn(&mut BTreeSet<usize>)) {
        for glob in rule.globs() {
            self.index.update(glob, |candidates| {
                change(&mut candidates.all);
                for key in rule.values.keys() {
                    change(candidates.by_key.entry(key.clone()).or_default());
                }
            });
        }
    }
}
