//! The trait behind every store of files, and the types that its methods take and give.

pub(crate) mod cooked;
pub(crate) mod demand;
pub(crate) mod entry;
pub(crate) mod parts;
pub(crate) mod progress;
pub(crate) mod report;
pub(crate) mod shared;
pub(crate) mod stored_layout;
pub(crate) mod transaction;
pub(crate) mod watch;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;
use std::time::SystemTime;

use crate::library::cooked::window;
use crate::tree::placement::PROTECT;
use crate::{
    Buffer, Demand, Entry, Error, Folder, Path, Report, Result, Stream, Transaction, Tree, Watch,
    Watcher,
};

/// One store of files.
///
/// Names are answered at once, and compare as [`Path`] does. Contents may be slow: instead of
/// waiting on a network, a library takes a [ticket](Demand::ticket), starts the fetch and answers
/// [`Poll::Pending`]. When the fetch has ended, well or badly, it wakes the ticket and is asked
/// again.
///
/// An [`Entry`] that a library is given is one that it returned, perhaps long before.
/// Errors need not name the file; the [`Tree`](crate::Tree) adds it.
#[doc(alias("Source", "Backend"))]
#[expect(unused_variables, reason = "the defaults ignore most of their arguments")]
pub trait Library: Send + Sync + 'static {
    /// What messages call this library, such as `assets/`.
    fn name(&self) -> &str;

    /// The file or deletion at `path`, with its stored spelling. A folder is no answer.
    fn find(&self, path: &Path) -> Result<Option<Entry>>;

    /// The files, deletions and folders directly in `folder`, in any order. None if there is no such folder.
    fn list(&self, folder: &Path) -> Result<Vec<Entry>>;

    /// Whether it has a directory at `folder`, which unlike a folder in a pack can be empty.
    fn has_directory(&self, folder: &Path) -> bool {
        false
    }

    /// A file's size in bytes.
    fn size(&self, file: &Entry) -> Result<u64>;

    /// Opens a file as a stream.
    fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>>;

    /// Reads a file whole.
    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        match self.open(file, demand)? {
            Poll::Ready(stream) => stream.read_whole(demand.pool()).map(Poll::Ready),
            Poll::Pending => Ok(Poll::Pending),
        }
    }

    /// Reads a range of a file, such as one [variant](crate::File::variant). Implement it if that can
    /// be done quicker than through a stream.
    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> Result<Poll<Buffer>> {
        let Poll::Ready(whole) = self.open(file, demand)? else { return Ok(Poll::Pending) };
        window(whole, &[part])?.read_whole(demand.pool()).map(Poll::Ready)
    }

    /// Brings what the library remembers about `path` up to date, if its store can change behind
    /// its back. The tree calls this before it says that a file is missing.
    fn refresh(&self, path: &Path) {}

    /// Looks at the whole store again, and tells those who [listen](Self::listen) if it has changed.
    fn rescan(&self) -> Result<()> {
        Ok(())
    }

    /// Sends `watcher` the changes that are [committed](Self::commit) or found by a
    /// [rescan](Self::rescan), until the [`Watch`] is dropped. It starts no thread.
    fn listen(&self, watcher: Watcher) -> Watch {
        Watch::default()
    }

    /// Sends `watcher` every change from now until the [`Watch`] is dropped. A library that never
    /// changes has nothing to do.
    ///
    /// The tree [refreshes](Self::refresh) each path that is reported. What the library remembers
    /// of the paths *under* a changed folder, it must forget before it reports.
    fn watch(&self, watcher: Watcher) -> Result<Watch> {
        Ok(self.listen(watcher))
    }

    /// When a file was last written, if the library keeps such times.
    fn modified(&self, file: &Entry) -> Result<Option<SystemTime>> {
        Ok(None)
    }

    /// The BLAKE3 hash of a file's content, if that is known without reading it.
    fn digest(&self, file: &Entry) -> Option<[u8; 32]> {
        None
    }

    /// A number that changes whenever a file's content does, from a library that has no
    /// [digest](Self::digest) and can [read a part](Self::read_part) alone. A loader that wants parts
    /// of a file reads it whole if it has neither, as they could be of different versions.
    fn stamp(&self, file: &Entry) -> Result<Option<u64>> {
        Ok(None)
    }

    /// What is stored about a file beside its version.
    fn fields(&self, file: &Entry) -> Result<Fields> {
        Ok(Fields::new())
    }

    /// The library's own settings. By default they are those of its [packs](Self::packs) as one: the
    /// later pack's values win, and the paths that any protects stay protected.
    fn configuration(&self) -> Fields {
        let mut all = Fields::new();
        for (key, value) in self.packs().into_iter().flatten() {
            let earlier = all.get(&key).filter(|earlier| key == PROTECT && **earlier != value);
            let value = earlier.map(|earlier| format!("{earlier};{value}")).unwrap_or(value);
            all.insert(key, value);
        }
        all
    }

    /// The configuration of each pack that it joins, if it is made of packs as an install is. Each
    /// can belong to another [project](crate::projects::Projects).
    fn packs(&self) -> Vec<Fields> {
        Vec::new()
    }

    /// What the [pack](Self::packs) with this index has at `path`, whether or not that wins.
    fn find_in_pack(&self, pack: usize, path: &Path) -> Result<Option<Entry>> {
        self.find(path)
    }

    /// How many entries it has. A library that answers must tell those who [listen](Self::listen)
    /// of every new one, as the tree may then remember its paths instead of asking.
    fn counts(&self) -> Option<Counts> {
        None
    }

    /// Who has signed it, and whether it is encrypted.
    fn protection(&self) -> Protection {
        Protection::default()
    }

    /// The file or folder on disk that it is.
    fn location(&self) -> Option<&std::path::Path> {
        None
    }

    /// Makes a transaction's changes. Unless this is implemented, the library is read-only.
    fn commit(&self, transaction: &Transaction) -> Result<()> {
        Err(Error::refused("this library is read-only").in_file(self.name()))
    }

    /// Whether it serves files from `tree`, which then refuses to mount it. A library that wraps
    /// another must forward this.
    fn is_view_of(&self, tree: &Tree) -> bool {
        false
    }

    /// What it had to assume when it was opened, and the user should hear of.
    fn warnings(&self) -> Vec<Error> {
        Vec::new()
    }

    /// The [`Folder`] that it is. A library that wraps one must forward this, so that the links in
    /// it are checked when it is a mod, is behind a view or is packed.
    fn as_folder(&self) -> Option<&Folder> {
        None
    }

    /// Where `path` is, or would be written, once the links below the folder `within` are followed.
    fn follow_links(&self, path: &Path, within: &Path) -> LinkTarget {
        self.as_folder().map_or(LinkTarget::NoLink, |folder| folder.follow(path, within))
    }

    /// The [shared file](crate::File::linked) that one of its files links to by this hash.
    fn linked(&self, file: &Entry, hash: &str) -> Result<Option<Entry>> {
        let _ = file;
        self.find(&shared::shared_path(hash)?)
    }

    /// Checks every stored byte.
    fn verify(&self) -> Report {
        Report::of_reading(self)
    }
}

macro_rules! forward {
    ($(fn $name:ident(&self $(, $argument:ident: $type:ty)*) $(-> $result:ty)?;)*) => {$(
        fn $name(&self $(, $argument: $type)*) $(-> $result)? {
            (**self).$name($($argument),*)
        }
    )*};
}

/// Lets the caller keep a handle on a library that it has mounted.
#[warn(clippy::missing_trait_methods)]
impl<L: Library + ?Sized> Library for Arc<L> {
    forward! {
        fn name(&self) -> &str;
        fn find(&self, path: &Path) -> Result<Option<Entry>>;
        fn list(&self, folder: &Path) -> Result<Vec<Entry>>;
        fn has_directory(&self, folder: &Path) -> bool;
        fn size(&self, file: &Entry) -> Result<u64>;
        fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>>;
        fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>>;
        fn read_part(&self, file: &Entry, part: Range<u64>, demand: &Demand<'_>)
            -> Result<Poll<Buffer>>;
        fn refresh(&self, path: &Path);
        fn watch(&self, watcher: Watcher) -> Result<Watch>;
        fn modified(&self, file: &Entry) -> Result<Option<SystemTime>>;
        fn rescan(&self) -> Result<()>;
        fn listen(&self, watcher: Watcher) -> Watch;
        fn digest(&self, file: &Entry) -> Option<[u8; 32]>;
        fn stamp(&self, file: &Entry) -> Result<Option<u64>>;
        fn fields(&self, file: &Entry) -> Result<Fields>;
        fn configuration(&self) -> Fields;
        fn packs(&self) -> Vec<Fields>;
        fn find_in_pack(&self, pack: usize, path: &Path) -> Result<Option<Entry>>;
        fn counts(&self) -> Option<Counts>;
        fn protection(&self) -> Protection;
        fn location(&self) -> Option<&std::path::Path>;
        fn commit(&self, transaction: &Transaction) -> Result<()>;
        fn is_view_of(&self, tree: &Tree) -> bool;
        fn warnings(&self) -> Vec<Error>;
        fn as_folder(&self) -> Option<&Folder>;
        fn follow_links(&self, path: &Path, within: &Path) -> LinkTarget;
        fn linked(&self, file: &Entry, hash: &str) -> Result<Option<Entry>>;
        fn verify(&self) -> Report;
    }
}

/// Where a path leads once its links are [followed](Library::follow_links).
#[derive(Debug)]
#[non_exhaustive]
pub enum LinkTarget<P = Path> {
    /// There is no link on its way.
    NoLink,
    /// To this path, in the folder that was asked about.
    Inside(P),
    /// Out of that folder, or nowhere.
    Outside,
}

impl<P> LinkTarget<P> {
    pub(crate) fn map<Q>(self, convert: impl FnOnce(P) -> Q) -> LinkTarget<Q> {
        match self {
            Self::NoLink => LinkTarget::NoLink,
            Self::Inside(path) => LinkTarget::Inside(convert(path)),
            Self::Outside => LinkTarget::Outside,
        }
    }
}

/// How many entries a library has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Its files.
    pub files: u64,
    /// Its [deletions](Entry::deletion).
    pub deletions: u64,
}

/// How a library is guarded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Protection {
    /// The Ed25519 key that it says that it is signed by.
    pub signer: Option<[u8; 32]>,
    /// Whether that key is trusted, so that all that is read is checked against its signature.
    pub is_trusted: bool,
    /// Whether it is stored encrypted.
    pub is_encrypted: bool,
}

/// Named values: a file's [fields](crate::File::fields), or a library's configuration.
pub type Fields = BTreeMap<String, String>;

/// New keys are the one way to extend fields or a configuration that old readers pass over. What
/// such a key says may not hold of new content, so it is not carried over to any.
#[cfg(feature = "store")]
pub(crate) fn is_reserved(key: &str) -> bool {
    key.trim().starts_with("sutler.")
}
