//! Loading each game's images beside the peers, with and without huge pages, warm and cold.
//!
//! Each process loads the PNG files and then the JPEG files, and gives its time after each.

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use sutler::{Assets, Bitmap, PixelFormat};

use super::table::{Better, Table};
use super::{Game, Options};
use crate::contestants::lz4_pixels;
use crate::data;
use crate::race::{Entrant, Results, take_turns};
use crate::report::{Targets, number, print_table};

// A peer's entrants have its name and then their settings.
const PACK: &str = "Sutler from its pack";
const LOOSE: &str = "Sutler from sources";
const LZ4: &str = "assets_manager from LZ4";
const AM: &str = "assets_manager from sources";
const BEVY: &str = "Bevy from sources";

const PNG_MS: &str = "png ms";
const ALL_MS: &str = "ms";

struct Condition {
    name: &'static str,
    has_huge_pages: bool,
    is_cold: bool,
}

const CONDITIONS: [Condition; 4] = [
    Condition { name: "Huge pages, warm", has_huge_pages: true, is_cold: false },
    Condition { name: "Huge pages, cold", has_huge_pages: true, is_cold: true },
    Condition { name: "No huge pages, warm", has_huge_pages: false, is_cold: false },
    Condition { name: "No huge pages, cold", has_huge_pages: false, is_cold: true },
];

/// How many times as fast Sutler is as the fastest of some peers.
struct Comparison {
    name: &'static str,
    figure: &'static str,
    ours: &'static str,
    peers: &'static [&'static str],
    /// With huge pages, and without.
    targets: Option<(f64, f64)>,
}

const COMPARISONS: [Comparison; 4] = [
    Comparison {
        name: "Packed PNG files, against the faster peer on sources",
        figure: PNG_MS,
        ours: PACK,
        peers: &[AM, BEVY],
        targets: Some((8.0, 3.5)),
    },
    Comparison {
        name: "Packed PNG files, against the like-for-like peer",
        figure: PNG_MS,
        ours: PACK,
        peers: &[LZ4],
        targets: Some((2.5, 1.4)),
    },
    Comparison {
        name: "All images packed, against the faster peer on sources",
        figure: ALL_MS,
        ours: PACK,
        peers: &[AM, BEVY],
        targets: None,
    },
    Comparison {
        name: "All images loose, against the faster peer",
        figure: ALL_MS,
        ours: LOOSE,
        peers: &[AM, BEVY],
        targets: Some((2.0, 2.0)),
    },
];

pub(super) fn compare(games: &[Game], options: &Options, targets: &mut Targets) {
    let differing: usize = games.iter().map(differing_images).sum();
    targets.at_most("PNG files whose pixels differ from the peer's", differing as f64, 0.0);

    let mut summary = COMPARISONS.map(|comparison| vec![comparison.name.to_owned()]);
    for condition in &CONDITIONS {
        let results: Vec<_> = games.iter().map(|game| race(game, condition, options)).collect();
        let mut table = Table::new(condition.name, games);
        add_times(&mut table, &results);
        for (comparison, row) in COMPARISONS.iter().zip(&mut summary) {
            let speeds: Vec<_> = results.iter().map(|game| comparison.speed(game)).collect();
            let speed = table.ratios(comparison.name, &speeds, Better::Higher);
            row.push(format!("{} ({})", number(speed.mean), number(speed.worst)));
            if let Some((with, without)) = comparison.targets {
                let work = format!("{}: {}", condition.name, comparison.name);
                let target = if condition.has_huge_pages { with } else { without };
                targets.at_least(&work, speed.mean, target);
            }
        }
        table.print();
    }

    for (comparison, row) in COMPARISONS.iter().zip(&mut summary) {
        let target = |(with, without)| format!("{with}; {without} with no huge pages");
        row.push(comparison.targets.map_or(String::new(), target));
    }
    let head = ["Times as fast: the geometric mean (and the worst game)"].into_iter();
    let head = head.chain(CONDITIONS.iter().map(|condition| condition.name)).chain(["Target"]);
    print_table(&head.map(str::to_owned).collect::<Vec<_>>(), &summary);
}

impl Comparison {
    fn speed(&self, results: &Results) -> f64 {
        let peers = self.peers.iter().filter(|peer| results.has(peer));
        let fastest = peers.map(|peer| results.best(peer, self.figure)).fold(f64::MAX, f64::min);
        fastest / results.median(self.ours, self.figure)
    }
}

fn add_times(table: &mut Table, results: &[Results]) {
    for (work, figure, contestants) in [
        ("PNG files", PNG_MS, [PACK, LZ4, AM, BEVY]),
        ("All images", ALL_MS, [PACK, LOOSE, AM, BEVY]),
    ] {
        for contestant in contestants.into_iter().filter(|name| results[0].has(name)) {
            let times: Vec<_> = results.iter().map(|game| game.best(contestant, figure)).collect();
            table.times(&format!("{work}: {contestant}, ms"), &times);
        }
    }
}

fn race(game: &Game, condition: &Condition, options: &Options) -> Results {
    let (sample, program) = (&game.sample, std::env::current_exe().unwrap());
    let pngs = sample.counts["pngs"].to_string();
    let entrant = |name: &str, loader: &str, root: &Path| {
        let arguments = ["images", loader, root.to_str().unwrap(), &pngs];
        let entrant = Entrant::new(name, root, &program, &arguments, None).cold(condition.is_cold);
        if condition.has_huge_pages { entrant } else { entrant.without_huge_pages() }
    };
    let mut field = vec![
        entrant(PACK, "sutler", &game.packs.images),
        entrant(LOOSE, "sutler", &sample.images()),
    ];
    let bevy_rounds = options.bevy_rounds.unwrap_or(options.rounds);
    let peers = [
        (LZ4.to_owned(), "lz4", sample.lz4_folder(), options.rounds),
        (format!("{LZ4}, mapped tar"), "lz4", sample.lz4_archive(), options.rounds),
        (AM.to_owned(), "assets-manager", sample.images(), options.rounds),
        (BEVY.to_owned(), "bevy", sample.images(), bevy_rounds * cfg!(feature = "bevy") as usize),
    ];
    for (name, loader, root, rounds) in peers.into_iter().filter(|(.., rounds)| *rounds > 0) {
        field.push(entrant(&name, loader, &root).at_most_rounds(rounds));
        if condition.has_huge_pages {
            let name = format!("{name}, malloc on huge pages");
            field.push(entrant(&name, loader, &root).on_huge_pages().at_most_rounds(rounds));
        }
    }
    let results = take_turns(&mut field, options.rounds);
    for (name, _) in &results.0 {
        let pixels = sample.counts[if name.starts_with(LZ4) { "png pixels" } else { "pixels" }];
        assert_eq!(results.median(name, "pixels"), pixels, "{name} did other work");
    }
    results
}

/// Counts the PNG files for which Sutler, from its pack or from the file, gives other pixels than
/// the peer. Sutler keeps 16 bits a channel, so for those only the sizes are compared.
fn differing_images(game: &Game) -> usize {
    let managers = [game.packs.images.clone(), game.sample.images()]
        .map(|source| Assets::builder().source(source).budget(0).build().unwrap());
    let pngs = data::images_of_type(&game.sample.images(), "png");
    let differs = |&(index, path): &(usize, &String)| {
        let file = fs::read(game.sample.lz4_folder().join(lz4_pixels::path(index))).unwrap();
        let theirs = lz4_pixels::decode(&file).unwrap();
        let differs = managers.iter().any(|assets| {
            let asset = assets.load::<Bitmap>(path).unwrap();
            let ours = asset.read();
            (ours.width(), ours.height()) != theirs.dimensions()
                || (ours.format() == PixelFormat::Rgba8 && ours.pixels()[..] != theirs.as_raw()[..])
        });
        if differs {
            eprintln!("{}: the pixels of {path} differ", game.title);
        }
        differs
    };
    pngs.par_iter().enumerate().filter(differs).count()
}
