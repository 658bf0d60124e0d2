//! Every object that a device has or is asked for, and whose turn it is.
//!
//! An entry is in the one set that its stage names. If no one holds it, it is also in `released`.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::task::{Poll, Waker};

use sutler_vfs::hash::HashMap;

use super::Objects;
use super::resident::{Inbox, Ticket};
use super::transfer::{Shown, Transfer};
use crate::cache::AssetId;
use crate::priority::Priority;
use crate::sync::unpoisoned;

/// How many updates `get` holds an object for.
const LEASE: u64 = 8;
/// While this much waits for upload, only loads that outrank some of it start.
const MAX_WAITING: u64 = 64 << 20;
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
    ticket: Arc<Ticket>,
    transfer: Box<dyn Transfer<E>>,
    stage: Stage,
    /// The ticket's, as of its place in the queues.
    priority: Priority,
    /// In main memory, while it is loaded.
    waiting: u64,
    bytes: u64,
    /// The frame of the last `get`.
    drawn: Option<u64>,
    /// Its place in `released`: the first frame that may evict it.
    used: u64,
}

/// Highest priority first, and then oldest.
type Queue = BTreeSet<(Reverse<Priority>, AssetId)>;

pub(super) struct Roster<E> {
    entries: HashMap<AssetId, Entry<E>>,
    /// By stage, without `Done`.
    queues: [Queue; 4],
    released: BTreeSet<(u64, AssetId)>,
    /// Those that no one wants and that have no use in the cache.
    dropped: Vec<AssetId>,
    /// Those drawn since the last frame whose objects can grow, as a font's does.
    growing: Vec<AssetId>,
    inbox: Inbox,
    news: VecDeque<AssetId>,
    frame: u64,
    waiting: u64,
    bytes: u64,
}

impl<E> Default for Roster<E> {
    fn default() -> Self {
        let (entries, queues, released, dropped, growing, inbox, news) = Default::default();
        Self {
            entries,
            queues,
            released,
            dropped,
            growing,
            inbox,
            news,
            frame: 0,
            waiting: 0,
            bytes: 0,
        }
    }
}

impl<E> Entry<E> {
    fn is_wanted(&self, frame: u64) -> bool {
        self.ticket.is_held() || self.drawn.is_some_and(|drawn| frame - drawn <= LEASE)
    }
}

impl<E> Roster<E> {
    pub(super) fn enrol(
        &mut self,
        id: AssetId,
        descriptor: &str,
        priority: Priority,
        transfer: impl FnOnce() -> Box<dyn Transfer<E>>,
    ) -> Arc<Ticket> {
        let entry = self.entries.entry(id).or_insert_with(|| {
            let ticket = Arc::new(Ticket::new(id, descriptor, priority, self.inbox.clone()));
            let (stage, used) = (Stage::Unstarted, self.frame);
            self.queues[stage as usize].insert((Reverse(priority), id));
            self.released.insert((used, id));
            Entry {
                ticket,
                transfer: transfer(),
                stage,
                priority,
                waiting: 0,
                bytes: 0,
                drawn: None,
                used,
            }
        });
        entry.ticket.clone()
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
                let bytes = entry.transfer.bytes(engine, objects.get(&id).map(Box::as_ref));
                self.set_bytes(id, bytes);
            }
        }
    }

    pub(super) fn stage(&self, id: AssetId) -> Stage {
        self.entries[&id].stage
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes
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
        let due =
            failed.filter(|entry| entry.transfer.is_outdated() || !entry.is_wanted(self.frame));
        due.map(|entry| entry.ticket.id)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|id| self.start(id));
    }

    pub(super) fn restart_outdated(&mut self) {
        let outdated =
            self.select(|entry| entry.stage != Stage::Unstarted && entry.transfer.is_outdated());
        outdated.into_iter().for_each(|id| self.start(id));
    }

    /// Acts on finished loads, releases and new priorities, while `goes_on` with so many done.
    pub(super) fn take_news(&mut self, goes_on: impl Fn(usize) -> bool) {
        self.news.append(&mut *unpoisoned(self.inbox.lock()));
        for _ in (0..).take_while(|&count| goes_on(count)) {
            let Some(id) = self.news.pop_front() else { return };
            let Some(entry) = self.entries.get(&id) else { continue };
            entry.ticket.is_in_inbox.swap(false, AcqRel);
            let (stage, is_held) = (entry.stage, entry.ticket.is_held());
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
    pub(super) fn pace_loads(&mut self, most_started: usize) {
        let loading = self.queues[Stage::Loading as usize].iter().rev();
        let held_up = loading.take_while(|&&(priority, _)| self.is_behind_uploads(priority));
        for (_, id) in held_up.copied().collect::<Vec<_>>() {
            if self.entry(id).transfer.withdraw() {
                self.enter(id, Stage::Unstarted);
            }
        }
        for _ in 0..most_started {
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
        self.waiting >= MAX_WAITING && self.is_behind(Stage::Loaded, priority)
    }

    fn is_behind(&self, stage: Stage, priority: Reverse<Priority>) -> bool {
        self.queues[stage as usize].last().is_some_and(|&(last, _)| last <= priority)
    }

    /// Starts its load, or sees how that stands.
    pub(super) fn start(&mut self, id: AssetId) {
        if self.is_unwanted(id) {
            return self.give_up(id);
        }
        let entry = self.entry(id);
        let waker = Waker::from(entry.ticket.clone());
        let outcome = entry.transfer.poll(entry.ticket.priority(), &waker);
        let (stage, waiting) = match outcome {
            Poll::Pending => (Stage::Loading, 0),
            Poll::Ready(Ok(size)) => (Stage::Loaded, size),
            Poll::Ready(Err(ref error)) => {
                entry.ticket.set_error(Some(error.clone()));
                (Stage::Failed, 0)
            }
        };
        if stage != Stage::Failed {
            entry.ticket.set_error(None);
        }
        self.enter(id, stage);
        self.set_waiting(id, waiting);
    }

    pub(super) fn next_upload(&mut self) -> Option<AssetId> {
        loop {
            let &(_, id) = self.queues[Stage::Loaded as usize].first()?;
            if !self.is_unwanted(id) {
                return Some(id);
            }
            self.give_up(id);
        }
    }

    pub(super) fn upload_piece(&mut self, id: AssetId, engine: &mut E, shown: &mut Shown) {
        let entry = self.entry(id);
        let has_more = entry.transfer.upload_piece(engine, shown);
        let bytes = entry.transfer.bytes(engine, shown.as_deref());
        let is_done = !matches!(has_more, Ok(true));
        match has_more {
            Ok(true) => {}
            Ok(false) => {
                entry.ticket.revision.fetch_add(1, Relaxed);
                entry.ticket.is_ready.store(true, Relaxed);
            }
            Err(error) => {
                log::error!(target: "sutler", "{error}");
                entry.ticket.set_error(Some(error));
            }
        }
        self.set_bytes(id, bytes);
        if is_done {
            self.enter(id, Stage::Done);
        }
    }

    pub(super) fn let_go(&mut self, id: AssetId) {
        self.entry(id).transfer.let_go();
    }

    /// An entry is ranked again only when it comes up, so that `get` need not move it.
    pub(super) fn least_recently_used(&mut self) -> Option<AssetId> {
        for _ in 0..MAX_SEARCHED {
            let &(used, id) = self.released.first().filter(|&&(used, _)| used <= self.frame)?;
            let entry = &self.entries[&id];
            let lease_end = entry.drawn.map_or(0, |drawn| drawn + LEASE + 1);
            if entry.ticket.is_held() {
                self.released.pop_first();
            } else if lease_end > used {
                self.rank(id, lease_end);
            } else {
                return Some(id);
            }
        }
        None
    }

    pub(super) fn next_dropped(&mut self) -> Option<AssetId> {
        std::iter::from_fn(|| self.dropped.pop()).find(|id| self.entries.contains_key(id))
    }

    /// Destroys its objects, and has it start again.
    pub(super) fn reset(&mut self, id: AssetId, engine: &mut E, shown: Shown) {
        let entry = self.entry(id);
        entry.transfer.reset(engine, shown);
        entry.ticket.is_ready.store(false, Relaxed);
        entry.ticket.set_error(None);
        self.set_bytes(id, 0);
        self.enter(id, Stage::Unstarted);
    }

    pub(super) fn remove(&mut self, id: AssetId, engine: &mut E, shown: Shown) {
        self.reset(id, engine, shown);
        self.enter(id, Stage::Done);
        if let Some(entry) = self.entries.remove(&id) {
            self.released.remove(&(entry.used, id));
            entry.transfer.retire();
        }
    }

    /// The device destroys it before the game can ask for it again.
    fn give_up(&mut self, id: AssetId) {
        self.enter(id, Stage::Done);
        self.dropped.push(id);
    }

    /// Also takes on its ticket's priority.
    fn enter(&mut self, id: AssetId, stage: Stage) {
        let entry = self.entry(id);
        let priority = entry.ticket.priority();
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
        self.entries.values().filter(|entry| test(entry)).map(|entry| entry.ticket.id).collect()
    }

    fn entry(&mut self, id: AssetId) -> &mut Entry<E> {
        self.entries.get_mut(&id).expect("the queues name only entries")
    }
}
