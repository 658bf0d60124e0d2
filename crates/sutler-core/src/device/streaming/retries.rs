//! When to try again what has failed for a reason that may pass, such as a host that is away.

use std::collections::BTreeSet;
use std::time::Duration;

use super::inbox::Notice;
use crate::error::{Error, ErrorKind};

const FIRST_DELAY: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_secs(16);

#[derive(Default)]
pub(super) struct Retries(BTreeSet<(Duration, Notice)>);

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
        self.0.insert((now.saturating_add(delay.min(LONGEST_DELAY)), notice));
    }

    pub(super) fn next_due(&mut self, now: Duration) -> Option<Notice> {
        self.0.first().filter(|&&(time, _)| time <= now)?;
        self.0.pop_first().map(|(_, notice)| notice)
    }
}
