//! What a real headless Bevy app loads.

mod formats;
mod harness;
mod images;
mod reloading;
mod source;
