//! A group's task: it lists the members, references them and has its barrier wait for them.

use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::selection::{Matcher, Member, Selection};
use crate::cache::{Slot, StrongRef};
use crate::error::Result;
use crate::eviction::PendingGroup;
use crate::priority::Priority;
use crate::progress::Tally;
use crate::runtime::{Listener, Runtime};
use crate::scheduler::{JobId, Target, Task};
use crate::sync::unpoisoned;

/// Members are added this many at a time, so that the frame thread never waits long for the lock.
const BATCH: usize = 128;
/// While members are being listed, the queue is looked at after each this many.
const LOOK_EVERY: usize = BATCH / 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Hold,
    /// The members load with no reference to them.
    Warm,
}

pub(super) struct Members {
    pub(super) runtime: Arc<Runtime>,
    pub(super) selection: Selection,
    pub(super) purpose: Purpose,
    pub(super) tally: Arc<Tally>,
    /// `None` once the group has been dropped.
    listed: Mutex<Option<Vec<StrongRef>>>,
    /// Held until the members have loaded: those from before a retry or a switch, and the adopted.
    earlier: Mutex<Vec<StrongRef>>,
    matcher: OnceLock<Matcher>,
}

impl Members {
    pub(super) fn new(
        runtime: Arc<Runtime>,
        selection: Selection,
        purpose: Purpose,
        earlier: Vec<StrongRef>,
    ) -> Self {
        let (tally, matcher) = Default::default();
        let (listed, earlier) = (Some(Vec::new()).into(), earlier.into());
        Self { runtime, selection, purpose, tally, listed, earlier, matcher }
    }

    pub(super) fn listed(&self) -> MutexGuard<'_, Option<Vec<StrongRef>>> {
        unpoisoned(self.listed.lock())
    }

    /// Takes all that it holds, for good.
    pub(super) fn take_all(&self) -> Vec<StrongRef> {
        let mut all = self.listed().take().unwrap_or_default();
        all.append(&mut *unpoisoned(self.earlier.lock()));
        all
    }

    /// Starts the first of some members if the queue is short, so that other threads need not wait
    /// for a long listing to end. Returns how many. They are [enlisted](Self::enlist) later, as all are.
    fn start_early(&self, job: JobId, unstarted: &[Member]) -> usize {
        let mut guard = self.runtime.lock();
        if guard.scheduler.queued() >= BATCH || guard.scheduler.check_run(job).is_err() {
            return 0;
        }
        let batch = &unstarted[..unstarted.len().min(BATCH)];
        for member in batch.iter().filter(|member| !member.found.is_done()) {
            guard.enlist(job, &member.slot);
        }
        batch.len()
    }

    /// Fails only if the group has been dropped or the manager has, and then it never runs again.
    fn enlist(&self, job: JobId, batch: impl Iterator<Item = Member>) -> Result<()> {
        let (mut members, facts): (Vec<_>, Vec<_>) =
            batch.map(|Member { slot, found, bytes }| (slot, (found, bytes))).unzip();
        let slots: Vec<Arc<Slot>> = members.iter().map(|member| Arc::clone(member)).collect();
        if self.purpose == Purpose::Warm {
            // These can be released under the lock. A reference that outlasted it would keep
            // whatever the workers load meanwhile, past any budget.
            for slot in &slots {
                slot.state.retain();
            }
            members.clear();
        }
        let (now, mut guard) = (self.runtime.now(), self.runtime.lock());
        let running = guard.scheduler.check_run(job);
        for (slot, (found, bytes)) in slots.iter().zip(facts).filter(|_| running.is_ok()) {
            if self.purpose == Purpose::Hold {
                self.runtime.hits.count(found);
                guard.requested(slot, now);
            } else {
                guard.preload(slot, Priority::LOW.into());
            }
            guard.enlist(job, slot);
            guard.listen(Target::Slot(slot), Listener::Group(self.tally.clone(), bytes));
        }
        if self.purpose == Purpose::Warm {
            guard.release_all(slots);
        }
        drop(guard);
        running?;
        if let Some(listed) = self.listed().as_mut() {
            listed.append(&mut members);
        }
        Ok(())
    }
}

impl Task for Arc<Members> {
    fn start(&self, job: JobId) {
        // The listing holds its members, which must not keep warmed ones past the budget.
        let (starts_early, mut started) = (self.purpose == Purpose::Hold, 0);
        let expansion = self.selection.expand(&self.runtime, |listed| {
            if starts_early && listed.len().is_multiple_of(LOOK_EVERY) {
                started += self.start_early(job, &listed[started..]);
            }
        });
        self.runtime.lock().pins.remove_group(&**self);
        let bytes = expansion.members.iter().map(|member| member.bytes).sum();
        self.tally.start(expansion.members.len(), bytes, expansion.skipped, expansion.errors);
        let mut members = expansion.members.into_iter().peekable();
        while members.peek().is_some() && self.enlist(job, members.by_ref().take(BATCH)).is_ok() {}
    }

    fn finish(&self) {
        let earlier = take(&mut *unpoisoned(self.earlier.lock()));
        drop(earlier);
    }
}

impl PendingGroup for Members {
    fn adopt(&self, slot: &Arc<Slot>) -> bool {
        let matcher = self.matcher.get_or_init(|| self.selection.matcher());
        let will_be_member = matcher.matches(&self.runtime.env, slot);
        if will_be_member {
            let mut guard = self.runtime.lock();
            if slot.state.get().is_loaded() && guard.pins.has_group(self) {
                let member = StrongRef::new(slot).0;
                unpoisoned(self.earlier.lock()).push(member);
                guard.events.report(slot);
            }
        }
        will_be_member
    }
}
