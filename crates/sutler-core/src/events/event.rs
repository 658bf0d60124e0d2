//! What observers are told.

use std::sync::Arc;

use crate::cache::{Slot, Status};
use crate::error::Error;
use crate::plugin::Info;

/// Something that an [observer](crate::Manager::observe) is told. An [`Info`] in it shows the
/// asset as it is by now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// An asset's status changed.
    #[non_exhaustive]
    Status {
        /// The asset.
        asset: Info,
        /// The status that it changed to.
        status: Status,
        /// Why it failed, if that is the change.
        error: Option<Error>,
    },
    /// An asset has a new value, from a reload or an insertion. The assets that it depends on
    /// are told of first.
    #[non_exhaustive]
    Reloaded {
        /// The asset.
        asset: Info,
        /// The [size](Info::memory_size) of its old value.
        previous_size: u64,
    },
    /// An asset could not be reloaded, and keeps its old value.
    #[non_exhaustive]
    ReloadFailed {
        /// The asset.
        asset: Info,
        /// Why.
        error: Error,
    },
    /// A budget is exceeded, and nothing more can be evicted. This is told once, until
    /// [`WithinBudget`](Self::WithinBudget).
    #[non_exhaustive]
    OverBudget {
        /// The kind whose budget it is, or `None` for the manager's.
        kind: Option<&'static str>,
        /// The bytes in memory.
        bytes: u64,
        /// The budget.
        budget: u64,
    },
    /// A budget that was exceeded is met again.
    #[non_exhaustive]
    WithinBudget {
        /// The kind whose budget it is, or `None` for the manager's.
        kind: Option<&'static str>,
    },
    /// Some changes to files may go unnoticed, as when a watched folder has been deleted.
    #[non_exhaustive]
    WatchFailed {
        /// The folder and the cause.
        error: Error,
    },
}

impl Event {
    pub(crate) fn of_status(slot: &Arc<Slot>, status: Status) -> Self {
        let asset = Info::new(slot.clone());
        Self::Status { error: asset.error(), asset, status }
    }

    /// The asset that it is about, if it is about one.
    pub fn asset(&self) -> Option<&Info> {
        match self {
            Self::Status { asset, .. }
            | Self::Reloaded { asset, .. }
            | Self::ReloadFailed { asset, .. } => Some(asset),
            _ => None,
        }
    }

    /// The new status, if it tells of a change of status.
    pub fn status(&self) -> Option<Status> {
        if let Self::Status { status, .. } = self { Some(*status) } else { None }
    }

    /// The error, if it tells of a failed load, reload or watch.
    pub fn error(&self) -> Option<&Error> {
        match self {
            Self::Status { error, .. } => error.as_ref(),
            Self::ReloadFailed { error, .. } | Self::WatchFailed { error } => Some(error),
            _ => None,
        }
    }
}
