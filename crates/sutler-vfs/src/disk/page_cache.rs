//! Serves the smallest files of a pack or a zip from pages in memory, as a system call costs more
//! than all the rest of reading one. Neighbours share a page, so a folder of them takes few calls.
//!
//! No page goes stale: a pack's committed bytes never change, and a zip that changes is opened
//! again. What is served is checked as any read is.

use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{OnceLock, PoisonError, RwLock};

use super::handles::read_at;

const PAGE: usize = 4096;
const MAX_BLOCK_LEN: usize = 1024;
/// Which is 5 MiB.
const MAX_PAGES: u64 = 1024;

/// It runs on into the next, so that every block that starts in it ends in it.
struct Page {
    number: u64,
    len: usize,
    bytes: [u8; PAGE + MAX_BLOCK_LEN],
}

type Slot = RwLock<Option<Box<Page>>>;

#[derive(Default)]
pub(crate) struct PageCache {
    /// A page has one slot, by its number.
    slots: OnceLock<Box<[Slot]>>,
    last_missed: AtomicU64,
}

impl PageCache {
    /// Fills `into` if it can. If not, the caller reads the file.
    pub(crate) fn read(&self, file: &fs::File, address: u64, into: &mut [u8]) -> Option<()> {
        if into.len() > MAX_BLOCK_LEN {
            return None;
        }
        let slots = self.slots.get_or_init(|| {
            let pages = file.metadata().map_or(0, |file| file.len()) / PAGE as u64 + 1;
            (0..pages.min(MAX_PAGES)).map(|_| Slot::default()).collect()
        });
        let (number, start) = (address / PAGE as u64, address as usize % PAGE);
        let mut copy = |page: &Page| {
            into.copy_from_slice(page.bytes[..page.len].get(start..start + into.len())?);
            Some(())
        };
        let slot = &slots[(number % slots.len() as u64) as usize];
        match &*slot.read().unwrap_or_else(PoisonError::into_inner) {
            Some(page) if page.number == number => return copy(page),
            // Only reading in order displaces a page. At random, each would be used once.
            Some(_) if number.abs_diff(self.last_missed.swap(number, Ordering::Relaxed)) > 1 => {
                return None;
            }
            _ => {}
        }
        let mut page = Page { number, len: 0, bytes: [0; PAGE + MAX_BLOCK_LEN] };
        page.len = read_at(file, &mut page.bytes, number * PAGE as u64).ok()?;
        copy(&page)?;
        let page = Some(Box::new(page));
        *slot.write().unwrap_or_else(PoisonError::into_inner) = page;
        Some(())
    }
}
