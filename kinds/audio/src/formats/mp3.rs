//! MP3: counts the packets, trims the encoder's delay and padding, and feeds symphonia's decoder.

mod packets;
mod scan;
mod vbr_header;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use sutler_core::{Error, Result};
use symphonia_bundle_mp3::MpaDecoder;
use symphonia_core::audio::{Audio, GenericAudioBufferRef};
use symphonia_core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia_core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia_core::packet::PacketRef;

use self::packets::Header;
use self::scan::Scan;
use self::vbr_header::{Trim, VbrHeader};
use super::seek_table::{SeekPoint, SeekTable};
use super::{cut_short, not_supported, sample, warning};
use crate::track::decoder::BlockReader;
use crate::track::input::Input;
use crate::track::{Spec, Track};

/// Returns `None` if these bytes of the file are not MPEG audio. `is_complete` says that a
/// container has shown that none are missing.
pub(super) fn scan(
    input: &mut Input,
    mut bytes: Range<u64>,
    mut is_complete: bool,
    warnings: &mut Vec<Error>,
) -> Result<Option<Track>> {
    // An ID3v1 tag is written last, so it shows that the file is complete.
    if bytes.end - bytes.start > 128 && input.at(bytes.end - 128, 3)? == b"TAG" {
        (bytes.end, is_complete) = (bytes.end - 128, true);
    }
    let (leading, Some((start, first))) = packets::find(input, bytes.clone(), None)? else {
        return match input.at(bytes.start, 4)? {
            [0xff, 0xe2 | 0xe3 | 0xf2 | 0xf3 | 0xfa | 0xfb, 0..16, _] => {
                Err(not_supported("free-format MP3"))
            }
            [0xff, 0xe2 | 0xe3 | 0xf2 | 0xf3 | 0xfa | 0xfb, ..] => {
                Err(Error::invalid("the MP3 data is damaged or cut short"))
            }
            _ => Ok(None),
        };
    };
    if first.layer != 3 {
        return Err(not_supported("MPEG layer II (MP2)"));
    }
    if leading.junk > 0 {
        warnings.push(warning(format!("has junk before its first MP3 frame, at byte {start}")));
    }
    let vbr_header = VbrHeader::parse(input.exact(start, first.len, "an MP3 frame")?, &first);
    let audio_start = start + if vbr_header.is_some() { first.len as u64 } else { 0 };
    let vbr_header = vbr_header.unwrap_or_default();
    let scan = Scan::of(input, audio_start..bytes.end, &first, &vbr_header)?;
    scan.check(&vbr_header, is_complete, warnings)?;

    let held = scan.count * first.frames();
    let trim = match vbr_header.trim {
        Some(trim) if scan.matches_vbr_header => trim,
        // Where a file was trimmed or joined to another, its padding says nothing about the end.
        Some(trim) => Trim { end: 0, ..trim },
        None => vbr_header::itunes_trim(input, held)?.unwrap_or_default(),
    };
    let Scan { table, channels, min_data_len, .. } = scan;
    // A packet's output depends on the two before it, and theirs on the bit reservoir.
    let preroll = (first.reservoir_len().div_ceil(min_data_len.max(1)) as i64 + 3) * first.frames();
    let spec = Spec::new(first.sample_rate, channels, (held - trim.start - trim.end).max(0) as u64);
    let mp3 = Arc::new(Mp3 { first, channels, end: bytes.end, delay: trim.start, preroll, table });
    Ok(Some(Track::new(spec, mp3.table.memory_size(), move || {
        let next = mp3.table.before(i64::MIN);
        Ok(Box::new(Reader { mp3: mp3.clone(), next, decoder: None, reservoir: 0, bad_packets: 0 }))
    })))
}

struct Mp3 {
    first: Header,
    channels: u16,
    end: u64,
    /// The decoded frames that come before the track's first.
    delay: i64,
    /// How many frames early decoding must start to be exact.
    preroll: i64,
    table: SeekTable,
}

struct Reader {
    mp3: Arc<Mp3>,
    next: SeekPoint,
    /// With its channel count: it takes only one, and joined files may change theirs.
    decoder: Option<(MpaDecoder, u16)>,
    /// The bytes of earlier main data that the decoder has seen.
    reservoir: usize,
    /// Rises with each packet that fails to decode, and falls slowly with the good ones.
    bad_packets: u32,
}

impl Reader {
    /// Returns false for a packet that does not decode.
    fn decode(&mut self, header: Header, mut bytes: Cow<[u8]>, out: &mut Vec<i16>) -> Result<bool> {
        let decoder = match &mut self.decoder {
            Some((decoder, channels)) if *channels == header.channels => decoder,
            slot => {
                self.reservoir = 0;
                let mut parameters = AudioCodecParameters::new();
                let decoder =
                    MpaDecoder::try_new(parameters.for_codec(CODEC_ID_MP3), &Default::default());
                &mut slot.insert((decoder.map_err(Error::invalid)?, header.channels)).0
            }
        };

        // After a seek, the first packets begin in data that was never read. Blanking their side
        // information makes them silence that still fills the reservoir, and logs no warning.
        let side_info = header.side_info();
        let shift = if header.is_mpeg1() { 7 } else { 8 };
        if header.data_begins(&bytes) > self.reservoir {
            let blanked = &mut bytes.to_mut()[side_info.clone()];
            blanked.fill(0);
            blanked[..2].copy_from_slice(&((self.reservoir as u16) << shift).to_be_bytes());
        }
        self.reservoir = (self.reservoir + bytes.len() - side_info.end).min(header.reservoir_len());

        let packet = PacketRef::new(0, Default::default(), Default::default(), &bytes);
        let Ok(GenericAudioBufferRef::F32(planes)) = decoder.decode_ref(&packet) else {
            return Ok(false);
        };
        let plane = |channel| planes.plane(channel).or(planes.plane(0)).unwrap_or_default();
        sample::interleave(self.mp3.channels.into(), plane, sample::from_float, out);
        Ok(true)
    }
}

impl BlockReader for Reader {
    fn next(&mut self, input: &mut Input, samples: &mut Vec<i16>) -> Result<i64> {
        let SeekPoint { frame, offset } = self.next;
        let (_, found) = packets::find(input, offset..self.mp3.end, Some(&self.mp3.first))?;
        let (at, header) = found.ok_or_else(|| cut_short("its audio ends early"))?;
        let present = (self.mp3.end - at).min(header.len as u64) as usize;
        let mut bytes = Cow::from(input.exact(at, present, "an MP3 frame")?);
        if present < header.len {
            header.complete(bytes.to_mut());
        }
        if self.decode(header, bytes, samples)? {
            self.bad_packets = self.bad_packets.saturating_sub(1);
        } else {
            // Ordinary files have the odd bad packet, which players skip. Many mean damage.
            self.bad_packets += 16;
            if self.bad_packets > 48 {
                return Err(Error::invalid(format!("the MP3 data is damaged at byte {at}")));
            }
            self.decoder = None;
            samples.clear();
            samples.resize(header.frames() as usize * usize::from(self.mp3.channels), 0);
        }
        self.next = SeekPoint { frame: frame + header.frames(), offset: at + header.len as u64 };
        Ok(frame - self.mp3.delay)
    }

    fn seek(&mut self, frame: u64) {
        self.next = self.mp3.table.before(frame as i64 + self.mp3.delay - self.mp3.preroll);
        (self.decoder, self.bad_packets) = (None, 0);
    }
}
