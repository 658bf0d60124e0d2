//! What a real headless Bevy app loads.

mod images;
mod reloading;
mod rig;
mod source;
