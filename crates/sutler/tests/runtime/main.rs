//! The runtime, through its public API.

mod descriptors;
mod events;
mod failures;
mod groups;
mod lifetime;
mod loaders;
mod loading;
mod priorities;
mod rig;
mod slow_library;
#[cfg(feature = "xml")]
mod text;
