//! `Sound`: audio decoded whole.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use sutler_core::{Buffer, Context, Error, Kind, LoadResult, Pool, Result};

use crate::track::decoder::Decoder;
use crate::track::input::Input;
use crate::track::{Spec, Track};

/// Audio decoded whole, from WAV, Ogg Vorbis, MP3 or FLAC. For long tracks see
/// [`Music`](crate::Music).
///
/// A *frame* is one sample for each channel. Samples are interleaved `i16`, which every mixer
/// accepts and which takes half the memory of `f32`. Channels come in WAV order whatever the
/// format: left, right, centre, low frequency, back left, back right, side left, side right,
/// without those that the file lacks. [`channel_mask`](Self::channel_mask) says which it has.
///
/// A clone shares the samples.
#[derive(Clone)]
pub struct Sound {
    spec: Spec,
    samples: Samples,
}

#[derive(Clone)]
enum Samples {
    /// Aligned for `i16`.
    Loaded(Buffer),
    Made(Arc<[i16]>),
}

impl Sound {
    /// Makes a sound from interleaved samples.
    ///
    /// ```
    /// # use sutler::Sound;
    /// let saw: Vec<i16> = (0..8000).map(|i| (i % 40 - 20) * 500).collect();
    /// let buzz = Sound::new(8000, 1, saw)?.with_loop_points(0..40)?;
    /// assert_eq!(buzz.duration().as_secs(), 1);
    /// # Ok::<(), sutler::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the rate or the channel count is 0, or the samples are not a whole number of frames.
    pub fn new(sample_rate: u32, channels: u16, samples: impl Into<Arc<[i16]>>) -> Result<Self> {
        let samples = samples.into();
        let count = samples.len();
        let frames = (count / usize::from(channels.max(1))) as u64;
        let spec = Spec::new(sample_rate, channels, frames);
        spec.check()?;
        if !count.is_multiple_of(channels.into()) {
            let cause = format!("{count} samples do not divide into {channels} channels");
            return Err(Error::invalid(cause));
        }
        Ok(Self { spec, samples: Samples::Made(samples) })
    }

    /// Sets the frames that repeat.
    ///
    /// # Errors
    ///
    /// If the range is empty or runs past the end.
    pub fn with_loop_points(mut self, frames: Range<u64>) -> Result<Self> {
        self.spec.check_loop(&frames)?;
        self.spec.loop_points = Some(frames);
        Ok(self)
    }

    /// The samples, interleaved.
    pub fn samples(&self) -> &[i16] {
        match &self.samples {
            Samples::Loaded(bytes) if bytes.is_empty() => &[],
            Samples::Loaded(bytes) => bytemuck::cast_slice(bytes),
            Samples::Made(samples) => samples,
        }
    }

    /// The samples as bytes in the machine's order, for an API that takes them so.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.samples())
    }

    /// Frames a second; never 0.
    pub fn sample_rate(&self) -> u32 {
        self.spec.sample_rate
    }

    /// Samples a frame; never 0.
    pub fn channels(&self) -> u16 {
        self.spec.channels
    }

    /// The speakers that the channels are for, as the bits of a WAV's channel mask. From the lowest
    /// bit they are left, right, centre, low frequency, back left, back right, left of centre, right
    /// of centre, back centre, side left, side right, and seven above. The channels come in that order.
    ///
    /// A file that names no speakers has the usual ones for its count of channels, up to eight.
    pub fn channel_mask(&self) -> u32 {
        self.spec.channel_mask()
    }

    /// The length in frames.
    pub fn frames(&self) -> u64 {
        self.spec.frames
    }

    /// The length in time.
    pub fn duration(&self) -> Duration {
        self.spec.duration()
    }

    /// The frames that the file marks for repeating: never empty, and never past the end.
    pub fn loop_points(&self) -> Option<Range<u64>> {
        self.spec.loop_points.clone()
    }
}

impl Kind for Sound {
    const NAME: &'static str = "sound";
    const EXTENSIONS: &'static [&'static str] = crate::EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let file = context.read()?;
        let track = Track::scan(&mut Input::Whole(file.clone()), context)?;
        let samples = match share(&track, &file) {
            Some(samples) => samples,
            None => decode(&track, file, context.pool())?,
        };
        Ok(Self { spec: track.spec, samples: Samples::Loaded(samples) })
    }

    fn memory_size(&self) -> usize {
        self.bytes().len()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::describe(&self.spec, facts);
        crate::preview::describe_samples(self.samples(), facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        let mut waveform = crate::preview::Waveform::new(&self.spec);
        waveform.add(self.samples());
        Some(waveform.draw())
    }
}

/// A 16-bit WAV needs no decoding and no copy, unless sharing would keep much else of it alive.
fn share(track: &Track, file: &Buffer) -> Option<Buffer> {
    let range = track.raw_samples.clone().filter(|_| cfg!(target_endian = "little"))?;
    let samples = file.slice(range.start as usize..range.end as usize);
    let little_else = file.len() - samples.len() <= 256 + samples.len() / 64;
    (little_else && samples.as_ptr().cast::<i16>().is_aligned()).then_some(samples)
}

fn decode(track: &Track, file: Buffer, pool: &Pool) -> LoadResult<Buffer> {
    let channels = usize::from(track.spec.channels);
    let mut buffer = pool.allocate(track.spec.frames.saturating_mul(2 * channels as u64))?;
    let mut decoder = Decoder::new(track, Input::Whole(file))?;
    let mut filled = 0;
    while filled < buffer.len() {
        let block: &[u8] =
            bytemuck::cast_slice(decoder.samples_at((filled / 2 / channels) as u64)?);
        let len = block.len().min(buffer.len() - filled);
        buffer[filled..][..len].copy_from_slice(&block[..len]);
        filled += len;
    }
    Ok(buffer.freeze())
}

impl fmt::Debug for Sound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sound").field(&self.spec).finish()
    }
}
