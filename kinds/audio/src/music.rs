//! `Music`: audio that stays in its file and is decoded as it plays.

mod stream;

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use sutler_core::{Context, Kind, LoadResult, Result, vfs};

use crate::track::Track;
use crate::track::input::Input;

pub use stream::{Looping, MusicStream};

/// Audio streamed in constant memory, from WAV, Ogg Vorbis, MP3 or FLAC.
///
/// Loading walks the file once without decoding it, so the length is exact and a cut file fails
/// then, not halfway through a level. The asset keeps no file open. Each playback opens a
/// [`MusicStream`] of its own, which gives exactly the samples of the file's
/// [`Sound`](crate::Sound).
///
/// ```
/// # fn play(music: &sutler::Music) -> Result<(), sutler::Error> {
/// let mut stream = music.stream()?;
/// stream.set_looping(sutler::Looping::Points)?;
///
/// let mut samples = [0; 2048];
/// let frames = stream.read(&mut samples)?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Music {
    file: vfs::File,
    file_size: u64,
    track: Track,
}

impl Music {
    /// Opens an independent playback at the first frame. It may outlive this asset.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened, or its size has changed since it was loaded.
    pub fn stream(&self) -> Result<MusicStream> {
        MusicStream::open(self.clone()).map_err(|error| error.in_file(self.file.path()))
    }

    /// Frames a second; never 0.
    pub fn sample_rate(&self) -> u32 {
        self.track.spec.sample_rate
    }

    /// Samples a frame; never 0.
    pub fn channels(&self) -> u16 {
        self.track.spec.channels
    }

    /// The speakers that the channels are for, as [a sound's](crate::Sound::channel_mask).
    pub fn channel_mask(&self) -> u32 {
        self.track.spec.channel_mask()
    }

    /// The length in frames.
    pub fn frames(&self) -> u64 {
        self.track.spec.frames
    }

    /// The length in time.
    pub fn duration(&self) -> Duration {
        self.track.spec.duration()
    }

    /// The frames that the file marks for repeating: never empty, and never past the end.
    pub fn loop_points(&self) -> Option<Range<u64>> {
        self.track.spec.loop_points.clone()
    }
}

impl Kind for Music {
    const NAME: &'static str = "music";
    const EXTENSIONS: &'static [&'static str] = crate::EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let file = context.file()?;
        let mut input = Input::streamed(file.open()?);
        let track = Track::scan(&mut input, context)?;
        Ok(Self { file, file_size: input.size(), track })
    }

    fn memory_size(&self) -> usize {
        self.track.memory_size
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::describe(&self.track.spec, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        let mut waveform = crate::preview::Waveform::new(&self.track.spec);
        let mut stream = self.stream().ok()?;
        let channels = usize::from(self.channels());
        let mut samples = vec![0; 1024 * channels];
        while let frames @ 1.. = stream.read(&mut samples).ok()? {
            waveform.add(&samples[..frames * channels]);
        }
        Some(waveform.draw())
    }
}

impl fmt::Debug for Music {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Music").field(&self.file.path()).field(&self.track.spec).finish()
    }
}
