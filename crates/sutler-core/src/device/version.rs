//! Tells whether two loads saw the same files, so that a device never mixes two versions of an asset.

use crate::cache::{Fingerprint, Input, StableHash};

/// The fingerprints of all that a load has read.
#[derive(Default, PartialEq)]
pub(super) struct Version(Vec<(StableHash, Fingerprint)>);

impl Version {
    pub(super) fn of(inputs: &[Input]) -> Self {
        let read = |input: &Input| Some((input.hash, input.file.as_ref()?.1));
        Self(inputs.iter().filter_map(read).filter(|it| it.1 != Fingerprint::PRESENT).collect())
    }

    /// Whether it has another fingerprint than `other` for a file or a setting that both have read.
    pub(super) fn disagrees_with(&self, other: &Self) -> bool {
        let subject =
            |&(hash, fingerprint): &(StableHash, Fingerprint)| (hash, fingerprint.setting());
        self.0.iter().any(|own| {
            !other.0.contains(own) && other.0.iter().any(|it| subject(it) == subject(own))
        })
    }
}
