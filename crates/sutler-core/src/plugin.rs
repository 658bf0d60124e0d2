//! What a kind is written with: [`Kind`], its loader's [`Context`], the handles that a
//! loader can hold, and the registry. It knows the runtime only as a [`Host`].

mod any_asset;
mod asset;
mod context;
pub(crate) mod cooking;
mod deduplication;
mod environment;
mod finder;
mod info;
mod key;
#[cfg(feature = "serde")]
mod key_serde;
mod kind;
mod levels;
mod reason;
mod registry;
mod run;
mod search;
mod uncached;
mod usage;

pub use any_asset::{AnyAsset, AnyValue};
pub use asset::{Asset, Ref};
pub(crate) use context::SlowFiles;
pub use context::{Context, FileRanges};
pub use deduplication::Shareable;
pub(crate) use environment::{Environment, Host, LoadOptions, setting_fingerprint};
pub use info::{FileUse, Info, Input};
pub use key::{AsKey, Key};
pub use kind::{AnyKind, Kind};
pub(crate) use kind::{measure, vtable};
pub use levels::{Level, LevelTable, Levels, Streamable};
pub use reason::Reason;
pub use registry::{Next, Registry};
pub(crate) use run::{Outcome, panicked, run};
