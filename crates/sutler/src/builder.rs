//! Sets up a manager.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sutler_core::Config;

use crate::cook::CookOnDemand;
use crate::settings::GpuFamily;
use crate::vfs::{self, Library, Tree, WatchMode};
use crate::{
    Assets, BatchStep, Buildable, Clock, Context, Cook, CookStep, Error, ErrorKind, ImportSettings,
    Kind, LoadResult, Manager, Next, Pool, Registry, Result, Strategy,
};

/// Each comes after those whose kinds it adds formats to.
pub(crate) const BUILT_IN: [fn(&mut Registry); 7] = [
    sutler_data::register,
    sutler_image::register,
    sutler_audio::register,
    sutler_2d::register,
    sutler_scene::register,
    sutler_font::register,
    crate::settings::register,
];

type Mounting = Box<dyn FnOnce(&Tree) -> vfs::Result<()> + Send>;

/// The settings, libraries and loaders of a manager to be. See [`Assets::builder`].
#[must_use]
pub struct Builder {
    tree: Option<Tree>,
    mounts: Vec<Mounting>,
    size_limit: Option<u64>,
    device_formats: Option<Vec<GpuFamily>>,
    config: Config,
    registry: Registry,
}

impl Builder {
    /// A builder that knows no kinds, not even the built-in ones.
    pub fn empty() -> Self {
        let (config, registry) = Default::default();
        Self {
            tree: None,
            mounts: Vec::new(),
            size_limit: None,
            device_formats: None,
            config,
            registry,
        }
    }

    /// Adds all the kinds, formats and cook steps of a crate, through its `register` function.
    pub fn plugin(mut self, register: impl FnOnce(&mut Registry)) -> Self {
        register(&mut self.registry);
        self
    }

    /// Loads from this tree, with its layers, mods and keys, and mounts any further sources in it.
    /// The tree's [pool](Tree::with_pool) sets the [size limit](Self::size_limit).
    pub fn tree(mut self, tree: Tree) -> Self {
        self.tree = Some(tree);
        self
    }

    /// Loads from this tree in place of the tree, the sources and the size limit that were set so
    /// far. It is for a tool that is given a game's builder, and wants only its kinds.
    pub fn replace_tree(self, tree: Tree) -> Self {
        Self { tree: Some(tree), mounts: Vec::new(), size_limit: None, ..self }
    }

    /// Mounts a folder, pack, database or zip. The higher version of a file wins, and then the later
    /// mount.
    pub fn source(mut self, source: impl Into<PathBuf>) -> Self {
        let source = source.into();
        self.mounts.push(Box::new(|tree| tree.mount_source(source).map(drop)));
        self
    }

    /// Mounts any library, such as a [`View`](vfs::View) or one that was [opened](vfs::OpenOptions)
    /// with keys.
    pub fn mount(mut self, library: impl Library) -> Self {
        self.mounts
            .push(Box::new(|tree| tree.mount_with(library, vfs::Placement::new()).map(drop)));
        self
    }

    /// The number of workers. The default is one for each core but the game's, from 1 to 32.
    ///
    /// With none, which is the default in a browser, loads run only inside [`Assets::update`], a
    /// blocking load or an `.await`.
    pub fn threads(mut self, threads: usize) -> Self {
        self.config.threads = threads;
        self
    }

    /// How long one [`Assets::update`] goes on starting callbacks and, with no workers, loads.
    /// The default is 2 ms. Whatever it is, each call makes some progress.
    pub fn time_slice(mut self, time_slice: Duration) -> Self {
        self.config.time_slice = time_slice;
        self
    }

    /// The most bytes that one file or one decoded asset may take. The default is 2 GiB. A
    /// [tree](Self::tree) has its own, and another one here is an error.
    pub fn size_limit(mut self, bytes: u64) -> Self {
        self.size_limit = Some(bytes);
        self
    }

    /// The bytes that assets may take, with their bookkeeping and the pool's slack. Released assets
    /// are evicted to stay inside it, and held ones never. By default there is no budget.
    pub fn budget(mut self, bytes: u64) -> Self {
        self.config.budget = Some(bytes);
        self
    }

    /// A budget for the [sizes](Kind::memory_size) of the assets of one kind, within the manager's.
    pub fn kind_budget<T: Kind>(mut self, bytes: u64) -> Self {
        self.config.set_kind_budget::<T>(bytes);
        self
    }

    /// What decides which released assets stay. The default is [`Adaptive`](crate::Adaptive).
    pub fn strategy(mut self, strategy: impl Strategy) -> Self {
        self.config.set_strategy(strategy);
        self
    }

    /// The time that expiry and traces go by, in place of the system's.
    pub fn clock(mut self, clock: impl Clock) -> Self {
        self.config.clock = Some(Box::new(clock));
        self
    }

    /// Whether to reload assets when their files change. They load in the background, and appear
    /// in [`Assets::update`]. Watching a folder needs the `watch` feature. Mounts, unmounts
    /// and commits by this program reload assets in any case.
    pub fn watch(mut self, watch: bool) -> Self {
        self.config.watch = watch.then_some(self.config.watch.unwrap_or_default());
        self
    }

    /// [Watches](Self::watch) by looking at every file with this pause in between. It is for
    /// network drives, where the system does not hear what other machines do.
    pub fn poll_every(mut self, pause: Duration) -> Self {
        self.config.watch = Some(WatchMode::Poll(pause));
        self
    }

    /// Chooses a profile of the import settings, in place of the one that `sutler.toml` names.
    ///
    /// From a folder, what only a build does, such as block compression, needs
    /// [`cook_on_demand`](Self::cook_on_demand). Without that the first such load logs a warning.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.config.profile = Some(name.into());
        self
    }

    /// While a [profile](Self::profile) is chosen, loads the files of folders in the cooked forms
    /// that a build would ship. The workers cook what the build's cache lacks. Pass
    /// `sutler_build::FolderCooker::new()`.
    pub fn cook_on_demand(mut self, cooker: impl CookOnDemand) -> Self {
        self.config.cooker = Some(Arc::new(cooker));
        self
    }

    /// Loads the files of folders from their sources, whatever the profile, and with no warning.
    /// It undoes [`cook_on_demand`](Self::cook_on_demand).
    pub fn sources_only(mut self) -> Self {
        (self.config.cooker, self.config.expects_sources) = (None, true);
        self
    }

    /// Leaves what loaders [warn of](Context::warn) out of the log. It is for a tool that loads files
    /// which the user has not asked about, or that reports [`Info::warnings`](crate::Info::warnings).
    pub fn quiet(mut self) -> Self {
        self.config.is_quiet = true;
        self
    }

    /// Says which block formats the GPU takes, as [`Assets::set_device_formats`] does.
    pub fn device_formats(mut self, families: &[GpuFamily]) -> Self {
        self.device_formats = Some(families.into());
        self
    }

    /// Has `sutler.toml` accept and check the keys of `S`, which loaders read through
    /// [`Context::settings`].
    pub fn settings<S: ImportSettings>(mut self) -> Self {
        self.registry.settings::<S>();
        self
    }

    /// Has `T` load from its cooked form wherever a pack has one that is up to date, in front of
    /// its formats; and has a build with this manager cook it.
    pub fn cooked<T: Cook>(mut self) -> Self {
        self.registry.cooked::<T>();
        self
    }

    /// Runs a [step](CookStep) on every asset of its kind that is made from its source. Register it
    /// in the game and in its build, and the folder and the packs give the same assets.
    pub fn step(self, step: impl CookStep) -> Self {
        self.plugin(|registry| _ = registry.step(step))
    }

    /// Has a build run a [step](CookStep) on every asset of its kind that it cooks. A game does not.
    pub fn build_step(self, step: impl CookStep<Asset: Buildable>) -> Self {
        self.plugin(|registry| _ = registry.build_step(step))
    }

    /// Has a build run a [step](BatchStep) on many files at once.
    pub fn batch_step(self, step: impl BatchStep) -> Self {
        self.plugin(|registry| _ = registry.batch_step(step))
    }

    /// Makes kind `T` known to globs and tools, as the default for its
    /// [extensions](Kind::EXTENSIONS). Loading by key needs no registration.
    pub fn kind<T: Kind>(mut self) -> Self {
        self.registry.kind::<T>();
        self
    }

    /// Loads `T` from files with these extensions, and from their parts (`file.ext#part`).
    /// Every kind that is made from `T` then reads the format too.
    ///
    /// ```
    /// # use sutler::{Assets, Bytes, vfs::Memory};
    /// # let files = Memory::new("game");
    /// # files.insert("secret.rev", "cba")?;
    /// let assets = Assets::builder()
    ///     .mount(files)
    ///     .format(&["rev"], |context| {
    ///         let reversed: Vec<u8> = context.read()?.iter().rev().copied().collect();
    ///         Ok(Bytes::new(reversed))
    ///     })
    ///     .build()?;
    /// assert_eq!(&assets.load::<Bytes>("secret.rev")?.read()[..], b"abc");
    /// # Ok::<(), sutler::Error>(())
    /// ```
    pub fn format<T: Kind>(
        mut self,
        extensions: &[&str],
        load: impl Fn(&mut Context<'_>) -> LoadResult<T> + Send + Sync + 'static,
    ) -> Self {
        self.registry.format(extensions, load);
        self
    }

    /// Adds an image format. It is found by a file's content, so unlike a [`format`](Self::format)
    /// it also serves images that are embedded in other files.
    #[cfg(feature = "bitmap")]
    pub fn image_format(mut self, format: crate::ImageFormat) -> Self {
        format.register(&mut self.registry);
        self
    }

    /// Makes `T` with no file, for bodies such as `checker:64`. The loader is given what follows
    /// the colon.
    pub fn procedural<T: Kind>(
        mut self,
        name: &str,
        make: impl Fn(&mut Context<'_>, &str) -> LoadResult<T> + Send + Sync + 'static,
    ) -> Self {
        self.registry.procedural(name, make);
        self
    }

    /// Puts a loader in front of all those for `T` so far. It can call the next and change the
    /// result, or look at the flags or the content and make the asset itself.
    ///
    /// ```
    /// # use sutler::{Assets, Bytes, vfs::Memory};
    /// # let files = Memory::new("game");
    /// # files.insert("name.bin", "tux")?;
    /// let assets = Assets::builder()
    ///     .mount(files)
    ///     .wrap::<Bytes>(|context, next| {
    ///         let bytes = next.load(context)?;
    ///         let shout = context.flag("Shout").is_some();
    ///         Ok(if shout { Bytes::new(bytes.to_ascii_uppercase()) } else { bytes })
    ///     })
    ///     .build()?;
    /// assert_eq!(&assets.load::<Bytes>("name.bin{Shout}")?.read()[..], b"TUX");
    /// # Ok::<(), sutler::Error>(())
    /// ```
    pub fn wrap<T: Kind>(
        mut self,
        load: impl Fn(&mut Context<'_>, Next<'_, T>) -> LoadResult<T> + Send + Sync + 'static,
    ) -> Self {
        self.registry.wrap(load);
        self
    }

    /// Opens the sources, reads any `sutler.toml` and starts the workers.
    pub fn build(mut self) -> Result<Assets> {
        let pool = self.size_limit.map(Pool::with_limit);
        let tree = match (self.tree, pool) {
            (Some(tree), Some(pool)) if tree.pool().limit() != pool.limit() => {
                let error = Error::new(ErrorKind::Refused, "the tree has a size limit of its own");
                return Err(error.with_remedy("make it with Tree::with_pool(Pool::with_limit(…))"));
            }
            (Some(tree), _) => tree,
            (None, pool) => Tree::with_pool(pool.unwrap_or_default()),
        };
        for mount in self.mounts {
            mount(&tree)?;
        }
        self.config.tree = tree;
        let assets = Assets::from(Manager::start(self.config, self.registry)?);
        if let Some(families) = self.device_formats {
            assets.set_device_formats(&families)?;
        }
        Ok(assets)
    }
}

impl Default for Builder {
    fn default() -> Self {
        BUILT_IN.into_iter().fold(Self::empty(), Self::plugin)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("threads", &self.config.threads).finish_non_exhaustive()
    }
}
