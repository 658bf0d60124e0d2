//! Lets a tool watch a running manager, and overrule it.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use sutler_vfs::{Change, Path};

use crate::cache::{AnyKey, Slot};
use crate::device::publisher::Published;
pub use crate::device::publisher::{DeviceReport, StreamedAsset};
use crate::diagnostics::timeline::Timeline;
pub use crate::diagnostics::timeline::{
    RunOutcome, TimelineBatch, TimelineEvent, TimelineEventKind,
};
use crate::error::{Error, ErrorKind, Result};
use crate::manager::{Manager, Owner};
use crate::plugin::cooking::CookOnDemand;
use crate::plugin::{AnyKind, Info};
use crate::priority::Priority;
use crate::runtime::{Runtime, reloads, unload};
use crate::scheduler::Target;

/// A tool's hold on a running manager. While it is attached, the manager keeps a timeline of
/// loads, stalls, uploads and evictions, and its devices publish their figures.
///
/// It does not keep the manager alive. Once that is gone, its methods do nothing.
#[derive(Debug)]
pub struct Monitor {
    owner: Weak<Owner>,
    is_attached: AtomicBool,
}

impl Monitor {
    /// Fails if the manager has a monitor already. All threads that are named `own_threads` count
    /// as one in the timeline, so that a tool's short-lived threads do not crowd out the game's.
    pub fn attach(manager: &Manager, own_threads: &'static str) -> Result<Self> {
        let mut guard = manager.runtime().lock();
        if guard.diagnostics.timeline().is_some() {
            return Err(Error::new(ErrorKind::Refused, "this manager has an inspector already"));
        }
        guard.diagnostics.set_timeline(Some(Timeline::new(own_threads)));
        manager.runtime().env.is_timed.store(true, Relaxed);
        Ok(Self { owner: Arc::downgrade(&manager.0), is_attached: true.into() })
    }

    /// Ends the timeline and the priority overrides, as dropping it does.
    pub fn detach(&self) {
        if self.is_attached.swap(false, Relaxed)
            && let Some(manager) = self.owner.upgrade().map(Manager)
        {
            manager.runtime().env.is_timed.store(false, Relaxed);
            let mut guard = manager.runtime().lock();
            guard.scheduler.overrides().clear();
            let timeline = guard.diagnostics.set_timeline(None);
            guard.deferred.discard(timeline);
        }
    }

    /// The manager, unless it has been dropped or this has been detached.
    pub fn manager(&self) -> Option<Manager> {
        self.owner.upgrade().map(Manager).filter(|_| self.is_attached.load(Relaxed))
    }

    /// Takes the events so far. The manager goes on in `spare`, an empty list whose capacity
    /// spares it allocations.
    pub fn collect(&self, spare: VecDeque<TimelineEvent>) -> TimelineBatch {
        let batch =
            self.with(|runtime| Some(runtime.lock().diagnostics.timeline()?.collect(spare)));
        batch.unwrap_or_default()
    }

    /// A count that grows with each change of a file, and each reload.
    pub fn changes(&self) -> u64 {
        self.with(|runtime| {
            let diagnostics = &mut runtime.lock().diagnostics;
            diagnostics.reloads() + diagnostics.timeline().map_or(0, |timeline| timeline.changes())
        })
    }

    /// As [`Manager::any_key`], but also for a kind that the game uses without registering it.
    /// Of several kinds with that name, it picks the one that has this asset.
    pub fn key(&self, kind: &str, descriptor: &str) -> Option<AnyKey> {
        let manager = self.manager()?;
        let cache = &manager.runtime().cache;
        let named = || cache.kinds().filter(|used| used.name == kind);
        let used = || named().map(|kind| AnyKind(kind).key(descriptor));
        (used().find(|key| cache.find_key(key).is_some()))
            .or_else(|| manager.any_key(descriptor, Some(kind)))
            .or_else(|| used().next())
    }

    /// A test of whether an asset's memory is also another's, as of this call.
    pub fn shared_assets(&self) -> impl Fn(&Info) -> bool + use<> {
        let mut addresses = self.with(|runtime| runtime.lock().accounting.shared_values());
        addresses.sort_unstable();
        move |asset| addresses.binary_search(&asset.slot().address()).is_ok()
    }

    /// The figures of each of the manager's devices that has been updated since this was attached.
    pub fn devices(&self) -> Vec<DeviceReport> {
        self.read_devices(false)
    }

    /// As [`devices`](Self::devices), with their streamed assets. A device publishes those for 15
    /// seconds after each call, some in each update, so the first call gives none.
    pub fn devices_with_assets(&self) -> Vec<DeviceReport> {
        self.read_devices(true)
    }

    /// What cooks the files of the manager's folders, if anything does.
    pub fn cooker(&self) -> Option<Arc<dyn CookOnDemand>> {
        self.with(|runtime| runtime.env.on_demand.cooker.clone())
    }

    /// The name of the type of the eviction strategy.
    pub fn strategy(&self) -> &'static str {
        self.with(|runtime| runtime.lock().diagnostics.strategy())
    }

    /// Whether a [recording](Manager::start_recording) is being made.
    pub fn is_recording(&self) -> bool {
        self.with(|runtime| runtime.lock().prefetcher.is_recording())
    }

    /// Has an asset reloaded in the background.
    pub fn reload(&self, key: &AnyKey) -> Result<()> {
        self.with_slot(key, |runtime, slot| reloads::soon(runtime, slot)).unwrap_or(Ok(()))
    }

    /// Reloads what depends on a file, whether or not the manager watches its files.
    pub fn file_changed(&self, file: &Path) {
        self.with(|runtime| {
            runtime.env.tree.refresh(file);
            reloads::notice(runtime, vec![Change::File(file.clone())]);
        });
    }

    /// As [`Manager::unload`], and also frees the assets whose memory it shares.
    pub fn unload(&self, key: &AnyKey) {
        self.with_slot(key, |runtime, slot| {
            let sources = slot.record().shared_sources();
            if unload::one(runtime, slot) {
                for source in sources {
                    unload::with_sources(runtime, source);
                }
            }
        });
    }

    /// As [`Manager::pin`], but statistics and traces do not count it as a use.
    pub fn pin(&self, key: &AnyKey) {
        self.with(|runtime| {
            let (slot, _) = runtime.cache.acquire_any(key);
            runtime.lock().pin(&slot);
        });
    }

    /// As [`Manager::unpin`].
    pub fn unpin(&self, key: &AnyKey) {
        self.with_slot(key, |runtime, slot| runtime.lock().unpin(slot));
    }

    /// Has an asset load at this priority, now and later, whatever the game asks for. `None` ends that.
    pub fn override_priority(&self, key: &AnyKey, priority: Option<Priority>) {
        let hash = key.stable_hash();
        self.with(|runtime| {
            let slot = runtime.cache.find_key(key);
            let scheduler = &mut runtime.lock().scheduler;
            match priority {
                Some(priority) => scheduler.overrides().insert(hash, priority.into()),
                None => scheduler.overrides().remove(&hash),
            };
            if let Some(id) = slot.as_ref().and_then(|slot| scheduler.job_of(Target::Slot(slot))) {
                scheduler.change_priority(id, None, None);
            }
        });
    }

    /// The priority that an asset is [overridden](Self::override_priority) to.
    pub fn priority_override(&self, key: &AnyKey) -> Option<Priority> {
        let hash = key.stable_hash();
        self.with(|runtime| Some(runtime.lock().scheduler.overrides().get(&hash)?.clamped()))
    }

    fn read_devices(&self, with_assets: bool) -> Vec<DeviceReport> {
        let devices: Vec<Arc<_>> = self.with(|runtime| runtime.lock().diagnostics.devices.all());
        devices.iter().map(|device| Published::read(device, with_assets)).collect()
    }

    fn with<R: Default>(&self, work: impl FnOnce(&Arc<Runtime>) -> R) -> R {
        self.manager().map(|manager| work(manager.runtime())).unwrap_or_default()
    }

    fn with_slot<R>(
        &self,
        key: &AnyKey,
        work: impl FnOnce(&Arc<Runtime>, &Arc<Slot>) -> R,
    ) -> Option<R> {
        self.with(|runtime| Some(work(runtime, &runtime.cache.find_key(key)?)))
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.detach();
    }
}
