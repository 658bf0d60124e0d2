//! The cooked forms and steps that are registered for each kind, and the loader that applies them.
//!
//! That loader stands in front of a kind's formats. It gives the cooked form if there is a valid
//! one, and otherwise runs the steps on what the formats give, so no asset gets a step twice.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::context::{BuildContext, CookContext, Source};
use super::step::{Batch, BatchStep, CookStep};
use super::{BuildHints, Cook, variant};
use crate::cache::{AnyKey, ContentId};
use crate::error::{Error, ErrorKind, LoadResult, Result};
use crate::plugin::Context;
use crate::plugin::any_asset::AnyValue;
use crate::plugin::deduplication::embedded::{ContentOf, Identify};
use crate::plugin::info::Input;
use crate::plugin::kind::{AnyKind, Kind};
use crate::plugin::registry::Next;
use crate::settings::{ImportSettings, SettingKey, Settings};
use sutler_vfs::hash::HashMap;
use sutler_vfs::{Path, Pool};

/// All that a registry knows of cooking.
#[derive(Default)]
pub(crate) struct Pipelines {
    /// For each kind `T`, a `Pipeline<T>`.
    by_kind: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
    pub(crate) cooked_kinds: Vec<CookedKind>,
    pub(crate) embedded_kinds: HashMap<TypeId, EmbeddedKind>,
    pub(crate) batch_steps: Vec<AnyBatchStep>,
    pub(crate) hints: HashMap<&'static str, Arc<BuildHints>>,
    /// A line for each cooked form and step, in the order of registration.
    pub(crate) versions: Vec<String>,
    /// The keys of every step's settings.
    pub(crate) keys: Vec<&'static SettingKey>,
}

/// A [`Cook`] whose type is erased.
pub(crate) struct CookedKind {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    /// Loads the context's descriptor, and stores its cooked forms.
    pub(crate) cook: fn(&mut BuildContext<'_>) -> LoadResult<()>,
    /// Loads it, and only reports on it.
    pub(crate) report: fn(&mut BuildContext<'_>) -> LoadResult<()>,
}

/// A kind whose assets can be [embedded](crate::Registry::embedded) in other files.
pub(crate) struct EmbeddedKind {
    identifiers: Vec<Identify>,
    /// Its [`ContentOf`], and the id in a value of that.
    pub(crate) content_kind: AnyKind,
    pub(crate) content_in: fn(&AnyValue) -> Option<ContentId>,
    /// Whether a later wrap stands in front of it, which may go by the file's name.
    pub(crate) is_wrapped: bool,
}

type ReadCooked<T> = fn(&mut Context<'_>) -> LoadResult<Option<T>>;
type CloneFn<T> = fn(&T) -> T;

struct Pipeline<T> {
    read_cooked: Option<ReadCooked<T>>,
    /// See [`Cook::INCLUDES_STEPS`].
    cooked_includes_steps: bool,
    /// See [`Cook::PART_FLAGS`].
    part_flags: &'static [&'static str],
    steps: Vec<Step<T>>,
    build_steps: Vec<Step<T>>,
    /// A build step takes an asset by value, and the manager keeps the one that was loaded.
    clone: Option<CloneFn<T>>,
}

/// A [`CookStep`] whose type is erased.
struct Step<T> {
    name: &'static str,
    order: i32,
    is_recorded: bool,
    code: Box<dyn StepCode<T>>,
}

trait StepCode<T>: Send + Sync {
    fn is_wanted(&self, context: &mut Context<'_>) -> bool;
    fn apply(&self, asset: T, context: &mut CookContext<'_>) -> LoadResult<T>;
}

impl<S: CookStep> StepCode<S::Asset> for S {
    fn is_wanted(&self, context: &mut Context<'_>) -> bool {
        self.applies(&context.settings())
    }

    fn apply(&self, asset: S::Asset, context: &mut CookContext<'_>) -> LoadResult<S::Asset> {
        let settings = context.settings();
        if self.applies(&settings) { self.run(asset, &settings, context) } else { Ok(asset) }
    }
}

/// A [`BatchStep`] whose type is erased, for a build to run.
#[expect(clippy::type_complexity, reason = "each is the signature of one method")]
pub struct AnyBatchStep {
    kind: &'static str,
    name: &'static str,
    settings: &'static [SettingKey],
    batch_of: Box<dyn Fn(&Path, &Settings) -> Option<String> + Send + Sync>,
    run: Box<dyn Fn(&Batch<'_>, &Settings) -> LoadResult<()> + Send + Sync>,
}

impl AnyBatchStep {
    /// Its [name](BatchStep::NAME).
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The keys of its [settings](BatchStep::Settings), whose values belong in a cache's keys.
    pub fn settings(&self) -> &'static [SettingKey] {
        self.settings
    }

    /// The batch that a file of a kind [belongs to](BatchStep::batch_of), if any.
    pub fn batch_of(&self, file: &Path, kind: &str, settings: &Settings) -> Option<String> {
        if kind == self.kind { (self.batch_of)(file, settings) } else { None }
    }

    /// [Cooks](BatchStep::run) one batch.
    pub fn run(&self, batch: &Batch<'_>, settings: &Settings) -> Result<()> {
        (self.run)(batch, settings).map_err(Error::from_boxed)
    }
}

impl std::fmt::Debug for AnyBatchStep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("AnyBatchStep").field(&self.name).finish()
    }
}

impl Pipelines {
    pub(crate) fn add_cooked<T: Cook>(&mut self) {
        if self.entry::<T>().read_cooked.replace(variant::load::<T>).is_some() {
            return;
        }
        self.entry::<T>().cooked_includes_steps = T::INCLUDES_STEPS;
        self.entry::<T>().part_flags = T::PART_FLAGS;
        let cook = |context: &mut BuildContext<'_>| {
            let descriptor = context.descriptor().to_owned();
            let is_stored = context.consume_with::<T>(&descriptor, false)?.store(context)?;
            context.cooked().replaces_source = is_stored && T::REPLACES_SOURCE;
            Ok(())
        };
        let report = |context: &mut BuildContext<'_>| {
            let descriptor = context.descriptor().to_owned();
            context.consume_with::<T>(&descriptor, false)?.report(context);
            Ok(())
        };
        self.cooked_kinds.push(CookedKind { id: TypeId::of::<T>(), name: T::NAME, cook, report });
        self.versions.push(format!("{}: format {}", T::NAME, T::FORMAT));
    }

    pub(crate) fn add_embedded<T: Kind>(&mut self, identify: Identify) {
        self.entry::<T>();
        let kind = self.embedded_kinds.entry(TypeId::of::<T>()).or_insert(EmbeddedKind {
            identifiers: Vec::new(),
            content_kind: AnyKind::of::<ContentOf<T>>(),
            content_in: |value| value.downcast_ref::<ContentOf<T>>()?.0.clone(),
            is_wrapped: false,
        });
        kind.identifiers.push(identify);
        self.versions.push(format!("{}: embedded", T::NAME));
    }

    pub(crate) fn identifiers<T: Kind>(&self) -> &[Identify] {
        self.embedded_kinds.get(&TypeId::of::<T>()).map_or(&[], |kind| &kind.identifiers)
    }

    pub(crate) fn part_flags<T: Kind>(&self) -> &'static [&'static str] {
        self.get::<T>().map_or(&[], |pipeline| pipeline.part_flags)
    }

    pub(crate) fn has_steps<T: Kind>(&self) -> bool {
        self.get::<T>().is_some_and(|pipeline| !pipeline.steps.is_empty())
    }

    pub(crate) fn note_wrap<T: Kind>(&mut self) {
        if let Some(kind) = self.embedded_kinds.get_mut(&TypeId::of::<T>()) {
            kind.is_wrapped = true;
        }
    }

    /// With `clone`, it is a build step.
    pub(crate) fn add_step<S: CookStep>(&mut self, step: S, clone: Option<CloneFn<S::Asset>>) {
        let sort = if clone.is_some() { "build step" } else { "step" };
        let kind = S::Asset::NAME;
        self.versions.push(format!("{kind}: {sort} {} {} at {}", S::NAME, S::VERSION, S::ORDER));
        self.keys.extend(S::Settings::KEYS);

        let pipeline = self.entry::<S::Asset>();
        pipeline.steps.retain(|other| other.name != S::NAME);
        pipeline.build_steps.retain(|other| other.name != S::NAME);
        pipeline.clone = pipeline.clone.or(clone);
        let steps = if clone.is_some() { &mut pipeline.build_steps } else { &mut pipeline.steps };
        let (order, is_recorded) = (S::ORDER, !S::IS_IN_EVERY_BUILD);
        steps.push(Step { name: S::NAME, order, is_recorded, code: Box::new(step) });
        steps.sort_by_key(|step| step.order);
    }

    pub(crate) fn add_batch_step<S: BatchStep>(&mut self, step: S) {
        let (kind, step) = (S::Asset::NAME, Arc::new(step));
        self.versions.push(format!("{kind}: batch step {} {}", S::NAME, S::VERSION));
        self.keys.extend(S::Settings::KEYS);
        self.batch_steps.retain(|other| (other.kind, other.name) != (kind, S::NAME));
        let same_step = step.clone();
        self.batch_steps.push(AnyBatchStep {
            kind,
            name: S::NAME,
            settings: S::Settings::KEYS,
            batch_of: Box::new(move |file, settings| same_step.batch_of(file, &settings.of(file))),
            run: Box::new(move |batch, settings| step.run(batch, &settings.of(&batch.files()[0]))),
        });
    }

    /// Two kinds of one name would read each other's cooked forms.
    pub(crate) fn check_names(&self) -> Result<()> {
        for (index, CookedKind { name, .. }) in self.cooked_kinds.iter().enumerate() {
            if self.cooked_kinds[..index].iter().any(|other| other.name == *name) {
                let cause = format!("two cooked kinds are named \"{name}\"");
                let error = Error::new(ErrorKind::Refused, cause);
                return Err(error.with_remedy("give one another NAME"));
            }
        }
        Ok(())
    }

    /// The names that a cooked form of `T` records.
    pub(super) fn recorded_steps<T: Kind>(&self) -> Vec<&'static str> {
        let steps = self.get::<T>().into_iter().flat_map(|pipeline| &pipeline.steps);
        steps.filter(|step| step.is_recorded).map(|step| step.name).collect()
    }

    /// A step that this load would run on the source, and that is not among the `recorded` ones.
    pub(super) fn missing_step<T: Kind>(
        &self,
        recorded: &[&str],
        context: &mut Context<'_>,
    ) -> Option<&'static str> {
        let steps = self.get::<T>().filter(|it| it.cooked_includes_steps)?.steps.iter();
        let mut others = steps.filter(|step| step.is_recorded && !recorded.contains(&step.name));
        others.find(|step| step.code.is_wanted(context)).map(|step| step.name)
    }

    /// A copy of an asset, if its kind has build steps.
    pub(super) fn clone_for_steps<T: Kind>(&self, asset: &T) -> Option<T> {
        Some(self.get::<T>()?.clone?(asset))
    }

    pub(super) fn run_build_steps<T: Kind>(
        &self,
        asset: T,
        orders: impl RangeBounds<i32>,
        context: &mut CookContext<'_>,
    ) -> LoadResult<T> {
        let mut steps = self.build_steps::<T>().filter(|step| orders.contains(&step.order));
        steps.try_fold(asset, |asset, step| step.code.apply(asset, context))
    }

    pub(super) fn build_step_orders<T: Kind>(&self) -> impl Iterator<Item = i32> {
        self.build_steps::<T>().map(|step| step.order)
    }

    fn build_steps<T: Kind>(&self) -> impl Iterator<Item = &Step<T>> {
        self.get::<T>().into_iter().flat_map(|pipeline| &pipeline.build_steps)
    }

    fn get<T: Kind>(&self) -> Option<&Pipeline<T>> {
        self.by_kind.get(&TypeId::of::<T>())?.downcast_ref()
    }

    fn entry<T: Kind>(&mut self) -> &mut Pipeline<T> {
        let empty = Pipeline::<T> {
            read_cooked: None,
            cooked_includes_steps: false,
            part_flags: &[],
            steps: Vec::new(),
            build_steps: Vec::new(),
            clone: None,
        };
        let pipeline = self.by_kind.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(empty));
        pipeline.downcast_mut().expect("stored by type")
    }
}

pub(crate) fn load<T: Kind>(context: &mut Context<'_>, next: Next<'_, T>) -> LoadResult<T> {
    let pipeline = context.env.registry.pipelines.get::<T>().expect("registered with this loader");
    let asset = match pipeline.read_cooked.map_or(Ok(None), |read| read(context))? {
        Some(asset) if pipeline.cooked_includes_steps => return Ok(asset),
        Some(asset) => asset,
        None => next.load(context)?,
    };
    if pipeline.steps.is_empty() || context.has_consumed::<T>() {
        return Ok(asset);
    }
    let file = context.source().cloned().unwrap_or_default();
    let (descriptor, output) = (context.text().to_owned(), &mut BTreeMap::new());
    let mut cook_context = CookContext { source: context, output, file, descriptor, target: None };
    let mut steps = pipeline.steps.iter();
    let asset = steps.try_fold(asset, |asset, step| step.code.apply(asset, &mut cook_context))?;
    let cooked = std::mem::take(cook_context.cooked());
    for (warning, _) in cooked.warnings {
        context.warn(warning);
    }
    if cooked.keeps_source {
        context.keep_source();
    }
    Ok(asset)
}

impl Source for Context<'_> {
    fn consume(&mut self, key: &AnyKey, _: bool, _: &mut Vec<Input>) -> Result<AnyValue> {
        self.consume_any(key)
    }

    fn setting(&mut self, _: &Path, key: &SettingKey) -> Option<String> {
        self.checked_setting(key)
    }

    fn pool(&self) -> &Pool {
        Context::pool(self)
    }

    fn mark_flag_read(&self, name: &str) {
        self.flag(name);
    }
}
