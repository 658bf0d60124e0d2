//! A `sampler`: how some numbers change with time.

use sutler_core::Result;

use super::sources::{Source, input, needed_input, source, words};
use super::{Reader, Tag};
use crate::scene::Interpolation::{self, Cubic, Linear, Step};

/// How finely a Bézier curve is followed by straight keys.
const KEYS_PER_SECOND: f32 = 30.0;
/// A rotation is keyed at least this often, as a quaternion cannot say that it goes all the way round.
const DEGREES_PER_KEY: f32 = 45.0;
const MAX_KEYS_PER_SPAN: f32 = 256.0;

pub(super) struct Curve {
    times: Vec<f32>,
    values: Source,
    /// How many numbers a key has.
    width: usize,
    /// From each key to the next. A cubic one is a Bézier curve.
    spans: Vec<Interpolation>,
    /// Control points before and after each key: a time and a value for each number.
    tangents: Option<[Source; 2]>,
}

/// None for one with no keys.
pub(super) fn curve<'a>(reader: &mut Reader<'a>, sampler: Tag<'a>) -> Result<Option<Curve>> {
    let times = source(reader, needed_input(sampler, "INPUT")?)?;
    reader.builder.spend(times.count, 8)?;
    let times: Vec<_> = (0..times.count).map(|key| times.row(key)[0]).collect();
    let values = source(reader, needed_input(sampler, "OUTPUT")?)?;
    let Some(width) = values.numbers().len().checked_div(times.len()) else { return Ok(None) };
    if width == 0 || !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
        return Err(sampler.error("an animation has too few values, or its times go back"));
    }
    let mut tangents = Vec::new();
    for tag in ["IN_TANGENT", "OUT_TANGENT"].iter().filter_map(|semantic| input(sampler, semantic))
    {
        let points = source(reader, tag)?;
        if points.numbers().len() >= times.len() * width * 2 {
            tangents.push(points);
        }
    }
    let tangents = <[Source; 2]>::try_from(tangents).ok();
    let words =
        input(sampler, "INTERPOLATION").map_or(Ok(Vec::new()), |input| words(reader, input))?;
    let span = |key: usize| match words.get(key).or(words.last()) {
        Some(word) if word.eq_ignore_ascii_case("STEP") => Step,
        Some(word) if word.eq_ignore_ascii_case("BEZIER") && tangents.is_some() => Cubic,
        _ => Linear,
    };
    Ok(Some(Curve { spans: (0..times.len()).map(span).collect(), times, values, width, tangents }))
}

impl Curve {
    fn value(&self, key: usize, number: usize) -> f32 {
        self.values.numbers()[key * self.width + number]
    }

    /// The times at which straight keys follow it. `angle` is the number that is one, if any is.
    pub(super) fn key_times(&self, angle: Option<usize>) -> impl Iterator<Item = f32> {
        let between = self.times.windows(2).enumerate().flat_map(move |(key, ends)| {
            let (start, len) = (ends[0], ends[1] - ends[0]);
            let angle = angle.filter(|&angle| angle < self.width);
            let turn = angle
                .map_or(0.0, |angle| (self.value(key + 1, angle) - self.value(key, angle)).abs());
            let pieces = match self.spans[key] {
                Step => 1.0,
                Linear => turn / DEGREES_PER_KEY,
                Cubic => (turn / DEGREES_PER_KEY).max(len * KEYS_PER_SECOND),
            };
            let pieces = pieces.ceil().clamp(1.0, MAX_KEYS_PER_SPAN) as usize;
            let last_moment = (self.spans[key] == Step).then(|| ends[1].next_down().max(start));
            (1..pieces)
                .map(move |piece| start + len * piece as f32 / pieces as f32)
                .chain(last_moment)
        });
        self.times.iter().copied().chain(between)
    }

    /// Writes its numbers at a time into `out`, as far as that has room.
    pub(super) fn sample(&self, time: f32, out: &mut [f32]) {
        let next = self.times.partition_point(|&key| key <= time);
        let (from, to) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let (start, end) = (self.times[from], self.times[to]);
        for (number, out) in out.iter_mut().enumerate().take(self.width) {
            let (first, last) = (self.value(from, number), self.value(to, number));
            *out = match (self.spans[from], &self.tangents) {
                _ if from == to || time == start => first,
                (Step, _) => first,
                (Cubic, Some([before, after])) => {
                    let point = |source: &Source, key: usize| {
                        source.numbers().as_chunks::<2>().0[key * self.width + number]
                    };
                    let ([time_out, value_out], [time_in, value_in]) =
                        (point(after, from), point(before, to));
                    // The time is a curve too, so the parameter at this time is found by bisection.
                    let t = (2..20).fold(0.5, |t, halving| {
                        let is_early = bezier([start, time_out, time_in, end], t) < time;
                        t + 0.5f32.powi(halving) * if is_early { 1.0 } else { -1.0 }
                    });
                    bezier([first, value_out, value_in, last], t)
                }
                _ => first + (last - first) * (time - start) / (end - start),
            };
        }
    }
}

fn bezier([a, b, c, d]: [f32; 4], t: f32) -> f32 {
    let s = 1.0 - t;
    s * s * (s * a + 3.0 * t * b) + t * t * (3.0 * s * c + t * d)
}
