//! What the game reports of each streamed asset, and which of those needs have changed.
//!
//! This is all that a frame does for every asset, so it is kept in flat arrays.

use std::collections::VecDeque;

use super::size::{STEPS_PER_DOUBLING, ScreenSize};

/// A report counts for one or two periods. In a fast turn, longer ones would keep the budget for
/// what has already left the view.
const PERIOD_FRAMES: u64 = 3;

/// What the game asks of one asset.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Need {
    pub(super) size: ScreenSize,
    pub(super) pin: Option<u8>,
}

impl Need {
    /// What meets both.
    pub(super) fn union(self, other: Self) -> Self {
        let pin = self.pin.into_iter().chain(other.pin).min();
        Self { size: self.size.max(other.size), pin }
    }
}

/// A need rises at once, and falls only when two periods of frames have both had less.
#[derive(Clone, Copy, Default)]
struct History {
    need: Need,
    last_frame: ScreenSize,
    this_period: ScreenSize,
    last_period: ScreenSize,
    /// Sizes up to this one all mean the same for the asset, so a change among them is no news.
    floor: ScreenSize,
    is_queued: bool,
}

pub(super) struct Reports {
    /// The largest of each since the last sample.
    pixels: Vec<f32>,
    histories: Vec<History>,
    changed: VecDeque<usize>,
    bias_steps: i16,
    frame: u64,
    has_new: bool,
    /// Whether the reports since the last sample leave out assets that are not known yet.
    are_incomplete: bool,
    /// The same for the frame that was sampled last.
    were_incomplete: bool,
}

impl Reports {
    pub(super) fn new() -> Self {
        let (pixels, histories, changed) = Default::default();
        Self {
            pixels,
            histories,
            changed,
            bias_steps: 0,
            frame: 0,
            has_new: false,
            are_incomplete: false,
            were_incomplete: false,
        }
    }

    /// Starts afresh for the asset that has this index from now on.
    pub(super) fn clear(&mut self, index: usize) {
        let len = self.pixels.len().max(index + 1);
        self.pixels.resize(len, 0.0);
        self.histories.resize(len, History::default());
        self.pixels[index] = 0.0;
        let history = &mut self.histories[index];
        *history = History { is_queued: history.is_queued, ..History::default() };
    }

    #[inline]
    pub(super) fn report(&mut self, index: usize, pixels: f32) {
        self.pixels[index] = self.pixels[index].max(pixels);
        self.has_new = true;
    }

    pub(super) fn expect_more(&mut self) {
        (self.has_new, self.are_incomplete) = (true, true);
    }

    pub(super) fn are_complete(&self) -> bool {
        !self.are_incomplete && !self.were_incomplete
    }

    pub(super) fn pin(&mut self, index: usize, level: Option<u32>) {
        let history = &mut self.histories[index];
        let need = Need { pin: level.map(|it| it.try_into().unwrap_or(u8::MAX)), ..history.need };
        history.set(need, index, &mut self.changed);
    }

    pub(super) fn set_bias(&mut self, levels: f32) {
        self.bias_steps = (levels * f32::from(STEPS_PER_DOUBLING)).round() as i16;
    }

    pub(super) fn set_floor(&mut self, index: usize, floor: ScreenSize) {
        self.histories[index].floor = floor;
    }

    pub(super) fn need(&self, index: usize) -> Need {
        self.histories[index].need
    }

    /// Takes in a frame's reports.
    pub(super) fn sample(&mut self) {
        self.frame += 1;
        // Periods end in different frames, so that the needs do not all fall in one.
        let turn = (self.frame % PERIOD_FRAMES) as usize;
        self.take_reports(true, |index, history| {
            if index % PERIOD_FRAMES as usize == turn {
                history.last_period = std::mem::take(&mut history.this_period);
            }
        });
    }

    /// Forgets all but the latest frame's reports, whether or not an update has sampled those.
    pub(super) fn sample_latest(&mut self) {
        self.take_reports(self.has_new, |_, history| {
            (history.this_period, history.last_period) = (ScreenSize::MIN, ScreenSize::MIN);
        });
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    pub(super) fn next_changed(&mut self) -> Option<usize> {
        let index = self.changed.pop_front()?;
        self.histories[index].is_queued = false;
        Some(index)
    }

    fn take_reports(&mut self, is_new_frame: bool, age: impl Fn(usize, &mut History)) {
        self.has_new = false;
        if is_new_frame {
            self.were_incomplete = std::mem::take(&mut self.are_incomplete);
        }
        for (index, (pixels, history)) in
            self.pixels.iter_mut().zip(&mut self.histories).enumerate()
        {
            age(index, history);
            if is_new_frame {
                history.last_frame = ScreenSize::of(std::mem::take(pixels));
            }
            history.this_period = history.this_period.max(history.last_frame);
            let size = history.this_period.max(history.last_period).less(self.bias_steps);
            history.set(Need { size, ..history.need }, index, &mut self.changed);
        }
    }
}

impl History {
    #[inline]
    fn set(&mut self, need: Need, index: usize, changed: &mut VecDeque<usize>) {
        let old = std::mem::replace(&mut self.need, need);
        let is_news = old.pin != need.pin || old.size.max(self.floor) != need.size.max(self.floor);
        if is_news && !self.is_queued {
            self.is_queued = true;
            changed.push_back(index);
        }
    }
}
