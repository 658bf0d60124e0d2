//! What `sutler-update` needs of the formats that this crate owns. Not part of the API: the two
//! crates are released together, and it depends on this exact version.

mod keys;
mod pack;
mod records;
mod scribe;
mod stock;

pub use keys::{endorse, is_signed, key_bytes, key_check, seal, sign, unseal};
pub use pack::{Content, Item, Pack, Stored, fields_of, version_of};
pub use records::replace_file;
pub use scribe::{BLOCK_SIZE, Scribe, Top};
pub use stock::Stock;

pub use super::install::ledger::{
    FOLDER, Generation, Lease, Ledger, Pointer, RootPlace, SegmentUse,
};
pub use super::install::merged;
pub use super::install::succession::{Endorsement, follow};
pub use crate::stream::sought;
