//! What a cook step can ask for, and what a build collects from it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::{Deref, DerefMut, RangeBounds};
use std::sync::Arc;

use super::payload::Payload;
use super::pipeline::Pipelines;
use super::variant::Variant;
use super::{Benefit, Cook, Cooking, Tradeoff};
use crate::cache::AnyKey;
use crate::cache::descriptor::Descriptor;
use crate::error::{Error, LoadResult, Result};
use crate::facts::{Fact, Facts};
use crate::plugin::any_asset::AnyValue;
use crate::plugin::info::Input;
use crate::plugin::key::{AsKey, Key};
use crate::plugin::kind::Kind;
use crate::settings::{ImportSettings, SettingKey, SettingValues, Settings};
use sutler_vfs::{Path, Pool};

/// Where a step's inputs come from: a load in a game, or a build.
pub(crate) trait Source {
    /// A build adds what the asset was made from to `inputs`, and if `with_held`, the same of all
    /// that it holds. A load has a record of its own.
    fn consume(
        &mut self,
        key: &AnyKey,
        with_held: bool,
        inputs: &mut Vec<Input>,
    ) -> Result<AnyValue>;
    fn setting(&mut self, file: &Path, key: &SettingKey) -> Option<String>;
    fn pool(&self) -> &Pool;
    /// A load warns of a flag that nothing has read.
    fn mark_flag_read(&self, _name: &str) {}
}

/// What cooking has made and found of one file.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct CookedFile {
    /// Its cooked forms.
    pub variants: Vec<Variant>,
    /// Whether those stand for what was asked of it, so that its source need not ship.
    pub replaces_source: bool,
    /// Whether a step said that [its source must ship](CookContext::keep_source).
    pub keeps_source: bool,
    /// Whether one of its forms is [lossy](Cooking::set_lossy).
    pub is_lossy: bool,
    /// Whether one of its forms is [self-contained](Cooking::set_self_contained).
    pub is_self_contained: bool,
    /// What was [reported](CookContext::report) of an asset that got no cooked form.
    pub facts: Facts,
    /// All that was read for it.
    pub inputs: Vec<Input>,
    /// All that was read for the assets that it [consulted](BuildContext::consult).
    pub consulted: Vec<Input>,
    /// The files that its cooked forms [refer to](BuildContext::refer_to).
    pub references: Vec<Path>,
    /// Each with [its sort](CookContext::warn_as), if the step named one.
    pub warnings: Vec<(Error, Option<&'static str>)>,
}

/// How a project asks for one file, for kinds that cook a form for each use.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Uses {
    /// The [usage](super::BuildHints::usage) of each key by which another asset names it.
    pub by_assets: BTreeSet<String>,
    /// The further parts and flags that its rules ask a build to cook.
    pub by_rules: Vec<String>,
    /// What its pack is to be like.
    pub tradeoff: Tradeoff,
    /// Whether its source may ship [in place of](Cooking::is_optional) its cooked forms.
    pub is_optional: bool,
    /// Whether the project wants speed at any size, as with `cook = true`.
    pub may_multiply: bool,
}

impl Uses {
    /// The most that a form which gains only [speed](Benefit::Speed) may take in a pack, if there is
    /// a limit. Past it, the source ships instead.
    pub fn max_len(&self, source_len: u64) -> Option<u64> {
        /// So that the smallest files are cooked in spite of their tables.
        const ALLOWANCE: u64 = 1024;
        (!self.may_multiply).then(|| source_len.saturating_mul(2).saturating_add(ALLOWANCE))
    }
}

/// A [step](super::CookStep)'s view of its file. All that it reads here is recorded, so a change
/// reloads the asset in a game, and cooks it again in a build.
pub struct CookContext<'a> {
    pub(crate) source: &'a mut dyn Source,
    pub(crate) output: &'a mut BTreeMap<Path, CookedFile>,
    pub(crate) file: Path,
    pub(crate) descriptor: String,
    pub(crate) target: Option<&'static str>,
}

impl CookContext<'_> {
    /// The file that the asset is made from, or the root if there is none.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The asset's descriptor, with its part and flags.
    pub fn descriptor(&self) -> &str {
        &self.descriptor
    }

    /// The [target](BuildContext::for_each_target) that the asset is being cooked for, if any.
    pub fn target(&self) -> Option<&'static str> {
        self.target
    }

    /// Gives a build's report a fact about the form that is being cooked, under a name in
    /// `snake_case`. The report adds up the facts named `video_bytes`.
    pub fn report(&mut self, name: &'static str, fact: impl Into<Fact>) {
        self.cooked().facts.set(name, fact);
    }

    /// A flag's value, which is empty for a bare flag. Names match in any letter case.
    /// Another value would give another result, so the file's source then ships too.
    pub fn flag(&mut self, name: &str) -> Option<&str> {
        self.keep_source();
        self.source.mark_flag_read(name);
        Descriptor::parse(&self.descriptor).ok()?.flag(name)
    }

    /// Import settings of its file.
    pub fn settings<S: ImportSettings>(&mut self) -> S {
        let inputs = S::KEYS.iter().map(|key| Input::Setting(self.file.clone(), key.name()));
        self.output.entry(self.file.clone()).or_default().inputs.extend(inputs);
        let source = RefCell::new(&mut *self.source);
        SettingValues::read(&|key| source.borrow_mut().setting(&self.file, key))
    }

    /// Loads another asset to make this one from.
    pub fn consume<T: Kind>(&mut self, key: impl AsKey<T>) -> Result<Arc<T>> {
        self.consume_with(key.descriptor(), true)
    }

    /// A kind's own cooked form only names the assets that it holds, so it is made without them.
    pub(super) fn consume_with<T: Kind>(&mut self, key: &str, with_held: bool) -> Result<Arc<T>> {
        let inputs = &mut self.output.entry(self.file.clone()).or_default().inputs;
        let value = self.source.consume(&Key::<T>::from(key).into(), with_held, inputs)?;
        Ok(value.downcast().expect("a key gives a value of its kind"))
    }

    /// Where large results belong. A build counts this against its bound on memory.
    pub fn pool(&self) -> &Pool {
        self.source.pool()
    }

    /// Reports a fault that does not fail the step, as [a loader does](crate::Context::warn).
    pub fn warn(&mut self, warning: Error) {
        self.cooked().warnings.push((warning, None));
    }

    /// The same, naming the sort of finding that a build's or a batch's step reports it as. That
    /// is spelt as in the setting `allow`.
    pub fn warn_as(&mut self, sort: &'static str, warning: Error) {
        self.cooked().warnings.push((warning, Some(sort)));
    }

    /// Has a build ship the file beside its cooked form.
    pub fn keep_source(&mut self) {
        self.cooked().keeps_source = true;
    }

    pub(crate) fn cooked(&mut self) -> &mut CookedFile {
        self.output.entry(self.file.clone()).or_default()
    }
}

/// A [`CookContext`] in a build, which can also store cooked forms.
pub struct BuildContext<'a> {
    pub(crate) context: CookContext<'a>,
    pub(crate) pipelines: &'a Pipelines,
    pub(crate) settings: &'a Settings,
    pub(crate) uses: &'a dyn Fn(&Path) -> Uses,
}

impl BuildContext<'_> {
    /// A context for another descriptor of the same file, such as one with more flags.
    pub fn for_descriptor(&mut self, descriptor: &str) -> BuildContext<'_> {
        let CookContext { source, output, file, target, .. } = &mut self.context;
        let (file, descriptor) = (file.clone(), descriptor.to_owned());
        let context = CookContext { source: *source, output, file, descriptor, target: *target };
        BuildContext { context, ..*self }
    }

    /// A context for another file of the batch, or for a new file.
    pub fn for_file(&mut self, file: &Path) -> BuildContext<'_> {
        let mut other = self.for_descriptor(file.as_str());
        (other.context.file, other.context.target) = (file.clone(), None);
        other
    }

    /// Runs `cook` for each of several *targets*, such as the sorts of GPU that a game ships to.
    /// A load reads only the forms of the [one that it accepts](Cook::accepts_target). A form that
    /// comes out the same for all of them is stored once. It returns whether every run gave true.
    pub fn for_each_target(
        &mut self,
        targets: &[&'static str],
        mut cook: impl FnMut(&mut BuildContext<'_>) -> LoadResult<bool>,
    ) -> LoadResult<bool> {
        let (descriptor, mut is_stored) = (self.descriptor.clone(), true);
        for &target in targets {
            let mut context = self.for_descriptor(&descriptor);
            context.context.target = Some(target);
            is_stored &= cook(&mut context)?;
        }
        Variant::merge_equal(&mut self.cooked().variants, targets.len());
        Ok(is_stored)
    }

    /// How the project asks for its file.
    pub fn uses(&self) -> Uses {
        (self.uses)(&self.file)
    }

    /// Loads another asset that only guides a choice, such as that of a format. A change to it cooks
    /// this file again. Unlike after [`consume`](CookContext::consume), the cooked form stays right
    /// if a mod replaces that asset, so the source need not ship.
    pub fn consult<T: Kind>(&mut self, key: impl AsKey<T>) -> Result<Arc<T>> {
        let known = self.cooked().inputs.len();
        let asset = self.consume(key);
        let cooked = self.cooked();
        cooked.consulted.extend(cooked.inputs.drain(known..));
        asset
    }

    /// Runs those of the kind's build steps whose [order](super::CookStep::ORDER) is in a range.
    pub fn run_steps<T: Kind>(&mut self, asset: T, orders: impl RangeBounds<i32>) -> LoadResult<T> {
        self.pipelines.run_build_steps(asset, orders, &mut self.context)
    }

    /// The orders of a kind's build steps, to run them in turn with another kind's.
    pub fn step_orders<T: Kind>(&self) -> BTreeSet<i32> {
        self.pipelines.build_step_orders::<T>().collect()
    }

    /// Stores an asset, as it is, as the cooked form of its descriptor. Returns false if the asset
    /// [gives none](Cook::cook).
    pub fn store<T: Cook>(&mut self, asset: &T) -> LoadResult<bool> {
        asset.report(self);
        let file = self.file.clone();
        let mut cooking = Cooking::new(&file, self.settings, &self.uses());
        let payload = asset.cook(&mut cooking)?.map(|it| Payload::new(it, cooking.parts.take()));
        let compact = if payload.is_some() { asset.cook_compactly(&mut cooking)? } else { None };
        let compact = compact.map(|it| Payload::new(it, cooking.parts.take()));
        let inputs = cooking.keys_read.iter().map(|key| Input::Setting(file.clone(), key));
        self.cooked().inputs.extend(inputs);
        let Some(payload) = payload else { return Ok(false) };
        let cooked = self.cooked();
        cooked.is_lossy |= cooking.is_lossy;
        cooked.is_self_contained |= cooking.is_self_contained;
        for (name, fact) in cooking.facts.iter() {
            cooked.facts.set(name.to_owned(), fact.clone());
        }
        self.add_variant::<T>(payload, compact, cooking.benefit);
        Ok(true)
    }

    /// Stores bytes that [`Cook::from_cooked`] reads, as the cooked form of its descriptor.
    pub fn store_bytes<T: Cook>(&mut self, payload: Vec<u8>) {
        self.add_variant::<T>(Payload::new(payload, None), None, Benefit::Content);
    }

    /// Records that what is stored needs another file, which a pack then puts near this one.
    pub fn refer_to(&mut self, file: &Path) {
        self.cooked().references.push(file.clone());
    }

    fn add_variant<T: Cook>(
        &mut self,
        payload: Payload,
        compact: Option<Payload>,
        benefit: Benefit,
    ) {
        let steps = self.pipelines.recorded_steps::<T>();
        let variant = Variant::new::<T>(self, payload, compact, benefit, steps);
        let cooked = self.cooked();
        cooked.variants.push(variant);
        cooked.replaces_source |= T::REPLACES_SOURCE;
    }
}

impl<'a> Deref for BuildContext<'a> {
    type Target = CookContext<'a>;

    fn deref(&self) -> &Self::Target {
        &self.context
    }
}

impl DerefMut for BuildContext<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.context
    }
}

impl fmt::Debug for CookContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CookContext").field(&self.descriptor).finish()
    }
}

impl fmt::Debug for BuildContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.context.fmt(f)
    }
}
