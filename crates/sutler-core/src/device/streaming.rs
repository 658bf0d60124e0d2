//! Keeps on a device the levels of detail that matter most, within a budget.
//!
//! The `registry` gives each asset an index, and `reports` gathers its size on screen. Its coarse
//! levels come from `sources`, and say what all its levels cost. From those the `policy` gives each
//! of the `objects` a target, and `changes` orders the loads and uploads that take it there.

mod changes;
mod coarse_source;
mod events;
mod handle;
mod inbox;
mod level_object;
mod links;
mod objects;
mod policy;
mod registry;
mod reports;
mod retries;
mod round_robin;
mod size;
mod sources;
mod sparse_vec;
mod staging;

use std::any::Any;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub use handle::{Residency, Streamed};

use super::deadline::Deadline;
use super::publisher::StreamedAsset;
use super::{DeviceStats, PlaceholderReason, UploadLevels};
use crate::plugin::Streamable;
use crate::runtime::Runtime;
use changes::Sort;
use inbox::Inbox;
use links::Links;
use objects::Objects;
use registry::Registry;
use reports::Reports;
use retries::Retries;
use sources::Sources;
use staging::Staging;

/// No load starts while so many bytes of its sort are being loaded or wait for upload.
const MAX_BYTES_IN_FLIGHT: u64 = 24 << 20;
/// The fewest steps of each sort of bookkeeping that an update takes, however late it is.
const MIN_STEPS: usize = 16;
/// While it settles, the engine is flushed after so many pieces, which bounds its staging memory.
const PIECES_PER_FLUSH: usize = 64;
/// How many reloaded assets one update looks at, to see whether their new objects can be shown.
const RELOADS_PER_FRAME: usize = 256;
/// With no workers, nothing tells of a load that a slow library has woken.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub(super) struct Streamer<E> {
    registry: RefCell<Registry<E>>,
    reports: RefCell<Reports>,
    sources: Sources<E>,
    links: Links,
    objects: Objects<E>,
    retries: Retries,
    staging: Staging,
    /// Whether the policy had no more to add when it was last asked, with nothing new since.
    is_planned: bool,
    unflushed_pieces: usize,
    inbox: Arc<Inbox>,
    runtime: Arc<Runtime>,
}

impl<E: 'static> Streamer<E> {
    pub(super) fn new(runtime: Arc<Runtime>) -> Self {
        let inbox = Arc::<Inbox>::default();
        Self {
            registry: Registry::new().into(),
            reports: Reports::new().into(),
            sources: Sources::new(runtime.clone(), inbox.clone()),
            links: Links::default(),
            objects: Objects::new(runtime.clone(), inbox.clone()),
            retries: Retries::default(),
            staging: Staging::default(),
            is_planned: true,
            unflushed_pieces: 0,
            inbox,
            runtime,
        }
    }

    // What the game calls.

    pub(super) fn register<T: Streamable>(&self, descriptor: &str) -> Streamed<T>
    where
        E: UploadLevels<T>,
    {
        let reports = &mut self.reports.borrow_mut();
        self.registry.borrow_mut().register(descriptor, &self.inbox, reports)
    }

    #[inline]
    pub(super) fn report<T>(&self, asset: &Streamed<T>, pixels: f32) {
        self.reports.borrow_mut().report(asset.index_in(&self.inbox), pixels);
    }

    pub(super) fn expect_more(&self) {
        self.reports.borrow_mut().expect_more();
    }

    pub(super) fn pin<T>(&self, asset: &Streamed<T>, level: Option<u32>) {
        self.reports.borrow_mut().pin(asset.index_in(&self.inbox), level);
    }

    pub(super) fn set_bias(&mut self, levels: f32) {
        self.reports.get_mut().set_bias(levels);
        self.plan_again();
    }

    pub(super) fn plan_again(&mut self) {
        self.is_planned = false;
    }

    pub(super) fn object<T>(&self, asset: &Streamed<T>) -> Result<&dyn Any, PlaceholderReason> {
        let index = asset.index_in(&self.inbox);
        let id = self.links.shown(index);
        id.and_then(|id| self.objects.get(id)).ok_or_else(|| {
            let is_refused = id.is_some_and(|id| self.objects.error(id).is_some());
            let has_failed = is_refused || self.sources.has_failed(index);
            if has_failed { PlaceholderReason::Failed } else { PlaceholderReason::Pending }
        })
    }

    pub(super) fn residency<T>(&self, asset: &Streamed<T>) -> Residency {
        self.residency_at(asset.index_in(&self.inbox))
    }

    /// Every asset's index is below this.
    pub(super) fn index_count(&self) -> usize {
        self.registry.borrow().index_count()
    }

    pub(super) fn assets(&self, indexes: Range<usize>) -> Vec<StreamedAsset> {
        let registry = self.registry.borrow();
        let assets = indexes.filter_map(|index| {
            Some(StreamedAsset {
                kind: self.sources.kind(index)?,
                descriptor: registry.holder(index)?.descriptor.clone(),
                residency: self.residency_at(index),
                table: self.links.shown(index).map(|id| self.objects.table(id).clone()),
            })
        });
        assets.collect()
    }

    fn residency_at(&self, index: usize) -> Residency {
        let shown =
            self.links.shown(index).map(|id| self.objects.residency(id)).unwrap_or_default();
        let of_newest = || self.objects.error(self.links.newest(index)?).cloned();
        Residency { error: self.sources.error(index).or_else(of_newest), ..shown }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.is_idle() && self.reports.borrow().are_complete()
    }

    fn is_idle(&self) -> bool {
        self.is_planned && self.pending() == 0 && !self.reports.borrow().has_changes()
    }

    pub(super) fn stats(&self) -> DeviceStats {
        DeviceStats {
            objects: self.objects.finished(),
            bytes: self.bytes(),
            pending: self.pending(),
            streamed: self.registry.borrow().len(),
            streamed_bytes: self.bytes(),
            wanted_bytes: self.objects.policy.wanted_bytes(),
            budget: None,
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.objects.bytes()
    }

    /// What it has or would like to have, whichever is more.
    pub(super) fn needed_bytes(&self) -> u64 {
        self.bytes().max(self.objects.policy.needed_bytes())
    }

    fn pending(&self) -> usize {
        self.registry.borrow().new.len() + self.sources.pending() + self.objects.changes.len()
    }

    // What the device calls.

    pub(super) fn restart_stale(&mut self) {
        self.sources.restart_stale();
    }

    pub(super) fn begin_frame(&mut self, engine: &mut E) {
        self.start_retries(engine);
        self.objects.policy.begin_frame();
        self.reports.get_mut().sample();
        self.sources.look_at_failures();
        self.staging.begin_frame(&self.runtime);
    }

    /// One frame's work. Bookkeeping has half of the time at most, so that uploads always go on.
    pub(super) fn update(&mut self, engine: &mut E, budget: Option<u64>, deadline: Deadline) {
        self.gather(engine, deadline.halfway());
        self.plan(engine, budget, deadline.halfway());
        while self.upload_piece(engine, budget) && deadline.has_time() {}
        // Loads go on between frames, so they take the places that the uploads have left.
        self.plan(engine, budget, deadline);
        self.show_newest(engine, RELOADS_PER_FRAME);
        self.flush(engine);
    }

    pub(super) fn settle(&mut self, engine: &mut E, budget: Option<u64>) {
        self.start_retries(engine);
        self.reports.get_mut().sample_latest();
        loop {
            self.gather(engine, Deadline::NEVER);
            self.plan(engine, budget, Deadline::NEVER);
            let mut has_uploaded = false;
            while self.unflushed_pieces < PIECES_PER_FLUSH && self.upload_piece(engine, budget) {
                has_uploaded = true;
            }
            if self.unflushed_pieces >= PIECES_PER_FLUSH {
                self.flush(engine);
            }
            self.show_newest(engine, RELOADS_PER_FRAME);
            let is_waiting = !has_uploaded && self.pending() > 0;
            if self.is_idle() || (is_waiting && !self.await_loads()) {
                self.show_newest(engine, usize::MAX);
                return self.flush(engine);
            }
        }
    }

    /// Takes one step towards fitting a smaller budget, and says whether there was one to take.
    pub(super) fn make_room(&mut self, engine: &mut E, budget: Option<u64>) -> bool {
        self.fit(engine, budget);
        self.objects.changes.has_any(Sort::Shrink) && self.upload_piece(engine, budget)
    }

    /// Destroys every object, and has every asset start again.
    pub(super) fn reset(&mut self, engine: &mut E) {
        for index in self.sources.indexes() {
            self.links.unlink(index);
            self.sources.restart(index);
        }
        self.remove_unused(engine);
    }

    pub(super) fn close(&mut self, engine: &mut E) {
        self.reset(engine);
        self.take_new();
        for index in self.sources.indexes() {
            self.sources.remove(index);
        }
    }

    // The steps of an update.

    /// Takes in new assets, ended loads, released handles and changed needs.
    fn gather(&mut self, engine: &mut E, deadline: Deadline) {
        self.take_new();
        repeat(deadline.halfway(), || {
            self.reports.get_mut().next_changed().map(|index| self.apply_need_of(index, engine))
        });
        repeat(deadline, || self.inbox.pop().map(|notice| self.receive(notice, engine)));
    }

    /// Has the policy choose, and starts the loads that there is room for.
    fn plan(&mut self, engine: &mut E, budget: Option<u64>, deadline: Deadline) {
        self.sources.hold_back(self.objects.changes.bytes_in_flight(Sort::Create));
        repeat(deadline, || {
            let waiting = self.objects.changes.bytes_in_flight(Sort::Create);
            self.sources.next_to_start(waiting).map(|index| self.poll_source(index, engine))
        });
        self.fit(engine, budget);
        self.is_planned = false;
        repeat(deadline, || {
            if let Some(id) = self.objects.changes.next_to_start() {
                self.start_load(id, engine);
            } else if self.objects.changes.can_start(Sort::Grow) && !self.is_planned {
                self.is_planned = !self.objects.policy.refine(budget);
                self.objects.follow_policy(engine);
            } else {
                return None;
            }
            Some(())
        });
    }

    fn fit(&mut self, engine: &mut E, budget: Option<u64>) {
        self.objects.policy.fit(budget);
        self.objects.follow_policy(engine);
    }

    /// Says whether there was one to upload.
    fn upload_piece(&mut self, engine: &mut E, budget: Option<u64>) -> bool {
        // The last object may have turned out larger than the engine said.
        self.fit(engine, budget);
        let Some(id) = self.objects.changes.next_to_upload() else { return false };
        let asset = self.links.assets(id).first();
        let descriptor = asset.map_or("", |&index| self.sources.version(index).0);
        if let Err(setback) = self.objects.upload_piece(id, descriptor, engine) {
            self.recover(id, setback);
        }
        self.unflushed_pieces += 1;
        self.is_planned = false;
        true
    }

    /// Ends the reloads whose new objects have all the levels that they are going to get.
    fn show_newest(&mut self, engine: &mut E, most: usize) {
        let objects = &self.objects;
        self.links.catch_up(most, |new, old| {
            let is_whole = objects.get(new).is_some() && objects.is_at_rest(new, self.is_planned);
            is_whole || objects.get(old).is_none()
        });
        self.remove_unused(engine);
    }

    fn flush(&mut self, engine: &mut E) {
        if std::mem::take(&mut self.unflushed_pieces) > 0 {
            self.registry.get_mut().flushes.values().for_each(|flush| flush(engine));
        }
    }

    /// Runs a load or waits for one, and says whether it could.
    fn await_loads(&self) -> bool {
        let can_wait = !cfg!(target_family = "wasm");
        self.runtime.run_next_job() || can_wait.then(|| self.inbox.wait(POLL_INTERVAL)).is_some()
    }
}

/// Takes steps until there is none left, or no time.
fn repeat(deadline: Deadline, mut step: impl FnMut() -> Option<()>) {
    while (0..MIN_STEPS).all(|_| step().is_some()) && deadline.has_time() {}
}
