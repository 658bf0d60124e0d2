//! What one pass over a file learns: its format, found from content, and its exact length.

pub(crate) mod decoder;
pub(crate) mod input;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use sutler_core::{Context, Error, Result};

use self::decoder::BlockReader;
use self::input::Input;
use crate::formats;

/// What a `Sound` and a `Music` both know about themselves.
#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub(crate) sample_rate: u32,
    pub(crate) channels: u16,
    pub(crate) frames: u64,
    pub(crate) loop_points: Option<Range<u64>>,
    /// The speakers that the file names, as the bits of a WAV's channel mask, or else 0.
    pub(crate) stated_mask: u32,
}

#[derive(Clone)]
pub(crate) struct Track {
    pub(crate) spec: Spec,
    /// The bytes that its seek table and codebooks take.
    pub(crate) memory_size: usize,
    /// The bytes of the file that already are its samples, as little-endian `i16`.
    pub(crate) raw_samples: Option<Range<u64>>,
    /// Makes a reader at the first frame.
    pub(crate) open: Arc<dyn Fn() -> Result<Box<dyn BlockReader>> + Send + Sync>,
}

impl Spec {
    pub(crate) fn new(sample_rate: u32, channels: u16, frames: u64) -> Self {
        Self { sample_rate, channels, frames, loop_points: None, stated_mask: 0 }
    }

    pub(crate) fn channel_mask(&self) -> u32 {
        /// The layouts that FLAC and Vorbis define for one to eight channels.
        const USUAL: [u32; 8] = [0x4, 0x3, 0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f];
        const KNOWN_SPEAKERS: u32 = (1 << 18) - 1;
        match self.stated_mask & KNOWN_SPEAKERS {
            stated if stated.count_ones() == u32::from(self.channels) => stated,
            _ => USUAL[usize::from(self.channels).min(USUAL.len()) - 1],
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match (self.sample_rate, self.channels) {
            (0, _) => Err(Error::invalid("the sample rate is 0")),
            (_, 0) => Err(Error::invalid("there are no channels")),
            _ => Ok(()),
        }
    }

    pub(crate) fn check_loop(&self, range: &Range<u64>) -> Result<()> {
        if range.is_empty() || range.end > self.frames {
            let cause = format!("cannot loop over {range:?} of {} frames", self.frames);
            return Err(Error::invalid(cause));
        }
        Ok(())
    }

    pub(crate) fn duration(&self) -> Duration {
        let rate = u64::from(self.sample_rate);
        Duration::new(self.frames / rate, (self.frames % rate * 1_000_000_000 / rate) as u32)
    }
}

impl Track {
    #[cfg_attr(not(feature = "wav"), allow(dead_code, reason = "there may be no format"))]
    pub(crate) fn new(
        spec: Spec,
        memory_size: usize,
        open: impl Fn() -> Result<Box<dyn BlockReader>> + Send + Sync + 'static,
    ) -> Self {
        Self { spec, memory_size, raw_samples: None, open: Arc::new(open) }
    }

    pub(crate) fn scan(input: &mut Input, context: &mut Context<'_>) -> Result<Self> {
        let mut warnings = Vec::new();
        let mut track = formats::scan(input, &mut warnings)?;
        let spec = &mut track.spec;
        spec.check()?;
        // Editors leave loop points behind when a sound is trimmed; that is no reason to refuse it.
        let points = spec.loop_points.take().map(|range| range.start..range.end.min(spec.frames));
        spec.loop_points = points.filter(|range| !range.is_empty());
        for warning in warnings {
            context.warn(warning);
        }
        Ok(track)
    }
}
