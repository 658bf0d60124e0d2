//! Every object that a device has or is asked for, and whose turn it is.
//!
//! An entry is in the one set that its stage names. If no one holds it, it is also in `released`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::task::{Poll, Waker};

use sutler_vfs::hash::HashMap;

use super::objects::Objects;
use super::resident::{Inbox, ObjectState};
use super::transfer::{Current, Transfer};
use crate::cache::AssetId;
use crate::error::Result;
use crate::eviction::LEASE_FRAMES;
use crate::priority::Priority;
use crate::sync::unpoisoned;

/// While this many bytes wait for upload, only loads that outrank some of it start.
const MAX_WAITING_BYTES: u64 = 64 << 20;
/// The same for loads in flight, whose sizes are not known yet.
const MAX_LOADING: usize = 128;
/// How many entries one search for a victim looks at.
const MAX_SEARCHED: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Unstarted,
    Loading,
    Loaded,
    /// Its load failed, and may be retried.
    Failed,
    /// Uploaded, or refused by the engine. Only a reload starts it again.
    Done,
}

struct Entry<E> {
    state: Arc<ObjectState>,
    transfer: Box<dyn Transfer<E>>,
    stage: Stage,
    /// The priority that it is queued under, which can lag behind the shared one.
    priority: Priority,
    /// The asset's bytes in main memory, while it waits for upload.
    waiting: u64,
    bytes: u64,
    /// The frame of the last `get`.
    drawn: Option<u64>,
    /// Its key in `released`: the first frame that may evict it.
    used: u64,
}

/// Highest priority first, and then oldest.
type Queue = BTreeSet<(Reverse<Priority>, AssetId)>;

pub(super) struct UploadQueue<E> {
    entries: HashMap<AssetId, Entry<E>>,
    /// By stage, without `Done`.
    queues: [Queue; 4],
    released: BTreeSet<(u64, AssetId)>,
    /// Unfinished entries that no one wants, to be destroyed at the end of the update.
    cancelled: Vec<AssetId>,
    /// Those drawn since the last frame whose objects can grow, as a font's does.
    growing: Vec<AssetId>,
    inbox: Inbox,
    frame: u64,
    waiting: u64,
    pub(super) bytes: u64,
}

impl<E> Entry<E> {
    /// Says whether there are more. Content that the device has already is not uploaded again.
    fn upload_piece(&mut self, engine: &mut E, objects: &mut Objects) -> Result<bool> {
        let (id, content) = (self.state.id, self.transfer.content());
        if let Some(content) = content.as_ref().filter(|content| objects.has(content)) {
            self.transfer.skip(engine, objects.join(id, content));
            return Ok(false);
        }
        let mut current = objects.take_unshared(id);
        let has_more = self.transfer.upload_piece(engine, &mut current);
        if let Some(object) = current {
            objects.insert(id, object);
        }
        if let (Ok(false), Some(content)) = (&has_more, content) {
            objects.offer(id, content, self.transfer.bytes(engine, objects.own(id)));
        }
        has_more
    }

    fn is_wanted(&self, frame: u64) -> bool {
        self.state.is_held() || self.drawn.is_some_and(|drawn| frame - drawn <= LEASE_FRAMES)
    }
}

impl<E> UploadQueue<E> {
    pub(super) fn new() -> Self {
        let (entries, queues, released, cancelled, growing, inbox) = Default::default();
        Self {
            entries,
            queues,
            released,
            cancelled,
            growing,
            inbox,
            frame: 0,
            waiting: 0,
            bytes: 0,
        }
    }

    pub(super) fn register(
        &mut self,
        id: AssetId,
        descriptor: &str,
        priority: Priority,
        transfer: impl FnOnce() -> Box<dyn Transfer<E>>,
    ) -> Arc<ObjectState> {
        let entry = self.entries.entry(id).or_insert_with(|| {
            let state = Arc::new(ObjectState::new(id, descriptor, priority, self.inbox.clone()));
            let (stage, used) = (Stage::Unstarted, self.frame);
            self.queues[stage as usize].insert((Reverse(priority), id));
            self.released.insert((used, id));
            Entry {
                state,
                transfer: transfer(),
                stage,
                priority,
                waiting: 0,
                bytes: 0,
                drawn: None,
                used,
            }
        });
        entry.state.clone()
    }

    pub(super) fn lease(&mut self, id: AssetId, can_grow: bool) {
        let frame = Some(self.frame);
        if std::mem::replace(&mut self.entry(id).drawn, frame) != frame && can_grow {
            self.growing.push(id);
        }
    }

    pub(super) fn measure_growing(&mut self, engine: &E, objects: &Objects) {
        while let Some(id) = self.growing.pop() {
            if let Some(entry) = self.entries.get(&id) {
                let bytes = entry.transfer.bytes(engine, objects.own(id));
                self.set_bytes(id, bytes);
            }
        }
    }

    pub(super) fn unload_asset(&mut self, id: AssetId) {
        self.entry(id).transfer.unload_asset();
    }

    pub(super) fn stage(&self, id: AssetId) -> Stage {
        self.entries[&id].stage
    }

    pub(super) fn pending(&self) -> usize {
        self.queues[..Stage::Failed as usize].iter().map(Queue::len).sum()
    }

    pub(super) fn ids(&self) -> Vec<AssetId> {
        self.entries.keys().copied().collect()
    }

    pub(super) fn unwanted(&self) -> Vec<AssetId> {
        self.select(|entry| !entry.is_wanted(self.frame))
    }

    /// Nothing tells of a retry, so failures are looked at in every frame.
    pub(super) fn begin_frame(&mut self) {
        self.frame += 1;
        let failed = self.queues[Stage::Failed as usize].iter().map(|(_, id)| &self.entries[id]);
        let due = failed.filter(|entry| entry.transfer.is_stale() || !entry.is_wanted(self.frame));
        for id in due.map(|entry| entry.state.id).collect::<Vec<_>>() {
            self.start(id);
        }
    }

    pub(super) fn restart_stale(&mut self) {
        let stale =
            self.select(|entry| entry.stage != Stage::Unstarted && entry.transfer.is_stale());
        for id in stale {
            self.start(id);
        }
    }

    /// Applies finished loads, releases and new priorities, while `goes_on` accepts the count so far.
    pub(super) fn apply_changes(&mut self, goes_on: impl Fn(usize) -> bool) {
        let changes = unpoisoned(self.inbox.lock()).len();
        for _ in (0..changes).take_while(|&count| goes_on(count)) {
            let Some(id) = unpoisoned(self.inbox.lock()).pop_front() else { return };
            let Some(entry) = self.entries.get(&id) else { continue };
            entry.state.is_in_inbox.swap(false, AcqRel);
            let (stage, is_held) = (entry.stage, entry.state.is_held());
            if !is_held {
                self.rank(id, self.frame);
            }
            if stage == Stage::Loading || (stage != Stage::Done && self.is_unwanted(id)) {
                self.start(id);
            } else {
                self.enter(id, stage);
            }
        }
    }

    /// Starts loads, and takes back those that are not begun while uploads lag.
    pub(super) fn schedule_loads(&mut self, max_started: usize) {
        let loading = self.queues[Stage::Loading as usize].iter().rev();
        let held_up = loading.take_while(|&&(priority, _)| self.is_behind_uploads(priority));
        for (_, id) in held_up.copied().collect::<Vec<_>>() {
            if self.entry(id).transfer.cancel_if_queued() {
                self.enter(id, Stage::Unstarted);
            }
        }
        for _ in 0..max_started {
            let Some(&(priority, id)) = self.queues[Stage::Unstarted as usize].first() else {
                return;
            };
            let is_crowded = self.queues[Stage::Loading as usize].len() >= MAX_LOADING
                && self.is_behind(Stage::Loading, priority);
            if is_crowded || self.is_behind_uploads(priority) {
                return;
            }
            self.start(id);
        }
    }

    fn is_behind_uploads(&self, priority: Reverse<Priority>) -> bool {
        self.waiting >= MAX_WAITING_BYTES && self.is_behind(Stage::Loaded, priority)
    }

    fn is_behind(&self, stage: Stage, priority: Reverse<Priority>) -> bool {
        self.queues[stage as usize].last().is_some_and(|&(last, _)| last <= priority)
    }

    /// Starts its load, or sees how that stands.
    pub(super) fn start(&mut self, id: AssetId) {
        if self.is_unwanted(id) {
            return self.cancel(id);
        }
        let entry = self.entry(id);
        let waker = Waker::from(entry.state.clone());
        let outcome = entry.transfer.poll(entry.state.priority(), &waker);
        let (stage, waiting, error) = match outcome {
            Poll::Pending => (Stage::Loading, 0, None),
            Poll::Ready(Ok(size)) => (Stage::Loaded, size, None),
            Poll::Ready(Err(error)) => (Stage::Failed, 0, Some(error)),
        };
        entry.state.set_error(error);
        self.enter(id, stage);
        self.set_waiting(id, waiting);
    }

    pub(super) fn next_upload(&mut self) -> Option<AssetId> {
        loop {
            let &(_, id) = self.queues[Stage::Loaded as usize].first()?;
            if !self.is_unwanted(id) {
                return Some(id);
            }
            self.cancel(id);
        }
    }

    pub(super) fn upload_piece(&mut self, id: AssetId, engine: &mut E, objects: &mut Objects) {
        let entry = self.entry(id);
        let has_more = entry.upload_piece(engine, objects);
        let bytes = entry.transfer.bytes(engine, objects.own(id));
        let is_done = !matches!(has_more, Ok(true));
        match has_more {
            Ok(true) => {}
            Ok(false) => {
                entry.state.revision.fetch_add(1, Relaxed);
                entry.state.is_ready.store(true, Relaxed);
            }
            Err(error) => {
                log::error!(target: "sutler", "{error}");
                entry.state.set_error(Some(error));
            }
        }
        self.set_bytes(id, bytes);
        if is_done {
            self.enter(id, Stage::Done);
        }
    }

    /// The least recently used object, unless all are wanted. An entry is ranked again only when it
    /// comes up, so that `get` need not move it.
    pub(super) fn eviction_victim(&mut self) -> Option<AssetId> {
        for _ in 0..MAX_SEARCHED {
            let &(used, id) = self.released.first().filter(|&&(used, _)| used <= self.frame)?;
            let entry = &self.entries[&id];
            let lease_end = entry.drawn.map_or(0, |drawn| drawn + LEASE_FRAMES + 1);
            if entry.state.is_held() {
                self.released.pop_first();
            } else if lease_end > used {
                self.rank(id, lease_end);
            } else {
                return Some(id);
            }
        }
        None
    }

    pub(super) fn next_cancelled(&mut self) -> Option<AssetId> {
        std::iter::from_fn(|| self.cancelled.pop()).find(|id| self.entries.contains_key(id))
    }

    /// Destroys its objects, and has it start again.
    pub(super) fn reset(&mut self, id: AssetId, engine: &mut E, current: Current) {
        let entry = self.entry(id);
        entry.transfer.reset(engine, current);
        entry.state.is_ready.store(false, Relaxed);
        entry.state.set_error(None);
        self.set_bytes(id, 0);
        self.enter(id, Stage::Unstarted);
    }

    pub(super) fn remove(&mut self, id: AssetId, engine: &mut E, current: Current) {
        self.reset(id, engine, current);
        self.enter(id, Stage::Done);
        if let Some(entry) = self.entries.remove(&id) {
            self.released.remove(&(entry.used, id));
            entry.transfer.unsubscribe();
        }
    }

    /// The device destroys it before the game can ask for it again.
    fn cancel(&mut self, id: AssetId) {
        self.enter(id, Stage::Done);
        self.cancelled.push(id);
    }

    /// Moves it to the queue of a stage, under its latest priority.
    fn enter(&mut self, id: AssetId, stage: Stage) {
        let entry = self.entry(id);
        let priority = entry.state.priority();
        let before = (
            std::mem::replace(&mut entry.stage, stage),
            std::mem::replace(&mut entry.priority, priority),
        );
        if priority != before.1 {
            entry.transfer.set_priority(priority);
        }
        if let Some(queue) = self.queues.get_mut(before.0 as usize) {
            queue.remove(&(Reverse(before.1), id));
        }
        if let Some(queue) = self.queues.get_mut(stage as usize) {
            queue.insert((Reverse(priority), id));
        }
        if stage != Stage::Loaded {
            self.set_waiting(id, 0);
        }
    }

    fn rank(&mut self, id: AssetId, used: u64) {
        let before = std::mem::replace(&mut self.entry(id).used, used);
        self.released.remove(&(before, id));
        self.released.insert((used, id));
    }

    fn set_waiting(&mut self, id: AssetId, bytes: u64) {
        self.waiting = self.waiting + bytes - std::mem::replace(&mut self.entry(id).waiting, bytes);
    }

    fn set_bytes(&mut self, id: AssetId, bytes: u64) {
        self.bytes = self.bytes + bytes - std::mem::replace(&mut self.entry(id).bytes, bytes);
    }

    fn is_unwanted(&self, id: AssetId) -> bool {
        !self.entries[&id].is_wanted(self.frame)
    }

    fn select(&self, test: impl Fn(&Entry<E>) -> bool) -> Vec<AssetId> {
        self.entries.values().filter(|entry| test(entry)).map(|entry| entry.state.id).collect()
    }

    fn entry(&mut self, id: AssetId) -> &mut Entry<E> {
        self.entries.get_mut(&id).expect("the queues name only entries")
    }
}
