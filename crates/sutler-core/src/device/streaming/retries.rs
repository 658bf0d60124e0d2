//! When to try again what has failed for a reason that may pass, such as a host that is away.

use std::collections::BTreeSet;
use std::time::Duration;

use super::inbox::Notice;
use crate::error::{Error, ErrorKind};

const FIRST_DELAY: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_secs(16);
const MAX_AT_ONCE: usize = 128;

#[derive(Default)]
pub(super) struct Retries {
    due: BTreeSet<(Duration, Notice)>,
    /// Whether nothing has loaded since the last failure.
    is_failing: bool,
}

pub(super) fn may_pass(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Io | ErrorKind::Network)
}

/// Keeps an error in place of the `known` one. A failure that goes on is logged once.
pub(super) fn report(known: &mut Option<Error>, error: Error) {
    if known.as_ref().is_none_or(|known| known.kind() != error.kind()) {
        log::error!(target: "sutler", "{error}");
    }
    *known = Some(error);
}

impl Retries {
    /// The delay doubles with each of the `failures` in a row.
    pub(super) fn add(&mut self, notice: Notice, failures: u32, now: Duration) {
        let delay = FIRST_DELAY.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)));
        self.is_failing = true;
        self.due.insert((now.saturating_add(delay.min(LONGEST_DELAY)), notice));
    }

    pub(super) fn note_success(&mut self) {
        self.is_failing = false;
    }

    /// While loads go on failing, retries wait until there is nothing else to do. A host can take
    /// longer to fail than the delay is, and streaming would then never settle.
    pub(super) fn take_due(&mut self, now: Duration, is_idle: bool) -> Vec<Notice> {
        let mut due = Vec::new();
        while (is_idle || !self.is_failing)
            && due.len() < MAX_AT_ONCE
            && self.due.first().is_some_and(|&(time, _)| time <= now)
        {
            due.extend(self.due.pop_first().map(|(_, notice)| notice));
        }
        due
    }
}
