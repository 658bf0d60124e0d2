//! A sound as Sutler decodes it, in a WAV file, which every browser plays.

use std::io::Cursor;

use sutler::{Music, Sound};

use super::Version;
use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;

/// Six minutes of CD audio. Anything longer is cut short.
const MAX_SAMPLES: usize = 32 << 20;

pub(crate) fn sound(call: &Call<'_>) -> RouteResult {
    let asset = call.session.previews.view(call, &call.key()?, Version::Game)?;
    let file = if let Some(sound) = asset.value::<Sound>() {
        encoded(sound.samples(), sound.channels(), sound.sample_rate())
    } else if let Some(music) = asset.value::<Music>() {
        encoded(&decoded(&music)?, music.channels(), music.sample_rate())
    } else {
        return Err(HttpError::new(422, format!("a {} has no sound", asset.info.kind())));
    };
    Ok(Reply::new("audio/wav", file.map_err(HttpError::internal)?))
}

fn decoded(music: &Music) -> sutler::Result<Vec<i16>> {
    let length = music.frames().saturating_mul(music.channels().into());
    let mut samples = vec![0; length.min(MAX_SAMPLES as u64) as usize];
    let (mut stream, mut filled) = (music.stream()?, 0);
    while let read @ 1.. = stream.read(&mut samples[filled..])? {
        filled += read * usize::from(music.channels());
    }
    samples.truncate(filled);
    Ok(samples)
}

fn encoded(samples: &[i16], channels: u16, sample_rate: u32) -> hound::Result<Vec<u8>> {
    let sample_format = hound::SampleFormat::Int;
    let spec = hound::WavSpec { channels, sample_rate, bits_per_sample: 16, sample_format };
    let length = samples.len().min(MAX_SAMPLES) / usize::from(channels) * usize::from(channels);
    let mut file = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec)?;
    for &sample in &samples[..length] {
        writer.write_sample(sample)?;
    }
    writer.finalize()?;
    Ok(file.into_inner())
}
