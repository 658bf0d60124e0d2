//! Splits a playthrough, recorded or live, into steps: the assets that are asked for together.

use sutler_vfs::hash::HashMap;

/// A longer pause between two requests begins a step.
const PAUSE_MILLIS: u64 = 200;
/// So that a steady stream of requests has steps too.
const MAX_STEP_MILLIS: u64 = 2000;

#[derive(Default)]
pub(crate) struct Splitter {
    /// When the step began, and its last request. `None` after a release, which ends a step.
    step: Option<(u64, u64)>,
}

impl Splitter {
    /// Returns whether this request begins a step.
    pub(crate) fn request(&mut self, millis: u64) -> bool {
        let goes_on = |&(began, last): &(u64, u64)| {
            millis.saturating_sub(last) <= PAUSE_MILLIS
                && millis.saturating_sub(began) <= MAX_STEP_MILLIS
        };
        let began = self.step.filter(goes_on).map(|(began, _)| began);
        self.step = Some((began.unwrap_or(millis), millis));
        began.is_none()
    }

    pub(crate) fn release(&mut self) {
        self.step = None;
    }
}

/// Tells the steps that move a playthrough on from those that repeat what is recent, such as a
/// retry or the sound of a jump. Only the first sort says where the player is.
#[derive(Default)]
pub(super) struct RepeatFilter {
    /// An asset is recent until this many new bytes have been asked for since.
    window: u64,
    new_bytes: u64,
    /// For each asset, `new_bytes` at its last step.
    requested_at: HashMap<u32, u64>,
}

impl RepeatFilter {
    pub(super) fn new(window: u64) -> Self {
        Self { window, ..Self::default() }
    }

    pub(super) fn is_new(&self, asset: u32) -> bool {
        self.requested_at.get(&asset).is_none_or(|then| self.new_bytes - then > self.window)
    }

    /// Takes a whole step, and returns whether any of it was new.
    pub(super) fn pass(&mut self, step: &[u32], bytes: impl Fn(u32) -> u64) -> bool {
        let new = step
            .iter()
            .filter(|&&asset| self.is_new(asset))
            .map(|&asset| bytes(asset).max(1))
            .sum();
        self.new_bytes = self.new_bytes.saturating_add(new);
        self.requested_at.extend(step.iter().map(|&asset| (asset, self.new_bytes)));
        new > 0
    }
}
