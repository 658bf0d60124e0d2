//! The facts that cook steps have reported of each form that ships, and what a device needs of them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sutler::cook::Variant;
use sutler::vfs::Path;
use sutler::{Fact, Facts};

use super::pipeline::PackFile;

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
    /// About the bytes of the packs without the forms for other targets.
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

/// For each target that a form has, what a device that takes only that one needs of packs of `bytes`.
pub(super) fn target_sizes(files: &[PackFile], bytes: u64) -> Vec<TargetSizes> {
    let mut targets = Vec::<TargetSizes>::new();
    for name in files.iter().flat_map(|file| &file.record.forms).flat_map(|form| &form.target) {
        if !targets.iter().any(|target| target.name == *name) {
            targets.push(TargetSizes { name: name.clone(), download_bytes: bytes, video_bytes: 0 });
        }
    }
    let mut stored = HashSet::new();
    for PackFile { record, pack, .. } in files {
        // A pack stores equal files once.
        let is_first_copy = stored.insert((pack, &record.entry));
        let own = Vec::from_iter(record.forms.iter().flat_map(|form| &form.target));
        for target in &mut targets {
            let read = own.iter().find(|name| ***name == target.name).or(own.first());
            for form in &record.forms {
                if form.target.as_ref().is_none_or(|name| Some(&name) == read) {
                    target.video_bytes += form.video_bytes();
                } else if is_first_copy {
                    target.download_bytes = target.download_bytes.saturating_sub(form.stored_bytes);
                }
            }
        }
    }
    targets
}
