//! For tools that ship files: what must be kept back, and entries that are compressed ahead of
//! packing. [`Packer`](crate::Packer) and [`Extractor`](crate::Extractor) do the usual work.

pub(crate) mod extractor;
pub(crate) mod filter;
#[cfg(feature = "store")]
pub(crate) mod packer;

pub use filter::{Excluded, ExclusionReason, ShipFilter};

pub use crate::library::cooked::EntryLayout;
#[cfg(feature = "store")]
pub use crate::store::PrecompressedEntry;
