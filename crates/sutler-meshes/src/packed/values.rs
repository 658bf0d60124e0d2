//! A *channel*: up to three lanes of 16 bits for each vertex, held as one number with the first lane
//! lowest. Each vertex has a [code](super::codes) that makes its value from earlier ones.
//!
//! Sums are of those whole numbers, so a lane carries into the next. What carries out of the last
//! lane is dropped. A vertex that is not earlier has the value 0.

use std::hint::select_unpredictable as select;

use super::codes::{CODES, LANE_BITS, TWIN};
use crate::bits::{BitReader, ones};

/// Four vertices of the chunk that a vertex is predicted from.
///
/// The first three are of the step that named it as new: the ends `a` and `b` of its edge, and the
/// corner across from that. The last is its *twin*, which is the vertex that any channel last copied
/// it from. At a seam, that is the one with the same position. Otherwise, and for a mesh's first
/// vertex, they are the vertex before it.
pub(super) type Neighbours = [u32; 4];

#[inline(always)]
pub(super) fn value_at(earlier: &[u64], vertex: u32) -> u64 {
    match earlier.get(vertex as usize) {
        Some(&value) => value,
        None => {
            std::hint::cold_path();
            0
        }
    }
}

/// Fills `values`, with a code and neighbours for each. Any codes and fields give some values.
///
/// No branch depends on a code, as a processor could not predict it.
pub(super) fn decode<const LANES: usize>(
    codes: &[u8],
    fields: &mut BitReader<'_>,
    neighbours: &mut [Neighbours],
    values: &mut [u64],
) {
    let (codes, neighbours) = (&codes[..values.len()], &mut neighbours[..values.len()]);
    let (mut reader, mut distance) = (*fields, 1);
    for index in 0..values.len() {
        let (code, near) = (&CODES[usize::from(codes[index])], &mut neighbours[index]);
        let bits = reader.peek();
        reader.skip(code.len as usize);
        distance &= code.kept_distance;
        distance |= (bits as u32 & code.distance_mask) | code.least_distance;
        near[TWIN] = select(code.is_copy, (index as u32).wrapping_sub(distance), near[TWIN]);

        let mut value = (bits & code.masks[0]).wrapping_sub(code.bias);
        for lane in 1..LANES {
            value = value.wrapping_add(bits.wrapping_mul(code.shifts[lane - 1]) & code.masks[lane]);
        }
        let at = |vertex| value_at(&values[..index], vertex);
        value = value.wrapping_add(at(near[1]).wrapping_sub(at(near[2])) & code.slope as u64);
        value = value.wrapping_add(at(near[code.base as usize]));
        values[index] = value & ones(LANES as u32 * LANE_BITS);
    }
    *fields = reader;
}
