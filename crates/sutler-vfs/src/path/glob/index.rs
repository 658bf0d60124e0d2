//! Narrows many globs to the few that may match a path.
//!
//! A glob is stored by its runs of plain text, in a trie that has one more sort of edge for the
//! wildcards between them. A path reaches a node if it has the node's runs in order.

use std::fmt;

use super::{Glob, Pattern};
use crate::Path;
use crate::hash::{HashMap, HashSet};

/// Values by glob. Globs that differ only in their wildcards share a value.
#[derive(Clone, Default)]
pub struct GlobIndex<T> {
    /// The root is 0, and every other node is numbered by the edge that leads to it.
    edges: HashMap<(usize, Edge), usize>,
    values: HashMap<usize, T>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Edge {
    Byte(u8),
    Wildcard,
}

impl<T: Default> GlobIndex<T> {
    /// Changes each of a glob's values: it has one for each choice among its `{…}` groups.
    pub fn update(&mut self, glob: &Glob, mut change: impl FnMut(&mut T)) {
        let mut keys: Vec<_> = glob.patterns.iter().map(Pattern::plain_runs).collect();
        if glob.literal.contains(['[', '{']) {
            keys.push(vec![format!("/{}/", glob.literal)]);
        }
        for runs in keys {
            let mut node = 0;
            for (index, run) in runs.iter().enumerate() {
                let wildcard = (index > 0).then_some(Edge::Wildcard);
                for edge in wildcard.into_iter().chain(run.bytes().map(Edge::Byte)) {
                    let new = self.edges.len() + 1;
                    node = *self.edges.entry((node, edge)).or_insert(new);
                }
            }
            change(self.values.entry(node).or_default());
        }
    }

    /// The values of every glob that matches a path, and of a few that do not.
    pub fn candidates(&self, path: &Path) -> Vec<&T> {
        let mut found = Vec::from_iter(self.values.get(&0));
        if self.edges.is_empty() {
            return found;
        }
        let text = ["/", &path.folded(), "/"].concat().into_bytes();
        // A run's first position in the text leaves the most for the runs after it.
        let mut reached = HashSet::default();
        let mut searches = vec![(0, 0)];
        while let Some((first, from)) = searches.pop() {
            for start in from..text.len() {
                let mut node = first;
                for (at, &byte) in text.iter().enumerate().skip(start) {
                    let Some(&next) = self.edges.get(&(node, Edge::Byte(byte))) else { break };
                    node = next;
                    let value = self.values.get(&node);
                    let rest = self.edges.get(&(node, Edge::Wildcard));
                    if (value.is_some() || rest.is_some()) && reached.insert(node) {
                        found.extend(value);
                        searches.extend(rest.map(|&rest| (rest, at + 1)));
                    }
                }
            }
        }
        found
    }
}

impl<T> fmt::Debug for GlobIndex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GlobIndex").finish_non_exhaustive()
    }
}
