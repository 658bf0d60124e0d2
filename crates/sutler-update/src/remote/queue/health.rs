//! Remembers how the host has failed, so that each want need not find that out for itself.

use std::time::Instant;

use crate::backoff::RetryPolicy;
use crate::release::Hash;

pub(super) struct Health {
    policy: RetryPolicy,
    /// None once a chunk has come.
    last_failure: Option<Failure>,
}

#[derive(Clone, Copy)]
struct Failure {
    time: Instant,
    /// The last object whose request met a fault of the network or the host.
    object: Option<Hash>,
    is_outage: bool,
}

/// Why a request has failed, after all its tries.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::remote) enum Cause {
    /// A chunk is not what was published.
    Chunk,
    /// The host lacks the object, or it cannot be cached.
    Object,
    /// An error of the host or a broken reply, which may concern only this object.
    Reply,
    /// The host did not answer.
    Silence,
}

impl Health {
    pub(super) fn new(policy: RetryPolicy) -> Self {
        Self { policy, last_failure: None }
    }

    /// One that is older than the time-out says nothing about the host now.
    fn recent_failure(&self, now: Instant) -> Option<Failure> {
        self.last_failure.filter(|last| now.duration_since(last.time) < self.policy.timeout)
    }

    /// Whether a request has used up its tries since the last chunk came. The next ones get few.
    pub(super) fn is_failing(&self, now: Instant) -> bool {
        self.recent_failure(now).is_some()
    }

    /// In an outage, one request at a time looks for the host, with a pause before each.
    pub(super) fn allows_request(&self, in_flight: usize, now: Instant) -> bool {
        let pause = self.policy.first_pause();
        let outage = self.recent_failure(now).filter(|last| last.is_outage);
        outage.is_none_or(|last| in_flight == 0 && now.duration_since(last.time) >= pause)
    }

    pub(super) fn note_success(&mut self) {
        self.last_failure = None;
    }

    /// Says whether it is an outage: the host is silent, or has failed for two objects in a row.
    pub(super) fn note_failure(&mut self, object: Hash, cause: Cause, now: Instant) -> bool {
        let is_second =
            |last: Failure| last.is_outage || last.object.is_some_and(|it| it != object);
        // A request can take longer to fail than the time-out, so the last failure's age is ignored.
        let is_outage = cause == Cause::Silence
            || (cause == Cause::Reply && self.last_failure.is_some_and(is_second));
        let object = (cause == Cause::Reply).then_some(object);
        self.last_failure = Some(Failure { time: now, object, is_outage });
        is_outage
    }
}
