//! Writes packed curves, and snaps values to the grids that they are smallest on.

use std::collections::HashMap;

use super::column::{Predictor, zigzag};
use super::rice::Rice;
use super::{Grid, Run, in_order, stored_keys};
use crate::bits::BitWriter;

/// The keys of one channel.
#[derive(Clone, Copy, Debug)]
pub struct Curve<'a> {
    /// They are finite and in order, and there is at least one.
    pub times: &'a [f32],
    /// As many finite numbers for each time.
    pub values: &'a [f32],
}

/// The nearest value on a grid whose step is the largest power of two that is at most `step`.
/// With a step too small for a float, it is the value itself.
pub fn snap(value: f32, step: f32) -> f32 {
    let step = f32::from_bits(step.to_bits() & f32::INFINITY.to_bits());
    // Adding zero takes the sign off a zero.
    let snapped = (value / step).round() * step + 0.0;
    if snapped.is_finite() { snapped } else { value }
}

/// A unit quaternion near this one whose three smallest numbers are [on a grid](snap).
pub fn snap_rotation(rotation: [f32; 4], step: f32) -> [f32; 4] {
    let size = |&at: &usize| rotation[at].abs().to_bits();
    let omitted = (0..4).max_by_key(size).unwrap_or(3);
    let run = Run { omitted, is_negative: rotation[omitted] < 0.0, len: 1 };
    let mut snapped = rotation.map(|number| snap(number, step));
    snapped[omitted] = run.missing(snapped);
    snapped
}

/// Packs the curves of each clip. There must be under 2³² numbers.
pub fn pack(clips: &[Vec<Curve<'_>>]) -> Vec<u8> {
    let mut writer = Writer::default();
    let (mut all_times, mut all_values) = (Arrays::default(), Arrays::default());
    writer.size(clips.len());
    for curves in clips {
        let earlier = Vec::from_iter(curves.iter().map(|curve| all_times.add(curve.times)));
        let new = curves.iter().zip(&earlier).filter(|(_, earlier)| earlier.is_none());
        let mut clip_times = Vec::from_iter(new.flat_map(|(own, _)| own.times).map(|&t| bits(t)));
        clip_times.sort_unstable();
        clip_times.dedup();
        writer.size(clip_times.len());
        let column = clip_times.iter().enumerate().map(|(index, &time)| (index as f32, time));
        writer.column(&Vec::from_iter(column), Predictor::TRUSTS - 1);
        writer.size(curves.len());
        for (curve, earlier) in curves.iter().zip(earlier) {
            if writer.is_new(earlier) {
                writer.times(curve.times, &clip_times);
            }
            if writer.is_new(all_values.add(curve.values)) {
                writer.values(curve);
            }
        }
    }
    let (mut count, mut out) = (Vec::new(), Vec::new());
    put_number((all_times.numbers + all_values.numbers) as u32, &mut count);
    put_number((count.len() + writer.header.len()) as u32, &mut out);
    [&out[..], &count, &writer.header, writer.bits.bytes()].concat()
}

/// The distinct arrays so far.
#[derive(Default)]
struct Arrays<'a> {
    indices: HashMap<&'a [u32], usize>,
    numbers: usize,
}

impl<'a> Arrays<'a> {
    /// Gives the index of an equal array, if there was one.
    fn add(&mut self, array: &'a [f32]) -> Option<usize> {
        let key = bytemuck::cast_slice(array);
        let earlier = self.indices.get(key).copied();
        if earlier.is_none() {
            self.indices.insert(key, self.indices.len());
            self.numbers += array.len();
        }
        earlier
    }
}

#[derive(Default)]
struct Writer {
    header: Vec<u8>,
    bits: BitWriter,
}

impl Writer {
    fn size(&mut self, size: usize) {
        put_number(size as u32, &mut self.header);
    }

    fn is_new(&mut self, earlier: Option<usize>) -> bool {
        self.size(earlier.map_or(0, |index| index + 1));
        earlier.is_none()
    }

    fn times(&mut self, times: &[f32], clip_times: &[i32]) {
        self.size(times.len());
        let (mut gaps, mut next) = (Rice::new(0), 0u32);
        for &time in times {
            let place = clip_times.partition_point(|&other| other < bits(time)) as u32;
            gaps.put(place.wrapping_sub(next), &mut self.bits);
            next = place + 1;
        }
    }

    fn values(&mut self, &Curve { times, values }: &Curve<'_>) {
        let stride = values.len() / times.len();
        let runs = if stride == 4 { runs_of(values.as_chunks().0) } else { None };
        let runs = runs.unwrap_or_default();
        let places = |column| stored_keys(&runs, times.len(), column).map(move |key| (key, column));
        let value = |(key, column): (usize, usize)| values[key * stride + column];
        let code = grid_code((0..stride).flat_map(places).map(value));
        let number = |value: f32| match Grid::from_code(code) {
            Grid::Bits => bits(value),
            Grid::Steps(step) => (value / step) as i32,
        };
        let column = |column| places(column).map(|at| (times[at.0], number(value(at)))).collect();
        let columns: Vec<Vec<_>> = (0..stride).map(column).collect();
        let cost = |&trust: &u32| {
            let all = columns.iter().flat_map(|column| differences(column, trust));
            all.map(|code| u64::from((u64::from(code) + 1).ilog2())).sum::<u64>()
        };
        let trust = (0..Predictor::TRUSTS).min_by_key(cost).unwrap_or(0);
        for number in [stride, code.into(), trust as usize, runs.len()] {
            self.size(number);
        }
        for (index, run) in runs.iter().enumerate() {
            self.size(run.omitted + 4 * usize::from(run.is_negative));
            if index + 1 < runs.len() {
                self.size(run.len);
            }
        }
        for column in &columns {
            self.column(column, trust);
        }
    }

    fn column(&mut self, keys: &[(f32, i32)], trust: u32) {
        let Some(&(_, first)) = keys.first() else { return };
        put_number(zigzag(first), &mut self.header);
        if keys.iter().all(|&(_, number)| number == first) {
            return self.size(0);
        }
        let codes = Vec::from_iter(differences(keys, trust));
        let start = &codes[..codes.len().min(4)];
        let mean = start.iter().map(|&code| u64::from(code)).sum::<u64>() / start.len() as u64;
        let width = (mean + 1).ilog2();
        put_number(width + 1, &mut self.header);
        let mut rice = Rice::new(width);
        for code in codes {
            rice.put(code, &mut self.bits);
        }
    }
}

/// How far each key after the first is from its prediction.
fn differences(keys: &[(f32, i32)], trust: u32) -> impl Iterator<Item = u32> {
    let (time, first) = keys.first().copied().unwrap_or_default();
    let mut predictor = Predictor::new(trust, time, first);
    keys.iter().skip(1).map(move |&(time, number)| {
        let difference = number.wrapping_sub(predictor.predict(time));
        predictor.advance(time, number);
        zigzag(difference)
    })
}

/// None unless each key has a large number that its others give exactly.
fn runs_of(keys: &[[f32; 4]]) -> Option<Vec<Run>> {
    let mut runs = Vec::<Run>::new();
    for key in keys {
        let choices = (0..4).filter(|&at| key[at].abs() > 0.4);
        let choices = choices.map(|at| Run { omitted: at, is_negative: key[at] < 0.0, len: 1 });
        let exact = choices.filter(|run| run.missing(*key) == key[run.omitted]);
        // The one that is off the grid, if several would do.
        let new = exact.min_by_key(|run| lowest_bit(key[run.omitted]))?;
        match runs.last_mut() {
            Some(last) if Run { len: 1, ..*last } == new => last.len += 1,
            _ => runs.push(new),
        }
    }
    Some(runs)
}

/// The [code](Grid::from_code) of the coarsest grid that holds all of these.
fn grid_code(values: impl Iterator<Item = f32>) -> u8 {
    let (mut code, mut largest) = (127, 0f32);
    for value in values.filter(|value| value.to_bits() != 0) {
        (code, largest) = (code.min(lowest_bit(value)), largest.max(value.abs()));
    }
    match Grid::from_code(code) {
        Grid::Steps(step) if largest / step < (1 << 24) as f32 => code,
        _ => 0,
    }
}

/// The exponent's field in the value of a float's lowest set bit, or 0 if that is not normal.
fn lowest_bit(value: f32) -> u8 {
    let (exponent, zeros) = (value.to_bits() >> 23 & 255, value.to_bits().trailing_zeros().min(23));
    (exponent + zeros).saturating_sub(23) as u8
}

fn bits(value: f32) -> i32 {
    in_order(value.to_bits() as i32)
}

fn put_number(mut number: u32, out: &mut Vec<u8>) {
    while number >= 128 {
        out.push(number as u8 | 128);
        number >>= 7;
    }
    out.push(number as u8);
}
