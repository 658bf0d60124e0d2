//! Packs and databases. They share one index, one way to check and sign, and one way to commit, and
//! differ only in their [storage backend](storage::Storage).

mod blocks;
mod chunks;
mod codec;
mod commit;
mod content;
mod cutter;
mod encoding;
mod following;
mod format;
mod held_heads;
#[cfg(feature = "install")]
pub mod install;
mod installed;
#[cfg_attr(not(feature = "crypto"), path = "store/no_keys.rs")]
pub(crate) mod keys;
mod node;
mod pack_bytes;
mod pack_file;
mod pack_sink;
mod plan;
mod precompressed;
mod precompressed_library;
mod read_ahead;
mod record;
mod reindex;
mod snapshot;
#[cfg(feature = "database")]
mod sqlite;
mod storage;
mod stored_records;
mod verify;
mod writer;

use std::ops::Range;
use std::path::Path as OsPath;
use std::sync::Arc;
use std::task::Poll;

pub use codec::Compression;
pub(crate) use commit::Creation;
pub(crate) use following::Previous;
pub(crate) use installed::Install;

pub(crate) use plan::library_version;
pub use precompressed::PrecompressedEntry;
pub(crate) use record::VERSION;
use record::{Blob, Key, Kind, Record};
use snapshot::Snapshot;
#[cfg(all(unix, feature = "database"))]
pub(crate) use sqlite::is_sqlite;
use storage::Storage;

use crate::disk::format::Format;
use crate::disk::tracked::{BackingFile, Tracked};
use crate::{
    Buffer, Change, Counts, Demand, Entry, Error, Fields, InFile, Library, OpenOptions, Path,
    Protection, Report, Result, Stream, Transaction, Watch, Watcher,
};

/// A pack (`.pak`) or a SQLite database (`.db`). Clones share it.
///
/// Opening costs the same for ten files and a million. Every read is checked, and every
/// [commit](Library::commit) is made whole or not at all, while readers go on. What another program
/// commits is seen when the tree is watched or [rescanned](crate::Tree::rescan).
///
/// ```
/// use sutler_vfs::{Library, OpenOptions, Store, Transaction, Tree};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let file = folder.path().join("saves.pak");
/// let saves = Store::create(file, &OpenOptions::new())?;
/// saves.commit(Transaction::new().set_author("Ada").put("slot-1/map.txt", "cave"))?;
///
/// let tree = Tree::new();
/// tree.mount(saves);
/// assert_eq!(tree.file("slot-1/map.txt")?.fields()?["author"], "Ada");
/// # Ok::<(), sutler_vfs::Error>(())
/// ```
#[doc(alias("Pack", "Database"))]
#[derive(Clone)]
pub struct Store(Arc<Tracked<Snapshot>>);

/// The user data of an entry, so that reading it needs no second lookup.
struct Found {
    snapshot: Arc<Snapshot>,
    blob: Blob,
    fields: Box<[u8]>,
}

impl Store {
    /// Opens a pack or a database.
    pub fn open(file: impl AsRef<OsPath>, options: &OpenOptions) -> Result<Self> {
        let backing = BackingFile::new(file.as_ref())?;
        let format = Format::of(&backing).in_file(&backing.name)?;
        Self::open_as(backing, format, options)
    }

    /// Opens a pack from its bytes, such as those that a browser has fetched, without a copy.
    /// Messages call it `name`. It is checked as a file is, and is read-only.
    pub fn from_bytes(name: &str, pack: impl Into<Buffer>, options: &OpenOptions) -> Result<Self> {
        let load = |backing: &BackingFile| {
            let storage = pack_bytes::PackBytes::new(backing, pack.into())?;
            Snapshot::load(backing, Arc::new(storage), options, false)
        };
        Ok(Self(Arc::new(Tracked::open(BackingFile::in_memory(name), load)?)))
    }

    pub(crate) fn open_as(
        backing: BackingFile,
        format: Format,
        options: &OpenOptions,
    ) -> Result<Self> {
        let load = |backing: &BackingFile| {
            let storage: Arc<dyn Storage> = match format {
                Format::Pack => Arc::new(pack_file::PackFile::new(backing, options)),
                #[cfg(feature = "database")]
                Format::Database => Arc::new(sqlite::Sqlite::new(backing, &options.handles)),
                #[cfg(not(feature = "database"))]
                Format::Database => return Err(format.not_built()),
                Format::Zip => {
                    return Err(Error::unsupported("this is a zip, not a pack or database"));
                }
            };
            Snapshot::load(backing, storage, options, false)
        };
        Ok(Self(Arc::new(Tracked::open(backing, load)?)))
    }

    /// Makes an empty database if the name ends in `.db`, and an empty pack if not. It fails if
    /// the file exists and is not empty. To fill one from a tree, see [`Packer`](crate::Packer).
    pub fn create(file: impl AsRef<OsPath>, options: &OpenOptions) -> Result<Self> {
        let (backing, compression) = (&BackingFile::new(file.as_ref())?, Compression::default());
        let (may_replace, previous, progress) = (false, None, &|_: u64| {});
        let creation = Creation { backing, options, compression, may_replace, previous, progress };
        creation.write(&Transaction::new()).in_file(&backing.name)?;
        Self::open(file, options)
    }

    /// Gives back the room that edits have left unused. A signature stays good, and no signing key
    /// is needed. A database's readers wait while it is rewritten.
    pub fn compact(&self) -> Result<()> {
        let compacted =
            commit::compact(&self.0.current()).and_then(|()| self.0.check_for_changes(true));
        compacted.map(drop).in_file(self.name())
    }

    /// The key that it says that it is signed by. Only [trusting](OpenOptions::trust) that key
    /// proves it.
    #[cfg(feature = "crypto")]
    pub fn signer(&self) -> Option<crate::PublicKey> {
        crate::PublicKey::from_bytes(&self.0.current().root.signature?.0)
    }

    /// Does `work` on a file as it was found or, if that state is gone, as it is now.
    fn with_content<T>(
        &self,
        file: &Entry,
        work: impl Fn(&Arc<Snapshot>, &Blob) -> Result<T>,
    ) -> Result<T> {
        if let Some(Found { snapshot, blob, .. }) = file.user_data() {
            match work(snapshot, blob) {
                Err(error) if self.0.is_stale_after(snapshot, &error) => {}
                outcome => return outcome,
            }
        }
        self.0.retry(|snapshot| {
            let record =
                record_at(snapshot, file.path())?.filter(|record| record.kind == Kind::File);
            work(snapshot, &record.ok_or_else(|| Error::missing_from(self.name()))?.blob)
        })
    }
}

fn record_at(snapshot: &Snapshot, path: &Path) -> Result<Option<Record>> {
    let record = snapshot.get(Key::new(path, false))?;
    Ok(record.filter(|record| record.kind != Kind::Folder && record.path == *path))
}

fn entry(snapshot: &Arc<Snapshot>, Record { path, kind, version, blob, fields }: Record) -> Entry {
    let entry = record::entry(path, kind, version, &fields);
    if kind == Kind::Folder {
        return entry;
    }
    entry.with_user_data(Arc::new(Found { snapshot: snapshot.clone(), blob, fields }))
}

impl Library for Store {
    fn name(&self) -> &str {
        &self.0.backing.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        self.0
            .retry(|snapshot| Ok(record_at(snapshot, path)?.map(|record| entry(snapshot, record))))
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let list = |snapshot: &Arc<Snapshot>| -> Vec<_> {
            let listed = |record: Result<Record>| match record {
                Ok(record) => (record.path.parent()? == *folder).then(|| entry(snapshot, record)),
                Err(error) => Some(Entry::listing_error(error.in_file(format!("{folder}/")))),
            };
            snapshot.records(Key::inside(folder)).into_iter().filter_map(listed).collect()
        };
        let whole = self.0.retry(|snapshot| {
            let entries = list(snapshot);
            entries.iter().try_for_each(Entry::check).map(|()| entries)
        });
        Ok(whole.unwrap_or_else(|_| list(&self.0.current())))
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        self.with_content(file, |_, blob| Ok(blob.size))
    }

    fn open(&self, file: &Entry, _: &Demand<'_>) -> Result<Poll<Stream>> {
        self.with_content(file, content::open).map(Poll::Ready)
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        self.with_content(file, |snapshot, blob| content::read_whole(snapshot, blob, demand.pool()))
            .map(Poll::Ready)
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> Result<Poll<Buffer>> {
        let read = |snapshot: &Arc<Snapshot>, blob: &Blob| {
            // The range is of the content that was found, and means nothing in any other.
            if self.digest(file).is_some_and(|found| found != blob.hash) {
                let cause = "it was replaced while it was in use";
                return Err(Error::new(crate::ErrorKind::Io, cause).with_remedy("reload it"));
            }
            content::read_part(snapshot, blob, part.clone(), demand.pool())
        };
        self.with_content(file, read).map(Poll::Ready)
    }

    fn rescan(&self) -> Result<()> {
        self.0.rescan()
    }

    fn listen(&self, watcher: Watcher) -> Watch {
        self.0.listeners.subscribe(watcher)
    }

    fn digest(&self, file: &Entry) -> Option<[u8; 32]> {
        file.user_data::<Found>().map(|found| found.blob.hash)
    }

    fn fields(&self, file: &Entry) -> Result<Fields> {
        let found = file.user_data::<Found>().ok_or_else(|| Error::missing_from(self.name()))?;
        Ok(record::shown_fields(&found.fields, file.path()))
    }

    fn configuration(&self) -> Fields {
        self.0.current().root.configuration.clone()
    }

    fn counts(&self) -> Option<Counts> {
        Some(self.0.current().root.counts)
    }

    fn protection(&self) -> Protection {
        let state = self.0.current();
        Protection {
            signer: state.root.signature.map(|(signer, _)| signer),
            is_trusted: !state.options.trusted.is_empty(),
            is_encrypted: state.header.key_check.is_some(),
        }
    }

    fn location(&self) -> Option<&OsPath> {
        self.0.backing.is_on_disk().then_some(&self.0.backing.path)
    }

    fn commit(&self, transaction: &Transaction) -> Result<()> {
        let known = self.0.current().clone();
        let step = commit::edit(&known, transaction).in_file(self.name())?;
        // It has committed, so a failure to see that now is left for the next read to meet.
        _ = self.0.check_for_changes(true);
        let is_only_change = step == [&known, &self.0.current()].map(|state| state.header.clone());
        if is_only_change && transaction.configuration.is_empty() {
            self.0.listeners.report(transaction.paths().cloned().map(Change::File));
        } else {
            self.0.listeners.report([Change::Folder(Path::root())]);
        }
        Ok(())
    }

    fn verify(&self) -> Report {
        verify::verify(&self.0.current()).unwrap_or_else(|error| Report {
            problems: vec![error.in_file(self.name())],
            ..Report::default()
        })
    }
}

impl_debug!(Store, name());
