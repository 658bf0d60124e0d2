//! Lets a tool watch a running manager, and overrule it.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::cache::Slot;
use crate::manager::{Manager, Owner};
use crate::runtime::Runtime;
use crate::scheduler::{Timeline, TimelineEvent};
use crate::vfs::{Change, Path};
use crate::{AnyKey, AnyKind, Error, ErrorKind, Info, Priority, Result};

/// A tool's hold on a running manager. While it is attached, the manager keeps a timeline of
/// loads, stalls, uploads and evictions.
///
/// It does not keep the manager alive. Once that is gone, its methods do nothing.
#[derive(Debug)]
pub struct Monitor {
    owner: Weak<Owner>,
    is_attached: AtomicBool,
}

/// What has happened since the last [`Monitor::collect`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct TimelineBatch {
    /// The time since the monitor was attached.
    pub now: Duration,
    /// In the order that they ended.
    pub events: VecDeque<TimelineEvent>,
    /// How many events have ever been dropped, as they were not collected in time.
    pub dropped: u64,
    /// The name of each [thread](TimelineEvent::thread).
    pub threads: Vec<String>,
    /// The thread that last called [`Manager::update`].
    pub frame_thread: Option<u16>,
}

impl Monitor {
    /// Fails if the manager has a monitor already. All threads that are named `own_threads` count
    /// as one in the timeline, so that a tool's short-lived threads do not crowd out the game's.
    pub fn attach(manager: &Manager, own_threads: &'static str) -> Result<Self> {
        let mut locked = manager.runtime().lock();
        if locked.timeline.is_some() {
            return Err(Error::new(ErrorKind::Refused, "this manager has an inspector already"));
        }
        locked.timeline = Some(Box::new(Timeline::new(own_threads)));
        manager.runtime().is_probed.store(true, Relaxed);
        Ok(Self { owner: Arc::downgrade(&manager.0), is_attached: true.into() })
    }

    /// Ends the timeline and the priority overrides, as dropping it does.
    pub fn detach(&self) {
        if self.is_attached.swap(false, Relaxed)
            && let Some(manager) = self.owner.upgrade().map(Manager)
        {
            manager.runtime().is_probed.store(false, Relaxed);
            // Freed outside the lock.
            let _timeline = manager.runtime().lock().timeline.take();
        }
    }

    /// The manager, unless it has been dropped or this has been detached.
    pub fn manager(&self) -> Option<Manager> {
        self.owner.upgrade().map(Manager).filter(|_| self.is_attached.load(Relaxed))
    }

    /// Takes the events so far. The manager goes on in `spare`, an empty list whose capacity
    /// spares it allocations.
    pub fn collect(&self, spare: VecDeque<TimelineEvent>) -> TimelineBatch {
        let batch = self.with(|runtime| {
            let mut locked = runtime.lock();
            let timeline = locked.timeline.as_mut()?;
            Some(TimelineBatch {
                now: timeline.epoch.elapsed(),
                events: std::mem::replace(&mut timeline.events, spare),
                dropped: timeline.dropped,
                threads: timeline.threads.iter().map(|(_, name)| name.clone()).collect(),
                frame_thread: timeline.frame_thread,
            })
        });
        batch.unwrap_or_default()
    }

    /// A count that grows with each change of a file, and each reload.
    pub fn changes(&self) -> u64 {
        self.with(|runtime| {
            let locked = runtime.lock();
            locked.ledger.tally.reloads + locked.timeline.as_ref().map_or(0, |it| it.changes)
        })
    }

    /// As [`Manager::any_key`], but also for a kind that the game uses without registering it.
    /// Of several kinds with that name, it picks the one that has this asset.
    pub fn key(&self, kind: &str, descriptor: &str) -> Option<AnyKey> {
        let manager = self.manager()?;
        let table = &manager.runtime().table;
        let named = || table.classes().filter(|class| class.name == kind);
        let used = || named().map(|class| AnyKind(class).key(descriptor));
        (used().find(|key| table.find_key(key).is_some()))
            .or_else(|| manager.any_key(descriptor, Some(kind)))
            .or_else(|| used().next())
    }

    /// A test of whether an asset's memory is also another's, as of this call.
    pub fn shared_assets(&self) -> impl Fn(&Info) -> bool + use<> {
        let mut addresses = self.with(|runtime| runtime.lock().ledger.shared_values());
        addresses.sort_unstable();
        move |asset| addresses.binary_search(&asset.slot().address()).is_ok()
    }

    /// The name of the type of the eviction strategy.
    pub fn strategy(&self) -> &'static str {
        self.with(|runtime| runtime.lock().ledger.strategy)
    }

    /// Whether a [recording](Manager::start_recording) is being made.
    pub fn is_recording(&self) -> bool {
        self.with(|runtime| runtime.is_recording.load(Relaxed))
    }

    /// Has an asset reloaded in the background.
    pub fn reload(&self, key: &AnyKey) -> Result<()> {
        self.with_slot(key, |runtime, slot| runtime.reload_soon(slot)).unwrap_or(Ok(()))
    }

    /// Reloads what depends on a file, whether or not the manager watches its files.
    pub fn file_changed(&self, file: &Path) {
        self.with(|runtime| {
            runtime.tree.refresh(file);
            runtime.notice_changes(vec![Change::File(file.clone())]);
        });
    }

    /// As [`Manager::unload`], and also frees the assets whose memory it shares.
    pub fn unload(&self, key: &AnyKey) {
        self.with_slot(key, |runtime, slot| {
            let record = slot.head().record();
            let sources: Vec<_> =
                record.shares().iter().flat_map(|it| it.source.upgrade()).collect();
            drop(record);
            if runtime.unload(slot) {
                for source in sources {
                    runtime.let_go(source);
                }
            }
        });
    }

    /// As [`Manager::pin`], but statistics and traces do not count it as a use.
    pub fn pin(&self, key: &AnyKey) {
        self.with(|runtime| {
            let (claim, _) = runtime.table.claim(runtime, key);
            let mut locked = runtime.lock();
            locked.pin(&claim.slot());
            locked.changed_hands(&claim.slot());
        });
    }

    /// As [`Manager::unpin`].
    pub fn unpin(&self, key: &AnyKey) {
        self.with_slot(key, |runtime, slot| runtime.lock().unpin(slot.head()));
    }

    /// Has an asset load at this priority, now and later, whatever the game asks for. `None` ends that.
    pub fn override_priority(&self, key: &AnyKey, priority: Option<Priority>) {
        let name = key.name();
        self.with(|runtime| {
            if let Some(timeline) = &mut runtime.lock().timeline {
                timeline.priorities.remove(&name);
                timeline.priorities.extend(priority.map(|priority| (name, priority.into())));
            }
        });
        self.with_slot(key, |runtime, slot| runtime.lock().reconsider(slot.head()));
    }

    /// The priority that an asset is [overridden](Self::override_priority) to.
    pub fn priority_override(&self, key: &AnyKey) -> Option<Priority> {
        let name = key.name();
        let level =
            self.with(|runtime| runtime.lock().timeline.as_ref()?.priorities.get(&name).copied());
        Some(Priority::new(level?.0 as i16))
    }

    fn with<R: Default>(&self, work: impl FnOnce(&Arc<Runtime>) -> R) -> R {
        self.manager().map(|manager| work(manager.runtime())).unwrap_or_default()
    }

    fn with_slot<R>(
        &self,
        key: &AnyKey,
        work: impl FnOnce(&Arc<Runtime>, &Arc<dyn Slot>) -> R,
    ) -> Option<R> {
        self.with(|runtime| Some(work(runtime, &runtime.table.find_key(key)?)))
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.detach();
    }
}
