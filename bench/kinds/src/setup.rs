//! A run's options, the folders that it fills, and its races.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use harness::race::{Entrant, Results, race};
use harness::report::print_figures;

use crate::Suite;

pub const SUTLER: &str = "Sutler";

#[derive(Args)]
pub struct Setup {
    /// A game's folder, which is given once for each game
    #[arg(long = "game", required = true)]
    pub games: Vec<PathBuf>,
    /// A folder with Aseprite and LDtk files, without which the suite 2d does nothing
    #[arg(long)]
    pub samples: Option<PathBuf>,
    /// The `sutler` command
    #[arg(long)]
    pub sutler: PathBuf,
    /// Where to keep the files that are loaded
    #[arg(long)]
    data: PathBuf,
    /// About the most of a game's sounds, and of its music, to load
    #[arg(long, default_value_t = 10)]
    pub megabytes: u64,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
}

impl Setup {
    pub fn empty_folder(&self, name: &str) -> PathBuf {
        let folder = self.data.join(name.replace([' ', '.'], "-"));
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        folder
    }

    /// A folder of copies, which are named by number.
    pub fn folder_of(&self, name: &str, files: &[PathBuf]) -> PathBuf {
        let folder = self.empty_folder(name);
        for (number, file) in files.iter().enumerate() {
            let copy = folder.join(format!("{number:04}"));
            fs::copy(file, copy.with_extension(file.extension().unwrap())).unwrap();
        }
        folder
    }

    /// Prints the figures of Sutler and the others. Peers have `malloc` on huge pages.
    pub fn race(&self, suite: Suite, work: &str, others: &[&str], folder: &Path) -> Race {
        let (program, suite) = (std::env::current_exe().unwrap(), suite.to_possible_value());
        let suite = suite.unwrap();
        let entrant = |&name: &&str| {
            let arguments = ["measure", suite.get_name(), work, name, folder.to_str().unwrap()];
            let entrant = Entrant::new(name, folder, &program, &arguments, None);
            if name.starts_with(SUTLER) { entrant } else { entrant.on_huge_pages() }
        };
        let results = race([SUTLER].iter().chain(others).map(entrant).collect(), self.rounds);
        let title = format!("{}: {work}", folder.file_name().unwrap().display());
        print_figures(&title, &results, &["ms", "count"]);
        Race(results)
    }
}

pub struct Race(Results);

impl Race {
    /// How many times as fast Sutler is as the fastest peer.
    pub fn lead(&self) -> f64 {
        let peers = self.0.0.iter().filter(|(name, _)| !name.starts_with(SUTLER));
        peers.map(|(name, _)| self.lead_over(name)).min_by(f64::total_cmp).unwrap()
    }

    pub fn lead_over(&self, other: &str) -> f64 {
        self.0.median(other, "ms") / self.0.median(SUTLER, "ms")
    }
}
