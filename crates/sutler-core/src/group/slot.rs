//! A group's job: it lists the members, claims them and waits for them.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use crate::cache::{Claim, Head, Mark, Slot, Value};
use crate::progress::{Count, Tally};
use crate::runtime::Runtime;
use crate::scheduler::{JobId, Listener, Pause};
use crate::selection::Matcher;
use crate::sync::unpoisoned;
use crate::{Context, LoadResult, Priority, Progress, Result, Selection, Status};

/// Members are added this many at a time, so that the frame thread never waits long for the lock.
const BATCH: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Hold,
    /// The members load with no claim on them.
    Warm,
}

pub(crate) struct GroupSlot {
    pub(super) head: Head,
    pub(super) selection: Selection,
    pub(super) purpose: Purpose,
    pub(super) tally: Arc<Tally>,
    /// `None` once the group has been dropped.
    members: Mutex<Option<Vec<Claim>>>,
    /// Held until the members have loaded: those from before a retry or a switch, and the adopted.
    earlier: Mutex<Vec<Claim>>,
    matcher: OnceLock<Matcher>,
    listed: AtomicBool,
}

impl GroupSlot {
    pub(super) fn new(
        runtime: &Arc<Runtime>,
        selection: Selection,
        purpose: Purpose,
        earlier: Vec<Claim>,
    ) -> Claim<Self> {
        let slot = Arc::new(Self {
            head: Head::of_errand(runtime, "a group"),
            selection,
            purpose,
            tally: Arc::default(),
            members: Mutex::new(Some(Vec::new())),
            earlier: Mutex::new(earlier),
            matcher: OnceLock::new(),
            listed: false.into(),
        });
        if purpose == Purpose::Hold {
            runtime.lock().holds.new_groups.insert(slot.head.id, slot.clone());
        }
        Claim::on(slot)
    }

    pub(super) fn members(&self) -> MutexGuard<'_, Option<Vec<Claim>>> {
        unpoisoned(self.members.lock())
    }

    /// Takes all that it holds, for good.
    pub(super) fn take_claims(&self) -> Vec<Claim> {
        let mut claims = self.members().take().unwrap_or_default();
        claims.append(&mut self.take_earlier());
        claims
    }

    /// Claims a cached asset ahead of the listing if it will be a member, and says whether it will.
    pub(crate) fn adopt(&self, slot: &Arc<dyn Slot>) -> bool {
        let runtime = &self.head.runtime;
        let will_be_member =
            self.matcher.get_or_init(|| self.selection.matcher()).matches(runtime, slot.head());
        if will_be_member {
            let mut locked = runtime.lock();
            if slot.head().word.see().is_loaded()
                && locked.holds.new_groups.contains_key(&self.head.id)
            {
                let claim = Claim::on(slot.clone());
                unpoisoned(self.earlier.lock()).push(claim);
                locked.report(slot);
            }
        }
        will_be_member
    }

    pub(super) fn stop_adopting(&self) {
        let entry = self.head.runtime.lock().holds.new_groups.remove(&self.head.id);
        drop(entry);
    }

    fn take_earlier(&self) -> Vec<Claim> {
        std::mem::take(&mut *unpoisoned(self.earlier.lock()))
    }

    fn enlist_all(&self, job: JobId) -> Result<()> {
        let runtime = &self.head.runtime;
        let expansion = self.selection.expand(runtime);
        self.stop_adopting();
        let progress = Progress {
            total: expansion.members.len() + expansion.errors.len(),
            failed: expansion.errors.len(),
            total_bytes: expansion.members.iter().map(|(_, bytes)| bytes).sum(),
            skipped: expansion.skipped,
            ..Progress::default()
        };
        *self.tally.lock() = Count { progress, errors: expansion.errors };
        let mut members = expansion.members.into_iter().peekable();
        while members.peek().is_some() {
            self.enlist(job, members.by_ref().take(BATCH).collect())?;
        }
        Ok(())
    }

    fn enlist(&self, job: JobId, batch: Vec<(Claim, u64)>) -> Result<()> {
        let runtime = &self.head.runtime;
        let (mut claims, sizes): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let slots: Vec<_> = claims.iter().map(|claim| claim.slot()).collect();
        if self.purpose == Purpose::Warm {
            // These claims can be given up under the lock. One that outlasted it would keep
            // whatever the workers load meanwhile, past any budget.
            slots.iter().for_each(|slot| _ = slot.head().word.claim());
            claims.clear();
        }
        let now = runtime.now();
        let mut locked = runtime.lock();
        // Only the group's being dropped or shut down stops it, and then it never runs again.
        let running = locked.check_run(job);
        for (slot, bytes) in slots.iter().zip(sizes).filter(|_| running.is_ok()) {
            let found = slot.head().word.see();
            if self.purpose == Purpose::Hold {
                runtime.asks.count(found);
                locked.journal_ask(slot, now);
            } else {
                if found.status() == Status::Unloaded {
                    slot.head().word.mark(Mark::Prefetched);
                }
                locked.detach(slot, Priority::LOW.into());
            }
            locked.enlist(job, slot);
            locked.listen(slot, Listener::Group(self.tally.clone(), bytes));
        }
        if self.purpose == Purpose::Warm {
            locked.release_all(slots);
        }
        drop(locked);
        running?;
        if let Some(members) = self.members().as_mut() {
            members.append(&mut claims);
        }
        Ok(())
    }
}

impl Slot for GroupSlot {
    fn head(&self) -> &Head {
        &self.head
    }

    fn erased(self: Arc<Self>) -> Arc<dyn Slot> {
        self
    }

    /// The first run lists the members and parks; the second comes when they have all ended.
    fn load(&self, context: &mut Context<'_>) -> LoadResult<Value> {
        if self.listed.swap(true, Relaxed) {
            drop(self.take_earlier());
            return Ok(Value::of_errand());
        }
        self.enlist_all(context.job)?;
        Err(self.head.runtime.lock().pause(context.job, Pause::Dependencies).into())
    }
}
