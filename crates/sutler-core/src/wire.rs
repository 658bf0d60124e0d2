//! An encoding for [cooked](crate::Cook) forms: values in a fixed order, little-endian, with no names
//! and no version. The order in which a macro lists fields or variants is therefore a stored format.
//!
//! ```
//! use sutler_core::{Pool, wire};
//!
//! struct Track { name: String, laps: Vec<f32> }
//! wire::wire_structs! { Track { name, laps } }
//!
//! let bytes = wire::encode(&Track { name: "Oval".into(), laps: vec![61.5] });
//! assert_eq!(wire::decode::<Track>(&bytes.into(), &Pool::new())?.laps, [61.5]);
//! # Ok::<(), sutler_core::Error>(())
//! ```

use std::sync::Arc;

use sutler_vfs::{Buffer, ByteReader, Path, Pool};

use crate::error::Result;
pub use crate::error::malformed;

/// A value that has an encoding.
pub trait Wire: Sized {
    /// Appends it.
    fn put(&self, out: &mut Vec<u8>);
    /// Reads it, unless the bytes run out or are not valid.
    fn take(from: &mut Reader<'_>) -> Option<Self>;
}

/// What is left of a buffer that is being [decoded](decode).
pub struct Reader<'a> {
    whole: &'a Buffer,
    rest: ByteReader<'a>,
    /// For values that must be copied.
    pub pool: &'a Pool,
}

/// A value's bytes.
pub fn encode(value: &impl Wire) -> Vec<u8> {
    let mut out = Vec::new();
    value.put(&mut out);
    out
}

/// Reads a value that takes all of `bytes`.
pub fn decode<T: Wire>(bytes: &Buffer, pool: &Pool) -> Result<T> {
    let mut reader = Reader { whole: bytes, rest: ByteReader::new(bytes), pool };
    T::take(&mut reader).filter(|_| reader.rest.is_empty()).ok_or_else(malformed)
}

/// A path from `file`'s folder, so that it holds wherever their library is mounted.
pub fn relative(path: &Path, file: &Path) -> String {
    "../".repeat(file.as_str().matches('/').count()) + path.as_str()
}

/// Where a [relative] path leads from the file that is being loaded.
pub fn absolute(relative: &str, context: &crate::plugin::Context<'_>) -> Result<Path> {
    context.source().and_then(Path::parent).unwrap_or_default().join(relative)
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }

            fn take(from: &mut Reader<'_>) -> Option<Self> {
                from.rest.array().ok().map(Self::from_le_bytes)
            }
        }
    )*};
}

numbers!(u8, u32, u64, i32, f32);

/// Stores each type as another: `Own as Other: |own| other, |other| Some(own);`.
#[macro_export]
macro_rules! wire_as {
    ($($own:ty as $other:ty: $to:expr, $from:expr;)*) => {$(
        impl $crate::wire::Wire for $own {
            fn put(&self, out: &mut Vec<u8>) {
                let to: fn(&Self) -> $other = $to;
                to(self).put(out);
            }

            fn take(from: &mut $crate::wire::Reader<'_>) -> Option<Self> {
                let back: fn($other) -> Option<Self> = $from;
                back($crate::wire::Wire::take(from)?)
            }
        }
    )*};
}

/// Stores these fields of each struct, in this order. Any others come from a `..value` at the end.
#[macro_export]
macro_rules! wire_structs {
    ($($own:ident { $($field:ident),* $(, ..$rest:expr)? })*) => {$(
        impl $crate::wire::Wire for $own {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::wire::Wire::put(&self.$field, out);)*
            }

            fn take(from: &mut $crate::wire::Reader<'_>) -> Option<Self> {
                Some(Self { $($field: $crate::wire::Wire::take(from)?,)* $(..$rest)? })
            }
        }
    )*};
}

/// Stores each enum as a byte: the index of its variant in this list.
#[macro_export]
macro_rules! wire_enums {
    ($($own:ident { $($variant:ident),* })*) => {$(
        impl $crate::wire::Wire for $own {
            fn put(&self, out: &mut Vec<u8>) {
                // Fails to compile if the list lacks a variant.
                let ($(Self::$variant)|*) = self;
                out.extend([$(Self::$variant),*].iter().position(|variant| variant == self).map(|index| index as u8));
            }

            fn take(from: &mut $crate::wire::Reader<'_>) -> Option<Self> {
                let index: u8 = $crate::wire::Wire::take(from)?;
                [$(Self::$variant),*].get(usize::from(index)).copied()
            }
        }
    )*};
}

pub use {wire_as, wire_enums, wire_structs};

wire_as! {
    bool as u8: |&value| value.into(), |byte| Some(byte != 0);
    usize as u32: |&number| number.try_into().unwrap_or(u32::MAX), |number| Some(number as usize);
}

macro_rules! texts {
    ($($text:ty),*) => {$(
        impl Wire for $text {
            fn put(&self, out: &mut Vec<u8>) {
                self.len().put(out);
                out.extend(self.as_bytes());
            }

            fn take(from: &mut Reader<'_>) -> Option<Self> {
                let len = usize::take(from)?;
                Some(str::from_utf8(from.rest.take(len).ok()?).ok()?.into())
            }
        }
    )*};
}

texts!(String, Arc<str>);

/// Its bytes start at a multiple of four, and are read back without a copy.
impl Wire for Buffer {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        out.resize(out.len().next_multiple_of(4), 0);
        out.extend_from_slice(self);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let len = u64::take(from)?.try_into().ok()?;
        let offset = from.whole.len() - from.rest.rest().len();
        let start = offset.next_multiple_of(4);
        from.rest.skip(start - offset).ok()?.skip(len).ok()?;
        Some(from.whole.slice(start..start + len))
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        for item in self {
            item.put(out);
        }
    }

    /// A false count costs little, as a long list grows only by what is read.
    fn take(from: &mut Reader<'_>) -> Option<Self> {
        const MAX_RESERVED_BYTES: usize = 64 << 10;
        let len = usize::take(from)?;
        let mut list = Self::with_capacity(len.min(MAX_RESERVED_BYTES / size_of::<T>().max(1)));
        for _ in 0..len {
            list.push(T::take(from)?);
        }
        Some(list)
    }
}

impl<T: Wire + Clone> Wire for Arc<[T]> {
    fn put(&self, out: &mut Vec<u8>) {
        self.to_vec().put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        Vec::take(from).map(Into::into)
    }
}

impl<T: Wire + Default + Copy, const N: usize> Wire for [T; N] {
    fn put(&self, out: &mut Vec<u8>) {
        for item in self {
            item.put(out);
        }
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = T::take(from)?;
        }
        Some(items)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        if let Some(value) = self {
            value.put(out);
        }
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        if bool::take(from)? { T::take(from).map(Some) } else { Some(None) }
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        Some((A::take(from)?, B::take(from)?))
    }
}
