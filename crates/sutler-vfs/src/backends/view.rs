//! A part of a tree, with rights.
//!
//! Whatever a view answers comes from the paths that it allows. It names no library of the tree
//! behind it, and a file outside looks the same as one that does not exist.
//!
//! A path through a link is allowed only if the view has the same right to the path that it leads
//! to. The view's root may itself be a link.

mod rights;

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;
use std::time::SystemTime;

use rights::Rights;
pub use rights::ViewBuilder;

use super::past_the_end;
use crate::library::LinkTarget;
use crate::library::shared::shared_path;
use crate::{
    Action, Buffer, Change, Content, Demand, Entry, Error, Fields, File, Library, Mount, Path,
    Result, Stream, Transaction, Tree, Watch, Watcher,
};

/// A named, filtered part of a [`Tree`], for one scene or an untrusted script. Its rights are
/// fixed when it is built.
///
/// It is a [`Library`]: mount it in a manager or a tree of its own, and commit to it. It follows
/// the tree's mounts as they change. It follows a link in a folder only to a path that it has the
/// same right to.
///
/// ```
/// use sutler_vfs::{Library, Memory, Transaction, Tree, View};
///
/// let (tree, game) = (Tree::new(), Memory::new("game"));
/// game.insert("scripts/ai.lua", "attack()")?;
/// game.insert("keys/server.txt", "secret")?;
/// tree.mount(game);
/// tree.mount(Memory::new("saves"));
///
/// let view = View::builder(&tree, "the script").read("scripts/**").write("notes/**", "saves").build()?;
/// assert!(view.tree().file("scripts/ai.lua").is_ok());
/// assert!(view.tree().file("keys/server.txt").is_err());
/// assert!(view.commit(Transaction::new().put("notes/seen.txt", "cave")).is_ok());
/// assert!(view.commit(Transaction::new().put("scripts/ai.lua", "win()")).is_err());
/// # Ok::<(), sutler_vfs::Error>(())
/// ```
#[derive(Clone)]
pub struct View {
    tree: Tree,
    rights: Arc<Rights>,
}

/// The user data of an entry. It is private, as a `File` leads to its whole library.
struct InnerFile {
    file: File,
    /// For a shared file, the one that links to it and whose rights it has.
    linker: Option<File>,
}

/// The file that an entry of a view stands for.
pub(crate) fn file_behind(entry: &Entry) -> Option<&File> {
    entry.user_data().map(|inner: &InnerFile| &inner.file)
}

fn entry_of(path: Path, file: &File, linker: Option<File>) -> Entry {
    let mut entry = Entry::file(path);
    entry.layout = file.entry.layout.clone();
    if let Some(version) = file.version() {
        entry = entry.with_version(version);
    }
    entry.with_user_data(Arc::new(InnerFile { file: file.stored(), linker }))
}

/// A stream whose errors name no library.
struct RedactedStream(Stream, Arc<Rights>);

impl View {
    /// Starts a view of `tree`, which messages call `name`.
    pub fn builder(tree: &Tree, name: &str) -> ViewBuilder {
        ViewBuilder::new(tree, name)
    }

    /// A new tree of this view alone, in which its name is its label.
    pub fn tree(&self) -> Tree {
        let tree = Tree::with_pool(self.tree.pool().clone());
        tree.mount(self.clone());
        tree
    }

    /// The view's path for a file, if it may be read. A shared file has none.
    fn visible(&self, file: &File) -> Option<Path> {
        let path = self.rights.visible(file.path()).filter(|_| !file.is_shared());
        path.filter(|_| self.can_follow(file.mount(), file.path()))
    }

    fn entry(&self, file: File) -> Option<Entry> {
        Some(entry_of(self.visible(&file)?, &file, None))
    }

    /// Asks the file behind an entry. Anyone can make an entry, and a file can become a link, so
    /// it is checked again.
    fn ask<T>(&self, entry: &Entry, question: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        let file = entry
            .user_data()
            .filter(|InnerFile { file, linker }| {
                self.visible(linker.as_ref().unwrap_or(file)).is_some()
            })
            .map(|inner| &inner.file);
        let file = file.ok_or_else(|| Error::missing_from(self.name()))?;
        question(file).map_err(|error| self.rights.redact(&error))
    }

    fn shows_files_in(&self, folder: &Path) -> bool {
        let inside = folder.below(&self.rights.root).unwrap_or_default();
        self.rights.readable.iter().any(|glob| {
            let base = glob.base();
            let start = if base.below(&inside).is_some() { &base } else { &inside };
            start.below(&base).is_some() && self.shows_files_under(self.rights.outside(start))
        })
    }

    fn shows_files_under(&self, folder: Path) -> bool {
        let mut folders = vec![folder];
        while let Some(folder) = folders.pop() {
            if !self.leads_outside(&folder) {
                let listing = self.tree.listing(&folder);
                if listing.files.iter().any(|file| self.visible(file).is_some()) {
                    return true;
                }
                folders.extend(listing.folders);
            }
        }
        false
    }

    /// A change in the tree, as the view sees it.
    fn sees(&self, change: &Change) -> Option<Change> {
        let seen = self.rights.sees(change)?;
        let is_behind_a_link = match change {
            Change::File(path) => self.is_only_a_way_out(path, |it| !self.can_follow(it, path)),
            Change::Folder(path) => path
                .parent()
                .is_some_and(|up| up.below(&self.rights.root).is_some() && self.leads_outside(&up)),
            Change::Error(_) => false,
        };
        (!is_behind_a_link).then_some(seen)
    }

    fn relay(&self, watcher: Watcher) -> Result<Watch> {
        let view = self.clone();
        let watch = self.tree.watch(watcher.mode(), move |changes| {
            watcher.report(changes.iter().filter_map(|change| view.sees(change)).collect());
        });
        watch.map_err(|error| self.rights.redact(&error))
    }

    /// Whether `mount` has no link at `path`, or one to a path of the view that `is_allowed`.
    fn stays_inside(
        &self,
        mount: &Mount,
        path: &Path,
        is_allowed: impl FnOnce(&Path) -> bool,
    ) -> bool {
        match mount.follow_links(path, &self.rights.root) {
            LinkTarget::NoLink => true,
            LinkTarget::Inside(target) => {
                target.below(&self.rights.root).is_some_and(|it| is_allowed(&it))
            }
            LinkTarget::Outside => false,
        }
    }

    fn can_follow(&self, mount: &Mount, path: &Path) -> bool {
        self.stays_inside(mount, path, |target| self.rights.can_read(target))
    }

    /// Whether a link leads out of the view at `path`, and no other mount has anything there.
    fn is_only_a_way_out(&self, path: &Path, leads_out: impl Fn(&Mount) -> bool) -> bool {
        let (ways_out, others): (Vec<_>, Vec<_>) =
            self.tree.mounts_for(path).into_iter().partition(leads_out);
        let has_it = |mount: &Mount| {
            mount.find(path).is_ok_and(|file| file.is_some())
                || mount.list(path).is_ok_and(|files| !files.is_empty())
        };
        !ways_out.is_empty() && !others.iter().any(has_it)
    }

    /// Whether a folder is not to be entered. What is behind such a link may be a whole disk.
    fn leads_outside(&self, folder: &Path) -> bool {
        self.is_only_a_way_out(folder, |mount| !self.stays_inside(mount, folder, |_| true))
    }
}

impl Library for View {
    fn name(&self) -> &str {
        &self.rights.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        if !self.rights.can_read(path) {
            return Ok(None);
        }
        let file = self.tree.find(&self.rights.outside(path));
        Ok(file.map_err(|error| self.rights.redact(&error))?.and_then(|file| self.entry(file)))
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let outside = self.rights.outside(folder);
        if self.leads_outside(&outside) {
            return Ok(Vec::new());
        }
        let listing = self.tree.listing(&outside);
        let folders = listing.folders.iter().filter(|folder| self.shows_files_in(folder));
        let folders = folders.filter_map(|folder| folder.below(&self.rights.root));
        let files = listing.files.into_iter().filter_map(|file| self.entry(file));
        let mut entries: Vec<_> = files.chain(folders.map(Entry::folder)).collect();
        if !entries.is_empty() || self.rights.can_read(folder) {
            let errors = listing.errors.iter().map(|error| self.rights.redact(error));
            entries.extend(errors.map(Entry::listing_error));
        }
        Ok(entries)
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        self.ask(file, File::size)
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        let answer = demand.pass_on(self.ask(file, |file| file.poll_open(demand))?);
        Ok(answer.map(|stream| {
            let size = stream.size();
            Stream::new(RedactedStream(stream, self.rights.clone()), size)
        }))
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        Ok(demand.pass_on(self.ask(file, |file| file.poll_read(demand))?))
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> Result<Poll<Buffer>> {
        let read = |file: &File| match file.slice(part) {
            Some(slice) => slice.poll_read(demand),
            // A file that has gone has no slices either.
            None => file.size().and(Err(past_the_end())),
        };
        Ok(demand.pass_on(self.ask(file, read)?))
    }

    fn stamp(&self, file: &Entry) -> Result<Option<u64>> {
        self.ask(file, File::stamp)
    }

    fn refresh(&self, path: &Path) {
        self.tree.refresh(&self.rights.outside(path));
    }

    fn rescan(&self) -> Result<()> {
        self.tree.rescan().map_err(|error| self.rights.redact(&error))
    }

    fn listen(&self, watcher: Watcher) -> Watch {
        self.relay(watcher).unwrap_or_default()
    }

    fn watch(&self, watcher: Watcher) -> Result<Watch> {
        self.relay(watcher)
    }

    fn modified(&self, file: &Entry) -> Result<Option<SystemTime>> {
        self.ask(file, File::modified)
    }

    fn digest(&self, file: &Entry) -> Option<[u8; 32]> {
        self.ask(file, |file| Ok(file.digest())).ok()?
    }

    fn fields(&self, file: &Entry) -> Result<Fields> {
        let mut fields = self.ask(file, File::fields)?;
        // That may be a path outside.
        fields.entry("original_name".into()).and_modify(|name| *name = file.path().to_string());
        Ok(fields)
    }

    fn linked(&self, file: &Entry, hash: &str) -> Result<Option<Entry>> {
        self.ask(file, |linker| {
            let Some(shared) = linker.linked(hash)? else { return Ok(None) };
            Ok(Some(entry_of(shared_path(hash)?, &shared, Some(linker.clone()))))
        })
    }

    fn is_view_of(&self, tree: &Tree) -> bool {
        self.tree.reaches(tree)
    }

    fn follow_links(&self, path: &Path, within: &Path) -> LinkTarget {
        let (path, within) = (self.rights.outside(path), self.rights.outside(within));
        for mount in self.tree.mounts_for(&path) {
            match mount.follow_links(&path, &within) {
                LinkTarget::NoLink => {}
                found => return found.map(|it| it.below(&self.rights.root).unwrap_or_default()),
            }
        }
        LinkTarget::NoLink
    }

    fn commit(&self, transaction: &Transaction) -> Result<()> {
        let Some(label) = self.rights.target(transaction)? else { return Ok(()) };
        let unmounted = "write now: nothing is mounted under the label that it writes to";
        let mount = self.tree.labelled(label).ok_or_else(|| self.rights.refusal(unmounted))?;
        for path in transaction.paths() {
            let outside = self.rights.outside(path);
            mount.refresh(&outside);
            if !self.stays_inside(&mount, &outside, |it| self.rights.writes_to(it) == Some(label)) {
                return Err(self.rights.refusal("write it").in_file(path));
            }
        }
        // Renaming needs the right to read, also where the file really is.
        for step in
            transaction.steps()?.iter().filter(|it| matches!(it.action, Action::RenameTo(_)))
        {
            if !self.can_follow(&mount, &self.rights.outside(&step.path)) {
                return Err(self.rights.refusal("write it").in_file(&step.path));
            }
        }
        let mut moved = transaction.moved(|path| Path::new(self.rights.outside(path).as_str()))?;
        for step in &mut moved.steps {
            if let Action::Put(Content::Copy(file) | Content::Loaded(file, _)) = &mut step.action {
                file.entry = file.entry.clone().without_version();
            }
        }
        self.tree.commit(label, &moved).map_err(|error| {
            let is_blamed = |path: &&Path| Some(self.rights.outside(path).as_str()) == error.file();
            match transaction.paths().find(is_blamed) {
                Some(path) => self.rights.redact(&error).in_file(path),
                None => self.rights.redact(&error),
            }
        })
    }
}

impl Read for RedactedStream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into).map_err(|error| self.1.redact(&error.into()).into())
    }
}

impl Seek for RedactedStream {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl_debug!(View, name());
