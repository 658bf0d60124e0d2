//! Budgets. The `ledger` counts bytes, the `keeper` evicts by the `ranking` that a `strategy`
//! gives the cached assets, and `holds` are the claims that the manager keeps for the game.
//!
//! A strategy only ever rates. What is evicted, and whether it still can be, is decided here.

mod adaptive;
mod clearing;
mod guesses;
mod holds;
mod keeper;
mod ledger;
mod pressure;
mod ranking;
mod stats;
mod strategies;
mod strategy;
mod tending;
mod why;

pub use adaptive::Adaptive;
pub(crate) use holds::Holds;
pub(crate) use keeper::Keeper;
pub(crate) use ledger::Ledger;
pub use stats::{Amount, KindStats, SlowLoad, Stats};
pub use strategies::{Expiry, FreeOnRelease, KeepAll, Lru};
pub use strategy::{Keep, Released, Strategy};
pub(crate) use tending::Pace;
pub use why::Reason;
