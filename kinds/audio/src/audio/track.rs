//! What one pass over a file learns: its format, found from content, and its exact length.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::decoder::Blocks;
use super::input::Input;
use super::{Result, cut_short, invalid, tags, unsupported};
use sutler_core::{Context, Error};

/// What a `Sound` and a `Music` both know about themselves.
#[derive(Clone, Debug)]
pub(super) struct Spec {
    pub(super) sample_rate: u32,
    pub(super) channels: u16,
    pub(super) frames: u64,
    pub(super) loop_points: Option<Range<u64>>,
    /// The speakers that the file names, as the bits of a WAV's channel mask, or else 0.
    pub(super) stated_mask: u32,
}

#[derive(Clone)]
pub(super) struct Track {
    pub(super) spec: Spec,
    pub(super) layout: Arc<dyn Layout>,
}

/// Where a format keeps its audio in one file.
pub(super) trait Layout: Send + Sync {
    /// A reader at the first frame.
    fn blocks(self: Arc<Self>) -> Result<Box<dyn Blocks>>;

    /// The bytes of tables held.
    fn size(&self) -> usize;

    /// The bytes of the file that already are its samples, as little-endian `i16`.
    fn verbatim(&self) -> Option<Range<u64>> {
        None
    }
}

impl Spec {
    pub(super) fn new(sample_rate: u32, channels: u16, frames: u64) -> Self {
        Self { sample_rate, channels, frames, loop_points: None, stated_mask: 0 }
    }

    pub(super) fn channel_mask(&self) -> u32 {
        /// The layouts that FLAC and Vorbis define for one to eight channels.
        const USUAL: [u32; 8] = [0x4, 0x3, 0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f];
        const KNOWN_SPEAKERS: u32 = (1 << 18) - 1;
        match self.stated_mask & KNOWN_SPEAKERS {
            stated if stated.count_ones() == u32::from(self.channels) => stated,
            _ => USUAL[usize::from(self.channels).min(USUAL.len()) - 1],
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        match (self.sample_rate, self.channels) {
            (0, _) => Err(invalid("the sample rate is 0")),
            (_, 0) => Err(invalid("there are no channels")),
            _ => Ok(()),
        }
    }

    pub(super) fn check_loop(&self, range: &Range<u64>) -> Result<()> {
        if range.is_empty() || range.end > self.frames {
            return Err(invalid(format!("cannot loop over {range:?} of {} frames", self.frames)));
        }
        Ok(())
    }

    pub(super) fn duration(&self) -> Duration {
        let rate = u64::from(self.sample_rate);
        Duration::new(self.frames / rate, (self.frames % rate * 1_000_000_000 / rate) as u32)
    }

    #[cfg(feature = "inspect")]
    pub(super) fn describe(&self, facts: &mut sutler_core::Facts) {
        facts.add("sample_rate", u64::from(self.sample_rate));
        facts.add("channels", u64::from(self.channels));
        if self.channels > 2 {
            facts.add("channel_mask", format!("{:#x}", self.channel_mask()));
        }
        facts.add("frames", self.frames);
        facts.add("seconds", self.duration().as_secs_f64());
        if let Some(points) = &self.loop_points {
            facts.add("loop_start", points.start);
            facts.add("loop_end", points.end);
        }
    }
}

impl Track {
    pub(super) fn scan(input: &mut Input, context: &mut Context<'_>) -> Result<Self> {
        let mut findings = Vec::new();
        let mut track = scan_format(input, &mut findings)?;
        let spec = &mut track.spec;
        spec.check()?;
        // Editors leave loop points behind when a sound is trimmed; that is no reason to refuse it.
        let points = spec.loop_points.take().map(|range| range.start..range.end.min(spec.frames));
        spec.loop_points = points.filter(|range| !range.is_empty());
        for finding in findings {
            context.warn(finding);
        }
        Ok(track)
    }
}

fn scan_format(input: &mut Input, findings: &mut Vec<Error>) -> Result<Track> {
    if input.size() == 0 {
        return Err(invalid("the file is empty"));
    }
    let is_tagged = tags::id3v2_len(input.at(0, tags::HEADER_LEN)?).is_some();
    let start = if is_tagged { tags::skip(input, 0)? } else { 0 };
    if start >= input.size() {
        return Err(cut_short("no audio follows its ID3 tag"));
    }

    macro_rules! scan_as {
        ($feature:literal, $scan:expr) => {{
            #[cfg(feature = $feature)]
            return $scan;
            #[cfg(not(feature = $feature))]
            return Err(unsupported(concat!("without the `", $feature, "` feature, this format")));
        }};
    }
    let magic = input.at(start, 32)?;
    sutler_core::refuse_lfs_pointer(magic)?;
    if let Some(name) = foreign_format(magic) {
        return Err(unsupported(name));
    }
    match magic {
        [b'R', b'I', b'F', b'F', ..]
        | [b'R', b'F', b'6', b'4', ..]
        | [b'B', b'W', b'6', b'4', ..] => {
            scan_as!("wav", super::wav::scan(input, start, findings))
        }
        [b'O', b'g', b'g', b'S', ..] => scan_as!("ogg", super::ogg::scan(input, start, findings)),
        [b'f', b'L', b'a', b'C', ..] => scan_as!("flac", super::flac::scan(input, start, findings)),
        #[cfg(not(feature = "mp3"))]
        [0xff, 0xe0..=0xff, ..] => scan_as!("mp3", ()),
        _ => {}
    }
    // MP3 has no signature, so it is tried last.
    #[cfg(feature = "mp3")]
    if let Some(track) = super::mp3::scan(input, start..input.size(), false, findings)? {
        return Ok(track);
    }
    Err(invalid("not a WAV, Ogg Vorbis, MP3 or FLAC file"))
}

fn foreign_format(magic: &[u8]) -> Option<&'static str> {
    const SIGNATURES: &[(usize, &[u8], &str)] = &[
        (0, b"RIFX", "big-endian WAV (RIFX)"),
        (0, b"riff", "Wave64"),
        (8, b"AIF", "AIFF"),
        (8, b"XWMA", "xWMA"),
        (4, b"ftyp", "MP4 (AAC or ALAC)"),
        (0, b"\xff\xf1", "AAC"),
        (0, b"\xff\xf9", "AAC"),
        (0, b"\x1a\x45\xdf\xa3", "Matroska or WebM"),
        (0, b"\x30\x26\xb2\x75", "Windows Media Audio"),
        (0, b"caff", "Core Audio Format"),
        (0, b".snd", "Sun AU"),
        (0, b"wvpk", "WavPack"),
        (0, b"qoaf", "QOA"),
        (0, b"MThd", "MIDI"),
        (0, b"IMPM", "tracker music (IT)"),
        (0, b"Extended Module", "tracker music (XM)"),
    ];
    let found = |at: usize, signature| magic.get(at..).is_some_and(|m| m.starts_with(signature));
    SIGNATURES.iter().find(|(at, signature, _)| found(*at, signature)).map(|entry| entry.2)
}
