//! The types that an attribute's numbers are stored as.

use bytemuck::Pod;

pub(super) trait Scalar: Pod + Into<f32> {
    /// The nearest that it can hold.
    fn nearest(number: f32) -> Self;
}

impl Scalar for f32 {
    #[inline]
    fn nearest(number: f32) -> Self {
        number
    }
}

/// Adding this to a small float rounds it, and leaves the whole number in its low bits. Unlike
/// `round` and a cast, that takes one vector instruction on every processor.
const ROUNDER: f32 = 12_582_912.0;

/// Bits whose low 16 are those of the nearest whole number.
#[inline(always)]
pub(super) fn rounded_bits(number: f32) -> u32 {
    (number + ROUNDER).to_bits()
}

macro_rules! whole_numbers {
    ($($own:ty: $least:expr),*) => {$(
        impl Scalar for $own {
            #[inline]
            fn nearest(number: f32) -> Self {
                let number = if number > $least { number } else { $least };
                let number = if number < Self::MAX.into() { number } else { Self::MAX.into() };
                rounded_bits(number) as Self
            }
        }
    )*};
}

// A GPU reads the least signed number as it does the next, so that one is not used.
whole_numbers!(u16: 0.0, i16: -32_767.0, u8: 0.0, i8: -127.0);
