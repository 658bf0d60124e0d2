//! A release as a library: its names are here, and the chunks of a file are fetched when they are
//! first read.

mod cache;
mod catalogue;
mod extent;
mod fetching;
mod queue;
mod reading;

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::Duration;

use sutler_vfs::parallel;
use sutler_vfs::{Buffer, Counts, Demand, Entry, Fields, Library, Path, Report, Stream};

use crate::client::CONNECTIONS;
use crate::control::Control;
use crate::host::Version;
use crate::release::{Hash, malformed};
use crate::{Channel, Error, ErrorKind, Release, Result, Task};
use cache::{Cache, Pin};
use catalogue::{Catalogue, RemoteFile};
use extent::Extent;
use fetching::Fetcher;

/// A [`Channel`]'s release, to [mount](sutler_vfs::Tree::mount) and play while it downloads.
///
/// Files arrive in order of their requests' priorities, on threads of its own, and stay in a
/// bounded cache on disk. All packs are there, optional or not. It keeps the release that it was
/// opened with. It fetches only the parts of a file that are read, so not the forms for another
/// family of GPUs, nor the levels of a texture that are not wanted.
///
/// ```no_run
/// use sutler_update::{Channel, Remote};
///
/// # const STUDIO: &str = "";
/// let channel = Channel::new("https://cdn.example.com/game", STUDIO.parse()?)?;
/// let tree = sutler_vfs::Tree::new();
/// tree.mount(Remote::open(channel, "cache", 2 << 30).wait()?);
/// # Ok::<(), sutler_update::Error>(())
/// ```
pub struct Remote {
    name: String,
    catalogue: Catalogue,
    fetcher: Fetcher,
}

/// The user data of an entry.
struct Found {
    listed: Arc<RemoteFile>,
    /// Once it has been opened, it stays in the cache for as long as the entry is held. So music
    /// that opens its file again never waits for the network.
    pin: OnceLock<Arc<Pin>>,
}

impl Remote {
    /// Fetches the release's list of files or, if the host cannot be reached, takes the last one
    /// from the `cache` folder. That is kept to `cache_size` bytes.
    pub fn open(channel: Channel, cache: impl Into<PathBuf>, cache_size: u64) -> Task<Self> {
        let folder = cache.into();
        Task::spawn(Control::default(), move |control| {
            let name = channel.client.host.name_of("");
            let folder = cache::prepare(&folder)?;
            let (catalogue, mut client) = Catalogue::open(&channel.with_control(control), &folder)?;
            client.control = Arc::default();
            cache::adopt_whole_files(&folder, catalogue.contents());
            let cache = Cache::open(folder, cache_size.saturating_sub(catalogue.stored_bytes));
            Ok(Self { name, catalogue, fetcher: Fetcher::start(client, cache)? })
        })
    }

    /// The release that it serves.
    pub fn release(&self) -> &Release {
        &self.catalogue.release
    }

    /// Why it serves the release that its cache had, and not the channel's, if it does: the host
    /// could not be reached, gave an older release or lacks part of the new one, or that is
    /// [`Unsupported`](crate::ErrorKind::Unsupported).
    pub fn why_cached(&self) -> Option<&crate::Error> {
        self.catalogue.why_cached.as_ref()
    }

    /// The bytes of files that it has downloaded.
    pub fn downloaded_bytes(&self) -> u64 {
        self.fetcher.client().control.progress().done_bytes
    }

    /// Limits its downloads to so many bytes a second, or lifts the limit.
    pub fn set_rate_limit(&self, bytes_a_second: Option<u64>) {
        self.fetcher.client().control.set_rate(bytes_a_second);
    }

    fn found<'a>(&self, file: &'a Entry) -> Result<&'a Found> {
        file.user_data().ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("no such file in {}", self.name))
        })
    }

    /// Does `work` on an extent's cached chunks. If that meets damage, they are fetched again.
    fn with_copy<T>(
        &self,
        extent: &Extent,
        demand: &Demand<'_>,
        work: impl Fn(Pin) -> Result<Option<T>>,
    ) -> Result<Poll<T>> {
        for _ in 0..3 {
            let Poll::Ready(pin) = self.fetcher.ask(extent, demand)? else {
                return Ok(Poll::Pending);
            };
            if let Some(done) = work(pin)? {
                return Ok(Poll::Ready(done));
            }
        }
        Err(reading::damaged())
    }
}

fn entry(listed: &Arc<RemoteFile>) -> Entry {
    let found = Found { listed: listed.clone(), pin: OnceLock::new() };
    listed.item.entry().with_user_data(Arc::new(found))
}

impl Library for Remote {
    fn name(&self) -> &str {
        &self.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        Ok(self.catalogue.files.get(path).map(entry))
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        Ok(self.catalogue.folders.get(folder).into_iter().flatten().map(entry).collect())
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        Ok(self.found(file)?.listed.item.size)
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        let found = self.found(file)?;
        let (size, key) = (found.listed.item.size, &self.fetcher.client().key);
        self.with_copy(&found.listed.extent_for(&(0..size)), demand, |pin| {
            let pin = Arc::new(pin);
            _ = found.pin.set(pin.clone());
            reading::open(pin, size, key.clone())
        })
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        self.read_part(file, 0..self.size(file)?, demand)
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> Result<Poll<Buffer>> {
        let listed = &self.found(file)?.listed;
        if part.start > part.end || part.end > listed.item.size {
            return Err(malformed());
        }
        let (pool, key) = (demand.pool(), self.fetcher.client().key.as_ref());
        pool.check(part.end - part.start)?;
        self.with_copy(&listed.extent_for(&part), demand, |pin| {
            reading::read(&pin, &part, key, pool)
        })
    }

    fn digest(&self, file: &Entry) -> Option<[u8; 32]> {
        Some(self.found(file).ok()?.listed.item.hash)
    }

    fn fields(&self, file: &Entry) -> Result<Fields> {
        Ok(self.found(file)?.listed.item.fields())
    }

    fn packs(&self) -> Vec<Fields> {
        self.catalogue.configurations.clone()
    }

    fn find_in_pack(&self, pack: usize, path: &Path) -> Result<Option<Entry>> {
        let winner = self.catalogue.files.get(path).filter(|listed| listed.pack == pack);
        Ok(winner.or_else(|| self.catalogue.hidden.get(&(pack, path.clone()))).map(entry))
    }

    fn protection(&self) -> sutler_vfs::Protection {
        self.catalogue.protection.clone()
    }

    /// Fetches every object of the release and its patches, past the cache.
    fn verify(&self) -> Report {
        let (client, mut report) = (self.fetcher.client(), Report::default());
        // The host's own release is the one in question, if it lacks part of that.
        let lack = self.why_cached().filter(|why| why.kind() == ErrorKind::NotFound);
        report.problems.extend(lack.cloned());
        let check = |object: Hash| {
            let key = client.format.object_key(&object);
            let is_right = |found: Version| blake3::hash(&found.bytes) == object;
            let outcome = client.retry(&key, || {
                match client.whole(&key, 512 << 20, Duration::MAX)?.map(is_right) {
                    Some(true) => Ok(()),
                    Some(false) => Err(Error::new(ErrorKind::Damaged, "it fails its hash").into()),
                    None => Err(Error::new(ErrorKind::Damaged, "the host lacks it").into()),
                }
            });
            if client.is_down() { outcome.map(|()| None) } else { Ok(outcome.err()) }
        };
        let objects = self.catalogue.signed.manifest.fetch_objects(client);
        match objects.and_then(|objects| parallel::try_map(CONNECTIONS, objects, check)) {
            Ok(problems) => report.problems.extend(problems.into_iter().flatten()),
            Err(error) => report.problems.push(error),
        }
        if report.problems.is_empty() {
            (report.files, report.deletions) =
                (self.catalogue.counts.files, self.catalogue.counts.deletions);
            report.bytes = self.catalogue.files.values().map(|listed| listed.item.size).sum();
        }
        report
    }

    fn counts(&self) -> Option<Counts> {
        Some(self.catalogue.counts)
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Remote").field(&self.name).finish()
    }
}
