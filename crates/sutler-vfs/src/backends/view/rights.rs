//! What a view allows.

use super::View;
use crate::{Action, Change, Content, Error, ErrorKind, Glob, Path, Result, Transaction, Tree};

/// The rights of a [`View`] to be. It allows nothing until told to.
#[derive(Clone, Debug)]
#[must_use]
pub struct ViewBuilder {
    tree: Tree,
    rights: Result<Rights>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Rights {
    pub(super) name: String,
    pub(super) root: Path,
    pub(super) readable: Vec<Glob>,
    /// Each with the label of the mount that takes the writes.
    writable: Vec<(Glob, String)>,
    denied: Vec<Glob>,
}

impl ViewBuilder {
    pub(super) fn new(tree: &Tree, name: &str) -> Self {
        Self { tree: tree.clone(), rights: Ok(Rights { name: name.into(), ..Rights::default() }) }
    }

    /// Makes a folder of the tree the view's root, where its paths and globs start.
    pub fn root(self, folder: &str) -> Self {
        self.with(Path::new(folder), |rights, root| rights.root = root)
    }

    /// Lets the files that a [`Glob`] selects be listed and read.
    pub fn read(self, glob: &str) -> Self {
        self.with(Glob::new(glob), |rights, glob| rights.readable.push(glob))
    }

    /// Lets the files that a [`Glob`] selects be written, in the mount that has `label`. It gives no
    /// right to read them, and renaming one needs both.
    pub fn write(self, glob: &str, label: &str) -> Self {
        self.with(Glob::new(glob), |rights, glob| rights.writable.push((glob, label.into())))
    }

    /// Takes every right to the files that a [`Glob`] selects.
    pub fn deny(self, glob: &str) -> Self {
        self.with(Glob::new(glob), |rights, glob| rights.denied.push(glob))
    }

    /// The view. It fails if a path or glob was malformed.
    pub fn build(self) -> Result<View> {
        Ok(View { tree: self.tree, rights: self.rights?.into() })
    }

    fn with<T>(self, parsed: Result<T>, add: impl FnOnce(&mut Rights, T)) -> Self {
        let rights = self.rights.and_then(|mut rights| {
            add(&mut rights, parsed?);
            Ok(rights)
        });
        Self { rights, ..self }
    }
}

impl Rights {
    pub(super) fn outside(&self, path: &Path) -> Path {
        self.root.child(path.as_str())
    }

    fn is_denied(&self, path: &Path) -> bool {
        path.is_root() || self.denied.iter().any(|glob| glob.matches(path))
    }

    pub(super) fn can_read(&self, path: &Path) -> bool {
        !self.is_denied(path) && self.readable.iter().any(|glob| glob.matches(path))
    }

    /// The label of the mount that takes the writes to a path, if it may be written.
    pub(super) fn writes_to(&self, path: &Path) -> Option<&str> {
        let (_, label) = self.writable.iter().find(|(glob, _)| glob.matches(path))?;
        (!self.is_denied(path)).then_some(label)
    }

    /// The view's path for one of the tree's, if it may be read.
    pub(super) fn visible(&self, path: &Path) -> Option<Path> {
        path.below(&self.root).filter(|path| self.can_read(path))
    }

    pub(super) fn sees(&self, change: &Change) -> Option<Change> {
        match change {
            Change::File(path) => self.visible(path).map(Change::File),
            // A folder's own name may be one that the view does not show.
            Change::Folder(path) => (path.below(&self.root).or_else(|| self.root.below(path)))
                .map(|_| Change::Folder(Path::root())),
            Change::Error(error) => Some(Change::Error(self.redact(error))),
        }
    }

    /// An error of the same sort, without the paths and libraries that it named.
    pub(super) fn redact(&self, error: &Error) -> Error {
        let cause = match error.kind() {
            ErrorKind::NotFound => return Error::missing_from(&self.name),
            ErrorKind::TooLarge | ErrorKind::Invalid => error.message(),
            ErrorKind::Ambiguous => "another file or a folder has its name",
            ErrorKind::Damaged => "it is damaged",
            ErrorKind::Refused | ErrorKind::Untrusted => "its library refuses this",
            _ => "its library failed",
        };
        Error::new(error.kind(), cause)
    }

    pub(super) fn refusal(&self, what: &str) -> Error {
        Error::refused(format!("{} may not {what}", self.name))
    }

    /// The label of the mount that a transaction is for, if it is allowed and changes anything.
    pub(super) fn target(&self, transaction: &Transaction) -> Result<Option<&str>> {
        if !transaction.configuration.is_empty() || transaction.version.is_some() {
            return Err(self.refusal("set a library's configuration or version"));
        }
        for step in transaction.steps()? {
            let forbidden = match &step.action {
                Action::RenameTo(_) if !self.can_read(&step.path) => {
                    "read it, and so may not rename it"
                }
                Action::Put(Content::Disk(_) | Content::Precompressed(_)) => "read the disk",
                #[cfg(feature = "store")]
                Action::Put(Content::Stored(_)) => "read the disk",
                Action::PutDeletion => "delete from other libraries",
                Action::SetField(key, _) if key.trim() == "version" => "set a version",
                _ => continue,
            };
            return Err(self.refusal(forbidden).in_file(&step.path));
        }
        let mut target = None;
        for path in transaction.paths() {
            let Some(label) = self.writes_to(path) else {
                return Err(self.refusal("write it").in_file(path));
            };
            if *target.get_or_insert(label) != label {
                let refusal = self.refusal("write to two libraries in one transaction");
                return Err(refusal.in_file(path));
            }
        }
        Ok(target)
    }
}
