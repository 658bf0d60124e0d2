//! The routes, over real connections, of a manager of a real folder.

mod actions;
mod devices;
mod reports;
mod rig;
mod safety;
mod settings;
#[cfg(feature = "check")]
mod shipped;
