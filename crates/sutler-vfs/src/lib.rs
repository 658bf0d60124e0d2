//! Bytes by path, for games.
//!
//! A [`Tree`] merges any number of [libraries](Library): folders, packs, SQLite databases, zips and
//! files in [`Memory`]. It takes patches and [mods](Tree::mount_mods) on top, and finds a file by
//! the same [`Path`] rule on every operating system.
//!
//! ```
//! use sutler_vfs::{Memory, Tree};
//!
//! let game = Memory::new("game");
//! game.insert("Text/Intro.txt", "Once upon a time")?;
//!
//! let tree = Tree::new();
//! tree.mount(game);
//!
//! let file = tree.file(r"text\intro.TXT")?;
//! assert_eq!(file.path().as_str(), "Text/Intro.txt");
//! assert_eq!(&*file.read()?, b"Once upon a time");
//! # Ok::<(), sutler_vfs::Error>(())
//! ```
//!
//! A game needs only the names at the root. The modules are for those who write tools.

#[macro_use]
mod debug;

mod backends;
mod bytes;
pub mod disk;
mod error;
pub mod hash;
mod library;
pub mod packing;
pub mod parallel;
mod path;
#[cfg(feature = "store")]
mod store;
mod tree;
mod zstd;

pub use backends::folder::Folder;
pub use backends::memory::Memory;
pub use backends::options::OpenOptions;
pub use backends::view::{View, ViewBuilder};
pub use bytes::buffer::{Buffer, BufferMut};
pub use bytes::pool::{Meter, Pool, Retention};
pub use bytes::reader::{ByteReader, Malformed};
pub use bytes::stream::Stream;
#[cfg(any(feature = "store", feature = "zip"))]
pub use disk::handles::Handles;

pub use error::{Error, ErrorKind, Result};
pub use library::demand::{Demand, Ticket, Waiter};
pub use library::entry::Entry;
pub use library::progress::Progress;
pub use library::report::Report;
pub use library::transaction::{Action, Content, Step, Transaction};
pub use library::watch::{Change, Watch, WatchMode, Watcher};
pub use library::{Counts, Fields, Library, LinkTarget, Protection};
pub use packing::extractor::Extractor;
#[cfg(feature = "store")]
pub use packing::packer::Packer;
pub use path::Path;
pub use path::glob::{Glob, GlobIndex};
#[cfg(feature = "install")]
pub use store::install;
#[cfg(feature = "crypto")]
pub use store::keys::{EncryptionKey, PublicKey, SigningKey};
#[cfg(feature = "store")]
pub use store::{Compression, Store};
pub use tree::directory::Directory;
pub use tree::file::File;
pub use tree::mount::Mount;
pub use tree::placement::{Layer, Placement};
#[cfg(feature = "mods")]
pub use tree::{Conflict, Mods};
pub use tree::{Offer, OfferStatus, Tree, projects};
pub use zstd::decompress_zstd;

use error::InFile;

/// What the expansion of [`embed!`] refers to. Not part of the API.
#[cfg(feature = "embed")]
#[doc(hidden)]
pub mod __embed {
    pub use crate::backends::embed::library;
    pub use include_dir;
}
