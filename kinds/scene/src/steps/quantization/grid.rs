//! Evenly spaced values through the origin, which positions and texture coordinates are rounded to.

use sutler_meshes::vertex::Scaling;

use super::rounding::Encoding;

/// The steps that a `Unorm16` spans.
const STEPS: f64 = u16::MAX as f64;

#[derive(Clone, Copy)]
pub(super) struct Grid {
    step: f64,
}

impl Grid {
    /// The coarsest that moves no number by more than `error`. Its step is a power of two, so that
    /// its values are exact floats, and whole numbers and their halves and quarters do not move.
    pub(super) fn within(error: f32) -> Option<Self> {
        let exponent_mask = f32::INFINITY.to_bits();
        let step = f32::from_bits((2.0 * error).to_bits() & exponent_mask);
        (1e-20..1e20).contains(&step).then_some(Self { step: step.into() })
    }

    /// The one that numbers are on already, if they came from one of glTF's types of whole number.
    pub(super) fn of_source<'a>(numbers: impl Iterator<Item = &'a f32>) -> Option<Self> {
        let mut grids =
            Vec::from([1.0, 127.0, 255.0, 32_767.0, STEPS].map(|one| Self { step: 1.0 / one }));
        for &number in numbers {
            grids.retain(|grid| (grid.snap(number) - number).abs() <= number.abs() * f32::EPSILON);
        }
        grids.first().copied()
    }

    /// The most that it moves a number.
    pub(super) fn error(self) -> f32 {
        (self.step / 2.0) as f32
    }

    /// The nearest of its values. That is never -0, which would not weld with 0.
    pub(super) fn snap(self, number: f32) -> f32 {
        ((f64::from(number) / self.step).round() * self.step) as f32 + 0.0
    }

    /// The ways to store its values between the corners of a box, from the narrowest.
    pub(super) fn encodings(self, [min, max]: [[f32; 4]; 2]) -> Vec<Encoding> {
        let starts: [_; 4] = std::array::from_fn(|axis| self.start(min[axis], max[axis]));
        let narrow = starts.iter().all(Option::is_some).then(|| Scaling {
            scale: [(self.step * STEPS) as f32; 4],
            bias: starts.map(|start| (start.unwrap_or(0.0) * self.step) as f32),
        });
        narrow.into_iter().map(Some).chain([None]).map(|own| Encoding::OnGrid(self, own)).collect()
    }

    /// The step at which a `Unorm16` that holds a range starts. Round ones come first, as geometries
    /// with the same start pack better together.
    fn start(self, min: f32, max: f32) -> Option<f64> {
        let [first, last] = [min, max].map(|end| (f64::from(end) / self.step).round());
        let starts = [-32_768.0, (first / 16_384.0).floor() * 16_384.0, first];
        starts.into_iter().find(|&start| start <= first && last - start <= STEPS)
    }
}
