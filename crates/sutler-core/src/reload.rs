//! Reloading. Every load notes its `inputs`. When some may have changed, a `round` finds the
//! assets that are `stale`, makes a draft of each, and swaps them all in at once, in `order`.
//!
//! One round runs at a time. What changes meanwhile is `pending`, for the next.

mod commit;
mod drafts;
mod inputs;
mod order;
mod pending;
mod readers;
mod round;
mod stale;

pub(crate) use drafts::Drafts;
pub(crate) use inputs::{Input, Print};
pub(crate) use pending::Reloads;
