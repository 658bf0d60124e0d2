//! Floats that start on a cache line, so that no vector of them straddles two.

use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;

#[derive(Default)]
pub(super) struct Aligned {
    values: Vec<f32>,
    start: usize,
}

impl Aligned {
    pub(super) fn zeros(len: usize) -> Self {
        let spare = CACHE_LINE / size_of::<f32>();
        let mut values = vec![0.0; len + spare];
        let start = values.as_ptr().align_offset(CACHE_LINE).min(spare);
        values.truncate(start + len);
        Self { values, start }
    }
}

impl FromIterator<f32> for Aligned {
    fn from_iter<I: IntoIterator<Item = f32>>(values: I) -> Self {
        let values = Vec::from_iter(values);
        let mut aligned = Self::zeros(values.len());
        aligned.copy_from_slice(&values);
        aligned
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.values[self.start..]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values[self.start..]
    }
}
