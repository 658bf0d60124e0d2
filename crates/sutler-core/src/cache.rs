//! The cache: one slot for each asset, and the strong references that keep a slot's value.
//!
//! It imports nothing else of the core. What it must tell the runtime goes through [`Owner`], and
//! all of its `unsafe` code is in [`raw`].

mod content;
pub(crate) mod descriptor;
mod fingerprint;
#[cfg(all(test, not(sutler_shuttle)))]
pub(crate) mod fixture;
mod key;
mod raw;
mod record;
pub(crate) mod revision_stamp;
mod shards;
mod slot;
mod status;
mod table;

pub use content::ContentId;
pub(crate) use content::Deduplicated;
pub(crate) use fingerprint::{Fingerprint, Input};
pub use key::AnyKey;
pub(crate) use key::{KindVtable, StableHash};
pub(crate) use raw::{Cell, Flag, Guard, State};
pub use record::{Dependency, Relation};
pub(crate) use record::{Details, MAX_DEPTH, Record, Share};
pub use slot::AssetId;
pub(crate) use slot::{Contents, Owner, Slot, StrongRef, Value};
pub use status::Status;
pub(crate) use table::Cache;
