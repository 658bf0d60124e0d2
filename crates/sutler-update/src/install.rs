//! Brings a player's copy to a channel's release.
//!
//! This fetches and decides, and [`sutler_vfs::install`] writes. An update is [listed](target),
//! [planned](plan), [downloaded](assemble) and then committed in one step, so any failure leaves the
//! old release whole.

mod assemble;
mod notes;
mod offline;
mod plan;
mod target;

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub use offline::{Installed, installed, roll_back};

use crate::control::Control;
use crate::{Channel, ErrorKind, Release, Result, Task};
use assemble::Stop;
use plan::Plan;

/// How many contents are fetched again because they came out wrong, before an update fails.
const MAX_REFETCHES: usize = 16;
/// A refused update takes back what it wrote, unless that would throw away more than this.
const WORTH_KEEPING: u64 = 64 << 20;

/// Installs a [`Channel`]'s release in a folder, or updates the one that is there.
///
/// The folder is then a source like any pack. What is open keeps its release, whole, until it is
/// opened again.
#[derive(Clone, Debug)]
#[must_use]
pub struct Updater {
    folder: PathBuf,
    channel: Channel,
    /// Optional packs, and whether each is wanted.
    choices: BTreeMap<String, bool>,
    repairs: bool,
}

/// What an [`Updater`] has found to do. Nothing has been written yet.
#[must_use]
pub struct Update {
    updater: Updater,
    plan: Plan,
    release: Release,
    /// The bytes that the check downloaded.
    downloaded: u64,
    rate: Option<u64>,
}

/// What an update did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Updated {
    /// What is installed now.
    pub release: Release,
    /// The bytes of the host's replies, those of the check included, without their headers.
    pub downloaded_bytes: u64,
    /// The bytes written to the disk.
    pub written_bytes: u64,
    /// How many files were found damaged.
    pub repaired_files: u64,
}

impl Updater {
    /// For a folder that is an install, is empty or is not there yet.
    pub fn new(folder: impl Into<PathBuf>, channel: Channel) -> Self {
        Self { folder: folder.into(), channel, choices: BTreeMap::new(), repairs: false }
    }

    /// Installs an optional pack, now and in later updates.
    pub fn add_pack(mut self, pack: &str) -> Self {
        self.choices.insert(pack.trim().to_lowercase(), true);
        self
    }

    /// Takes an optional pack off the disk.
    pub fn remove_pack(mut self, pack: &str) -> Self {
        self.choices.insert(pack.trim().to_lowercase(), false);
        self
    }

    /// Whether to read every installed byte in search of damage. Without that, only the files whose
    /// size or time has changed are read.
    pub fn repair(self, repairs: bool) -> Self {
        Self { repairs, ..self }
    }

    /// Fetches the channel's release, and works out what is to be downloaded.
    pub fn check(&self) -> Task<Update> {
        let updater = self.clone();
        Task::spawn(Control::default(), move |control| {
            let plan = Plan::new(&updater, &control, &HashSet::new())?;
            let release = plan.signed.manifest.summary();
            let downloaded = control.downloaded.load(Relaxed);
            Ok(Update { updater, plan, release, downloaded, rate: None })
        })
    }
}

impl Update {
    /// The channel's release.
    pub fn release(&self) -> &Release {
        &self.release
    }

    /// Why that is the release which the install has, and not the host's, if it is: the host gave
    /// an older one, as the edge of a CDN can for a while.
    pub fn why_cached(&self) -> Option<&crate::Error> {
        self.plan.why_cached.as_ref()
    }

    /// Whether the install differs from it, or is damaged.
    pub fn is_needed(&self) -> bool {
        self.plan.work.is_some()
    }

    /// The bytes that are left to download.
    pub fn download_size(&self) -> u64 {
        self.plan.download_size()
    }

    /// Downloads at most so many bytes a second. The task can [change that](Task::set_rate_limit).
    pub fn rate_limit(self, bytes_a_second: u64) -> Self {
        Self { rate: Some(bytes_a_second), ..self }
    }

    /// Downloads the release and makes it the install's current one. It waits for any other updater
    /// of the folder, and goes on from what that has done.
    pub fn start(self) -> Task<Updated> {
        let control = Control::default();
        control.set_rate(self.rate);
        control.total.store(self.download_size(), Relaxed);
        Task::spawn(control, move |control| self.run(&control))
    }

    fn run(self, control: &Arc<Control>) -> Result<Updated> {
        let Self { updater, mut plan, downloaded, .. } = self;
        let lock = match plan.installer.lock(|pause| control.sleep(pause)) {
            // One that is up to date may be on a disk that cannot be written.
            Err(error) if error.kind() == ErrorKind::Io && plan.work.is_none() => None,
            lock => Some(lock?),
        };
        let (mut refetched, mut written) = (HashSet::new(), 0);
        if let Some(lock) = lock {
            let mut is_stale = plan.installer.is_stale(&lock);
            loop {
                if is_stale {
                    drop(plan);
                    plan = Plan::new(&updater, control, &refetched)?;
                    let total = control.downloaded.load(Relaxed) + plan.download_size();
                    control.total.store(total, Relaxed);
                }
                let outcome = plan.run(&lock, control);
                written += plan.installer.written_bytes();
                let (error, keeps_downloads) = match outcome {
                    Ok(()) => break,
                    // What was on the disk and seemed sound was not. Fetch that content whole.
                    Err(Stop::Local(content, _))
                        if refetched.len() < MAX_REFETCHES && refetched.insert(content) =>
                    {
                        is_stale = true;
                        continue;
                    }
                    Err(Stop::Network(error)) => {
                        let is_refused = error.kind() == ErrorKind::Untrusted;
                        (error, !is_refused || written >= WORTH_KEEPING)
                    }
                    Err(Stop::Local(_, error) | Stop::Disk(error)) => (error, false),
                };
                if !keeps_downloads {
                    lock.discard_new_files();
                }
                return Err(error.in_file(updater.folder.display()));
            }
        }
        let (release, repaired_files) = (plan.signed.manifest.summary(), plan.damaged_files);
        let downloaded_bytes = downloaded + control.downloaded.load(Relaxed);
        Ok(Updated { release, downloaded_bytes, written_bytes: written, repaired_files })
    }
}

impl fmt::Debug for Update {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Update").field("release", &self.release).finish_non_exhaustive()
    }
}
