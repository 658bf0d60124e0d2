//! A library of files in memory.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Bound;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::task::Poll;

use crate::watch::Audience;
use crate::{
    Buffer, Change, Demand, Entry, Error, ErrorKind, Library, Path, Result, Stream, Watch, Watcher,
};

/// Stored path and content, by folded path.
type Files = BTreeMap<String, (Path, Buffer)>;

/// Files in memory. Clones share them, so one can be kept to edit a mounted library.
///
/// Each edit is reported to those who [watch](crate::Tree::watch) before it returns.
#[derive(Clone)]
pub struct Memory {
    name: Arc<str>,
    files: Arc<RwLock<Files>>,
    watchers: Arc<Audience<Watcher>>,
}

impl Memory {
    /// An empty library, which messages call `name`.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), files: Arc::default(), watchers: Arc::default() }
    }

    /// Adds a file, or replaces the one at that path.
    pub fn insert(&self, path: &str, content: impl Into<Buffer>) -> Result<()> {
        let path = Path::new(path)?;
        if path.is_root() {
            return Err(Error::new(ErrorKind::BadPath, "a file needs a name"));
        }
        self.files_mut().insert(path.folded().into_owned(), (path.clone(), content.into()));
        self.report(&path);
        Ok(())
    }

    /// Removes a file, and says whether it was there.
    pub fn remove(&self, path: &str) -> bool {
        let Ok(path) = Path::new(path) else { return false };
        let removed = self.files_mut().remove(&*path.folded());
        removed.inspect(|(stored, _)| self.report(stored)).is_some()
    }

    #[cfg(feature = "embed")]
    pub(crate) fn insert_new(&self, path: &str, content: Buffer) -> Result<()> {
        match self.find(&Path::new(path)?)? {
            Some(other) => Err(Error::ambiguous(path, other.path().as_str())),
            None => self.insert(path, content),
        }
    }

    fn report(&self, path: &Path) {
        for watcher in self.watchers.members() {
            watcher.report(vec![Change::File(path.clone())]);
        }
    }

    fn content(&self, path: &Path) -> Result<Buffer> {
        let content = self.files().get(&*path.folded()).map(|(_, content)| content.clone());
        content.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("no such file in {}", self.name))
        })
    }

    fn files(&self) -> RwLockReadGuard<'_, Files> {
        self.files.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn files_mut(&self) -> RwLockWriteGuard<'_, Files> {
        self.files.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Library for Memory {
    fn name(&self) -> &str {
        &self.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        Ok(self.files().get(&*path.folded()).map(|(stored, _)| Entry::file(stored.clone())))
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let prefix = if folder.is_root() { String::new() } else { format!("{}/", folder.folded()) };
        let depth = prefix.matches('/').count();
        let files = self.files();
        let mut entries = Vec::new();
        let mut from = Bound::Included(prefix.clone());
        while let Some((folded, (stored, _))) = files.range((from, Bound::Unbounded)).next()
            && folded.starts_with(&prefix)
        {
            if let Some((end, _)) = stored.as_str().match_indices('/').nth(depth) {
                let inner = Path::new(&stored.as_str()[..end])?;
                // '0' follows '/', so this skips all that the inner folder holds.
                from = Bound::Included(format!("{}0", inner.folded()));
                entries.push(Entry::folder(inner));
            } else {
                from = Bound::Excluded(folded.clone());
                entries.push(Entry::file(stored.clone()));
            }
        }
        Ok(entries)
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        Ok(self.content(file.path())?.len() as u64)
    }

    fn open(&self, file: &Entry, _: &Demand<'_>) -> Result<Poll<Stream>> {
        Ok(Poll::Ready(self.content(file.path())?.into()))
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        let content = self.content(file.path())?;
        demand.pool().check(content.len() as u64)?;
        Ok(Poll::Ready(content))
    }

    fn watch(&self, watcher: Watcher) -> Result<Watch> {
        Ok(Watch::new(self.watchers.join(watcher)))
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("name", &self.name).finish_non_exhaustive()
    }
}
