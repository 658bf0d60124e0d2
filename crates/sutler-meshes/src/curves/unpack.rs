//! Reads packed curves, which may be damaged.

use std::ops::Range;

use super::column::{Predictor, from_zigzag};
use super::rice::Rice;
use super::{Grid, Run, stored_keys};
use crate::bits::BitReader;

/// Where a curve's times and values are among the unpacked numbers. Equal arrays share a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranges {
    /// They are finite and in order, and there is at least one.
    pub times: Range<usize>,
    /// They are finite.
    pub values: Range<usize>,
}

/// What [`pack`](super::pack) gave.
#[derive(Debug)]
pub struct PackedCurves<'a> {
    header: &'a [u8],
    bits: BitReader<'a>,
    count: usize,
}

impl<'a> PackedCurves<'a> {
    /// None if the bytes are cut short.
    pub fn new(mut bytes: &'a [u8]) -> Option<Self> {
        let len = take_number(&mut bytes)? as usize;
        let (mut header, bits) = bytes.split_at_checked(len)?;
        let count = take_number(&mut header)? as usize;
        Some(Self { header, bits: BitReader::new(bits), count })
    }

    /// How many numbers they unpack to.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Fills `out`, which has room for [that many](Self::count), and gives the ranges of each
    /// clip's curves in turn. It is none if they are damaged.
    pub fn unpack(mut self, out: &mut [f32]) -> Option<Vec<Ranges>> {
        let (mut curves, mut all_times, mut all_values) = (Vec::new(), Vec::new(), Vec::new());
        let mut end = 0;
        for _ in 0..self.size()? {
            let clip_times = self.clip_times(out.len() - end)?;
            let start = end;
            for _ in 0..self.size()? {
                let times: Range<usize> = self.array(&mut all_times, &mut end, |own, start| {
                    own.times(&clip_times, &mut out[start..])
                })?;
                let values = self.array(&mut all_values, &mut end, |own, start| {
                    let (earlier, rest) = out.split_at_mut(start);
                    own.values(&earlier[times.clone()], rest)
                })?;
                curves.push(Ranges { times, values });
            }
            // Each of the clip's times is used, which bounds the work by the size of `out`.
            if clip_times.len() > end - start {
                return None;
            }
        }
        self.bits.len_read()?;
        let are_finite = out.iter().fold(true, |all, number| all & number.is_finite());
        (end == out.len() && self.header.is_empty() && are_finite).then_some(curves)
    }

    fn size(&mut self) -> Option<usize> {
        take_number(&mut self.header).map(|number| number as usize)
    }

    /// An earlier array, or one that `read` writes from `end` on and gives the length of.
    fn array(
        &mut self,
        earlier: &mut Vec<Range<usize>>,
        end: &mut usize,
        read: impl FnOnce(&mut Self, usize) -> Option<usize>,
    ) -> Option<Range<usize>> {
        if let Some(index) = self.size()?.checked_sub(1) {
            return earlier.get(index).cloned();
        }
        let range = *end..*end + read(self, *end)?;
        *end = range.end;
        earlier.push(range.clone());
        Some(range)
    }

    fn clip_times(&mut self, most: usize) -> Option<Vec<f32>> {
        let mut times = vec![0.0; self.size().filter(|&count| count <= most)?];
        let keys = (0..times.len()).map(|index| (index as f32, index));
        self.column(keys, Grid::Bits, Predictor::TRUSTS - 1, &mut times)?;
        Some(times)
    }

    fn times(&mut self, clip_times: &[f32], out: &mut [f32]) -> Option<usize> {
        let out = out.get_mut(..self.size()?)?;
        let (mut gaps, mut next) = (Rice::new(0), 0u32);
        for time in &mut *out {
            let place = next.wrapping_add(gaps.take(&mut self.bits));
            (*time, next) = (*clip_times.get(place as usize)?, place.wrapping_add(1));
        }
        (!out.is_empty() && out.is_sorted()).then_some(out.len())
    }

    fn values(&mut self, times: &[f32], out: &mut [f32]) -> Option<usize> {
        let stride = self.size().filter(|&stride| stride > 0)?;
        let out = out.get_mut(..stride.checked_mul(times.len())?)?;
        let grid = Grid::from_code(self.size()?.try_into().ok()?);
        let trust = take_number(&mut self.header).filter(|&trust| trust < Predictor::TRUSTS)?;
        let runs = self.runs(times.len()).filter(|runs| runs.is_empty() || stride == 4)?;
        for column in 0..stride {
            let keys = stored_keys(&runs, times.len(), column);
            self.column(keys.map(|key| (times[key], key * stride + column)), grid, trust, out)?;
        }
        let mut keys = out.as_chunks_mut().0.iter_mut();
        for run in runs {
            for key in keys.by_ref().take(run.len) {
                key[run.omitted] = run.missing(*key);
            }
        }
        Some(out.len())
    }

    /// The last run takes the keys that the others leave.
    fn runs(&mut self, mut keys: usize) -> Option<Vec<Run>> {
        let mut runs = Vec::new();
        for later in (0..self.size()?).rev() {
            let code = self.size()?;
            let len = if later == 0 { keys } else { self.size()? };
            keys = keys.checked_sub(len)?;
            runs.push(Run { omitted: code % 4, is_negative: code >= 4, len });
        }
        Some(runs)
    }

    /// `keys` gives each key's time, and its place in `out`.
    fn column(
        &mut self,
        mut keys: impl Iterator<Item = (f32, usize)>,
        grid: Grid,
        trust: u32,
        out: &mut [f32],
    ) -> Option<()> {
        let Some((time, place)) = keys.next() else { return Some(()) };
        let first = from_zigzag(take_number(&mut self.header)?);
        out[place] = grid.value(first);
        let Some(width) = take_number(&mut self.header)?.checked_sub(1) else {
            keys.for_each(|(_, place)| out[place] = grid.value(first));
            return Some(());
        };
        let (mut predictor, mut rice) = (Predictor::new(trust, time, first), Rice::new(width));
        // `for_each` makes a plain loop of each run, which `for` does not.
        keys.for_each(|(time, place)| {
            let difference = from_zigzag(rice.take(&mut self.bits));
            let number = predictor.predict(time).wrapping_add(difference);
            predictor.advance(time, number);
            out[place] = grid.value(number);
        });
        Some(())
    }
}

fn take_number(bytes: &mut &[u8]) -> Option<u32> {
    let mut number = 0;
    for shift in (0..32).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 127) << shift;
        if byte < 128 {
            return Some(number);
        }
    }
    None
}
