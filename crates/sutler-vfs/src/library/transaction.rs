//! Changes to a library that are made together.

use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;

use crate::{Buffer, Error, File, InFile, Path, Result, Stream};

/// Changes to a library, made in order by [`Library::commit`](crate::Library::commit).
///
/// A pack or database makes all of them or none. A folder replaces each file in one step, and
/// stores no versions, authors or fields. A bad path is an error of the commit.
///
/// ```
/// use sutler_vfs::{Library, Memory, Transaction};
///
/// let saves = Memory::new("saves");
/// saves.commit(Transaction::new().put("new.sav", "level 2").rename("new.sav", "slot-1.sav"))?;
/// # Ok::<(), sutler_vfs::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Transaction {
    pub(crate) steps: Vec<Step>,
    pub(crate) configuration: Vec<(String, String)>,
    pub(crate) version: Option<u64>,
    pub(crate) author: Option<String>,
    /// It is apart from the configuration, in which its key is refused.
    #[cfg(feature = "store")]
    pub(crate) origin: Option<crate::tree::origin::Origin>,
    error: Option<Error>,
}

/// One of a transaction's changes, as a [library](crate::Library::commit) is given it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The file.
    pub path: Path,
    /// What to do to it.
    pub action: Action,
}

/// What a [`Step`] does. A library refuses those that it does not know.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Action {
    /// See [`Transaction::put`].
    Put(Content),
    /// See [`Transaction::remove`].
    Remove,
    /// See [`Transaction::put_deletion`].
    PutDeletion,
    /// See [`Transaction::rename`].
    RenameTo(Path),
    /// See [`Transaction::set_field`].
    SetField(String, String),
}

/// What a file is to hold.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Content {
    /// These bytes.
    Bytes(Buffer),
    /// Those of a file in a tree.
    Copy(File),
    /// Those of a file on disk.
    Disk(PathBuf),
    /// Those in a [precompressed entry](Transaction::put_precompressed) on disk, which only a pack or database takes.
    Precompressed(PathBuf),
    /// Those of a file in a tree, which have been read already. A [`Packer`](crate::Packer) puts small files so.
    Loaded(File, Buffer),
    /// Those that a pack or database [stores](Transaction::put_stored) at the same path, which only another one takes.
    #[cfg(feature = "store")]
    Stored(crate::Store),
}

impl Transaction {
    /// A transaction that changes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The version of the files that it puts, renames and deletes. Without one they get the
    /// library's, or keep their own if that is higher.
    pub fn set_version(&mut self, version: u64) -> &mut Self {
        self.version = Some(version);
        self
    }

    /// The author of the files that it puts and deletes.
    pub fn set_author(&mut self, author: impl Into<String>) -> &mut Self {
        self.author = Some(author.into());
        self
    }

    /// Creates a file, or replaces its content and keeps its fields.
    pub fn put(&mut self, path: impl AsRef<str>, content: impl Into<Buffer>) -> &mut Self {
        self.add(path.as_ref(), Ok(Action::Put(Content::Bytes(content.into()))))
    }

    /// [Puts](Self::put) a file from disk, of any size. It is read during the commit.
    pub fn put_from_disk(&mut self, path: impl AsRef<str>, file: impl Into<PathBuf>) -> &mut Self {
        self.add(path.as_ref(), Ok(Action::Put(Content::Disk(file.into()))))
    }

    /// [Puts](Self::put) a [`PrecompressedEntry`](crate::packing::PrecompressedEntry) from disk, which costs only a
    /// copy. It is read during the commit.
    #[cfg(feature = "store")]
    pub fn put_precompressed(
        &mut self,
        path: impl AsRef<str>,
        file: impl Into<PathBuf>,
    ) -> &mut Self {
        self.add(path.as_ref(), Ok(Action::Put(Content::Precompressed(file.into()))))
    }

    /// [Puts](Self::put) the file that `from` has at this path, with exactly its fields and its stored
    /// blocks, which costs only a copy. `from` must have the same key and compression, and can be
    /// the file that a [`Packer`](crate::Packer) replaces.
    ///
    /// Only checksums are checked, so use it for a pack that nobody can have tampered with.
    #[cfg(feature = "store")]
    pub fn put_stored(&mut self, path: impl AsRef<str>, from: &crate::Store) -> &mut Self {
        self.add(path.as_ref(), Ok(Action::Put(Content::Stored(from.clone()))))
    }

    /// [Puts](Self::put) a file of any tree, with its version and fields.
    pub fn copy(&mut self, path: impl AsRef<str>, file: File) -> &mut Self {
        self.add(path.as_ref(), Ok(Action::Put(Content::Copy(file))))
    }

    /// Moves a file, over any that is at `to`.
    pub fn rename(&mut self, from: impl AsRef<str>, to: impl AsRef<str>) -> &mut Self {
        self.add(from.as_ref(), Path::of_file(to.as_ref()).map(Action::RenameTo))
    }

    /// Takes a file or a deletion out of the library, which uncovers any that it hid.
    pub fn remove(&mut self, path: impl AsRef<str>) -> &mut Self {
        self.add(path.as_ref(), Ok(Action::Remove))
    }

    /// Stores a deletion, as a patch does: the file is gone from the libraries under this one too.
    pub fn put_deletion(&mut self, path: impl AsRef<str>) -> &mut Self {
        self.add(path.as_ref(), Ok(Action::PutDeletion))
    }

    /// Sets one of a file's fields: `version`, `author`, `original_name` or any other that does
    /// not start with `sutler.`. An empty value removes it.
    pub fn set_field(&mut self, path: impl AsRef<str>, key: &str, value: &str) -> &mut Self {
        self.add(path.as_ref(), Ok(Action::SetField(key.into(), value.into())))
    }

    /// Sets a value of the library's configuration. An empty value removes it.
    ///
    /// Sutler itself reads `version`, and `protect`, which is globs with `;` between them, each
    /// [protected](crate::Placement::protect) wherever the library is mounted. Keys that start with
    /// `sutler.` are reserved.
    pub fn configure(&mut self, key: &str, value: &str) -> &mut Self {
        self.configuration.push((key.into(), value.into()));
        self
    }

    fn add(&mut self, path: &str, action: Result<Action>) -> &mut Self {
        match action.and_then(|action| Ok(Step { path: Path::of_file(path)?, action })) {
            Ok(step) => self.steps.push(step),
            Err(error) => _ = self.error.get_or_insert(error),
        }
        self
    }

    /// Marks the library as a further part of a [project](crate::projects::Projects), whose main pack has the same
    /// settings file.
    #[cfg(feature = "store")]
    pub fn mark_as_part(&mut self) -> &mut Self {
        self.origin = Some(crate::tree::origin::Origin::Part);
        self
    }

    /// The [version](Self::set_version), for a library to store.
    pub fn version(&self) -> Option<u64> {
        self.version
    }

    /// The [author](Self::set_author), for a library to store.
    pub fn author(&self) -> Option<&str> {
        self.author.as_deref()
    }

    /// The configuration's keys and new values, for a library to store.
    pub fn configuration(&self) -> &[(String, String)] {
        &self.configuration
    }

    /// The changes to files, for a library to make. It fails if any had a bad path.
    pub fn steps(&self) -> Result<&[Step]> {
        self.error.clone().map_or(Ok(&self.steps), Err)
    }

    /// The steps, for a library that holds nothing but content.
    pub(crate) fn plain_steps(&self, library: &str) -> Result<&[Step]> {
        let steps = self.steps()?;
        let needs_more =
            |step: &Step| matches!(step.action, Action::PutDeletion | Action::SetField(..));
        if !self.configuration.is_empty() || steps.iter().any(needs_more) {
            let cause = "only a pack or database stores deletions, fields and a configuration";
            return Err(Error::refused(cause).in_file(library));
        }
        Ok(steps)
    }

    /// The paths that it changes.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.steps.iter().flat_map(|step| match &step.action {
            Action::RenameTo(to) => vec![&step.path, to],
            _ => vec![&step.path],
        })
    }

    /// The same changes, with every path put through `translate`.
    pub(crate) fn moved(&self, translate: impl Fn(&Path) -> Result<Path>) -> Result<Self> {
        let mut moved = self.clone();
        for step in &mut moved.steps {
            step.path = translate(&step.path)?;
            if let Action::RenameTo(to) = &mut step.action {
                *to = translate(to)?;
            }
        }
        Ok(moved)
    }
}

impl Content {
    /// Starts reading it.
    pub fn open(&self) -> Result<Stream> {
        match self {
            Self::Bytes(bytes) | Self::Loaded(_, bytes) => Ok(bytes.clone().into()),
            Self::Copy(file) => file.open(),
            Self::Precompressed(_) => {
                Err(Error::refused("only a pack or database stores a precompressed entry"))
            }
            #[cfg(feature = "store")]
            Self::Stored(_) => Err(Error::refused("only a pack or database takes stored blocks")),
            Self::Disk(file) => {
                // Asked first, as opening a pipe would wait for its other end.
                let open = || match fs::metadata(file)?.is_file() {
                    true => Stream::of_file(fs::File::open(file)?),
                    false => Err(Error::io("this is not a regular file")),
                };
                open().in_file(file.display())
            }
        }
    }
}

/// Fills `into` from a file that is being stored. With `is_last`, it must end there.
pub(crate) fn read_piece(stream: &mut Stream, into: &mut [u8], is_last: bool) -> Result<()> {
    match stream.read_exact(into) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(changed_size()),
        Err(error) => Err(error.into()),
        Ok(()) if is_last && stream.read(&mut [0])? > 0 => Err(changed_size()),
        Ok(()) => Ok(()),
    }
}

pub(crate) fn changed_size() -> Error {
    Error::io("it changed size while it was read; try again")
}
