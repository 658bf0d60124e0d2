//! FLAC: splits the file into checksummed packets, which symphonia decodes.
//!
//! The format calls a packet a frame; here a frame is always one sample for each channel.

use std::ops::Range;
use std::sync::Arc;

use crc::{Crc, Table};
use sutler_core::{Error, Result};
use symphonia_bundle_flac::FlacDecoder;
use symphonia_core::audio::{Audio, GenericAudioBufferRef};
use symphonia_core::codecs::audio::well_known::CODEC_ID_FLAC;
use symphonia_core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia_core::packet::PacketRef;

use super::seek_table::{SeekPoint, SeekTable};
use super::{comments, cut_short, not_supported, sample, tags, warning, wrong_length};
use crate::track::decoder::BlockReader;
use crate::track::input::Input;
use crate::track::{Spec, Track};

static HEADER_CRC: Crc<u8> = Crc::<u8>::new(&crc::CRC_8_SMBUS);
static PACKET_CRC: Crc<u16, Table<16>> = Crc::<u16, Table<16>>::new(&crc::CRC_16_UMTS);

const MAX_HEADER: usize = 16;
/// Twice the largest block, stored uncompressed.
const MAX_PACKET: usize = 4 << 20;

const RATES: [u32; 12] =
    [0, 88_200, 176_400, 192_000, 8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000];

type StreamInfo = [u8; 34];

pub(super) fn scan(input: &mut Input, start: u64, warnings: &mut Vec<Error>) -> Result<Track> {
    let mut info: StreamInfo = [0; _];
    info.copy_from_slice(input.exact(start + 8, 34, "the FLAC header")?);
    let packed = big_endian(&info[10..18]);
    let (sample_rate, channels) = ((packed >> 44) as u32, (packed >> 41 & 7) as u16 + 1);
    let (bits, stated_frames) = ((packed >> 36 & 31) + 1, packed & ((1 << 36) - 1));

    let (mut loop_points, mut stated_mask) = (None, 0);
    let mut offset = start + 4;
    loop {
        let header = input.exact(offset, 4, "the FLAC metadata")?;
        let (kind, len) = (header[0], big_endian(&header[1..]));
        // No block is of this kind, and every packet starts with it.
        if kind == 0xff {
            warnings.push(warning("does not mark the last block of its FLAC metadata"));
            break;
        }
        if kind & 0x7f == 4 {
            let list = input.at(offset + 4, len as usize)?;
            loop_points = comments::loop_points(list, sample_rate);
            stated_mask = comments::channel_mask(list).unwrap_or(0);
        }
        offset += 4 + len;
        if kind & 0x80 != 0 {
            break;
        }
    }
    if offset > input.size() {
        return Err(cut_short("it ends inside the FLAC metadata"));
    }

    offset = first_packet(input, offset, warnings)?;

    let mut table = SeekTable::default();
    // Bytes in memory cannot change, so their packets need not be found and checked again.
    let (mut ends, is_whole) = (Vec::new(), matches!(input, Input::Whole(_)));
    let (mut previous, mut first_gap) = (None, None);
    let (mut frames, mut largest, mut last) = (0, 16, 0..0);
    while offset < input.size() {
        table.add(SeekPoint { frame: frames as i64, offset });
        let header = Header::at(input, offset, channels)?;
        if header.rate != 0 && header.rate != sample_rate {
            return Err(not_supported("a FLAC file whose sample rate changes"));
        }
        // Its difference channel has 33 bits, which Symphonia cannot read.
        if header.is_joint && bits == 32 {
            return Err(not_supported("32-bit FLAC in joint stereo"));
        }
        if previous.replace(header).is_some_and(|previous| header.skips_from(&previous)) {
            first_gap.get_or_insert(offset);
        }
        frames += u64::from(header.frames);
        // The stated limits on block and packet sizes are sometimes wrong, so use what is there.
        largest = header.frames.max(largest);
        info[..10].copy_from_slice(&[0, 16, (largest >> 8) as u8, largest as u8, 0, 0, 0, 0, 0, 0]);
        match packet_len(input, offset, &header)? {
            Some(len) => {
                offset += len as u64;
                ends.extend(is_whole.then_some(offset));
            }
            None => {
                last = offset..offset + last_packet_len(input, offset, &info)? as u64;
                break;
            }
        }
    }

    let rest = tags::skip(input, last.end.max(offset))?;
    if input.at(rest, 4)? == b"fLaC" {
        let cause = format!("has a second FLAC file at byte {rest}, which is not played");
        let remedy = "join the two in an audio editor";
        warnings.push(Error::unsupported(cause).with_remedy(remedy));
    } else if let Some(header) = previous.filter(|_| rest < input.size() && frames != stated_frames)
        && (frames < stated_frames || more_follows(input, rest, &header)?)
    {
        return Err(damaged(last.end));
    }
    if frames != stated_frames {
        if let Some(at) = first_gap {
            return Err(Error::invalid(format!("FLAC frames are missing before byte {at}")));
        }
        if frames == 0 {
            return Err(cut_short(format_args!("it holds none of its {stated_frames} frames")));
        }
        // Tools that trim a FLAC by copying its packets keep the old length. Their cut falls
        // between two packets, which an accident hardly ever does.
        if stated_frames > 0 {
            warnings.push(wrong_length(stated_frames, frames, "frames"));
        }
    }
    let spec = Spec { loop_points, stated_mask, ..Spec::new(sample_rate, channels, frames) };
    let (table, ends) = (Arc::new(table), Arc::<[u64]>::from(ends));
    Ok(Track::new(spec, table.memory_size() + size_of_val(&*ends), move || {
        let (decoder, next) = (new_decoder(&info)?, table.before(0));
        let (last, ends, table) = (last.clone(), ends.clone(), table.clone());
        Ok(Box::new(Reader { channels, last, ends, table, decoder, next }))
    }))
}

#[derive(Clone, Copy)]
struct Header {
    /// Counts packets if all have one size, and frames otherwise.
    number: u64,
    frames: u16,
    channels: u16,
    is_joint: bool,
    /// 0 for the stream's.
    rate: u32,
    /// The codes that stay the same through a stream: for its blocking, its rate and its depth.
    codes: [u8; 3],
}

impl Header {
    fn at(input: &mut Input, offset: u64, channels: u16) -> Result<Self> {
        let header = Self::parse(input.at(offset, MAX_HEADER)?);
        header.filter(|header| header.channels == channels).ok_or_else(|| damaged(offset))
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (start, mut rest) = bytes.split_first_chunk()?;
        let &[0xff, blocking @ (0xf8 | 0xf9), sizes, layout, lead] = start else { return None };
        // The number is coded as UTF-8 codes a character.
        let ones = Some(lead.leading_ones()).filter(|ones| !matches!(ones, 1 | 8))?;
        let tail = rest.split_off(..ones.saturating_sub(1) as usize)?;
        let first = u64::from(lead & 0x7f >> ones);
        let number = tail.iter().fold(first, |number, byte| number << 6 | u64::from(byte & 0x3f));
        let frames = match sizes >> 4 {
            0 => return None,
            1 => 192,
            code @ 2..=5 => 144 << code,
            code @ 6..=7 => big_endian(rest.split_off(..usize::from(code) - 5)?) + 1,
            code => 1 << code,
        };
        let rate = match sizes & 15 {
            code @ 0..=11 => RATES[usize::from(code)],
            12 => big_endian(rest.split_off(..1)?) as u32 * 1000,
            13 => big_endian(rest.split_off(..2)?) as u32,
            14 => big_endian(rest.split_off(..2)?) as u32 * 10,
            _ => return None,
        };
        let checked = bytes.get(..bytes.len() - rest.len() + 1)?;
        let channels = if layout < 0x80 { u16::from(layout >> 4) + 1 } else { 2 };
        let (is_joint, codes) = (layout >= 0x80, [blocking, sizes & 15, layout & 15]);
        let header =
            Self { number, frames: frames.try_into().ok()?, channels, is_joint, rate, codes };
        (HEADER_CRC.checksum(checked) == 0).then_some(header)
    }

    fn follows(&self, before: &Self) -> bool {
        self.number == before.number + 1 || self.number == before.number + u64::from(before.frames)
    }

    /// Whether its number shows that packets were left out since `before`.
    fn skips_from(&self, before: &Self) -> bool {
        self.number > before.number && !self.follows(before)
    }

    /// Where streams were joined by copying their packets, the numbers start again.
    fn may_come_after(&self, before: &Self) -> bool {
        self.follows(before) || (self.codes, self.channels) == (before.codes, before.channels)
    }
}

/// Looks past the zeros or junk that a tagger may have left after the metadata.
fn first_packet(input: &mut Input, offset: u64, warnings: &mut Vec<Error>) -> Result<u64> {
    if Header::parse(input.at(offset, MAX_HEADER)?).is_some() {
        return Ok(offset);
    }
    let bytes = input.at(offset, MAX_PACKET)?;
    let is_first = |&at: &usize| Header::parse(&bytes[at..]).is_some_and(|it| it.number == 0);
    let Some(junk) = memchr::memchr_iter(0xff, bytes).find(is_first) else { return Ok(offset) };
    warnings.push(warning(format!("has {junk} bytes of junk before its first FLAC frame")));
    Ok(offset + junk as u64)
}

/// A packet states no length: it ends where its checksum holds and the next header starts. `None`
/// means that there is no such offset, so this packet is the last or is damaged.
fn packet_len(input: &mut Input, offset: u64, header: &Header) -> Result<Option<usize>> {
    let mut crc = PACKET_CRC.digest();
    let (mut searched, mut summed) = (1, 0);
    while searched < MAX_PACKET {
        let end = searched * 2 + 8192;
        let bytes = input.at(offset, end + MAX_HEADER)?;
        let Some(fresh) = bytes.get(searched..end.min(bytes.len())) else { break };
        for at in memchr::memchr_iter(0xff, fresh).map(|at| searched + at) {
            if Header::parse(&bytes[at..]).is_some_and(|next| next.may_come_after(header)) {
                crc.update(&bytes[summed..at]);
                summed = at;
                if crc.clone().finalize() == 0 {
                    return Ok(Some(at));
                }
            }
        }
        searched = end;
    }
    Ok(None)
}

/// Tags or junk may follow the last packet, so only the decoder can tell where it ends: just
/// before a checksum that holds.
fn last_packet_len(input: &mut Input, offset: u64, info: &StreamInfo) -> Result<usize> {
    let bytes = input.at(offset, MAX_PACKET)?;
    let mut crc = PACKET_CRC.digest();
    let ends = (1..=bytes.len()).filter(|&end| {
        crc.update(&bytes[end - 1..end]);
        end > 3 && crc.clone().finalize() == 0
    });
    let ends: Vec<_> = ends.take(256).collect();
    let mut decoder = new_decoder(info)?;
    let mut decodes = |len: usize| decoder.decode_ref(&packet(&bytes[..len])).is_ok();
    match ends.get(ends.partition_point(|end| !decodes(end - 2))) {
        Some(&end) if !decodes(end - 3) => Ok(end),
        _ => Err(damaged(offset)),
    }
}

/// Whether the bytes after the packet that seemed the last are audio with a cut or damaged header,
/// and not a tag.
fn more_follows(input: &mut Input, offset: u64, last: &Header) -> Result<bool> {
    let bytes = input.at(offset, MAX_PACKET)?;
    let is_later = |next: Header| next.channels == last.channels && next.number > last.number;
    Ok(memchr::memchr_iter(0xff, bytes)
        .any(|at| at == 0 || Header::parse(&bytes[at..]).is_some_and(is_later)))
}

fn new_decoder(info: &StreamInfo) -> Result<FlacDecoder> {
    let mut parameters = AudioCodecParameters::new();
    parameters.for_codec(CODEC_ID_FLAC).with_extra_data(info.as_slice().into());
    FlacDecoder::try_new(&parameters, &Default::default())
        .map_err(|error| Error::invalid(format!("the FLAC header is damaged ({error})")))
}

fn packet(bytes: &[u8]) -> PacketRef<'_> {
    PacketRef::new(0, Default::default(), Default::default(), bytes)
}

fn damaged(offset: u64) -> Error {
    Error::invalid(format!("the FLAC data is damaged or cut short after byte {offset}"))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

struct Reader {
    channels: u16,
    /// The bytes of the last packet.
    last: Range<u64>,
    /// Where each of the others ends, if the file is in memory.
    ends: Arc<[u64]>,
    table: Arc<SeekTable>,
    decoder: FlacDecoder,
    next: SeekPoint,
}

impl BlockReader for Reader {
    fn next(&mut self, input: &mut Input, samples: &mut Vec<i16>) -> Result<i64> {
        let SeekPoint { frame, offset } = self.next;
        let header = Header::at(input, offset, self.channels)?;
        let len = if offset == self.last.start {
            (self.last.end - offset) as usize
        } else if let Some(end) = self.ends.get(self.ends.partition_point(|&end| end <= offset)) {
            (end - offset) as usize
        } else {
            packet_len(input, offset, &header)?.ok_or_else(|| damaged(offset))?
        };
        let decoded = self.decoder.decode_ref(&packet(input.at(offset, len)?));
        let Ok(GenericAudioBufferRef::S32(planes)) = decoded else { return Err(damaged(offset)) };

        let plane = |channel| planes.plane(channel).unwrap_or_default();
        let round = |sample: i32| ((sample.min(i32::MAX - (1 << 15)) + (1 << 15)) >> 16) as i16;
        sample::interleave(self.channels.into(), plane, round, samples);
        self.next =
            SeekPoint { frame: frame + i64::from(header.frames), offset: offset + len as u64 };
        Ok(frame)
    }

    fn seek(&mut self, frame: u64) {
        self.next = self.table.before(frame as i64);
    }
}
