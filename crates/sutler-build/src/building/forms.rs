//! The facts that cook steps have reported of each form that ships, and what a device needs of them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sutler::cook::Variant;
use sutler::vfs::Path;
use sutler::vfs::packing::choose_target;
use sutler::{Fact, Facts};

use super::BuiltPack;
use super::embedded::SharedFile;
use super::pipeline::{PackFile, Record};

/// One form in which an asset ships, if its kind or a step has [reported](sutler::CookContext::report)
/// on it. An image has one for each family of GPUs that gets other bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Form {
    /// Its file, with any part and flags.
    pub descriptor: String,
    /// The name of its kind.
    pub kind: String,
    /// The [target](sutler::BuildContext::for_each_target) that it is for, unless it is for all.
    pub target: Option<String>,
    /// About its bytes in the pack. A part of a file that ships uncooked has none of its own.
    pub stored_bytes: u64,
    /// What was reported of it.
    #[serde(flatten)]
    pub facts: Map<String, Value>,
}

/// What a device needs of a build that has several targets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetSizes {
    /// The target.
    pub name: String,
    /// All that such a device needs: for each of the build's packs its copy for this target, or the
    /// pack itself if that is the same for every target.
    pub packs: Vec<BuiltPack>,
    /// The size of those.
    pub download_bytes: u64,
    /// The video memory of all its assets together.
    pub video_bytes: u64,
}

impl Form {
    pub(super) fn new(descriptor: String, kind: &str, facts: &Facts) -> Self {
        let facts = facts.iter().map(|(name, fact)| (name.into(), serde_json::json!(fact)));
        Self {
            descriptor,
            kind: kind.into(),
            target: None,
            stored_bytes: 0,
            facts: facts.collect(),
        }
    }

    /// None if the report has no use for it.
    pub(super) fn of_variant(file: &Path, variant: &Variant) -> Option<Self> {
        let form =
            Self::new(format!("{file}{}", variant.suffix()), variant.kind(), variant.facts());
        let form = Self { target: variant.target().map(Into::into), ..form };
        (form.target.is_some() || !form.facts.is_empty()).then_some(form)
    }

    /// All of it, for a project whose files appear in the folder `prefix`.
    pub(super) fn to_facts(&self, prefix: &Path) -> Facts {
        let (mut facts, separator) = (Facts::new(), if prefix.is_root() { "" } else { "/" });
        facts.add("descriptor", format!("{prefix}{separator}{}", self.descriptor));
        facts.add("kind", self.kind.as_str());
        if let Some(target) = &self.target {
            facts.add("target", target.as_str());
        }
        facts.add("stored_bytes", self.stored_bytes);
        add_facts(&self.facts, facts)
    }

    /// For a source that ships in its place, which has none of its error.
    pub(super) fn of_source(mut self) -> Self {
        self.facts.remove("psnr");
        self
    }

    /// The video memory that it takes.
    pub fn video_bytes(&self) -> u64 {
        self.facts.get("video_bytes").and_then(Value::as_u64).unwrap_or(0)
    }
}

fn add_facts(values: &Map<String, Value>, mut facts: Facts) -> Facts {
    for (name, value) in values {
        facts.add(name.clone(), to_fact(value));
    }
    facts
}

fn to_fact(value: &Value) -> Fact {
    match value {
        Value::Bool(value) => Fact::Bool(*value),
        Value::String(text) => text.as_str().into(),
        Value::Array(values) => Fact::List(values.iter().map(to_fact).collect()),
        Value::Object(values) => Fact::Record(add_facts(values, Facts::new())),
        // JSON has null for a number that is not finite.
        _ => value.as_i64().map_or(Fact::Number(value.as_f64().unwrap_or(f64::NAN)), Fact::Integer),
    }
}

/// The targets of some files' forms, in the order of the settings.
pub(super) fn targets<'a>(files: impl IntoIterator<Item = &'a PackFile>) -> Vec<&'a str> {
    targets_of(files.into_iter().flat_map(|file| file.record.all_forms()))
}

/// Each of the files, with the shared files that it is the first to link to.
pub(super) fn with_new_shared_files<'a>(
    files: impl IntoIterator<Item = &'a PackFile>,
) -> impl Iterator<Item = (&'a PackFile, Vec<&'a SharedFile>)> {
    let mut seen = HashSet::new();
    files.into_iter().map(move |file| {
        (file, file.record.shared.iter().filter(|shared| seen.insert(&shared.hash)).collect())
    })
}

/// The forms of these files, each followed by those of the shared files that it is the first to link to.
pub(super) fn of_records(records: impl Iterator<Item = Record>) -> Vec<Form> {
    let (mut forms, mut seen) = (Vec::new(), HashSet::new());
    for record in records {
        forms.extend(record.forms);
        let new = record.shared.into_iter().filter(|shared| seen.insert(shared.hash.clone()));
        forms.extend(new.flat_map(|shared| shared.forms));
    }
    forms
}

pub(super) fn targets_of<'a>(forms: impl IntoIterator<Item = &'a Form>) -> Vec<&'a str> {
    let mut targets = Vec::new();
    for form in forms {
        if let Some(target) = form.target.as_deref()
            && !targets.contains(&target)
        {
            targets.push(target);
        }
    }
    targets
}

impl TargetSizes {
    /// For each target that a form has, before any pack is written.
    pub(super) fn of_all(files: &[PackFile]) -> Vec<Self> {
        let mut entries = Vec::new();
        for (file, shared) in with_new_shared_files(files) {
            entries.push(&file.record.forms);
            entries.extend(shared.into_iter().map(|shared| &shared.forms));
        }
        let new = |name: &str| Self {
            name: name.into(),
            packs: Vec::new(),
            download_bytes: 0,
            video_bytes: entries.iter().map(|forms| video_bytes(forms, name)).sum(),
        };
        targets(files).into_iter().map(new).collect()
    }

    pub(super) fn add_pack(&mut self, pack: &BuiltPack) {
        self.download_bytes += pack.bytes;
        self.packs.push(pack.clone());
    }
}

/// Of those of an entry's forms that a device reads if it takes only `target`.
fn video_bytes(forms: &[Form], target: &str) -> u64 {
    let read = choose_target(targets_of(forms).into_iter(), |own| own == target);
    let is_read = |form: &&Form| form.target.as_deref().is_none_or(|own| Some(own) == read);
    forms.iter().filter(is_read).map(Form::video_bytes).sum()
}
