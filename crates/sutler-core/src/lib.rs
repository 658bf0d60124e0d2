//! The runtime, which knows no file format.
//!
//! Data flows one way: a `descriptor` finds its slot in the `cache`, the `scheduler` gives the
//! slot a turn, `loading` makes its value, and the handles here lend that to the game.
//! Around that, `memory` evicts, `prefetch` asks ahead of the game and `reload` replaces values.
//! Past it, `device` turns values into an engine's objects.

mod any_request;
mod cache;
mod clock;
mod config;
mod descriptor;
mod device;
mod error;
mod event;
mod events;
mod facts;
mod group;
mod lfs;
mod manager;
mod memory;
#[cfg(feature = "inspect")]
mod monitor;
mod plugin;
mod prefetch;
mod priority;
mod progress;
mod reload;
mod request;
mod runtime;
mod scheduler;
mod selection;
pub mod settings;
mod statics;
mod status;
mod sync;
#[cfg(feature = "toml")]
pub mod toml_depth;
pub mod wire;

pub use any_request::AnyRequest;
pub use clock::{Clock, ManualClock};
pub use config::Config;
pub use descriptor::{file_ends, first_files, has_switch};
pub use device::{Device, DeviceStats, PlaceholderReason, Resident, Upload, Uploading, Written};
pub use error::{Error, ErrorKind, LoadResult, Result};
pub use event::Event;
pub use events::CancelHandle;
pub use facts::{Fact, Facts, Picture};
pub use group::{Group, Warming};
pub use lfs::refuse_lfs_pointer;
pub use manager::Manager;
pub use memory::{
    Adaptive, Amount, Expiry, FreeOnRelease, Keep, KeepAll, KindStats, Lru, Reason, Released,
    SlowLoad, Stats, Strategy,
};
pub use plugin::Context;
pub use plugin::any_asset::{AnyAsset, AnyValue};
pub use plugin::asset::{Asset, Ref};
pub use plugin::cooking::{Condition, Cook, Cooking, Variant};
pub use plugin::info::{AssetId, Dependency, FileUse, Info, Relation};
pub use plugin::key::{AnyKey, AsKey, Key};
pub use plugin::kind::{AnyKind, Kind};
pub use plugin::registry::{Next, Registry};
pub use prefetch::{Score, Trace};
pub use priority::Priority;
pub use progress::Progress;
pub use request::Request;
pub use selection::Selection;
#[cfg(feature = "settings")]
pub use settings::parse_size;
pub use settings::{ImportSettings, Limit, Setting, SettingChoice, Settings};
pub use status::Status;
pub use sutler_vfs as vfs;
pub use sutler_vfs::{Buffer, BufferMut, Pool};

/// What a profiler or an inspector can see of a running manager.
#[cfg(feature = "inspect")]
pub mod diagnostics {
    pub use crate::monitor::{Monitor, TimelineBatch};
    pub use crate::scheduler::{RunOutcome, TimelineEvent, TimelineEventKind};
}
