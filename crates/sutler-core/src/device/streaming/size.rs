//! Sizes on screen in steps, so that a small move of the camera changes few of them.

/// How many steps a size takes to double.
pub(super) const STEPS_PER_DOUBLING: i16 = 8;

/// A step in a float's bits: its exponent and the top three bits of its mantissa count them.
const STEP: u32 = 1 << 20;

/// A size on screen, rounded to a step of a nearly logarithmic scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ScreenSize(u8);

impl ScreenSize {
    /// One pixel or less.
    pub(super) const MIN: Self = Self(0);
    /// About a million pixels or more.
    pub(super) const MAX: Self = Self(20 * STEPS_PER_DOUBLING as u8);

    /// Rounds up, as a need is.
    #[inline]
    pub(super) fn of(pixels: f32) -> Self {
        Self::rounded(pixels, STEP - 1)
    }

    /// Rounds down, so that a level never passes for finer than it is.
    pub(super) fn at_most(pixels: f32) -> Self {
        Self::rounded(pixels, 0)
    }

    #[inline]
    fn rounded(pixels: f32, bias: u32) -> Self {
        let above_one = pixels.max(1.0).to_bits() - 1f32.to_bits();
        Self(((above_one + bias) / STEP).min(Self::MAX.0.into()) as u8)
    }

    pub(super) const fn steps_above(self, other: Self) -> i16 {
        self.0 as i16 - other.0 as i16
    }

    /// The smallest size stands for being out of sight, and so stays as it is.
    #[inline]
    pub(super) fn less(self, steps: i16) -> Self {
        let steps = i16::from(self.0).saturating_sub(steps).clamp(0, Self::MAX.0.into());
        if self == Self::MIN { self } else { Self(steps as u8) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubling_any_size_adds_the_same_steps() {
        for pixels in [1.0, 1.3, 32.0, 300.0, 4096.0] {
            let steps = ScreenSize::of(pixels * 2.0).steps_above(ScreenSize::of(pixels));
            assert_eq!(steps, STEPS_PER_DOUBLING);
        }
        assert!(ScreenSize::of(256.01) > ScreenSize::at_most(256.0));
        assert!(ScreenSize::of(262.0) > ScreenSize::at_most(261.0));
    }

    #[test]
    fn any_float_is_a_size() {
        for pixels in [f32::NAN, f32::NEG_INFINITY, -5.0, 0.0] {
            assert_eq!(ScreenSize::of(pixels), ScreenSize::MIN);
        }
        assert_eq!(ScreenSize::of(f32::INFINITY), ScreenSize::MAX);
    }
}
