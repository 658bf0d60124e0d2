//! The keys of a channel, and its value between them.

use glam::{Quat, Vec4};
use sutler_core::{Buffer, Error, Pool, Result};

use crate::scene::Values;

/// What happens between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// The earlier holds.
    Step,
    /// A straight line, or for rotations the shorter arc.
    Linear,
    /// A Hermite spline. Each key has three values: the slope in, its own and the slope out.
    Cubic,
}

/// There is at least one key, their times are in order, and all numbers are finite.
#[derive(Clone, Debug)]
pub(crate) struct Keys {
    pub(crate) interpolation: Interpolation,
    pub(crate) times: Values<f32>,
    pub(crate) values: Values<f32>,
}

/// The keys on each side of a moment.
pub(crate) struct Span<'a> {
    from: &'a [f32],
    to: &'a [f32],
    seconds: f32,
    /// How much of it has passed, from 0 to 1.
    progress: f32,
}

impl Keys {
    /// `width` is the count of numbers in a value, if that is known.
    pub(crate) fn new(
        width: Option<usize>,
        interpolation: Interpolation,
        times: &[f32],
        values: &[f32],
        pool: &Pool,
    ) -> Result<Self> {
        if times.is_empty() || !times.is_sorted() {
            return Err(Error::invalid("an animation has no keys, or their times go back"));
        }
        if !times.iter().chain(values).all(|number| number.is_finite()) {
            return Err(Error::invalid("an animation has a key that is not a finite number"));
        }
        Self::sharing(width, interpolation, Values::new(times, pool)?, Values::new(values, pool)?)
    }

    /// The same with no copy. The caller has checked all but the count of values.
    pub(crate) fn sharing(
        width: Option<usize>,
        interpolation: Interpolation,
        times: Values<f32>,
        values: Values<f32>,
    ) -> Result<Self> {
        let points = times.len() * if interpolation == Interpolation::Cubic { 3 } else { 1 };
        if values.len() != points * width.unwrap_or((values.len() / points).max(1)) {
            let (keys, numbers) = (times.len(), values.len());
            return Err(Error::invalid(format!(
                "an animation has {numbers} numbers for {keys} keys"
            )));
        }
        Ok(Self { interpolation, times, values })
    }

    pub(crate) fn buffers(&self) -> [&Buffer; 2] {
        [self.times.bytes(), self.values.bytes()]
    }

    pub(super) fn end(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    pub(crate) fn width(&self) -> usize {
        let stride = self.values.len() / self.times.len();
        if self.interpolation == Interpolation::Cubic { stride / 3 } else { stride }
    }

    /// A key's own value, without its slopes.
    #[cfg(feature = "cook")]
    pub(crate) fn value(&self, key: usize) -> &[f32] {
        let point = if self.interpolation == Interpolation::Cubic { 3 * key + 1 } else { key };
        &self.values[point * self.width()..][..self.width()]
    }

    pub(super) fn sample(&self, seconds: f32, out: &mut [f32]) {
        self.blend(&self.span(seconds), out);
    }

    pub(super) fn sample_rotation(&self, seconds: f32) -> Quat {
        self.rotation(&self.span(seconds))
    }

    pub(crate) fn rotation(&self, span: &Span<'_>) -> Quat {
        let unit =
            |numbers: &[f32]| Quat::from_vec4(Vec4::from_slice(numbers).normalize_or(Vec4::W));
        if self.interpolation == Interpolation::Linear {
            return unit(span.from).slerp(unit(span.to), span.progress);
        }
        let mut numbers = [0.0; 4];
        self.blend(span, &mut numbers);
        unit(&numbers)
    }

    fn span(&self, seconds: f32) -> Span<'_> {
        let next = self.times.partition_point(|&time| time <= seconds);
        self.span_between([next.saturating_sub(1), next.min(self.times.len() - 1)], seconds)
    }

    /// A moment between two keys, as if there were none between them.
    pub(crate) fn span_between(&self, [from, to]: [usize; 2], seconds: f32) -> Span<'_> {
        let (times, values) = (&*self.times, &*self.values);
        let stride = values.len() / times.len();
        let length = times[to] - times[from];
        Span {
            from: &values[from * stride..],
            to: &values[to * stride..],
            seconds: length,
            progress: if length > 0.0 { (seconds - times[from]) / length } else { 0.0 },
        }
    }

    pub(crate) fn blend(
        &self,
        &Span { from, to, seconds, progress: t }: &Span<'_>,
        out: &mut [f32],
    ) {
        let width = self.width();
        for (at, out) in out.iter_mut().enumerate().take(width) {
            *out = match self.interpolation {
                Interpolation::Step => from[at],
                Interpolation::Linear => from[at] + (to[at] - from[at]) * t,
                Interpolation::Cubic => {
                    let slopes = from[2 * width + at] * (1.0 - t) - to[at] * t;
                    let (start, end) = (from[width + at], to[width + at]);
                    let eased = start + (end - start) * t * t * (3.0 - 2.0 * t);
                    eased + slopes * seconds * t * (1.0 - t)
                }
            };
        }
    }
}
