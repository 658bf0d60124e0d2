//! For tools that ship files: what must be kept back, and entries that are compressed ahead of
//! packing. [`Packer`](crate::Packer) and [`Extractor`](crate::Extractor) do the usual work.

pub(crate) mod extractor;
pub(crate) mod filter;
#[cfg(feature = "store")]
pub(crate) mod packer;

pub use filter::{Excluded, ExclusionReason, ShipFilter};

pub use crate::library::cooked::{EntryLayout, Section, choose_target};
pub use crate::library::parts::Part;
pub use crate::library::shared::{LINK_VARIANT, parse_link, shared_path};
#[cfg(feature = "store")]
pub use crate::store::PrecompressedEntry;

/// The key of a pack's configuration that names the one target which it is for, if it is.
pub const TARGET_KEY: &str = "build_target";
