//! The two 4-bit ADPCM codecs of WAV files. Each block starts afresh, and the last may be short.

use sutler_core::vfs::ByteReader;
use sutler_core::{Error, Result};

#[derive(Clone)]
pub(super) enum Codec {
    Ima,
    /// With the weights of the last two samples, for each predictor that a block can choose.
    Microsoft(Vec<[i16; 2]>),
}

const STANDARD_PREDICTORS: [[i16; 2]; 7] =
    [[256, 0], [512, -256], [0, 0], [192, 64], [240, 0], [460, -208], [392, -232]];

/// How the step grows, in 256ths, by the size of a code.
const MICROSOFT_GROWTH: [i32; 9] = [230, 230, 230, 230, 307, 409, 512, 614, 768];

const IMA_STEPS: [u16; 89] = [
    7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66,
    73, 80, 88, 97, 107, 118, 130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449,
    494, 544, 598, 658, 724, 796, 876, 963, 1060, 1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272,
    2499, 2749, 3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894, 6484, 7132, 7845, 8630, 9493,
    10442, 11487, 12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794, 32767,
];

impl Codec {
    /// Takes the predictors from a `fmt ` chunk, if it lists them.
    pub(super) fn microsoft(chunk: &[u8]) -> Self {
        let mut pairs = ByteReader::new(chunk).at(22);
        let listed: Vec<_> =
            std::iter::from_fn(|| Some([pairs.i16().ok()?, pairs.i16().ok()?])).collect();
        Self::Microsoft(if listed.len() < 7 { STANDARD_PREDICTORS.to_vec() } else { listed })
    }

    /// The frames in a block of `len` bytes.
    pub(super) fn frames_in(&self, len: usize, channels: usize) -> usize {
        match self {
            Self::Ima if len < 4 * channels => 0,
            Self::Ima if channels == 1 => 1 + (len - 4) * 2,
            Self::Ima => 1 + (len / (4 * channels) - 1) * 8,
            Self::Microsoft(_) if len < 7 * channels => 0,
            Self::Microsoft(_) => 2 + (len - 7 * channels) * 2 / channels,
        }
    }

    /// Fills `out`, which has room for exactly the block's frames.
    pub(super) fn decode(&self, block: &[u8], channels: usize, out: &mut [i16]) -> Result<()> {
        for channel in 0..channels {
            let decoded = match self {
                Self::Ima => ima(block, channel, channels, out),
                Self::Microsoft(predictors) => microsoft(block, channel, channels, predictors, out),
            };
            decoded.ok_or_else(|| Error::invalid("an ADPCM block is damaged"))?;
        }
        Ok(())
    }
}

fn ima(block: &[u8], channel: usize, channels: usize, out: &mut [i16]) -> Option<()> {
    let mut sample = ByteReader::new(block).at(4 * channel).i16().ok()?;
    let mut index = Some(usize::from(block[4 * channel + 2])).filter(|&i| i < IMA_STEPS.len())?;
    out[channel] = sample;
    // The channels take turns, four bytes each.
    let bytes = block.chunks(4).skip(channels + channel).step_by(channels).flatten();
    let codes = bytes.flat_map(|byte| [byte & 15, byte >> 4]);
    for (frame, code) in out.chunks_exact_mut(channels).skip(1).zip(codes) {
        let (step, size) = (i32::from(IMA_STEPS[index]), i32::from(code & 7));
        let change = (step >> 3)
            + (size & 1) * (step >> 2)
            + (size >> 1 & 1) * (step >> 1)
            + (size >> 2) * step;
        sample = clip(i32::from(sample) + if code & 8 == 0 { change } else { -change });
        frame[channel] = sample;
        index = match size as usize {
            0..4 => index.saturating_sub(1),
            size => (index + 2 * (size - 3)).min(IMA_STEPS.len() - 1),
        };
    }
    Some(())
}

fn microsoft(
    block: &[u8],
    channel: usize,
    channels: usize,
    predictors: &[[i16; 2]],
    out: &mut [i16],
) -> Option<()> {
    let weights = predictors.get(usize::from(block[channel]))?.map(i64::from);
    let field = |at: usize| ByteReader::new(block).at(at * channels + 2 * channel).i16().ok();
    let (mut step, mut last, mut before) = (i32::from(field(1)?), field(3)?, field(5)?);
    (out[channel], out[channels + channel]) = (before, last);
    for at in (channel..out.len() - 2 * channels).step_by(channels) {
        let byte = block[7 * channels + at / 2];
        let code = i32::from((byte << (at % 2 * 4)) as i8 >> 4);
        let predicted = (i64::from(last) * weights[0] + i64::from(before) * weights[1]) >> 8;
        (before, last) = (last, clip(predicted as i32 + code * step));
        out[2 * channels + at] = last;
        step = (step * MICROSOFT_GROWTH[code.unsigned_abs() as usize] / 256).clamp(16, 1 << 21);
    }
    Some(())
}

fn clip(sample: i32) -> i16 {
    sample.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}
