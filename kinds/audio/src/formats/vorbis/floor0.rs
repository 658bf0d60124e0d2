//! Floor 0: a spectrum's envelope as line spectral pairs. Encoders wrote it until 2001, and the
//! games of that time still ship it.

use std::f32::consts::PI;

use super::bits::{Bits, width};
use super::codebook::Codebook;

pub(super) struct Floor0 {
    order: usize,
    amplitude_bits: u32,
    amplitude_offset: f32,
    books: Vec<usize>,
    /// For short and long blocks, the cosine of each line's frequency on the Bark scale.
    cosines: [Vec<f32>; 2],
}

/// One channel's floor in one packet.
#[derive(Default)]
pub(super) struct Curve {
    amplitude: f32,
    cosines: Vec<f32>,
}

impl Floor0 {
    pub(super) fn parse(
        bits: &mut Bits<'_>,
        books: &[Codebook],
        blocks: [usize; 2],
    ) -> Option<Self> {
        let (order, rate, bands) = (bits.read(8)?, bits.read(16)? as f32, bits.read(16)? as f32);
        let (amplitude_bits, amplitude_offset) = (bits.index(6, 33)? as u32, bits.read(8)? as f32);
        let has_vectors = |&book: &usize| !books[book].vectors.is_empty();
        let books = bits.list(4, |bits| bits.index(8, books.len()).filter(has_vectors))?;
        let bark =
            |hz: f32| 13.1 * (0.00074 * hz).atan() + 2.24 * (1.85e-8 * hz * hz).atan() + 1e-4 * hz;
        let cosines = blocks.map(|block| {
            let band = |line| {
                (bark(rate * line as f32 / block as f32) * (bands / bark(rate / 2.0))).floor()
            };
            (0..block / 2).map(|line| (PI * band(line).min(bands - 1.0) / bands).cos()).collect()
        });
        let is_valid = order > 0 && rate > 0.0 && bands > 0.0;
        is_valid.then_some(Self { order, amplitude_bits, amplitude_offset, books, cosines })
    }

    /// Returns `None` if the channel is silent.
    pub(super) fn read(
        &self,
        bits: &mut Bits<'_>,
        books: &[Codebook],
        curve: &mut Curve,
    ) -> Option<()> {
        let amplitude = bits.read(self.amplitude_bits).filter(|&amplitude| amplitude > 0)?;
        curve.amplitude = amplitude as f32 / ((1u64 << self.amplitude_bits) - 1) as f32;
        let book = &books[*self.books.get(bits.read(width(self.books.len()))?)?];
        curve.cosines.clear();
        let mut base = 0.0;
        while curve.cosines.len() < self.order {
            let angles = book.read_vector(bits)?;
            let wanted = angles.iter().take(self.order - curve.cosines.len());
            curve.cosines.extend(wanted.map(|angle| (base + angle).cos()));
            base += angles.last()?;
        }
        Some(())
    }

    pub(super) fn apply(&self, curve: &Curve, spectrum: &mut [f32]) {
        let cosines = &self.cosines[usize::from(spectrum.len() != self.cosines[0].len())];
        let (mut band, mut gain) = (f32::NAN, 0.0);
        for (line, &cosine) in spectrum.iter_mut().zip(cosines) {
            if cosine != band {
                (band, gain) = (cosine, self.gain(curve, cosine.into()));
            }
            *line *= gain;
        }
    }

    fn gain(&self, curve: &Curve, cosine: f64) -> f32 {
        let product = |first| {
            let roots = curve.cosines.iter().skip(first).step_by(2);
            roots.map(|&root| 2.0 * (f64::from(root) - cosine)).product::<f64>().powi(2)
        };
        let (odd, even) = match self.order % 2 {
            0 => ((1.0 - cosine) / 2.0, (1.0 + cosine) / 2.0),
            _ => (1.0 - cosine * cosine, 0.25),
        };
        let response = (odd * product(1) + even * product(0)).sqrt() as f32;
        let decibels = self.amplitude_offset * (curve.amplitude / response - 1.0);
        (decibels * std::f32::consts::LN_10 / 20.0).exp()
    }
}
