//! What a real headless Bevy app loads.

mod harness;
mod images;
mod reloading;
mod source;
