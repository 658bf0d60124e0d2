//! Many assets behind one handle.
//!
//! A group is a [`Barrier`] that waits for its members' loads.

mod members;
mod selection;
mod warming;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};

use members::{Members, Purpose};
pub use selection::Selection;
pub use warming::Warming;

use crate::cache::{Status, StrongRef};
use crate::error::{Error, Result};
use crate::plugin::{Info, Key, Kind, vtable};
use crate::priority::Priority;
use crate::progress::Progress;
use crate::runtime::{Runtime, wait};
use crate::scheduler::{Barrier, RequestedPriority, Target, Work};

/// Holds many assets, with one priority and one measure of progress.
///
/// Dropping it releases them all, and cancels the loads that nothing else wants. While it is held,
/// [`Manager::get`](crate::Manager::get) finds each member that has loaded.
#[must_use = "dropping a group cancels its loads"]
pub struct Group {
    barrier: Arc<Barrier<Arc<Members>>>,
    priority: RequestedPriority,
}

impl Group {
    pub(crate) fn new(runtime: &Arc<Runtime>, selection: Selection, priority: Priority) -> Self {
        Self::start(runtime, selection, Purpose::Hold, priority, Vec::new())
    }

    fn start(
        runtime: &Arc<Runtime>,
        selection: Selection,
        purpose: Purpose,
        priority: Priority,
        earlier: Vec<StrongRef>,
    ) -> Self {
        let members = Arc::new(Members::new(runtime.clone(), selection, purpose, earlier));
        let barrier = Arc::new(Barrier::new("a group", members.clone()));
        let mut guard = runtime.lock();
        if purpose == Purpose::Hold {
            guard.pins.add_group(members);
        }
        guard.submit(Work::Barrier(barrier.clone()), priority.into(), 0);
        drop(guard);
        let group = Self { barrier, priority: RequestedPriority::new(priority) };
        group.set_priority(priority);
        group
    }

    /// How far it has come. This is cheap enough for every frame.
    pub fn progress(&self) -> Progress {
        let is_done = self.is_done();
        Progress { is_done, ..self.barrier.task.tally.progress() }
    }

    /// Whether every member has loaded or failed.
    pub fn is_done(&self) -> bool {
        self.barrier.is_done()
    }

    /// Blocks until every member has loaded or failed, and helps to load them.
    /// The error is the first of [`Self::errors`].
    #[track_caller]
    pub fn wait(&self) -> Result<()> {
        self.barrier.task.runtime.block_on(self.target())?;
        self.first_error()
    }

    /// Its priority, which starts as [`Priority::NORMAL`].
    pub fn priority(&self) -> Priority {
        self.priority.get()
    }

    /// Changes the priority of all its members, unless something else wants one sooner.
    pub fn set_priority(&self, priority: Priority) {
        self.barrier.task.runtime.prioritise(self.target(), &self.priority, priority);
    }

    /// Its members, once a worker has listed them: keys in their order, then the globs' files.
    pub fn members(&self) -> Vec<Info> {
        let listed = self.barrier.task.listed();
        listed.iter().flatten().map(|member| Info::new(Arc::clone(member))).collect()
    }

    /// The keys of its [members](Self::members) of kind `T` that have loaded, such as the textures
    /// for a device to [stream](crate::Device::stream).
    pub fn keys<T: Kind>(&self) -> Vec<Key<T>> {
        let listed = self.barrier.task.listed();
        let of_kind = listed.iter().flatten().filter(|member| member.kind() == vtable::<T>());
        let loaded = of_kind.filter(|member| member.state.get().is_loaded());
        loaded.map(|member| Key::from(&*member.descriptor)).collect()
    }

    /// Every failure so far: of a member, of a glob, or to list a folder.
    pub fn errors(&self) -> Vec<Error> {
        let own = self.barrier.outcome().and_then(Result::err);
        own.into_iter().chain(self.barrier.task.tally.errors(usize::MAX)).collect()
    }

    /// [Retries](crate::Manager::retry) the members that failed, and lists its globs again.
    /// Progress starts over, and what has loaded stays held.
    pub fn retry(&mut self) {
        let mut earlier = self.barrier.task.take_all();
        // Unreferenced, a failed member is forgotten, and so starts again at the group's priority.
        let failed = earlier.extract_if(.., |member| member.status() == Status::Failed);
        for slot in failed.map(|member| Arc::clone(&member)).collect::<Vec<_>>() {
            self.barrier.task.runtime.lock().retry(&slot);
        }
        self.restart(self.barrier.task.selection.clone(), earlier);
    }

    /// Becomes another group, as at a change of level, and holds the old members until the new
    /// ones have loaded. So nothing that the two share is loaded again, down to their dependencies.
    ///
    /// Assigning a new group over the old one releases the rest sooner. Shared members stay then
    /// too, but what only the members' loaders share may be evicted.
    pub fn switch_to(&mut self, selection: impl Into<Selection>) {
        let mut earlier = self.barrier.task.take_all();
        // What has not begun is not worth keeping.
        earlier.retain(|member| member.status() != Status::Queued);
        self.restart(selection.into(), earlier);
    }

    fn restart(&mut self, selection: Selection, earlier: Vec<StrongRef>) {
        let runtime = &self.barrier.task.runtime;
        *self = Self::start(runtime, selection, Purpose::Hold, self.priority(), earlier);
    }

    fn first_error(&self) -> Result<()> {
        self.barrier.task.tally.errors(1).pop().map_or(Ok(()), Err)
    }

    fn target(&self) -> Target<'_> {
        Target::Barrier(&*self.barrier)
    }
}

/// Await `&group`, so that it goes on holding its members.
impl Future for &Group {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        wait::poll(&self.barrier.task.runtime, self.target(), context.waker())
            .map(|outcome| outcome.and_then(|()| self.first_error()))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let members = &*self.barrier.task;
        if members.purpose == Purpose::Warm {
            return;
        }
        members.runtime.lock().pins.remove_group(members);
        drop(members.take_all());
        let mut guard = members.runtime.lock();
        self.priority.withdraw(&mut guard.scheduler);
        if let Some(id) = guard.scheduler.job_of(self.target()) {
            guard.abandon(id);
        }
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.progress()).finish()
    }
}
