//! Ships a game's packs through any static host, and keeps a player's copy up to date.
//!
//! A studio's `Publisher` adds a signed release to a [`Channel`]. From there an [`Updater`] installs
//! it, downloading only what has changed, or a [`Remote`] streams it.
//!
//! ```no_run
//! use sutler_update::{Channel, Updater};
//!
//! # const STUDIO: &str = "";
//! let channel = Channel::new("https://cdn.example.com/game", STUDIO.parse()?)?;
//! let update = Updater::new("game", channel).check().wait()?;
//! println!("release {}: {} bytes to download", update.release().number, update.download_size());
//! update.start().wait()?;
//! # Ok::<(), sutler_update::Error>(())
//! ```

mod backoff;
mod channel;
mod client;
mod control;
mod host;
mod install;
#[cfg(feature = "publish")]
mod publish;
mod release;
mod remote;
mod span;
mod task;

pub use channel::Channel;
pub use host::{folder_at, is_an_address};
pub use install::{Installed, Update, Updated, Updater, installed, roll_back};
#[cfg(feature = "publish")]
pub use publish::{Collected, Host, ObjectStore, Published, Publisher};
pub use release::{PackInfo, Release};
pub use remote::Remote;
pub use sutler_vfs::{EncryptionKey, Error, ErrorKind, Progress, PublicKey, Result, SigningKey};
pub use task::Task;

#[cfg(all(doctest, feature = "publish"))]
#[doc = include_str!("../../../docs/updates.md")]
struct Manual;
