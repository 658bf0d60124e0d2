//! The files that were pending in a load's earlier runs, with what has since been read of them.
//! That is kept from run to run, so a library need deliver it only once.

use std::ops::Range;

use sutler_vfs::{Buffer, Path};

use crate::cache::Fingerprint;

/// How often one load waits for one file. Files that push each other out of a cache never stop.
const MAX_WAITS: usize = 64;

#[derive(Default)]
pub(crate) struct SlowFiles(Vec<SlowFile>);

struct SlowFile {
    path: Path,
    waits: usize,
    contents: Vec<(Portion, Buffer)>,
}

/// What was read of a file.
#[derive(PartialEq)]
pub(super) enum Portion {
    Whole,
    /// Some bytes of the version that has this fingerprint.
    Range(Fingerprint, Range<u64>),
}

impl SlowFiles {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn index_of(&self, path: &Path) -> Option<usize> {
        self.0.iter().position(|file| file.path == *path)
    }

    /// Counts a wait for a file, and says whether that is within the limit.
    pub(super) fn count_wait(&mut self, path: &Path) -> bool {
        let index = self.index_of(path).unwrap_or_else(|| {
            self.0.push(SlowFile { path: path.clone(), waits: 0, contents: Vec::new() });
            self.0.len() - 1
        });
        self.0[index].waits += 1;
        self.0[index].waits <= MAX_WAITS
    }

    pub(super) fn content(&self, path: &Path, portion: &Portion) -> Option<Buffer> {
        let contents = &self.0[self.index_of(path)?].contents;
        contents.iter().find(|(own, _)| own == portion).map(|(_, content)| content.clone())
    }

    /// Keeps what was read of the file with this [index](Self::index_of), if it has one.
    pub(super) fn keep(&mut self, index: Option<usize>, portion: Portion, content: &Buffer) {
        if let Some(index) = index {
            self.0[index].contents.push((portion, content.clone()));
        }
    }
}
