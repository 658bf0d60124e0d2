//! The runtime, through its public API.

mod budgets;
mod cells;
mod chains;
mod deduplication;
mod descriptors;
mod device;
mod events;
mod failures;
mod groups;
mod lifetime;
mod loaders;
mod loading;
#[cfg(feature = "pack")]
mod mounts;
mod prefetch;
mod priorities;
mod ranges;
mod reload;
mod rig;
mod sizes;
mod slow_library;
mod statistics;
mod strategies;
mod streaming;
#[cfg(feature = "xml")]
mod text;
mod traces;
mod untyped;
mod viewer;
#[cfg(feature = "watch")]
mod watching;
