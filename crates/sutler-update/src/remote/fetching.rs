//! Fetches the files that are wanted, the most urgent first.
//!
//! Only wants of the highest priority are fetched. When a higher one comes, a job pauses between two
//! chunks, and gives way if its thread is needed. Waiting for a request raises its priority, so a
//! game that waits for each in turn would otherwise cost a new request for each.
//!
//! A ticket is asked or woken with the queue unlocked, as that takes the runtime's lock. The queue's
//! lock comes before the cache's.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::fs;
use std::io::Write;
use std::sync::{Arc, Condvar, Mutex};
use std::task::Poll;
use std::thread;
use std::time::{Duration, Instant};

use sutler_vfs::parallel::lock;
use sutler_vfs::{Demand, Ticket};

use super::cache::{Cache, PartialFile, Pin};
use super::extent::Extent;
use crate::client::Client;
use crate::release::Id;
use crate::span::Spans;
use crate::{Error, ErrorKind, Result};

const THREADS: usize = 4;
/// The most bytes and files of one job. Small files that lie together share a request.
const MAX_JOB_BYTES: u64 = 4 << 20;
const MAX_JOB_FILES: usize = 256;
/// How long an answer is kept for a reader who has been woken and has not come back.
const ANSWER_LIFETIME: Duration = Duration::from_secs(5);
/// Priorities change without a word, so they are asked for this often.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How long a job that is outranked keeps its reply open, unread.
const MAX_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Fetcher(Arc<Shared>);

struct Shared {
    client: Client,
    cache: Arc<Cache>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    wants: HashMap<Id, Want>,
    answers: HashMap<Id, Answer>,
    expiries: VecDeque<(Instant, Id)>,
    /// Those that are not being fetched, the next one last.
    order: Vec<Id>,
    top: Option<i32>,
    /// None when a want has come since the last poll.
    next_poll: Option<Instant>,
    earliest_poll: Option<Instant>,
    is_polling: bool,
}

struct Want {
    extent: Arc<Extent>,
    tickets: Vec<Arc<Ticket>>,
    /// None if it is not wanted, or its tickets have not been asked yet.
    priority: Option<i32>,
    /// With the number of pieces in it. A job has it while the want is being fetched.
    partial: Option<(PartialFile, usize)>,
    is_taken: bool,
}

struct Answer {
    outcome: Result<Pin>,
    readers: usize,
    expiry: Instant,
}

struct JobPart {
    extent: Arc<Extent>,
    partial: PartialFile,
    done: usize,
    /// Where this job stops.
    end: usize,
}

/// What a job does about its next chunk.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Fetch,
    /// Its file is no longer wanted.
    Skip,
    Pause,
    GiveWay,
}

impl Fetcher {
    pub(super) fn start(client: Client, cache: Arc<Cache>) -> Result<Self> {
        let shared = Shared { client, cache, queue: Mutex::default(), changed: Condvar::new() };
        let fetcher = Self(Arc::new(shared));
        for _ in 0..THREADS {
            let shared = fetcher.0.clone();
            thread::Builder::new().name("sutler-stream".into()).spawn(move || shared.work())?;
        }
        Ok(fetcher)
    }

    pub(super) fn client(&self) -> &Client {
        &self.0.client
    }

    pub(super) fn ask(&self, extent: &Arc<Extent>, demand: &Demand<'_>) -> Result<Poll<Pin>> {
        let Shared { cache, queue, changed, .. } = &*self.0;
        if extent.pieces.is_empty() {
            return Ok(Poll::Ready(cache.nothing()));
        }
        let mut queue = lock(queue);
        let answer = queue.take_answer(&extent.name);
        if let Some(pin) = cache.get(&extent.name) {
            return Ok(Poll::Ready(pin));
        }
        answer.transpose()?;
        let (len, limit) = (extent.stored_len(), cache.limit);
        if len > limit {
            let cause =
                format!("it takes {len} bytes, and the stream's cache has room for {limit}");
            return Err(Error::new(ErrorKind::TooLarge, cause));
        }
        let new = || Want {
            extent: extent.clone(),
            tickets: Vec::new(),
            priority: None,
            partial: None,
            is_taken: false,
        };
        queue.wants.entry(extent.name).or_insert_with(new).tickets.push(Arc::new(demand.ticket()));
        queue.next_poll = None;
        changed.notify_one();
        Ok(Poll::Pending)
    }
}

/// It waits for no thread, as one may be waiting for the network.
impl Drop for Fetcher {
    fn drop(&mut self) {
        self.0.client.control.cancel();
        let wants = std::mem::take(&mut lock(&self.0.queue).wants);
        self.0.changed.notify_all();
        drop(wants);
    }
}

impl Queue {
    fn take_answer(&mut self, name: &Id) -> Option<Result<Pin>> {
        let answer = self.answers.get_mut(name)?;
        let outcome = (answer.expiry > Instant::now()).then(|| answer.outcome.clone());
        answer.readers -= 1;
        if answer.readers == 0 || outcome.is_none() {
            self.answers.remove(name);
        }
        outcome
    }

    /// Returns the want, whose drop wakes its readers.
    fn answer(&mut self, name: Id, outcome: Result<Pin>) -> Option<Want> {
        let (want, expiry) = (self.wants.remove(&name)?, Instant::now() + ANSWER_LIFETIME);
        self.answers.insert(name, Answer { outcome, readers: want.tickets.len().max(1), expiry });
        self.expiries.push_back((expiry, name));
        Some(want)
    }

    /// For a job that is at `name`, and has the `rest` to come.
    fn turn(&self, name: &Id, rest: &[Id]) -> Turn {
        let priority = |name: &Id| self.wants.get(name)?.priority;
        let own = priority(name);
        if own.is_none() {
            Turn::Skip
        } else if own >= self.top {
            Turn::Fetch
        } else if self.order.last().into_iter().chain(rest).any(|other| priority(other) > own) {
            Turn::GiveWay
        } else {
            Turn::Pause
        }
    }

    fn forget_old_answers(&mut self) {
        while let Some((expiry, name)) =
            self.expiries.pop_front_if(|(expiry, _)| *expiry <= Instant::now())
        {
            if self.answers.get(&name).is_some_and(|answer| answer.expiry == expiry) {
                self.answers.remove(&name);
            }
        }
    }
}

impl Shared {
    fn work(&self) {
        while self.client.control.check().is_ok() {
            self.poll_priorities();
            let (mut queue, mut ended) = (lock(&self.queue), Vec::new());
            let job = self.take_job(&mut queue, &mut ended);
            if job.is_empty() && ended.is_empty() && self.client.control.check().is_ok() {
                let time = if queue.wants.is_empty() {
                    Duration::from_secs(3600)
                } else {
                    POLL_INTERVAL / 4
                };
                drop(self.changed.wait_timeout(queue, time));
                continue;
            }
            drop(queue);
            drop(ended);
            self.changed.notify_one();
            self.fetch(job);
        }
    }

    /// Asks every ticket for its priority, if that is due, and drops those that are not wanted.
    fn poll_priorities(&self) {
        let (mut queue, started) = (lock(&self.queue), Instant::now());
        if queue.is_polling
            || queue.next_poll.max(queue.earliest_poll).is_some_and(|due| due > started)
        {
            return;
        }
        (queue.is_polling, queue.next_poll) = (true, Some(started + POLL_INTERVAL));
        let all: Vec<_> =
            queue.wants.iter().map(|(name, want)| (*name, want.tickets.clone())).collect();
        drop(queue);
        let ask = |(name, tickets): &(Id, Vec<Arc<Ticket>>)| {
            let wanted = tickets.iter().filter(|ticket| ticket.is_wanted());
            (*name, tickets.len(), wanted.map(|ticket| ticket.priority()).max())
        };
        let priorities: Vec<_> = all.iter().map(ask).collect();

        let (mut queue, mut unwanted) = (lock(&self.queue), Vec::new());
        let (mut order, mut top) = (Vec::new(), None);
        for (name, count, priority) in priorities {
            let Some(want) = queue.wants.get_mut(&name) else { continue };
            want.priority = priority;
            top = top.max(want.priority);
            if priority.is_none() && want.tickets.len() == count && !want.is_taken {
                unwanted.extend(queue.wants.remove(&name));
            } else if !want.is_taken {
                let (first, is_begun) = (&want.extent.pieces[0], want.partial.is_some());
                let location = Reverse((first.object, first.offset));
                order.push(((priority, is_begun, location), name));
            }
        }
        order.sort_unstable();
        queue.order = order.into_iter().map(|(_, name)| name).collect();
        // With very many wants, polling takes at most a fifth of the time.
        (queue.top, queue.is_polling, queue.earliest_poll) =
            (top, false, Some(Instant::now() + 4 * started.elapsed()));
        drop(queue);
    }

    fn take_job(&self, queue: &mut Queue, ended: &mut Vec<Want>) -> Vec<JobPart> {
        queue.forget_old_answers();
        let (mut job, mut bytes) = (Vec::<JobPart>::new(), 0);
        while let Some(&name) =
            queue.order.last().filter(|_| bytes < MAX_JOB_BYTES && job.len() < MAX_JOB_FILES)
        {
            let Some(want) = queue.wants.get_mut(&name).filter(|want| !want.is_taken) else {
                queue.order.pop();
                continue;
            };
            let pieces = &want.extent.pieces;
            let next = &pieces[want.partial.as_ref().map_or(0, |(_, done)| *done)];
            let last = job.last().map(|last| &last.extent.pieces[last.end - 1]);
            let start = u64::from(next.offset);
            let lies_apart = last.is_some_and(|last| {
                last.object != next.object
                    || (self.client.has_ranges() && start > last.end() + (64 << 10))
            });
            // One of a lower priority can come along, if it is next in the same reply.
            let follows = last.is_some_and(|last| last.end() == start);
            if want.priority.is_none() || (want.priority < queue.top && !follows) || lies_apart {
                break;
            }
            let reserve = || Some((self.cache.reserve(want.extent.stored_len())?, 0));
            let Some((partial, done)) = want.partial.take().or_else(reserve) else {
                if job.is_empty() {
                    ended.extend(self.make_room(queue, name));
                }
                break;
            };
            let mut end = done;
            while let Some(piece) = pieces.get(end)
                && (end == done || (bytes < MAX_JOB_BYTES && piece.object == next.object))
            {
                (bytes, end) = (bytes + u64::from(piece.len), end + 1);
            }
            want.is_taken = true;
            job.push(JobPart { extent: want.extent.clone(), partial, done, end });
            queue.order.pop();
        }
        job
    }

    /// For a want that finds no room. It waits for what is on its way to be read, or takes the room
    /// of a fetch that has given way, or fails.
    fn make_room(&self, queue: &mut Queue, name: Id) -> Option<Want> {
        let is_busy = queue.wants.values().any(|want| want.is_taken)
            || queue.answers.values().any(|answer| answer.outcome.is_ok());
        if is_busy || queue.wants.values_mut().any(|want| want.partial.take().is_some()) {
            return None;
        }
        let cause = "the stream's cache is full of files that are in use; give it more room";
        queue.answer(name, Err(Error::new(ErrorKind::TooLarge, cause)))
    }

    fn fetch(&self, job: Vec<JobPart>) {
        let pieces = job.iter().flat_map(|part| &part.extent.pieces[part.done..part.end]);
        let spans = Spans::of(pieces, &self.client);
        let names: Vec<_> = job.iter().map(|part| part.extent.name).collect();
        let (mut silence, mut turn) = (None::<Error>, Turn::Fetch);
        for (mut part, next) in job.into_iter().zip(1..) {
            let outcome = match &silence {
                Some(error) => Err(error.clone()),
                None if turn == Turn::GiveWay => Ok(turn),
                None => self.fetch_part(&mut part, &names[next..], &spans),
            };
            turn = *outcome.as_ref().unwrap_or(&turn);
            let JobPart { extent, partial, done, .. } = part;
            if outcome.is_ok() && done < extent.pieces.len() {
                self.put_back(&extent.name, (partial, done));
                continue;
            }
            let outcome = outcome.and_then(|_| partial.keep(extent.name).map_err(cannot_cache));
            let (mut queue, mut ended) = (lock(&self.queue), Vec::new());
            // The others would each wait as long for the same answer.
            if let Some(error) =
                outcome.as_ref().err().filter(|_| silence.is_none() && self.client.is_down())
            {
                silence = Some(error.clone());
                let is_waiting = |want: &&Want| !want.is_taken;
                let waiting: Vec<_> =
                    queue.wants.values().filter(is_waiting).map(|want| want.extent.name).collect();
                for name in waiting {
                    ended.extend(queue.answer(name, Err(error.clone())));
                }
            }
            ended.extend(queue.answer(extent.name, outcome));
            // Those of a lower priority may be next.
            queue.next_poll = None;
            drop(queue);
        }
    }

    fn put_back(&self, name: &Id, partial: (PartialFile, usize)) {
        let mut queue = lock(&self.queue);
        if let Some(want) = queue.wants.get_mut(name) {
            (want.partial, want.is_taken) = (Some(partial).filter(|(_, done)| *done > 0), false);
        }
        queue.next_poll = None;
    }

    /// Waits until a pause is over, so it never returns [`Turn::Pause`].
    fn await_turn(&self, name: &Id, rest: &[Id]) -> Turn {
        let started = Instant::now();
        loop {
            self.poll_priorities();
            let turn = lock(&self.queue).turn(name, rest);
            match turn {
                Turn::Pause if started.elapsed() > MAX_PAUSE => return Turn::GiveWay,
                Turn::Pause => thread::sleep(POLL_INTERVAL / 20),
                turn => return turn,
            }
        }
    }

    /// Stops early if it gives way or is no longer wanted, and says which.
    fn fetch_part(&self, part: &mut JobPart, rest: &[Id], spans: &Spans) -> Result<Turn> {
        let mut file = None;
        while part.done < part.end {
            let turn = self.await_turn(&part.extent.name, rest);
            if turn != Turn::Fetch {
                return Ok(turn);
            }
            let piece = &spans.by_check[&part.extent.pieces[part.done].check];
            let bytes = piece.bytes(&self.client).map_err(download_error)?;
            part.partial.grow(bytes.len() as u64);
            let open =
                || fs::File::options().append(true).create(part.done == 0).open(&part.partial.path);
            let open = file.take().map_or_else(open, Ok).map_err(cannot_cache)?;
            file.insert(open).write_all(&bytes).map_err(cannot_cache)?;
            part.done += 1;
        }
        Ok(Turn::Fetch)
    }
}

/// It names no file and is never `NotFound`, as both would be taken to be about the game's file.
fn download_error(error: Error) -> Error {
    let kind = if error.kind() == ErrorKind::NotFound { ErrorKind::Network } else { error.kind() };
    Error::new(kind, format!("cannot download {error}"))
}

fn cannot_cache(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write to the stream's cache: {cause}"))
}
