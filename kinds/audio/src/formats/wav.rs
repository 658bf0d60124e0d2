//! WAV: finds the chunks, trusting as few of the sizes that writers get wrong as it can.

mod adpcm;
mod encoding;
mod extent;

use std::ops::Range;

use sutler_core::vfs::ByteReader;
use sutler_core::{Error, Result};

use self::encoding::Format;
use super::{cut_short, warning};
use crate::track::decoder::BlockReader;
use crate::track::input::Input;
use crate::track::{Spec, Track};

/// The most that is read of any chunk but the data.
const MAX_HEADER: u64 = 2048;
/// How far into a file the audio is looked for when the chunks do not lead to it.
const MAX_SEARCH: usize = 64 * 1024;
/// The size that says that the true one is in the `ds64` chunk, or is not known.
const UNKNOWN_LEN: u64 = u32::MAX as u64;

#[derive(Default)]
struct Chunks {
    riff_end: u64,
    long_data_len: Option<u64>,
    format: Option<Vec<u8>>,
    data: Option<Range<u64>>,
    stated_frames: Option<u64>,
    loop_points: Option<Range<u64>>,
}

pub(super) fn scan(input: &mut Input, start: u64, warnings: &mut Vec<Error>) -> Result<Track> {
    let mut chunks = Chunks::find(input, start, warnings)?;
    let loop_points = chunks.loop_points.take();
    let mut track = scan_data(input, chunks, warnings)?;
    track.spec.loop_points = loop_points.or(track.spec.loop_points);
    Ok(track)
}

#[cfg_attr(not(any(feature = "mp3", feature = "ogg")), allow(unused_variables))]
fn scan_data(input: &mut Input, chunks: Chunks, warnings: &mut Vec<Error>) -> Result<Track> {
    let header = chunks.format.ok_or_else(|| cut_short("it has no WAV `fmt ` chunk"))?;
    let data = chunks.data.ok_or_else(|| cut_short("it has no WAV `data` chunk"))?;
    if encoding::tag(&header) == encoding::MP3 {
        #[cfg(feature = "mp3")]
        return super::mp3::scan(input, data, true, warnings)?
            .ok_or_else(|| Error::invalid("its MP3 data is damaged"));
        #[cfg(not(feature = "mp3"))]
        return Err(Error::unsupported("MP3 in a WAV file needs sutler's `mp3` feature"));
    }

    // The Vorbis codec for Windows wrote ordinary Ogg streams under these tags.
    #[cfg(feature = "ogg")]
    if matches!(encoding::tag(&header), 0x674f | 0x676f) && input.at(data.start, 4)? == b"OggS" {
        return super::ogg::scan(input, data.start, warnings);
    }

    let format = Format::parse(&header, warnings)?;
    let held = format.frames_in(data.end - data.start);
    let frames = match chunks.stated_frames {
        // The `fact` chunk is often stale, so it may only take the padding off the last block.
        Some(stated) if stated <= held && held - stated < format.block_frames as u64 => stated,
        None | Some(0 | UNKNOWN_LEN) => held,
        Some(stated) => {
            let cause = format!("has {held} frames, and its `fact` chunk says {stated}");
            warnings.push(warning(cause));
            held
        }
    };
    let stated_mask = encoding::channel_mask(&header);
    let spec = Spec { stated_mask, ..Spec::new(format.sample_rate, format.channels, frames) };
    let raw_samples =
        format.is_16_bit().then(|| data.start..data.start + held * format.block_len as u64);
    let reader = Reader { format, data, block: 0 };
    let open = move || Ok(Box::new(reader.clone()) as _);
    Ok(Track { raw_samples, ..Track::new(spec, size_of::<Reader>(), open) })
}

impl Chunks {
    fn find(input: &mut Input, start: u64, warnings: &mut Vec<Error>) -> Result<Self> {
        let riff = input.exact(start, 12, "the WAV header")?;
        if &riff[8..] != b"WAVE" {
            let form = riff[8..].escape_ascii();
            return Err(Error::invalid(format!("a RIFF `{form}` file, not a WAV")));
        }
        let mut chunks = Self { riff_end: start + 8 + chunk_len(riff)?, ..Self::default() };
        chunks.read(input, start, start + 12, warnings)?;
        if chunks.data.is_none()
            && let Some(at) = input.at(start, MAX_SEARCH)?.windows(4).position(|id| id == b"data")
        {
            warnings.push(warning("has a chunk of the wrong size before its audio"));
            chunks.read(input, start, start + at as u64, warnings)?;
        }
        Ok(chunks)
    }

    /// Reads the chunks from `offset` on, in a WAV that begins at `start`.
    fn read(
        &mut self,
        input: &mut Input,
        start: u64,
        mut offset: u64,
        warnings: &mut Vec<Error>,
    ) -> Result<()> {
        let mut lacks_pad = false;
        while let Some(&header) = input.at(offset, 8)?.first_chunk::<8>() {
            let (body, len) = (offset + 8, chunk_len(&header)?);
            if header.starts_with(b"data") && self.data.is_none() {
                let stated = self.long_data_len.filter(|_| len == UNKNOWN_LEN).unwrap_or(len);
                let (len, next) = extent::measure(input, body, stated, self.riff_end, warnings)?;
                (self.data, offset) = (Some(body..body + len), next);
                continue;
            }
            let mut chunk = ByteReader::new(input.at(body, len.min(MAX_HEADER) as usize)?);
            match &header[..4] {
                b"fmt " if self.format.is_none() => self.format = Some(chunk.rest().to_vec()),
                b"ds64" => {
                    self.riff_end = chunk.u64().unwrap_or(0).saturating_add(start + 8);
                    self.long_data_len = Some(chunk.u64().unwrap_or(0));
                }
                b"fact" => self.stated_frames = chunk.u32().ok().map(u64::from),
                b"smpl" => {
                    let [loops, first, last] =
                        [28, 44, 48].map(|at| chunk.at(at).u32().map(u64::from));
                    if let (Ok(1..), Ok(first), Ok(last)) = (loops, first, last) {
                        self.loop_points = (first < last).then_some(first..last + 1);
                    }
                }
                _ => {}
            }
            offset = body + len;
            // An odd chunk should be followed by a pad byte, which some writers leave out.
            if len % 2 == 1 && starts_chunk(input.at(offset, 4)?) {
                lacks_pad = true;
            } else {
                offset += len % 2;
            }
        }
        if lacks_pad {
            warnings.push(warning("lacks the pad byte after a chunk of odd size"));
        }
        Ok(())
    }
}

fn chunk_len(header: &[u8]) -> Result<u64> {
    Ok(ByteReader::new(header).at(4).u32()?.into())
}

fn starts_chunk(id: &[u8]) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_';
    matches!(id, [first, _, _, _] if is_letter(first))
        && id.iter().all(|byte| is_letter(byte) || byte.is_ascii_digit() || *byte == b' ')
}

#[derive(Clone)]
struct Reader {
    format: Format,
    data: Range<u64>,
    block: u64,
}

impl BlockReader for Reader {
    fn next(&mut self, input: &mut Input, samples: &mut Vec<i16>) -> Result<i64> {
        let Self { format, data, .. } = self;
        let offset = data.start + self.block * format.block_len as u64;
        if offset >= data.end {
            return Err(cut_short("its audio ends early"));
        }
        let count = (8192 / format.block_len).max(1);
        let len = (data.end - offset).min((count * format.block_len) as u64) as usize;
        format.decode(input.exact(offset, len, "its audio")?, samples)?;
        let start = self.block * format.block_frames as u64;
        self.block += count as u64;
        Ok(start as i64)
    }

    fn seek(&mut self, frame: u64) {
        self.block = frame / self.format.block_frames as u64;
    }
}
