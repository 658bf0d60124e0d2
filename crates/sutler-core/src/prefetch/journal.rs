//! Tells the recorder and the guesser what the game does. All here is under the scheduler's lock.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::steps::Cutter;
use crate::cache::{Head, Mark, Name, Role, Slot};
use crate::scheduler::TimelineEventKind;
use crate::scheduler::{JobId, Level, Locked, Pause};
use crate::{AnyKey, Relation};

/// What comes after this many, while the guesser gets no idle time, is not followed.
const MAX_WAITING: usize = 1 << 16;

/// What the guesser has yet to hear, and the guess in flight.
#[derive(Default)]
pub(crate) struct Guessing {
    pub(super) news: News,
    /// Whether the guesser has more on its list.
    pub(super) has_candidates: bool,
    /// Whether some guess is waiting for a release to make room.
    pub(super) lacks_room: bool,
    pub(super) current: Option<Guess>,
    cutter: Cutter,
    /// Until when a low-memory warning stops guesses.
    pub(super) paused_until: Option<Duration>,
}

#[derive(Default)]
pub(super) struct News {
    /// Each with whether it begins a step.
    pub(super) asks: Vec<(Name, bool)>,
    /// What the assets that came into use refer to.
    pub(super) named: Vec<AnyKey>,
    pub(super) has_room: bool,
    /// Failures that the game has not been told of, and must not meet.
    pub(super) failed: Vec<Arc<dyn Slot>>,
    /// The size that the last guess turned out to need, if it was dropped.
    pub(super) dropped: Option<(Name, u64)>,
}

pub(super) struct Guess {
    pub(super) job: JobId,
    pub(super) name: Name,
    /// Of its loads so far.
    pub(super) bytes: u64,
    pub(super) chance: f32,
    /// The loads that were dropped for lack of room. One that is still wanted is not dropped twice.
    pub(super) refused: Vec<JobId>,
}

impl Guessing {
    pub(crate) fn has_work(&self) -> bool {
        let News { asks, named, has_room, failed, .. } = &self.news;
        let has_news = !asks.is_empty() || !named.is_empty() || *has_room;
        !failed.is_empty() || (self.paused_until.is_none() && (self.has_candidates || has_news))
    }

    pub(super) fn note_names(&mut self, head: &Head) {
        let record = head.record();
        let named = record.dependencies().iter().filter(|edge| edge.relation() == Relation::Refers);
        let room = MAX_WAITING - self.news.named.len();
        self.news.named.extend(named.take(room).map(|edge| edge.key().clone()));
    }
}

impl Locked<'_> {
    pub(crate) fn update_journalled(&mut self) {
        self.runtime.is_recording.store(self.recorder.is_some(), Relaxed);
        self.runtime.journalled.store(self.recorder.is_some() || self.guessing.is_some(), Relaxed);
    }

    pub(crate) fn journal_time(&mut self, now: Duration) {
        self.recorder.iter_mut().for_each(|recorder| recorder.set_time(now));
        self.guessing
            .iter_mut()
            .for_each(|guessing| _ = guessing.paused_until.take_if(|until| *until <= now));
    }

    pub(crate) fn journal_ask(&mut self, slot: &Arc<dyn Slot>, now: Duration) {
        let (head, frame) = (slot.head(), self.holds.frame);
        self.count_use(head);
        self.journal_time(now);
        if self.runtime.is_journalled() {
            head.word.mark(Mark::Followed);
        }
        self.recorder.iter_mut().for_each(|recorder| recorder.ask(head, frame));
        if let Some(guessing) = &mut self.guessing
            && guessing.news.asks.len() < MAX_WAITING
        {
            guessing.news.asks.push((head.name(), guessing.cutter.ask(now.as_millis() as u64)));
            guessing.note_names(head);
        }
    }

    /// Has a recording begin with what the game holds already.
    pub(crate) fn journal_if_held(&mut self, head: &Head) {
        if let Some(recorder) =
            self.recorder.as_mut().filter(|recorder| recorder.is_held_by_game(head))
        {
            head.word.mark(Mark::Followed);
            recorder.ask(head, 0);
        }
    }

    /// Acts on a claim's having been given up.
    pub(crate) fn journal_release(&mut self, head: &Head) {
        if !head.word.see().has(Mark::Followed) {
            return;
        }
        self.recorder.iter_mut().for_each(|recorder| recorder.release(head));
        if head.word.see().is_claimed() {
            return;
        }
        head.word.unmark(Mark::Followed);
        if let Some(guessing) = &mut self.guessing {
            guessing.cutter.release();
            guessing.news.has_room |= guessing.lacks_room;
        }
    }

    pub(crate) fn journal_load(&mut self, head: &Head, level: Level) {
        if head.role != Role::Asset {
            return;
        }
        self.recorder.iter_mut().for_each(|recorder| recorder.describe(head));
        if level > Level::GUESS && !head.word.see().has(Mark::Prefetched) {
            self.guessing.iter_mut().for_each(|guessing| guessing.note_names(head));
        }
    }

    /// Counts a prefetched asset as used.
    pub(crate) fn count_use(&mut self, head: &Head) {
        if head.word.see().has(Mark::Prefetched) {
            head.word.unmark(Mark::Prefetched);
            self.ledger.tally.prefetches_used += 1;
            self.note(head, Duration::ZERO, TimelineEventKind::PrefetchUsed);
        }
    }

    /// Makes room for a guess's value. It drops the guess if only more useful assets could go, or
    /// if a part has failed: the game must meet that failure itself, to be told of it.
    pub(crate) fn admit_guess(&mut self, id: JobId, head: &Head, bytes: u64) {
        let Some(Guessing { current: Some(guess), news, .. }) = &mut self.guessing else { return };
        if guess.refused.contains(&id) {
            return self.make_room(head, bytes);
        }
        guess.bytes =
            if news.failed.is_empty() { guess.bytes.saturating_add(bytes) } else { u64::MAX };
        let (chance, is_sound) = (guess.chance, news.failed.is_empty());
        if is_sound
            && self.unlocked(|| head.runtime.room_for_guess(head.class, bytes, chance, true))
        {
            return;
        }
        if self.level(id) == Some(Level::GUESS)
            && let Some(Guessing { current: Some(guess), news, .. }) = &mut self.guessing
        {
            guess.refused.push(id);
            news.dropped = Some((guess.name, guess.bytes));
            let job = guess.job;
            self.ledger.tally.prefetches_wasted += 1;
            self.pause(id, Pause::Cancelled);
            self.abandon_guess(job);
        } else {
            self.make_room(head, bytes);
        }
    }

    pub(crate) fn note_failed_guess(&mut self, slot: &Arc<dyn Slot>) {
        self.guessing.iter_mut().for_each(|guessing| guessing.news.failed.push(slot.clone()));
    }
}
