//! Second copies of assets, which are made from each other and not from the old values.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::cache::{Claim, Head, Name, Role, Typed};
use crate::runtime::Runtime;
use crate::sync::{Mutex, unpoisoned};
use crate::vfs::hash::HashMap;
use crate::{AnyKey, Error, ErrorKind, Kind, Priority, Result};

pub(crate) struct Drafts {
    by_name: Mutex<HashMap<Name, Claim>>,
    /// Whether an asset that is in memory, and has no draft, is known to be up to date.
    trusts_cache: bool,
}

impl Drafts {
    pub(super) fn new(trusts_cache: bool) -> Arc<Self> {
        Arc::new(Self { by_name: Mutex::default(), trusts_cache })
    }

    /// An asset's draft, made if need be. The caller must go on to tell the scheduler.
    pub(super) fn of(&self, runtime: &Arc<Runtime>, key: &AnyKey) -> Claim {
        let make = || {
            let descriptor = crate::descriptor::normalise(key.as_str());
            Claim::on((key.class.new_slot)(Head::new(runtime, key.class, &descriptor, Role::Draft)))
        };
        unpoisoned(self.by_name.lock()).entry(key.exact_name()).or_insert_with(make).clone()
    }

    pub(super) fn existing(&self, name: Name) -> Option<Claim> {
        unpoisoned(self.by_name.lock()).get(&name).cloned()
    }

    /// The draft that a draft must consume in place of an asset, unless the asset will do.
    pub(crate) fn to_consume(&self, runtime: &Arc<Runtime>, key: &AnyKey) -> Option<Claim> {
        let will_do = |head: &Head| {
            head.word.see().is_loaded()
                && (head.inserted.load(Relaxed)
                    || (self.trusts_cache && head.record().error().is_none()))
        };
        let has_draft = unpoisoned(self.by_name.lock()).contains_key(&key.exact_name());
        let needs_draft =
            has_draft || !runtime.table.find_key(key).is_some_and(|slot| will_do(slot.head()));
        needs_draft.then(|| self.of(runtime, key))
    }

    /// Loads a copy of an asset that no one else has, from the files as they are now.
    #[track_caller]
    pub(crate) fn load_alone<T: Kind>(original: &Head) -> Result<Claim<Typed<T>>> {
        refuse_if_inserted(original)?;
        let (runtime, drafts) = (&original.runtime, Self::new(false));
        let draft = drafts.of(runtime, &AnyKey::of(original));
        let mut locked = runtime.lock();
        locked.vote_for_good(&draft.slot(), Priority::HIGH.into());
        locked.set_drafts(draft.head(), &drafts);
        let outcome = locked.block_on(&draft.slot());
        drop(locked);
        outcome.map(|()| draft.typed().expect("a draft is of its asset's kind"))
    }
}

pub(super) fn refuse_if_inserted(head: &Head) -> Result<()> {
    if head.inserted.load(Relaxed) {
        let error =
            Error::new(ErrorKind::Unsupported, "it was inserted, so nothing can load it again");
        return Err(error.wanted_by(&head.descriptor));
    }
    Ok(())
}
