//! A web page that shows a running game's assets, their memory and their loads, and tunes them.
//!
//! ```no_run
//! let assets = sutler::Assets::open("assets")?;
//! let inspector = sutler_inspector::Inspector::start(&assets)?;
//! println!("open {}", inspector.url());
//! # Ok::<(), sutler::Error>(())
//! ```
//!
//! It listens on 127.0.0.1 alone, until it is dropped. Its threads take the manager's lock only to
//! copy or change something, and never while they talk to a client.

mod actions;
mod checking;
mod file_index;
mod game;
mod history;
mod inspector;
mod metrics;
mod page;
mod perfetto;
mod preview;
mod reply;
mod reports;
mod routes;
mod server;
mod session;
mod settings;
mod shipped;
mod snapshots;
mod stamp;

pub use inspector::{Builder, Inspector};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/inspector.md")]
struct Manual;
