//! Where a library goes in a tree.

use crate::{Glob, Result};

/// A file on a higher layer hides any on a lower one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Layer {
    /// The game and its patches. The highest version wins, then the later mount.
    #[default]
    Base,
    /// Expansions, which compete among themselves as the base's libraries do.
    AddOn,
    /// Mods. The later mount wins, and versions play no part.
    Mod,
}

/// How to [mount](crate::Tree::mount_with) a library. The default is at the root of the base layer.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Placement {
    pub(crate) label: Option<String>,
    pub(crate) layer: Layer,
    pub(crate) prefix: String,
    pub(crate) protected: Vec<String>,
}

impl Placement {
    /// At the root of the base layer.
    pub fn new() -> Self {
        Self::default()
    }

    /// What to [unmount](crate::Tree::unmount) it by, in place of the library's name. It replaces
    /// any mount that has this label, in one step and at the same place in the order.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// The layer.
    pub fn layer(self, layer: Layer) -> Self {
        Self { layer, ..self }
    }

    /// The folder of the tree in which the library's root appears.
    pub fn prefix(self, folder: impl Into<String>) -> Self {
        Self { prefix: folder.into(), ..self }
    }

    /// Keeps higher layers from replacing, deleting or adding the files that a [`Glob`] selects.
    /// The glob starts at the library's root.
    pub fn protect(mut self, glob: impl Into<String>) -> Self {
        self.protected.push(glob.into());
        self
    }
}

/// The key of a library's configuration that lists its protected paths.
pub(crate) const PROTECT: &str = "protect";

/// The globs in a value of [`PROTECT`].
pub(crate) fn protected_globs(value: &str) -> impl Iterator<Item = Result<Glob>> {
    value.split([';', '\n']).filter(|glob| !glob.trim_ascii().is_empty()).map(Glob::new)
}
