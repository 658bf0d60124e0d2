//! All that a loader can ask for. Going through it is what records an asset's dependencies.

use std::cell::Cell;
use std::fmt;
use std::sync::{Arc, Weak};
use std::task::Poll;

use super::search;
use crate::runtime::cache::Head;
use crate::runtime::descriptor::{Descriptor, PATH_FLAG};
use crate::runtime::manager::Manager;
use crate::runtime::scheduler::{JobId, Pause};
use crate::vfs::{self, Demand, File, Mount, Path, Waiter};
use crate::{
    AnyKey, AsKey, Asset, Buffer, Dependency, ErrorKind, Key, Kind, Pool, Relation, Result,
};

/// The files that were pending in a load's earlier runs, with the content of those since read.
/// It is kept from run to run, so a library need deliver a file only once.
pub(in crate::runtime) type SlowFiles = Vec<(Path, Option<Buffer>)>;

/// A loader's view of its descriptor, the files and the other assets.
///
/// A method that reads or waits can fail with [`ErrorKind::Interrupted`]: the load was cancelled,
/// or needs something that has not arrived. The runtime then discards whatever the loader returns,
/// and runs it again later if need be.
pub struct Context<'a> {
    head: &'a Head,
    pub(in crate::runtime) job: JobId,
    pub(super) descriptor: Descriptor<'a>,
    /// The files read or opened, in order.
    pub(super) files: Vec<File>,
    pub(super) dependencies: Vec<Dependency>,
    /// The file of the first consumed asset that has one.
    pub(super) consumed_source: Option<(Path, Mount)>,
    /// The file that the body names, once it has been read.
    content: Option<Buffer>,
    pub(super) slow_files: SlowFiles,
    /// A bit for each of the first 64 flags, set once a loader has looked at it.
    flags_read: Cell<u64>,
}

impl<'a> Context<'a> {
    pub(super) fn new(head: &'a Head, job: JobId, slow_files: SlowFiles) -> Self {
        let descriptor = Descriptor::default();
        Self {
            head,
            job,
            descriptor,
            files: Vec::new(),
            dependencies: Vec::new(),
            consumed_source: None,
            content: None,
            slow_files,
            flags_read: Cell::new(0),
        }
    }

    /// The descriptor without its flags. Bodies that differ only in letter case are one asset, so
    /// take no meaning from case.
    pub fn body(&self) -> &'a str {
        self.descriptor.body
    }

    /// A flag's value, which is empty for a bare flag. Names match in any letter case.
    pub fn flag(&self, name: &str) -> Option<&'a str> {
        let place =
            self.descriptor.flags.iter().position(|(flag, _)| flag.eq_ignore_ascii_case(name))?;
        self.flags_read.update(|read| read | 1u64.unbounded_shl(place as u32));
        Some(self.descriptor.flags[place].1)
    }

    /// Every flag's name and value.
    pub fn flags(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.flags_read.set(u64::MAX);
        self.descriptor.flags.clone().into_iter()
    }

    /// Splits the body at its last `separator` into a file and a part, as in `hero.aseprite#sheet`.
    /// There is no part when a file exists under the whole name, such as `Track #1.ogg`.
    pub fn split(&mut self, separator: char) -> (&'a str, Option<&'a str>) {
        match self.body().rsplit_once(separator) {
            Some((file, part)) if !self.exists(self.body()) => {
                (file.trim_ascii(), Some(part.trim_ascii()))
            }
            _ => (self.body(), None),
        }
    }

    /// Where large results belong. It refuses a size past the manager's limit.
    pub fn pool(&self) -> &'a Pool {
        self.head.manager.tree.pool()
    }

    /// Reads the file that the body names.
    pub fn read(&mut self) -> Result<Buffer> {
        if self.content.is_none() {
            self.content = Some(self.read_file(self.body())?);
        }
        Ok(self.content.clone().unwrap_or_default())
    }

    /// Reads any file, [located](Self::locate) from the root.
    pub fn read_file(&mut self, name: impl AsRef<str>) -> Result<Buffer> {
        let file = self.find(name.as_ref())?;
        let slow = self.slow_files.iter().position(|(slow, _)| slow == file.path());
        if let Some(content) = slow.and_then(|place| self.slow_files[place].1.clone()) {
            self.files.push(file);
            return Ok(content);
        }
        let content = self.fetch(file, File::poll_read)?;
        if let Some(place) = slow {
            self.slow_files[place].1 = Some(content.clone());
        }
        Ok(content)
    }

    /// The file that the body names, ready to be opened as a stream, now or after loading.
    pub fn file(&mut self) -> Result<File> {
        let file = self.find(self.body())?;
        // Opened once here, so that a slow library parks the load instead of blocking a worker.
        self.fetch(file.clone(), File::poll_open).map(|_| file)
    }

    /// Whether [`Self::locate`] would find a file.
    pub fn exists(&mut self, name: impl AsRef<str>) -> bool {
        self.find(name.as_ref()).err().is_none_or(|error| error.kind() == ErrorKind::Ambiguous)
    }

    /// The file of a name from the root: as it is or, failing that, in the `Path` flag's folders.
    pub fn locate(&mut self, name: impl AsRef<str>) -> Result<Path> {
        Ok(self.find(name.as_ref())?.path().clone())
    }

    /// The file that a reference in this asset's file means. It looks in the `Path` flag's
    /// folders, then beside the file, then in the same places for the reference's last name alone.
    pub fn resolve(&mut self, reference: &str) -> Result<Path> {
        let referrer = match self
            .files
            .first()
            .map(File::path)
            .or(self.consumed_source.as_ref().map(|(path, _)| path))
        {
            Some(path) => path.clone(),
            None => Path::new(self.body())?,
        };
        let reference = reference.trim_ascii();
        let places = search::places_of_reference(reference, &referrer, self.path_flag());
        let file = match self.first_file(&places)? {
            Some(file) => file,
            None => self
                .head
                .manager
                .tree
                .file(referrer.parent().unwrap_or_default().join(reference)?)?,
        };
        Ok(file.path().clone())
    }

    /// Starts loading another asset at this one's priority, and does not wait. Start them all,
    /// then [hold](Self::hold) or [consume](Self::consume) each, and they load in parallel.
    pub fn start<T: Kind>(&mut self, key: impl AsKey<T>) {
        let (claim, _) = self.head.manager.claim::<T>(key.descriptor());
        // An error here is met again by whoever waits for the asset.
        _ = self.head.manager.lock().depend(self.job, &claim.slot());
    }

    /// Loads another asset to make this one from, as a texture is made from a bitmap.
    pub fn consume<T: Kind>(&mut self, key: impl AsKey<T>) -> Result<Arc<T>> {
        let asset = self.wait_for::<T>(key.descriptor(), Relation::Consumes)?;
        self.consumed_source = self.consumed_source.take().or_else(|| asset.info().source());
        Ok(asset.snapshot())
    }

    /// Loads another asset for this one to keep, as a scene keeps its textures.
    pub fn hold<T: Kind>(&mut self, key: impl AsKey<T>) -> Result<Asset<T>> {
        self.wait_for(key.descriptor(), Relation::Holds)
    }

    /// Records that this asset refers to another without loading it, as a level to its neighbour.
    pub fn name<T: Kind>(&mut self, key: impl AsKey<T>) {
        self.record::<T>(key.descriptor(), Relation::Names);
    }

    /// A flag that no loader looked at is most likely misspelt.
    pub(super) fn warn_of_unread_flags(&self) {
        for (place, (flag, _)) in self.descriptor.flags.iter().enumerate().take(64) {
            if self.flags_read.get() >> place & 1 == 0 && *flag != PATH_FLAG {
                let (descriptor, kind) = (&self.head.descriptor, self.head.class.name);
                log::warn!(target: "sutler", "\"{descriptor}\": no {kind} loader uses the flag {flag}");
            }
        }
    }

    fn wait_for<T: Kind>(&mut self, descriptor: &str, relation: Relation) -> Result<Asset<T>> {
        self.record::<T>(descriptor, relation);
        let (claim, _) = self.head.manager.claim::<T>(descriptor);
        let slot = claim.slot();
        let mut locked = self.head.manager.lock();
        let outcome =
            locked.depend(self.job, &slot).and_then(|()| locked.await_dependency(self.job, &slot));
        drop(locked);
        outcome.map(|()| Asset::new(claim))
    }

    fn record<T: Kind>(&mut self, descriptor: &str, relation: Relation) {
        self.dependencies.push(Dependency::new(relation, AnyKey::from(Key::<T>::from(descriptor))));
    }

    fn path_flag(&self) -> &'a str {
        self.flag(PATH_FLAG).unwrap_or_default()
    }

    fn find(&mut self, name: &str) -> Result<File> {
        if !self.path_flag().is_empty()
            && let Some(file) =
                self.first_file(&search::places_of_name(&Path::new(name)?, self.path_flag()))?
        {
            return Ok(file);
        }
        Ok(self.head.manager.tree.file(name)?)
    }

    fn first_file(&mut self, places: &[Path]) -> Result<Option<File>> {
        Ok(places
            .iter()
            .find_map(|place| self.head.manager.tree.find(place).transpose())
            .transpose()?)
    }

    fn fetch<T>(
        &mut self,
        file: File,
        poll: fn(&File, &Demand<'_>) -> vfs::Result<Poll<T>>,
    ) -> Result<T> {
        let manager = &self.head.manager;
        if !self.files.is_empty()
            || !self.dependencies.is_empty()
            || !self.head.word.see().is_claimed()
        {
            manager.lock().check_run(self.job)?;
        }
        let waiter = || Arc::new(Parked { manager: Arc::downgrade(manager), job: self.job }) as _;
        let demand = Demand::new(self.pool(), &waiter);
        let mut answer = poll(&file, &demand);
        let mut file = file;
        if answer.as_ref().is_err_and(|error| error.kind() == vfs::ErrorKind::NotFound) {
            // Deleted since it was listed; a library under this one may have it.
            manager.tree.refresh(file.path());
            file = manager.tree.file(file.path())?;
            answer = poll(&file, &demand);
        }
        if matches!(answer, Ok(Poll::Pending)) {
            self.slow_files.push((file.path().clone(), None));
        }
        self.files.push(file);
        match answer? {
            Poll::Ready(content) => Ok(content),
            Poll::Pending => Err(manager.lock().pause(self.job, Pause::Library)),
        }
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.head.descriptor).finish()
    }
}

/// A job as a slow library sees it.
struct Parked {
    manager: Weak<Manager>,
    job: JobId,
}

impl Parked {
    fn level(&self) -> Option<i32> {
        Some(self.manager.upgrade()?.lock().level(self.job)?.0)
    }
}

impl Waiter for Parked {
    fn wake(&self) {
        if let Some(manager) = self.manager.upgrade() {
            manager.lock().wake(self.job);
        }
    }

    fn priority(&self) -> i32 {
        self.level().unwrap_or(i32::MIN)
    }

    fn is_wanted(&self) -> bool {
        self.level().is_some()
    }
}
