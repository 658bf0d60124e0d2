//! Which object each streamed asset has. Assets of equal content have one between them.
//!
//! After a reload an asset has two for a while: it goes on showing the old object until the new one
//! has caught up, so a save never shows as a moment of blur.

use sutler_vfs::hash::HashMap;

use super::round_robin::RoundRobin;
use super::sparse_vec::SparseVec;
use crate::cache::ContentId;

#[derive(Default)]
pub(super) struct Links {
    assets: SparseVec<AssetLinks>,
    objects: SparseVec<ObjectLinks>,
    by_content: HashMap<ContentId, usize>,
    /// The assets that show an old object.
    outdated: RoundRobin,
    /// Objects that no asset has any more.
    unused: Vec<usize>,
}

#[derive(Clone, Copy)]
struct AssetLinks {
    newest: usize,
    shown: usize,
}

struct ObjectLinks {
    content: Option<ContentId>,
    /// Those whose newest it is. Its levels are loaded as those of the first.
    assets: Vec<usize>,
    /// How many show it.
    viewers: usize,
}

impl Links {
    pub(super) fn add_object(&mut self, object: usize, content: Option<ContentId>) {
        self.by_content.extend(content.clone().map(|content| (content, object)));
        self.objects.insert(object, ObjectLinks { content, assets: Vec::new(), viewers: 0 });
    }

    pub(super) fn object_with(&self, content: &ContentId) -> Option<usize> {
        self.by_content.get(content).copied()
    }

    pub(super) fn newest(&self, asset: usize) -> Option<usize> {
        Some(self.assets.get(asset)?.newest)
    }

    pub(super) fn shown(&self, asset: usize) -> Option<usize> {
        Some(self.assets.get(asset)?.shown)
    }

    pub(super) fn assets(&self, object: usize) -> &[usize] {
        self.objects.get(object).map_or(&[], |links| &links.assets)
    }

    /// Makes an object an asset's newest.
    pub(super) fn link(&mut self, asset: usize, object: usize) {
        self.objects[object].assets.push(asset);
        let Some(links) = self.assets.get_mut(asset) else {
            self.objects[object].viewers += 1;
            return self.assets.insert(asset, AssetLinks { newest: object, shown: object });
        };
        let old = std::mem::replace(&mut links.newest, object);
        self.outdated.insert(asset);
        self.leave(asset, old);
    }

    pub(super) fn unlink(&mut self, asset: usize) {
        if self.assets.get(asset).is_some() {
            let AssetLinks { newest, shown } = self.assets.remove(asset);
            self.outdated.remove(asset);
            self.leave(asset, newest);
            self.stop_showing(shown);
        }
    }

    /// Looks at so many outdated assets in turn, and has each show its newest object if `is_ready`
    /// says so of that and the old one.
    pub(super) fn catch_up(&mut self, most: usize, is_ready: impl Fn(usize, usize) -> bool) {
        for asset in self.outdated.next(most) {
            if !is_ready(self.assets[asset].newest, self.assets[asset].shown) {
                continue;
            }
            self.outdated.remove(asset);
            let links = &mut self.assets[asset];
            let old = std::mem::replace(&mut links.shown, links.newest);
            self.objects[links.newest].viewers += 1;
            self.stop_showing(old);
        }
    }

    pub(super) fn next_unused(&mut self) -> Option<usize> {
        self.unused.pop()
    }

    fn leave(&mut self, asset: usize, object: usize) {
        let assets = &mut self.objects[object].assets;
        if let Some(place) = assets.iter().position(|&other| other == asset) {
            assets.swap_remove(place);
        }
        self.remove_if_unused(object);
    }

    fn stop_showing(&mut self, object: usize) {
        self.objects[object].viewers -= 1;
        self.remove_if_unused(object);
    }

    fn remove_if_unused(&mut self, object: usize) {
        if self.objects[object].viewers == 0 && self.objects[object].assets.is_empty() {
            if let Some(content) = self.objects.remove(object).content {
                self.by_content.remove(&content);
            }
            self.unused.push(object);
        }
    }
}
