//! A bound on what one file may come to, and the error for passing it.

use crate::error::{Error, ErrorKind, Result};

/// The value of a [limit](super::Setting::limit) for one file.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub(super) key: &'static str,
    /// The most that is allowed.
    pub max: usize,
}

impl Limit {
    /// The highest that a limit can usually be raised to.
    pub const MAX: u32 = i32::MAX as u32;

    /// Refuses a `count` past it, in words such as "it has" and "nodes".
    pub fn check(self, count: usize, before: &str, after: &str) -> Result<()> {
        if count <= self.max { Ok(()) } else { Err(self.passed(before, after)) }
    }

    /// The error that [`check`](Self::check) gives.
    pub fn passed(self, before: &str, after: &str) -> Error {
        self.refusal(format!("{before} more than {} {after}", self.max))
    }

    /// An error that names the key to raise.
    pub fn refusal(self, cause: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::TooLarge, cause)
            .with_remedy(format!("if that is meant, raise {} in sutler.toml", self.key))
    }
}
