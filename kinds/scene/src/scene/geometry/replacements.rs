//! Replaces the geometries of primitives so that those which shared one go on sharing it.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use super::Geometry;

/// What each geometry has become, for each `K`. The old one is kept too, so that no other can come
/// to have its address.
pub(crate) struct Replacements<K = ()>(foldhash::HashMap<(usize, K), [Geometry; 2]>);

impl<K: Hash + Eq> Replacements<K> {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self(foldhash::HashMap::with_capacity_and_hasher(capacity, Default::default()))
    }

    /// Runs `make` only the first time that it is given this geometry and key.
    pub(crate) fn replace<E>(
        &mut self,
        geometry: &mut Geometry,
        key: K,
        make: impl FnOnce(&Geometry) -> Result<Geometry, E>,
    ) -> Result<(), E> {
        let [_, new] = match self.0.entry((geometry.address(), key)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert([geometry.clone(), make(geometry)?]),
        };
        *geometry = new.clone();
        Ok(())
    }

    /// Whether any geometry was replaced by itself.
    pub(crate) fn has_kept_any(&self) -> bool {
        self.0.values().any(|[old, new]| old.address() == new.address())
    }
}

impl<K: Hash + Eq> Default for Replacements<K> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}
