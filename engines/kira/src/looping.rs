//! What kira is told to repeat.

use std::ops::Range;

use kira::sound::{EndPosition, PlaybackPosition, Region};

/// Clips a loop region to the file, which a save can shorten. `..` stands for the file's loop points.
/// An empty region becomes no loop, because kira would never leave it.
pub(crate) fn region(
    asked: Option<Region>,
    points: Option<Range<u64>>,
    frames: u64,
    sample_rate: u32,
) -> Option<Region> {
    let asked = asked?;
    let end = match asked.end {
        EndPosition::EndOfAudio => frames,
        EndPosition::Custom(end) => frame_at(end, sample_rate),
    };
    let points = points.filter(|_| asked == Region::from(..));
    let Range { start, end } = points.unwrap_or(frame_at(asked.start, sample_rate)..end);
    let (end, at) = (end.min(frames), |frame| PlaybackPosition::Samples(frame as usize));
    (start < end).then(|| Region { start: at(start), end: EndPosition::Custom(at(end)) })
}

pub(crate) fn frame_at(position: PlaybackPosition, sample_rate: u32) -> u64 {
    match position {
        PlaybackPosition::Seconds(seconds) => (seconds * f64::from(sample_rate)).round() as u64,
        PlaybackPosition::Samples(frame) => frame as u64,
    }
}
