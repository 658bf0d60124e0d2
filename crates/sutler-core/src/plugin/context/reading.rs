//! How a loader reads whole files. Each one that it reads becomes an input of its asset.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use sutler_vfs::{Buffer, Demand, File, Path, Waiter};

use super::Context;
use super::slow_files::Portion;
use crate::cache::Fingerprint;
use crate::error::{Error, ErrorKind, Result};
use crate::sync::Instant;

impl Context<'_> {
    /// Reads the file that the body names.
    pub fn read(&mut self) -> Result<Buffer> {
        if self.content.is_none() {
            self.content = Some(self.read_file(self.body())?);
        }
        Ok(self.content.clone().unwrap_or_default())
    }

    /// Reads any file, [located](Self::locate) from the root.
    pub fn read_file(&mut self, name: impl AsRef<str>) -> Result<Buffer> {
        let file = self.finder().find(name.as_ref())?;
        if !file.is_cooked() {
            return self.read_found(file);
        }
        // What is remembered of a slow file may be one of its variants.
        self.read_afresh(file)
    }

    pub(crate) fn read_found(&mut self, file: File) -> Result<Buffer> {
        if let Some(content) = self.slow_files.content(file.path(), &Portion::Whole) {
            self.usage.files.push((file.clone(), Fingerprint::of_content(&file, &content)));
            self.usage.bytes_taken = self.usage.bytes_taken.saturating_add(content.len());
            return Ok(content);
        }
        let slow = self.slow_files.index_of(file.path());
        let content = self.read_afresh(file)?;
        self.slow_files.keep(slow, Portion::Whole, &content);
        Ok(content)
    }

    /// Reads a variant that was cooked on demand, and so lies in no library of the tree. What it
    /// was cooked from becomes the asset's source.
    pub(crate) fn read_cooked_on_demand(
        &mut self,
        variant: &File,
        source: Option<&File>,
    ) -> Result<Buffer> {
        self.usage.files.extend(source.map(|file| (file.clone(), Fingerprint::PRESENT)));
        let content = variant.read()?;
        self.usage.bytes_taken = self.usage.bytes_taken.saturating_add(content.len());
        Ok(content)
    }

    pub(crate) fn read_afresh(&mut self, file: File) -> Result<Buffer> {
        let content = self.fetch(file, File::poll_read, |file, content| {
            (Fingerprint::of_content(file, &content), content)
        })?;
        self.usage.bytes_taken = self.usage.bytes_taken.saturating_add(content.len());
        Ok(content)
    }

    /// The file that the body names, ready to be opened as a stream, now or after loading.
    pub fn file(&mut self) -> Result<File> {
        let body = self.body();
        let file = self.finder().find(body)?;
        // Opened once here, so that a slow library parks the load instead of blocking a worker.
        let is_watching = self.env.is_watching;
        self.usage.stamps.push((file.clone(), Fingerprint::stamp(&file)));
        self.fetch(file, File::poll_open, |file, stream| {
            (Fingerprint::of_stream(file, stream, is_watching), file.clone())
        })
    }

    fn fetch<T, R>(
        &mut self,
        mut file: File,
        poll: fn(&File, &Demand<'_>) -> Result<Poll<T>>,
        fingerprint: impl FnOnce(&File, T) -> (Fingerprint, R),
    ) -> Result<R> {
        self.check_before_reading()?;
        let host = self.host;
        let waiter = || host.waiter();
        let mut answer = self.ask_library(&waiter, |demand| poll(&file, demand));
        if let Some(other) = self.replacement(&file, answer.as_ref().err())? {
            file = other;
            answer = self.ask_library(&waiter, |demand| poll(&file, demand));
        }
        let (fingerprint, result) = match answer {
            Ok(Poll::Ready(content)) => {
                let (fingerprint, result) = fingerprint(&file, content);
                (fingerprint, Ok(result))
            }
            Ok(Poll::Pending) => match self.park_for(file.path()) {
                Some(interruption) => (Fingerprint::PRESENT, Err(interruption)),
                None => (Fingerprint::UNREADABLE, Err(dropped_too_often(file.path()))),
            },
            Err(error) => (Fingerprint::UNREADABLE, Err(error)),
        };
        self.usage.files.push((file, fingerprint));
        result
    }

    /// Fails if the load should stop, which a load that has only just begun need not ask.
    pub(super) fn check_before_reading(&self) -> Result<()> {
        let has_just_begun = self.usage.files.is_empty()
            && self.usage.details.dependencies.is_empty()
            && self.slot.state.get().is_referenced();
        if has_just_begun { Ok(()) } else { self.host.check() }
    }

    /// Runs `ask`, and counts its time as spent in libraries.
    pub(super) fn ask_library<T>(
        &mut self,
        waiter: &dyn Fn() -> Arc<dyn Waiter>,
        ask: impl FnOnce(&Demand<'_>) -> T,
    ) -> T {
        let started = self.env.is_timed.load(Relaxed).then(Instant::now);
        let answer = ask(&Demand::new(self.pool(), waiter));
        self.usage.reading += started.map_or(Duration::ZERO, |started| started.elapsed());
        answer
    }

    /// What a library under a file's own has at its path, if `error` says that the file was deleted
    /// since it was listed.
    pub(super) fn replacement(
        &mut self,
        file: &File,
        error: Option<&Error>,
    ) -> Result<Option<File>> {
        if error.is_none_or(|error| error.kind() != ErrorKind::NotFound) || file.is_cooked() {
            return Ok(None);
        }
        self.env.tree.refresh(file.path());
        self.finder().file_at(file.path().as_str()).map(Some)
    }

    /// Has the load run again when it is woken, and gives the error for its loader. None if it has
    /// waited for this file too often.
    pub(super) fn park_for(&mut self, path: &Path) -> Option<Error> {
        self.slow_files.count_wait(path).then(|| self.host.park())
    }
}

pub(super) fn dropped_too_often(path: &Path) -> Error {
    let cause = "its library keeps dropping it before the load is done; give that a larger cache";
    Error::new(ErrorKind::TooLarge, cause).in_file(path)
}
