//! Reads JSON as LDtk and the scripts that write its files leave it: with null where the schema
//! allows none, and with decimals for whole numbers. serde reads a missing field as null.

use std::ops::Deref;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// A number that is rounded if it has a fraction.
#[derive(Clone, Copy, Default)]
pub(super) struct Integer<N>(pub(super) N);

impl<'de, N: TryFrom<i64>> Deserialize<'de> for Integer<N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(from)?;
        // `round` is a call to the C library on x86-64, and nearly every number is whole.
        let whole = number as i64;
        let integer =
            N::try_from(if whole as f64 == number { whole } else { number.round() as i64 });
        integer.map(Self).map_err(|_| D::Error::custom(format_args!("{number} is out of range")))
    }
}

/// An [`Integer`], or 0 for null.
pub(super) struct OrZero<N>(pub(super) N);

impl<'de, N: TryFrom<i64> + Default> Deserialize<'de> for OrZero<N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<Integer<N>>::deserialize(from)?.unwrap_or_default().0))
    }
}

/// None for null, and for a negative number, which stands for none.
pub(super) struct Unsigned(pub(super) Option<u32>);

impl<'de> Deserialize<'de> for Unsigned {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<Integer<i64>>::deserialize(from)?.and_then(|it| it.0.try_into().ok())))
    }
}

/// A point, a size or a rectangle.
pub(super) type Numbers<T, const N: usize> = Option<[Option<T>; N]>;

/// None if it or any of its numbers is null, which is how JSON has what is not a number.
pub(super) fn complete<T: Copy + Default, const N: usize>(list: Numbers<T, N>) -> Option<[T; N]> {
    let list = list?;
    list.iter().all(Option::is_some).then(|| list.map(Option::unwrap_or_default))
}

/// Whole [`Numbers`], checked as they are read because a level has so many.
pub(super) struct Point(pub(super) Option<[i32; 2]>);

impl<'de> Deserialize<'de> for Point {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(complete(Numbers::<Integer<i32>, 2>::deserialize(from)?).map(|[x, y]| [x.0, y.0])))
    }
}

/// A list without its nulls, which is empty for null.
pub(super) struct List<T>(pub(super) Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let items = Option::<Vec<Option<T>>>::deserialize(from)?.unwrap_or_default();
        Ok(Self(items.into_iter().flatten().collect()))
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}
