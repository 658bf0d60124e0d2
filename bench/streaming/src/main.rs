//! Streams a whole game's textures: how soon they can be drawn, and what a flight over them costs.
//!
//! No figure is taken from Sutler's own statistics. `measure` is one run alone, for a profiler.

mod backend;
mod catalog;
mod crowd;
mod data;
mod delays;
mod flight;
mod game;
#[cfg(feature = "wgpu")]
mod gpu;
mod ktx2_file;
mod loading;
mod lru;
mod null;
mod places;
mod prepare;
mod suites;
mod world;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, ValueEnum};
use harness::Figures;

use backend::Backend;
use data::Data;
use game::Setup;

#[derive(Parser)]
enum Command {
    /// Makes whatever the folder of data lacks
    Prepare {
        #[arg(long)]
        data: PathBuf,
        /// Red Eclipse's data folder
        #[arg(long)]
        game: PathBuf,
        /// The `sutler` command
        #[arg(long)]
        sutler: PathBuf,
        /// For the peers' files. Higher levels are smaller, and were no quicker to load.
        #[arg(long, default_value_t = 1)]
        zstd_level: i32,
    },
    /// Runs the suites and prints each target beside its figure
    Compare(suites::Options),
    /// Does one run, and prints its figures as JSON
    Measure(Measure),
    /// Times a viewer and 100,000 cells, which need no data
    Places,
}

#[derive(Args)]
struct Measure {
    work: Work,
    #[arg(long)]
    data: PathBuf,
    /// Streams the release from nginx, with an empty cache, in place of the pack
    #[arg(long)]
    server: bool,
    /// Uploads to wgpu, in place of the null device
    #[cfg(feature = "wgpu")]
    #[arg(long)]
    wgpu: bool,
    /// The manager's workers, in place of its default
    #[arg(long)]
    threads: Option<usize>,
    /// The textures of `frames` and `jumps`
    #[arg(long, default_value_t = 20_000)]
    textures: usize,
}

#[derive(Clone, Copy, ValueEnum)]
enum Work {
    /// Until every texture can be drawn
    Drawable,
    /// Until the first view is fully sharp
    Sharp,
    /// Every level of every texture, by pinning streamed ones
    Pinned,
    /// The same, by ordinary requests
    Whole,
    /// The scripted flight
    Flight,
    /// Frames in which every texture of a larger world is reported
    Frames,
    /// The same, with a camera that jumps every frame
    Jumps,
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Prepare { data, game, sutler, zstd_level } => {
            prepare::run(&Data::at(&data), &game, &sutler, zstd_level);
        }
        Command::Compare(options) => return suites::run(&options),
        Command::Places => places::print_all(),
        #[cfg(feature = "wgpu")]
        Command::Measure(measure) if measure.wgpu => {
            println!("{}", serde_json::json!(measure.on(gpu::Gpu::new())));
        }
        Command::Measure(measure) => {
            println!("{}", serde_json::json!(measure.on(null::Null::new())));
        }
    }
    ExitCode::SUCCESS
}

impl Measure {
    fn on(&self, backend: impl Backend) -> Figures {
        let setup = Setup::new(Data::at(&self.data), backend, self.server, self.threads);
        match self.work {
            Work::Drawable => loading::drawable(&setup),
            Work::Sharp => loading::sharp(&setup),
            Work::Pinned => loading::pinned(&setup),
            Work::Whole => loading::whole(&setup),
            Work::Flight => flight::fly(&setup),
            Work::Frames => crowd::frames(&setup, self.textures, crowd::Motion::Flies),
            Work::Jumps => crowd::frames(&setup, self.textures, crowd::Motion::Jumps),
        }
    }
}
