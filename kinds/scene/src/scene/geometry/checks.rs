//! Tests of whole arrays. None stops at the first failure, which lets the compiler vectorise them.

/// How far from 1 the squared length of a unit vector can be, which covers six decimal places.
const UNIT_TOLERANCE: f32 = 1e-5;

#[inline]
fn all<T>(items: &[T], holds: impl Fn(&T) -> bool) -> bool {
    items.iter().fold(0, |failures, item| failures | u32::from(!holds(item))) == 0
}

pub(super) fn are_finite(numbers: &[f32]) -> bool {
    all(numbers, |number| number.is_finite())
}

pub(super) fn are_in_range(indices: &[u32], count: usize) -> bool {
    let Ok(count) = u32::try_from(count) else { return true };
    all(indices, |&index| index < count)
}

#[inline]
pub(super) fn is_unit(&[x, y, z]: &[f32; 3]) -> bool {
    (x * x + y * y + z * z - 1.0).abs() <= UNIT_TOLERANCE
}

pub(super) fn are_unit(vectors: &[[f32; 3]]) -> bool {
    all(vectors, is_unit)
}

/// Whether it is near enough to a unit vector. Exporters write zeros for one that they lack.
#[inline]
pub(super) fn is_usable_tangent(&[x, y, z, _]: &[f32; 4]) -> bool {
    (0.25..4.0).contains(&(x * x + y * y + z * z))
}

pub(super) fn are_usable_tangents(tangents: &[[f32; 4]]) -> bool {
    all(tangents, is_usable_tangent)
}
