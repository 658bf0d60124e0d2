//! `sutler load`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use sutler::vfs::Glob;
use sutler::{Error, Group, Info, Progress, Selection, Status};

use crate::failure::Failure;
use crate::output::{self, HEADING};
use crate::{progress, sources};

const SLOWEST_SHOWN: usize = 5;

/// Load every asset as a game would, and report sizes, times and failures
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler load
  sutler load assets
  sutler load assets patch --only '*.png' --only 'sounds/**' --json")]
pub(crate) struct Load {
    /// Folders to mount as one tree, the later hiding the earlier [default: an embedded sample]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,

    /// Load only these files; '*.png' matches at any depth
    #[arg(long, value_name = "GLOB", value_parser = checked_glob)]
    only: Vec<String>,

    /// How many threads load [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    threads: Option<u16>,
}

fn checked_glob(text: &str) -> Result<String, String> {
    Glob::new(text).map(|_| text.to_owned()).map_err(|error| error.cause().to_owned())
}

impl Load {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let started = Instant::now();
        let mut builder = sources::builder(&self.sources, self.threads);
        if self.sources.is_empty() {
            builder = builder
                .mount(sutler::embed!("$CARGO_MANIFEST_DIR/sample").map_err(sutler::Error::from)?);
        }
        let assets = builder.build()?;
        let globs = if self.only.is_empty() { vec!["**".to_owned()] } else { self.only };
        let group = assets.group(globs.iter().fold(Selection::new(), |all, glob| all.glob(glob)));
        progress::wait(&group);
        let elapsed = started.elapsed();

        let report = Report::new(&group, &assets.list(), elapsed);
        // The system takes the memory back faster than it could be freed piece by piece.
        std::mem::forget((group, assets));
        report.failed.iter().for_each(output::error);
        if json { report.print_json() } else { report.print() }?;
        if report.failed.is_empty() { Ok(()) } else { Err(Failure::Told) }
    }
}

#[derive(Default)]
struct Totals {
    count: usize,
    bytes: u64,
    time: Duration,
}

struct Report {
    /// Of every asset in memory, dependencies included.
    kinds: BTreeMap<&'static str, Totals>,
    slowest: Vec<Info>,
    failed: Vec<Error>,
    progress: Progress,
    elapsed: Duration,
}

impl Report {
    fn new(group: &Group, all: &[Info], elapsed: Duration) -> Self {
        let mut kinds = BTreeMap::<_, Totals>::new();
        for asset in all.iter().filter(|asset| asset.status() != Status::Failed) {
            let totals = kinds.entry(asset.kind()).or_default();
            totals.count += 1;
            totals.bytes += asset.size();
            totals.time += asset.load_time();
        }
        let (mut failed, mut slowest) = (group.errors(), group.members());
        failed.sort_by_cached_key(Error::to_string);
        slowest.retain(|asset| asset.status() != Status::Failed);
        slowest.sort_by_cached_key(|asset| Reverse(asset.load_time()));
        slowest.truncate(SLOWEST_SHOWN);
        Self { kinds, slowest, failed, progress: group.progress(), elapsed }
    }

    fn bytes(&self) -> u64 {
        self.kinds.values().map(|totals| totals.bytes).sum()
    }

    fn print(&self) -> io::Result<()> {
        if !self.kinds.is_empty() {
            output::line(format!(
                "{HEADING}{:<10} {:>8} {:>12} {:>12}{HEADING:#}",
                "kind", "count", "in memory", "thread time"
            ))?;
            for (kind, Totals { count, bytes, time }) in &self.kinds {
                output::line(format!(
                    "{kind:<10} {count:>8} {:>12} {:>12}",
                    output::bytes(*bytes),
                    output::time(*time)
                ))?;
            }
            output::line(format!("\n{HEADING}slowest{HEADING:#}"))?;
            for asset in &self.slowest {
                let (time, size) = (output::time(asset.load_time()), output::bytes(asset.size()));
                output::line(format!(
                    "{time:>10} {size:>12}  {}",
                    output::plain(asset.descriptor())
                ))?;
            }
            output::line("")?;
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
        let kinds = self.kinds.iter().map(|(&kind, Totals { count, bytes, time })| {
            (
                kind.to_owned(),
                json!({ "count": count, "bytes": bytes, "seconds": time.as_secs_f64() }),
            )
        });
        let slowest = self.slowest.iter().map(|asset| {
            json!({ "path": asset.descriptor(), "bytes": asset.size(), "seconds": asset.load_time().as_secs_f64() })
        });
        output::json(&json!({
            "loaded": self.progress.loaded,
            "failed": self.progress.failed,
            "skipped": self.progress.skipped,
            "bytes": self.bytes(),
            // Nothing is freed before the end.
            "peak_bytes": self.bytes(),
            "file_bytes": self.progress.total_bytes,
            "seconds": self.elapsed.as_secs_f64(),
            "kinds": kinds.collect::<serde_json::Map<_, _>>(),
            "slowest": slowest.collect::<Vec<_>>(),
        }))
    }
}
