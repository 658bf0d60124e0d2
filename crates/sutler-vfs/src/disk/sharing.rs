//! Retries what Windows refuses only because a file is open: a sharing violation.
//!
//! Windows cannot always replace or delete an open file, and a deleted one keeps its name until it is
//! closed. The holder may be a library of ours, or briefly a virus scanner or another reader. The
//! error is the same as for a lack of permission, so only waiting tells them apart.

use std::time::{Duration, Instant};
use std::{io, thread};

const TIMEOUT: Duration = Duration::from_secs(2);
const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;

fn is_in_use(error: &io::Error) -> bool {
    cfg!(windows)
        && matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
}

/// Makes a call that opens, moves or deletes a file, and on Windows repeats it while it is denied.
pub(crate) fn retry_if_in_use<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut first_failure = None;
    loop {
        match call() {
            Err(error) if is_in_use(&error) => {
                if first_failure.get_or_insert_with(Instant::now).elapsed() > TIMEOUT {
                    let cause = format!("it is in use or read-only: {error}");
                    return Err(io::Error::new(error.kind(), cause));
                }
            }
            outcome => return outcome,
        }
        thread::sleep(Duration::from_millis(1));
        #[cfg(all(windows, any(feature = "store", feature = "zip")))]
        super::handles::close_idle();
    }
}
