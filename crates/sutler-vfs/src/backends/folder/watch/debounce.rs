//! Decides when changes are reported: each once its save has ended, and those that came together
//! in one batch. It knows neither the disk nor the clock.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::hash::{HashMap, HashSet};

/// How long a deleted file is given to come back, and a burst of changes to go on.
const GRACE_PERIOD: Duration = Duration::from_millis(100);
/// So many changes at once are no single save, but something like a checkout.
const BURST: usize = 8;
/// After changing for this long, a file no longer holds the others back.
const MAX_HOLDING_TIME: Duration = Duration::from_millis(50);
/// The longest that a settled change waits for the rest of its batch.
const MAX_BATCH_WAIT: Duration = Duration::from_millis(500);
/// How long an open file may go unwritten before its writer is taken to have finished.
const STALL: Duration = Duration::from_secs(3);
/// The longest that one save is taken to last.
pub(super) const MAX_SAVE_TIME: Duration = Duration::from_secs(30);

/// How the latest change left a subpath.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// A writer has it open.
    Open,
    Whole,
    Missing,
}

/// The changes to one subpath. It can have been both a file and a folder.
pub(super) struct Pending {
    first: Instant,
    last: Instant,
    state: State,
    pub(super) as_file: bool,
    pub(super) as_folder: bool,
    /// It began by being made. If it goes again it was an editor's temporary file.
    is_new: bool,
}

pub(super) struct Debouncer {
    quiet: Duration,
    max_wait: Duration,
    pending: HashMap<PathBuf, Pending>,
    /// When the batch last grew.
    last_growth: Option<Instant>,
    due: Option<Instant>,
}

impl Debouncer {
    /// A whole file settles once it has not changed for `quiet`, or has changed for `max_wait`.
    pub(super) fn new(quiet: Duration, max_wait: Duration) -> Self {
        Self { quiet, max_wait, pending: HashMap::default(), last_growth: None, due: None }
    }

    pub(super) fn record(&mut self, subpath: &Path, is_folder: bool, state: State, now: Instant) {
        let pending = self.pending.entry(subpath.into()).or_insert(Pending {
            first: now,
            last: now,
            state,
            as_file: false,
            as_folder: false,
            is_new: false,
        });
        (pending.last, pending.state) = (now, state);
        pending.as_file |= !is_folder;
        pending.as_folder |= is_folder;
        if now < pending.first + MAX_HOLDING_TIME {
            self.last_growth = Some(now);
        }
        self.due = self.due.into_iter().chain([now + self.quiet]).min();
    }

    /// Records a name that has just been made.
    pub(super) fn record_new(
        &mut self,
        subpath: &Path,
        is_folder: bool,
        state: State,
        now: Instant,
    ) {
        let is_new = !self.pending.contains_key(subpath);
        self.record(subpath, is_folder, state, now);
        if let Some(pending) = self.pending.get_mut(subpath) {
            pending.is_new |= is_new;
        }
    }

    /// The state of a subpath that is yet to be reported.
    pub(super) fn state(&self, subpath: &Path) -> Option<State> {
        self.pending.get(subpath).map(|pending| pending.state)
    }

    /// When to [take](Self::take) next, if anything is pending.
    pub(super) fn due(&self) -> Option<Instant> {
        self.due
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(self.quiet, self.max_wait);
    }

    /// The batch to report now, in order of subpath. A folder stands for all that is under it.
    pub(super) fn take(&mut self, now: Instant) -> Vec<(PathBuf, Pending)> {
        if self.due.is_none_or(|due| now < due) {
            return Vec::new();
        }
        let times = self.settling_times();
        let due =
            times.values().min().map(|&first| self.quiet_at().clamp(first, first + MAX_BATCH_WAIT));
        if due.is_none_or(|due| now < due) {
            self.due = due;
            return Vec::new();
        }
        let ready = times.iter().filter(|&(_, &time)| time <= now);
        let ready: HashSet<PathBuf> = ready.map(|(&subpath, _)| subpath.into()).collect();
        self.due = times.into_values().filter(|&time| now < time).min();
        let mut batch: Vec<_> =
            self.pending.extract_if(|subpath, _| ready.contains(subpath)).collect();
        self.pending.shrink_to(BURST);
        batch.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        batch.dedup_by(|(next, _), (kept, pending)| pending.as_folder && next.starts_with(kept));
        batch
    }

    /// When each subpath settles, if nothing more happens. A folder waits a while for what it holds.
    fn settling_times(&self) -> HashMap<&Path, Instant> {
        let mut times = HashMap::<&Path, Instant>::default();
        for (subpath, pending) in &self.pending {
            let (quiet, max_wait) = match pending.state {
                State::Open => (STALL, MAX_SAVE_TIME),
                State::Missing if !pending.is_new => (self.quiet.max(GRACE_PERIOD), MAX_SAVE_TIME),
                State::Missing | State::Whole => (self.quiet, self.max_wait),
            };
            let time = (pending.last + quiet).min(pending.first + max_wait);
            let folders = subpath.ancestors().skip(1).filter_map(|folder| {
                let outer = self.pending.get(folder).filter(|outer| outer.as_folder)?;
                Some((folder, time.min(outer.first + STALL)))
            });
            for (subpath, time) in folders.chain([(subpath.as_path(), time)]) {
                times.entry(subpath).and_modify(|other| *other = time.max(*other)).or_insert(time);
            }
        }
        times
    }

    /// When the batch can be taken to have stopped growing.
    fn quiet_at(&self) -> Instant {
        let closed = self.pending.values().filter(|pending| pending.state != State::Open);
        let quiet = if closed.count() < BURST { self.quiet } else { self.quiet.max(GRACE_PERIOD) };
        self.last_growth.expect("whatever is pending was noted") + quiet
    }
}

#[cfg(test)]
mod tests {
    use super::State::{Missing, Open, Whole};
    use super::*;

    /// Plays events, each at its millisecond, and gives each batch with the millisecond it came at.
    /// A `+` before a name marks it as just made, and a `/` after it as a folder.
    fn play<'a>(events: impl IntoIterator<Item = (u64, &'a str, State)>) -> Vec<(u64, String)> {
        let mut events: Vec<_> = events.into_iter().collect();
        events.sort_by_key(|record| record.0);
        let mut events = events.into_iter().peekable();
        let mut debouncer = Debouncer::new(Duration::from_millis(15), Duration::from_secs(1));
        let (start, mut batches) = (Instant::now(), Vec::new());
        for time in 0..40_000 {
            let now = start + Duration::from_millis(time);
            while let Some((_, name, state)) = events.next_if(|record| record.0 == time) {
                let record =
                    if name.starts_with('+') { Debouncer::record_new } else { Debouncer::record };
                let subpath = Path::new(name.trim_matches(['+', '/']));
                record(&mut debouncer, subpath, name.ends_with('/'), state, now);
            }
            let batch = debouncer.take(now);
            let names: Vec<_> =
                batch.iter().map(|(subpath, _)| subpath.to_str().unwrap()).collect();
            if !names.is_empty() {
                batches.push((time, names.join(" ")));
            }
        }
        assert_eq!(debouncer.due(), None, "an idle debouncer needs no waking");
        batches
    }

    #[test]
    fn a_file_is_reported_soon_after_it_is_closed_and_not_before() {
        let events = [(0, "a", Open), (900, "a", Open), (2000, "a", Whole)];
        assert_eq!(play(events), [(2015, "a".into())]);
    }

    #[test]
    fn a_file_that_is_never_closed_is_reported_in_the_end() {
        assert_eq!(play([(0, "a", Open)]), [(3000, "a".into())]);
        assert_eq!(play((0..310).map(|step| (step * 100, "a", Open)))[0], (30_000, "a".into()));
    }

    #[test]
    fn a_deleted_file_is_given_time_to_come_back() {
        assert_eq!(play([(0, "a", Missing), (80, "+a", Whole)]), [(95, "a".into())]);
        assert_eq!(play([(0, "a", Missing)]), [(100, "a".into())]);
    }

    #[test]
    fn neither_a_temporary_file_nor_a_deleted_lock_delays_a_save() {
        let events =
            [(0, "+tmp", Open), (1, "tmp", Missing), (1, "+a", Whole), (1, "lock", Missing)];
        assert_eq!(play(events), [(16, "a tmp".into()), (101, "lock".into())]);
    }

    #[test]
    fn a_checkout_is_one_batch_despite_deletions_and_a_pause() {
        let written = ["a", "b", "c", "d", "e", "f", "g"].map(|name| (1, name, Whole));
        let events = written.into_iter().chain([(0, "x", Missing), (70, "h", Whole)]);
        assert_eq!(play(events), [(170, "a b c d e f g h x".into())]);
    }

    #[test]
    fn a_file_that_never_rests_holds_no_other_back_and_is_reported_too() {
        let events = (0..300).map(|step| (step * 5, "log", Whole)).chain([(200, "a", Whole)]);
        assert_eq!(play(events)[..2], [(215, "a".into()), (1000, "log".into())]);
    }

    #[test]
    fn an_endless_stream_of_files_is_reported_in_parts() {
        let names: Vec<_> = (0..200).map(|step| (step * 5, step.to_string())).collect();
        assert_eq!(play(names.iter().map(|(time, name)| (*time, &**name, Whole)))[0].0, 515);
    }

    #[test]
    fn a_folder_waits_for_its_files_and_stands_for_them() {
        let events =
            [(0, "+d/", Whole), (1, "+d/a", Open), (400, "d/a", Whole), (400, "d2", Whole)];
        assert_eq!(play(events), [(415, "d d2".into())]);
    }
}
