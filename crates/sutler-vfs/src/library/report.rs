//! The outcome of work that goes on past a bad file.

use std::io;

use crate::library::demand::block_on;
use crate::library::entry::walk;
use crate::{Entry, Error, InFile, Library, Pool, Result};

/// What was verified, extracted or packed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use = "it may hold problems"]
pub struct Report {
    /// The files that went well.
    pub files: u64,
    /// The sum of their sizes.
    pub bytes: u64,
    /// The deletions that were stored.
    pub deletions: u64,
    /// The files that were left out, and any other damage.
    pub problems: Vec<Error>,
    /// What went well here and may not elsewhere.
    pub warnings: Vec<Error>,
}

impl Report {
    /// Reads every file of a library to its end.
    pub(crate) fn of_reading<L: Library + ?Sized>(library: &L) -> Self {
        let pool = Pool::new();
        let read = |file: &Entry| -> Result<u64> {
            // Only this shows that another file has the same name.
            library.find(file.path())?;
            let mut stream = block_on(&pool, |demand| demand.check(library.open(file, demand)?))?;
            Ok(io::copy(&mut stream, &mut io::sink())?)
        };
        let mut report = Self::default();
        for entry in walk(library) {
            match entry {
                Ok(entry) if entry.is_folder() => {}
                Ok(entry) if entry.is_deletion() => report.deletions += 1,
                Ok(file) => report.count(read(&file).in_file(file.path())),
                Err(error) => report.problems.push(error),
            }
        }
        report
    }

    pub(crate) fn count(&mut self, size: Result<u64>) {
        match size {
            Ok(size) => (self.files, self.bytes) = (self.files + 1, self.bytes + size),
            Err(error) => self.problems.push(error),
        }
    }
}
