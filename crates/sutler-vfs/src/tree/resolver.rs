//! Which of the files at one path wins.

use super::mount_table::MountTable;
use crate::{File, Layer, Mount};

/// How a library's file fares against the others at its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OfferStatus {
    /// It is the one that the tree serves or, if it is a deletion, obeys.
    Wins,
    /// Another wins.
    Hidden,
    /// Its version is past the tree's [highest](crate::Tree::set_max_version).
    TooNew,
    /// A lower layer [protects](crate::Placement::protect) its path.
    Protected,
}

/// What one library has at a path. See [`Tree::offers`](crate::Tree::offers).
#[derive(Clone, Debug)]
pub struct Offer {
    pub(super) file: File,
    pub(super) status: OfferStatus,
}

impl Offer {
    /// The mount that has it.
    pub fn mount(&self) -> &Mount {
        self.file.mount()
    }

    /// Its version.
    pub fn version(&self) -> Option<u64> {
        self.file.version()
    }

    /// The file, which can be read even if it does not win. A deletion has none.
    pub fn file(&self) -> Option<&File> {
        (!self.file.entry.is_deletion()).then_some(&self.file)
    }

    /// How it fares.
    pub fn status(&self) -> OfferStatus {
        self.status
    }
}

/// Finds the winner among the files at one path, which it is given from the highest mount down.
#[derive(Default)]
pub(super) struct Resolver {
    pub(super) best: Option<File>,
    is_over: bool,
}

impl Resolver {
    /// Whether nothing in `mount` or below it could win.
    pub(super) fn is_decided(&self, mount: &Mount) -> bool {
        self.is_over || self.best.as_ref().is_some_and(|file| file.mount.layer() != mount.layer())
    }

    pub(super) fn consider(&mut self, file: File, table: &MountTable) {
        if self.is_decided(&file.mount) || table.exclusion(&file).is_some() {
            return;
        }
        // Against a file with no version, the later mount wins: it hides all that came before.
        self.is_over = file.version().is_none() || file.mount.layer() == Layer::Mod;
        if self.best.as_ref().is_none_or(|best| file.version() > best.version()) {
            self.best = Some(file);
        }
    }
}
