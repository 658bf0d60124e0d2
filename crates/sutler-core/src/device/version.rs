//! Tells whether two loads saw the same files, so that a device never mixes two versions of an asset.

use crate::cache::{Fingerprint, Input, StableHash};

/// A file, or one of its settings.
type Subject = (StableHash, Option<u16>);

/// The fingerprints of all that a load has read, in order of their subjects.
#[derive(Default, PartialEq)]
pub(super) struct Version(Vec<(StableHash, Fingerprint)>);

impl Version {
    pub(super) fn of(inputs: &[Input]) -> Self {
        let read = |input: &Input| Some((input.hash, input.file.as_ref()?.1));
        let mut all: Vec<_> =
            inputs.iter().filter_map(read).filter(|it| it.1 != Fingerprint::PRESENT).collect();
        all.sort_unstable_by_key(order);
        Self(all)
    }

    /// Whether it has another fingerprint than `other` for a file or a setting that both have read.
    pub(super) fn disagrees_with(&self, other: &Self) -> bool {
        self.0.iter().map(order).any(|own| {
            other.0.binary_search_by_key(&own, order).is_err()
                && other.0.binary_search_by_key(&own.0, |it| order(it).0).is_ok()
        })
    }
}

fn order(&(hash, fingerprint): &(StableHash, Fingerprint)) -> (Subject, Fingerprint) {
    ((hash, fingerprint.setting()), fingerprint)
}
