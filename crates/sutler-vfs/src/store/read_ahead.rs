//! Serves the heads of files and their tables from large windows of a pack, in which they lie
//! together. So the heads of a thousand files take a few reads, in whatever order they are wanted.
//!
//! A committed byte never changes, so no window goes stale. What is served is checked as any read is.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{OnceLock, PoisonError, RwLock};

use super::pack_file::copy_from;
use crate::disk::handles::read_at;

const WINDOW_LEN: u64 = 256 << 10;
/// Which is 8 MiB.
const MAX_WINDOWS: u64 = 32;
/// A program that wants only a few heads reads just those.
const READS_BEFORE_WINDOWS: u32 = 64;
/// A window gives way to another after so many misses with no hit, so that reads at random in a
/// large pack do not each cost a window.
const MISSES_TO_REPLACE: u32 = 32;

#[derive(Default)]
struct Window {
    number: Option<u64>,
    bytes: Vec<u8>,
}

#[derive(Default)]
struct Slot {
    window: RwLock<Window>,
    misses: AtomicU32,
}

#[derive(Default)]
pub(super) struct ReadAhead {
    /// A window has one slot, by its number.
    slots: OnceLock<Box<[Slot]>>,
    early_reads: AtomicU32,
}

impl ReadAhead {
    /// Fills `into` if it can. If not, the caller reads the file.
    pub(super) fn read(&self, file: &fs::File, address: u64, into: &mut [u8]) -> Option<()> {
        if self.slots.get().is_none()
            && self.early_reads.fetch_add(1, Relaxed) < READS_BEFORE_WINDOWS
        {
            return None;
        }
        let slots = self.slots.get_or_init(|| (0..MAX_WINDOWS).map(|_| Slot::default()).collect());
        let (number, start) = (address / WINDOW_LEN, address % WINDOW_LEN);
        let slot = &slots[(number % MAX_WINDOWS) as usize];
        match &*slot.window.read().unwrap_or_else(PoisonError::into_inner) {
            window if window.number == Some(number) => {
                slot.misses.store(0, Relaxed);
                return copy_from(&window.bytes, start, into);
            }
            Window { number: Some(_), .. }
                if slot.misses.fetch_add(1, Relaxed) < MISSES_TO_REPLACE =>
            {
                return None;
            }
            _ => {}
        }
        let mut window = slot.window.write().unwrap_or_else(PoisonError::into_inner);
        if window.number != Some(number) {
            window.number = None;
            window.bytes.resize(WINDOW_LEN as usize, 0);
            let len = read_at(file, &mut window.bytes, number * WINDOW_LEN).ok()?;
            window.bytes.truncate(len);
            window.number = Some(number);
            slot.misses.store(0, Relaxed);
        }
        copy_from(&window.bytes, start, into)
    }
}
