//! Plays Sutler's sounds and music through [kira], by their keys.
//!
//! ```no_run
//! # #[cfg(feature = "cpal")] {
//! let assets = sutler::Assets::open("game.pak")?;
//! let mut audio = sutler_kira::Audio::new(&assets)?;
//! audio.play_music("music/theme.ogg");
//! audio.play("sounds/jump.wav");
//! loop {
//!     assets.update();
//!     audio.update();
//! }
//! # }
//! # Ok::<(), sutler::Error>(())
//! ```

mod audio;
mod clip;
mod decoder;
mod looping;
mod music;
mod sounds;
mod stereo;

pub use audio::Audio;
pub use kira;
pub use sounds::Playback;

/// Has the manual's examples compiled as tests.
#[cfg(all(doctest, feature = "cpal"))]
#[doc = include_str!("../../../docs/kira.md")]
struct Manual;
