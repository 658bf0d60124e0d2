//! Observers and callbacks. They run only in `update()`, on its thread, with no lock held.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex, Weak};

use super::cache::Slot;
use super::runtime::Runtime;
use super::sync::{AtomicBool, Instant, unpoisoned};
use crate::{Event, Result, Status};

/// The means to stop an observer or a callback. Dropping it stops nothing.
pub struct CancelHandle(Weak<dyn Cancel>);

impl CancelHandle {
    /// Drops the observer or callback, which is not called again.
    pub fn cancel(self) {
        if let Some(hook) = self.0.upgrade() {
            hook.cancel();
        }
    }
}

impl fmt::Debug for CancelHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CancelHandle").finish_non_exhaustive()
    }
}

trait Cancel: Send + Sync {
    fn cancel(&self);
}

/// A function of the game's. It is taken out to be called, so it can cancel itself.
struct Hook<F> {
    function: Mutex<Option<F>>,
    cancelled: std::sync::atomic::AtomicBool,
}

impl<F: Send + 'static> Hook<F> {
    fn new(function: F) -> (Arc<Self>, CancelHandle) {
        let hook = Arc::new(Self { function: Mutex::new(Some(function)), cancelled: false.into() });
        let handle = CancelHandle(Arc::<Self>::downgrade(&hook));
        (hook, handle)
    }

    fn take(&self) -> Option<F> {
        let function = unpoisoned(self.function.lock()).take();
        function.filter(|_| !self.cancelled.load(SeqCst))
    }
}

impl<F: Send + 'static> Cancel for Hook<F> {
    fn cancel(&self) {
        self.cancelled.store(true, SeqCst);
        self.take();
    }
}

type OnDone = Box<dyn FnOnce(Result<()>) + Send>;
type OnChange = Box<dyn FnMut(&Event) + Send>;

/// One request's completion callback.
pub(crate) struct Callback(Arc<Hook<OnDone>>);

impl Callback {
    pub(crate) fn new(function: impl FnOnce(Result<()>) + Send + 'static) -> (Self, CancelHandle) {
        let (hook, handle) = Hook::<OnDone>::new(Box::new(function));
        (Self(hook), handle)
    }
}

/// Something for `update()` to tell the game.
pub(crate) enum Notice {
    Event(Event),
    /// It has gone between loaded and cached any number of times, none of them reported.
    Flipped(Arc<dyn Slot>),
    Done(Callback, Result<()>),
}

#[derive(Default)]
pub(crate) struct Observers {
    /// While this is false, no events are made, and holding or releasing takes no lock.
    pub(crate) any: AtomicBool,
    /// Changed only under the scheduler's lock, together with `any`.
    hooks: Mutex<Arc<[Arc<Hook<OnChange>>]>>,
    /// The notices that `update()` has taken from the scheduler, so as not to vie with the workers
    /// for its lock on each one.
    taken: Mutex<VecDeque<Notice>>,
    spare_lists: SpareLists,
}

const LONGEST_KEPT_LIST: usize = 8192;

type SpareLists = Arc<Mutex<Vec<Vec<Event>>>>;

/// Events for a worker to drop. Their list is used again, as one large allocation in `update()`
/// can have the allocator tidy its heap for a millisecond.
struct LastWords(Vec<Event>, SpareLists);

impl Drop for LastWords {
    fn drop(&mut self) {
        self.0.clear();
        self.0.shrink_to(LONGEST_KEPT_LIST);
        let mut spare = unpoisoned(self.1.lock());
        if spare.len() < 8 {
            spare.push(std::mem::take(&mut self.0));
        }
    }
}

impl Observers {
    fn hooks(&self) -> Arc<[Arc<Hook<OnChange>>]> {
        unpoisoned(self.hooks.lock()).clone()
    }
}

impl Runtime {
    pub(crate) fn observe(&self, observer: impl FnMut(&Event) + Send + 'static) -> CancelHandle {
        let (hook, handle) = Hook::<OnChange>::new(Box::new(observer));
        let _locked = self.lock();
        let hooks = self.observers.hooks().iter().cloned().chain([hook]).collect();
        *unpoisoned(self.observers.hooks.lock()) = hooks;
        if !self.observers.any.swap(true, SeqCst) {
            // No one has kept this up to date.
            self.table.select(|head| {
                head.reported.store(head.status() as u8, Relaxed);
                false
            });
        }
        handle
    }

    /// Tells the game what has happened so far, until `deadline`; at least one thing.
    pub(crate) fn deliver(&self, deadline: Instant) {
        self.retain_observers(|hook| !hook.cancelled.load(SeqCst));
        let mut last_words =
            unpoisoned(self.observers.spare_lists.lock()).pop().unwrap_or_default();
        let mut has_taken = false;
        loop {
            let mut taken = unpoisoned(self.observers.taken.lock());
            let notice = taken.pop_front();
            if notice.is_none() && !std::mem::replace(&mut has_taken, true) {
                let mut spare = std::mem::take(&mut *taken);
                drop(taken);
                spare.shrink_to(LONGEST_KEPT_LIST);
                let waiting = std::mem::replace(&mut self.lock().notices, spare);
                *unpoisoned(self.observers.taken.lock()) = waiting;
                continue;
            }
            drop(taken);
            match notice {
                Some(Notice::Event(event)) => {
                    for hook in self.observers.hooks().iter() {
                        if let Some(mut observer) = hook.take() {
                            observer(&event);
                            *unpoisoned(hook.function.lock()) = Some(observer);
                        }
                    }
                    // It may be all that is left of its asset, which is a worker's to free.
                    last_words.extend((event.status() == Some(Status::Unloaded)).then_some(event));
                }
                Some(Notice::Done(Callback(hook), outcome)) => {
                    if let Some(callback) = hook.take() {
                        callback(outcome);
                    }
                }
                Some(Notice::Flipped(slot)) => {
                    let mut locked = self.lock();
                    slot.head().flipped.store(false, Relaxed);
                    locked.report_now(&slot);
                }
                None => break,
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        let is_empty = last_words.is_empty();
        let last_words = LastWords(last_words, self.observers.spare_lists.clone());
        if !is_empty {
            self.lock().discard(last_words);
        }
    }

    pub(crate) fn drop_observers(&self) {
        self.retain_observers(|_| false);
        let untold = std::mem::take(&mut *unpoisoned(self.observers.taken.lock()));
        drop(untold);
    }

    fn retain_observers(&self, keep: impl Fn(&Hook<OnChange>) -> bool) {
        if self.observers.hooks().iter().all(|hook| keep(hook)) {
            return;
        }
        let locked = self.lock();
        let kept: Arc<[_]> =
            self.observers.hooks().iter().filter(|hook| keep(hook)).cloned().collect();
        self.observers.any.store(!kept.is_empty(), SeqCst);
        let old = std::mem::replace(&mut *unpoisoned(self.observers.hooks.lock()), kept);
        drop(locked);
        drop(old);
    }
}
