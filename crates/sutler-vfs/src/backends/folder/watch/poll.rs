//! Notices changes by comparing one scan with the next.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::debounce::{Debouncer, MAX_SAVE_TIME, State};
use super::scan::{Stamps, scan};
use super::{WatchContext, may_be_newer};

const MIN_PAUSE: Duration = Duration::from_millis(10);
/// Keeps sums of times from overflowing.
const MAX_PAUSE: Duration = Duration::from_secs(365 * 24 * 3600);
/// However short the pause, a file must stay the same for this long.
const MIN_QUIET: Duration = Duration::from_millis(50);
/// The most files that the caller waits to have scanned.
const SMALL: usize = 500;

pub(super) struct Poller {
    context: WatchContext,
    pause: Duration,
    debouncer: Debouncer,
    started: SystemTime,
    /// The first scan, if the folder is small.
    first: Option<Stamps>,
}

impl Poller {
    pub(super) fn new(context: WatchContext, pause: Duration) -> Self {
        let pause = pause.clamp(MIN_PAUSE, MAX_PAUSE);
        let mut debouncer = Debouncer::new(pause.max(MIN_QUIET), MAX_SAVE_TIME.max(4 * pause));
        let first = scan(&context, Path::new(""), |count| count < SMALL);
        // A second save within one tick of the file system's clock would look like the first.
        for (subpath, stamp) in first.iter().flatten() {
            if !stamp.is_folder && !stamp.is_settled() {
                debouncer.record(subpath, false, State::Whole, Instant::now());
            }
        }
        Self { context, pause, debouncer, started: SystemTime::now(), first }
    }

    pub(super) fn run(mut self) -> Option<()> {
        let mut known = self.first.take().or_else(|| self.catch_up())?;
        let mut effort = Duration::ZERO;
        loop {
            self.context.sleep(self.pause.max(effort))?;
            let began = Instant::now();
            let mut found = self.scan()?;
            effort = began.elapsed();
            if let Err(error) = self.context.check_root() {
                self.debouncer.clear();
                self.context.await_root(&error, self.pause)?;
                (known, found) = (Stamps::default(), self.scan()?);
            }
            let now = Instant::now();
            self.compare(&known, &found, now);
            known = found;
            self.context.report(&self.debouncer.take(now));
        }
    }

    fn scan(&self) -> Option<Stamps> {
        scan(&self.context, Path::new(""), |_| self.context.watcher.is_active())
    }

    /// The first scan of a large folder. Only the times can tell what changed before it got there.
    fn catch_up(&mut self) -> Option<Stamps> {
        let (found, now) = (self.scan()?, Instant::now());
        for (subpath, stamp) in found.iter().filter(|(_, stamp)| may_be_newer(stamp, self.started))
        {
            self.debouncer.record(subpath, stamp.is_folder, State::Whole, now);
        }
        Some(found)
    }

    fn compare(&mut self, known: &Stamps, found: &Stamps, now: Instant) {
        for (subpath, old) in known {
            if found.get(subpath).is_none_or(|new| new.is_folder != old.is_folder) {
                self.debouncer.record(subpath, old.is_folder, State::Missing, now);
            }
        }
        for (subpath, new) in found {
            let has_changed = match known.get(subpath) {
                Some(old) if new.is_folder => !old.is_folder,
                Some(old) if old == new => {
                    self.debouncer.state(subpath).is_some() && !new.is_settled()
                }
                _ => true,
            };
            if has_changed {
                self.debouncer.record(subpath, new.is_folder, State::Whole, now);
            }
        }
    }
}
