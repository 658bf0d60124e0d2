//! Many assets behind one handle.
//!
//! A group is a job like any other, whose dependencies are its members. So its priority reaches
//! them, and a thread that waits for it runs them, by the scheduler's usual rules.

use std::fmt;
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{self, Poll};

use super::cache::{Claim, Head, Slot, Value};
use super::kind::Class;
use super::manager::Manager;
use super::progress::{Count, Progress, Tally};
use super::request::poll_slot;
use super::scheduler::{JobId, Listener, Pause, Vote};
use super::sync::unpoisoned;
use crate::{AnyKey, Context, Error, Info, Kind, LoadResult, Priority, Result, Selection};

/// Members are added this many at a time, so that the frame thread never waits long for the lock.
const BATCH: usize = 128;

/// A claim on many assets, with one priority and one measure of progress.
///
/// Dropping it releases them all, and cancels the loads that nothing else wants. While it is held,
/// [`Assets::get`](crate::Assets::get) finds each member that has loaded.
#[must_use = "dropping a group cancels its loads"]
pub struct Group {
    claim: Claim<GroupSlot>,
    vote: Vote,
}

impl Group {
    pub(super) fn new(manager: &Arc<Manager>, selection: Selection) -> Self {
        Self::start(manager, selection, Priority::NORMAL, Vec::new())
    }

    fn start(
        manager: &Arc<Manager>,
        selection: Selection,
        priority: Priority,
        earlier: Vec<Claim>,
    ) -> Self {
        let mut head = Head::new(manager, Class::of::<Complete>(), "a group");
        head.is_group = true;
        head.word.claim();
        let slot = GroupSlot {
            head,
            selection,
            members: Mutex::new(Some(Vec::new())),
            earlier: Mutex::new(earlier),
            tally: Arc::default(),
            listed: false.into(),
        };
        let group = Self { claim: Claim::adopt(Arc::new(slot)), vote: Vote::new(priority) };
        group.set_priority(priority);
        group
    }

    /// How far it has come. This is cheap enough for every frame.
    pub fn progress(&self) -> Progress {
        let is_done = self.is_done();
        Progress { is_done, ..self.claim.tally.lock().progress }
    }

    /// Whether every member has loaded or failed.
    pub fn is_done(&self) -> bool {
        self.claim.head.word.see().is_done()
    }

    /// Blocks until every member has loaded or failed, and helps to load them.
    /// The error is the first of [`Self::errors`].
    pub fn wait(&self) -> Result<()> {
        self.claim.head.manager.lock().block_on(&self.claim.slot())?;
        self.first_error()
    }

    /// Its priority, which starts as [`Priority::NORMAL`].
    pub fn priority(&self) -> Priority {
        self.vote.priority()
    }

    /// Changes the priority of all its members, unless something else wants one sooner.
    pub fn set_priority(&self, priority: Priority) {
        self.vote.cast(&self.claim.slot(), priority);
    }

    /// Its members, once a worker has listed them: keys in their order, then the globs' files.
    pub fn members(&self) -> Vec<Info> {
        self.claim.members().iter().flatten().map(|member| Info::new(member.slot())).collect()
    }

    /// Every failure so far: of a member, of a glob, or to list a folder.
    pub fn errors(&self) -> Vec<Error> {
        let own = self.claim.head.outcome().and_then(Result::err);
        own.into_iter().chain(self.claim.tally.lock().errors.iter().cloned()).collect()
    }

    /// [Retries](crate::Assets::retry) the members that failed, and lists its globs again.
    /// Progress starts over, and what has loaded stays held.
    pub fn retry(&mut self) {
        let manager = self.claim.head.manager.clone();
        let mut earlier = self.claim.members().take().unwrap_or_default();
        earlier.append(&mut self.claim.take_earlier());
        // Unclaimed, a failed member is forgotten, and so starts again at the group's priority.
        let failed = earlier.extract_if(.., |member| {
            member.head().outcome().is_some_and(|outcome| outcome.is_err())
        });
        for slot in failed.map(|member| member.slot()).collect::<Vec<_>>() {
            manager.lock().retry(&slot);
        }
        *self = Self::start(&manager, self.claim.selection.clone(), self.priority(), earlier);
    }

    fn first_error(&self) -> Result<()> {
        self.claim.tally.lock().errors.first().cloned().map_or(Ok(()), Err)
    }
}

/// Await `&group`, so that it goes on holding its members.
impl Future for &Group {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        poll_slot(&self.claim, context).map(|outcome| outcome.and_then(|()| self.first_error()))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let members = self.claim.members().take();
        drop((members, self.claim.take_earlier()));
        self.vote.withdraw(&self.claim.head);
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.progress()).finish()
    }
}

/// The value of a group's own slot.
struct Complete;

impl Kind for Complete {
    const NAME: &'static str = "group";
}

struct GroupSlot {
    head: Head,
    selection: Selection,
    /// `None` once the group has been dropped.
    members: Mutex<Option<Vec<Claim>>>,
    /// The members from before a retry, held until they have been enlisted again.
    earlier: Mutex<Vec<Claim>>,
    tally: Arc<Tally>,
    listed: std::sync::atomic::AtomicBool,
}

impl GroupSlot {
    fn members(&self) -> MutexGuard<'_, Option<Vec<Claim>>> {
        unpoisoned(self.members.lock())
    }

    fn take_earlier(&self) -> Vec<Claim> {
        std::mem::take(&mut *unpoisoned(self.earlier.lock()))
    }

    fn enlist_all(&self, job: JobId) -> Result<()> {
        let manager = &self.head.manager;
        let mut expansion = self.selection.expand(manager);
        let mut seen = foldhash::HashSet::default();
        let is_first: Vec<bool> = expansion.keys.iter().map(|(key, _)| seen.insert(key)).collect();
        let mut is_first = is_first.into_iter();
        expansion.keys.retain(|_| is_first.next() == Some(true));
        let progress = Progress {
            total: expansion.keys.len() + expansion.errors.len(),
            failed: expansion.errors.len(),
            total_bytes: expansion.keys.iter().map(|(_, bytes)| bytes).sum(),
            skipped: expansion.skipped,
            ..Progress::default()
        };
        *self.tally.lock() = Count { progress, errors: expansion.errors };
        expansion.keys.chunks(BATCH).try_for_each(|batch| self.enlist(job, batch))
    }

    fn enlist(&self, job: JobId, batch: &[(AnyKey, u64)]) -> Result<()> {
        let manager = &self.head.manager;

        let mut claims: Vec<Claim> =
            batch.iter().map(|(key, _)| manager.table.claim(manager, key)).collect();
        let mut locked = manager.lock();
        // Only the group's being dropped or shut down stops it, and then it never runs again.
        locked.check_run(job)?;
        for (claim, &(_, bytes)) in claims.iter().zip(batch) {
            let slot = claim.slot();
            locked.enlist(job, &slot);
            locked.listen(&slot, Listener::Group(self.tally.clone(), bytes));
        }
        drop(locked);
        if let Some(members) = &mut *self.members() {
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
            return Ok(Value::new(Complete));
        }
        self.enlist_all(context.job)?;
        drop(self.take_earlier());
        Err(self.head.manager.lock().pause(context.job, Pause::Dependencies).into())
    }
}
