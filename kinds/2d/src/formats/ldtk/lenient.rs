//! Reads JSON as LDtk and the scripts that write its files leave it: with null where the schema
//! allows none, and with decimals for whole numbers.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// A number that is rounded if it has a fraction.
#[derive(Clone, Copy, Default)]
pub(super) struct Integer<N>(pub(super) N);

impl<'de, N: TryFrom<i64>> Deserialize<'de> for Integer<N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(from)?;
        let integer = N::try_from(number.round() as i64);
        integer.map(Self).map_err(|_| D::Error::custom(format_args!("{number} is out of range")))
    }
}

pub(super) fn integer<'de, D: Deserializer<'de>, N: TryFrom<i64>>(from: D) -> Result<N, D::Error> {
    Ok(Integer::deserialize(from)?.0)
}

pub(super) fn integer_or_zero<'de, D, N>(from: D) -> Result<N, D::Error>
where
    D: Deserializer<'de>,
    N: TryFrom<i64> + Default,
{
    Ok(or_default::<D, Integer<N>>(from)?.0)
}

/// None for null, and for a negative number, which stands for none.
pub(super) fn index<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u32>, D::Error> {
    Ok(Option::<Integer<i64>>::deserialize(from)?.and_then(|number| number.0.try_into().ok()))
}

/// None if it or either half is null, which is how JSON has what is not a number.
pub(super) fn point<'de, D: Deserializer<'de>>(from: D) -> Result<Option<[i32; 2]>, D::Error> {
    let [x, y]: [Option<Integer<i32>>; 2] = or_default(from)?;
    Ok(x.zip(y).map(|(x, y)| [x.0, y.0]))
}

/// None if it or any of its numbers is null.
pub(super) fn numbers<'de, D, const N: usize>(from: D) -> Result<Option<[f32; N]>, D::Error>
where
    D: Deserializer<'de>,
    [Option<f32>; N]: Deserialize<'de>,
{
    let numbers = Option::<[Option<f32>; N]>::deserialize(from)?;
    Ok(numbers.filter(|all| !all.contains(&None)).map(|all| all.map(Option::unwrap_or_default)))
}

pub(super) fn or_default<'de, D, T>(from: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// A list without its nulls.
pub(super) fn list<'de, D, T>(from: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    Ok(optional_list(from)?.unwrap_or_default())
}

pub(super) fn optional_list<'de, D, T>(from: D) -> Result<Option<Vec<T>>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    let items = Option::<Vec<Option<T>>>::deserialize(from)?;
    Ok(items.map(|items| items.into_iter().flatten().collect()))
}
