//! Many assets behind one handle.
//!
//! A group is a job like any other, whose dependencies are its members. So its priority reaches
//! them, and a thread that waits for it runs them, by the scheduler's usual rules.

mod slot;
mod warming;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};

pub(crate) use slot::GroupSlot;
use slot::Purpose;
pub use warming::Warming;

use super::cache::Claim;
use super::progress::Progress;
use super::request::poll_slot;
use super::runtime::Runtime;
use super::scheduler::Vote;
use crate::{Error, Info, Priority, Result, Selection, Status};

/// A claim on many assets, with one priority and one measure of progress.
///
/// Dropping it releases them all, and cancels the loads that nothing else wants. While it is held,
/// [`Manager::get`](crate::Manager::get) finds each member that has loaded.
#[must_use = "dropping a group cancels its loads"]
pub struct Group {
    claim: Claim<GroupSlot>,
    vote: Vote,
}

impl Group {
    pub(crate) fn new(runtime: &Arc<Runtime>, selection: Selection) -> Self {
        Self::start(runtime, selection, Purpose::Hold, Priority::NORMAL, Vec::new())
    }

    fn start(
        runtime: &Arc<Runtime>,
        selection: Selection,
        purpose: Purpose,
        priority: Priority,
        earlier: Vec<Claim>,
    ) -> Self {
        let claim = GroupSlot::new(runtime, selection, purpose, earlier);
        let group = Self { claim, vote: Vote::new(priority) };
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
    #[track_caller]
    pub fn wait(&self) -> Result<()> {
        self.claim.head.runtime.lock().block_on(&self.claim.slot())?;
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

    /// [Retries](crate::Manager::retry) the members that failed, and lists its globs again.
    /// Progress starts over, and what has loaded stays held.
    pub fn retry(&mut self) {
        let runtime = self.claim.head.runtime.clone();
        let mut earlier = self.claim.take_claims();
        // Unclaimed, a failed member is forgotten, and so starts again at the group's priority.
        let failed = earlier.extract_if(.., |member| {
            member.head().outcome().is_some_and(|outcome| outcome.is_err())
        });
        for slot in failed.map(|member| member.slot()).collect::<Vec<_>>() {
            runtime.lock().retry(&slot);
        }
        *self = Self::start(
            &runtime,
            self.claim.selection.clone(),
            Purpose::Hold,
            self.priority(),
            earlier,
        );
    }

    /// Becomes another group, as at a change of level, and holds the old members until the new
    /// ones have loaded. So nothing that the two share is loaded again, down to their dependencies.
    ///
    /// Assigning a new group over the old one releases the rest sooner. Shared members stay then
    /// too, but what only the members' loaders share may be evicted.
    pub fn switch_to(&mut self, selection: impl Into<Selection>) {
        let (runtime, mut earlier) = (self.claim.head.runtime.clone(), self.claim.take_claims());
        // What has not begun is not worth keeping.
        earlier.retain(|member| member.head().status() != Status::Queued);
        *self = Self::start(&runtime, selection.into(), Purpose::Hold, self.priority(), earlier);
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
        if self.claim.purpose == Purpose::Hold {
            self.claim.stop_adopting();
            drop(self.claim.take_claims());
        }
        self.vote.withdraw(&self.claim.head);
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.progress()).finish()
    }
}
