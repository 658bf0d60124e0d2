//! A library of files in memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::task::Poll;

use super::{len_of_part, sorted};
use crate::library::transaction::{Action, Content, Step};
use crate::library::watch::Subscribers;
use crate::{
    Buffer, Change, Demand, Entry, Error, Library, Path, Pool, Result, Stream, Transaction, Watch,
    WatchMode, Watcher,
};

/// Stored path and content, by folded path.
type Files = BTreeMap<String, (Path, Buffer)>;

/// Files in memory. Clones share them, so one can be kept to edit a mounted library.
///
/// Each edit is reported to those who [watch](crate::Tree::watch) before it returns. An insertion or
/// a removal counts as a change from outside, which [`WatchMode::Edits`] does not report.
#[derive(Clone)]
pub struct Memory {
    name: Arc<str>,
    files: Arc<RwLock<Files>>,
    watchers: Arc<Subscribers>,
}

impl Memory {
    /// An empty library, which messages call `name`.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), files: Arc::default(), watchers: Arc::default() }
    }

    /// Adds a file, or replaces the one at that path.
    pub fn insert(&self, path: &str, content: impl Into<Buffer>) -> Result<()> {
        let path = Path::of_file(path)?;
        self.files_mut().insert(path.folded().into_owned(), (path.clone(), content.into()));
        self.report(&path);
        Ok(())
    }

    /// Removes a file, and says whether it was there.
    pub fn remove(&self, path: &str) -> bool {
        let Ok(path) = Path::new(path) else { return false };
        let Some((stored, _)) = self.files_mut().remove(&*path.folded()) else { return false };
        self.report(&stored);
        true
    }

    fn report(&self, path: &Path) {
        let watchers = self.watchers.0.members();
        for watcher in watchers.iter().filter(|watcher| watcher.mode() != WatchMode::Edits) {
            watcher.report(vec![Change::File(path.clone())]);
        }
    }

    fn content(&self, path: &Path) -> Result<Buffer> {
        let content = self.files().get(&*path.folded()).map(|(_, content)| content.clone());
        content.ok_or_else(|| Error::missing_from(&self.name))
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
        sorted::list(&self.files(), folder, |(stored, _)| Entry::file(stored.clone()))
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

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> Result<Poll<Buffer>> {
        let content = self.content(file.path())?;
        demand.pool().check(len_of_part(&part, content.len() as u64)?)?;
        Ok(Poll::Ready(content.slice(part.start as usize..part.end as usize)))
    }

    fn listen(&self, watcher: Watcher) -> Watch {
        self.watchers.subscribe(watcher)
    }

    fn commit(&self, transaction: &Transaction) -> Result<()> {
        let steps = transaction.plain_steps(&self.name)?;
        // Read before the lock is taken, as a copy may come from this library.
        let read = |step: &Step| match &step.action {
            Action::Put(Content::Bytes(bytes)) => Ok(Some(bytes.clone())),
            Action::Put(content) => content.open()?.read_whole(&Pool::new()).map(Some),
            _ => Ok(None),
        };
        let contents = steps.iter().map(read).collect::<Result<Vec<_>>>()?;
        let mut files = self.files_mut();
        let mut changed: BTreeMap<String, Option<(Path, Buffer)>> = BTreeMap::new();
        for (Step { path, action }, content) in steps.iter().zip(contents) {
            let key = path.folded().into_owned();
            let old = changed.insert(key.clone(), None).unwrap_or_else(|| files.get(&key).cloned());
            let content = content.or(old.map(|(_, content)| content));
            let content = content.ok_or_else(|| Error::missing_from(&self.name).in_file(path))?;
            let target = match action {
                Action::RenameTo(to) => to,
                Action::Put(_) => path,
                _ => continue,
            };
            changed.insert(target.folded().into_owned(), Some((target.clone(), content)));
        }
        for (key, file) in changed {
            match file {
                Some(file) => files.insert(key, file),
                None => files.remove(&key),
            };
        }
        drop(files);
        self.watchers.report(transaction.paths().cloned().map(Change::File));
        Ok(())
    }
}

impl_debug!(Memory, name);
