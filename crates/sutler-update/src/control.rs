//! What a transfer shares with whoever started it: progress, a rate limit and cancelling.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sutler_vfs::parallel::lock;

use crate::{Error, ErrorKind, Progress, Result};

#[derive(Debug, Default)]
pub(crate) struct Control {
    pub(crate) downloaded: AtomicU64,
    pub(crate) total: AtomicU64,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    is_cancelled: bool,
    /// In bytes a second.
    rate: Option<u64>,
    /// When the bytes that have been read are within the rate again.
    resume_at: Option<Instant>,
}

impl Control {
    pub(crate) fn progress(&self) -> Progress {
        Progress::new(self.downloaded.load(Relaxed), self.total.load(Relaxed))
    }

    pub(crate) fn cancel(&self) {
        lock(&self.state).is_cancelled = true;
        self.changed.notify_all();
    }

    pub(crate) fn set_rate(&self, rate: Option<u64>) {
        let mut state = lock(&self.state);
        let rate = rate.map(|rate| rate.max(1));
        if std::mem::replace(&mut state.rate, rate) != rate {
            state.resume_at = None;
            self.changed.notify_all();
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.sleep(Duration::ZERO)
    }

    pub(crate) fn sleep(&self, time: Duration) -> Result<()> {
        self.sleep_while(time, |_| true)
    }

    /// How much to read at once, so that no connection is left idle for long.
    pub(crate) fn read_size(&self) -> usize {
        lock(&self.state).rate.map_or(u64::MAX, |rate| rate / 20).clamp(1, 128 << 10) as usize
    }

    /// Counts bytes that have been read, and waits until the rate allows more.
    pub(crate) fn throttle(&self, bytes: usize) -> Result<()> {
        self.downloaded.fetch_add(bytes as u64, Relaxed);
        let (mut state, now) = (lock(&self.state), Instant::now());
        let rate = state.rate;
        let cost = Duration::from_secs_f64(rate.map_or(0.0, |rate| bytes as f64 / rate as f64));
        let resume_at = state.resume_at.map_or(now, |resume_at| resume_at.max(now)) + cost;
        state.resume_at = Some(resume_at);
        drop(state);
        self.sleep_while(resume_at - now, |state| state.rate == rate)
    }

    fn sleep_while(&self, time: Duration, goes_on: impl Fn(&State) -> bool) -> Result<()> {
        let mut state = lock(&self.state);
        if !time.is_zero() {
            let goes_on = |state: &mut State| !state.is_cancelled && goes_on(state);
            let woken = self.changed.wait_timeout_while(state, time, goes_on);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        match state.is_cancelled {
            true => Err(Error::new(ErrorKind::Cancelled, "it was cancelled")),
            false => Ok(()),
        }
    }
}
