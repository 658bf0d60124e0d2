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

mod buffer;
mod cooked;
mod demand;
mod directory;
pub mod disk;
#[cfg(feature = "embed")]
mod embed;
mod entry;
mod error;
mod extract;
mod file;
mod folder;
mod glob;
pub mod hash;
#[cfg(feature = "pack")]
#[cfg_attr(not(feature = "crypto"), path = "no_keys.rs")]
mod keys;
mod library;
mod memory;
mod mount;
mod near;
mod options;
mod origin;
#[cfg(feature = "pack")]
mod packer;
pub mod parallel;
mod path;
mod placement;
mod pool;
mod progress;
mod reader;
mod report;
mod screen;
mod sorted;
#[cfg(feature = "pack")]
mod store;
mod stream;
mod swap;
mod transaction;
mod tree;
mod view;
mod watch;
#[cfg(feature = "zip")]
mod zip;

pub use buffer::{Buffer, BufferMut};
pub use cooked::EntryLayout;
pub use demand::{Demand, Ticket, Waiter};
pub use directory::Directory;
#[cfg(any(feature = "pack", feature = "zip"))]
pub use disk::handles::Handles;
pub use entry::Entry;
pub use error::{Error, ErrorKind, Result};
pub use extract::{Extractor, extract};
pub use file::File;
pub use folder::Folder;
pub use glob::{Glob, GlobIndex};
#[cfg(feature = "crypto")]
pub use keys::{EncryptionKey, PublicKey, SigningKey};
pub use library::{Counts, Fields, Library, LinkTarget, Protection};
pub use memory::Memory;
pub use mount::Mount;
pub use options::OpenOptions;
#[cfg(feature = "pack")]
pub use packer::Packer;
pub use path::Path;
pub use placement::{Layer, Placement};
pub use pool::{Meter, Pool};
pub use progress::Progress;
pub use reader::{ByteReader, Malformed};
pub use report::Report;
pub use screen::{Excluded, ExclusionReason, ShipFilter};
#[cfg(feature = "crypto")]
pub use store::Endorsement;
#[cfg(feature = "install")]
pub use store::install;
#[cfg(feature = "pack")]
pub use store::{Compression, PrecompressedEntry, Store};
pub use stream::Stream;
pub use transaction::{Action, Content, Step, Transaction};
#[cfg(feature = "mods")]
pub use tree::{Conflict, Mods};
pub use tree::{Offer, OfferStatus, Project, Projects, Revision, Tree};
pub use view::{View, ViewBuilder};
pub use watch::{Change, Watch, WatchMode, Watcher};

/// What the expansion of [`embed!`] refers to. Not part of the API.
#[cfg(feature = "embed")]
#[doc(hidden)]
pub mod __embed {
    pub use crate::embed::library;
    pub use include_dir;
}
