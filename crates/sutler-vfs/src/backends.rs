//! The libraries that come with the crate, but for the [store](crate::store), and the opening of any of them.

#[cfg(feature = "embed")]
pub(crate) mod embed;
pub(crate) mod folder;
pub(crate) mod memory;
pub(crate) mod options;
mod sorted;
pub(crate) mod view;
#[cfg(feature = "zip")]
pub(crate) mod zip;
