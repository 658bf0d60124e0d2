//! What a publisher needs of a host besides reading it.

use std::time::{Duration, SystemTime};

use super::{Try, Version};

/// A folder or a bucket. Each call is one try.
pub(crate) trait WritableHost {
    /// Says whether the condition held.
    fn put(&self, key: &str, bytes: &[u8], condition: Condition<'_>) -> Try<bool>;

    /// What is directly in a folder of keys.
    fn list(&self, folder: &str) -> Try<Vec<Listed>>;

    fn delete(&self, key: &str) -> Try<()>;
}

#[derive(Clone, Copy)]
pub(crate) enum Condition<'a> {
    /// What a key holds never changes, so caches may keep it.
    Immutable,
    Always,
    /// Only if it is still this, or still absent.
    Replacing(Option<&'a Version>, Dialect),
}

/// How a store wants a condition stated.
#[derive(Clone, Copy)]
pub(crate) enum Dialect {
    /// `If-None-Match`, and `If-Match` with the ETag as it came.
    Standard,
    /// The ETag without its quotes, for DigitalOcean Spaces and some versions of Ceph.
    Unquoted,
    /// Google's `x-goog-if-generation-match`.
    Generation,
}

pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) size: u64,
    pub(crate) modified: Option<SystemTime>,
}

impl Listed {
    /// A time that is unknown, or after `now`, counts as young.
    pub(crate) fn is_younger_than(&self, age: Duration, now: SystemTime) -> bool {
        self.modified.and_then(|time| now.duration_since(time).ok()).is_none_or(|own| own < age)
    }
}
