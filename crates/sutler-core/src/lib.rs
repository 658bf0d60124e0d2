//! Sutler's runtime and plug-in traits, which know no file format. A game uses them through `sutler`.
//!
//! Each module imports only those before it, which `tests/layers.rs` checks:
//!
//! 1. `cache` has one slot for each asset, and all of the `unsafe` code.
//! 2. `plugin` is what a kind is written with, and runs its loaders.
//! 3. `scheduler`, `events`, `eviction`, `reload`, `prefetch` and `diagnostics` each own their state.
//! 4. `runtime` joins those, under one lock.
//! 5. `request`, `group`, `manager`, `device` and `cells` are what a game calls.
//!
//! A game that loads its code as a dynamic library has two copies of this crate, and so of each
//! static. So whatever uses a static or a thread-local keeps a reference to that of the copy that made
//! it, a map that outlives a call carries its seed, and nothing is compared by a static's address.

mod cache;
mod cells;
mod clock;
mod config;
pub mod cook;
mod device;
mod diagnostics;
mod error;
mod events;
mod eviction;
mod facts;
mod group;
pub mod lfs;
mod manager;
pub mod monitor;
mod plugin;
mod prefetch;
mod priority;
mod progress;
mod reload;
mod replay;
mod request;
mod runtime;
mod scheduler;
pub mod settings;
mod sync;
#[cfg(feature = "toml")]
pub mod toml_depth;
mod viewer;
pub mod wire;

pub use cache::{AnyKey, AssetId, ContentId, Dependency, Relation, Status};
pub use cells::{CellEvent, Cells};
pub use clock::{Clock, ManualClock};
pub use config::Config;
pub use device::{
    Device, DeviceStats, PlaceholderReason, Residency, Resident, Streamed, Upload, UploadLevels,
    Uploading, Written,
};
pub use diagnostics::{KindStats, SlowLoad, Stats};
pub use error::{Error, ErrorKind, LoadResult, Result};
pub use events::{CancelHandle, Event};
pub use eviction::{
    Adaptive, Expiry, FreeOnRelease, Keep, KeepAll, Lru, MemoryUsage, Released, Strategy,
};
pub use facts::{Fact, Facts, Picture};
pub use group::{Group, Selection, Warming};
pub use manager::Manager;
pub use plugin::cooking::{
    Batch, BatchStep, BuildContext, Buildable, Cook, CookContext, CookStep, Cooking,
};
pub use plugin::{
    AnyAsset, AnyKind, AnyValue, AsKey, Asset, Context, FileRanges, FileUse, Info, Input, Key,
    Kind, Level, LevelTable, Levels, Next, Reason, Ref, Registry, Shareable, Streamable,
};
pub use prefetch::Trace;
pub use priority::Priority;
pub use progress::Progress;
pub use replay::Score;
pub use request::{AnyRequest, Request};
pub use settings::{ImportSettings, Limit, Setting, SettingChoice, Settings};
pub use sutler_vfs as vfs;
pub use sutler_vfs::{Buffer, BufferMut, Pool};
pub use viewer::{Bounds, Projection, Viewer};

/// Taking apart the descriptors of other assets, for kinds and tools.
pub mod descriptor {
    pub use crate::cache::descriptor::{file_ends, first_files, flag, has_switch, is_part_of};
}
