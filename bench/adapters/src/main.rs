//! The adapters for kira and macroquad, each beside its engine's own way of doing the same.

mod in_kira;
mod in_macroquad;

use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use harness::Figures;
use harness::race::{Entrant, race};
use harness::report::{Targets, print_figures};
use sutler::Assets;

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    Kira,
    Macroquad,
}

#[derive(Parser)]
enum Command {
    /// Prints each target beside its figure
    Compare {
        /// A game's folder, with PNG, WAV and Vorbis files
        #[arg(long)]
        game: PathBuf,
        #[arg(long, default_value_t = 5)]
        rounds: usize,
        engines: Vec<Engine>,
    },
    /// One entrant
    #[command(hide = true)]
    Measure { engine: Engine, way: String, game: PathBuf },
}

fn main() {
    match Command::parse() {
        Command::Measure { engine: Engine::Kira, way, game } => {
            print(&in_kira::measure(&game, way == "Sutler"));
        }
        Command::Measure { engine: Engine::Macroquad, way, game } => {
            macroquad::Window::new("Sutler", async move {
                print(&in_macroquad::measure(&game, way == "Sutler").await);
            });
        }
        Command::Compare { game, rounds, engines } => {
            let mut targets = Targets::default();
            for engine in if engines.is_empty() { Engine::value_variants() } else { &engines } {
                compare(*engine, &game, rounds, &mut targets);
            }
            std::process::exit((!targets.print()).into());
        }
    }
}

fn print(figures: &Figures) {
    println!("{}", serde_json::json!(figures));
}

fn compare(engine: Engine, game: &Path, rounds: usize, targets: &mut Targets) {
    let (name, columns) = match engine {
        Engine::Kira => ("kira", in_kira::COLUMNS.as_slice()),
        Engine::Macroquad => ("macroquad", in_macroquad::COLUMNS.as_slice()),
    };
    let (program, path) = (std::env::current_exe().unwrap(), game.to_str().unwrap());
    let entrant = |way| Entrant::new(way, game, &program, &["measure", name, way, path], None);
    let results = race(vec![entrant("Sutler"), entrant(name)], rounds);
    print_figures(&format!("In {name}"), &results, columns);
    for column in columns {
        let ratio = results.median("Sutler", column) / results.median(name, column);
        targets.at_most(&format!("Sutler ÷ {name}: {column}"), ratio, 1.0);
    }
}

/// The paths of a game's files that have this ending, each with its size, the smallest first.
fn files(game: &Path, ending: &str) -> Vec<(u64, String)> {
    let assets = Assets::open(game).unwrap();
    let files = assets.tree().files().flatten().filter(|it| it.path().as_str().ends_with(ending));
    let mut files = Vec::from_iter(files.map(|it| (it.size().unwrap(), it.path().to_string())));
    files.sort();
    files
}
