//! MP3: counts the packets, trims the encoder's delay and padding, and feeds symphonia's decoder.

mod packets;

use std::ops::Range;
use std::sync::Arc;

use symphonia_bundle_mp3::MpaDecoder;
use symphonia_core::audio::{Audio, GenericAudioBufferRef};
use symphonia_core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia_core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia_core::packet::PacketRef;

use self::packets::Header;
use super::decoder::Blocks;
use super::input::Input;
use super::seek_table::{Point, SeekTable};
use super::track::{Layout, Spec, Track};
use super::{Result, cut_short, invalid, sample, unsupported};

/// How far into a file the first packet is looked for.
const MAX_LEADING_JUNK: u64 = 64 * 1024;
/// The frames by which every decoder's output lags, on top of the encoder's stated delay.
const DECODER_DELAY: i64 = 529;

/// Gives `None` if these bytes of the file are not MPEG audio. `whole` says that a container has
/// shown that none are missing.
pub(super) fn scan(
    input: &mut Input,
    mut bytes: Range<u64>,
    mut whole: bool,
) -> Result<Option<Track>> {
    // So does an ID3v1 tag, which is written last.
    if bytes.end - bytes.start > 128 && input.at(bytes.end - 128, 3)? == b"TAG" {
        (bytes.end, whole) = (bytes.end - 128, true);
    }
    let starts = bytes.start..bytes.end.min(bytes.start + MAX_LEADING_JUNK);
    let Some((mut offset, first)) = packets::search(input, starts, bytes.end)? else {
        return match input.at(bytes.start, 4)? {
            [0xff, 0xe2 | 0xe3 | 0xf2 | 0xf3 | 0xfa | 0xfb, 0..16, _] => {
                Err(unsupported("free-format MP3"))
            }
            [0xff, 0xe2 | 0xe3 | 0xf2 | 0xf3 | 0xfa | 0xfb, ..] => {
                Err(invalid("the MP3 data is damaged or cut short"))
            }
            _ => Ok(None),
        };
    };
    if first.layer != 3 {
        return Err(unsupported("MPEG layer II (MP2)"));
    }
    let summary = Summary::parse(input.exact(offset, first.len, "an MP3 frame")?, &first);
    if summary.is_some() {
        offset += first.len as u64;
    }
    let Summary { packets: stated, delay, padding } = summary.unwrap_or_default();

    let mut table = SeekTable::new();
    let (mut count, mut channels, mut least_data) = (0, 1, usize::MAX);
    let mut first_junk = None;
    while let Some((at, header, after_junk)) = packets::next(input, offset, bytes.end, &first)? {
        if !header.matches(&first) {
            return Err(unsupported("an MP3 that changes its sample rate"));
        }
        if at + header.len as u64 > bytes.end {
            // Some encoders stop in the middle of their last packet.
            if whole || stated.is_some_and(|stated| count >= stated) {
                break;
            }
            return Err(cut_short("it ends inside an MP3 frame"));
        }
        first_junk = first_junk.or(after_junk.then_some(offset));
        table.offer(Point { frame: count * first.frames() - delay, offset: at });
        count += 1;
        channels = channels.max(header.channels);
        least_data = least_data.min(header.len - header.side_info().end);
        offset = at + header.len as u64;
    }
    let ends_in_header =
        (offset + 1..offset + 4).contains(&bytes.end) && input.at(offset, 1)? == [0xff];
    if ends_in_header && !whole && stated.is_none() {
        return Err(cut_short("it ends inside an MP3 frame"));
    }
    // Some encoders count the summary's own packet.
    let missing = stated
        .map(|stated| stated - count)
        .filter(|&missing| missing > 1 || (missing == 1 && delay > 0));
    match (missing, first_junk) {
        (Some(missing), None) => {
            return Err(cut_short(format_args!(
                "it holds {count} of its {} MP3 frames",
                count + missing
            )));
        }
        (_, Some(at)) if stated.is_none_or(|stated| count < stated) => {
            return Err(invalid(format!("the MP3 data is damaged at byte {at}")));
        }
        _ => {}
    }

    // Where files were joined, the first one's padding says nothing about the end.
    let padding = if stated == Some(count) { padding } else { 0 };
    let frames = (count * first.frames() - delay - padding).max(0) as u64;
    // A packet's output depends on the two before it, and theirs on the bit reservoir.
    let lead = (reservoir_len(&first).div_ceil(least_data.max(1)) as i64 + 3) * first.frames();
    let spec = Spec { sample_rate: first.sample_rate, channels, frames, loop_points: None };
    Ok(Some(Track { spec, layout: Arc::new(Mp3 { first, channels, end: bytes.end, lead, table }) }))
}

/// How far back in earlier packets a packet's main data may begin.
fn reservoir_len(header: &Header) -> usize {
    if header.is_mpeg1() { 511 } else { 255 }
}

/// What a Xing, Info or VBRI header says. It fills the first packet, in place of audio.
#[derive(Default)]
struct Summary {
    packets: Option<i64>,
    delay: i64,
    padding: i64,
}

impl Summary {
    fn parse(packet: &[u8], header: &Header) -> Option<Self> {
        let number =
            |at: usize| Some(i64::from(u32::from_be_bytes(*packet.get(at..)?.first_chunk()?)));
        let says = |at: usize, names: &[&[u8]]| {
            packet.get(at..at + 4).is_some_and(|id| names.contains(&id))
        };
        if says(36, &[b"VBRI"]) {
            return Some(Self { packets: number(50), ..Self::default() });
        }
        // Encoders differ on whether a checksum moves it.
        let places = [header.side_info().end, 4 + header.side_info().len()];
        let start = places.into_iter().find(|&at| says(at, &[b"Xing", b"Info"]))?;
        let flags = number(start + 4)?;
        let packets = number(start + 8).filter(|&count| flags & 1 != 0 && count > 0);
        let fields = [4, 4, 100, 4].iter().enumerate().filter(|(bit, _)| flags >> bit & 1 != 0);
        let encoder = start + 8 + fields.map(|(_, len)| len).sum::<usize>();
        Some(match number(encoder + 20).filter(|_| says(encoder, &[b"LAME", b"Lavf", b"Lavc"])) {
            Some(gaps) => Self {
                packets,
                delay: (gaps >> 12 & 0xfff) + DECODER_DELAY,
                padding: ((gaps & 0xfff) - DECODER_DELAY).max(0),
            },
            None => Self { packets, ..Self::default() },
        })
    }
}

struct Mp3 {
    first: Header,
    channels: u16,
    end: u64,
    /// How many frames early decoding must start to be exact.
    lead: i64,
    table: SeekTable,
}

impl Layout for Mp3 {
    fn blocks(self: Arc<Self>) -> Result<Box<dyn Blocks>> {
        let next = self.table.before(i64::MIN);
        Ok(Box::new(Reader { mp3: self, next, decoder: None, reservoir: 0, bad_packets: 0 }))
    }

    fn size(&self) -> usize {
        self.table.size()
    }
}

struct Reader {
    mp3: Arc<Mp3>,
    next: Point,
    /// With its channel count: it takes only one, and joined files may change theirs.
    decoder: Option<(MpaDecoder, u16)>,
    /// The bytes of earlier main data that the decoder has seen.
    reservoir: usize,
    /// Rises with each packet that fails to decode, and falls slowly with the good ones.
    bad_packets: u32,
}

impl Reader {
    /// Gives false for a packet that does not decode.
    fn decode(&mut self, header: &Header, bytes: &[u8], samples: &mut Vec<i16>) -> Result<bool> {
        let decoder = match &mut self.decoder {
            Some((decoder, channels)) if *channels == header.channels => decoder,
            slot => {
                self.reservoir = 0;
                let mut parameters = AudioCodecParameters::new();
                let decoder =
                    MpaDecoder::try_new(parameters.for_codec(CODEC_ID_MP3), &Default::default());
                &mut slot.insert((decoder.map_err(invalid)?, header.channels)).0
            }
        };

        // After a seek, the first packets begin in data that was never read. Blanking their side
        // information makes them silence that still fills the reservoir, and logs no warning.
        let side_info = header.side_info();
        let shift = if header.is_mpeg1() { 7 } else { 8 };
        let begins =
            u16::from_be_bytes([bytes[side_info.start], bytes[side_info.start + 1]]) >> shift;
        let mut blanked = [0; 1441];
        let mut data = bytes;
        if usize::from(begins) > self.reservoir {
            blanked[..side_info.start].copy_from_slice(&bytes[..side_info.start]);
            blanked[side_info.start..][..2]
                .copy_from_slice(&((self.reservoir as u16) << shift).to_be_bytes());
            blanked[side_info.end..bytes.len()].copy_from_slice(&bytes[side_info.end..]);
            data = &blanked[..bytes.len()];
        }
        self.reservoir = (self.reservoir + bytes.len() - side_info.end).min(reservoir_len(header));

        let packet = PacketRef::new(0, Default::default(), Default::default(), data);
        let Ok(GenericAudioBufferRef::F32(planes)) = decoder.decode_ref(&packet) else {
            return Ok(false);
        };
        let plane = |channel| planes.plane(channel).or(planes.plane(0)).unwrap_or_default();
        sample::interleave(self.mp3.channels.into(), plane, samples);
        Ok(true)
    }
}

impl Blocks for Reader {
    fn next(&mut self, input: &mut Input, samples: &mut Vec<i16>) -> Result<i64> {
        let Point { frame, offset } = self.next;
        let found = packets::next(input, offset, self.mp3.end, &self.mp3.first)?;
        let (at, header, _) = found.ok_or_else(|| cut_short("its audio ends early"))?;
        if self.decode(&header, input.exact(at, header.len, "an MP3 frame")?, samples)? {
            self.bad_packets = self.bad_packets.saturating_sub(1);
        } else {
            // Ordinary files have the odd bad packet, which players skip. Many mean damage.
            self.bad_packets += 16;
            if self.bad_packets > 48 {
                return Err(invalid(format!("the MP3 data is damaged at byte {at}")));
            }
            self.decoder = None;
            samples.clear();
            samples.resize(header.frames() as usize * usize::from(self.mp3.channels), 0);
        }
        self.next = Point { frame: frame + header.frames(), offset: at + header.len as u64 };
        Ok(frame)
    }

    fn seek(&mut self, frame: u64) {
        self.next = self.mp3.table.before(frame as i64 - self.mp3.lead);
        (self.decoder, self.bad_packets) = (None, 0);
    }
}
