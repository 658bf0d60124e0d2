//! What is compared with what, and the target for each.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;
use harness::race::{Entrant, Results, race};
use harness::report::{Targets, print_figures};

use crate::data;

const PACK: &str = "Sutler pack";
const DATABASE: &str = "Sutler database";
const ZIP: &str = "Sutler zip";
const MAPPED: &str = "Sutler pack, mapped";

#[derive(Clone, Copy, ValueEnum)]
pub enum Suite {
    /// Opening a million files and reading one, in a program and through `sutler cat`
    Open,
    /// Small files in random order
    Small,
    /// Large files that are stored as they are
    Large,
    /// Small files in random order, on every core at once
    Threads,
    /// Zips as the source, stored and deflated
    Zips,
    /// Listing and globbing 100,000 files
    List,
    /// All of a real game's pack, warm and cold
    Game,
    /// Lookups under a thousand mods
    Mods,
    /// Packing 5 GB, and a real game's way there and back
    Packing,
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
    /// How many large files to read
    #[arg(long, default_value_t = 16)]
    large_files: usize,
}

pub fn compare(setup: &Setup, chosen: &[Suite]) {
    let mut targets = Targets::default();
    for suite in if chosen.is_empty() { Suite::value_variants() } else { chosen } {
        [open, small, large, threads, zips, list, game, mods, packing][*suite as usize](
            setup,
            &mut targets,
        );
    }
    if !targets.print() {
        std::process::exit(1);
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn entrant(name: &str, root: &Path, work: &[&str]) -> Entrant {
    Entrant::new(
        name,
        root,
        &std::env::current_exe().unwrap(),
        &[&["measure"], work].concat(),
        Some(64),
    )
}

/// A name, a reader, and the extension of its library.
type Contestant = (&'static str, &'static str, &'static str);

const ARCHIVES: [Contestant; 8] = [
    (PACK, "sutler", "pak"),
    (MAPPED, "sutler-mapped", "pak"),
    ("Sutler, signature checked", "sutler-trusting", "pak"),
    (DATABASE, "sutler", "db"),
    ("zip", "zip", "zip"),
    ("zip, buffered", "zip-buffered", "zip"),
    ("SQLite", "sqlite", "plain"),
    ("SQLite, mapped", "sqlite-mapped", "plain"),
];
const LOOSE: Contestant = ("Loose files", "loose", "loose");

impl Setup {
    fn entrants(
        &self,
        work: &str,
        count: usize,
        size: usize,
        field: &[Contestant],
    ) -> Vec<Entrant> {
        let enter = |&(name, reader, extension): &Contestant| {
            let library = data::library(&self.data, count, size, extension);
            entrant(
                name,
                &library,
                &[work, reader, text(&library), &count.to_string(), &size.to_string()],
            )
        };
        field.iter().map(enter).collect()
    }

    fn run(&self, title: &str, entrants: Vec<Entrant>, columns: &[&str]) -> Results {
        let results = race(entrants, self.rounds);
        print_figures(title, &results, columns);
        results
    }

    fn sutler(&self, arguments: &[&str]) {
        assert!(Command::new(&self.sutler).args(arguments).status().unwrap().success());
    }
}

fn open(setup: &Setup, targets: &mut Targets) {
    let entrants = setup.entrants("open", 1_000_000, 100, &ARCHIVES);
    let results = setup.run("Open a million files and read one", entrants, &["ms", "heap MB"]);
    let ours = results.median(PACK, "ms");
    targets.at_most("Open and read one: time ÷ SQLite's", ours / results.best("SQLite", "ms"), 1.0);
    targets.at_least("… zip's time ÷ ours", results.best("zip", "ms") / ours, 500.0);
    targets.at_most("… heap, MB", results.median(PACK, "heap MB"), 2.0);

    let cat = |(name, count)| {
        let pack = data::library(&setup.data, count, 100, "pak");
        entrant(
            name,
            &pack,
            &["process", "200", text(&setup.sutler), "cat", &data::path(0), "--from", text(&pack)],
        )
    };
    let entrants = [("200,000 files", 200_000), ("One file", 1)].map(cat);
    let results = setup.run("`sutler cat`, whole process", entrants.into(), &["ms"]);
    let ratio = results.median("200,000 files", "ms") / results.median("One file", "ms");
    targets.at_most("`sutler cat`: 200,000 files ÷ one", ratio, 1.5);
}

fn small(setup: &Setup, targets: &mut Targets) {
    for (count, size) in
        [(1000, 100), (10_000, 100), (100_000, 100), (1_000_000, 100), (10_000, 4096)]
    {
        // PhysicsFS takes half a minute to open 100,000 files.
        let others = [("PhysicsFS", "physfs", "zip"), LOOSE];
        let others = if count <= 10_000 { &others[..] } else { &[] };
        let entrants = setup.entrants("random", count, size, &[&ARCHIVES, others].concat());
        let title = format!("Random reads among {count} files of {size} bytes");
        let results = setup.run(&title, entrants, &["µs"]);
        for peer in ["zip"].into_iter().chain(others.first().map(|peer| peer.0)) {
            for ours in [PACK, MAPPED] {
                let ratio = results.best(peer, "µs") / results.median(ours, "µs");
                targets.at_least(&format!("{title}: {peer} ÷ {ours}"), ratio, 2.0);
            }
        }
        judge_database(&title, &results, "µs", targets);
    }
}

fn judge_database(title: &str, results: &Results, figure: &str, targets: &mut Targets) {
    let ratio = results.median(DATABASE, figure) / results.best("SQLite", figure);
    targets.at_most(&format!("{title}: {DATABASE} ÷ SQLite"), ratio, 3.0);
}

fn threads(setup: &Setup, targets: &mut Targets) {
    let field = [&ARCHIVES[..1], &ARCHIVES[3..]].concat();
    for size in [100, 4096] {
        let title = format!("Random reads on every core, among 10000 files of {size} bytes");
        let results = setup.run(&title, setup.entrants("threads", 10_000, size, &field), &["µs"]);
        judge_database(&title, &results, "µs", targets);
    }
}

fn zips(setup: &Setup, targets: &mut Targets) {
    for (work, count, size, extension, figure) in [
        ("open", 10_000, 100, "zip", "ms"),
        ("open", 100_000, 100, "zip", "ms"),
        ("random", 10_000, 100, "zip", "µs"),
        ("random", 10_000, 4096, "zip", "µs"),
        ("random", 10_000, 4096, "deflated", "µs"),
        ("whole", 8, 4 << 20, "zip", "ms"),
        ("whole", 8, 4 << 20, "deflated", "ms"),
    ] {
        let mut field = vec![(ZIP, "sutler"), ("zip", "zip"), ("zip, buffered", "zip-buffered")];
        field.extend((count <= 10_000).then_some(("PhysicsFS", "physfs")));
        let field: Vec<_> = field.iter().map(|&(name, reader)| (name, reader, extension)).collect();
        let title = format!("{work}: {count} files of {size} bytes in a .{extension}");
        let results = setup.run(&title, setup.entrants(work, count, size, &field), &[figure]);
        let peers = field[1..].iter().map(|(name, ..)| results.median(name, figure));
        let ratio = peers.fold(f64::MAX, f64::min) / results.median(ZIP, figure);
        targets.at_least(&format!("{title}: the faster peer ÷ {ZIP}"), ratio, 2.0);
    }
}

fn list(setup: &Setup, targets: &mut Targets) {
    let field = [&[ARCHIVES[0], ARCHIVES[3], (ZIP, "sutler", "zip")], &ARCHIVES[5..]].concat();
    let entrants = setup.entrants("list", 100_000, 100, &field);
    let results = setup.run("Open 100,000 files and list them", entrants, &["all ms", "glob ms"]);
    for name in [PACK, ZIP] {
        let ratio = results.best("zip", "all ms") / results.median(name, "all ms");
        targets.at_least(&format!("Listing: zip ÷ {name}"), ratio, 1.0);
    }
}

fn game(setup: &Setup, _: &mut Targets) {
    let (pack, cores) = (setup.data.join("game.pak"), harness::cores().to_string());
    setup.sutler(&["pack", text(&setup.game), "-o", text(&pack)]);
    for (title, is_cold) in [("All of the game, warm", false), ("The same, cold", true)] {
        let entrants = [
            entrant(PACK, &pack, &["game", text(&pack), &cores]),
            entrant("The pack's bytes, on one thread", &pack, &["floor", text(&pack)]),
        ];
        setup.run(title, entrants.map(|entrant| entrant.cold(is_cold)).into(), &["ms"]);
    }
}

fn large(setup: &Setup, targets: &mut Targets) {
    const ALONE: &str = "Sutler pack, one thread";
    let entrants =
        |work, field: &[Contestant]| setup.entrants(work, setup.large_files, 64 << 20, field);
    let field = [&ARCHIVES[..4], &ARCHIVES[6..], &[LOOSE]].concat();
    let mut whole = entrants("whole", &field);
    whole.extend(entrants(
        "whole",
        &[(ALONE, "sutler-one-thread", "pak"), ("Loose files through Sutler", "sutler", "loose")],
    ));
    let on_huge_pages = [
        ("Loose files, huge pages", "loose", "loose"),
        ("SQLite, mapped, huge pages", "sqlite-mapped", "plain"),
    ];
    whole.extend(entrants("whole", &on_huge_pages).into_iter().map(Entrant::on_huge_pages));
    let title = format!("{} files of 64 MiB, read whole", setup.large_files);
    let results = setup.run(&title, whole, &["ms"]);
    judge_database("Large files, whole", &results, "ms", targets);
    for name in [PACK, ALONE] {
        let ratio = results.median(name, "ms") / results.best("Loose", "ms");
        targets.at_most(&format!("Large files, whole: {name} ÷ loose files"), ratio, 1.3);
    }
    let results = setup.run("The same, streamed", entrants("stream", &field), &["ms"]);
    judge_database("Large files, streamed", &results, "ms", targets);
    for name in [PACK, MAPPED] {
        let ratio = results.median(name, "ms") / results.best("Loose", "ms");
        targets.at_most(&format!("Large files, streamed: {name} ÷ loose files"), ratio, 1.3);
    }
}

fn mods(setup: &Setup, targets: &mut Targets) {
    let base = data::library(&setup.data, data::BASE_FILES, 100, "pak");
    let enter = |(name, count)| {
        let mods = data::mods(&setup.data, count);
        entrant(name, &mods, &["lookup", text(&base), text(&mods)])
    };
    let lookups = ["the base's file µs", "a mod's file µs", "no file µs"];
    let columns =
        [&lookups[..], &["reading a mod's file µs", "mounting ms", "open files"]].concat();
    let entrants = [("One mod", 1), ("1,000 mods", data::MODS)].map(enter);
    let results = setup.run("Lookups under `ulimit -n 64`", entrants.into(), &columns);
    for lookup in lookups {
        let ratio = results.median("1,000 mods", lookup) / results.median("One mod", lookup);
        targets.at_most(&format!("1,000 mods ÷ one: {lookup}"), ratio, 2.0);
    }
}

fn packing(setup: &Setup, targets: &mut Targets) {
    let (source, work) = (data::five_gigabytes(&setup.data), setup.data.join("packing"));
    let fresh = || {
        _ = fs::remove_dir_all(&work);
        fs::create_dir(&work).unwrap();
    };
    let differs = |one: &Path, other: &Path| {
        f64::from(
            !Command::new("diff").args(["-rq", text(one), text(other)]).status().unwrap().success(),
        )
    };
    let comes_back_changed = |library: &Path, source: &Path| {
        setup.sutler(&["extract", text(library), "-o", text(&work.join("out"))]);
        differs(&work.join("out"), source)
    };
    for extension in ["pak", "db"] {
        fresh();
        let library = work.join("game").with_extension(extension);
        let pack =
            ["process", "1", text(&setup.sutler), "pack", text(&source), "-o", text(&library)];
        let results = race(vec![entrant(extension, &source, &pack)], 1);
        print_figures("Packing 5 GB", &results, &["ms", "resident MiB", "cores busy"]);
        targets.at_most(
            &format!("5 GB into a .{extension}: resident MiB"),
            results.median(extension, "resident MiB"),
            256.0,
        );
        targets.at_most("… comes back changed", comes_back_changed(&library, &source), 0.0);

        fresh();
        let again = work.join("again").with_extension(extension);
        setup.sutler(&["pack", text(&setup.game), "-o", text(&library)]);
        setup.sutler(&["pack", text(&setup.game), "-o", text(&again), "--threads", "1"]);
        targets.at_most(
            &format!("SuperTux comes back changed from a .{extension}"),
            comes_back_changed(&library, &setup.game),
            0.0,
        );
        targets.at_most("… packing it again gives other bytes", differs(&library, &again), 0.0);
    }
    fs::remove_dir_all(work).unwrap();
}
