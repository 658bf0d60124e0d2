//! What is compared with what, and the target for each.

mod alone;
mod building;
mod in_bevy;
mod with_peers;

use std::path::PathBuf;

use clap::ValueEnum;

use crate::report::Targets;

#[derive(Clone, Copy, ValueEnum)]
pub enum Suite {
    /// Building SuperTux's images: whole, with nothing changed, and after one edit
    Build,
    /// The same images in a Bevy app, from that pack and from Bevy's own folder source
    Bevy,
    /// One urgent image behind a long queue
    Urgent,
    /// Reading loaded assets, and asking again by path
    Access,
    /// Very many small files at once
    Many,
    /// Resident memory under a budget, after a clean-up and over a million cycles
    Memory,
    /// The time of `update()` while loading, evicting and reloading
    Frames,
    /// The default strategy against LRU
    Strategies,
    /// Waiting at level changes, with and without learned prefetch
    Prefetch,
    /// From saving an image to its new value
    Saves,
}

#[derive(clap::Args)]
pub struct Setup {
    /// SuperTux's data folder
    #[arg(long)]
    game: PathBuf,
    /// Where generated files are kept
    #[arg(long)]
    data: PathBuf,
    /// The `sutler` command
    #[arg(long)]
    sutler: PathBuf,
    #[arg(long, default_value_t = 7)]
    rounds: usize,
    /// Leave Bevy out of the small-file suites, where it takes most of the time and sets no target
    #[arg(long)]
    quick: bool,
}

pub fn compare(setup: &Setup, chosen: &[Suite], targets: &mut Targets) {
    for suite in if chosen.is_empty() { Suite::value_variants() } else { chosen } {
        let run = match suite {
            Suite::Bevy | Suite::Urgent if !cfg!(feature = "bevy") => {
                eprintln!("leaving out a suite that needs the feature `bevy`");
                continue;
            }
            Suite::Build => building::images,
            Suite::Bevy => in_bevy::images,
            Suite::Urgent => with_peers::urgent,
            Suite::Access => with_peers::access,
            Suite::Many => with_peers::many,
            Suite::Memory => alone::memory,
            Suite::Frames => alone::frames,
            Suite::Strategies => alone::strategies,
            Suite::Prefetch => alone::prefetch,
            Suite::Saves => alone::saves,
        };
        run(setup, targets);
    }
}
