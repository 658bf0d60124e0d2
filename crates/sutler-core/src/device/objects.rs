//! A device's finished objects. Assets of equal content have one between them.

use std::any::Any;
use std::rc::{Rc, Weak};

use sutler_vfs::hash::HashMap;

use super::transfer::Current;
use crate::cache::{AssetId, ContentId};

#[derive(Default)]
pub(super) struct Objects {
    own: HashMap<AssetId, Box<dyn Any>>,
    shared: HashMap<AssetId, Rc<SharedObject>>,
    by_content: HashMap<ContentId, Weak<SharedObject>>,
    shared_bytes: u64,
}

struct SharedObject {
    content: ContentId,
    object: Box<dyn Any>,
    bytes: u64,
}

impl Objects {
    pub(super) fn get(&self, id: AssetId) -> Option<&dyn Any> {
        self.own(id).or_else(|| Some(&*self.shared.get(&id)?.object))
    }

    /// An asset's object, unless that is known by its content.
    pub(super) fn own(&self, id: AssetId) -> Option<&dyn Any> {
        self.own.get(&id).map(Box::as_ref)
    }

    pub(super) fn len(&self) -> usize {
        self.own.len() + self.by_content.len()
    }

    /// The size of those that are known by their content. The upload queue counts the others.
    pub(super) fn shared_bytes(&self) -> u64 {
        self.shared_bytes
    }

    pub(super) fn has(&self, content: &ContentId) -> bool {
        self.by_content.contains_key(content)
    }

    /// Gives an asset an object of its own, in place of any that it shares with others.
    pub(super) fn insert(&mut self, id: AssetId, object: Box<dyn Any>) {
        self.shared.remove(&id);
        self.own.insert(id, object);
    }

    /// Lets other assets of this content use an asset's own object.
    pub(super) fn offer(&mut self, id: AssetId, content: ContentId, bytes: u64) {
        let Some(object) = self.own.remove(&id) else { return };
        let shared = Rc::new(SharedObject { content: content.clone(), object, bytes });
        self.by_content.insert(content, Rc::downgrade(&shared));
        self.shared.insert(id, shared);
        self.shared_bytes += bytes;
    }

    /// Has an asset use the object of this content. Returns its last one, if no other uses that.
    pub(super) fn join(&mut self, id: AssetId, content: &ContentId) -> Current {
        let shared = self.by_content.get(content)?.upgrade()?;
        let last = self.remove(id);
        self.shared.insert(id, shared);
        last
    }

    /// Takes an asset's object, unless another uses it too. The asset then goes on sharing it.
    pub(super) fn take_unshared(&mut self, id: AssetId) -> Current {
        let is_shared = self.shared.get(&id).is_some_and(|shared| Rc::strong_count(shared) > 1);
        if is_shared { None } else { self.remove(id) }
    }

    /// Leaves an asset without an object, and returns that if no other uses it.
    pub(super) fn remove(&mut self, id: AssetId) -> Current {
        self.own.remove(&id).or_else(|| {
            let last = Rc::into_inner(self.shared.remove(&id)?)?;
            self.by_content.remove(&last.content);
            self.shared_bytes -= last.bytes;
            Some(last.object)
        })
    }
}
