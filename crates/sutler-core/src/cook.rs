//! What a build tool is made of: a manager's cooked forms, steps and hints, with no kind named.
//!
//! To add a step or a cooked form, see [`CookStep`](crate::CookStep), [`BatchStep`](crate::BatchStep)
//! and [`Cook`](crate::Cook).

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::cache::{AnyKey, ContentId, Relation};
use crate::error::{Error, LoadResult, Result};
use crate::manager::Manager;
use crate::plugin::cooking::pipeline::CookedKind;
pub use crate::plugin::cooking::{
    AnyBatchStep, BatchJob, Benefit, BuildHints, Condition, CookOnDemand, CookedFile, CookedParts,
    EncodedVariant, ForBuild, JobRunner, Shipped, Tradeoff, Uses, Variant,
};
use crate::plugin::cooking::{BuildContext, CookContext, Pipelines, Source};
use crate::plugin::{AnyValue, Input};
use crate::settings::SettingKey;
use sutler_vfs::{Path, Pool};

/// What is known of an [embedded](crate::Registry::embedded) asset before it is made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Embedded {
    /// Its content.
    pub content: ContentId,
    /// All that was read to find that.
    pub inputs: Vec<Input>,
    /// Whether a wrap could make it differ from others of the same content.
    pub is_wrapped: bool,
}

/// Cooks the assets that a manager loads.
#[derive(Clone, Copy, Debug)]
pub struct Cooker<'a>(&'a Manager);

impl<'a> Cooker<'a> {
    /// One with the cooked forms, steps and hints that were registered for this manager.
    pub fn new(manager: &'a Manager) -> Self {
        Self(manager)
    }

    /// What the kind of this name has told builds.
    pub fn hints(self, kind: &str) -> Arc<BuildHints> {
        self.pipelines().hints.get(kind).cloned().unwrap_or_default()
    }

    /// Whether the kind of this name has a cooked form.
    pub fn has_cooked_form(self, kind: &str) -> bool {
        self.pipelines().cooked_kinds.iter().any(|cooked| cooked.name == kind)
    }

    /// Whether a key's kind can be [embedded](crate::Registry::embedded).
    pub fn may_be_embedded(self, key: &AnyKey) -> bool {
        self.pipelines().embedded_kinds.contains_key(&key.vtable.id)
    }

    /// Identifies an asset, if it is embedded. What fails here fails the asset's own load too.
    pub fn embedded(mut self, key: &AnyKey) -> Option<Embedded> {
        let kind = self.pipelines().embedded_kinds.get(&key.vtable.id);
        let (kind, mut inputs) = (kind.filter(|_| key.as_str().contains('#'))?, Vec::new());
        let value = self.consume(&kind.content_kind.key(key.as_str()), false, &mut inputs).ok()?;
        Some(Embedded { content: (kind.content_in)(&value)?, inputs, is_wrapped: kind.is_wrapped })
    }

    /// The steps that cook many files at once.
    pub fn batch_steps(self) -> &'a [AnyBatchStep] {
        &self.pipelines().batch_steps
    }

    /// The name and version of each cooked form and step, for a cache's keys.
    pub fn versions(self) -> &'a [String] {
        &self.pipelines().versions
    }

    /// Whether a setting is among some step's or is a [custom one](crate::Cooking::setting), so
    /// that its value belongs in a cache's keys.
    pub fn reads_setting(self, key: &str) -> bool {
        key.starts_with("custom.") || self.pipelines().keys.iter().any(|own| own.name() == key)
    }

    /// Loads an asset that is made from `file`, runs its build steps and makes its cooked forms.
    /// A kind that has none gives nothing.
    pub fn cook(self, key: &AnyKey, file: &Path, uses: &Uses) -> Result<CookedFile> {
        self.run_kind(key, file, uses, |kind, context| (kind.cook)(context))
    }

    /// Gives only the [facts](CookedFile::facts) of such an asset, for a file that ships uncooked.
    pub fn report(self, key: &AnyKey, file: &Path, uses: &Uses) -> Result<CookedFile> {
        self.run_kind(key, file, uses, |kind, context| (kind.report)(context))
    }

    fn run_kind(
        self,
        key: &AnyKey,
        file: &Path,
        uses: &Uses,
        job: fn(&CookedKind, &mut BuildContext<'_>) -> LoadResult<()>,
    ) -> Result<CookedFile> {
        let kinds = &self.pipelines().cooked_kinds;
        let Some(kind) = kinds.iter().find(|kind| kind.id == key.vtable.id) else {
            return Ok(CookedFile::default());
        };
        let cook =
            |context: &mut BuildContext<'_>| job(kind, &mut context.for_descriptor(key.as_str()));
        Ok(self.run(file, &|_| uses.clone(), cook)?.remove(file).unwrap_or_default())
    }

    /// Runs a job with a context for `file`, and gives what it has made of each file.
    pub fn run(
        self,
        file: &Path,
        uses: &dyn Fn(&Path) -> Uses,
        job: impl FnOnce(&mut BuildContext<'_>) -> LoadResult<()>,
    ) -> Result<BTreeMap<Path, CookedFile>> {
        let (mut output, settings) = (BTreeMap::new(), &*self.0.settings());
        let (source, file, descriptor) = (&mut { self }, file.clone(), file.to_string());
        let context = CookContext { source, output: &mut output, file, descriptor, target: None };
        job(&mut BuildContext { context, pipelines: self.pipelines(), settings, uses })
            .map_err(Error::from_boxed)?;
        Ok(output)
    }

    fn pipelines(self) -> &'a Pipelines {
        &self.0.runtime().env.registry.pipelines
    }
}

impl Source for Cooker<'_> {
    fn consume(
        &mut self,
        key: &AnyKey,
        with_held: bool,
        inputs: &mut Vec<Input>,
    ) -> Result<AnyValue> {
        let request = self.0.request_any(key, crate::priority::Priority::NORMAL);
        let asset = request.wait();
        let (mut open, mut seen) = (vec![request.info()], BTreeSet::new());
        while let Some(info) = open.pop() {
            inputs.extend(info.inputs());
            let edges = if with_held { info.dependencies() } else { Vec::new() };
            let held = edges.iter().filter(|edge| edge.relation() == Relation::Holds);
            let held = held.filter_map(|edge| self.0.find(edge.key()));
            open.extend(held.filter(|held| seen.insert(held.id())));
        }
        Ok(asset?.snapshot())
    }

    fn setting(&mut self, file: &Path, key: &SettingKey) -> Option<String> {
        self.0.settings().get(file, key.name()).map(str::to_owned)
    }

    fn pool(&self) -> &Pool {
        self.0.tree().pool()
    }
}
