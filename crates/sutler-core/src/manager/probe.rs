//! What `sutler-inspector` sees of a manager and does to it, by the names of kinds.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::{Manager, Owner};
use crate::cache::{Name, Slot};
use crate::plugin::kind::Class;
use crate::scheduler::{Moment, Timeline};
use crate::vfs::{Change, Path};
use crate::{AnyKey, Error, ErrorKind, Info, Kind, Priority, Reason, Result, Settings};

/// Has a manager keep a timeline, until it is detached. It does not keep the manager alive.
pub struct Probe(Weak<Owner>);

/// What has happened since the last look.
#[derive(Default)]
pub struct News {
    pub now: Duration,
    pub moments: VecDeque<Moment>,
    /// How many were not collected in time, in all.
    pub dropped: u64,
    pub threads: Vec<String>,
    pub frame_thread: Option<u16>,
}

/// A manager that is still there.
pub struct Probed(pub Manager);

impl Probe {
    pub fn attach(assets: &Manager) -> Result<Self> {
        let mut locked = assets.runtime().lock();
        if locked.timeline.is_some() {
            return Err(Error::new(ErrorKind::Refused, "this manager has an inspector already"));
        }
        locked.timeline = Some(Box::new(Timeline::new()));
        assets.runtime().is_probed.store(true, Relaxed);
        Ok(Self(Arc::downgrade(&assets.0)))
    }

    pub fn get(&self) -> Option<Probed> {
        self.0.upgrade().map(|owner| Probed(Manager(owner)))
    }

    pub fn detach(&self) {
        if let Some(Probed(assets)) = self.get() {
            assets.runtime().is_probed.store(false, Relaxed);
            let timeline = assets.runtime().lock().timeline.take();
            drop(timeline);
        }
    }
}

impl Probed {
    /// `spare` is an empty list, whose room the manager then fills.
    pub fn news(&self, spare: VecDeque<Moment>) -> News {
        let mut locked = self.0.runtime().lock();
        let Some(timeline) = &mut locked.timeline else { return News::default() };
        News {
            now: timeline.epoch.elapsed(),
            moments: std::mem::replace(&mut timeline.moments, spare),
            dropped: timeline.dropped,
            threads: timeline.threads.iter().map(|(_, name)| name.clone()).collect(),
            frame_thread: timeline.frame_thread,
        }
    }

    /// Of a kind that the game has used or registered. If several have that name, it is the one
    /// that has this asset.
    pub fn key(&self, kind: &str, descriptor: &str) -> Option<AnyKey> {
        let table = &self.0.runtime().table;
        let key = |class| AnyKey { class, text: descriptor.to_owned().into() };
        let used = || table.classes().filter(|class| class.name == kind).map(key);
        let there = used().find(|key| table.find_key(key).is_some());
        there.or_else(|| self.0.any_key(descriptor, Some(kind))).or_else(|| used().next())
    }

    /// What a file loads as, unless another kind is asked for.
    pub fn kind_of(&self, file: &Path, settings: &Settings) -> Option<&'static str> {
        self.0.runtime().registry.class_of(file, settings).map(|class| class.name)
    }

    fn slot(&self, key: &AnyKey) -> Option<Arc<dyn Slot>> {
        self.0.runtime().table.find_key(key)
    }

    pub fn info(&self, key: &AnyKey) -> Option<Info> {
        self.slot(key).map(Info::new)
    }

    /// Without holding the asset, or counting as a use of it.
    pub fn value<T: Kind>(&self, key: &AnyKey) -> Option<Arc<T>> {
        Some(self.slot(key).filter(|_| key.class == Class::of::<T>())?.value()?.typed())
    }

    /// Whether an asset's memory is also that of another, as of this call.
    pub fn is_shared(&self) -> impl Fn(&Info) -> bool + use<> {
        let mut addresses = self.0.runtime().lock().ledger.shared_values();
        addresses.sort_unstable();
        move |asset| addresses.binary_search(&asset.slot().address()).is_ok()
    }

    /// How often its value has been replaced.
    pub fn revision(&self, asset: &Info) -> u32 {
        asset.slot().head().revision.load(Relaxed)
    }

    pub fn why(&self, asset: &Info) -> Vec<Reason> {
        self.0.runtime().why(asset.slot())
    }

    /// Grows with each change of a file, and each reload.
    pub fn changes(&self) -> u64 {
        let locked = self.0.runtime().lock();
        locked.ledger.tally.reloads + locked.timeline.as_ref().map_or(0, |it| it.changes)
    }

    pub fn reload(&self, key: &AnyKey) -> Result<()> {
        self.slot(key).map_or(Ok(()), |slot| self.0.runtime().reload_soon(&slot))
    }

    /// With what it shares its memory with, or little would be freed.
    pub fn unload(&self, key: &AnyKey) {
        let Some(slot) = self.slot(key) else { return };
        let sources: Vec<_> =
            slot.head().record().shares().iter().flat_map(|share| share.source.upgrade()).collect();
        if self.0.runtime().unload(&slot) {
            sources.into_iter().for_each(|source| self.0.runtime().let_go(source));
        }
    }

    pub fn pin(&self, key: &AnyKey) {
        let claim = self.0.runtime().table.claim(self.0.runtime(), key);
        let mut locked = self.0.runtime().lock();
        locked.pin(&claim.slot());
        locked.changed_hands(&claim.slot());
    }

    pub fn unpin(&self, key: &AnyKey) -> bool {
        self.slot(key).is_some_and(|slot| self.0.runtime().lock().unpin(slot.head()))
    }

    /// Has an asset load at this priority, now and later, whatever the game asks; or as it asks.
    pub fn set_priority(&self, key: &AnyKey, priority: Option<Priority>) {
        let (slot, name) = (self.slot(key), key.name());
        let mut locked = self.0.runtime().lock();
        if let Some(timeline) = &mut locked.timeline {
            timeline.priorities.remove(&name);
            timeline.priorities.extend(priority.map(|priority| (name, priority.into())));
        }
        slot.iter().for_each(|slot| locked.reconsider(slot.head()));
    }

    pub fn priority(&self, key: &AnyKey) -> Option<Priority> {
        let name: Name = key.name();
        let level = *self.0.runtime().lock().timeline.as_ref()?.priorities.get(&name)?;
        Some(Priority::new(level.0 as i16))
    }

    /// The name of the strategy's type.
    pub fn strategy(&self) -> &'static str {
        self.0.runtime().lock().ledger.strategy
    }

    pub fn is_recording(&self) -> bool {
        self.0.runtime().is_recording.load(Relaxed)
    }

    /// Has the rules read again, whether or not the manager watches its files.
    pub fn notice_settings(&self) -> Result<()> {
        let file = Path::new(Settings::FILE)?;
        self.0.tree().refresh(&file);
        self.0.runtime().notice_changes(vec![Change::File(file)]);
        Ok(())
    }
}
