//! How soon a load should run.

/// How soon a load should run: higher goes first, and equals go in the order they were asked for.
///
/// A load runs at the highest priority of all that want it, and so do its dependencies. A
/// blocking load outranks every priority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Priority(i16);

impl Priority {
    /// For what may be needed later: -1000.
    pub const LOW: Self = Self(-1000);
    /// The default: 0.
    pub const NORMAL: Self = Self(0);
    /// For what is about to be seen or heard: 1000.
    pub const HIGH: Self = Self(1000);
    /// For what is missing on screen now: 2000.
    pub const URGENT: Self = Self(2000);

    /// Any other priority, such as one worked out from a distance.
    pub const fn new(value: i16) -> Self {
        Self(value)
    }

    /// The number behind it.
    pub const fn get(self) -> i16 {
        self.0
    }
}
