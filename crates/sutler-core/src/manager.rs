//! The manager as a game sees it.

mod memory;
mod prefetch;
mod reload;
mod settings;

use std::fmt;
use std::sync::{Arc, Mutex, TryLockError};

use super::cache::{Mark, Value};
use super::descriptor::Descriptor;
use super::runtime::Runtime;
use super::scheduler;
use super::sync::thread::{self, JoinHandle};
use super::sync::{Instant, unpoisoned};
use crate::plugin::kind::Class;
use crate::vfs::{Path, Tree, Watch, WatchMode};
use crate::{
    AnyAsset, AnyKey, AnyKind, AnyRequest, AsKey, Asset, CancelHandle, Config, Error, ErrorKind,
    Event, Group, Info, Kind, Priority, Registry, Request, Result, Selection, Settings, Status,
};

/// The part of a time slice that eviction may take while there are workers to finish it.
const TENDING_PART: u32 = 16;
/// Room for nested loaders and recursive parsers; only what is touched takes memory.
const WORKER_STACK: usize = 8 << 20;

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
    workers: Vec<JoinHandle<()>>,
    /// Started by the first [`Manager::prefetch`].
    guesser: Mutex<Option<JoinHandle<()>>>,
    watch: Option<Watch>,
    /// Held during `update()`, so that events arrive in order.
    updating: Mutex<()>,
}

impl Manager {
    /// Reads any `sutler.toml` and starts the workers. A game calls `sutler::Assets::builder`, which
    /// registers the built-in kinds.
    pub fn start(config: Config, registry: Registry) -> Result<Self> {
        let mode = config.watch.unwrap_or(WatchMode::Edits);
        let runtime = Arc::new(config.into_runtime(registry)?);
        let watched = Arc::downgrade(&runtime);
        let report =
            move |changes| _ = watched.upgrade().map(|runtime| runtime.notice_changes(changes));
        let watch = Some(runtime.tree.watch(mode, report)?);
        let mut owner = Owner {
            runtime,
            workers: Vec::new(),
            guesser: Mutex::default(),
            watch,
            updating: Mutex::default(),
        };
        for number in 1..=owner.runtime.threads {
            owner
                .workers
                .push(spawn(format!("sutler-{number}"), &owner.runtime, |it| scheduler::work(it))?);
        }
        Ok(Self(Arc::new(owner)))
    }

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
        let (claim, before) = self.0.runtime.ask(key.descriptor());
        if !before.is_loaded() {
            self.0.runtime.lock().block_on(&claim.slot())?;
        }
        Ok(Asset::new(claim))
    }

    /// Starts loading an asset in the background. This does no I/O.
    pub fn request<T: Kind>(&self, key: impl AsKey<T>, priority: Priority) -> Request<T> {
        Request::new(self.0.runtime.ask(key.descriptor()).0, priority)
    }

    /// As [`load`](Self::load), for a kind that is known only at run time.
    #[track_caller]
    pub fn load_any(&self, key: &AnyKey) -> Result<AnyAsset> {
        let (claim, before) = self.0.runtime.ask_any(key);
        if !before.is_loaded() {
            self.0.runtime.lock().block_on(&claim.slot())?;
        }
        Ok(AnyAsset(claim))
    }

    /// As [`request`](Self::request), for a kind that is known only at run time.
    pub fn request_any(&self, key: &AnyKey, priority: Priority) -> AnyRequest {
        AnyRequest::new(self.0.runtime.ask_any(key).0, priority)
    }

    /// The asset if it is ready, for calling every frame.
    ///
    /// If it is not, it starts loading at [`Priority::NORMAL`]. If it fails, that is logged once
    /// and this stays `None`. The asset counts as held until 8 to 16 [updates](Self::update) have
    /// gone by without this call, so no budget evicts what is drawn every frame.
    #[inline]
    pub fn get<T: Kind>(&self, key: impl AsKey<T>) -> Option<Asset<T>> {
        let (claim, before) = self.0.runtime.claim(key.descriptor());
        if !before.has(Mark::Asked) {
            self.0.runtime.lease(&claim.slot(), before);
        }
        before.is_loaded().then(|| Asset::new(claim))
    }

    /// Starts loading a glob's files, a list of keys or any [`Selection`]. This does no I/O.
    pub fn group(&self, selection: impl Into<Selection>) -> Group {
        Group::new(&self.0.runtime, selection.into())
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
            return Err(Error::new(
                ErrorKind::BadDescriptor,
                format!("cannot insert \"{text}\": {cause}"),
            ));
        }
        let value = Value::new(value);
        let (claim, _) = self.0.runtime.claim(text);
        self.0.runtime.lock().insert(&claim.slot(), value);
        Ok(Asset::new(claim))
    }

    /// Swaps reloads in, evicts, runs observers and callbacks and, with no workers, loads. Call it
    /// once a frame.
    ///
    /// It starts nothing new after the [time slice](Config::time_slice); the rest waits for the
    /// next call. A call during another one does nothing.
    pub fn update(&self) {
        let updating = self.0.updating.try_lock();
        if matches!(updating, Err(TryLockError::WouldBlock)) {
            return;
        }
        let runtime = &self.0.runtime;
        let deadline = Instant::now() + runtime.time_slice;
        let no_longer_read = runtime.statics.hazards.sweep();
        if !no_longer_read.is_empty() {
            runtime.lock().discard(no_longer_read);
        }
        let now = runtime.is_journalled().then(|| runtime.now());
        let mut locked = runtime.lock();
        now.inspect(|&now| locked.journal_time(now));
        locked.note_frame();
        locked.review_leases();
        if runtime.threads == 0 {
            // Earlier news goes first, so that endless loading cannot starve it.
            locked.unlocked(|| runtime.deliver(deadline));
            locked.start_round(runtime);
            while locked.run_next(Some(deadline)) && Instant::now() < deadline {}
        }
        locked.commit_round();
        locked.start_round(runtime);
        drop(locked);
        if runtime.threads == 0 {
            runtime.tend_for_frame(deadline);
            let mut locked = runtime.lock();
            while Instant::now() < deadline && locked.guess_once(runtime, Some(deadline)) {}
        } else {
            runtime.tend_for_frame(Instant::now() + runtime.time_slice / TENDING_PART);
        }
        runtime.deliver(deadline);
    }

    /// Calls `observer` in [`update`](Self::update) with every [`Event`] from now on, in
    /// order. Events wait in memory until then; once 4,096 do, an asset that keeps going between
    /// `Loaded` and `Cached` gets one event for its net change.
    pub fn observe(&self, observer: impl FnMut(&Event) + Send + 'static) -> CancelHandle {
        self.0.runtime.observe(observer)
    }

    /// Where an asset stands, without loading it.
    pub fn status<T: Kind>(&self, key: impl AsKey<T>) -> Status {
        self.info(key).map_or(Status::Unloaded, |info| info.status())
    }

    /// All about an asset, without loading it. `None` if it is unloaded.
    pub fn info<T: Kind>(&self, key: impl AsKey<T>) -> Option<Info> {
        self.0.runtime.table.find(Class::of::<T>(), key.descriptor()).map(Info::new)
    }

    /// As [`info`](Self::info), for a kind that is known only at run time.
    pub fn find(&self, key: &AnyKey) -> Option<Info> {
        self.0.runtime.table.find_key(key).map(Info::new)
    }

    /// Every asset that is in memory, in flight or failed, oldest first.
    pub fn list(&self) -> Vec<Info> {
        self.0.runtime.table.select(|_| true).into_iter().map(Info::new).collect()
    }

    /// Forgets an asset's failure, and those of the dependencies that caused it. It loads again:
    /// at once if a request holds it, or else when it is next asked for.
    /// Returns whether it had failed.
    pub fn retry<T: Kind>(&self, key: impl AsKey<T>) -> bool {
        let slot = self.0.runtime.table.find(Class::of::<T>(), key.descriptor());
        slot.is_some_and(|slot| self.0.runtime.lock().retry(&slot))
    }

    /// [Retries](Self::retry) every failed asset, and returns how many there were.
    pub fn retry_all(&self) -> usize {
        let failed = self.0.runtime.table.select(|head| head.status() == Status::Failed);
        let mut locked = self.0.runtime.lock();
        failed.iter().for_each(|slot| _ = locked.retry(slot));
        failed.len()
    }

    /// The merged tree of files that it loads from. Mount and unmount here while the game runs, and
    /// the assets whose files that changes reload.
    pub fn tree(&self) -> &Tree {
        &self.0.runtime.tree
    }

    /// The names of the [registered](Registry::kind) kinds.
    pub fn kinds(&self) -> impl Iterator<Item = &'static str> {
        self.0.runtime.registry.classes().iter().map(|class| class.name)
    }

    /// The registered kind of this name, in any letter case.
    pub fn kind_named(&self, name: &str) -> Option<AnyKind> {
        let mut classes = self.0.runtime.registry.classes().iter().copied();
        classes.rfind(|class| class.name.eq_ignore_ascii_case(name.trim_ascii())).map(AnyKind)
    }

    /// The kind that a rule of `settings` or its extension gives a file. One that does not ship has none.
    pub fn kind_of(&self, file: &Path, settings: &Settings) -> Option<AnyKind> {
        self.0.runtime.registry.class_of(file, settings).map(AnyKind)
    }

    /// A key for a tool that has only strings: of the named kind or, with none, of the kind that
    /// a rule or the descriptor's extension says. `None` if there is no such kind.
    pub fn any_key(&self, descriptor: &str, kind: Option<&str>) -> Option<AnyKey> {
        let kind = match kind {
            Some(name) => self.kind_named(name)?,
            None => {
                let settings = self.settings();
                super::descriptor::first_files(descriptor)
                    .find_map(|file| self.kind_of(&Path::new(file).ok()?, &settings))?
            }
        };
        Some(kind.key(descriptor))
    }
}

fn spawn(name: String, runtime: &Arc<Runtime>, work: fn(&Arc<Runtime>)) -> Result<JoinHandle<()>> {
    let runtime = runtime.clone();
    let work = move || {
        runtime.statics.started_by.with(|own| own.set(Arc::as_ptr(&runtime).addr()));
        work(&runtime);
    };
    let thread = thread::Builder::new().name(name.clone()).stack_size(WORKER_STACK);
    thread.spawn(work).map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot start the thread {name}: {cause}"))
    })
}

impl Drop for Owner {
    fn drop(&mut self) {
        drop(self.watch.take());
        self.workers.extend(unpoisoned(self.guesser.get_mut()).take());
        self.runtime.lock().close();
        self.runtime.drop_observers();
        // A loader may have owned the last handle, and a worker cannot wait for itself.
        let started_by = self.runtime.statics.started_by.try_with(|own| own.get());
        if started_by.ok() != Some(Arc::as_ptr(&self.runtime).addr()) {
            self.workers.drain(..).for_each(|worker| _ = worker.join());
        }
        self.runtime.forget_ranking();
        self.runtime.table.clear();
        self.runtime.statics.hazards.sweep();
    }
}

impl AsRef<Self> for Manager {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl fmt::Debug for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assets").field("tree", self.tree()).finish_non_exhaustive()
    }
}
