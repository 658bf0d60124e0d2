//! What comes out of a real kira mixer.

#[cfg(all(feature = "cpal", target_os = "linux"))]
mod device;
mod music;
mod rig;
mod sounds;
