//! Has Bevy load from Sutler's packs, patches and mods, with no change to the game's systems.
//!
//! ```no_run
//! # use bevy_app::{App, NoopPluginGroup as DefaultPlugins};
//! use sutler::vfs::Tree;
//! use sutler_bevy::{CookedImagePlugin, SourcePlugin};
//!
//! let files = Tree::new();
//! files.mount_source("game.pak")?;
//! App::new().add_plugins((SourcePlugin::new(files), DefaultPlugins, CookedImagePlugin::default())).run();
//! # Ok::<(), sutler::Error>(())
//! ```

mod images;
mod source;

pub use images::CookedImagePlugin;
pub use source::SourcePlugin;

/// Has the manual's examples compiled as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
