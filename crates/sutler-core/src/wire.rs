//! How the cooked forms lay out their values: little-endian, in the order that their macros list.
//! That order is a stored format.

#![allow(missing_docs)]

use std::sync::Arc;

use sutler_vfs::{Buffer, Path, Pool};

use crate::error::{Error, ErrorKind, Result};

pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(from: &mut Reader<'_>) -> Option<Self>;
}

pub struct Reader<'a> {
    bytes: &'a Buffer,
    at: usize,
    pub pool: &'a Pool,
}

pub fn malformed() -> Error {
    Error::new(ErrorKind::Invalid, "its cooked form is malformed")
}

pub fn encode(value: &impl Wire) -> Vec<u8> {
    let mut out = Vec::new();
    value.put(&mut out);
    out
}

pub fn decode<T: Wire>(bytes: &Buffer, pool: &Pool) -> Result<T> {
    let mut reader = Reader { bytes, at: 0, pool };
    T::take(&mut reader).filter(|_| reader.at == bytes.len()).ok_or_else(malformed)
}

/// Bytes that start at a multiple of four, and are read back without a copy.
pub fn put_block(bytes: &[u8], out: &mut Vec<u8>) {
    (bytes.len() as u64).put(out);
    out.resize(out.len().next_multiple_of(4), 0);
    out.extend(bytes);
}

impl Reader<'_> {
    fn bytes(&mut self, len: usize) -> Option<&[u8]> {
        let bytes = self.bytes.get(self.at..)?.get(..len)?;
        self.at += len;
        Some(bytes)
    }

    pub fn block(&mut self) -> Option<Buffer> {
        let len = u64::take(self)?.try_into().ok()?;
        self.at = self.at.next_multiple_of(4);
        self.bytes(len)?;
        Some(self.bytes.slice(self.at - len..self.at))
    }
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
                from.bytes(size_of::<Self>())?.try_into().ok().map(Self::from_le_bytes)
            }
        }
    )*};
}

numbers!(u8, u32, u64, i32, f32);

/// Stores each type as another.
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

/// Stores these fields of each struct, in this order.
#[macro_export]
macro_rules! wire_structs {
    ($($own:ident { $($field:ident),* })*) => {$(
        impl $crate::wire::Wire for $own {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::wire::Wire::put(&self.$field, out);)*
            }

            fn take(from: &mut $crate::wire::Reader<'_>) -> Option<Self> {
                Some(Self { $($field: $crate::wire::Wire::take(from)?),* })
            }
        }
    )*};
}

/// Stores each enum as a byte: the place of its variant in this list.
#[macro_export]
macro_rules! wire_enums {
    ($($own:ident { $($variant:ident),* })*) => {$(
        impl $crate::wire::Wire for $own {
            fn put(&self, out: &mut Vec<u8>) {
                // Fails to compile if the list lacks a variant.
                let ($(Self::$variant)|*) = self;
                out.extend([$(Self::$variant),*].iter().position(|variant| variant == self).map(|place| place as u8));
            }

            fn take(from: &mut $crate::wire::Reader<'_>) -> Option<Self> {
                let place: u8 = $crate::wire::Wire::take(from)?;
                [$(Self::$variant),*].get(usize::from(place)).copied()
            }
        }
    )*};
}

pub use crate::wire_as;
pub use crate::wire_enums;
pub use crate::wire_structs;

wire_as! {
    bool as u8: |&switch| switch.into(), |byte| Some(byte != 0);
    usize as u32: |&number| number.try_into().unwrap_or(u32::MAX), |number| Some(number as usize);
    String as Vec<u8>: |text| text.as_bytes().into(), |bytes| String::from_utf8(bytes).ok();
    Arc<str> as String: |text| text.to_string(), |text| Some(text.into());
}

impl Wire for Buffer {
    fn put(&self, out: &mut Vec<u8>) {
        put_block(self, out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        from.block()
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        self.iter().for_each(|item| item.put(out));
    }

    /// A false count costs nothing, as the list grows only by what is read.
    fn take(from: &mut Reader<'_>) -> Option<Self> {
        (0..usize::take(from)?).map(|_| T::take(from)).collect()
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
        self.iter().for_each(|item| item.put(out));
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
        self.iter().for_each(|value| value.put(out));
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
