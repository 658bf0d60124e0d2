//! The end of an update's time.

use std::time::Duration;

use crate::sync::Instant;

#[derive(Clone, Copy)]
pub(super) struct Deadline(Option<Instant>);

impl Deadline {
    pub(super) const NEVER: Self = Self(None);

    pub(super) fn after(time: Duration) -> Self {
        Self(Instant::now().checked_add(time))
    }

    pub(super) fn has_time(self) -> bool {
        self.0.is_none_or(|end| Instant::now() < end)
    }

    /// An earlier one, that leaves half of the time for other work.
    pub(super) fn halfway(self) -> Self {
        Self(self.0.map(|end| end - end.saturating_duration_since(Instant::now()) / 2))
    }
}
