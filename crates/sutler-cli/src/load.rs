//! `sutler load`

use std::io;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use sutler::{Error, KindStats, Progress, Selection, SlowLoad, Stats};

use crate::failure::Failure;
use crate::output::{self, HEADING};
use crate::{progress, sources};

const SLOWEST_SHOWN: usize = 5;

/// Load every asset as a game would, and report sizes, times and failures
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler load
  sutler load assets --budget 64MiB
  sutler load assets patch --only '*.png' --only 'sounds/**' --json")]
pub(crate) struct Load {
    /// Folders, packs, databases, zips, installs or release URLs, which mount as one tree [default: an embedded sample]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,

    /// Load only these files; '*.png' matches at any depth
    #[arg(long, value_name = "GLOB", value_parser = sources::checked_glob)]
    only: Vec<String>,

    /// How many threads load [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    threads: Option<u16>,

    /// Let each asset go once loaded, and stay within this much memory, such as 64MiB
    #[arg(long, value_name = "SIZE", value_parser = sutler::settings::parse_size)]
    budget: Option<u64>,

    #[command(flatten)]
    reading: sources::Reading,
}

impl Load {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let started = Instant::now();
        let builder = self.reading.manager(&self.sources)?;
        let assets = builder.threads(sources::workers(self.threads)).build()?;
        assets.set_budget(self.budget);
        let globs = if self.only.is_empty() { vec!["**".to_owned()] } else { self.only };
        let selection = globs.iter().fold(Selection::new(), |all, glob| all.glob(glob));
        // The system takes the memory back faster than it could be freed piece by piece.
        let assets = ManuallyDrop::new(assets);
        let (progress, mut failed) = if self.budget.is_some() {
            let warming = assets.warm(selection);
            progress::show(|| warming.progress(), || _ = warming.wait());
            (warming.progress(), warming.errors())
        } else {
            let group = ManuallyDrop::new(assets.group(selection));
            progress::show(|| group.progress(), || _ = group.wait());
            (group.progress(), group.errors())
        };
        let elapsed = started.elapsed();

        let folders = assets.tree().mounts().into_iter();
        for folder in folders.filter(|mount| mount.location().is_some_and(|it| it.is_dir())) {
            let files = folder.alone().files().flatten();
            output::warnings(files.filter_map(|file| file.path().check_spelling().err()));
        }
        failed.sort_by_cached_key(Error::to_string);
        let report = Report { stats: assets.stats(), failed, progress, elapsed };
        for error in &report.failed {
            output::error(error);
        }
        let printed = if json { report.print_json() } else { report.print() };
        if report.failed.is_empty() { Ok(printed?) } else { Err(Failure::Told) }
    }
}

struct Report {
    stats: Stats,
    failed: Vec<Error>,
    progress: Progress,
    elapsed: Duration,
}

impl Report {
    /// Dependencies are included.
    fn kinds(&self) -> impl Iterator<Item = &KindStats> {
        self.stats.kinds.iter().filter(|kind| kind.loads.count > 0)
    }

    fn slowest(&self) -> impl Iterator<Item = &SlowLoad> {
        self.stats.slowest.iter().take(SLOWEST_SHOWN)
    }

    fn bytes(&self) -> u64 {
        self.kinds().map(|kind| kind.loads.bytes).sum()
    }

    fn print(&self) -> io::Result<()> {
        if self.kinds().next().is_some() {
            output::line(format!(
                "{HEADING}kind          count    in memory  thread time{HEADING:#}"
            ))?;
            for KindStats { name, loads, load_time, .. } in self.kinds() {
                let (bytes, time) = (output::bytes(loads.bytes), output::time(*load_time));
                output::line(format!("{name:<10} {:>8} {bytes:>12} {time:>12}", loads.count))?;
            }
            output::line(format!("\n{HEADING}slowest{HEADING:#}"))?;
            for SlowLoad { key, bytes, time, .. } in self.slowest() {
                let (time, size) = (output::time(*time), output::bytes(*bytes));
                output::line(format!("{time:>10} {size:>12}  {}", output::plain(key.as_str())))?;
            }
            output::line("")?;
        }
        if let Some(budget) = self.stats.budget {
            let [peak, budget] = [self.stats.peak_asset_bytes, budget].map(output::bytes);
            let evicted = self.stats.evictions;
            output::line(format!(
                "{peak} at the peak, in a budget of {budget}; {evicted} evicted"
            ))?;
        }
        let Progress { loaded, failed, skipped, total_bytes, .. } = self.progress;
        output::line(format!(
            "{HEADING}{loaded} loaded{HEADING:#}, {failed} failed, {skipped} skipped: {} of files became {} in {}",
            output::bytes(total_bytes),
            output::bytes(self.bytes()),
            output::time(self.elapsed),
        ))
    }

    fn print_json(&self) -> io::Result<()> {
        for error in &self.failed {
            output::json(&json!({ "path": error.chain().next(), "error": error.to_string() }))?;
        }
        let kinds = self.kinds().map(|KindStats { name, loads, load_time, .. }| {
            json!({ "name": name, "count": loads.count, "bytes": loads.bytes, "seconds": load_time.as_secs_f64() })
        });
        let slowest = self.slowest().map(|SlowLoad { key, bytes, time, .. }| {
json!({ "path": key.as_str(), "bytes": bytes, "seconds": time.as_secs_f64() })
});
        output::json(&json!({
            "loaded": self.progress.loaded,
            "failed": self.progress.failed,
            "skipped": self.progress.skipped,
            "bytes": self.bytes(),
            "peak_bytes": self.stats.peak_asset_bytes,
            "evicted": self.stats.evictions,
            "source_bytes": self.progress.total_bytes,
            "seconds": self.elapsed.as_secs_f64(),
            "kinds": kinds.collect::<Vec<_>>(),
            "slowest": slowest.collect::<Vec<_>>(),
        }))
    }
}
