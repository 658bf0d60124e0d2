//! Ogg Vorbis: lays the Vorbis streams of a file, its *links*, end to end.
//!
//! Positions come from adding up packet lengths. Granule positions, which muxers often get
//! slightly wrong, only trim a link's two ends, so a seek cannot disagree with playing through.

mod checksum;
mod length;
mod pages;

use std::ops::Range;
use std::sync::Arc;

use sutler_core::{Error, Result};

use self::pages::{Packets, Page};
use super::seek_table::SeekTable;
use super::vorbis::{RecentSetups, Setup, Synthesis};
use super::{comments, cut_short, not_supported};
use crate::track::decoder::BlockReader;
use crate::track::input::Input;
use crate::track::{Spec, Track};

/// The bytes of codebooks that the links of one file may unpack to, one after another: a few
/// thousand ordinary links. Without it, a small file could take minutes to scan.
const MAX_CHAINED_TABLES: usize = 512 << 20;

#[derive(Default)]
struct Ogg {
    links: Vec<Link>,
    /// The first link's. Those of the rare others are parsed when playback reaches them.
    setup: Arc<Setup>,
    /// In packet time: frames as the packets give them, before any trimming.
    table: SeekTable,
}

struct Link {
    /// Its first page.
    offset: u64,
    /// Where it starts in packet time.
    origin: i64,
    /// The part of it that plays, in packet time.
    kept: Range<i64>,
    /// The track's frame at `kept.start`.
    start: i64,
}

pub(super) fn scan(input: &mut Input, start: u64, warnings: &mut Vec<Error>) -> Result<Track> {
    let mut packets = Packets::new(find_vorbis(input, start)?, true);
    let mut offset = packets.page.offset;
    let (mut setup, comments) = read_headers(input, &mut packets)?;
    let (sample_rate, channels) = (setup.sample_rate, setup.channels as u16);
    let loop_points = comments::loop_points(comments.get(7..).unwrap_or_default(), sample_rate);

    let mut ogg = Ogg { links: Vec::new(), setup: setup.clone(), table: SeekTable::default() };
    let (mut time, mut frames, mut tables) = (0, 0, 0);
    let mut first_warning = None;
    loop {
        let origin = time;
        let (kept, warning) =
            length::measure(input, &mut packets, &setup, &mut time, &mut ogg.table)?;
        // A chain can repeat one defect a thousand times.
        first_warning = first_warning.or(warning);
        ogg.links.push(Link { offset, origin, kept: kept.clone(), start: frames });
        frames += kept.end - kept.start;

        let Some(next) = find_next_link(input, packets.end)? else { break };
        packets = Packets::new(find_vorbis(input, next)?, true);
        offset = packets.page.offset;
        setup = read_headers(input, &mut packets)?.0;
        if (setup.sample_rate, setup.channels) != (sample_rate, channels.into()) {
            return Err(not_supported("a chained Ogg that changes its sample rate or channels"));
        }
        tables += setup.memory_size();
        if tables > MAX_CHAINED_TABLES {
            return Err(not_supported(format_args!("a chain of {} Ogg streams", ogg.links.len())));
        }
    }
    warnings.extend(first_warning);
    let spec = Spec { loop_points, ..Spec::new(sample_rate, channels, frames as u64) };
    let size = ogg.setup.memory_size() + ogg.table.memory_size() + size_of_val(&*ogg.links);
    let ogg = Arc::new(ogg);
    Ok(Track::new(spec, size, move || {
        let synthesis = Synthesis::new(ogg.setup.clone());
        Ok(Box::new(Reader { ogg: ogg.clone(), synthesis, ..Reader::default() }))
    }))
}

/// The first page of the first Vorbis stream among those that begin at `offset`.
fn find_vorbis(input: &mut Input, mut offset: u64) -> Result<Page> {
    const CODECS: &[(&[u8], &str)] = &[
        (b"OpusHead", "Opus"),
        (b"\x7fFLAC", "FLAC in an Ogg file"),
        (b"Speex", "Speex"),
        (b"\x80theora", "Theora video without Vorbis audio"),
    ];
    let mut other = None;
    while let Some(page) = Page::read(input, offset, true)?.filter(Page::begins_stream) {
        let magic = input.at(page.body, 8)?;
        if magic.starts_with(b"\x01vorbis") {
            return Ok(page);
        }
        other = CODECS.iter().find(|codec| magic.starts_with(codec.0)).or(other);
        offset = page.end;
    }
    Err(other.map_or_else(
        || Error::invalid("no Vorbis stream begins in this Ogg file"),
        |codec| not_supported(codec.1),
    ))
}

/// Looks past the tags or junk that may follow a link.
fn find_next_link(input: &mut Input, offset: u64) -> Result<Option<u64>> {
    match Page::find(input, offset, true)? {
        Some(page) if !page.begins_stream() => {
            Err(Error::invalid(format!("the Ogg data is damaged before byte {}", page.offset)))
        }
        page => Ok(page.map(|page| page.offset)),
    }
}

/// Returns the setup and the comment packet.
fn read_headers(input: &mut Input, packets: &mut Packets) -> Result<(Arc<Setup>, Vec<u8>)> {
    static SETUPS: RecentSetups = RecentSetups::new();
    let mut headers: [Vec<u8>; 3] = Default::default();
    for header in &mut headers {
        packets.next(input, header)?.ok_or_else(|| cut_short("a Vorbis header is missing"))?;
    }
    let [identification, comments, setup] = headers;
    Ok((SETUPS.get_or_parse([identification, setup])?, comments))
}

#[derive(Default)]
struct Reader {
    ogg: Arc<Ogg>,
    link: usize,
    synthesis: Synthesis,
    /// The link whose setup `synthesis` has.
    synthesis_link: usize,
    /// `None` until the link is entered: at the page `resume`, or else at its start.
    packets: Option<Packets>,
    resume: Option<u64>,
    /// The packet time of the next frame.
    time: i64,
    packet: Vec<u8>,
}

impl Reader {
    fn enter_link(&mut self, input: &mut Input) -> Result<Packets> {
        // Bytes in memory cannot have changed since the scan checked them.
        let verify = matches!(input, Input::Streamed(_));
        let packets_at = |input: &mut Input, offset| match Page::read(input, offset, verify)? {
            Some(page) => Ok(Packets::new(page, verify)),
            None => Err(Error::invalid(format!("the Ogg page at byte {offset} is damaged"))),
        };
        let link =
            self.ogg.links.get(self.link).ok_or_else(|| cut_short("its audio ends early"))?;
        if self.synthesis_link != self.link {
            let mut headers = packets_at(input, link.offset)?;
            let setup = read_headers(input, &mut headers)?.0;
            (self.synthesis, self.synthesis_link) = (Synthesis::new(setup), self.link);
        }
        self.synthesis.reset();
        // Header packets are not audio, so the synthesis passes over them.
        packets_at(input, self.resume.unwrap_or(link.offset))
    }
}

impl BlockReader for Reader {
    fn next(&mut self, input: &mut Input, samples: &mut Vec<i16>) -> Result<i64> {
        let packets = match &mut self.packets {
            Some(packets) => packets,
            None => {
                let packets = self.enter_link(input)?;
                self.packets.insert(packets)
            }
        };
        packets
            .next(input, &mut self.packet)?
            .ok_or_else(|| Error::invalid("the Ogg data is damaged"))?;
        self.synthesis.decode(&self.packet, samples);

        let Link { kept, start, .. } = &self.ogg.links[self.link];
        let channels = self.ogg.setup.channels;
        let block = self.time..self.time + (samples.len() / channels) as i64;
        let before =
            |time: i64| (time.clamp(block.start, block.end) - block.start) as usize * channels;
        samples.truncate(before(kept.end));
        samples.drain(..before(kept.start));
        self.time = block.end;
        if let Some(next) = self.ogg.links.get(self.link + 1).filter(|_| block.end >= kept.end) {
            (self.link, self.time, self.packets, self.resume) =
                (self.link + 1, next.origin, None, None);
        }
        Ok(start + block.start.clamp(kept.start, kept.end) - kept.start)
    }

    fn seek(&mut self, frame: u64) {
        let frame = frame as i64;
        self.link = self.ogg.links.partition_point(|link| link.start <= frame) - 1;
        let link = &self.ogg.links[self.link];
        let time = frame - link.start + link.kept.start;
        let point = Some(self.ogg.table.before(time))
            .filter(|point| point.offset > link.offset && point.frame <= time);
        self.time = point.map_or(link.origin, |point| point.frame);
        (self.packets, self.resume) = (None, point.map(|point| point.offset));
    }
}
