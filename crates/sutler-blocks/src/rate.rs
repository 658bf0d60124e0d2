//! Estimates what the bytes of a [packed](crate::packed) stream cost, as an encoder chooses them.
//!
//! Where zstd finds no match, it codes a stream's bytes with one Huffman table, so a byte costs
//! what its frequency says. An encoder that prefers cheap bytes makes them cheaper still.

use std::array;

/// How many bytes the prior counts for.
const PRIOR_COUNT: f32 = 256.0;
/// The costs are worked out again after this many bytes.
const PERIOD: u32 = 256;
/// Above this the counts are halved, as each chunk has tables of its own.
const MAX_COUNT: f32 = 32768.0;
/// zstd's longest code has 11 bits, and a rare byte also takes room in the table.
const MAX_BITS: f32 = 12.0;

/// The cost of each byte in one stream, learnt from the bytes so far.
#[derive(Clone, Debug)]
pub(crate) struct ByteModel {
    counts: [f32; 256],
    bits: [f32; 256],
    added: u32,
}

impl ByteModel {
    /// `prior` says how likely each byte is at first, on any scale. It must be above zero.
    pub(crate) fn new(prior: impl Fn(u8) -> f32) -> Self {
        let weights: [f32; 256] = array::from_fn(|byte| prior(byte as u8));
        let scale = PRIOR_COUNT / weights.iter().sum::<f32>();
        let counts = weights.map(|weight| weight * scale);
        let mut model = Self { counts, bits: [0.0; 256], added: 0 };
        model.refresh();
        model
    }

    /// What a byte costs.
    #[inline(always)]
    pub(crate) fn bits(&self, byte: u8) -> f32 {
        self.bits[usize::from(byte)]
    }

    /// What every byte costs.
    #[inline(always)]
    pub(crate) fn table(&self) -> &[f32; 256] {
        &self.bits
    }

    /// Counts a byte that was chosen.
    #[inline]
    pub(crate) fn add(&mut self, byte: u8) {
        self.counts[usize::from(byte)] += 1.0;
        self.added += 1;
        if self.added == PERIOD {
            self.refresh();
        }
    }

    fn refresh(&mut self) {
        let (mut sums, mut peaks) = ([0.0_f32; 8], [0.0_f32; 8]);
        for counts in self.counts.as_chunks::<8>().0 {
            sums = array::from_fn(|i| sums[i] + counts[i]);
            peaks = array::from_fn(|i| peaks[i].max(counts[i]));
        }
        let (sum, peak) = (sums.iter().sum::<f32>(), peaks.into_iter().fold(0.0, f32::max));
        // No code is shorter than a bit, so the commonest byte gets at most half of the codes.
        let total = log2(sum.min(2.0 * (sum - peak)).max(1.0));
        for (bits, &count) in self.bits.iter_mut().zip(&self.counts) {
            *bits = (total - log2(count)).clamp(1.0, MAX_BITS);
        }
        if sum > MAX_COUNT {
            self.counts = self.counts.map(|count| 0.5 * count + 0.25);
        }
        self.added = 0;
    }
}

/// Within 0.01. Unlike `f32::log2`, it is the same on every machine.
#[inline(always)]
pub(crate) fn log2(value: f32) -> f32 {
    const ONE: i32 = 1 << 23;
    let bits = value.to_bits() as i32;
    let fraction = (bits & (ONE - 1)) as f32 / ONE as f32;
    ((bits >> 23) - 127) as f32 + fraction * (1.3466 - 0.3466 * fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logarithm_is_close() {
        for value in (1..5000).map(|step| step as f32 * 0.037) {
            assert!((log2(value) - value.log2()).abs() < 0.01, "{value}");
        }
    }

    #[test]
    fn costs_approach_the_lengths_of_a_huffman_code() {
        let mut model = ByteModel::new(|_| 1.0);
        assert!((model.bits(7) - 8.0).abs() < 0.1);
        for byte in [0, 0, 0, 0, 0, 0, 1, 2].repeat(20_000) {
            model.add(byte);
        }
        assert_eq!([0, 1, 2, 3].map(|byte| model.bits(byte).round()), [1.0, 2.0, 2.0, MAX_BITS]);
    }
}
