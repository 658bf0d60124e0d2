//! What the setting `quality` means to the choice of a format and to the encoders.

use crate::PixelFormat;

/// How many points of quality halve the error that is allowed.
const POINTS_TO_HALVE: f64 = 25.0;

/// From 0 to 100.
#[derive(Clone, Copy)]
pub(super) struct Quality(u32);

impl Quality {
    pub(super) const DEFAULT: u32 = 50;
    pub(super) const BEST: u32 = 100;

    pub(super) fn new(points: u32) -> Self {
        Self(points)
    }

    /// The most [visible error](sutler_blocks::Metric::visible_error) that looks right.
    pub(super) fn tolerance(self) -> f32 {
        // In double precision, as systems differ in the last bit of `exp2`.
        ((f64::from(Self::DEFAULT) - f64::from(self.0)) / POINTS_TO_HALVE).exp2() as f32
    }

    /// The squared error that a bit of the download is worth.
    pub(super) fn lambda(self, format: PixelFormat) -> f32 {
        use PixelFormat::*;
        let at_default = match format {
            _ if self.0 == Self::BEST => 0.0,
            // Its blocks have much error already, so `max_loss` is what limits most images.
            Bc1 => 100.0,
            Bc4 | EacR11 | EacRg11 => 5.0,
            Bc5 => 10.0,
            Bc2 | Bc3 | Bc7 => 20.0,
            _ => 30.0,
        };
        at_default * self.tolerance().powi(2)
    }

    /// How many decibels worse than our plain BC1 an image in a desktop's format may be. At the
    /// default it leaves room, within half a decibel, for images that other encoders fit better.
    pub(super) fn max_loss(self) -> f32 {
        0.25 * self.tolerance().powi(2)
    }
}
