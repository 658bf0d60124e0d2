//! The headline: several real games' images beside the peers, and what their packs cost.

mod loading;
mod packs;
mod sample;
mod table;

use std::path::PathBuf;

use crate::report::Targets;
use packs::Packs;
use sample::Sample;

#[derive(clap::Args)]
pub struct Options {
    /// Where samples, packs and the peer's files are kept from run to run
    #[arg(long)]
    data: PathBuf,
    /// The `sutler` command
    #[arg(long)]
    sutler: PathBuf,
    /// An earlier `sutler` command, to compare the speed of a build with
    #[arg(long)]
    baseline: Option<PathBuf>,
    /// Takes only this share of the files of a game that has over 500 MB
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    one_in: u64,
    /// How often each load is timed. With 0, only the packs are measured.
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Fewer rounds for Bevy, which takes the longest
    #[arg(long)]
    bevy_rounds: Option<usize>,
    /// Runs only the games whose folders have these names
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// The data folder of each game
    #[arg(required = true)]
    folders: Vec<PathBuf>,
}

struct Game {
    title: String,
    sample: Sample,
    packs: Packs,
}

pub fn compare(options: &Options, targets: &mut Targets) {
    let mut games = Vec::new();
    for folder in &options.folders {
        let name = folder.file_name().unwrap().to_str().unwrap();
        if options.only.is_empty() || options.only.iter().any(|only| only == name) {
            let sample = Sample::prepare(folder, &options.data.join(name), options.one_in);
            let packs = Packs::prepare(&sample, &options.sutler);
            games.push(Game { title: title(name).to_owned(), sample, packs });
        }
    }
    assert!(!games.is_empty(), "--only names none of the folders");
    packs::compare(&games, options, targets);
    if options.rounds > 0 {
        loading::compare(&games, options, targets);
    }
}

fn title(folder: &str) -> &str {
    match folder {
        "endless-sky" => "Endless Sky",
        "red-eclipse" => "Red Eclipse",
        "supertux" => "SuperTux",
        "supertuxkart" => "SuperTuxKart",
        "wesnoth" => "Wesnoth",
        other => other,
    }
}
