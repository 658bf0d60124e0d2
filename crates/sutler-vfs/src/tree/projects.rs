//! Which settings file each file of a tree goes by.

mod grouping;
mod member;

use std::sync::{Arc, Weak};

use member::Member;

use super::Tree;
use super::mount_table::MountTable;
use crate::{File, Layer, Mount, Path, Result};

/// The projects of a tree at one moment.
///
/// A *project* is the libraries that were made from one folder of assets: a build's packs and their
/// patches. They share a settings file, whose name the caller gives and whose content is not parsed
/// here. A library that was not built and has no such file is *loose*, and its files go by the
/// project whose files they replace, or else by the game's.
pub struct Projects {
    table: Arc<MountTable>,
    /// In the order of the mounts, each with its index in `all` unless it is loose.
    members: Vec<(Member, Option<usize>)>,
    all: Vec<Project>,
    game: Option<usize>,
}

/// The libraries that share a settings file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Project {
    /// The one that the others are parts or patches of.
    pub mount: Mount,
    /// The settings file that wins among them, unless it has none or that is deleted.
    pub settings: Option<File>,
}

/// Tells whether a tree's mounts have changed, and so whether its [`Projects`] may have. It keeps no
/// library open.
#[derive(Debug)]
pub struct Revision(Weak<MountTable>);

impl Revision {
    /// The tree's present one.
    pub fn of(tree: &Tree) -> Self {
        Self(Arc::downgrade(&tree.table()))
    }

    /// Whether it is still the tree's.
    pub fn is_current(&self, tree: &Tree) -> bool {
        std::ptr::eq(self.0.as_ptr(), Arc::as_ptr(&tree.table()))
    }
}

impl Projects {
    /// Groups a tree's libraries. `name` is where each has its settings file.
    pub fn of(tree: &Tree, name: &Path) -> Result<Self> {
        let table = tree.0.table.load_full();
        let mut members = Vec::new();
        for mount in table.mounts() {
            members.extend(Member::all_of(mount, name)?);
        }
        let grouping::Grouping { all, game, indices } =
            grouping::group(&members, name, table.max_version);
        Ok(Self { table, members: members.into_iter().zip(indices).collect(), all, game })
    }

    /// Has the folders look again for their settings files.
    pub fn refresh(tree: &Tree, name: &Path) {
        for mount in tree.mounts() {
            mount.library().refresh(name);
        }
    }

    /// In the order of their mounts.
    pub fn all(&self) -> &[Project] {
        &self.all
    }

    /// The index of the game's own project, if it has one.
    pub fn game(&self) -> Option<usize> {
        self.game
    }

    /// The index of the project that a file goes by, and its path from that project's root. None
    /// stands for the game's.
    pub fn of_file(&self, path: &Path) -> Option<(usize, Path)> {
        let winner = self.table.winner(path).ok().flatten();
        let index = winner.and_then(|winner| self.of_winner(&winner)).or_else(|| {
            let holds = |project: &Project| {
                let prefix = project.mount.prefix();
                project.mount.layer() != Layer::Mod
                    && !prefix.is_root()
                    && path.below(prefix).is_some()
            };
            let holders = (0..self.all.len()).rev().filter(|&index| holds(&self.all[index]));
            holders.max_by_key(|&index| self.all[index].mount.prefix().as_str().len())
        })?;
        Some((index, path.below(self.all[index].mount.prefix())?))
    }

    fn of_winner(&self, winner: &File) -> Option<usize> {
        let is_mod = |file: &File| file.mount.layer() == Layer::Mod;
        let own = self.of_member(winner);
        if own.is_some() && !is_mod(winner) {
            return own;
        }
        let path = winner.path();
        let (of_mods, of_game): (Vec<_>, Vec<_>) = (self.table.candidates(path))
            .filter(|&mount| *mount != winner.mount)
            .filter_map(|mount| mount.find(path).ok()?)
            .filter(|file| file.entry.is_file() && self.table.exclusion(file).is_none())
            .partition(is_mod);
        let first = |files: &[File]| files.iter().find_map(|file| self.of_member(file));
        // A mod cannot change the settings of a file that it replaces.
        if of_game.is_empty() && is_mod(winner) {
            own.or_else(|| first(&of_mods))
        } else {
            first(&of_game)
        }
    }

    /// The project of the library, or of the pack in it, that has this file.
    fn of_member(&self, file: &File) -> Option<usize> {
        let start = self.members.iter().position(|(member, _)| member.mount == file.mount)?;
        let packs = self.members[start..].chunk_by(|a, b| a.0.mount == b.0.mount).next()?;
        if packs.iter().all(|(_, index)| *index == packs[0].1) {
            return packs[0].1;
        }
        let has_it = |member: &Member| {
            member.find(file.entry.path()).is_some_and(|own| own.version() == file.version())
        };
        packs.iter().rfind(|(member, _)| has_it(member))?.1
    }
}

impl_debug!(Projects, all);
