//! What kira is told to repeat.

use std::ops::Range;

use kira::sound::{EndPosition, PlaybackPosition, Region};

/// The region that was asked for, where the whole stands for the file's loop points.
pub(crate) fn region(
    asked: Option<Region>,
    points: Option<Range<u64>>,
    frames: u64,
) -> Option<Region> {
    // kira never leaves a loop of no frames.
    let asked = asked.filter(|_| frames > 0)?;
    let at = |frame| PlaybackPosition::Samples(frame as usize);
    Some(match points {
        Some(points) if asked == Region::from(..) => {
            Region { start: at(points.start), end: EndPosition::Custom(at(points.end)) }
        }
        _ => asked,
    })
}
