//! Races the runs, and judges their figures.

mod entrants;
mod loading;
mod paced;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use harness::race::Results;
use harness::report::Targets;

use crate::data::Data;
use crate::{catalog, flight};
use entrants::Entrants;

#[derive(Args)]
pub struct Options {
    /// What `prepare` has filled
    #[arg(long)]
    data: PathBuf,
    /// The program `streaming-peers`, if it is not beside this one
    #[arg(long)]
    peers: Option<PathBuf>,
    /// Leaves out the peers, and the targets that need them
    #[arg(long)]
    alone: bool,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// The rounds of suites that run at 60 frames a second
    #[arg(long, default_value_t = 3)]
    paced_rounds: usize,
    suites: Vec<Suite>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Suite {
    /// From the start until every texture can be drawn
    Drawable,
    /// Until the first view is fully sharp
    Sharp,
    /// Every level of every texture
    Everything,
    /// The flight, from the pack
    Flight,
    /// The flight, from nginx
    Server,
    /// Sutler's time in a frame
    Frames,
    /// Sutler on wgpu, with no targets. It needs the feature of that name.
    Wgpu,
}

impl Options {
    fn wants(&self, suite: Suite) -> bool {
        self.suites.contains(&suite) || (self.suites.is_empty() && suite != Suite::Wgpu)
    }
}

pub fn run(options: &Options) -> ExitCode {
    let (data, mut targets) = (Data::at(&options.data), Targets::default());
    let catalog = catalog::read(&data.catalog);
    println!("{}", flight::describe(&catalog));
    let entrants = Entrants::new(data, options.peers.clone());
    loading::run(&entrants, &catalog, options, &mut targets);
    if options.wants(Suite::Flight) {
        paced::flight(&entrants, options.paced_rounds, &mut targets);
    }
    if options.wants(Suite::Server) {
        paced::server(&entrants, options.paced_rounds, &mut targets);
    }
    if options.wants(Suite::Frames) {
        paced::frames(&entrants, options.paced_rounds, &mut targets);
    }
    if options.wants(Suite::Wgpu) {
        paced::wgpu(&entrants, options.paced_rounds);
    }
    if targets.print() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The bytes that were read or served, against the pack's bytes of the levels that were needed.
fn judge_bytes(results: &Results, name: &str, [got, needed]: [&str; 2], targets: &mut Targets) {
    let ratio = results.median(name, got) / results.median(name, needed);
    targets.at_most(&format!("{name}: {got} against {needed}"), ratio, 1.2);
}
