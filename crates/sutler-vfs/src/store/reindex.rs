//! Makes the index that an old one becomes with some changes. Only the nodes on the way to a change
//! are written; the rest are shared.

use std::iter::Peekable;

use super::format::{Hash, Location, Root};
use super::node::{self, Item, Node, TOP};
use super::plan::Plan;
use super::record::Key;
use super::snapshot::Snapshot;
use crate::Result;

/// `store` takes each new node, children first. Returns a root with the index and nothing else, and
/// the old nodes that the new index does not use.
pub(super) fn reindex(
    base: Option<&Snapshot>,
    plan: &Plan<'_>,
    store: &mut dyn FnMut(Vec<u8>) -> Result<Location>,
) -> Result<(Root, Vec<Location>)> {
    let changes = (plan.changes.iter())
        .map(|(&key, planned)| (key, planned.as_ref().map(|planned| planned.record.to_item(key))));
    let (levels, unused) = Default::default();
    let mut builder = Builder { changes: changes.peekable(), levels, unused, store };
    if let Some(base) = base {
        builder.unused.push(base.root.index);
        builder.merge(base, &base.top, *Key::ALL.end())?;
    }
    builder.add_changes(|_| true)?;
    for level in 0..TOP {
        builder.end_node(level)?;
    }
    let (index, index_hash) = builder.store_node(TOP)?;
    Ok((Root { index, index_hash, ..Root::default() }, builder.unused))
}

struct Builder<'a, C: Iterator> {
    changes: Peekable<C>,
    /// The items of the unfinished node on each level.
    levels: [Vec<Item>; TOP + 1],
    unused: Vec<Location>,
    store: &'a mut dyn FnMut(Vec<u8>) -> Result<Location>,
}

impl<C: Iterator<Item = (Key, Option<Item>)>> Builder<'_, C> {
    /// Adds a node's items, with the changes among them. Its last child takes those up to `limit`.
    fn merge(&mut self, base: &Snapshot, node: &Node, limit: Key) -> Result<()> {
        for at in 0..node.len() {
            let item = node.item(at).ok_or_else(|| base.chunks.malformed())?;
            if node.level == 0 {
                self.add_changes(|key| key < item.key)?;
                match self.changes.next_if(|(key, _)| *key == item.key) {
                    Some((_, None)) => {}
                    Some((_, Some(new))) => self.add(0, new)?,
                    None => self.add(0, item)?,
                }
                continue;
            }
            let limit = if at + 1 == node.len() { limit } else { item.key };
            let is_changed = self.changes.peek().is_some_and(|(key, _)| *key <= limit);
            // Items that are left over from a node that lost its end run on into this one.
            if is_changed || self.levels[..node.level].iter().any(|items| !items.is_empty()) {
                self.unused.push(item.location);
                self.merge(base, base.child(node, at)?.as_ref(), limit)?;
            } else {
                self.add(node.level, item)?;
            }
        }
        Ok(())
    }

    fn add_changes(&mut self, is_due: impl Fn(Key) -> bool) -> Result<()> {
        while let Some((_, item)) = self.changes.next_if(|(key, _)| is_due(*key)) {
            if let Some(item) = item {
                self.add(0, item)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, level: usize, item: Item) -> Result<()> {
        let is_last = node::ends_after(level, item.key);
        self.levels[level].push(item);
        if is_last { self.end_node(level) } else { Ok(()) }
    }

    fn end_node(&mut self, level: usize) -> Result<()> {
        let Some(key) = self.levels[level].last().map(|item| item.key) else { return Ok(()) };
        let (location, hash) = self.store_node(level)?;
        self.add(level + 1, Item { key, location, body: hash.to_vec() })
    }

    fn store_node(&mut self, level: usize) -> Result<(Location, Hash)> {
        let items = std::mem::take(&mut self.levels[level]);
        let bytes = node::encode(&items);
        let hash = node::hash(level, items.len(), &bytes);
        Ok(((self.store)(bytes)?, hash))
    }
}
