//! The cache: one slot for each identity, and the claims that keep a slot's value.
//!
//! A slot's status and its count of claims share one atomic word. So claiming a loaded asset and
//! freeing an unclaimed one cannot both succeed, and neither needs the scheduler's lock to decide.

mod barrier;
mod cell;
mod claim;
mod hazards;
mod lens;
mod name;
mod record;
mod shards;
mod slot;
mod table;
mod word;

pub(crate) use cell::Guard;
pub(crate) use claim::Claim;
pub(crate) use hazards::{Hazards, Retired};
pub(crate) use lens::Lens;
pub(crate) use name::Name;
pub(crate) use record::{Details, Load, Record, Share};
pub(crate) use shards::{AnyShards, Shards};
pub(crate) use slot::{Head, Role, Slot, Typed, Value};
pub(crate) use table::Table;
pub(crate) use word::{Mark, Seen};
