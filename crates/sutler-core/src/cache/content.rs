//! Values that are known by their content, and that any number of assets have in common.

use std::fmt;
use std::sync::Arc;

use sutler_vfs::Error;

use super::key::KindVtable;
use super::slot::Value;

/// Stands for some content. Whatever has equal ids is taken to be equal, and is not compared.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ContentId(Arc<[u8]>);

impl ContentId {
    /// `bytes` are the content itself or a collision-resistant hash of it, such as BLAKE3. Compute
    /// that hash, and never take one that a file claims, as the file may be a mod's.
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self::of_parts([bytes.as_ref()])
    }

    /// The id of several things in this order, such as the ids of an asset's sources.
    pub fn of_parts(parts: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut bytes = Vec::new();
        for part in parts {
            bytes.extend((part.as_ref().len() as u64).to_le_bytes());
            bytes.extend(part.as_ref());
        }
        Self(bytes.into())
    }
}

impl AsRef<[u8]> for ContentId {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ContentId({:016x})", twox_hash::XxHash3_64::oneshot(&self.0))
    }
}

/// An asset's value, or a part of one, that lives for as long as any record lists it.
pub(crate) struct Deduplicated {
    /// Of its kind, its content, its flags and its settings.
    pub(crate) id: ContentId,
    pub(crate) kind: &'static KindVtable,
    pub(crate) value: Value,
    /// The value's size without its parts.
    pub(crate) bytes: u64,
    /// The others whose memory is part of it, at any depth.
    pub(crate) parts: Vec<Arc<Self>>,
    /// The id and the value of each setting that was read to make it.
    pub(crate) settings: Vec<(u16, String)>,
    pub(crate) warnings: Vec<Error>,
    pub(crate) keeps_source: bool,
}

impl Deduplicated {
    /// Leaves one of each.
    pub(crate) fn remove_repeats(list: &mut Vec<Arc<Self>>) {
        list.sort_unstable_by_key(Arc::as_ptr);
        list.dedup_by(|a, b| Arc::ptr_eq(a, b));
    }

    pub(crate) fn total_bytes(list: &[Arc<Self>]) -> u64 {
        list.iter().map(|one| one.bytes).sum()
    }

    /// The one whose value is at this [address](Value::address).
    pub(crate) fn at(list: &[Arc<Self>], address: usize) -> Option<&Arc<Self>> {
        list.iter().find(|one| one.value.address() == address)
    }
}
