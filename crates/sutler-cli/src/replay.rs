//! `sutler replay`

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use sutler::{Adaptive, Expiry, FreeOnRelease, KeepAll, Lru, Score, Trace};

use crate::failure::Failure;
use crate::output::{self, HEADING};

/// Score every cache strategy on recorded playthroughs, and recommend one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler replay first-hour.trace --budget 256MiB
  sutler replay traces/*.trace --budget 1GiB --json")]
pub(crate) struct Replay {
    /// Files that a game has saved from `Assets::stop_recording`
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,

    /// The memory budget, such as 256MiB
    #[arg(long, value_name = "SIZE", value_parser = sutler::settings::parse_size)]
    budget: u64,
}

impl Replay {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let mut trace = Trace::new();
        for path in &self.traces {
            trace.merge(&Trace::read(path)?);
        }
        let budget = self.budget;
        let within_budget = [
            ("adaptive", trace.replay(budget, Adaptive::new)),
            ("lru", trace.replay(budget, Lru::new)),
            ("expiry", trace.replay(budget, || Expiry::after(Duration::from_secs(60)))),
            ("free_on_release", trace.replay(budget, || FreeOnRelease)),
        ];
        // The first of equals is the default. Keeping all wins only by ignoring the budget.
        let (recommended, best) =
            within_budget.iter().min_by_key(|(_, score)| score.stall).expect("there are four");
        if best.hits + best.misses == 0 {
            let cause =
                "the game loaded nothing while it was recorded, so there is nothing to score";
            return Err(Failure::Message(cause.into()));
        }
        let all = ("keep_all", trace.replay(budget, || KeepAll));
        let scores = within_budget.iter().chain([&all]);

        if json {
            for (strategy, score) in scores {
                output::json(&json!({
                    "strategy": strategy,
                    "hits": score.hits,
                    "misses": score.misses,
                    "stall_seconds": score.stall.as_secs_f64(),
                    "repeat_seconds": score.repeat_stall.as_secs_f64(),
                    "peak_bytes": score.peak_bytes,
                    "recommended": strategy == recommended,
                }))?;
            }
            return Ok(());
        }
        output::line(format!(
            "{HEADING}{:<16} {:>9} {:>9} {:>10} {:>11} {:>11}{HEADING:#}",
            "strategy", "hits", "misses", "stall", "on repeats", "peak"
        ))?;
        for (strategy, Score { hits, misses, stall, repeat_stall, peak_bytes, .. }) in scores {
            let (stall, repeats, peak) =
                (output::time(*stall), output::time(*repeat_stall), output::bytes(*peak_bytes));
            let past = if *peak_bytes > budget { "  past the budget" } else { "" };
            output::line(format!(
                "{strategy:<16} {hits:>9} {misses:>9} {stall:>10} {repeats:>11} {peak:>11}{past}"
            ))?;
        }
        output::line(format!("\n{HEADING}recommended: {recommended}{HEADING:#}"))?;
        if best.peak_bytes > budget {
            output::line(
                "At times the game holds more than the budget, which no strategy can help.",
            )?;
        }
        Ok(())
    }
}
