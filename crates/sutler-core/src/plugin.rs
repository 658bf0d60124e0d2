//! What a kind is written with: [`Kind`](kind::Kind), its loader's [`Context`], the handles that a
//! loader can hold, and the registry. It knows the runtime only as a [`Host`].

pub(crate) mod any_asset;
pub(crate) mod asset;
mod context;
pub(crate) mod cooking;
mod environment;
mod files;
pub(crate) mod info;
pub(crate) mod key;
#[cfg(feature = "serde")]
mod key_serde;
pub(crate) mod kind;
mod notes;
pub(crate) mod reason;
pub(crate) mod registry;
mod run;
mod search;
mod usage;

pub use context::Context;
pub(crate) use environment::{Environment, Host, setting_fingerprint};
pub(crate) use files::SlowFiles;
pub(crate) use run::{Outcome, panicked, run};
