//! A sound as Sutler decodes it, in a WAV file, which every browser plays.

use std::io::Cursor;

use sutler::{Music, Sound};

use super::Version;
use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;

/// Six minutes of CD audio. Anything longer is cut short.
const MAX_SAMPLES: usize = 32 << 20;
const PIECE_FRAMES: usize = 4096;
const MAX_HEADER_BYTES: usize = 128;

pub(crate) fn sound(call: &Call<'_>) -> RouteResult {
    let asset = call.session.previews.view(call, &call.key()?, Version::Game)?;
    let file = if let Some(sound) = asset.value::<Sound>() {
        let mut rest = sound.samples();
        encoded(sound.channels(), sound.sample_rate(), sound.frames(), |piece| {
            let next = rest.split_off(..piece.len().min(rest.len())).unwrap_or_default();
            piece[..next.len()].copy_from_slice(next);
            Ok(next.len())
        })
    } else if let Some(music) = asset.value::<Music>() {
        let mut stream = music.stream()?;
        encoded(music.channels(), music.sample_rate(), music.frames(), |piece| {
            Ok(stream.read(piece)? * usize::from(music.channels()))
        })
    } else {
        return Err(HttpError::new(422, format!("a {} has no sound", asset.info.kind())));
    };
    Ok(Reply::new("audio/wav", file?))
}

/// `read` is given room for whole frames, and returns how many samples it has put there.
fn encoded(
    channels: u16,
    sample_rate: u32,
    frames: u64,
    mut read: impl FnMut(&mut [i16]) -> sutler::Result<usize>,
) -> Result<Vec<u8>, HttpError> {
    let sample_format = hound::SampleFormat::Int;
    let spec = hound::WavSpec { channels, sample_rate, bits_per_sample: 16, sample_format };
    let channels = usize::from(channels);
    let mut left = frames.min((MAX_SAMPLES / channels) as u64) as usize * channels;
    let mut file = Cursor::new(Vec::with_capacity(MAX_HEADER_BYTES + left * size_of::<i16>()));
    let mut writer = hound::WavWriter::new(&mut file, spec).map_err(HttpError::internal)?;
    let mut piece = vec![0; left.min(PIECE_FRAMES * channels)];
    while left > 0
        && let count @ 1.. = read(&mut piece)?.min(left)
    {
        let mut samples = writer.get_i16_writer(count as u32);
        for &sample in &piece[..count] {
            samples.write_sample(sample);
        }
        samples.flush().map_err(HttpError::internal)?;
        left -= count;
    }
    writer.finalize().map_err(HttpError::internal)?;
    Ok(file.into_inner())
}
