//! The pointers that C passes, as types that are safe to use.
//!
//! Rust code can make none of these but a null one. So each came from a caller, who promised by
//! the header that it is null or valid until the call returns, and that a [`Count`] or [`SizeOf`]
//! describes the pointer before it. No function keeps one, or mixes up two pairs of one type.

use std::ffi::{CStr, CString, c_char, c_void};
use std::marker::PhantomData;
use std::slice;

use crate::abi::Struct;
use crate::abi::numbers::UNSUPPORTED;
use crate::error::{CallError, Result};

/// A `const char *`.
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Text(*const c_char);

impl Text {
    pub(crate) fn optional(&self, name: &str) -> Result<Option<&str>> {
        if self.0.is_null() {
            return Ok(None);
        }
        // SAFETY: the caller promised a string with a final zero.
        let text = unsafe { CStr::from_ptr(self.0) }.to_str();
        text.map(Some).map_err(|_| CallError::argument(format!("`{name}` is not UTF-8")))
    }

    pub(crate) fn required(&self, name: &str) -> Result<&str> {
        self.optional(name)?.ok_or_else(|| CallError::null(name))
    }
}

/// For the other direction. A zero would cut the text short, so it is replaced.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// A `void *` that Sutler only hands back.
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Opaque(*mut c_void);

// SAFETY: it is never dereferenced here, and the header says which threads call back with it.
unsafe impl Send for Opaque {}
// SAFETY: as for `Send`.
unsafe impl Sync for Opaque {}

impl Opaque {
    pub(crate) fn address(self) -> *const c_void {
        self.0
    }
}

/// A `T *` for a result.
#[repr(transparent)]
pub(crate) struct Out<T>(*mut T);

impl<T: Copy + Default> Out<T> {
    /// Checks that it is not null, and zeroes it so that a failed call leaves a null handle.
    #[inline]
    pub(crate) fn required(self, name: &str) -> Result<Self> {
        if self.0.is_null() {
            return Err(CallError::null(name));
        }
        self.set(T::default());
        Ok(self)
    }

    #[inline]
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Does nothing if it is null.
    #[inline]
    pub(crate) fn set(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: the caller promised room for a `T`.
            unsafe { self.0.write_unaligned(value) }
        }
    }
}

/// The `sizeof` of a struct in the caller's version of the header.
#[repr(transparent)]
pub(crate) struct SizeOf<T>(usize, PhantomData<T>);

impl<T: Struct> SizeOf<T> {
    fn checked(self) -> Result<usize> {
        if self.0 < T::FIRST_SIZE || !self.0.is_multiple_of(align_of::<T>()) {
            return Err(CallError::argument(format!("{} is not the size of that struct", self.0)));
        }
        Ok(self.0)
    }
}

/// A pointer to a struct that may be longer or shorter than this version's.
#[repr(transparent)]
pub(crate) struct Versioned<T>(*mut T);

impl<T: Struct> Versioned<T> {
    /// Fields that the caller's version lacks are zero, as all are if the pointer is null.
    pub(crate) fn read(self, size: SizeOf<T>) -> Result<T> {
        let mut value = T::default();
        if self.0.is_null() {
            return Ok(value);
        }
        let (theirs, size) = (self.0.cast::<u8>(), size.checked()?);
        let shared = size.min(size_of::<T>());
        // SAFETY: the caller promised `size` bytes, and any bits are a value of the header's structs.
        let newer = unsafe {
            theirs.copy_to((&raw mut value).cast(), shared);
            slice::from_raw_parts(theirs.add(shared), size - shared)
        };
        if newer.iter().any(|&byte| byte != 0) {
            return Err(CallError::new(UNSUPPORTED, "an option is from a later version of Sutler"));
        }
        Ok(value)
    }

    /// The same pointer, if it is not null and the caller's struct is this version's.
    #[inline]
    pub(crate) fn if_same_version(&self, size: &SizeOf<T>) -> Option<Out<T>> {
        (!self.0.is_null() && size.0 == size_of::<T>()).then_some(Out(self.0))
    }

    /// Fields that this version lacks are zero, as all are if `make` fails.
    #[inline]
    pub(crate) fn fill(self, size: SizeOf<T>, make: impl FnOnce() -> Result<T>) -> Result<()> {
        if self.0.is_null() {
            return Err(CallError::argument("the struct to fill is null"));
        }
        let (theirs, size) = (self.0.cast::<u8>(), size.checked()?);
        let made = make();
        let value = made.as_ref().copied().unwrap_or_default();
        // SAFETY: the caller promised room for `size` bytes, and no more are written.
        unsafe {
            if size < size_of::<T>() {
                theirs.copy_from((&raw const value).cast(), size);
            } else {
                self.0.write_unaligned(value);
                if size > size_of::<T>() {
                    theirs.add(size_of::<T>()).write_bytes(0, size - size_of::<T>());
                }
            }
        }
        made.map(drop)
    }
}

/// The length of an [`Array`] or an [`OutArray`].
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Count<T>(usize, PhantomData<T>);

impl<T> Count<T> {
    /// One that the caller gave in other units.
    pub(crate) fn trusted(count: usize) -> Self {
        Self(count, PhantomData)
    }

    fn checked(self, start: *const T, name: &str) -> Result<usize> {
        if self.0 > 0 && start.is_null() {
            Err(CallError::null(name))
        } else if !start.is_aligned() || self.0 > isize::MAX as usize / size_of::<T>() {
            Err(CallError::argument(format!("`{name}` is misaligned, or too long")))
        } else {
            Ok(self.0)
        }
    }
}

/// A `const T *` to several.
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Array<T>(*const T);

impl<T> Array<T> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// For a pointer to one.
    pub(crate) fn one(&self, name: &str) -> Result<&T> {
        Ok(&self.items(Count::trusted(1), name)?[0])
    }

    pub(crate) fn items(&self, count: Count<T>, name: &str) -> Result<&[T]> {
        Ok(match count.checked(self.0, name)? {
            0 => &[],
            // SAFETY: it is aligned and not null, and the caller promised that many.
            count => unsafe { slice::from_raw_parts(self.0, count) },
        })
    }
}

/// A `T *` to several that are to be written, and so may be uninitialised.
#[repr(transparent)]
pub(crate) struct OutArray<T>(*mut T);

impl<T: Copy + Default> OutArray<T> {
    pub(crate) fn address(&self) -> *const T {
        self.0
    }

    pub(crate) fn cleared(&mut self, capacity: Count<T>, name: &str) -> Result<&mut [T]> {
        Ok(match capacity.checked(self.0, name)? {
            0 => &mut [],
            // SAFETY: it is aligned and not null, the caller promised room for that many, and
            // each is initialised before the slice exists.
            count => unsafe {
                for index in 0..count {
                    self.0.add(index).write(T::default());
                }
                slice::from_raw_parts_mut(self.0, count)
            },
        })
    }

    pub(crate) fn write(self, capacity: Count<T>, name: &str, items: &[T]) -> Result<()> {
        let (capacity, count) = (capacity.checked(self.0, name)?, items.len());
        if capacity < count {
            return Err(CallError::argument(format!(
                "`{name}` has room for {capacity}, not {count}"
            )));
        }
        if count > 0 {
            // SAFETY: it is aligned and not null, and the caller promised room for that many.
            unsafe { self.0.copy_from(items.as_ptr(), count) }
        }
        Ok(())
    }
}
