//! The game's observers, and the delivery of what has been queued for it.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex};

use super::event::Event;
use super::hook::{CancelHandle, Hook};
use super::queue::{EventQueue, Notice};
use crate::cache::{Cache, Status};
use crate::sync::{AtomicBool, Instant, unpoisoned};

const MAX_SPARE_LEN: usize = 8192;
const MAX_SPARE_LISTS: usize = 8;

type Observer = Hook<Box<dyn FnMut(&Event) + Send>>;
type SpareLists = Arc<Mutex<Vec<Vec<Event>>>>;

/// What delivery needs of the runtime.
pub(crate) trait Host {
    /// Runs `work` under the runtime's lock.
    fn queue<R>(&self, work: impl FnOnce(&mut EventQueue) -> R) -> R;
}

#[derive(Default)]
pub(crate) struct Observers {
    /// While this is false, holding or releasing an asset takes no lock.
    has_any: AtomicBool,
    /// Changed only under the runtime's lock, together with `has_any`.
    list: Mutex<Arc<[Arc<Observer>]>>,
    /// The notices that have been taken from the queue, so as not to vie with the workers for the
    /// lock on each one.
    taken: Mutex<VecDeque<Notice>>,
    spare_lists: SpareLists,
}

impl Observers {
    #[inline]
    pub(crate) fn has_any(&self) -> bool {
        self.has_any.load(SeqCst)
    }

    pub(crate) fn add(
        &self,
        host: &impl Host,
        cache: &Cache,
        observer: impl FnMut(&Event) + Send + 'static,
    ) -> CancelHandle {
        let (observer, handle) = Observer::new(Box::new(observer));
        host.queue(|queue| {
            let list = self.list().iter().cloned().chain([observer]).collect();
            if self.replace_list(queue, list).is_empty() {
                // With no observer, nothing kept track of what had been reported.
                for slot in cache.select(|_| true) {
                    queue.skip(&slot, slot.status());
                }
            }
        });
        handle
    }

    /// Tells the game what has happened so far, until `deadline`; at least one thing. Returns the
    /// events that may be all that is left of their assets, for a worker to drop.
    pub(crate) fn deliver(&self, host: &impl Host, deadline: Instant) -> Option<SpentEvents> {
        self.retain(host, |observer| !observer.is_cancelled());
        let spare = unpoisoned(self.spare_lists.lock()).pop().unwrap_or_default();
        let mut spent = SpentEvents(spare, self.spare_lists.clone());
        let mut has_taken = false;
        while let Some(notice) = self.next(host, &mut has_taken) {
            match notice {
                Notice::Event(event) => {
                    for hook in self.list().iter() {
                        if let Some(mut observer) = hook.take() {
                            observer(&event);
                            hook.put_back(observer);
                        }
                    }
                    if event.status() == Some(Status::Unloaded) {
                        spent.0.push(event);
                    }
                }
                Notice::Done(hook, outcome) => {
                    if let Some(callback) = hook.take() {
                        callback(outcome);
                    }
                }
                Notice::Flipped(slot) => host.queue(|queue| {
                    slot.is_report_due.store(false, Relaxed);
                    queue.report_now(&slot);
                }),
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        (!spent.0.is_empty()).then_some(spent)
    }

    /// Drops the observers and what they have not been told.
    pub(crate) fn close(&self, host: &impl Host) {
        self.retain(host, |_| false);
        let untold = std::mem::take(&mut *unpoisoned(self.taken.lock()));
        drop(untold);
    }

    /// Takes from the queue once in a delivery, or that might never end.
    fn next(&self, host: &impl Host, has_taken: &mut bool) -> Option<Notice> {
        let mut taken = unpoisoned(self.taken.lock());
        if !taken.is_empty() || std::mem::replace(has_taken, true) {
            return taken.pop_front();
        }
        let mut spare = std::mem::take(&mut *taken);
        drop(taken);
        spare.shrink_to(MAX_SPARE_LEN);
        let mut waiting = host.queue(|queue| std::mem::replace(&mut queue.notices, spare));
        let first = waiting.pop_front();
        *unpoisoned(self.taken.lock()) = waiting;
        first
    }

    fn list(&self) -> Arc<[Arc<Observer>]> {
        unpoisoned(self.list.lock()).clone()
    }

    fn retain(&self, host: &impl Host, keep: impl Fn(&Observer) -> bool) {
        if !self.list().iter().all(|observer| keep(observer)) {
            let kept = || self.list().iter().filter(|it| keep(it)).cloned().collect();
            let old = host.queue(|queue| self.replace_list(queue, kept()));
            drop(old);
        }
    }

    fn replace_list(
        &self,
        queue: &mut EventQueue,
        list: Arc<[Arc<Observer>]>,
    ) -> Arc<[Arc<Observer>]> {
        queue.is_observed = !list.is_empty();
        self.has_any.store(!list.is_empty(), SeqCst);
        std::mem::replace(&mut *unpoisoned(self.list.lock()), list)
    }
}

/// Delivered events. Their list is used again, as one large allocation in `update()` can have the
/// allocator tidy its heap for a millisecond.
pub(crate) struct SpentEvents(Vec<Event>, SpareLists);

impl Drop for SpentEvents {
    fn drop(&mut self) {
        self.0.clear();
        self.0.shrink_to(MAX_SPARE_LEN);
        let mut spare = unpoisoned(self.1.lock());
        if spare.len() < MAX_SPARE_LISTS {
            spare.push(std::mem::take(&mut self.0));
        }
    }
}
