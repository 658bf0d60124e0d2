//! Sounds and music.

use std::ptr;

use sutler::{Kind, Music, Sound};

use crate::abi::Audio;
use crate::arguments::{SizeOf, Versioned};
use crate::entry::{AssetEntry, View};
use crate::handle::Handle;

fn describe(view: &View) -> Option<Audio> {
    let (samples, frames, points, sample_rate, channels) = match view.of::<Sound>() {
        Some(it) => {
            (it.samples().as_ptr(), it.frames(), it.loop_points(), it.sample_rate(), it.channels())
        }
        None => {
            let it = view.of::<Music>()?;
            (ptr::null(), it.frames(), it.loop_points(), it.sample_rate(), it.channels())
        }
    };
    let points = points.unwrap_or_default();
    Some(Audio {
        reserved: 0,
        samples,
        frames,
        loop_start: points.start,
        loop_end: points.end,
        sample_rate,
        channels: channels.into(),
        revision: view.revision,
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_read_audio(
    asset: Handle<AssetEntry>,
    audio: Versioned<Audio>,
    size: SizeOf<Audio>,
) -> i32 {
    asset.fill_memoised(&[Sound::NAME, Music::NAME], audio, size, |view| describe(view).map(Ok))
}
