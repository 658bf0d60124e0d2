//! How a loader reads only some ranges of its file, all of one version of it.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;

use sutler_vfs::{Buffer, Demand, File, Pool, Waiter};

use super::Context;
use super::reading::dropped_too_often;
use super::slow_files::Portion;
use crate::cache::Fingerprint;
use crate::error::{Error, ErrorKind, Result};

/// A file that a loader [reads in ranges](Context::ranges). It is for that one load.
#[derive(Debug)]
pub struct FileRanges {
    size: u64,
    content: Content,
}

#[derive(Debug)]
enum Content {
    /// Its library can tell this version from others, and so it is read as it is needed.
    Unread(File, Fingerprint),
    Whole(Buffer),
}

impl Context<'_> {
    /// The file that the body names, for a loader that needs only some of it.
    ///
    /// All the ranges are of one version of the file: if it is saved meanwhile, the load starts
    /// again. The asset depends on the whole file, whichever ranges it reads. A file is read whole
    /// here if its library has no [digest](File::digest) or [stamp](File::stamp) for it.
    ///
    /// ```
    /// use sutler::{Buffer, Context, Kind, LoadResult, vfs::ByteReader};
    ///
    /// /// The picture in a saved game, whose header says where that is.
    /// struct Thumbnail(Buffer);
    ///
    /// impl Kind for Thumbnail {
    ///     const NAME: &'static str = "thumbnail";
    ///
    ///     fn load(context: &mut Context<'_>) -> LoadResult<Self> {
    ///         let file = context.ranges()?;
    ///         let header = file.read(0..16, context)?;
    ///         let mut header = ByteReader::new(&header);
    ///         Ok(Self(file.read(header.u64()?..header.u64()?, context)?))
    ///     }
    /// }
    /// ```
    pub fn ranges(&mut self) -> Result<FileRanges> {
        let body = self.body();
        let mut file = self.finder().find(body)?;
        let mut version = Fingerprint::of_version(&file);
        if let Some(other) = self.replacement(&file, version.as_ref().err())? {
            version = Fingerprint::of_version(&other);
            file = other;
        }
        // Reading it whole also reports what is wrong with it.
        let (Ok(Some(version)), Ok(size), true) = (version, file.size(), file.has_source()) else {
            let whole = self.read()?;
            return Ok(FileRanges { size: whole.len() as u64, content: Content::Whole(whole) });
        };
        self.usage.files.push((file.clone(), version));
        Ok(FileRanges { size, content: Content::Unread(file, version) })
    }

    /// Asks for all the ranges of a file's variant before the load waits.
    pub(crate) fn read_variant_ranges(
        &mut self,
        variant: &File,
        version: Fingerprint,
        ranges: &[Range<u64>],
    ) -> Result<Vec<Buffer>> {
        // What is kept goes by path and version, which all of a file's variants share.
        self.read_ranges(variant, version, ranges, false)
    }

    /// `are_kept` says whether what a slow library delivers is kept for the load's next run.
    fn read_ranges(
        &mut self,
        file: &File,
        version: Fingerprint,
        ranges: &[Range<u64>],
        are_kept: bool,
    ) -> Result<Vec<Buffer>> {
        self.check_before_reading()?;
        let (host, path, mut contents) = (self.host, file.path(), Vec::new());
        let joint = LazyCell::new(|| Arc::new(JointWaiter(host.waiter())));
        let (slow, mut failure) = (self.slow_files.index_of(path).filter(|_| are_kept), None);
        for range in ranges {
            let portion = Portion::Range(version, range.clone());
            if are_kept && let Some(content) = self.slow_files.content(path, &portion) {
                contents.push(content);
                continue;
            }
            let waiter = || Arc::<JointWaiter>::clone(&joint) as _;
            match self.ask_library(&waiter, |demand| poll_range(file, range, demand)) {
                Ok(Poll::Ready(content)) => {
                    self.slow_files.keep(slow, portion, &content);
                    contents.push(content);
                }
                Ok(Poll::Pending) => {}
                Err(error) => {
                    failure = Some(error);
                    break;
                }
            }
        }

        let error = if Fingerprint::of_version(file).ok().flatten() != Some(version) {
            // It wakes the load as it is dropped, even if no library has it.
            LazyCell::force(&joint);
            let cause = "it keeps changing while it is read";
            self.park_for(path).unwrap_or_else(|| Error::new(ErrorKind::Io, cause).in_file(path))
        } else if let Some(error) = failure {
            error
        } else if contents.len() < ranges.len() {
            self.park_for(path).unwrap_or_else(|| dropped_too_often(path))
        } else {
            let len = contents.iter().map(|content| content.len()).sum();
            self.usage.bytes_taken = self.usage.bytes_taken.saturating_add(len);
            return Ok(contents);
        };
        self.usage.probe(path, Fingerprint::UNREADABLE);
        Err(error)
    }
}

fn poll_range(file: &File, range: &Range<u64>, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
    match file.slice(range.clone()).ok_or_else(cut_short)?.poll_read(demand)? {
        Poll::Ready(content) if content.len() as u64 != range.end - range.start => {
            Err(Error::new(ErrorKind::Io, "it changed while it was read").in_file(file.path()))
        }
        answer => Ok(answer),
    }
}

/// Copies a range unless it is most of the file, which a slice would keep in memory.
fn cut(whole: &Buffer, range: &Range<u64>, pool: &Pool) -> Result<Buffer> {
    let slice = whole.slice(range.start as usize..range.end as usize);
    if slice.len() >= whole.len() - whole.len() / 16 {
        return Ok(slice);
    }
    pool.copy(&slice)
}

fn cut_short() -> Error {
    sutler_vfs::Malformed.into()
}

impl FileRanges {
    /// The size of the whole file, in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Reads one range. With a slow library each call can make the load start again, so ask for
    /// [all that are known](Self::read_all) at once.
    ///
    /// # Errors
    ///
    /// [`Invalid`](ErrorKind::Invalid) if the file does not have it, and those of any read.
    pub fn read(&self, range: Range<u64>, context: &mut Context<'_>) -> Result<Buffer> {
        Ok(self.read_all(&[range], context)?.pop().unwrap_or_default())
    }

    /// Reads several ranges, and gives them in the same order. A slow library is asked for them all
    /// before the load waits. Each is one read, so join those that touch.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    pub fn read_all(
        &self,
        ranges: &[Range<u64>],
        context: &mut Context<'_>,
    ) -> Result<Vec<Buffer>> {
        if ranges.iter().any(|range| range.start > range.end || range.end > self.size) {
            // The size may be that of a save in progress, which reading nothing finds out.
            self.read_all(&[], context)?;
            return Err(cut_short());
        }
        match &self.content {
            Content::Unread(file, version) => context.read_ranges(file, *version, ranges, true),
            Content::Whole(whole) => {
                ranges.iter().map(|range| cut(whole, range, context.pool())).collect()
            }
        }
    }
}

/// Stands for a load in the tickets of several reads, and wakes it when the last of them is gone.
struct JointWaiter(Arc<dyn Waiter>);

impl Waiter for JointWaiter {
    fn wake(&self) {}

    fn priority(&self) -> i32 {
        self.0.priority()
    }

    fn is_wanted(&self) -> bool {
        self.0.is_wanted()
    }
}

impl Drop for JointWaiter {
    fn drop(&mut self) {
        self.0.wake();
    }
}
