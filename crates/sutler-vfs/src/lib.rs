//! Bytes by path, for games.
//!
//! A [`Tree`] merges any number of [libraries](Library), such as a [`Folder`] or files in
//! [`Memory`], and finds a file by the same [`Path`] rule on every operating system.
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
mod demand;
#[cfg(feature = "embed")]
mod embed;
mod error;
mod file;
mod folder;
mod glob;
mod library;
mod memory;
mod mount;
mod near;
mod path;
mod pool;
mod stream;
mod tree;
mod watch;

pub use buffer::{Buffer, BufferMut};
pub use demand::{Demand, Ticket, Waiter};
pub use error::{Error, ErrorKind, Result};
pub use file::File;
pub use folder::Folder;
pub use glob::Glob;
pub use library::{Entry, Library};
pub use memory::Memory;
pub use mount::Mount;
pub use path::Path;
pub use pool::Pool;
pub use stream::Stream;
pub use tree::Tree;
pub use watch::{Change, Watch, WatchMode, Watcher};

/// What the expansion of [`embed!`] refers to. Not part of the API.
#[cfg(feature = "embed")]
#[doc(hidden)]
pub mod __embed {
    pub use crate::embed::library;
    pub use include_dir;
}
