//! The errors and warnings that every format words alike.

use sutler_core::Error;

pub(crate) fn not_supported(what: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("{what} is not supported"))
}

/// A defect that the scan worked around. In the message, `cause` follows the file's name.
#[cfg_attr(not(feature = "wav"), allow(dead_code, reason = "there may be no format"))]
pub(crate) fn warning(cause: impl std::fmt::Display) -> Error {
    Error::invalid(cause).with_remedy("listen for what may be missing, and encode it again")
}

#[cfg(any(feature = "wav", feature = "mp3", feature = "flac"))]
pub(crate) fn wrong_length(stated: u64, held: u64, units: &str) -> Error {
    let hint = if held < stated { ", so it may be cut short" } else { "" };
    warning(format!("says that it has {stated} {units}, and holds {held}{hint}"))
}

pub(crate) fn cut_short(detail: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the file is cut short: {detail}"))
}
