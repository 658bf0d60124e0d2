//! A library over a folder on disk.
//!
//! Every name is looked up in a listing, never handed to the operating system as it was asked
//! for. So letter case behaves the same everywhere, and only a link can lead outside.

mod links;
mod listing;
mod listing_cell;
#[cfg(feature = "watch")]
mod watch;
mod writing;

use std::hash::BuildHasher;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::SystemTime;
use std::{fs, io};

use links::Linked;
use listing::{DiskFolder, Listing, path_of};
use listing_cell::ListingCell;

use super::{len_of_part, past_the_end};
use crate::disk::stamp::Stamp;
use crate::library::watch::Subscribers;
use crate::path::split_last;
use crate::{
    Buffer, Change, Demand, Entry, Error, InFile, Library, LinkTarget, Path, Result, Stream,
    Transaction, Watch, Watcher,
};

/// A folder on disk. It keeps no file open.
///
/// It follows links. Once it has been mounted as a [mod](crate::Layer::Mod), it follows only those
/// that stay inside it.
///
/// With the `watch` feature it can be [watched](crate::Tree::watch). It reports a file once its
/// save has ended, and files that change together in one batch. It reports nothing inside `.git`,
/// `.hg` or `.svn`.
pub struct Folder {
    root: PathBuf,
    name: String,
    top: Arc<ListingCell>,
    listeners: Subscribers,
    is_confined: AtomicBool,
}

impl Folder {
    /// Opens a folder. A relative path is fixed now, whatever the current folder becomes.
    pub fn open(root: impl AsRef<std::path::Path>) -> Result<Self> {
        let given = root.as_ref();
        let root =
            std::path::absolute(given).map_err(Error::bad_descriptor).in_file(given.display())?;
        if let Err(cause) = fs::read_dir(&root) {
            let error = match cause.kind() {
                io::ErrorKind::NotFound if given.is_absolute() => {
                    Error::not_found("no such folder")
                }
                io::ErrorKind::NotFound => {
                    Error::not_found(format!("no such folder at {}", root.display()))
                }
                _ if root.is_file() => Error::io("this is a file, not a folder"),
                _ => Error::io(cause),
            };
            return Err(error.in_file(given.display()));
        }
        let name = format!("{}/", given.to_string_lossy().trim_end_matches(['/', '\\']));
        let (top, listeners, is_confined) = Default::default();
        Ok(Self { root, name, top, listeners, is_confined })
    }

    /// Stops following the links that lead outside it.
    pub(crate) fn confine(&self) {
        self.is_confined.store(true, Ordering::SeqCst);
        self.top.forget("");
    }

    fn is_confined(&self) -> bool {
        self.is_confined.load(Ordering::SeqCst)
    }

    /// Applies `answer` to the listing of a folded directory path, if there is such a directory.
    /// On the way it lists what is unknown and, if `fresh`, what has changed.
    fn visit<T>(
        &self,
        directory: &str,
        fresh: bool,
        answer: impl FnOnce(&Listing) -> Result<T>,
    ) -> Result<Option<T>> {
        let root = || vec![DiskFolder::root(self.root.clone(), self.is_confined())];
        let mut listing = self.top.listing(fresh, root)?;
        for name in directory.split_terminator('/') {
            let Some(cell) = listing.cell(name) else { return Ok(None) };
            listing = cell.listing(fresh, || listing.directories_named(name))?;
        }
        answer(&listing).map(Some)
    }

    /// Applies `answer` to the file's listing and its index there, if there is such a file.
    fn look_up<T>(&self, path: &Path, answer: fn(&Listing, usize) -> T) -> Result<Option<T>> {
        let folded = path.folded();
        let (directory, name) = split_last(&folded);
        let look =
            |listing: &Listing| Ok(listing.file_named(name)?.map(|index| answer(listing, index)));
        Ok(self.visit(directory, false, look)?.flatten())
    }

    /// Where a listed path is on disk, if it is sure to be spelled as the disk has it.
    fn as_spelled(&self, path: &Path) -> Option<PathBuf> {
        let path = Some(path.as_str()).filter(|path| path.is_ascii() && cfg!(unix))?;
        let mut real = PathBuf::with_capacity(self.root.as_os_str().len() + 1 + path.len());
        real.push(&self.root);
        real.push(path);
        Some(real)
    }

    /// Calls the operating system with a file's real path.
    fn on_disk<T>(&self, file: &Entry, call: fn(&std::path::Path) -> io::Result<T>) -> Result<T> {
        let missing = || Error::missing_from(&self.name);
        let real = match self.as_spelled(file.path()) {
            Some(real) => real,
            None => self.look_up(file.path(), Listing::real_path)?.ok_or_else(missing)?,
        };
        // The link may be newer than the listing.
        if self.is_confined() && links::escapes(&self.root, &real) {
            return Err(links::refusal());
        }
        call(&real).map_err(|cause| {
            if cause.kind() != io::ErrorKind::NotFound {
                return cause.into();
            }
            let Ok(target) = fs::read_link(&real) else { return missing() };
            Error::io(format!("it links to \"{}\", which is missing", target.display()))
        })
    }

    /// Where a file or folder is, or would be written, once the links below `within` are followed.
    pub(crate) fn follow(&self, path: &Path, within: &Path) -> LinkTarget {
        let Some(real) = self.real_path(path) else { return LinkTarget::Outside };
        let depth = |path: &Path| path.as_str().split_terminator('/').count();
        match real.ancestors().nth(depth(path).saturating_sub(depth(within))) {
            Some(bound) => links::follow_links(bound, &real).map(|way| path_of(within, &way)),
            None => LinkTarget::Outside,
        }
    }

    /// The [real path](Self::real_path) of a file. For one that is listed, it mostly asks the disk nothing.
    pub(crate) fn real_path_of_file(&self, file: &Path) -> Option<PathBuf> {
        let spelled = self.as_spelled(file);
        let is_spelled = |real: &PathBuf| spelled.is_none_or(|it| it.as_os_str() == real);
        let listed = self.look_up(file, Listing::real_path).ok().flatten();
        listed.filter(is_spelled).or_else(|| self.real_path(file))
    }

    /// Where a path is on disk, or would be written. None if that is ambiguous.
    pub(crate) fn real_path(&self, path: &Path) -> Option<PathBuf> {
        if path.is_root() {
            return Some(self.root.clone());
        }
        if let Some(spelled) = self.as_spelled(path).filter(|real| real.symlink_metadata().is_ok())
        {
            return Some(spelled);
        }
        if let Some(file) = self.look_up(path, Listing::real_path).ok()? {
            return Some(file);
        }
        for folder in std::iter::successors(Some(path.clone()), Path::parent) {
            let listed = self.visit(&folder.folded(), false, |at| Ok(at.first_directory())).ok()?;
            if let Some(mut real) = listed.flatten() {
                real.extend(path.below(&folder)?.as_str().split_terminator('/'));
                return Some(real);
            }
        }
        None
    }

    /// The link that a listed file is reached through. Where there is none, it asks the disk nothing.
    pub(crate) fn linked(&self, file: &Path) -> Option<Linked> {
        let link = self.look_up(file, Listing::first_link).ok()???;
        let target = fs::canonicalize(self.real_path(file)?).ok()?;
        let root = fs::canonicalize(&self.root).ok()?;
        let shared = root.iter().zip(&target).take_while(|(ours, theirs)| ours == theirs).count();
        let rest = target.iter().skip(shared).collect();
        Some(Linked { link, rest, is_outside: !target.starts_with(root) })
    }

    /// Why each link directly in `folder` that is not followed is not.
    #[cfg(feature = "mods")]
    pub(crate) fn ignored_links(&self, folder: &Path) -> Vec<Error> {
        let links = self.visit(&folder.folded(), false, |listing| Ok(listing.ignored.clone()));
        let named = |link| links::refusal().in_file(format!("{}{link}", self.name));
        links.ok().flatten().unwrap_or_default().into_iter().map(named).collect()
    }

    /// Refuses to write through a link that is not followed.
    fn check_writable(&self, path: &Path) -> Result<()> {
        if !self.is_confined() {
            return Ok(());
        }
        self.visit(split_last(&path.folded()).0, true, |_| Ok(()))?;
        match self.follow(path, &Path::root()) {
            LinkTarget::Outside => Err(links::refusal().in_file(path)),
            _ => Ok(()),
        }
    }
}

impl Library for Folder {
    fn name(&self) -> &str {
        &self.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        self.look_up(path, Listing::entry)
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        Ok(self.visit(&folder.folded(), true, |listing| Ok(listing.entries()))?.unwrap_or_default())
    }

    fn has_directory(&self, folder: &Path) -> bool {
        self.visit(&folder.folded(), true, |_| Ok(())).is_ok_and(|found| found.is_some())
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        self.on_disk(file, |real| Ok(fs::metadata(real)?.len()))
    }

    fn open(&self, file: &Entry, _: &Demand<'_>) -> Result<Poll<Stream>> {
        Stream::of_file(self.on_disk(file, |real| fs::File::open(real))?).map(Poll::Ready)
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        let file = self.on_disk(file, |real| fs::File::open(real))?;
        // POSIX has a regular file's read come up short only at its end, so a small file need not
        // be asked for its size, which is a sixth of the cost of reading it.
        #[cfg(unix)]
        {
            let mut start = [0; 2048];
            if let Ok(len) = std::os::unix::fs::FileExt::read_at(&file, &mut start, 0)
                && len < start.len()
            {
                demand.pool().check(len as u64)?;
                return Ok(Poll::Ready(Buffer::from(&start[..len])));
            }
        }
        Stream::of_file(file)?.read_whole(demand.pool()).map(Poll::Ready)
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> Result<Poll<Buffer>> {
        let file = self.on_disk(file, |real| fs::File::open(real))?;
        let mut buffer = demand.pool().allocate(len_of_part(&part, u64::MAX)?)?;
        let read = cfg_select! {
            unix => std::os::unix::fs::FileExt::read_exact_at(&file, &mut buffer, part.start),
            _ => io::Seek::seek(&mut &file, io::SeekFrom::Start(part.start))
                .and_then(|_| io::Read::read_exact(&mut &file, &mut buffer)),
        };
        match read {
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Err(past_the_end()),
            Err(cause) => Err(cause.into()),
            Ok(()) => Ok(Poll::Ready(buffer.freeze())),
        }
    }

    fn stamp(&self, file: &Entry) -> Result<Option<u64>> {
        let read =
            || self.on_disk(file, |real| Ok(Stamp::new(&fs::metadata(real)?).identified(real)));
        let hasher = foldhash::quality::FixedState::default();
        Ok(Stamp::settled(read)?.map(|stamp| hasher.hash_one(stamp)))
    }

    fn refresh(&self, path: &Path) {
        // A directory that cannot be listed is forgotten, so the next lookup reports it.
        let _ = self.visit(split_last(&path.folded()).0, true, |_| Ok(()));
    }

    #[cfg(feature = "watch")]
    fn watch(&self, watcher: Watcher) -> Result<Watch> {
        watch::start(self, watcher)
    }

    #[cfg(not(feature = "watch"))]
    fn watch(&self, _: Watcher) -> Result<Watch> {
        let cause = "watching a folder needs the `watch` feature";
        Err(Error::unsupported(cause).in_file(&self.name))
    }

    fn listen(&self, watcher: Watcher) -> Watch {
        self.listeners.subscribe(watcher)
    }

    fn location(&self) -> Option<&std::path::Path> {
        Some(&self.root)
    }

    fn as_folder(&self) -> Option<&Folder> {
        Some(self)
    }

    fn commit(&self, transaction: &Transaction) -> Result<()> {
        let outcome = writing::apply(self, transaction.plain_steps(&self.name)?);
        self.listeners.report(transaction.paths().cloned().map(Change::File));
        outcome
    }

    fn modified(&self, file: &Entry) -> Result<Option<SystemTime>> {
        self.on_disk(file, |real| Ok(fs::metadata(real)?.modified().ok()))
    }
}

impl_debug!(Folder, root);
