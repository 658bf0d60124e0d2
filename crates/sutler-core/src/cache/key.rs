//! What names an asset, whatever its type: its kind's vtable, its key and a hash of both.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::fast::FixedState;
use sutler_vfs::Path;
use twox_hash::XxHash3_64;

use super::descriptor::{identity, normalise};
use super::raw::{Cell, Hazards};
use super::shards::{AnyShards, Shards};
use super::slot::{Header, Slot};

/// A kind as a value. Two copies of the crate have two of each, so compare them by `==`.
pub(crate) struct KindVtable {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    pub(crate) is_internal: bool,
    pub(crate) extensions: &'static [&'static str],
    /// The kind's own functions, whose types the cache does not know.
    pub(crate) functions: &'static (dyn Any + Send + Sync),
    pub(super) new_shards: fn() -> Box<dyn AnyShards>,
    pub(super) new_slot: fn(Header, &'static Hazards) -> Arc<Slot>,
}

impl KindVtable {
    pub(crate) const fn new<T: Send + Sync + 'static>(
        name: &'static str,
        is_internal: bool,
        extensions: &'static [&'static str],
        functions: &'static (dyn Any + Send + Sync),
    ) -> Self {
        Self {
            id: TypeId::of::<T>(),
            name,
            is_internal,
            extensions,
            functions,
            new_shards: || Box::new(Shards::<T>::new()),
            new_slot: |header, hazards| {
                Arc::<Slot<Cell<T>>>::new((header, Cell::new(hazards)).into())
            },
        }
    }
}

impl PartialEq for KindVtable {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// A key whose kind is known only at run time, for lists of mixed kinds and for tools.
#[derive(Clone)]
pub struct AnyKey {
    pub(crate) vtable: &'static KindVtable,
    pub(crate) text: Cow<'static, str>,
}

impl AnyKey {
    /// The [name](crate::Kind::NAME) of its kind.
    pub fn kind(&self) -> &'static str {
        self.vtable.name
    }

    /// The descriptor as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn stable_hash(&self) -> StableHash {
        StableHash::of_asset(self.vtable.name, &self.text)
    }

    pub(crate) fn exact_hash(&self) -> StableHash {
        self.stable_hash().exact(self.vtable)
    }
}

impl PartialEq for AnyKey {
    fn eq(&self, other: &Self) -> bool {
        self.vtable == other.vtable
            && identity(&normalise(&self.text)) == identity(&normalise(&other.text))
    }
}

impl Eq for AnyKey {}

impl Hash for AnyKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.vtable.id, identity(&normalise(&self.text))).hash(state);
    }
}

impl fmt::Debug for AnyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.kind(), self.text)
    }
}

/// A hash of an asset's identity or a file's path, which is the same in every run. Two that collide
/// cost a needless reload or a poor prefetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StableHash(pub(crate) u64);

impl StableHash {
    pub(crate) fn of_asset(kind: &str, descriptor: &str) -> Self {
        let normal = normalise(descriptor);
        Self(XxHash3_64::oneshot_with_seed(
            XxHash3_64::oneshot(kind.as_bytes()),
            identity(&normal).as_bytes(),
        ))
    }

    pub(crate) fn of_path(path: &Path) -> Self {
        Self(XxHash3_64::oneshot(path.folded().as_bytes()))
    }

    /// Also tells apart two kinds of one name, and so holds only in this build.
    pub(crate) fn exact(self, kind: &KindVtable) -> Self {
        Self(self.0 ^ FixedState::default().hash_one(kind.id))
    }
}
