//! A manager's kinds, and the loaders that stand in front of each kind's own.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use sutler_vfs::Path;
use sutler_vfs::hash::HashMap;

use super::cooking::{BatchStep, BuildHints, Buildable, Cook, CookStep, Pipelines, pipeline};
use super::deduplication::embedded;
use super::{Context, Kind, Shareable, vtable};
use crate::cache::descriptor::file_ends;
use crate::cache::{ContentId, KindVtable};
use crate::error::{Error, LoadResult, Result};
use crate::settings::{ImportSettings, Settings, SettingsSchema};

type Loader<T> = Box<dyn Fn(&mut Context<'_>, Next<'_, T>) -> LoadResult<T> + Send + Sync>;

struct Chain<T> {
    /// The last is asked first.
    loaders: Vec<Loader<T>>,
    /// The index of the loader of cooked forms and steps, which stays in front of every format.
    pipeline_at: Option<usize>,
    /// How many of the loaders stay [in front](Registry::wrap_outermost) of any later ones.
    outermost: usize,
    /// Whether a wrap was added after those.
    is_wrapped: bool,
}

impl<T> Chain<T> {
    /// The index of the next loader.
    fn end(&self) -> usize {
        self.loaders.len() - self.outermost
    }

    fn push(&mut self, loader: Loader<T>) {
        self.loaders.insert(self.end(), loader);
    }
}

/// The kinds, formats and cooked forms that a manager knows. A crate of kinds has one function
/// that adds its own. `sutler::Builder` has the same methods, with examples.
#[derive(Default)]
pub struct Registry {
    /// For each kind `T`, a `Chain<T>`.
    by_kind: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
    kinds: Vec<&'static KindVtable>,
    pub(crate) pipelines: Pipelines,
    /// The kinds that read each folded extension. The last is its default.
    by_extension: HashMap<String, Vec<&'static KindVtable>>,
    /// The cargo feature that is off, for each extension that needs one.
    missing_features: HashMap<String, &'static str>,
    /// The stand-ins for kinds that are not compiled.
    declared: Vec<&'static KindVtable>,
    /// For each type `T`, a `Vec<T>` of what was [provided](Self::provide).
    provided: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
    pub(crate) schema: SettingsSchema,
}

impl Registry {
    /// Makes kind `T` known to globs and tools, as the default for its
    /// [extensions](Kind::EXTENSIONS).
    pub fn kind<T: Kind>(&mut self) -> &mut Self {
        self.add_kind(vtable::<T>(), T::EXTENSIONS);
        self
    }

    /// Makes globs and tools take files with these extensions for `T` too. Its own loader reads them.
    pub fn file_extensions<T: Kind>(&mut self, extensions: &[&str]) -> &mut Self {
        self.add_kind(vtable::<T>(), extensions);
        self
    }

    /// Adds a value that loaders find by its type, with [`Context::provided`]. This is how a kind
    /// takes plug-ins of its own, as `Bitmap` takes image formats.
    pub fn provide<T: Send + Sync + 'static>(&mut self, value: T) -> &mut Self {
        let values =
            self.provided.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(Vec::<T>::new()));
        values.downcast_mut::<Vec<T>>().expect("stored by type").push(value);
        self
    }

    /// Has `sutler.toml` accept and check the keys of `S`.
    pub fn settings<S: ImportSettings>(&mut self) -> &mut Self {
        self.schema.add::<S>();
        self
    }

    /// The keys and built-in profiles so far.
    pub fn settings_schema(&mut self) -> &mut SettingsSchema {
        &mut self.schema
    }

    /// Has `T` load from its cooked form wherever a pack has one that is up to date, and has a
    /// build cook it.
    pub fn cooked<T: Cook>(&mut self) -> &mut Self {
        if !self.by_extension.values().flatten().any(|&kind| kind == vtable::<T>()) {
            self.kind::<T>();
        }
        self.pipelines.add_cooked::<T>();
        self.add_pipeline::<T>()
    }

    /// Runs a step on every asset of its kind that is made from its source, in a build or a game.
    pub fn step<S: CookStep>(&mut self, step: S) -> &mut Self {
        self.pipelines.add_step(step, None);
        self.settings::<S::Settings>().add_pipeline::<S::Asset>()
    }

    /// Has a build run a step on every asset of its kind that it cooks. A game does not run it.
    pub fn build_step<S: CookStep<Asset: Buildable>>(&mut self, step: S) -> &mut Self {
        self.pipelines.add_step(step, Some(S::Asset::clone));
        self.settings::<S::Settings>()
    }

    /// Has a build run a step on many files at once.
    pub fn batch_step<S: BatchStep>(&mut self, step: S) -> &mut Self {
        self.pipelines.add_batch_step(step);
        self.settings::<S::Settings>()
    }

    /// Has the parts of files (`file.ext#part`) that are of kind `T` [deduplicated](Context::deduplicate)
    /// without being made first, and has a build cook and store equal ones once. `identify` gives the
    /// content of the part that a load names, or none if that is not one of its own.
    pub fn embedded<T: Shareable>(
        &mut self,
        identify: fn(&mut Context<'_>) -> Result<Option<ContentId>>,
    ) -> &mut Self {
        if self.pipelines.identifiers::<T>().is_empty() {
            self.add_pipeline::<T>().of::<T>().push(Box::new(embedded::load));
        }
        self.pipelines.add_embedded::<T>(identify);
        self
    }

    /// What builds are told about the kind of this [name](Kind::NAME), to change.
    pub fn hints(&mut self, kind: &'static str) -> &mut BuildHints {
        Arc::make_mut(self.pipelines.hints.entry(kind).or_default())
    }

    /// Loads `T` from files with these extensions, and from their parts (`file.ext#part`).
    pub fn format<T: Kind>(
        &mut self,
        extensions: &[&str],
        load: impl Fn(&mut Context<'_>) -> LoadResult<T> + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_kind(vtable::<T>(), extensions);
        let ours: Vec<_> = extensions.iter().map(|end| Self::fold_extension(end)).collect();
        let is_ours = move |name: &str| {
            Self::extensions(&Path::fold(name)).any(|end| ours.iter().any(|our| our == end))
        };
        let loader: Loader<T> = Box::new(move |context, next| {
            let body = context.body();
            let has_part = || file_ends(body).any(|end| is_ours(&body[..end]));
            if is_ours(body) || (has_part() && !context.exists(body)) {
                load(context)
            } else {
                next.load(context)
            }
        });
        // It goes behind the cooked form, as a build may have left its source file out.
        let chain = self.of();
        chain.loaders.insert(chain.pipeline_at.unwrap_or(chain.end()), loader);
        chain.pipeline_at = chain.pipeline_at.map(|at| at + 1);
        self
    }

    /// Makes `T` with no file, for bodies such as `checker:64`. The loader is given what follows
    /// the colon.
    pub fn procedural<T: Kind>(
        &mut self,
        name: &str,
        make: impl Fn(&mut Context<'_>, &str) -> LoadResult<T> + Send + Sync + 'static,
    ) -> &mut Self {
        let name = Path::fold(name.trim_end_matches(':')).into_owned();
        let loader: Loader<T> =
            Box::new(move |context, next| match context.body().split_once(':') {
                Some((prefix, rest))
                    if Path::fold(prefix) == name && !context.exists(context.body()) =>
                {
                    make(context, rest.trim_ascii())
                }
                _ => next.load(context),
            });
        self.of().push(loader);
        self
    }

    /// Puts a loader in front of all those for `T` so far.
    pub fn wrap<T: Kind>(
        &mut self,
        load: impl Fn(&mut Context<'_>, Next<'_, T>) -> LoadResult<T> + Send + Sync + 'static,
    ) -> &mut Self {
        let chain = self.of();
        chain.push(Box::new(load));
        chain.is_wrapped |= chain.outermost > 0;
        self.pipelines.note_wrap::<T>();
        self
    }

    /// Puts a loader in front of all those for `T`, later ones too. This is for a kind's own crate,
    /// to obey a flag such as `Levels` whichever loader has made the asset.
    pub fn wrap_outermost<T: Kind>(
        &mut self,
        load: impl Fn(&mut Context<'_>, Next<'_, T>) -> LoadResult<T> + Send + Sync + 'static,
    ) -> &mut Self {
        let chain = self.of();
        chain.loaders.push(Box::new(load));
        chain.outermost += 1;
        self
    }

    /// Registers `T` in place of a kind whose cargo feature is off, so that tools still know its
    /// files. Globs pass over those, with a warning. [`register_kind!`](crate::register_kind)
    /// calls this.
    pub fn declare<T: Kind>(&mut self, feature: &'static str) -> &mut Self {
        self.declared.push(vtable::<T>());
        self.kind::<T>().declare_format(T::NAME, T::EXTENSIONS, feature)
    }

    /// Says that a registered kind would read these extensions, if a cargo feature were on.
    pub fn declare_format(
        &mut self,
        kind: &str,
        extensions: &[&str],
        feature: &'static str,
    ) -> &mut Self {
        if let Some(&kind) = self.kinds.iter().rfind(|known| known.name == kind) {
            self.add_kind(kind, extensions);
        }
        for extension in extensions {
            self.missing_features.entry(Self::fold_extension(extension)).or_insert(feature);
        }
        self
    }

    /// Whether a kind only [stands in](Self::declare) for one that is not compiled.
    pub(crate) fn is_declared(&self, kind: &'static KindVtable) -> bool {
        self.declared.contains(&kind)
    }

    /// As [`Self::missing_feature`], unless it is a whole kind that is missing: then a load of the
    /// file was as some other kind, whose own error says more.
    pub(crate) fn missing_format(&self, name: &str) -> Option<Error> {
        let is_compiled = self.readers_of(name).iter().any(|kind| !self.is_declared(kind));
        self.missing_feature(name).filter(|_| is_compiled)
    }

    /// The error for a file whose usual kind or format is not compiled.
    pub(crate) fn missing_feature(&self, name: &str) -> Option<Error> {
        let name = Path::fold(name);
        let longest = Self::extensions(&name).find(|end| self.by_extension.contains_key(*end))?;
        let cause = format!("it needs sutler's `{}` feature", self.missing_features.get(longest)?);
        Some(Error::unsupported(cause))
    }

    fn add_pipeline<T: Kind>(&mut self) -> &mut Self {
        let chain = self.of::<T>();
        if chain.pipeline_at.is_none() {
            chain.pipeline_at = Some(chain.end());
            chain.push(Box::new(pipeline::load));
        }
        self
    }

    fn add_kind(&mut self, kind: &'static KindVtable, extensions: &[&str]) {
        if !kind.is_internal && !self.kinds.contains(&kind) {
            self.kinds.push(kind);
        }
        for extension in extensions {
            self.by_extension.entry(Self::fold_extension(extension)).or_default().push(kind);
        }
    }

    fn of<T: Kind>(&mut self) -> &mut Chain<T> {
        self.add_kind(vtable::<T>(), &[]);
        let (loaders, pipeline_at, outermost, is_wrapped) = Default::default();
        let empty = || Box::new(Chain::<T> { loaders, pipeline_at, outermost, is_wrapped }) as _;
        let chain = self.by_kind.entry(TypeId::of::<T>()).or_insert_with(empty);
        chain.downcast_mut().expect("stored by type")
    }

    pub(crate) fn chain<T: Kind>(&self) -> Next<'_, T> {
        Next(self.find_chain().map_or(&[], |chain| &chain.loaders))
    }

    fn find_chain<T: Kind>(&self) -> Option<&Chain<T>> {
        self.by_kind.get(&TypeId::of::<T>())?.downcast_ref()
    }

    pub(crate) fn provided<T: 'static>(&self) -> &[T] {
        let values = self.provided.get(&TypeId::of::<T>());
        values.and_then(|values| values.downcast_ref::<Vec<T>>()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn kinds(&self) -> &[&'static KindVtable] {
        &self.kinds
    }

    /// The kind that a file loads as, unless another is asked for. One that is no asset has none.
    pub(crate) fn kind_of(&self, file: &Path, settings: &Settings) -> Option<&'static KindVtable> {
        let usual = || self.readers_of(file.name()).last().copied();
        Self::is_asset(file, settings).then(|| self.ruled_kind(file, settings).or_else(usual))?
    }

    /// Whether a list of the assets of a kind has this file.
    pub(crate) fn is_listed_as(
        &self,
        file: &Path,
        kind: &'static KindVtable,
        settings: &Settings,
    ) -> bool {
        let name = Path::fold(file.name());
        let is_own = Self::extensions(&name).any(|end| kind.extensions.contains(&end));
        // By name, as a generic kind is registered for only one type. `*.anim.xml` is not listed as XML.
        let readers = self.readers_of(file.name());
        let reads = if self.kinds.iter().any(|known| known.name == kind.name) {
            readers.iter().any(|reader| reader.name == kind.name)
        } else {
            is_own
        };
        Self::is_asset(file, settings)
            && self.ruled_kind(file, settings).map_or(reads, |ruled| ruled.name == kind.name)
    }

    /// macOS leaves `._ship.png` beside `ship.png` on other file systems; it is no image.
    pub(crate) fn is_asset(file: &Path, settings: &Settings) -> bool {
        !file.name().starts_with("._")
            && !file.as_str().eq_ignore_ascii_case(Settings::FILE)
            && settings.get(file, "ship") != Some("false")
    }

    /// The kind that a rule gives a file, by `kind` or by a key that selects one.
    fn ruled_kind(&self, file: &Path, settings: &Settings) -> Option<&'static KindVtable> {
        let named = |kinds: &[&'static KindVtable], name: &str| {
            kinds.iter().rfind(|kind| kind.name == name).copied()
        };
        let selected = self.schema.kind_selectors().find_map(|(key, kind)| {
            settings.get(file, key).and_then(|_| named(self.readers_of(file.name()), kind))
        });
        selected.or_else(|| named(&self.kinds, settings.get(file, "kind")?))
    }

    /// The usual kind of a file, if `kind` is not among those that read it.
    pub(crate) fn other_kind_of(
        &self,
        name: &str,
        kind: &'static KindVtable,
    ) -> Option<&'static KindVtable> {
        let readers = self.readers_of(name);
        // By name, as a generic kind such as `Data<T>` is registered for only one `T`.
        let is_among = kind.extensions.is_empty() || readers.iter().any(|it| it.name == kind.name);
        readers.last().copied().filter(|_| !is_among)
    }

    fn readers_of(&self, name: &str) -> &[&'static KindVtable] {
        let name = Path::fold(name);
        let longest =
            Self::extensions(&name).find_map(|extension| self.by_extension.get(extension));
        longest.map_or(&[], Vec::as_slice)
    }

    /// What follows each dot of a name, longest first: `anim.xml`, then `xml`.
    fn extensions(name: &str) -> impl Iterator<Item = &str> {
        name.match_indices('.').map(|(dot, _)| &name[dot + 1..])
    }

    fn fold_extension(extension: &str) -> String {
        Path::fold(extension).trim_start_matches(['*', '.']).to_owned()
    }
}

impl Context<'_> {
    /// Whether `T` was given a [wrap](Registry::wrap) after its [outermost](Registry::wrap_outermost)
    /// loader. A wrap may go by anything in an asset, so the loaders behind it give the whole.
    pub fn is_wrapped<T: Kind>(&self) -> bool {
        self.env.registry.find_chain::<T>().is_some_and(|chain| chain.is_wrapped)
    }

    /// Whether `T` has [steps](Registry::step), which run on what its formats give.
    pub fn has_steps<T: Kind>(&self) -> bool {
        self.env.registry.pipelines.has_steps::<T>()
    }
}

/// Registers a kind if a cargo feature of the calling crate is on, and otherwise
/// [declares](Registry::declare) it by its name and extensions. Its [Rust type](BuildHints::rust_type)
/// is taken to be in the `sutler` crate, at the path that is written here.
#[macro_export]
macro_rules! register_kind {
    ($registry:expr, $kind:ty, $name:literal, $extensions:expr, feature = $feature:literal) => {{
        struct Declared;
        impl $crate::Kind for Declared {
            const NAME: &'static str = $name;
            const EXTENSIONS: &'static [&'static str] = $extensions;

            fn load(_: &mut $crate::Context<'_>) -> $crate::LoadResult<Self> {
                let cause = concat!("it needs sutler's `", $feature, "` feature");
                Err($crate::Error::new($crate::ErrorKind::Unsupported, cause).into())
            }
        }
        #[cfg(feature = $feature)]
        {
            use $crate::Kind;
            debug_assert_eq!(
                (<$kind>::NAME, <$kind>::EXTENSIONS),
                (Declared::NAME, Declared::EXTENSIONS)
            );
            $registry.kind::<$kind>();
        }
        #[cfg(not(feature = $feature))]
        $registry.declare::<Declared>($feature);
        $registry.hints($name).rust_type = Some(concat!("::sutler::", stringify!($kind)));
    }};
}

/// The loaders behind a [wrapping](crate::Registry::wrap) one, down to the kind's own.
pub struct Next<'a, T>(&'a [Loader<T>]);

impl<T: Kind> Next<'_, T> {
    /// Loads the asset as if the wrapping loader were not there.
    pub fn load(self, context: &mut Context<'_>) -> LoadResult<T> {
        match self.0.split_last() {
            Some((loader, behind)) => loader(context, Next(behind)),
            None => T::load(context),
        }
    }
}

impl<T> fmt::Debug for Next<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}
