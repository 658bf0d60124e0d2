//! A folder of a tree, for browsing.

use crate::{Error, File, Glob, Path, Result, Tree};

/// A folder of a [`Tree`]. It holds only its path, so each answer is current.
///
/// Start from [`Tree::root`]; for one library's own tree, from [`Mount::alone`](crate::Mount::alone).
#[derive(Clone, Debug)]
pub struct Directory {
    pub(super) tree: Tree,
    pub(super) path: Path,
}

impl Directory {
    fn at(&self, path: Path) -> Self {
        Self { tree: self.tree.clone(), path }
    }

    /// Its path in the tree.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its own name. The root's is empty.
    pub fn name(&self) -> &str {
        self.path.name()
    }

    /// The folder that holds it. The root has none.
    pub fn parent(&self) -> Option<Self> {
        Some(self.at(self.path.parent()?))
    }

    /// The files directly in it, in order of their folded names.
    pub fn files(&self) -> Result<Vec<File>> {
        Ok(self.tree.listing(&self.path).whole()?.files)
    }

    /// The folders directly in it, in order of their folded names.
    pub fn subfolders(&self) -> Result<Vec<Self>> {
        let folders = self.tree.shown(self.tree.listing(&self.path).whole()?.folders);
        Ok(folders.map(|path| self.at(path)).collect())
    }

    /// The file at a path from here.
    pub fn file(&self, path: impl AsRef<str>) -> Result<File> {
        self.tree.file(self.path.join(path.as_ref())?)
    }

    /// The folder at a path from here.
    pub fn subfolder(&self, path: impl AsRef<str>) -> Result<Self> {
        let path = self.path.join(path.as_ref())?;
        let Some(parent) = path.parent() else { return Ok(self.tree.root()) };
        let mut folders = self.tree.listing(&parent).folders;
        folders.retain(|folder| *folder == path);
        let found = self.tree.shown(folders).next().map(|path| self.at(path));
        found.ok_or_else(|| Error::not_found("no such folder").in_file(&path))
    }

    /// The files at any depth in it that `glob` selects, which starts here.
    pub fn glob(&self, glob: &Glob) -> impl Iterator<Item = Result<File>> + use<> {
        let (glob, here) = (glob.clone(), self.path.clone());
        let files = self.tree.files_under(here.child(glob.base().as_str()));
        let selects = move |file: &File| file.path().below(&here).is_some_and(|p| glob.matches(&p));
        files.filter(move |file| file.as_ref().map_or(true, &selects))
    }
}
