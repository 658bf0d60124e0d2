//! Budgets. [`Accounting`] counts the bytes, and the [`Evictor`] frees cached assets in the order that
//! a [`Strategy`] rates them. [`Pins`] are the references that the manager keeps for the game.
//!
//! A release only puts its slot on a dirty list, once, so it stays cheap. The evictor rates the dirty
//! slots later, and evicts none that has become dirty since. A strategy only ever rates: it cannot
//! have a held asset evicted.

mod accounting;
mod adaptive;
mod evictor;
mod pins;
mod policy;
mod ranking;
mod strategies;
mod strategy;
mod tally;

pub(crate) use accounting::Accounting;
pub use adaptive::Adaptive;
pub(crate) use evictor::{Evictor, Host, Mode};
pub(crate) use pins::{LEASE_FRAMES, PendingGroup, Pins};
pub use strategies::{Expiry, FreeOnRelease, KeepAll, Lru};
pub use strategy::{Keep, MemoryUsage, Released, Strategy};
