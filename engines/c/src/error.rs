//! How a call ends: in a code and a message, and never in a panic.

use std::any::Any;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt, io};

use sutler::{Error, ErrorKind};

use crate::abi::numbers::*;

pub(crate) type Result<T> = std::result::Result<T, CallError>;

#[derive(Clone, Debug)]
pub(crate) enum CallError {
    /// Kept whole, so that a loader passes on its file and its chain of assets.
    Sutler(Error),
    Call(i32, Cow<'static, str>),
}

impl CallError {
    pub(crate) fn new(code: i32, message: impl Into<Cow<'static, str>>) -> Self {
        Self::Call(code, message.into())
    }

    pub(crate) fn argument(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(BAD_ARGUMENT, message)
    }

    #[cold]
    pub(crate) fn null(name: &str) -> Self {
        Self::argument(format!("`{name}` is null"))
    }

    /// For a number that is not in its enumeration.
    pub(crate) fn unknown(name: &str, number: impl fmt::Display) -> Self {
        Self::argument(format!("`{name}` cannot be {number}"))
    }

    /// What has no meaning yet must be zero, so that it can be given one.
    pub(crate) fn unless_zero(name: &str, number: u32) -> Result<()> {
        if number == 0 { Ok(()) } else { Err(Self::unknown(name, number)) }
    }

    pub(crate) fn missing(what: impl fmt::Display) -> Self {
        Self::new(NOT_FOUND, format!("there is no {what}"))
    }

    fn panicked(panic: &(dyn Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref().copied()).unwrap_or("no message");
        Self::new(PANICKED, format!("Sutler panicked: {text}"))
    }

    pub(crate) fn code(&self) -> i32 {
        match self {
            Self::Sutler(error) => code_of(error),
            Self::Call(code, _) => *code,
        }
    }

    /// Makes this the thread's last error.
    #[cold]
    fn report(self) -> i32 {
        let code = self.code();
        let text = match self {
            Self::Sutler(error) => error.to_string().into(),
            Self::Call(_, text) => text,
        };
        REPORTED.set((count() + 1, code));
        // A thread that is ending can no longer store it.
        _ = MESSAGE.try_with(|message| {
            let mut message = message.borrow_mut();
            message.clear();
            message.extend(text.bytes().filter(|&byte| byte != 0).chain([0]));
        });
        code
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self::Sutler(error)
    }
}

impl From<io::Error> for CallError {
    fn from(error: io::Error) -> Self {
        Error::from(error).into()
    }
}

pub(crate) fn code_of(error: &Error) -> i32 {
    match error.kind() {
        ErrorKind::NotFound => NOT_FOUND,
        ErrorKind::BadDescriptor => BAD_DESCRIPTOR,
        ErrorKind::Ambiguous => AMBIGUOUS,
        ErrorKind::WrongKind => WRONG_KIND,
        ErrorKind::Unsupported => UNSUPPORTED,
        ErrorKind::TooLarge => TOO_LARGE,
        ErrorKind::Io | ErrorKind::Network | ErrorKind::Cancelled => IO,
        ErrorKind::Refused => REFUSED,
        ErrorKind::Damaged => DAMAGED,
        ErrorKind::Untrusted => UNTRUSTED,
        ErrorKind::Encrypted => ENCRYPTED,
        ErrorKind::CookedOnly => COOKED_ONLY,
        ErrorKind::Cycle => CYCLE,
        ErrorKind::Panicked => PANICKED,
        ErrorKind::ShutDown => SHUT_DOWN,
        ErrorKind::Interrupted => INTERRUPTED,
        _ => INVALID,
    }
}

thread_local! {
    /// With its final zero, unless it is empty.
    static MESSAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    /// How many calls have failed, and the code of the last.
    static REPORTED: Cell<(u64, i32)> = const { Cell::new((0, OK)) };
}

/// How many of this thread's calls have failed.
pub(crate) fn count() -> u64 {
    REPORTED.get().0
}

/// This thread's last error, if it came after so many.
pub(crate) fn last_since(earlier: u64) -> Option<CallError> {
    let text =
        |message: &Vec<u8>| String::from_utf8_lossy(&message[..message.len() - 1]).into_owned();
    (count() > earlier).then(|| CallError::new(REPORTED.get().1, MESSAGE.with_borrow(text)))
}

/// Runs the body of an exported function.
#[inline]
pub(crate) fn call(body: impl FnOnce() -> Result<()>) -> i32 {
    catch_unwind(AssertUnwindSafe(|| body().map_or_else(CallError::report, |()| OK)))
        .unwrap_or_else(|panic| CallError::panicked(&*panic).report())
}

/// As [`call`], out of line, so that a fast path before it has no registers to save.
#[cold]
#[inline(never)]
pub(crate) fn call_cold(body: impl FnOnce() -> Result<()>) -> i32 {
    call(body)
}

#[unsafe(no_mangle)]
extern "C" fn sutler_error_message() -> *const c_char {
    let last =
        MESSAGE.try_with(|message| message.borrow().first().map(|_| message.borrow().as_ptr()));
    last.ok().flatten().map_or(c"".as_ptr(), <*const u8>::cast)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_code_and_a_message() {
        extern "C" fn broken() -> i32 {
            call(|| panic!("{} is too many", 3))
        }
        assert_eq!(broken(), PANICKED);
        MESSAGE.with_borrow(|message| assert_eq!(message, b"Sutler panicked: 3 is too many\0"));
    }
}
