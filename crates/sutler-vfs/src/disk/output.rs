//! The one rule for what an output may replace, and the writing of an output in one step.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path as OsPath, PathBuf};
use std::sync::{Arc, OnceLock};

use super::stamp::file_id;
use super::{replace, retry_if_in_use};
use crate::packing::filter::ShipFilter;
use crate::{Error, InFile, Result};

/// Starts each of the two copies of a pack's header.
pub(crate) const PACK_MAGIC: [u8; 8] = *b"\x89SUTLER\n";
pub(crate) const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
/// The `application_id` of a database, which SQLite keeps at byte 68.
pub(crate) const APPLICATION_ID: [u8; 4] = *b"Sutl";

/// How to tell a tool's earlier [`Output`] from a file of the user's, by its first bytes.
#[derive(Clone, Copy, Debug)]
pub struct OutputFormat {
    refusal: &'static str,
    recognizes: fn(&[u8]) -> bool,
    /// Whether a device or a pipe will not do.
    needs_file: bool,
}

impl OutputFormat {
    /// A pack or a database, even a damaged one.
    pub const STORE: Self =
        Self::of_file("this is not a pack or database that Sutler made", is_store);

    /// `recognizes` is given the first 2 KiB of a file, or all of a shorter one. `refusal` is what is
    /// said of a file that fails, such as "this is not a trace".
    pub const fn new(refusal: &'static str, recognizes: fn(&[u8]) -> bool) -> Self {
        Self { refusal, recognizes, needs_file: false }
    }

    pub(crate) const fn of_file(refusal: &'static str, recognizes: fn(&[u8]) -> bool) -> Self {
        Self { refusal, recognizes, needs_file: true }
    }

    /// Whether `content` is in this format.
    pub fn matches(&self, content: impl Read) -> io::Result<bool> {
        let mut start = Vec::new();
        content.take(2 << 10).read_to_end(&mut start)?;
        Ok((self.recognizes)(&start))
    }
}

fn is_store(start: &[u8]) -> bool {
    let has = |at: usize, bytes: &[u8]| start.get(at..).is_some_and(|s| s.starts_with(bytes));
    // A tar whose first member is a pack has the two headers one sector later.
    let has_second_header = has(512, &PACK_MAGIC) && !has(1024, &PACK_MAGIC);
    has(0, &PACK_MAGIC) || has_second_header || (has(0, SQLITE_MAGIC) && has(68, &APPLICATION_ID))
}

/// A file that a tool is about to write, at a path that a user gave.
///
/// It replaces only what is missing, empty or in its own format, and anything else if it is forced.
/// It never replaces an input, or a file that holds one of Sutler's secret keys.
#[derive(Clone, Debug)]
#[must_use]
pub struct Output {
    path: PathBuf,
    format: OutputFormat,
    inputs: Arc<Vec<PathBuf>>,
    /// The files in the input folders, which are looked for only if something would be lost.
    contents: Arc<OnceLock<HashSet<(u64, u64)>>>,
    is_forced: bool,
}

impl Output {
    /// An output with no inputs, which is not forced.
    pub fn new(path: impl Into<PathBuf>, format: OutputFormat) -> Self {
        let (inputs, contents) = Default::default();
        Self { path: path.into(), format, inputs, contents, is_forced: false }
    }

    /// Another output of the same work.
    pub fn at(&self, path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..self.clone() }
    }

    /// Adds files and folders that are read. Every file in such a folder is an input, except one
    /// that is empty or in the output's format: an earlier output may lie among the assets.
    pub fn inputs(mut self, inputs: impl IntoIterator<Item: AsRef<OsPath>>) -> Self {
        Arc::make_mut(&mut self.inputs)
            .extend(inputs.into_iter().map(|input| input.as_ref().to_owned()));
        Self { contents: Arc::default(), ..self }
    }

    /// Whether it may replace a file that Sutler did not make.
    pub fn force(self, is_forced: bool) -> Self {
        Self { is_forced, ..self }
    }

    /// Fails, with [`Refused`](crate::ErrorKind::Refused), if the rule keeps what is there.
    pub fn check(&self) -> Result<()> {
        let unknown = |cause| Error::io(format!("cannot tell whether it may be replaced: {cause}"));
        match self.objection().map_err(unknown).in_file(self.path.display())? {
            Some(cause) => Err(Error::refused(cause).in_file(self.path.display())),
            None => Ok(()),
        }
    }

    /// [Checks](Self::check), and then writes the file whole or leaves what was there.
    pub fn write(&self, content: &[u8]) -> Result<()> {
        self.check()?;
        replace(&self.path, content).map_err(|cause| {
            let error = Error::from(cause);
            Error::new(error.kind(), format!("cannot write it: {}", error.message()))
                .in_file(self.path.display())
        })
    }

    fn objection(&self) -> io::Result<Option<String>> {
        const AN_INPUT: &str =
            "this is an input, which the output would destroy; name another output";
        const A_KEY: &str = "this holds a secret key, and a key is never overwritten";
        // Whatever keeps it from being found also keeps it from being written, with a better cause.
        let Ok(existing) = fs::metadata(&self.path) else { return Ok(None) };
        if existing.is_dir() {
            return Ok(Some("this is a folder".into()));
        }
        if !existing.is_file() {
            return Ok(self.format.needs_file.then(|| "this is not a regular file".into()));
        }
        let id = file_id(&self.path);
        let is_an_input = id.is_some() && self.inputs.iter().any(|input| file_id(input) == id);
        let contents = || self.contents.get_or_init(|| files_in(&self.inputs));
        let is_replaceable = existing.len() == 0
            || self.format.matches(retry_if_in_use(|| fs::File::open(&self.path))?)?;
        let cause = if is_replaceable && !is_an_input {
            return Ok(None);
        } else if !is_replaceable
            && ShipFilter::new().holds_own_secret(fs::File::open(&self.path)?)?
        {
            A_KEY.into()
        } else if is_an_input || id.is_some_and(|id| contents().contains(&id)) {
            AN_INPUT.into()
        } else if self.is_forced {
            return Ok(None);
        } else {
            format!("{}; name another output, or replace it with --force", self.format.refusal)
        };
        Ok(Some(cause))
    }
}

/// The files in some folders, and those that links there lead to.
fn files_in(folders: &[PathBuf]) -> HashSet<(u64, u64)> {
    let mut folders: Vec<_> = folders.iter().flat_map(fs::canonicalize).collect();
    let (roots, mut files) = (folders.clone(), HashSet::new());
    let mut seen: HashSet<_> = folders.iter().cloned().collect();
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path())
        {
            if !path.is_dir() {
                files.extend(file_id(&path));
            } else if let Ok(real) = fs::canonicalize(path)
                // A library does not follow a link to a folder that encloses it.
                && !roots.iter().chain([&folder]).any(|inner| inner.starts_with(&real))
                && seen.insert(real.clone())
            {
                folders.push(real);
            }
        }
    }
    files
}
