//! Syncs a file on another thread while more is written to it, so that the last sync is short.

use std::fs::File;
use std::io;
use std::thread::{self, JoinHandle};

use super::sync::sync_data;

/// Each sync has a fixed cost too.
const SYNC_EVERY: usize = 8 << 20;

#[derive(Default)]
pub(crate) struct EarlySync {
    unsynced: usize,
    running: Option<JoinHandle<io::Result<()>>>,
}

impl EarlySync {
    /// Notes that so many more bytes have been written to `file`. It never waits for the disk.
    pub(crate) fn add(&mut self, bytes: usize, file: &File) -> io::Result<()> {
        self.unsynced = self.unsynced.saturating_add(bytes);
        if self.unsynced >= SYNC_EVERY && self.running.as_ref().is_none_or(JoinHandle::is_finished)
        {
            self.wait()?;
            let start = |file: File| thread::Builder::new().spawn(move || sync_data(&file));
            // Where there are no threads, the last sync does it all.
            (self.unsynced, self.running) = (0, file.try_clone().and_then(start).ok());
        }
        Ok(())
    }

    /// Must come before the last sync, as the system tells only one caller of a failed write.
    pub(crate) fn wait(&mut self) -> io::Result<()> {
        self.running.take().map_or(Ok(()), |sync| sync.join().expect("a sync does not panic"))
    }
}

/// Closes its handle, which could keep an unfinished file from being removed.
impl Drop for EarlySync {
    fn drop(&mut self) {
        _ = self.wait();
    }
}
