//! What the libraries that live on disk share.

pub(crate) mod denial;
#[cfg(any(feature = "pack", feature = "zip"))]
pub(crate) mod format;
#[cfg(any(feature = "pack", feature = "zip"))]
pub(crate) mod handles;
pub(crate) mod lock;
pub(crate) mod staging;
pub(crate) mod times;
#[cfg(any(feature = "pack", feature = "zip"))]
pub(crate) mod tracked;

use std::{fs, io};

/// Ends the name of whatever is being written and not yet in place. Folders do not list those.
pub(crate) const UNFINISHED: &str = ".sutler-part";

/// Whether a name is one of those that a system adds to a folder or an archive by itself.
#[cfg(any(feature = "mods", feature = "zip"))]
pub(crate) fn is_system_clutter(name: &str) -> bool {
    ["__MACOSX", ".DS_Store", "Thumbs.db"].iter().any(|clutter| name.eq_ignore_ascii_case(clutter))
}

/// Makes the names in a directory survive a power cut. Windows has no way, and no need, to ask.
pub(crate) fn sync_directory(directory: &std::path::Path) -> io::Result<()> {
    if cfg!(unix) { fs::File::open(directory)?.sync_all() } else { Ok(()) }
}
