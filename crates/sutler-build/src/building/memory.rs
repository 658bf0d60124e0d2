//! Keeps the files that are being cooked at one time within a number of bytes.
//!
//! A job reserves bytes before it starts, and its reservation grows as it allocates. It never waits
//! while it holds any, so jobs cannot deadlock: an allocation that does not fit is refused, and the
//! job is run again once all that it asked for is free.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use sutler::vfs::Meter;

use crate::parallel::lock;

/// What cooking takes for each byte that a loader allocates: that byte, then the decoder's working
/// memory, and later the two cooked forms that are made from it.
const COPIES: u64 = 3;

/// The bytes that jobs share.
pub(super) struct Budget {
    limit: u64,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    reserved: u64,
    /// Reservations are granted in the order of their tickets, so that a large one is not starved.
    next_ticket: u64,
    serving: u64,
}

impl Budget {
    pub(super) fn new(limit: u64) -> Arc<Self> {
        Arc::new(Self { limit, state: Mutex::default(), changed: Condvar::new() })
    }

    pub(super) fn limit(&self) -> u64 {
        self.limit
    }

    /// Waits until this many bytes are free, or all of them if there are not so many.
    pub(super) fn reserve(self: &Arc<Self>, bytes: u64) -> Reservation {
        let (bytes, mut state) = (bytes.min(self.limit), lock(&self.state));
        let ticket = state.next_ticket;
        state.next_ticket += 1;
        while state.serving != ticket || state.reserved + bytes > self.limit {
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        state.serving += 1;
        state.reserved += bytes;
        self.changed.notify_all();
        Reservation { budget: self.clone(), bytes }
    }
}

/// Bytes of a [`Budget`], which go back when this is dropped.
pub(super) struct Reservation {
    budget: Arc<Budget>,
    bytes: u64,
}

impl Reservation {
    /// Makes it at least this large, if that needs no waiting.
    fn try_grow(&mut self, bytes: u64) -> bool {
        let more = bytes.saturating_sub(self.bytes);
        if more > 0 {
            let mut state = lock(&self.budget.state);
            if more > self.budget.limit - state.reserved {
                return false;
            }
            state.reserved += more;
            self.bytes = bytes;
        }
        true
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.budget.state).reserved -= self.bytes;
        self.budget.changed.notify_all();
    }
}

/// Charges what one worker's pool allocates to the job that the worker is running.
#[derive(Default)]
pub(super) struct JobMeter(Mutex<Usage>);

#[derive(Default)]
struct Usage {
    allocated: u64,
    /// What earlier jobs left in the worker's cache, which has a budget of its own.
    inherited: u64,
    /// What the job takes outside the pool, if that is known and so [`COPIES`] does not apply.
    outside: Option<u64>,
    reservation: Option<Reservation>,
    /// The most that the job has asked for and not been given.
    refused: Option<u64>,
}

impl JobMeter {
    /// Runs a job on a reservation. If that could not grow as the job needed, the job's outcome
    /// may come from a failed allocation, so the error is returned: the bytes that it asked for.
    pub(super) fn charge<T>(
        &self,
        reservation: Reservation,
        job: impl FnOnce() -> T,
    ) -> Result<T, u64> {
        /// A job that panics must not keep the others waiting.
        struct Release<'a>(&'a JobMeter);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                lock(&self.0.0).reservation = None;
            }
        }

        let mut usage = lock(&self.0);
        (usage.inherited, usage.reservation) = (usage.allocated, Some(reservation));
        usage.outside = None;
        drop(usage);
        let _release = Release(self);
        let outcome = job();
        lock(&self.0).refused.take().map_or(Ok(outcome), Err)
    }

    /// For a job whose loaders [work in the pool](sutler::cook::BuildHints::works_in_pool).
    pub(super) fn charge_pool_only(&self) {
        lock(&self.0).outside = Some(0);
    }

    /// Charges such a job for one copy of what it has loaded, and returns whether that fits.
    pub(super) fn charge_cooked_form(&self) -> bool {
        let mut usage = lock(&self.0);
        if usage.outside.is_none() {
            return true;
        }
        usage.outside = Some(usage.allocated - usage.inherited);
        drop(usage);
        self.take(0)
    }

    pub(super) fn has_refused(&self) -> bool {
        lock(&self.0).refused.is_some()
    }
}

impl Meter for JobMeter {
    fn take(&self, bytes: u64) -> bool {
        let mut usage = lock(&self.0);
        let allocated = usage.allocated.saturating_add(bytes);
        let own = allocated.saturating_sub(usage.inherited);
        let needed = own.saturating_add(usage.outside.unwrap_or(own.saturating_mul(COPIES - 1)));
        if usage.reservation.as_mut().is_some_and(|reserved| !reserved.try_grow(needed)) {
            usage.refused = usage.refused.max(Some(needed));
            return false;
        }
        usage.allocated = allocated;
        true
    }

    fn give_back(&self, bytes: u64) {
        let mut usage = lock(&self.0);
        usage.allocated -= bytes;
        usage.inherited = usage.inherited.min(usage.allocated);
    }
}
