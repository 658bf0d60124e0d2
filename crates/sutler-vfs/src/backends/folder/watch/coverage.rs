//! Keeps the system's watches on all that a folder reaches, and turns their paths into subpaths.
//!
//! On Linux each directory needs a watch. notify's recursive mode would list every one before it
//! returned, and enter `.git`, so the walk is done here. A directory is watched before it is
//! listed, so that nothing made in it is missed. Elsewhere one watch covers a whole tree, and the
//! walk only finds links. The system is given canonical paths alone, so links share its watches.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::{fs, io, mem};

use notify::{PathOp, RecommendedWatcher, Watcher as _};

use super::{is_ignored, join, links};
use crate::backends::folder::links::escapes;
use crate::hash::HashMap;

pub(super) const INOTIFY: bool = cfg!(any(target_os = "linux", target_os = "android"));

/// How many names a lazy walk reads before it puts off all that it can.
const MAX_EAGER_NAMES: usize = 1000;

pub(super) struct Coverage {
    root: PathBuf,
    is_confined: bool,
    system: RecommendedWatcher,
    /// The directories and links, by subpath.
    nodes: BTreeMap<PathBuf, Node>,
    /// The subpaths that each canonical path appears at: the root, and the links that lead to it.
    anchors: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// How many nodes need each watch.
    holders: HashMap<PathBuf, usize>,
    /// Directories that are watched, but have yet to be searched for links.
    pub(super) unlisted: BTreeSet<PathBuf>,
    /// The subpaths for which the system refused a watch.
    pub(super) refused: BTreeSet<PathBuf>,
    /// The first refusal since this was last taken.
    pub(super) refusal: Option<notify::Error>,
}

#[derive(Default)]
struct Node {
    is_folder: bool,
    /// It is sure to hold no directory that needs a watch of its own.
    is_leaf: bool,
    is_large: bool,
    is_forbidden: bool,
    anchors: Vec<PathBuf>,
    watches: Vec<PathBuf>,
}

impl Coverage {
    pub(super) fn new(root: PathBuf, is_confined: bool, system: RecommendedWatcher) -> Self {
        Self {
            root,
            is_confined,
            system,
            nodes: BTreeMap::new(),
            anchors: BTreeMap::new(),
            holders: HashMap::default(),
            unlisted: BTreeSet::new(),
            refused: BTreeSet::new(),
            refusal: None,
        }
    }

    /// The subpaths at which a path that the system reported appears.
    pub(super) fn subpaths_of(&self, real: &Path) -> Vec<PathBuf> {
        let mut subpaths = Vec::new();
        for anchor in real.ancestors() {
            if let Some(anchored) = self.anchors.get(anchor)
                && let Ok(rest) = real.strip_prefix(anchor)
                && !rest.iter().any(is_ignored)
            {
                subpaths.extend(anchored.iter().map(|subpath| join(subpath, rest)));
            }
        }
        subpaths
    }

    /// The subpaths of the links that lead into a directory.
    pub(super) fn links_into(&self, real: &Path) -> Vec<PathBuf> {
        let inner = under(&self.anchors, real).filter(|(anchor, _)| *anchor != real);
        inner.flat_map(|(_, subpaths)| subpaths).cloned().collect()
    }

    pub(super) fn is_folder(&self, subpath: &Path) -> bool {
        self.nodes.get(subpath).is_some_and(|node| node.is_folder)
    }

    pub(super) fn is_forbidden(&self, subpath: &Path) -> bool {
        self.nodes.get(subpath).is_some_and(|node| node.is_forbidden)
    }

    /// Watches whatever is at `subpath` now, instead of what was. If it `is_lazy`, directories that can
    /// hide nothing but links are left [unlisted](Self::unlisted).
    pub(super) fn renew(&mut self, subpath: &Path, is_lazy: bool) {
        // Released last, so that a watch that is still needed has no gap.
        let mut spent = self.remove(subpath);
        let (mut level, mut names) = (vec![subpath.to_owned()], 0);
        while !level.is_empty() {
            level.retain(|subpath| self.add(subpath));
            self.watch(&level);
            for subpath in mem::take(&mut level) {
                let node = &self.nodes[&subpath];
                if self.refused.contains(&subpath) {
                    continue;
                }
                if self.has_strayed(&subpath, node) {
                    spent.extend(self.remove(&subpath));
                    level.push(subpath);
                } else if is_lazy && node.is_leaf && (node.is_large || names > MAX_EAGER_NAMES) {
                    self.unlisted.insert(subpath);
                } else if node.is_folder {
                    level.extend(self.inner(&subpath, &mut names));
                }
            }
        }
        self.release(spent);
    }

    /// Lists a directory that was put off, and gives the subpaths that went unwatched until now.
    pub(super) fn list_one(&mut self) -> Vec<PathBuf> {
        let Some(directory) = self.unlisted.pop_first() else { return Vec::new() };
        let mut inner = self.inner(&directory, &mut 0);
        inner.retain(|subpath| !self.nodes.contains_key(subpath));
        for subpath in &inner {
            self.renew(subpath, true);
        }
        let is_new = |node: &Node| !node.watches.is_empty() || !node.anchors.is_empty();
        inner.retain(|subpath| self.nodes.get(subpath).is_some_and(is_new));
        inner
    }

    /// The directories and links in a directory. One that cannot be listed serves no files either.
    fn inner(&self, subpath: &Path, names: &mut usize) -> Vec<PathBuf> {
        let mut inner = Vec::new();
        for entry in
            fs::read_dir(join(&self.root, subpath)).into_iter().flatten().map_while(Result::ok)
        {
            *names += 1;
            if entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink())
                && !is_ignored(&entry.file_name())
            {
                inner.push(subpath.join(entry.file_name()));
            }
        }
        inner
    }

    /// Makes a node, if `subpath` needs one.
    fn add(&mut self, subpath: &Path) -> bool {
        let Some(node) = self.node(subpath) else { return false };
        for anchor in &node.anchors {
            self.anchors.entry(anchor.clone()).or_default().push(subpath.into());
        }
        for watch in &node.watches {
            *self.holders.entry(watch.clone()).or_default() += 1;
        }
        self.nodes.insert(subpath.into(), node);
        true
    }

    fn node(&self, subpath: &Path) -> Option<Node> {
        let real = join(&self.root, subpath);
        if self.is_confined && escapes(&self.root, &real) {
            return None;
        }
        let is_root = subpath.as_os_str().is_empty();
        let mut node = Node::default();
        let directory = if is_root {
            // Some drives on Windows have no canonical paths.
            node.anchors.push(real.is_dir().then(|| fs::canonicalize(&real).unwrap_or(real))?);
            node.anchors.first().cloned()
        } else {
            let kind = fs::symlink_metadata(&real).ok()?.file_type();
            if kind.is_dir() {
                Some(if INOTIFY { fs::canonicalize(&real).ok()? } else { real })
            } else if !kind.is_symlink() {
                return None;
            } else {
                let is_rare = |target: &PathBuf| {
                    self.anchors.get(target).is_none_or(|links| links.len() < links::MAX_ALIASES)
                };
                let target = if real.is_dir() {
                    Some(links::directory(&real).filter(is_rare)?)
                } else {
                    None
                };
                node.anchors = links::hops(&real);
                // Only its directory sees a target being replaced.
                let parents = node.anchors.iter().filter_map(|hop| hop.parent());
                node.watches
                    .extend(parents.filter(|_| INOTIFY || target.is_none()).map(Into::into));
                target
            }
        };
        if let Some(directory) = directory {
            node.is_folder = true;
            (node.is_leaf, node.is_large) = shape(&fs::metadata(&directory).ok()?);
            if INOTIFY || !node.anchors.is_empty() {
                node.watches.push(directory);
            }
        }
        if !INOTIFY && let Some(root) = self.nodes.get(Path::new("")) {
            node.watches.retain(|watch| !root.anchors.iter().any(|root| watch.starts_with(root)));
        }
        Some(node)
    }

    /// Whether a link came to lead elsewhere before its watches began.
    fn has_strayed(&self, subpath: &Path, node: &Node) -> bool {
        let is_link = !node.anchors.is_empty() && !subpath.as_os_str().is_empty();
        is_link && links::hops(&self.root.join(subpath)) != node.anchors
    }

    /// Asks for all the watches of `subpaths` at once, since each request waits for notify's thread.
    /// Those that are held are asked for again: the path may name another directory by now.
    fn watch(&mut self, subpaths: &[PathBuf]) {
        let request = if INOTIFY { PathOp::watch_non_recursive } else { PathOp::watch_recursive };
        let (owners, mut requests): (Vec<_>, Vec<_>) = (subpaths.iter())
            .flat_map(|subpath| {
                self.nodes[subpath].watches.iter().map(move |watch| (subpath, watch))
            })
            .map(|(subpath, watch)| (subpath, request(watch.clone())))
            .unzip();
        while !requests.is_empty()
            && let Err(failed) = self.system.update_paths(requests)
        {
            let index = owners.len().saturating_sub(failed.remaining.len() + 1);
            let kind = match &failed.source.kind {
                notify::ErrorKind::PathNotFound => io::ErrorKind::NotFound,
                notify::ErrorKind::Io(cause) => cause.kind(),
                _ => io::ErrorKind::Other,
            };
            match kind {
                // Its parent's watch tells of that.
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {}
                io::ErrorKind::PermissionDenied => {
                    self.nodes.entry(owners[index].clone()).or_default().is_forbidden = true;
                }
                _ => {
                    self.refused.extend(owners[index..].iter().copied().cloned());
                    self.refusal.get_or_insert(failed.source);
                    return;
                }
            }
            requests = failed.remaining;
        }
    }

    /// Removes the nodes at and under `subpath`, and gives the watches that they held.
    fn remove(&mut self, subpath: &Path) -> Vec<PathBuf> {
        let subpaths: Vec<_> =
            under(&self.nodes, subpath).map(|(subpath, _)| subpath.clone()).collect();
        let mut watches = Vec::new();
        for subpath in subpaths {
            let node = self.nodes.remove(&subpath).unwrap_or_default();
            for anchor in node.anchors {
                let anchored = self.anchors.entry(anchor.clone()).or_default();
                anchored.retain(|other| *other != subpath);
                if anchored.is_empty() {
                    self.anchors.remove(&anchor);
                }
            }
            watches.extend(node.watches);
            self.unlisted.remove(&subpath);
            self.refused.remove(&subpath);
        }
        watches
    }

    fn release(&mut self, watches: Vec<PathBuf>) {
        for watch in watches {
            let Some(holders) = self.holders.get_mut(&watch) else { continue };
            *holders -= 1;
            if *holders == 0 {
                self.holders.remove(&watch);
                // It is gone already if its directory is.
                let _ = self.system.unwatch(&watch);
            }
        }
    }
}

/// Whether a directory is [a leaf](Node::is_leaf), and whether it is slow to list.
fn shape(directory: &fs::Metadata) -> (bool, bool) {
    // Each directory inside adds a link. A file system that does not count them says 1, and what
    // one that miscounts hides is found with the links.
    #[cfg(unix)]
    let is_childless = std::os::unix::fs::MetadataExt::nlink(directory) == 2;
    #[cfg(not(unix))]
    let is_childless = false;
    (is_childless || !INOTIFY, directory.len() > 4096 || !INOTIFY)
}

/// The entries at and under `top`.
pub(super) fn under<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    top: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    let from = map.range::<Path, _>((Bound::Included(top), Bound::Unbounded));
    from.take_while(move |(path, _)| path.starts_with(top))
}
