//! An *array*, which is one attribute of all of a chunk's vertices, as [channels](super::values).
//!
//! Three numbers or fewer are the lanes of one channel, and four are two channels of two. A signed
//! number has its highest bit flipped, so that -1 is next to 0. Floats have channels for their low
//! halves and then for their high ones, after a [`Floats`] that says what the halves are of.

use bytemuck::{Pod, cast_slice_mut};

use super::codes::LANE_BITS;
use crate::bits::BitReader;
#[cfg(feature = "encode")]
use crate::bits::BitWriter;
use crate::vertex::{Column, VertexFormat};

/// Which of a vertex's numbers a channel holds.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    first: usize,
    pub(super) lanes: usize,
    /// Where a lane is in its number: 16 for the high half of a float, and otherwise 0.
    shift: u32,
}

/// How floats become numbers of 32 bits. It is stored as two bits, and eight for any exponent.
#[derive(Clone, Copy)]
enum Floats {
    /// Their own bits.
    Bits,
    /// Each is a whole multiple of the float that has this stored exponent and no mantissa. Its
    /// number is that multiple plus [`MIDDLE`], and unless it `is_wide` the high halves are all 0.
    Grid { exponent: u8, is_wide: bool },
}

const MIDDLE: i32 = 1 << 15;

/// How one array is split.
#[derive(Clone, Copy)]
pub(super) struct Split {
    column: Column,
    floats: Option<Floats>,
}

impl Split {
    pub(super) fn read(column: Column, fields: &mut BitReader<'_>) -> Self {
        let floats = (column.format == VertexFormat::Float32).then(|| match fields.take(2) {
            0 => Floats::Bits,
            tag => Floats::Grid { exponent: fields.take(8) as u8, is_wide: tag > 1 },
        });
        Self { column, floats }
    }

    pub(super) fn channels(self) -> impl Iterator<Item = Channel> {
        let numbers = self.column.components - usize::from(self.column.format.is_octahedral());
        let (parts, lanes) = if numbers == 4 { (2, 2) } else { (1, numbers) };
        let halves = match self.floats {
            Some(Floats::Bits | Floats::Grid { is_wide: true, .. }) => 2,
            _ => 1,
        };
        (0..halves * parts).map(move |index| Channel {
            first: index % parts * lanes,
            lanes,
            shift: (index / parts) as u32 * LANE_BITS,
        })
    }

    /// Whether its one channel's values, as they lie in memory, are its vertices.
    pub(super) fn is_in_place(self) -> bool {
        let Column { format, components, .. } = self.column;
        (format, components) == (VertexFormat::Unorm16, 3) && cfg!(target_endian = "little")
    }

    /// The bit that is flipped in each number.
    fn sign(self) -> u32 {
        use VertexFormat::*;
        match self.column.format {
            Snorm16 | Oct16 => 1 << 15,
            Snorm8 | Oct8 => 1 << 7,
            Float32 | Unorm16 | Unorm8 | Uint16 | Uint8 => 0,
        }
    }

    /// Writes a channel into the vertices. The first also clears them.
    pub(super) fn join(self, channel: Channel, values: &[u64], vertices: &mut [u8]) {
        let Column { format, components, .. } = self.column;
        let join = match (format.lane_size(), format.lanes(components), channel.lanes) {
            (1, _, 2) => join::<u8, 4, 2>,
            (1, _, _) => join::<u8, 4, 3>,
            (2, 2, _) => join::<u16, 2, 2>,
            (2, _, 2) => join::<u16, 4, 2>,
            (2, _, _) => join::<u16, 4, 3>,
            (_, 2, _) => join::<u32, 2, 2>,
            (_, 3, _) => join::<u32, 3, 3>,
            _ => join::<u32, 4, 2>,
        };
        join(channel, self.sign(), values, vertices);
    }

    /// Turns the joined numbers into floats, if they are to be.
    pub(super) fn finish(self, vertices: &mut [u8]) {
        if let Some(Floats::Grid { exponent, .. }) = self.floats {
            for number in cast_slice_mut::<u8, i32>(vertices) {
                *number = (number.wrapping_sub(MIDDLE) as f32 * step(exponent)).to_bits() as i32;
            }
        }
    }
}

fn step(exponent: u8) -> f32 {
    f32::from_bits(u32::from(exponent) << 23)
}

trait Number: Pod + std::ops::BitOrAssign {
    fn truncate(bits: u32) -> Self;
}

macro_rules! numbers {
    ($($own:ty),*) => {$(
        impl Number for $own {
            #[inline(always)]
            fn truncate(bits: u32) -> Self {
                bits as Self
            }
        }
    )*};
}

numbers!(u8, u16, u32);

/// A vertex is `N` of `T`, with its padding.
fn join<T: Number, const N: usize, const LANES: usize>(
    Channel { first, shift, .. }: Channel,
    sign: u32,
    values: &[u64],
    vertices: &mut [u8],
) {
    let vertices = cast_slice_mut::<u8, T>(vertices).as_chunks_mut::<N>().0.iter_mut();
    let lane = |value: u64, lane: usize| u32::from((value >> (lane as u32 * LANE_BITS)) as u16);
    if (first, shift) == (0, 0) {
        for (vertex, &value) in vertices.zip(values) {
            let number = |index| if index < LANES { lane(value, index) ^ sign } else { 0 };
            *vertex = std::array::from_fn(|index| T::truncate(number(index)));
        }
    } else {
        for (vertex, &value) in vertices.zip(values) {
            for (index, number) in vertex[first..][..LANES].iter_mut().enumerate() {
                *number |= T::truncate((lane(value, index) ^ sign) << shift);
            }
        }
    }
}

#[cfg(feature = "encode")]
impl Split {
    /// Chooses how to split vertices that lie as `column` says, and writes that.
    pub(super) fn write(column: Column, vertices: &[u8], fields: &mut BitWriter) -> Self {
        let floats = (column.format == VertexFormat::Float32).then(|| Floats::of(vertices));
        match floats {
            Some(Floats::Bits) => fields.put(0, 2),
            Some(Floats::Grid { exponent, is_wide }) => {
                fields.put(1 + u64::from(is_wide), 2);
                fields.put(exponent.into(), 8);
            }
            None => {}
        }
        Self { column, floats }
    }

    pub(super) fn values(self, channel: Channel, vertices: &[u8]) -> Vec<u64> {
        let number = |bytes: &[u8]| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
            match self.floats {
                Some(Floats::Grid { exponent, .. }) => {
                    ((f32::from_bits(bits) / step(exponent)) as i32 + MIDDLE) as u32
                }
                _ => bits ^ self.sign(),
            }
        };
        let value = |vertex: &[u8]| {
            let numbers = vertex.chunks_exact(self.column.format.lane_size());
            let lanes = numbers.skip(channel.first).take(channel.lanes).rev();
            let lanes = lanes.map(|bytes| (number(bytes) >> channel.shift) as u16);
            lanes.fold(0, |value, lane| value << LANE_BITS | u64::from(lane))
        };
        vertices.chunks_exact(self.column.stride).map(value).collect()
    }
}

#[cfg(feature = "encode")]
impl Floats {
    /// The coarsest grid that gives every float back exactly, if any does in 30 bits.
    fn of(bytes: &[u8]) -> Self {
        let all = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        let (mut exponent, mut least, mut most) = (254, 0.0_f32, 0.0_f32);
        for float in all.filter(|float| float.to_bits() != 0) {
            if !float.is_normal() {
                return Self::Bits;
            }
            let lowest_bit = (float.to_bits() | 1 << 23).trailing_zeros() as i32 - 23;
            exponent = exponent.min((float.to_bits() >> 23 & 0xff) as i32 + lowest_bit);
            (least, most) = (least.min(float), most.max(float));
        }
        let Ok(exponent @ 1..) = u8::try_from(exponent) else { return Self::Bits };
        let fits = |limit: i32| {
            least / step(exponent) >= -limit as f32 && most / step(exponent) < limit as f32
        };
        if fits(1 << 29) { Self::Grid { exponent, is_wide: !fits(MIDDLE) } } else { Self::Bits }
    }
}
