//! What one pass over a file learns: its format, found from content, and its exact length.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::decoder::Blocks;
use super::input::Input;
use super::{Result, cut_short, invalid, unsupported};

/// What a `Sound` and a `Music` both know about themselves.
#[derive(Clone, Debug)]
pub(super) struct Spec {
    pub(super) sample_rate: u32,
    pub(super) channels: u16,
    pub(super) frames: u64,
    pub(super) loop_points: Option<Range<u64>>,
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
    pub(super) fn describe(&self, facts: &mut crate::Facts) {
        facts.add("sample_rate", u64::from(self.sample_rate));
        facts.add("channels", u64::from(self.channels));
        facts.add("frames", self.frames);
        facts.add("seconds", self.duration().as_secs_f64());
        if let Some(points) = &self.loop_points {
            facts.add("loop_start", points.start);
            facts.add("loop_end", points.end);
        }
    }
}

impl Track {
    pub(super) fn scan(input: &mut Input) -> Result<Self> {
        let mut track = scan_format(input)?;
        let spec = &mut track.spec;
        spec.check()?;
        // Editors leave loop points behind when a sound is trimmed; that is no reason to refuse it.
        let points = spec.loop_points.take().map(|range| range.start..range.end.min(spec.frames));
        spec.loop_points = points.filter(|range| !range.is_empty());
        Ok(track)
    }
}

fn scan_format(input: &mut Input) -> Result<Track> {
    if input.size() == 0 {
        return Err(invalid("the file is empty"));
    }
    // Taggers put ID3v2 in front of every format, not only MP3.
    let mut start = 0;
    while let Some(len) = id3v2_len(input.at(start, 10)?) {
        start += len;
        if start >= input.size() {
            return Err(cut_short("no audio follows its ID3 tag"));
        }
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
    crate::kinds::lfs::refuse_pointer(magic)?;
    if let Some(name) = foreign_format(magic) {
        return Err(unsupported(name));
    }
    match magic {
        [b'R', b'I', b'F', b'F', ..] | [b'R', b'F', b'6', b'4', ..] => {
            scan_as!("wav", super::wav::scan(input, start))
        }
        [b'O', b'g', b'g', b'S', ..] => scan_as!("ogg", super::ogg::scan(input, start)),
        [b'f', b'L', b'a', b'C', ..] => scan_as!("flac", super::flac::scan(input, start)),
        #[cfg(not(feature = "mp3"))]
        [0xff, 0xe0..=0xff, ..] => scan_as!("mp3", ()),
        _ => {}
    }
    // MP3 has no signature, so it is tried last.
    #[cfg(feature = "mp3")]
    if let Some(track) = super::mp3::scan(input, start..input.size(), false)? {
        return Ok(track);
    }
    Err(invalid("not a WAV, Ogg Vorbis, MP3 or FLAC file"))
}

/// The whole length of the ID3v2 tag that `bytes` starts with.
pub(super) fn id3v2_len(bytes: &[u8]) -> Option<u64> {
    let [b'I', b'D', b'3', 2..=4, _, flags, size @ ..] = bytes.first_chunk::<10>()? else {
        return None;
    };
    let body = size.iter().fold(0, |len, &byte| len << 7 | u64::from(byte & 0x7f));
    Some(body + if flags & 0x10 == 0 { 10 } else { 20 })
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
