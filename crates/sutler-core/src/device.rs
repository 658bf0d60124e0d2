//! Turns assets into an engine's objects, on the engine's thread and within its time.
//!
//! The `upload_queue` says whose turn it is, and a `transfer` moves one asset from its `source`. The
//! asset's `subscription` stays in the manager, to hear of reloads after the asset itself is unloaded.
//! Assets whose levels come and go by need are in `streaming`, and share the budget and the time.

mod deadline;
mod objects;
pub(crate) mod publisher;
mod resident;
mod source;
mod streaming;
mod streaming_methods;
mod subscription;
mod transfer;
mod upload;
mod upload_levels;
mod upload_queue;
mod version;

use std::any::TypeId;
use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use resident::Resident;
pub use streaming::{Residency, Streamed};
pub use upload::{PlaceholderReason, Upload, Uploading, Written};
pub use upload_levels::UploadLevels;

use sutler_vfs::hash::HashMap;

use crate::cache::AssetId;
use crate::error::Result;
use crate::manager::Manager;
use crate::plugin::{AsKey, Kind, vtable};
use crate::priority::Priority;
use deadline::Deadline;
use objects::Objects;
use publisher::Publisher;
use resident::ObjectState;
use source::Source;
use streaming::Streamer;
use subscription::ReloadSubscription;
use transfer::TypedTransfer;
use upload_queue::{Stage, UploadQueue};

/// The most loads that one update starts, and the fewest changes that it applies however late it is.
const BATCH: usize = 64;

/// [`Upload::configure`] for one kind.
type Configure<E> = fn(&E, &Manager) -> Result<()>;

/// An engine's copies of assets: textures on a GPU, say.
///
/// The engine says how to [make](Upload) them. This loads and uploads them by priority, a little in
/// each frame; then unloads the asset from main memory, follows its reloads and keeps a budget.
///
/// ```
/// use sutler::{Assets, Bytes, Device, LoadResult, Upload, Uploading, vfs::Memory};
///
/// struct Engine;
///
/// impl Upload<Bytes> for Engine {
///     type Object = Vec<u8>;
///
///     fn create(&mut self, bytes: &std::sync::Arc<Bytes>, _: &Uploading<'_>) -> LoadResult<Vec<u8>> {
///         Ok(bytes.to_vec())
///     }
///
///     fn size(&self, object: &Vec<u8>) -> u64 {
///         object.len() as u64
///     }
/// }
///
/// let files = Memory::new("game");
/// files.insert("palette.bin", [1, 2, 3].as_slice())?;
/// let assets = Assets::builder().mount(files).build()?;
/// let mut device = Device::new(&assets, Engine);
/// while device.get::<Bytes>("palette.bin").is_none() {
///     assets.update();
///     device.update();
/// }
/// assert_eq!(device.stats().bytes, 3);
/// # Ok::<(), sutler::Error>(())
/// ```
pub struct Device<E: 'static, M: AsRef<Manager> + Clone = Manager> {
    engine: E,
    /// Outside the queue, so that one can be lent while another is asked for.
    objects: Objects,
    queue: RefCell<UploadQueue<E>>,
    streamer: Streamer<E>,
    publisher: Publisher,
    /// The kinds that have been asked for.
    kinds: RefCell<HashMap<TypeId, Configure<E>>>,
    time_slice: Duration,
    budget: Option<u64>,
    /// The manager's count, when the subscriptions were last looked at.
    reloads: u64,
    assets: M,
}

/// What a [`Device`] has, and has yet to do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceStats {
    /// Finished objects. Assets of [equal content](crate::Context::deduplicate) have one between them.
    pub objects: usize,
    /// Their [sizes](Upload::size), and those of the ones that are part written.
    pub bytes: u64,
    /// Objects that are yet to be loaded or uploaded, for the first time or again.
    pub pending: usize,
    /// The assets that are [streamed](Device::stream).
    pub streamed: usize,
    /// The part of `bytes` that their objects take.
    pub streamed_bytes: u64,
    /// What their objects would take with all the levels that are wanted, and no others.
    pub wanted_bytes: u64,
    /// The [budget](Device::set_budget), if there is one.
    pub budget: Option<u64>,
}

impl<E: 'static, M: AsRef<Manager> + Clone> Device<E, M> {
    /// It has a time slice of 2 ms and no budget.
    pub fn new(assets: &M, engine: E) -> Self {
        Self {
            engine,
            objects: Objects::default(),
            queue: RefCell::new(UploadQueue::new()),
            streamer: Streamer::new(assets.as_ref().runtime().clone()),
            publisher: Publisher::default(),
            kinds: RefCell::default(),
            time_slice: Duration::from_millis(2),
            budget: None,
            reloads: 0,
            assets: assets.clone(),
        }
    }

    /// The manager that it loads from.
    pub fn assets(&self) -> &M {
        &self.assets
    }

    /// The engine.
    pub fn engine(&self) -> &E {
        &self.engine
    }

    /// The engine, to change.
    pub fn engine_mut(&mut self) -> &mut E {
        &mut self.engine
    }

    /// Sets the time after which an [update](Self::update) starts no further piece. It always
    /// does one.
    pub fn set_time_slice(&mut self, time_slice: Duration) {
        self.time_slice = time_slice;
    }

    /// Sets the bytes past which objects are destroyed, least recently used first, or lifts that.
    /// Those that are held or drawn are never destroyed. [Streamed](Self::stream) assets have what
    /// the others leave, and lose their finest levels to stay within it.
    pub fn set_budget(&mut self, bytes: impl Into<Option<u64>>) {
        self.budget = bytes.into();
        self.streamer.plan_again();
    }

    /// An asset's object, for calling every frame. Until there is one, this gives the engine's
    /// [placeholder](Upload::placeholder).
    ///
    /// If no one has asked for it, it comes at [`Priority::NORMAL`]. A failure is logged once. The
    /// object counts as held until 8 updates have gone by without this call.
    pub fn get<T: Kind>(&self, key: impl AsKey<T>) -> Option<&E::Object>
    where
        E: Upload<T>,
    {
        let state = self.register(key.descriptor(), Priority::NORMAL);
        self.queue.borrow_mut().lease(state.id, E::KEEPS_ASSET);
        match self.objects.get(state.id) {
            Some(object) => object.downcast_ref(),
            None if state.error().is_some() => self.engine.placeholder(PlaceholderReason::Failed),
            None => self.engine.placeholder(PlaceholderReason::Pending),
        }
    }

    /// Asks for an asset's object ahead of need, and holds it. This does no I/O. If it was asked
    /// for already, the higher priority counts.
    pub fn request<T: Kind>(&self, key: impl AsKey<T>, priority: Priority) -> Resident<T>
    where
        E: Upload<T>,
    {
        let resident = self.hold(key.descriptor(), priority);
        if priority > resident.priority() {
            resident.set_priority(priority);
        }
        resident
    }

    /// Loads an asset and uploads all of it now, whatever the time slice.
    #[track_caller]
    pub fn load<T: Kind>(&mut self, key: impl AsKey<T>) -> Result<Resident<T>>
    where
        E: Upload<T>,
    {
        let resident = self.hold(key.descriptor(), Priority::NORMAL);
        let id = resident.id();
        if self.queue.get_mut().stage(id) != Stage::Done {
            let asset = self.assets.as_ref().load::<T>(&resident)?;
            self.queue.get_mut().start(id);
            while self.queue.get_mut().stage(id) == Stage::Loaded {
                self.upload_piece(id);
            }
            drop(asset);
            self.queue.get_mut().unload_asset(id);
        }
        match resident.error() {
            Some(error) if !resident.is_ready() => Err(error),
            _ => Ok(resident),
        }
    }

    /// Starts loads, uploads and evicts. Call it once a frame, after [`Manager::update`].
    pub fn update(&mut self) {
        let deadline = Deadline::after(self.time_slice);
        self.queue.get_mut().begin_frame();
        self.restart_stale();
        self.streamer.begin_frame(&mut self.engine);
        let queue = self.queue.get_mut();
        queue.apply_changes(|count| count < BATCH || deadline.has_time());
        queue.schedule_loads(BATCH);
        queue.measure_growing(&self.engine, &self.objects);
        // Eviction goes first, so the budget is passed by one new object at most.
        while self.evict_one() || self.drop_levels() || self.upload_next() {
            if !deadline.has_time() {
                break;
            }
        }
        while let Some(id) = self.queue.get_mut().next_cancelled() {
            self.destroy(id);
        }
        let budget = self.streaming_budget();
        self.streamer.update(&mut self.engine, budget, deadline);
        self.publish();
    }

    /// Destroys every object that is neither held nor lately drawn.
    pub fn clean_up(&mut self) {
        for id in self.queue.get_mut().unwanted() {
            self.destroy(id);
        }
    }

    /// Starts again on a new engine, after a lost device, and returns the old one. The objects
    /// that are held, drawn or streamed come back by priority, with placeholders until then.
    pub fn restore(&mut self, engine: E) -> E {
        self.clean_up();
        let queue = self.queue.get_mut();
        for id in queue.ids() {
            queue.reset(id, &mut self.engine, self.objects.remove(id));
        }
        self.streamer.reset(&mut self.engine);
        let old = std::mem::replace(&mut self.engine, engine);
        for &configure in self.kinds.borrow().values() {
            self.configure(configure);
        }
        old
    }

    /// What it has, and has yet to do.
    pub fn stats(&self) -> DeviceStats {
        let streaming = self.streamer.stats();
        DeviceStats {
            objects: self.objects.len() + streaming.objects,
            bytes: self.unstreamed_bytes() + streaming.bytes,
            pending: self.queue.borrow().pending() + streaming.pending,
            budget: self.budget,
            ..streaming
        }
    }

    fn publish(&mut self) {
        let runtime = self.assets.as_ref().runtime();
        if self.publisher.is_watched(runtime) {
            let (stats, index_count) = (self.stats(), self.streamer.index_count());
            let assets = |indexes| self.streamer.assets(indexes);
            self.publisher.publish::<E>(runtime, stats, index_count, assets);
        }
    }

    fn unstreamed_bytes(&self) -> u64 {
        self.queue.borrow().bytes + self.objects.shared_bytes()
    }

    fn streaming_budget(&self) -> Option<u64> {
        self.budget.map(|budget| budget.saturating_sub(self.unstreamed_bytes()))
    }

    fn is_over_budget_with(&self, streamed_bytes: u64) -> bool {
        let bytes = self.unstreamed_bytes().saturating_add(streamed_bytes);
        self.budget.is_some_and(|budget| bytes > budget)
    }

    fn restart_stale(&mut self) {
        let reloads = self.assets.as_ref().runtime().lock().diagnostics.reloads();
        if std::mem::replace(&mut self.reloads, reloads) != reloads {
            self.queue.get_mut().restart_stale();
            self.streamer.restart_stale();
        }
    }

    /// Destroys an object that no one wants, if the budget or a wanted level needs its room.
    fn evict_one(&mut self) -> bool {
        let is_over_budget = self.is_over_budget_with(self.streamer.needed_bytes());
        let victim = is_over_budget.then(|| self.queue.get_mut().eviction_victim()).flatten();
        victim.map(|id| self.destroy(id)).is_some()
    }

    /// Takes one step towards giving room back from streamed levels, if the device is over its budget.
    fn drop_levels(&mut self) -> bool {
        let budget = self.streaming_budget();
        self.is_over_budget_with(self.streamer.bytes())
            && self.streamer.make_room(&mut self.engine, budget)
    }

    fn upload_next(&mut self) -> bool {
        self.queue.get_mut().next_upload().map(|id| self.upload_piece(id)).is_some()
    }

    fn hold<T: Kind>(&self, descriptor: &str, priority: Priority) -> Resident<T>
    where
        E: Upload<T>,
    {
        let runtime = Arc::downgrade(self.assets.as_ref().runtime());
        Resident::new(self.register(descriptor, priority), runtime)
    }

    fn register<T: Kind>(&self, descriptor: &str, priority: Priority) -> Arc<ObjectState>
    where
        E: Upload<T>,
    {
        let cache = &self.assets.as_ref().runtime().cache;
        let (subscription, _) = cache.acquire(vtable::<ReloadSubscription<T>>(), descriptor);
        let id = subscription.id;
        self.queue.borrow_mut().register(id, descriptor, priority, || {
            self.configure_once::<T>();
            Box::new(TypedTransfer::<T, E>::new(Source::new(subscription)))
        })
    }

    fn configure_once<T: Kind>(&self)
    where
        E: Upload<T>,
    {
        let configure = <E as Upload<T>>::configure;
        if self.kinds.borrow_mut().insert(TypeId::of::<T>(), configure).is_none() {
            self.configure(configure);
        }
    }

    fn configure(&self, configure: Configure<E>) {
        if let Err(error) = configure(&self.engine, self.assets.as_ref()) {
            log::error!(target: "sutler", "{error}");
        }
    }

    fn upload_piece(&mut self, id: AssetId) {
        self.queue.get_mut().upload_piece(id, &mut self.engine, &mut self.objects);
    }

    fn destroy(&mut self, id: AssetId) {
        self.queue.get_mut().remove(id, &mut self.engine, self.objects.remove(id));
    }
}

impl<E: 'static, M: AsRef<Manager> + Clone> Drop for Device<E, M> {
    fn drop(&mut self) {
        for id in self.queue.get_mut().ids() {
            self.destroy(id);
        }
        self.streamer.close(&mut self.engine);
    }
}

impl<E: 'static, M: AsRef<Manager> + Clone> fmt::Debug for Device<E, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.stats()).finish()
    }
}
