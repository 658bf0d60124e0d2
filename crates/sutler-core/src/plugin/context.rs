//! All that a loader can ask for. Going through it is what records an asset's dependencies.

mod finding;
mod ranges;
mod reading;
mod settings;
mod slow_files;

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use ranges::FileRanges;
pub(crate) use slow_files::SlowFiles;
use sutler_vfs::{Buffer, Path, Pool};

use super::deduplication::Claim;
use super::uncached::Uncached;
use super::usage::Usage;
use super::{AnyAsset, AnyKind, AnyValue, AsKey, Asset, Environment, Host, Kind, vtable};
use crate::cache::descriptor::{self, Descriptor, PATH_FLAG};
use crate::cache::{AnyKey, Dependency, Relation, Slot};
use crate::error::{Error, ErrorKind, Result};

/// A loader's view of its descriptor, the files and the other assets.
///
/// A method that reads or waits can fail with [`Interrupted`](crate::ErrorKind::Interrupted): the load was cancelled,
/// or needs something that has not arrived. The runtime then discards whatever the loader returns,
/// and runs it again later if need be.
pub struct Context<'a> {
    pub(super) slot: &'a Slot,
    pub(super) env: &'a Environment,
    /// A wait goes by its thread's stack of loaders, and this keeps a context on that thread.
    pub(super) host: &'a dyn Host,
    pub(super) uncached: Option<Uncached<'a>>,
    pub(super) descriptor: Descriptor<'a>,
    pub(super) usage: Usage,
    /// The file that the body names, once it has been read.
    content: Option<Buffer>,
    pub(super) slow_files: SlowFiles,
    /// A bit for each of the first 64 flags, set once a loader has looked at it.
    flags_read: Cell<u64>,
    /// While it makes a value that other loads may be waiting for.
    pub(super) claim: Option<Claim<'a>>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        slot: &'a Slot,
        env: &'a Environment,
        host: &'a dyn Host,
        slow_files: SlowFiles,
    ) -> Self {
        let (uncached, descriptor, usage, content, flags_read, claim) = Default::default();
        Self {
            slot,
            env,
            host,
            uncached,
            descriptor,
            usage,
            content,
            slow_files,
            flags_read,
            claim,
        }
    }

    /// The descriptor without its flags. Bodies that differ only in letter case are one asset, so
    /// take no meaning from case.
    pub fn body(&self) -> &'a str {
        self.descriptor.body
    }

    /// A flag's value, which is empty for a bare flag. Names match in any letter case.
    pub fn flag(&self, name: &str) -> Option<&'a str> {
        let index =
            self.descriptor.flags.iter().position(|(flag, _)| flag.eq_ignore_ascii_case(name))?;
        self.flags_read.update(|read| read | 1u64.unbounded_shl(index as u32));
        Some(self.descriptor.flags[index].1)
    }

    /// Whether a flag is on or off, if it is there: `Name` and `Name=true` are on, `Name=false` is
    /// off, and any other value is an error.
    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        let read = |value| {
            descriptor::switch(value).ok_or_else(|| {
                let cause = format!("the flag {name} is true or false, and not \"{value}\"");
                Error::new(ErrorKind::BadDescriptor, cause)
            })
        };
        self.flag(name).map(read).transpose()
    }

    /// Every flag's name and value.
    pub fn flags(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.flags_read.set(u64::MAX);
        self.descriptor.flags.clone().into_iter()
    }

    pub(super) fn has_consumed<T: Kind>(&self) -> bool {
        let mut edges = self.usage.details.dependencies.iter();
        edges.any(|it| it.relation() == Relation::Consumes && it.key().vtable == vtable::<T>())
    }

    /// The flags, without counting as a look at them.
    pub(crate) fn unmarked_flags(&self) -> Vec<(&'a str, &'a str)> {
        self.descriptor.flags.clone()
    }

    /// Splits the body at its last `separator` into a file and a part, as in `hero.aseprite#sheet`.
    /// There is no part when a file exists under the whole name, such as `Track #1.ogg`.
    pub fn split(&mut self, separator: char) -> (&'a str, Option<&'a str>) {
        match self.body().rsplit_once(separator) {
            Some((file, part)) if !self.exists(self.body()) => {
                (file.trim_ascii(), Some(part.trim_ascii()))
            }
            _ => (self.body(), None),
        }
    }

    /// Where large results belong. It refuses a size past the manager's limit.
    pub fn pool(&self) -> &'a Pool {
        self.env.tree.pool()
    }

    /// The values of this type that were [provided](crate::Registry::provide), in that order.
    pub fn provided<T: 'static>(&self) -> &'a [T] {
        self.env.registry.provided()
    }

    /// Whether the asset is loaded to be cooked, so that it may keep what only a build has a use for.
    pub fn is_for_build(&self) -> bool {
        !self.provided::<super::cooking::ForBuild>().is_empty()
    }

    // Warnings.

    /// The file that the asset is made from, so far: the first that it read, or else that of the
    /// first asset that it consumed.
    pub fn source(&self) -> Option<&Path> {
        self.usage.source()
    }

    /// Logs what is amiss and does not fail the load, such as a missing texture. `sutler check`
    /// reports it by its kind: [`NotFound`](ErrorKind::NotFound) is a broken reference,
    /// [`Invalid`](ErrorKind::Invalid) a fault of the file that the loader made up for, and
    /// [`Unsupported`](ErrorKind::Unsupported) something in it that is ignored.
    pub fn warn(&mut self, warning: Error) {
        if !self.env.is_quiet {
            log::warn!(target: "sutler", "\"{}\" {}", self.body(), warning.message());
        }
        self.usage.details.warnings.push(warning);
    }

    /// Says that the file holds something that this asset leaves out, such as the later frames of an
    /// animated image. A build then ships the file beside its cooked form.
    pub fn keep_source(&mut self) {
        self.usage.details.keeps_source = true;
    }

    // Other assets.

    /// Starts loading another asset at this one's priority, and does not wait. Start them all,
    /// then [hold](Self::hold) or [consume](Self::consume) each, and they load in parallel.
    pub fn start<T: Kind>(&mut self, key: impl AsKey<T>) {
        self.start_any(&any_key::<T>(key));
    }

    /// As [`start`](Self::start), for a kind that is known only at run time.
    pub fn start_any(&mut self, key: &AnyKey) {
        // A staged load may consume it, and then a copy would be loaded as well.
        if !self.host.is_staged() {
            self.host.start(&self.slot.owner().cache().acquire_any(key).0);
        }
    }

    /// Loads another asset to make this one from, as a texture is made from a bitmap.
    pub fn consume<T: Kind>(&mut self, key: impl AsKey<T>) -> Result<Arc<T>> {
        Ok(self.consume_any(&any_key::<T>(key))?.downcast().expect(IS_OF_KEYS_KIND))
    }

    /// As [`consume`](Self::consume), for a kind that is known only at run time.
    pub fn consume_any(&mut self, key: &AnyKey) -> Result<AnyValue> {
        Ok(self.wait_for(key, Relation::Consumes)?.snapshot())
    }

    /// [Consumes](Self::consume) an asset whose memory becomes part of this one's, as a bitmap's
    /// pixels are a texture's first level. Count it in this asset's [size](Kind::memory_size): budgets
    /// then count it once.
    pub fn share<T: Kind>(&mut self, key: impl AsKey<T>) -> Result<Arc<T>> {
        let source = self.wait_for(&any_key::<T>(key), Relation::Consumes)?;
        Ok(self.usage.share(&source.0).typed())
    }

    /// Says what this load costs, for strategies and traces, in place of its measured time.
    pub fn set_cost(&mut self, cost: Duration) {
        self.usage.cost = Some(cost);
    }

    /// Loads another asset for this one to keep, as a scene keeps its textures.
    pub fn hold<T: Kind>(&mut self, key: impl AsKey<T>) -> Result<Asset<T>> {
        Ok(self.hold_any(&any_key::<T>(key))?.downcast().expect(IS_OF_KEYS_KIND))
    }

    /// As [`hold`](Self::hold), for a kind that is known only at run time.
    pub fn hold_any(&mut self, key: &AnyKey) -> Result<AnyAsset> {
        self.wait_for(key, Relation::Holds)
    }

    /// Records that this asset refers to another without loading it, as a level to its neighbour.
    pub fn refer_to<T: Kind>(&mut self, key: impl AsKey<T>) {
        self.refer_to_any(&any_key::<T>(key));
    }

    /// As [`refer_to`](Self::refer_to), for a kind that is known only at run time.
    pub fn refer_to_any(&mut self, key: &AnyKey) {
        self.usage.details.dependencies.push(Dependency::new(Relation::Refers, key.clone()));
    }

    /// Runs `deserialize`, and [refers](Self::refer_to) to every [`Key`](crate::Key) that it makes.
    #[cfg(feature = "serde")]
    pub fn refer_to_keys_in<R>(&mut self, deserialize: impl FnOnce() -> R) -> R {
        let (result, keys) = super::key_serde::keys_in(deserialize);
        for key in &keys {
            self.refer_to_any(key);
        }
        result
    }

    /// A flag that no loader looked at is most likely misspelt.
    pub(super) fn warn_of_unread_flags(&self) {
        for (index, (flag, _)) in self.descriptor.flags.iter().enumerate().take(64) {
            if self.flags_read.get() >> index & 1 == 0 && *flag != PATH_FLAG {
                let (descriptor, kind) = (self.text(), self.kind().name);
                log::warn!(target: "sutler", "\"{descriptor}\": no {kind} loader uses the flag {flag}");
            }
        }
    }

    fn wait_for(&mut self, key: &AnyKey, relation: Relation) -> Result<AnyAsset> {
        self.usage.details.dependencies.push(Dependency::new(relation, key.clone()));
        let staged = (relation == Relation::Consumes).then(|| self.host.substitute(key)).flatten();
        let slot = staged.unwrap_or_else(|| self.slot.owner().cache().acquire_any(key).0);
        if self.claim.is_some() && !slot.state.get().is_done() {
            // That load may be waiting for the claim.
            self.claim = None;
        }
        let outcome = self.host.wait_for(&slot);
        let fits = self.usage.count(&slot, relation, outcome.is_ok());
        if !fits && !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
            return Err(crate::error::too_deep(outcome.as_ref().err()));
        }
        outcome.map(|()| AnyAsset(slot))
    }
}

const IS_OF_KEYS_KIND: &str = "an asset is of its key's kind";

fn any_key<T: Kind>(key: impl AsKey<T>) -> AnyKey {
    AnyKind::of::<T>().key(key.descriptor())
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.slot.descriptor).finish()
    }
}
