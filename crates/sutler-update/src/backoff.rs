//! Decides whether a request is made again, and after what pause.

use std::time::Duration;

use crate::host::Fault;

/// With fewer, the caller wants a quick answer, and a cached error is not waited for.
const USUAL_RETRIES: u32 = 5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct RetryPolicy {
    /// How long a host may be silent.
    pub(crate) timeout: Duration,
    pub(crate) retries: u32,
    /// How long a CDN repeats an error. CloudFront does for ten seconds, whatever a request asks.
    pub(crate) error_lifetime: Duration,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        let [timeout, error_lifetime] = [15, 10].map(Duration::from_secs);
        Self { timeout, retries: USUAL_RETRIES, error_lifetime }
    }
}

impl RetryPolicy {
    /// The usual pause before the first retry.
    pub(crate) fn first_pause(&self) -> Duration {
        self.timeout / 64
    }
}

/// The pauses of one request. They double, and are partly random so that a million players do not
/// come back together. A host that stays silent gets two tries.
pub(crate) struct Backoff {
    policy: RetryPolicy,
    retries_left: u32,
    pause: Duration,
    /// The time that the failed tries have taken.
    lost: Duration,
    /// For how much longer a CDN may repeat the first error that it can have cached.
    cached_for: Option<Duration>,
}

impl Backoff {
    pub(crate) fn new(policy: RetryPolicy) -> Self {
        let (retries_left, pause) = (policy.retries, policy.first_pause());
        Self { policy, retries_left, pause, lost: Duration::ZERO, cached_for: None }
    }

    /// The pause after a try that `took` so long to fail, or none if that was the last.
    pub(crate) fn after(&mut self, fault: &Fault, took: Duration) -> Option<Duration> {
        let RetryPolicy { timeout, retries, error_lifetime } = self.policy;
        self.lost += took.min(timeout);
        let mut min_pause = fault.retry_after.filter(|_| self.lost < 2 * timeout)?;
        if fault.may_be_cached && retries >= USUAL_RETRIES {
            // A tenth more, for a cache that counts in whole seconds.
            self.cached_for.get_or_insert(error_lifetime + error_lifetime / 10);
        }
        let mut usual = self.pause.mul_f32(0.5 + fastrand::f32());
        if self.retries_left == 0 {
            min_pause = min_pause.max(self.cached_for.filter(|left| !left.is_zero())?);
            usual = min_pause.mul_f32(1.0 + fastrand::f32() / 8.0);
        }
        if min_pause > 4 * timeout {
            return None;
        }
        let pause = min_pause.max(usual);
        self.retries_left = self.retries_left.saturating_sub(1);
        self.pause = (2 * self.pause).min(timeout);
        self.cached_for = self.cached_for.map(|left| left.saturating_sub(pause));
        Some(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(policy: RetryPolicy, may_be_cached: bool) -> Vec<Duration> {
        let fault = Fault { may_be_cached, ..Fault::network("") };
        let mut backoff = Backoff::new(policy);
        std::iter::from_fn(|| backoff.after(&fault, Duration::ZERO)).take(100).collect()
    }

    #[test]
    fn by_default_the_last_try_comes_after_an_error_that_is_cached_for_ten_seconds() {
        fastrand::seed(1);
        for _ in 0..1000 {
            let pauses = pauses(RetryPolicy::default(), true);
            let total = pauses.iter().sum::<Duration>().as_secs();
            assert!((11..13).contains(&total) && pauses.len() <= 6, "{pauses:?}");
        }
    }

    #[test]
    fn no_try_is_added_for_a_fault_that_no_cache_keeps_or_for_a_caller_in_a_hurry() {
        let usual = RetryPolicy::default();
        assert_eq!(pauses(usual, false).len(), 5);
        assert_eq!(pauses(RetryPolicy { retries: 2, ..usual }, true).len(), 2);
        assert_eq!(pauses(RetryPolicy { timeout: Duration::from_secs(1), ..usual }, true).len(), 5);
    }
}
