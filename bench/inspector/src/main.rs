//! What the inspector costs a game, and how fast its page is, with a real Chromium.

mod games;
mod overhead;
mod routes;
mod serve;

use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::{Parser, ValueEnum};
use harness::race::{Entrant, race};
use harness::report::{Targets, print_figures};

const FEW: usize = 1000;
const MANY: usize = 100_000;
const MEMORY: [&str; 4] = ["heap, early", "resident, early", "heap, late", "resident, late"];

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Loading SuperTux while a browser watches
    Overhead,
    /// The inspector's memory over two million loads
    History,
    /// Listing and searching 100,000 assets
    Many,
    /// Each route beside its floor, with no browser
    Routes,
}

#[derive(Parser)]
enum Command {
    /// Runs the suites and prints each target beside its figure
    Compare {
        /// SuperTux's data folder
        #[arg(long)]
        game: PathBuf,
        /// Where generated files are kept
        #[arg(long)]
        data: PathBuf,
        /// The `sutler` command
        #[arg(long)]
        sutler: PathBuf,
        #[arg(long, default_value_t = 5)]
        rounds: usize,
        suites: Vec<Suite>,
    },
    /// One entrant
    #[command(hide = true)]
    Play { game: String, folder: PathBuf, variant: String },
}

fn main() {
    let (game, data, sutler, rounds, suites) = match Command::parse() {
        Command::Compare { game, data, sutler, rounds, suites } => {
            (game, data, sutler, rounds, suites)
        }
        Command::Play { game, folder, variant } => {
            let play = match &*game {
                "overhead" => overhead::measure,
                "history" => games::churn,
                _ => games::be_searched,
            };
            return println!("{}", serde_json::json!(play(&folder, &variant)));
        }
    };
    let mut targets = Targets::default();
    for suite in if suites.is_empty() { Suite::value_variants() } else { &suites } {
        match suite {
            Suite::Overhead => overhead(&game, &mut targets),
            Suite::History => history(&text_files(&data, MANY), &mut targets),
            Suite::Many => many(&text_files(&data, MANY), rounds, &mut targets),
            Suite::Routes => {
                let (few, many) = (text_files(&data, FEW), text_files(&data, MANY));
                routes::compare("1,000 assets", &sutler, &few, &mut targets);
                routes::compare_checks(&sutler, &few);
                routes::compare("100,000 assets", &sutler, &many, &mut targets);
                routes::compare("The game", &sutler, &game, &mut targets);
            }
        }
    }
    if !targets.print() {
        std::process::exit(1);
    }
}

fn entrants(game: &str, folder: &Path, variants: &[&str]) -> Vec<Entrant> {
    let (program, path) = (env::current_exe().unwrap(), folder.to_str().unwrap());
    let entrant = |variant: &&str| {
        Entrant::new(variant, folder, &program, &["play", game, path, variant], None)
    };
    variants.iter().map(entrant).collect()
}

fn name_among_many(number: usize) -> String {
    format!("zones/zone_{}/creature_{number}.txt", number / 250)
}

fn text_files(data: &Path, count: usize) -> PathBuf {
    let folder = data.join(format!("inspector-{count}"));
    let file = |number| folder.join(name_among_many(number));
    if !file(count - 1).exists() {
        for number in 0..count {
            fs::create_dir_all(file(number).parent().unwrap()).unwrap();
            fs::write(file(number), number.to_string().repeat(20)).unwrap();
        }
    }
    folder
}

fn overhead(game: &Path, targets: &mut Targets) {
    let pages = ["none", "assets", "memory", "loads"];
    let results = race(entrants("overhead", game, &pages), 1);
    let columns = ["ms without", "% slower", "standard error", "browser's ms"];
    print_figures("SuperTux, with a browser on each page", &results, &columns);
    for page in &pages[1..] {
        targets.at_most(
            &format!("% slower with the page {page} open"),
            results.median(page, "% slower"),
            3.0,
        );
    }
}

fn history(folder: &Path, targets: &mut Targets) {
    let results = race(entrants("history", folder, &["off", "on"]), 1);
    print_figures("MB after 200,000 loads, and after 2,000,000", &results, &MEMORY);
    let [early, _, late, _] = MEMORY.map(|at| results.median("on", at) - results.median("off", at));
    targets.at_most("MB of heap that the inspector has after 2,000,000 loads", late, 32.0);
    targets.at_most("MB more than after 200,000", late - early, 2.0);
}

fn many(folder: &Path, rounds: usize, targets: &mut Targets) {
    let (variants, columns) = (["unloaded", "loaded"], ["list ms", "search ms"]);
    let results = race(entrants("many", folder, &variants), rounds);
    print_figures("100,000 assets", &results, &columns);
    for variant in variants {
        let both = columns.map(|column| results.median(variant, column)).iter().sum();
        targets.at_most(&format!("The list and then a search, ms, {variant}"), both, 1000.0);
    }
}
