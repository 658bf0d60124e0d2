//! The threads that fetch what the [queue](super::queue) gives them, one request each at a time.
//!
//! A ticket is asked or woken with the queue unlocked, as that takes the runtime's lock. The queue's
//! lock comes before the cache's.

use std::sync::{Arc, Condvar, Mutex};
use std::task::Poll;
use std::thread;
use std::time::{Duration, Instant};

use sutler_vfs::Demand;
use sutler_vfs::parallel::lock;

use super::cache::{Cache, Pin};
use super::extent::Extent;
use super::queue::{Cause, Job, Queue, Turn};
use crate::client::{CONNECTIONS, Client};
use crate::release::Piece;
use crate::span::SpanReader;
use crate::{Error, ErrorKind, Result};

/// Small chunks are cached, and their readers woken, this many bytes at a time.
const BATCH_BYTES: usize = 64 << 10;
/// Priorities change without a word, so they are asked for this often.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How often a thread with nothing to do looks again, while there are wants.
const IDLE_INTERVAL: Duration = Duration::from_millis(3);
/// How long a job that is outranked keeps its reply open, unread.
const MAX_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Fetcher(Arc<Shared>);

struct Shared {
    client: Client,
    /// For a host that has just failed.
    impatient_client: Client,
    cache: Arc<Cache>,
    queue: Mutex<Queue>,
    changed: Condvar,
    /// Locked by the thread that polls.
    next_poll: Mutex<Instant>,
}

impl Fetcher {
    pub(super) fn start(client: Client, cache: Arc<Cache>) -> Result<Self> {
        let mut impatient_client = client.clone();
        impatient_client.policy.retries = client.policy.retries.min(1);
        let queue = Queue::new(cache.clone(), client.policy).into();
        let (changed, next_poll) = (Condvar::new(), Instant::now().into());
        let shared = Shared { client, impatient_client, cache, queue, changed, next_poll };
        let fetcher = Self(Arc::new(shared));
        for _ in 0..CONNECTIONS {
            let shared = fetcher.0.clone();
            thread::Builder::new().name("sutler-stream".into()).spawn(move || shared.work())?;
        }
        Ok(fetcher)
    }

    pub(super) fn client(&self) -> &Client {
        &self.0.client
    }

    pub(super) fn ask(&self, extent: &Extent, demand: &Demand<'_>) -> Result<Poll<Pin>> {
        if let Some(pin) = self.0.with_queue(|queue| queue.look_up(extent))? {
            return Ok(Poll::Ready(pin));
        }
        self.0.cache.check_size(extent)?;
        let ticket = demand.ticket();
        let priority = ticket.priority();
        if self.0.with_queue(|queue| queue.add(extent.clone(), ticket, priority)) {
            self.0.changed.notify_one();
        }
        Ok(Poll::Pending)
    }
}

/// It waits for no thread, as one may be waiting for the network.
impl Drop for Fetcher {
    fn drop(&mut self) {
        self.0.client.control.cancel();
        self.0.with_queue(Queue::clear);
        self.0.changed.notify_all();
    }
}

impl Shared {
    /// Afterwards, it wakes the readers whose wants have ended.
    fn with_queue<T>(&self, work: impl FnOnce(&mut Queue) -> T) -> T {
        let mut queue = lock(&self.queue);
        let (result, ended) = (work(&mut queue), queue.take_ended());
        drop(queue);
        drop(ended);
        result
    }

    fn work(&self) {
        let mut batch = Vec::new();
        while self.client.control.check().is_ok() {
            self.poll_priorities();
            let mut queue = lock(&self.queue);
            let (job, ended) = (queue.start_job(self.client.has_ranges()), queue.take_ended());
            if job.is_none() && ended.is_empty() && self.client.control.check().is_ok() {
                let time = if queue.is_empty() { Duration::from_secs(3600) } else { IDLE_INTERVAL };
                drop(self.changed.wait_timeout(queue, time));
                continue;
            }
            drop(queue);
            drop(ended);
            if let Some(job) = job {
                // Another thread takes the next job, or looks out for it.
                self.changed.notify_one();
                self.run(&job, &mut batch);
            }
        }
    }

    /// Asks every ticket for its priority, if that is due, and drops those that are not wanted.
    fn poll_priorities(&self) {
        let started = Instant::now();
        let Some(mut next_poll) = self.next_poll.try_lock().ok().filter(|due| **due <= started)
        else {
            return;
        };
        let mut changes = Vec::new();
        for (id, ticket, old) in self.with_queue(|queue| queue.tickets()) {
            let priority = ticket.is_wanted().then(|| ticket.priority());
            if priority != Some(old) {
                changes.push((id, priority));
            }
        }
        self.with_queue(|queue| {
            for (id, priority) in changes {
                queue.set_priority(id, priority);
            }
        });
        // With very many wants, polling takes at most a tenth of the time.
        *next_poll = started + POLL_INTERVAL.max(10 * started.elapsed());
    }

    fn run(&self, job: &Job, batch: &mut Vec<u8>) {
        let mut rest = &job.pieces[..];
        // A pause would hold up the job's other chunks, and every lower priority.
        let mut reader = SpanReader::new(rest).impatient_with_damage();
        let mut client = if job.is_doubtful { &self.impatient_client } else { &self.client };
        let failure = loop {
            let (count, failure) = download(rest, &mut reader, client, batch);
            if count > 0 {
                if let Err(cause) = self.cache.store(&rest[..count], batch) {
                    let cause = format!("cannot write to the stream's cache: {cause}");
                    break Some((Cause::Object, Error::new(ErrorKind::Io, cause)));
                }
                self.with_queue(|queue| queue.arrive(&rest[..count]));
                (rest, client) = (&rest[count..], &self.client);
            }
            if failure.is_some() || rest.is_empty() || !self.await_turn(rest) {
                break failure.map(|error| (self.cause_of(&error), download_error(&error)));
            }
        };
        self.with_queue(|queue| {
            queue.end_job(rest);
            if let Some((cause, error)) = failure {
                queue.fail(&rest[0], cause, &error);
            }
        });
    }

    /// Waits until a pause is over, and says whether the job goes on.
    fn await_turn(&self, rest: &[Piece]) -> bool {
        let started = Instant::now();
        loop {
            self.poll_priorities();
            match self.with_queue(|queue| queue.turn(rest)) {
                Turn::Pause if started.elapsed() < MAX_PAUSE => thread::sleep(IDLE_INTERVAL),
                turn => return turn == Turn::Fetch,
            }
        }
    }

    fn cause_of(&self, error: &Error) -> Cause {
        match error.kind() {
            ErrorKind::Untrusted => Cause::Chunk,
            ErrorKind::Network if self.client.is_down() => Cause::Silence,
            ErrorKind::Network if self.client.host.is_remote() => Cause::Reply,
            _ => Cause::Object,
        }
    }
}

/// Reads the first chunk into `batch`, and as many more as fit. Returns how many it has, and why
/// it could not read the next, if it could not.
fn download(
    pieces: &[Piece],
    reader: &mut SpanReader,
    client: &Client,
    batch: &mut Vec<u8>,
) -> (usize, Option<Error>) {
    batch.clear();
    for (count, piece) in pieces.iter().enumerate() {
        if count > 0 && batch.len() + piece.len as usize > BATCH_BYTES {
            return (count, None);
        }
        if let Err(error) = reader.append(piece, batch, client) {
            return (count, Some(error));
        }
    }
    (pieces.len(), None)
}

/// It names no file and is never `NotFound`, as both would be taken to be about the game's file.
fn download_error(error: &Error) -> Error {
    let kind = if error.kind() == ErrorKind::NotFound { ErrorKind::Network } else { error.kind() };
    Error::new(kind, format!("cannot download {error}"))
}
