//! A WAV's `fmt ` chunk, and the sample encodings that it can name.

use sutler_core::vfs::ByteReader;
use sutler_core::{Error, Result};

use super::adpcm;
use crate::formats::sample::from_float;
use crate::formats::{not_supported, warning};

pub(super) const MP3: u16 = 0x55;
const EXTENSIBLE: u16 = 0xfffe;

#[derive(Clone)]
pub(super) struct Format {
    pub(super) sample_rate: u32,
    pub(super) channels: u16,
    /// The bytes that decode alone: one frame, or one ADPCM block. Never 0.
    pub(super) block_len: usize,
    /// The frames in those bytes. Never 0.
    pub(super) block_frames: usize,
    encoding: Encoding,
}

#[derive(Clone)]
enum Encoding {
    Unsigned8,
    /// Of this many bytes.
    Signed(usize),
    /// 24 bits in the low end of 32, as ALSA records them.
    Signed24In32,
    Float32,
    Float64,
    ALaw,
    MuLaw,
    Adpcm(adpcm::Codec),
}

/// The number that names the encoding.
pub(super) fn tag(chunk: &[u8]) -> u16 {
    let mut chunk = ByteReader::new(chunk);
    match chunk.u16().unwrap_or(0) {
        EXTENSIBLE => chunk.at(22).u16().unwrap_or(1),
        tag => tag,
    }
}

/// The speakers that an extensible header names, or else 0.
pub(super) fn channel_mask(chunk: &[u8]) -> u32 {
    let mut chunk = ByteReader::new(chunk);
    if chunk.u16() == Ok(EXTENSIBLE) { chunk.at(18).u32().unwrap_or(0) } else { 0 }
}

impl Format {
    pub(super) fn parse(chunk: &[u8], warnings: &mut Vec<Error>) -> Result<Self> {
        if chunk.len() < 14 {
            return Err(Error::invalid("the WAV `fmt ` chunk is too short"));
        }
        let mut fields = ByteReader::new(chunk);
        let (outer_tag, channels) = (fields.u16()?, usize::from(fields.u16()?));
        let (sample_rate, stated_rate) = (fields.u32()?, u64::from(fields.u32()?));
        let (stated_len, bits) =
            (usize::from(fields.u16()?), usize::from(fields.u16().unwrap_or(0)));
        if channels == 0 {
            return Err(Error::invalid("there are no channels"));
        }
        // Writers get the block length wrong more often than the depth, so it is believed only
        // where it says that deep samples are padded, or there is no depth.
        let width = match (bits.div_ceil(8), stated_len / channels) {
            (0, stated) | (3, stated @ 4) => stated,
            (width, _) => width,
        };
        let (encoding, width) = match (tag(chunk), width) {
            (1, 1) => (Encoding::Unsigned8, 1),
            (1, 4) if bits == 24 && outer_tag == 1 => (Encoding::Signed24In32, 4),
            (1, 2..=8) => (Encoding::Signed(width), width),
            (3, 4) => (Encoding::Float32, 4),
            (3, 8) => (Encoding::Float64, 8),
            (1 | 3, _) => {
                return Err(Error::invalid(format!("a WAV cannot have {bits}-bit samples")));
            }
            (6, _) => (Encoding::ALaw, 1),
            (7, _) => (Encoding::MuLaw, 1),
            (2, _) if bits == 4 => (Encoding::Adpcm(adpcm::Codec::microsoft(chunk)), 0),
            (0x11, _) if bits == 4 => (Encoding::Adpcm(adpcm::Codec::Ima), 0),
            (2 | 0x11, _) => return Err(not_supported(format_args!("{bits}-bit ADPCM"))),
            (tag, _) => return Err(not_supported(format_args!("{} in a WAV file", name(tag)))),
        };
        let (block_len, block_frames) = match &encoding {
            Encoding::Adpcm(codec) => (stated_len, codec.frames_in(stated_len, channels)),
            _ => (width * channels, 1),
        };
        if block_frames == 0 {
            return Err(Error::invalid(format!("ADPCM blocks cannot be {block_len} bytes long")));
        }
        if block_len != stated_len {
            let cause =
                format!("has frames of {block_len} bytes, and its header says {stated_len}");
            warnings.push(warning(cause));
        }
        // ADPCM's byte rate is an average, which writers round in many ways.
        let byte_rate = u64::from(sample_rate) * block_len as u64;
        if block_frames == 1 && byte_rate != stated_rate {
            let cause =
                format!("has {byte_rate} bytes a second, and its header says {stated_rate}");
            warnings.push(warning(cause));
        }
        Ok(Self { sample_rate, channels: channels as u16, block_len, block_frames, encoding })
    }

    pub(super) fn is_16_bit(&self) -> bool {
        matches!(self.encoding, Encoding::Signed(2))
    }

    pub(super) fn frames_in(&self, len: u64) -> u64 {
        let (blocks, spare) = (len / self.block_len as u64, len % self.block_len as u64);
        let in_spare = match &self.encoding {
            Encoding::Adpcm(codec) => codec.frames_in(spare as usize, self.channels.into()),
            _ => 0,
        };
        blocks * self.block_frames as u64 + in_spare as u64
    }

    /// Replaces `samples` with the blocks in `bytes`.
    pub(super) fn decode(&self, bytes: &[u8], samples: &mut Vec<i16>) -> Result<()> {
        fn each<const N: usize>(bytes: &[u8], out: &mut [i16], decode: impl Fn([u8; N]) -> i16) {
            for (out, &raw) in out.iter_mut().zip(bytes.as_chunks().0) {
                *out = decode(raw);
            }
        }
        let channels = usize::from(self.channels);
        samples.resize(self.frames_in(bytes.len() as u64) as usize * channels, 0);
        match &self.encoding {
            Encoding::Unsigned8 => each(bytes, samples, |[byte]| (i16::from(byte) - 128) << 8),
            Encoding::Signed(2) => each(bytes, samples, i16::from_le_bytes),
            &Encoding::Signed(width) => {
                for (out, raw) in samples.iter_mut().zip(bytes.chunks_exact(width)) {
                    *out = round([raw[width - 3], raw[width - 2], raw[width - 1]]);
                }
            }
            Encoding::Signed24In32 => each(bytes, samples, |[a, b, c, _]| round([a, b, c])),
            Encoding::Float32 => each(bytes, samples, |raw| from_float(f32::from_le_bytes(raw))),
            Encoding::Float64 => {
                each(bytes, samples, |raw| from_float(f64::from_le_bytes(raw) as f32))
            }
            Encoding::ALaw => each(bytes, samples, a_law),
            Encoding::MuLaw => each(bytes, samples, mu_law),
            Encoding::Adpcm(codec) => {
                let outputs = samples.chunks_mut(self.block_frames * channels);
                for (block, out) in bytes.chunks(self.block_len).zip(outputs) {
                    codec.decode(block, channels, out)?;
                }
            }
        }
        Ok(())
    }
}

/// 24 bits to the nearest 16.
fn round([below, low, high]: [u8; 3]) -> i16 {
    i16::from_le_bytes([low, high]).saturating_add(i16::from(below >> 7))
}

fn a_law([byte]: [u8; 1]) -> i16 {
    let code = i16::from(byte ^ 0x55);
    let step = (code & 15) * 16 + 8;
    let magnitude = match code >> 4 & 7 {
        0 => step,
        segment => (step + 256) << (segment - 1),
    };
    if code & 0x80 == 0 { -magnitude } else { magnitude }
}

fn mu_law([byte]: [u8; 1]) -> i16 {
    let code = i16::from(!byte);
    let magnitude = (((code & 15) * 8 + 132) << (code >> 4 & 7)) - 132;
    if code & 0x80 == 0 { magnitude } else { -magnitude }
}

fn name(tag: u16) -> String {
    let name = match tag {
        0x20 => "Yamaha ADPCM",
        0x22 => "TrueSpeech",
        0x31 => "GSM 6.10",
        0x50 => "MPEG layer I or II",
        0x69 => "Xbox ADPCM",
        0xff | 0x1610 => "AAC",
        0x160..=0x163 => "Windows Media Audio",
        0x165 | 0x166 => "XMA",
        0x2000 => "AC-3",
        0x674f..=0x6751 | 0x676f..=0x6771 => "Vorbis",
        _ => return format!("encoding {tag:#06x}"),
    };
    name.to_owned()
}
