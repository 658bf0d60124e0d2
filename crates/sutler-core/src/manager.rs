//! The manager as a game sees it.

use std::fmt;
use std::sync::{Arc, Mutex, TryLockError};

use sutler_vfs::{Change, Path, Tree, Watch, WatchMode};

use crate::cache::descriptor::{Descriptor, first_files};
use crate::cache::{AnyKey, Flag, KindVtable, Relation, Slot, Status};
use crate::config::Config;
use crate::diagnostics::Stats;
use crate::error::{Error, ErrorKind, Result};
use crate::events::{CancelHandle, Event};
use crate::eviction::{Mode, Strategy};
use crate::group::{Group, Selection, Warming};
use crate::plugin::{
    AnyAsset, AnyKind, AsKey, Asset, Info, Key, Kind, Reason, Registry, measure, vtable,
};
use crate::prefetch::{Planner, Recorder, Trace};
use crate::priority::Priority;
use crate::request::{AnyRequest, Request};
use crate::runtime::{Runtime, reloads, run, unload};
use crate::scheduler::Target;
use crate::settings::Settings;
use crate::sync::thread::JoinHandle;
use crate::sync::unpoisoned;

/// A manager: it finds, loads and shares assets. One descriptor gives one object.
///
/// | To load | Call |
/// |---|---|
/// | now, blocking | [`load`](Self::load) |
/// | in the background | [`request`](Self::request), [`group`](Self::group) |
/// | in async code | `request(…).await` |
/// | by asking every frame | [`get`](Self::get) |
///
/// Clones share the manager, and any thread can use one. Dropping the last fails the loads in
/// flight with [`ErrorKind::ShutDown`] and waits for running loaders to return. Held assets stay
/// valid.
#[derive(Clone)]
pub struct Manager(pub(crate) Arc<Owner>);

pub(crate) struct Owner {
    runtime: Arc<Runtime>,
    /// The workers, and then the thread that the first [`Manager::prefetch`] starts.
    threads: Mutex<Vec<JoinHandle<()>>>,
    watch: Option<Watch>,
    /// Held during `update()`, so that events arrive in order.
    updating: Mutex<()>,
}

impl Manager {
    /// Reads any `sutler.toml` and starts the workers. A game calls `sutler::Assets::builder`, which
    /// registers the built-in kinds.
    pub fn start(config: Config, registry: Registry) -> Result<Self> {
        let mode = config.watch.unwrap_or(WatchMode::Edits);
        let runtime = Runtime::new(config, registry)?;
        let watched = Arc::downgrade(&runtime);
        let report = move |changes| {
            if let Some(runtime) = watched.upgrade() {
                reloads::notice(&runtime, changes);
            }
        };
        let watch = Some(runtime.env.tree.watch(mode, report)?);
        let owner = Owner { runtime, threads: Mutex::default(), watch, updating: Mutex::default() };
        for number in 1..=owner.runtime.threads {
            let thread = run::spawn(&owner.runtime, format!("sutler-{number}"), run::worker_step)?;
            unpoisoned(owner.threads.lock()).push(thread);
        }
        Ok(Self(Arc::new(owner)))
    }

    #[inline]
    pub(crate) fn runtime(&self) -> &Arc<Runtime> {
        &self.0.runtime
    }

    /// Loads an asset and blocks until it is ready.
    ///
    /// The load and its dependencies go ahead of all others, and this thread works on them and on
    /// nothing else. It needs no [`update`](Self::update).
    #[inline]
    #[track_caller]
    pub fn load<T: Kind>(&self, key: impl AsKey<T>) -> Result<Asset<T>> {
        let (slot, before) = self.runtime().request(key.descriptor());
        if !before.is_loaded() {
            self.runtime().block_on(Target::Slot(&slot.slot()))?;
        }
        Ok(Asset::new(slot))
    }

    /// Starts loading an asset in the background. This does no I/O.
    pub fn request<T: Kind>(&self, key: impl AsKey<T>, priority: Priority) -> Request<T> {
        Request::new(self.runtime().request(key.descriptor()).0, priority)
    }

    /// As [`load`](Self::load), for a kind that is known only at run time.
    #[track_caller]
    pub fn load_any(&self, key: &AnyKey) -> Result<AnyAsset> {
        let (slot, before) = self.runtime().request_any(key);
        if !before.is_loaded() {
            self.runtime().block_on(Target::Slot(&slot))?;
        }
        Ok(AnyAsset(slot))
    }

    /// As [`request`](Self::request), for a kind that is known only at run time.
    pub fn request_any(&self, key: &AnyKey, priority: Priority) -> AnyRequest {
        AnyRequest::new(self.runtime().request_any(key).0, priority)
    }

    /// The asset if it is ready, for calling every frame.
    ///
    /// If it is not, it starts loading at [`Priority::NORMAL`]. If it fails, that is logged once
    /// and this stays `None`. The asset counts as held until 8 to 16 [updates](Self::update) have
    /// gone by without this call, so no budget evicts what is drawn every frame.
    #[inline]
    pub fn get<T: Kind>(&self, key: impl AsKey<T>) -> Option<Asset<T>> {
        let (slot, before) = self.runtime().cache.acquire(vtable::<T>(), key.descriptor());
        if !before.has(Flag::Requested) {
            self.runtime().lease(&slot.slot(), before);
        }
        before.is_loaded().then(|| Asset::new(slot))
    }

    /// Starts loading a glob's files, a list of keys or any [`Selection`]. This does no I/O.
    pub fn group(&self, selection: impl Into<Selection>) -> Group {
        Group::new(self.runtime(), selection.into(), Priority::NORMAL)
    }

    /// Puts an asset made in code under a descriptor, where anything can then ask for it.
    ///
    /// It replaces a value, a failure or a load in flight, and every holder sees it. Nothing could
    /// load it again, so budgets and [`clean_up`](Self::clean_up) leave it; [`unload`](Self::unload)
    /// frees it. What was made from it, or failed for lack of it, is reloaded in the background.
    pub fn insert<T: Kind>(&self, key: impl AsKey<T>, value: T) -> Result<Asset<T>> {
        let text = key.descriptor();
        let fault = match Descriptor::parse(text) {
            Ok(descriptor) => descriptor.body.is_empty().then(|| "the key is empty".to_owned()),
            Err(cause) => Some(format!("malformed descriptor: {cause}")),
        };
        if let Some(cause) = fault {
            let cause = format!("cannot insert \"{text}\": {cause}");
            return Err(Error::new(ErrorKind::BadDescriptor, cause));
        }
        let (value, is_size_known) = measure(value);
        let (slot, _) = self.runtime().cache.acquire(vtable::<T>(), text);
        let mut guard = self.runtime().lock();
        guard.insert(&slot.slot(), value);
        if !is_size_known {
            guard.warn_of_size(&**slot);
        }
        drop(guard);
        Ok(Asset::new(slot))
    }

    /// Swaps reloads in, evicts, runs observers and callbacks and, with no workers, loads. Call it
    /// once a frame.
    ///
    /// It starts nothing new after the [time slice](Config::time_slice); the rest waits for the
    /// next call. A call during another one does nothing.
    pub fn update(&self) {
        let updating = self.0.updating.try_lock();
        if !matches!(updating, Err(TryLockError::WouldBlock)) {
            self.runtime().update();
        }
    }

    /// Calls `observer` in [`update`](Self::update) with every [`Event`] from now on, in
    /// order. Events wait in memory until then; once 4,096 do, an asset that keeps going between
    /// `Loaded` and `Cached` gets one event for its net change.
    pub fn observe(&self, observer: impl FnMut(&Event) + Send + 'static) -> CancelHandle {
        let runtime = &**self.runtime();
        runtime.observers.add(runtime, &runtime.cache, observer)
    }

    /// Where an asset stands, without loading it.
    pub fn status<T: Kind>(&self, key: impl AsKey<T>) -> Status {
        self.info(key).map_or(Status::Unloaded, |info| info.status())
    }

    /// All about an asset, without loading it. `None` if it is unloaded.
    pub fn info<T: Kind>(&self, key: impl AsKey<T>) -> Option<Info> {
        self.find_slot(key).map(Info::new)
    }

    /// As [`info`](Self::info), for a kind that is known only at run time.
    pub fn find(&self, key: &AnyKey) -> Option<Info> {
        self.runtime().cache.find_key(key).map(Info::new)
    }

    /// Every asset that is in memory, in flight or failed, oldest first.
    pub fn list(&self) -> Vec<Info> {
        self.runtime().cache.select(|_| true).into_iter().map(Info::new).collect()
    }

    /// Forgets an asset's failure, and those of the dependencies that caused it. It loads again:
    /// at once if a request holds it, or else when it is next asked for.
    /// Returns whether it had failed.
    pub fn retry<T: Kind>(&self, key: impl AsKey<T>) -> bool {
        self.find_slot(key).is_some_and(|slot| self.runtime().lock().retry(&slot))
    }

    /// [Retries](Self::retry) every failed asset, and returns how many there were.
    pub fn retry_all(&self) -> usize {
        let failed = self.runtime().cache.select(|slot| slot.status() == Status::Failed);
        let mut guard = self.runtime().lock();
        for slot in &failed {
            guard.retry(slot);
        }
        failed.len()
    }

    /// The merged tree of files that it loads from. Mount and unmount here while the game runs, and
    /// the assets whose files that changes reload.
    pub fn tree(&self) -> &Tree {
        &self.runtime().env.tree
    }

    /// The names of the [registered](Registry::kind) kinds.
    pub fn kinds(&self) -> impl Iterator<Item = &'static str> {
        self.runtime().env.registry.kinds().iter().map(|kind| kind.name)
    }

    /// The registered kind of this name, in any letter case.
    pub fn kind_named(&self, name: &str) -> Option<AnyKind> {
        let mut kinds = self.runtime().env.registry.kinds().iter().copied();
        kinds.rfind(|kind| kind.name.eq_ignore_ascii_case(name.trim_ascii())).map(AnyKind)
    }

    /// The kind that a rule of `settings` or its extension gives a file. One that does not ship has none.
    pub fn kind_of(&self, file: &Path, settings: &Settings) -> Option<AnyKind> {
        self.runtime().env.registry.kind_of(file, settings).map(AnyKind)
    }

    /// A key for a tool that has only strings: of the named kind or, with none, of the kind that
    /// a rule or the descriptor's extension says. `None` if there is no such kind.
    pub fn any_key(&self, descriptor: &str, kind: Option<&str>) -> Option<AnyKey> {
        let kind = match kind {
            Some(name) => self.kind_named(name)?,
            None => {
                let settings = self.settings();
                first_files(descriptor)
                    .find_map(|file| self.kind_of(&Path::new(file).ok()?, &settings))?
            }
        };
        Some(kind.key(descriptor))
    }

    /// Changes the [budget](crate::Config::budget), or lifts it, and evicts what no longer fits.
    pub fn set_budget(&self, bytes: impl Into<Option<u64>>) {
        self.limit(None, bytes.into());
    }

    /// Changes [one kind's budget](crate::Config::set_kind_budget), or lifts it.
    pub fn set_kind_budget<T: Kind>(&self, bytes: impl Into<Option<u64>>) {
        self.set_any_kind_budget(AnyKind::of::<T>(), bytes);
    }

    /// As [`set_kind_budget`](Self::set_kind_budget), for a kind that is known only at run time.
    pub fn set_any_kind_budget(&self, kind: AnyKind, bytes: impl Into<Option<u64>>) {
        self.limit(Some(kind.0), bytes.into());
    }

    /// Changes the strategy. The new one rates every cached asset, in their order of release.
    pub fn set_strategy(&self, strategy: impl Strategy) {
        self.runtime().lock().diagnostics.set_strategy(std::any::type_name_of_val(&strategy));
        self.runtime().evictor.rate_again(&**self.runtime(), Some(Box::new(strategy)));
    }

    /// Has the strategy rate every cached asset again: for one that goes by what changes, such as
    /// the player's position. The work goes by the number of them, so do not call it every frame.
    pub fn rate_again(&self) {
        self.runtime().evictor.rate_again(&**self.runtime(), None);
    }

    /// Holds an asset until it is [unpinned](Self::unpin), and starts its load if need be.
    pub fn pin<T: Kind>(&self, key: impl AsKey<T>) {
        let (slot, _) = self.runtime().request::<T>(key.descriptor());
        self.runtime().lock().pin(&slot.slot());
    }

    /// Undoes any number of [pins](Self::pin), and says whether there was one.
    pub fn unpin<T: Kind>(&self, key: impl AsKey<T>) -> bool {
        self.find_slot(key).is_some_and(|slot| self.runtime().lock().unpin(&slot))
    }

    /// Frees one asset, or forgets its failure, and says whether it did. A held asset is left.
    pub fn unload<T: Kind>(&self, key: impl AsKey<T>) -> bool {
        self.find_slot(key).is_some_and(|slot| unload::one(self.runtime(), &slot))
    }

    /// Frees every cached asset, then those that only they held, and returns how many. It also
    /// forgets the failures that no request holds. A worker does the actual freeing, except of the
    /// assets that hold others.
    pub fn clean_up(&self) -> usize {
        unload::clean_up(self.runtime())
    }

    /// Call this on the system's low-memory warning. It frees every cached asset, whatever the
    /// strategy, and has given the memory back when it returns how many. Learned prefetch rests
    /// for a minute.
    pub fn low_memory(&self) -> usize {
        unload::low_memory(self.runtime())
    }

    /// What the manager holds and has done. This is cheap enough for every frame.
    pub fn stats(&self) -> Stats {
        self.runtime().stats()
    }

    /// All that keeps an asset in memory: nothing if it is not there. This looks at every asset,
    /// so it is for tools.
    pub fn why<T: Kind>(&self, key: impl AsKey<T>) -> Vec<Reason> {
        self.info(key).map(|asset| asset.why()).unwrap_or_default()
    }

    /// Loads a key, a glob's files or any [`Selection`] at [`Priority::LOW`](crate::Priority::LOW),
    /// without holding them. They stay as cached assets do.
    pub fn warm(&self, selection: impl Into<Selection>) -> Warming {
        Warming::new(self.runtime(), selection.into())
    }

    /// Starts writing down what the game holds, asks for and releases, in place of any recording so far.
    pub fn start_recording(&self) {
        let runtime = self.runtime();
        let recorder = Recorder::new(runtime.now());
        runtime.configure_prefetcher(|prefetcher| prefetcher.set_recorder(Some(recorder)));
        let loaded = runtime.cache.select(|slot| slot.state.get().is_loaded());
        // All are described first, so that the recorder knows which references are other assets'.
        for slot in &loaded {
            runtime.lock().prefetcher.describe(slot);
        }
        for slot in &loaded {
            runtime.lock().prefetcher.record_if_held(slot);
        }
    }

    /// Ends the recording, and returns it as one playthrough. With none, the trace is empty.
    pub fn stop_recording(&self) -> Trace {
        let recorder = self.runtime().configure_prefetcher(|it| it.set_recorder(None));
        recorder.map(Recorder::finish).unwrap_or_default()
    }

    /// From now on, loads what usually comes next in `trace`, and what the assets in use
    /// [name](crate::Context::refer_to). An empty trace gives the second alone.
    ///
    /// A prefetch is made only while nothing else loads, on a thread of its own, and evicts only
    /// what is less likely to be used. One that fails, as for a file since removed, is dropped
    /// without a word. The error is that the thread could not be started.
    pub fn prefetch(&self, trace: &Trace) -> Result<()> {
        let (runtime, planner) = (self.runtime(), Planner::new(trace));
        let mut threads = unpoisoned(self.0.threads.lock());
        if runtime.threads > 0 && threads.len() == runtime.threads {
            threads.push(run::spawn(runtime, "sutler-prefetch".into(), run::prefetch_step)?);
        }
        drop(threads);
        *unpoisoned(runtime.planner.lock()) = planner;
        let refers =
            |it: &Slot| it.status() == Status::Loaded && it.record().has_any(Relation::Refers);
        let referrers = runtime.cache.select(refers);
        runtime.configure_prefetcher(|prefetcher| prefetcher.start(&referrers));
        Ok(())
    }

    /// Loads an asset again for every holder, with all that is made from it, and blocks until
    /// they are swapped in. If it fails, it keeps its old value. To reload for one holder, see
    /// [`Asset::reload_alone`].
    #[track_caller]
    pub fn reload<T: Kind>(&self, key: impl AsKey<T>) -> Result<Asset<T>> {
        let (slot, _) = self.runtime().cache.acquire(vtable::<T>(), key.descriptor());
        reloads::one(self.runtime(), &slot.slot())?;
        Ok(Asset::new(slot))
    }

    /// Reads every file that the assets in memory depend on, reloads what has changed, and
    /// returns how many files had. It blocks until the new values are swapped in.
    #[track_caller]
    pub fn reload_changed(&self) -> usize {
        reloads::changed(self.runtime())
    }

    /// The import settings: those of the tree's `sutler.toml`, with the game's own on top.
    pub fn settings(&self) -> Arc<Settings> {
        self.runtime().env.settings()
    }

    /// Sets an import setting for the files that a glob selects, over any rule. The loaded assets
    /// that it changes are reloaded, and appear in [`update`](Self::update). The value `default`
    /// leaves it to the project.
    pub fn set_setting(&self, files: &str, key: &str, value: &str) -> Result<()> {
        self.set(Some(files), key, value)
    }

    /// [Sets](Self::set_setting) it for every file that has none of its own.
    pub fn set_project_setting(&self, key: &str, value: &str) -> Result<()> {
        self.set(None, key, value)
    }

    fn set(&self, files: Option<&str>, key: &str, value: &str) -> Result<()> {
        self.runtime().env.live_settings.set(files, key, value)?;
        reloads::queue(self.runtime(), vec![Change::File(Path::new(Settings::FILE)?)]);
        Ok(())
    }

    /// The files that ship and load as a `T`, in order of their paths: for an editor's picker.
    /// A file that a rule gives a kind is listed as that alone. This lists the whole tree.
    pub fn keys<T: Kind>(&self) -> Result<Vec<Key<T>>> {
        let (runtime, mut paths) = (self.runtime(), Vec::new());
        let settings = runtime.env.settings();
        for file in runtime.env.tree.files() {
            let (path, _) = file?.into_parts();
            if runtime.env.registry.is_listed_as(&path, vtable::<T>(), &settings) {
                paths.push(path);
            }
        }
        paths.sort();
        Ok(paths.iter().map(|path| path.as_str().into()).collect())
    }

    fn limit(&self, kind: Option<&'static KindVtable>, bytes: Option<u64>) {
        let runtime = &**self.runtime();
        runtime.lock().accounting.set_budget(kind, bytes);
        runtime.evictor.run(runtime, Mode::Evict);
    }

    fn find_slot<T: Kind>(&self, key: impl AsKey<T>) -> Option<Arc<Slot>> {
        self.runtime().cache.find(vtable::<T>(), key.descriptor())
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        drop(self.watch.take());
        run::shut_down(&self.runtime, std::mem::take(unpoisoned(self.threads.get_mut())));
    }
}

impl fmt::Debug for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assets").field("tree", self.tree()).finish_non_exhaustive()
    }
}

impl AsRef<Self> for Manager {
    fn as_ref(&self) -> &Self {
        self
    }
}
