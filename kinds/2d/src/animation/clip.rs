//! Says which frame and which events belong to a time.
//!
//! Playback is a sequence of *steps*, each of which shows one frame. They repeat in a *cycle*: one pass,
//! or for a ping-pong there and back, without the frames at its ends twice.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::Frame;

/// The order in which a clip's frames show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PlayMode {
    /// First to last.
    #[default]
    Forward,
    /// Last to first.
    Reverse,
    /// First to last, and back.
    PingPong,
    /// Last to first, and back.
    PingPongReverse,
}

/// All of an animation's frames.
#[derive(Debug)]
pub(super) struct FrameList {
    pub(super) frames: Vec<Frame>,
    /// The nanoseconds before each frame starts, and last the total.
    starts: Vec<u128>,
}

impl FrameList {
    pub(super) fn new(frames: Vec<Frame>) -> Arc<Self> {
        let mut starts = vec![0];
        for frame in &frames {
            starts.push(starts[starts.len() - 1] + frame.duration.as_nanos());
        }
        Arc::new(Self { frames, starts })
    }
}

/// A clip as a file defines it.
#[derive(Clone, Debug)]
pub(crate) struct ClipSpec {
    pub(crate) name: String,
    /// Never empty.
    pub(crate) range: Range<usize>,
    pub(crate) mode: PlayMode,
    /// `None` loops. Never zero.
    pub(crate) passes: Option<u32>,
}

/// A named run of an [`Animation`](super::Animation)'s frames. Times count from its start.
#[derive(Clone, Debug)]
pub struct Clip {
    pub(super) spec: ClipSpec,
    pub(super) frame_list: Arc<FrameList>,
}

impl Clip {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// Which of the animation's [frames](super::Animation::frames) it has.
    pub fn range(&self) -> Range<usize> {
        self.spec.range.clone()
    }

    /// The order of its frames.
    pub fn mode(&self) -> PlayMode {
        self.spec.mode
    }

    /// How long it plays, unless it loops.
    pub fn duration(&self) -> Option<Duration> {
        let nanos = self.start_of(self.steps()?);
        Some(Duration::from_nanos_u128(nanos.min(Duration::MAX.as_nanos())))
    }

    /// The frame that shows at a time. Once the clip has ended, its last one stays.
    pub fn frame_at(&self, time: Duration) -> &Frame {
        &self.frame_list.frames[self.index_at(time)]
    }

    /// The index of that frame among the animation's.
    pub fn index_at(&self, time: Duration) -> usize {
        let step = self.step_at(time.as_nanos());
        self.index_of(self.steps().map_or(step, |steps| step.min(steps - 1)))
    }

    /// The events of the frames that begin in a span of time, such as from the game's last frame to
    /// this one. A span longer than one cycle of the clip gives those of its last cycle.
    pub fn events(&self, span: Range<Duration>) -> impl Iterator<Item = &str> {
        let first_from = |time: Duration| {
            time.as_nanos().checked_sub(1).map_or(0, |before| self.step_at(before) + 1)
        };
        let end = first_from(span.end).min(self.steps().unwrap_or(u128::MAX));
        let steps = first_from(span.start).max(end.saturating_sub(self.cycle() as u128))..end;
        steps.flat_map(|step| {
            self.frame_list.frames[self.index_of(step)].events.iter().map(String::as_str)
        })
    }

    fn is_ping_pong(&self) -> bool {
        matches!(self.spec.mode, PlayMode::PingPong | PlayMode::PingPongReverse)
            && self.spec.range.len() > 1
    }

    fn is_reversed(&self) -> bool {
        matches!(self.spec.mode, PlayMode::Reverse | PlayMode::PingPongReverse)
    }

    /// The steps in a cycle.
    fn cycle(&self) -> usize {
        if self.is_ping_pong() { 2 * self.spec.range.len() - 2 } else { self.spec.range.len() }
    }

    fn steps(&self) -> Option<u128> {
        let (len, shared) = (self.spec.range.len() as u128, u128::from(self.is_ping_pong()));
        self.spec.passes.map(|passes| u128::from(passes) * (len - shared) + shared)
    }

    fn index_of(&self, step: u128) -> usize {
        let step = (step % self.cycle() as u128) as usize;
        let Range { start, end } = self.spec.range;
        let along = if step < end - start { step } else { self.cycle() - step };
        if self.is_reversed() { end - 1 - along } else { start + along }
    }

    /// The nanoseconds that the first `steps` of a cycle take.
    fn time_of(&self, steps: usize) -> u128 {
        let Range { start, end } = self.spec.range;
        let (starts, len) = (&self.frame_list.starts, end - start);
        let outward = |count: usize| match self.is_reversed() {
            true => starts[end] - starts[end - count],
            false => starts[start + count] - starts[start],
        };
        match steps.checked_sub(len) {
            None => outward(steps),
            Some(back) => outward(len) + outward(len - 1) - outward(len - 1 - back),
        }
    }

    fn start_of(&self, step: u128) -> u128 {
        let cycle = self.cycle() as u128;
        step / cycle * self.time_of(self.cycle()) + self.time_of((step % cycle) as usize)
    }

    fn step_at(&self, nanos: u128) -> u128 {
        let cycle_time = self.time_of(self.cycle());
        let (mut low, mut high) = (0, self.cycle());
        while high - low > 1 {
            let middle = low.midpoint(high);
            if self.time_of(middle) <= nanos % cycle_time {
                low = middle;
            } else {
                high = middle;
            }
        }
        nanos / cycle_time * self.cycle() as u128 + low as u128
    }
}
