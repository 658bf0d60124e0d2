//! The one status of an asset.

/// Where an asset stands: `Unloaded → Queued → Loading → Loaded ⇄ Cached → Unloaded`, or `Failed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// Not in memory and not wanted: never asked for, cancelled or freed.
    Unloaded,
    /// Waiting for its turn.
    Queued,
    /// Being made, or waiting for a dependency or a slow library.
    Loading,
    /// In memory, and held.
    Loaded,
    /// In memory, with no holder.
    Cached,
    /// It could not be loaded. The error is remembered until a [retry](crate::Manager::retry).
    Failed,
}

impl Status {
    pub(crate) fn from_index(index: u8) -> Self {
        use Status::{Cached, Failed, Loaded, Loading, Queued, Unloaded};
        match index {
            0 => Unloaded,
            1 => Queued,
            2 => Loading,
            3 => Loaded,
            4 => Cached,
            _ => Failed,
        }
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Unloaded => "unloaded",
            Self::Queued => "queued",
            Self::Loading => "loading",
            Self::Loaded => "loaded",
            Self::Cached => "cached",
            Self::Failed => "failed",
        })
    }
}
