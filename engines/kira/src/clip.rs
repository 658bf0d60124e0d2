//! A sound in kira's sample format. As an asset, it is converted off the frame thread, counts
//! against the budget and follows reloads.

use std::ops::Range;
use std::sync::Arc;

use kira::Frame;
use kira::sound::static_sound::{StaticSoundData, StaticSoundSettings};
use sutler::{Context, Key, Kind, LoadResult, Sound};

use crate::{looping, stereo};

pub(crate) struct Clip {
    sample_rate: u32,
    frames: Arc<[Frame]>,
    loop_points: Option<Range<u64>>,
}

impl Clip {
    pub(crate) fn data(&self, mut settings: StaticSoundSettings) -> StaticSoundData {
        let len = self.frames.len() as u64;
        settings.loop_region =
            looping::region(settings.loop_region, self.loop_points.clone(), len, self.sample_rate);
        // kira cannot count back from the end by more frames than there are.
        settings.reverse &= looping::frame_at(settings.start_position, self.sample_rate) < len;
        let frames = self.frames.clone();
        StaticSoundData { sample_rate: self.sample_rate, frames, settings, slice: None }
    }
}

impl Kind for Clip {
    const NAME: &'static str = "kira_sound";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let mut key = Key::<Sound>::from(context.body());
        for (name, value) in context.flags() {
            key = key.with_flag(name, value);
        }
        let sound = context.consume(key)?;
        context.pool().check(sound.frames().saturating_mul(size_of::<Frame>() as u64))?;
        Ok(Self {
            sample_rate: sound.sample_rate(),
            frames: stereo::frames(sound.samples(), sound.channels(), sound.channel_mask()),
            loop_points: sound.loop_points(),
        })
    }

    fn memory_size(&self) -> usize {
        size_of_val(&*self.frames)
    }
}
