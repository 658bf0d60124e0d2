//! Deeper samples to interleaved 16-bit ones.

/// Rounds to nearest, and clips what lies beyond full scale.
#[cfg(any(feature = "wav", feature = "ogg", feature = "mp3"))]
#[inline]
pub(super) fn from_float(sample: f32) -> i16 {
    // Adding 1.5 × 2⁸ leaves the sample, scaled by 2¹⁵ and rounded, in the low bits of the sum.
    // Unlike `round` and `as`, this becomes vector code on every target.
    (sample.clamp(-1.0, 32767.0 / 32768.0) + 384.0).to_bits() as i16
}

/// Replaces `samples` with the equally long planes that `plane` gives for each channel.
#[cfg(any(feature = "ogg", feature = "mp3", feature = "flac"))]
#[inline(always)]
pub(super) fn interleave<'a, T: Copy + 'a>(
    channels: usize,
    plane: impl Fn(usize) -> &'a [T],
    convert: impl Fn(T) -> i16,
    samples: &mut Vec<i16>,
) {
    samples.resize(plane(0).len() * channels, 0);
    match channels {
        1 => {
            for (out, &mono) in samples.iter_mut().zip(plane(0)) {
                *out = convert(mono);
            }
        }
        2 => {
            let pairs = plane(0).iter().zip(plane(1));
            for (out, (&left, &right)) in samples.as_chunks_mut().0.iter_mut().zip(pairs) {
                *out = [convert(left), convert(right)];
            }
        }
        _ => {
            for channel in 0..channels {
                for (frame, &sample) in samples.chunks_exact_mut(channels).zip(plane(channel)) {
                    frame[channel] = convert(sample);
                }
            }
        }
    }
}

#[cfg(all(test, feature = "wav"))]
mod tests {
    use super::from_float;

    #[test]
    fn every_sample_survives_and_overs_clip() {
        for sample in i16::MIN..=i16::MAX {
            assert_eq!(from_float((f32::from(sample) + 0.25) / 32768.0), sample);
        }
        let wild = [1.0, 7.0, f32::INFINITY, -3.0, f32::NAN];
        assert_eq!(wild.map(from_float), [i16::MAX, i16::MAX, i16::MAX, i16::MIN, 0]);
    }
}
