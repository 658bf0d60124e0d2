//! Lets a monitor see a device, which lives on the engine's thread.
//!
//! The device writes to its `Published` in each update, and the monitor reads that. Neither takes
//! that lock while it holds the runtime's.

use std::any::type_name;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::deadline::Deadline;
use super::{DeviceStats, Residency};
use crate::plugin::LevelTable;
use crate::runtime::Runtime;
use crate::sync::unpoisoned;

/// How long a device goes on publishing its streamed assets after they were asked for.
const LEASE: Duration = Duration::from_secs(15);
/// The time after which an update starts no further page.
const TIME_SLICE: Duration = Duration::from_micros(150);
/// The assets are published in pages of so many indexes, which a reader shares and does not copy.
const PAGE_LEN: usize = 32;

/// A [device](crate::Device), as of its last update.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceReport {
    /// Tells it from the manager's other devices, past and present.
    pub id: u64,
    /// The name of its engine's type.
    pub engine: &'static str,
    /// What it has, and has yet to do.
    pub stats: DeviceStats,
    /// Whether it has been through all its streamed assets since they were first asked for.
    pub is_complete: bool,
    pages: Vec<Arc<[StreamedAsset]>>,
}

impl DeviceReport {
    /// Its streamed assets, if they were [asked for](crate::monitor::Monitor::devices_with_assets).
    /// Each is as of the last update that came to it.
    pub fn assets(&self) -> impl Iterator<Item = &StreamedAsset> {
        self.pages.iter().flat_map(|page| page.iter())
    }

    fn without_assets(id: u64, engine: &'static str, stats: DeviceStats) -> Self {
        Self { id, engine, stats, is_complete: false, pages: Vec::new() }
    }
}

/// One of the assets that a device [streams](crate::Device::stream).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StreamedAsset {
    /// The name of its kind.
    pub kind: &'static str,
    /// The descriptor that it was first asked for by.
    pub descriptor: Arc<str>,
    /// Which of its levels are wanted, and which the device has.
    pub residency: Residency,
    /// The table of its coarse levels, once they have loaded, which describes all the levels.
    pub table: Option<Arc<LevelTable>>,
}

pub(crate) struct Published {
    report: DeviceReport,
    /// Until when the assets are wanted.
    lease: Option<Deadline>,
    next_page: usize,
}

impl Published {
    /// Asking for the assets renews their lease.
    pub(crate) fn read(published: &Mutex<Self>, with_assets: bool) -> DeviceReport {
        let mut this = unpoisoned(published.lock());
        let DeviceReport { id, engine, .. } = this.report;
        let bare = DeviceReport::without_assets(id, engine, this.report.stats.clone());
        let outdated = this.lease.take_if(|lease| !lease.has_time()).map(|_| {
            this.next_page = 0;
            std::mem::replace(&mut this.report, bare.clone())
        });
        if with_assets {
            this.lease = Some(Deadline::after(LEASE));
        }
        let report = if with_assets { this.report.clone() } else { bare };
        // The device need not wait while the old pages are freed.
        drop(this);
        drop(outdated);
        report
    }

    /// Goes on through the pages, until the time is up or it has done the last.
    fn refresh(&mut self, index_count: usize, assets: impl Fn(Range<usize>) -> Vec<StreamedAsset>) {
        let (deadline, pages) = (Deadline::after(TIME_SLICE), &mut self.report.pages);
        while self.next_page * PAGE_LEN < index_count {
            let start = self.next_page * PAGE_LEN;
            let page = assets(start..start + PAGE_LEN).into();
            match pages.get_mut(self.next_page) {
                Some(old) => *old = page,
                None => pages.push(page),
            }
            self.next_page += 1;
            if !deadline.has_time() {
                return;
            }
        }
        pages.truncate(self.next_page);
        (self.next_page, self.report.is_complete) = (0, true);
    }
}

/// A device's end of this. It has nothing while no monitor is attached.
#[derive(Default)]
pub(super) struct Publisher(Option<Arc<Mutex<Published>>>);

impl Publisher {
    /// Whether a monitor is attached. Once none is, this frees what was published.
    pub(super) fn is_watched(&mut self, runtime: &Runtime) -> bool {
        let is_watched = runtime.env.is_timed.load(Relaxed);
        if !is_watched {
            self.0 = None;
        }
        is_watched
    }

    /// `assets` gives the streamed assets that have some indexes, all of which are below `index_count`.
    pub(super) fn publish<E>(
        &mut self,
        runtime: &Runtime,
        stats: DeviceStats,
        index_count: usize,
        assets: impl Fn(Range<usize>) -> Vec<StreamedAsset>,
    ) {
        let new = |id| {
            let report = DeviceReport::without_assets(id, type_name::<E>(), stats.clone());
            Mutex::new(Published { report, lease: None, next_page: 0 })
        };
        let add = || runtime.lock().diagnostics.devices.add(new);
        let mut published = unpoisoned(self.0.get_or_insert_with(add).lock());
        published.report.stats = stats;
        if published.lease.is_some_and(Deadline::has_time) {
            published.refresh(index_count, assets);
        }
    }
}
