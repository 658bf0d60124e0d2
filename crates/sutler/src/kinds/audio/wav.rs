//! WAV: finds the chunks, trusting as few of the sizes that writers get wrong as it can.

mod adpcm;
mod encoding;

use std::ops::Range;
use std::sync::Arc;

use self::encoding::Format;
use super::decoder::Blocks;
use super::input::Input;
use super::track::{Layout, Spec, Track};
use super::{Result, cut_short, invalid};

/// The most that is read of any chunk but the data.
const MAX_HEADER: u64 = 2048;

#[derive(Default)]
struct Chunks {
    format: Option<Vec<u8>>,
    data: Option<Range<u64>>,
    stated_frames: Option<u64>,
    loop_points: Option<Range<u64>>,
}

pub(super) fn scan(input: &mut Input, start: u64) -> Result<Track> {
    let mut chunks = find_chunks(input, start)?;
    let loop_points = chunks.loop_points.take();
    let mut track = scan_data(input, chunks)?;
    track.spec.loop_points = loop_points.or(track.spec.loop_points);
    Ok(track)
}

#[cfg_attr(not(any(feature = "mp3", feature = "ogg")), allow(unused_variables))]
fn scan_data(input: &mut Input, chunks: Chunks) -> Result<Track> {
    let header = chunks.format.ok_or_else(|| cut_short("it has no WAV `fmt ` chunk"))?;
    let data = chunks.data.ok_or_else(|| cut_short("it has no WAV `data` chunk"))?;
    if encoding::tag(&header) == encoding::MP3 {
        #[cfg(feature = "mp3")]
        return super::mp3::scan(input, data, true)?
            .ok_or_else(|| invalid("its MP3 data is damaged"));
        #[cfg(not(feature = "mp3"))]
        return Err(super::unsupported("without the `mp3` feature, MP3 in a WAV file"));
    }

    #[cfg(feature = "ogg")]
    if encoding::is_vorbis(&header) && input.at(data.start, 4)? == b"OggS" {
        return super::ogg::scan(input, data.start);
    }

    let format = Format::parse(&header)?;
    let held = format.frames_in(data.end - data.start);
    // The `fact` chunk is often stale, so it may only take the padding off the last block.
    let trims = |&stated: &u64| stated <= held && held - stated < format.block_frames as u64;
    let frames = chunks.stated_frames.filter(trims).unwrap_or(held);
    let (sample_rate, channels) = (format.sample_rate, format.channels);
    let spec = Spec { sample_rate, channels, frames, loop_points: None };
    Ok(Track { spec, layout: Arc::new(Wav { format, data }) })
}

fn find_chunks(input: &mut Input, start: u64) -> Result<Chunks> {
    let riff = input.exact(start, 12, "the WAV header")?;
    if &riff[8..] != b"WAVE" {
        return Err(invalid(format!("a RIFF `{}` file, not a WAV", riff[8..].escape_ascii())));
    }
    let riff_end = start + 8 + little_endian(riff, 4..8);
    let size = input.size();

    let mut chunks = Chunks::default();
    let mut long_data_len = None;
    let mut offset = start + 12;
    while let Some(&header) = input.at(offset, 8)?.first_chunk::<8>() {
        let body = offset + 8;
        let mut len = little_endian(&header, 4..8);
        if header.starts_with(b"data") && chunks.data.is_none() {
            let stated = long_data_len.filter(|_| len == u64::from(u32::MAX)).unwrap_or(len);
            len = data_len(stated, body, riff_end, size)?;
            chunks.data = Some(body..body + len);
        } else {
            let bytes = input.at(body, len.min(MAX_HEADER) as usize)?;
            match &header[..4] {
                b"fmt " if chunks.format.is_none() => chunks.format = Some(bytes.to_vec()),
                b"ds64" => long_data_len = Some(little_endian(bytes, 8..16)),
                b"fact" => chunks.stated_frames = Some(little_endian(bytes, 0..4)),
                b"smpl" if bytes.len() >= 52 && little_endian(bytes, 28..32) > 0 => {
                    let (first, last) =
                        (little_endian(bytes, 44..48), little_endian(bytes, 48..52));
                    chunks.loop_points = (first < last).then_some(first..last + 1);
                }
                _ => {}
            }
        }
        offset = body + len;
        // An odd chunk should be followed by a pad byte, which some writers leave out.
        if len % 2 == 1 && !starts_chunk(input.at(offset, 4)?) {
            offset += 1;
        }
    }
    Ok(chunks)
}

fn starts_chunk(id: &[u8]) -> bool {
    id.first().is_some_and(u8::is_ascii_alphabetic)
        && id.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b' ')
}

/// Tells a cut file from one whose writer could not, or did not, state the length of its data.
fn data_len(stated: u64, body: u64, riff_end: u64, file_size: u64) -> Result<u64> {
    let present = file_size - body;
    // Written to a pipe: 0, or about the largest signed or unsigned number, in whole frames.
    let placeholder = matches!(stated, 0x7fff_0000..=0x8000_0000 | 0xffff_0000..=0xffff_ffff);
    match stated {
        0 if riff_end <= body || riff_end > file_size => Ok(present),
        _ if stated <= present => Ok(stated),
        _ if placeholder => Ok(present),
        // The outer size shows that the file is whole.
        _ if riff_end == file_size => Ok(present),
        // Both sizes count the headers too.
        _ if riff_end == file_size + 8 && (file_size - 8..=file_size).contains(&stated) => {
            Ok(present)
        }
        _ => Err(cut_short(format_args!("it holds {present} of its {stated} bytes of audio"))),
    }
}

/// A field of a chunk, or 0 if the chunk stops before it.
fn little_endian(bytes: &[u8], field: Range<usize>) -> u64 {
    let field = bytes.get(field).unwrap_or_default();
    field.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

struct Wav {
    format: Format,
    data: Range<u64>,
}

impl Layout for Wav {
    fn blocks(self: Arc<Self>) -> Result<Box<dyn Blocks>> {
        Ok(Box::new(Reader { wav: self, block: 0 }))
    }

    fn size(&self) -> usize {
        size_of::<Self>()
    }

    fn verbatim(&self) -> Option<Range<u64>> {
        let spare = (self.data.end - self.data.start) % self.format.block_len as u64;
        self.format.is_16_bit().then_some(self.data.start..self.data.end - spare)
    }
}

struct Reader {
    wav: Arc<Wav>,
    block: u64,
}

impl Blocks for Reader {
    fn next(&mut self, input: &mut Input, samples: &mut Vec<i16>) -> Result<i64> {
        let Wav { format, data } = &*self.wav;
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
        self.block = frame / self.wav.format.block_frames as u64;
    }
}
