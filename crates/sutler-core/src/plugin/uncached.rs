//! Runs another asset's loaders as a part of a load, so that it needs no job and is never cached.

use std::mem::take;
use std::sync::Arc;

use super::run::{explain, load, parse};
use super::{AnyKind, AsKey, Context, Kind, vtable};
use crate::cache::descriptor::normalise;
use crate::cache::{Dependency, KindVtable, Relation, StableHash, Value};
use crate::error::{Error, LoadResult, Result};

/// An asset that is inside more uncached ones is loaded as any other.
const MAX_DEPTH: u8 = 3;

/// The asset that a context loads in place of its slot's.
#[derive(Clone, Copy)]
pub(super) struct Uncached<'a> {
    kind: &'static KindVtable,
    descriptor: &'a str,
    /// How many others it is inside.
    depth: u8,
}

impl<'a> Context<'a> {
    /// [Consumes](Self::consume) an asset without putting it in the cache, so that its memory is
    /// freed once this load is done with it. Its loaders run on this thread, and also see `flags`,
    /// which can ask for only a part of it.
    ///
    /// With no `flags`, an asset that is in memory already is used. So is one that was
    /// [inserted](crate::Manager::insert), whatever the `flags`.
    pub fn consume_uncached<T: Kind>(
        &mut self,
        key: impl AsKey<T>,
        flags: &[(&str, &str)],
    ) -> Result<Arc<T>> {
        let (kind, descriptor) = (vtable::<T>(), normalise(key.descriptor()));
        let slot = self.slot.owner().cache().find(kind, &descriptor);
        let slot = slot.filter(|slot| flags.is_empty() || slot.is_inserted());
        let depth = self.uncached.map_or(0, |it| it.depth + 1);
        // The scheduler finds cycles, and bounds the stack.
        if depth >= MAX_DEPTH || slot.is_some_and(|slot| slot.state.get().is_loaded()) {
            return self.consume(&*descriptor);
        }
        let key = AnyKind::of::<T>().key(&descriptor);
        self.usage.details.dependencies.push(Dependency::new(Relation::Consumes, key));
        // Its loaders may take a claim, and a load holds one at most.
        self.claim = None;

        let mut inner = Context::new(self.slot, self.env, self.host, take(&mut self.slow_files));
        inner.uncached = Some(Uncached { kind, descriptor: &descriptor, depth });
        let result = inner.load_uncached(flags).map_err(|error| {
            let error = explain(kind, self.env, &inner.usage.files, Error::from_boxed(error));
            error.wanted_by(&descriptor)
        });
        let Context { usage, slow_files, .. } = inner;
        self.slow_files = slow_files;
        let hash = StableHash::of_asset(kind.name, &descriptor).exact(kind);
        self.usage.absorb(usage, hash, result.as_ref().ok());
        result.map(Value::typed)
    }

    fn load_uncached(&mut self, flags: &[(&'a str, &'a str)]) -> LoadResult<Value> {
        self.descriptor = parse(self, self.text())?;
        self.descriptor.flags.extend(flags);
        Ok(load(self)?.0)
    }

    /// The kind of the asset that is loading.
    pub(super) fn kind(&self) -> &'static KindVtable {
        self.uncached.map_or_else(|| self.slot.kind(), |it| it.kind)
    }

    /// Its descriptor's normal spelling.
    pub(crate) fn text(&self) -> &'a str {
        self.uncached.map_or(&self.slot.descriptor, |it| it.descriptor)
    }
}
