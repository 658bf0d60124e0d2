//! What comes out of a real kira mixer.

#[cfg(all(feature = "cpal", target_os = "linux"))]
mod device;
mod harness;
mod music;
mod sounds;
