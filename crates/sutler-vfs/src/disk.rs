//! Writing files safely: [whole or not at all](AtomicFile), [one writer at a time](WriteLock), and
//! [never over what the user made](Output).
//!
//! On Windows, each of these waits up to two seconds for another program, such as a virus scanner,
//! to let go of a file.

mod atomic;
#[cfg(feature = "store")]
pub(crate) mod early_sync;
#[cfg(any(feature = "store", feature = "zip"))]
pub(crate) mod format;
#[cfg(any(feature = "store", feature = "zip"))]
pub(crate) mod handles;
pub(crate) mod lock;
pub(crate) mod output;
#[cfg(any(feature = "store", feature = "zip"))]
pub(crate) mod page_cache;
mod sharing;
pub(crate) mod staging;
pub(crate) mod stamp;
pub(crate) mod sync;
#[cfg(any(feature = "store", feature = "zip"))]
pub(crate) mod tracked;

pub use atomic::{AtomicFile, rename, replace};
pub use lock::WriteLock;
pub use output::{Output, OutputFormat};
pub(crate) use sharing::retry_if_in_use;
pub(crate) use sync::{sync_all, sync_directory};

/// Ends the name of whatever is being written and not yet in place. Folders do not list those.
pub(crate) const UNFINISHED: &str = ".sutler-part";

/// Whether a name is one of those that a system adds to a folder or an archive by itself.
#[cfg(any(feature = "mods", feature = "zip"))]
pub(crate) fn is_system_clutter(name: &str) -> bool {
    ["__MACOSX", ".DS_Store", "Thumbs.db"].iter().any(|clutter| name.eq_ignore_ascii_case(clutter))
}
