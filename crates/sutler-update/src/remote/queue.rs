//! Decides what is fetched next, and tells readers how that went. It does no fetching itself.
//!
//! A *want* is a read that waits, and a *job* is the chunks of one request. A free connection takes
//! the most urgent want. One of normal priority or more has the network to itself and its equals:
//! lower jobs pause between two chunks, and stop if their connection is needed. Waiting for a request
//! raises its priority, so a game that waits for each in turn would otherwise cost a new request for
//! each. The priorities below normal only order the wants, and are fetched side by side.

mod answers;
mod health;
mod joining;
mod wants;

use std::sync::Arc;
use std::time::{Duration, Instant};

use sutler_vfs::Ticket;

use super::cache::{Cache, Pin};
use super::extent::Extent;
use crate::backoff::RetryPolicy;
use crate::client::CONNECTIONS;
use crate::release::Piece;
use crate::{Error, ErrorKind, Result};
use answers::Answers;
pub(super) use health::Cause;
use health::Health;
pub(super) use wants::WantId;
use wants::Wants;

/// A round trip costs about as much as this many bytes. Smaller wants are worth gathering, and a job
/// reads past as many that are not due.
const SMALL_BYTES: u64 = 64 << 10;
/// Small wants that come this soon after each other are held until no more do, as those that are
/// still to come may lie between them.
const BURST_INTERVAL: Duration = Duration::from_millis(3);
const MAX_HOLD: Duration = Duration::from_millis(250);

pub(super) struct Queue {
    cache: Arc<Cache>,
    wants: Wants,
    answers: Answers,
    health: Health,
    jobs: usize,
    last_want: Instant,
    /// Dropping a ticket wakes its reader, which must not be done under the queue's lock.
    ended: Vec<Arc<Ticket>>,
}

pub(super) struct Job {
    /// In the order of their one object.
    pub(super) pieces: Vec<Piece>,
    /// Whether the host has just failed, so that it is not tried for long.
    pub(super) is_doubtful: bool,
}

/// What a job does about its next chunk.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Fetch,
    Pause,
    Stop,
}

/// Wants of a lower class wait for those of a higher. All priorities below normal are one class.
fn class(priority: i32) -> i32 {
    priority.max(-1)
}

impl Queue {
    pub(super) fn new(cache: Arc<Cache>, policy: RetryPolicy) -> Self {
        Self {
            wants: Wants::new(cache.clone()),
            cache,
            answers: Answers::default(),
            health: Health::new(policy),
            jobs: 0,
            last_want: Instant::now(),
            ended: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.wants.is_empty()
    }

    pub(super) fn take_ended(&mut self) -> Vec<Arc<Ticket>> {
        std::mem::take(&mut self.ended)
    }

    /// The extent if it is cached, or the error with which a fetch of it has just ended.
    pub(super) fn look_up(&mut self, extent: &Extent) -> Result<Option<Pin>> {
        let answer = self.answers.take(&extent.name());
        match self.cache.get(extent) {
            Some(pin) => Ok(Some(pin)),
            None => answer.transpose().map(|_| None),
        }
    }

    /// Adds a want with its ticket's priority, and says whether a job could start for it at once.
    pub(super) fn add(&mut self, extent: Extent, ticket: Ticket, priority: i32) -> bool {
        let (missing, now) = (self.cache.missing(&extent), Instant::now());
        if missing.is_empty() {
            self.ended.push(ticket.into());
            return false;
        }
        let follows_closely = now - std::mem::replace(&mut self.last_want, now) < BURST_INTERVAL;
        // A reader who waits for each answer before it asks again is never held.
        let is_held =
            follows_closely && self.wants.has_latest() && extent.stored_len() < SMALL_BYTES;
        self.wants.add(extent, missing, (ticket, priority), is_held.then_some(now));
        !is_held
    }

    /// Each want's ticket, and the priority that it last had.
    pub(super) fn tickets(&self) -> Vec<(WantId, Arc<Ticket>, i32)> {
        self.wants.iter().map(|(id, want)| (id, want.ticket.clone(), want.priority)).collect()
    }

    /// None drops the want.
    pub(super) fn set_priority(&mut self, id: WantId, priority: Option<i32>) {
        match priority {
            Some(priority) => self.wants.set_priority(id, priority),
            None => self.ended.extend(self.wants.remove(id).map(|want| want.ticket)),
        }
    }

    pub(super) fn start_job(&mut self, has_ranges: bool) -> Option<Job> {
        let now = Instant::now();
        self.answers.forget_expired(now);
        while self.health.allows_request(self.jobs, now) {
            let (id, first) = self.wants.next()?;
            let want = self.wants.get(id);
            let is_held = want.held_since.is_some_and(|since| now - since < MAX_HOLD)
                && now - self.last_want < BURST_INTERVAL;
            if is_held || self.is_outranked(want.priority) {
                break;
            }
            if self.wants.admit(id) {
                self.jobs += 1;
                let pieces = joining::take(&mut self.wants, id, first, has_ranges);
                return Some(Job { pieces, is_doubtful: self.health.is_failing(now) });
            }
            // What is on its way will be read, and then leave room.
            if self.jobs > 0 || self.answers.have_pins() {
                break;
            }
            self.make_room(id);
        }
        None
    }

    fn is_outranked(&self, priority: i32) -> bool {
        self.wants.top_priority().is_some_and(|top| class(top) > class(priority))
    }

    /// Takes the room of a want whose job has stopped, or compacts the cache, or fails this one.
    fn make_room(&mut self, id: WantId) {
        if !self.wants.give_up_room() && !self.cache.compact_for(&self.wants.get(id).extent) {
            let cause = "the stream's cache is full of files that are in use; give it more room";
            self.answer(id, Err(Error::new(ErrorKind::TooLarge, cause)));
        }
    }

    /// For a job that has the `rest` to come, which is not empty.
    pub(super) fn turn(&mut self, rest: &[Piece]) -> Turn {
        let priority = |piece: &Piece| Some(self.wants.owner(piece)?.1.priority);
        let is_due = |piece: &&Piece| priority(piece).is_some_and(|own| !self.is_outranked(own));
        if let Some(due) = rest.iter().find(is_due) {
            let is_near = u64::from(due.offset - rest[0].offset) <= SMALL_BYTES;
            return if is_near { Turn::Fetch } else { Turn::Stop };
        }
        let is_wanted = priority(&rest[0]).is_some();
        let next = self.wants.next().map(|(id, _)| self.wants.get(id).priority);
        let is_needed = self.jobs == CONNECTIONS && next.is_some_and(|it| !self.is_outranked(it));
        if is_wanted && !is_needed { Turn::Pause } else { Turn::Stop }
    }

    /// These chunks of a job are in the cache.
    pub(super) fn arrive(&mut self, pieces: &[Piece]) {
        self.health.note_success();
        for piece in pieces {
            for id in self.wants.arrive(piece) {
                self.answer(id, Ok(()));
            }
        }
    }

    /// A job ends without the `rest` of its chunks.
    pub(super) fn end_job(&mut self, rest: &[Piece]) {
        self.jobs -= 1;
        for piece in rest {
            self.wants.put_back(piece);
        }
    }

    /// A job that has ended could not get this chunk. The wants that would each wait as long for the
    /// same answer get it now.
    pub(super) fn fail(&mut self, piece: &Piece, cause: Cause, error: &Error) {
        let is_outage = self.health.note_failure(piece.object, cause, Instant::now());
        let failed = match cause {
            Cause::Chunk => self.wants.of_chunk(piece),
            _ => self.wants.of_untaken((!is_outage).then_some(piece.object)),
        };
        for id in failed {
            self.answer(id, Err(error.clone()));
        }
    }

    /// Ends every want, with no answer.
    pub(super) fn clear(&mut self) {
        for (id, ..) in self.tickets() {
            self.set_priority(id, None);
        }
    }

    fn answer(&mut self, id: WantId, outcome: Result<()>) {
        let Some(want) = self.wants.remove(id) else { return };
        // One whose chunks all came for others has no pin.
        if let Some(answer) = outcome.map(|()| want.pin).transpose() {
            self.answers.add(want.extent.name(), answer);
        }
        self.ended.push(want.ticket);
    }
}
