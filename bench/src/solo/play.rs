//! A simulated player in SuperTux's real levels, with a budget of a quarter of what they use.

use std::path::Path;
use std::time::{Duration, Instant};

use sutler::{
    Adaptive, Assets, Bitmap, Builder, Lru, ManualClock, Priority, Request, Selection, Sound, Trace,
};

use crate::measure::{Figures, figures};
use crate::player;
use crate::supertux::{self, Place, World};

/// Those that hold the 179 levels.
const WORLDS: usize = 6;
const BUDGET_PART: u64 = 4;
/// The real time in each place, during which prefetch can work. A player gives it far more.
const STAY: Duration = Duration::from_millis(40);
/// Not among those that prefetch learns from.
const SCORED_SEED: u64 = 100;

struct Game<'a> {
    root: &'a Path,
    worlds: Vec<World>,
    /// With their decoded sizes.
    files: Vec<(String, u64)>,
    budget: u64,
}

impl<'a> Game<'a> {
    fn new(root: &'a Path) -> Self {
        let mut worlds = supertux::worlds(root);
        worlds.truncate(WORLDS);
        let assets = Assets::open(root).unwrap();
        let places = worlds.iter().flat_map(|world| world.levels.iter().chain([&world.map]));
        let all = assets.group(selection(&assets, places.flat_map(|place| &place.files)));
        all.wait().unwrap();
        let files: Vec<_> = all
            .members()
            .iter()
            .map(|file| (file.descriptor().to_owned(), file.memory_size()))
            .collect();
        let budget = files.iter().map(|(_, bytes)| bytes).sum::<u64>() / BUDGET_PART;
        Self { root, worlds, files, budget }
    }

    /// Returns the whole time of the changes of place: asking, releasing and waiting.
    fn play(
        &self,
        builder: Builder,
        visits: &[&Place],
        stay: Duration,
        set_up: impl FnOnce(&Assets),
    ) -> (Assets, Duration) {
        let clock = ManualClock::new();
        let assets = builder.source(self.root).clock(clock.clone()).build().unwrap();
        set_up(&assets);
        let (mut held, mut changing) = (Held::default(), Duration::ZERO);
        for place in visits {
            let started = Instant::now();
            let next = Held::request(&assets, place);
            drop(std::mem::replace(&mut held, next));
            held.wait();
            changing += started.elapsed();
            for _ in 0..4 {
                assets.update();
                std::thread::sleep(stay / 4);
            }
            clock.advance(Duration::from_secs(30));
            assets.update();
        }
        (assets, changing)
    }

    fn record(&self, visits: &[&Place]) -> Trace {
        self.play(Assets::builder(), visits, Duration::ZERO, Assets::start_recording)
            .0
            .stop_recording()
    }
}

#[derive(Default)]
struct Held {
    images: Vec<Request<Bitmap>>,
    sounds: Vec<Request<Sound>>,
}

impl Held {
    fn request(assets: &Assets, place: &Place) -> Self {
        let mut held = Self::default();
        for file in &place.files {
            if file.ends_with(".png") || file.ends_with(".jpg") {
                held.images.push(assets.request(file, Priority::NORMAL));
            } else {
                held.sounds.push(assets.request(file, Priority::NORMAL));
            }
        }
        held
    }

    fn wait(&self) {
        self.sounds.iter().rev().for_each(|sound| drop(sound.wait().unwrap()));
        self.images.iter().rev().for_each(|image| drop(image.wait().unwrap()));
    }
}

fn selection<'a>(assets: &Assets, files: impl Iterator<Item = &'a String>) -> Selection {
    files.map(|file| assets.any_key(file, None).unwrap()).collect()
}

/// The default's cost of reloads ÷ LRU's, summed over `players` playthroughs of each sort.
pub fn strategies(root: &Path, players: u64) -> Figures {
    let game = Game::new(root);
    let ratio = |record: &dyn Fn(u64) -> Trace| {
        let mut trace = Trace::new();
        (1..=players).for_each(|seed| trace.merge(&record(seed)));
        let [ours, lru] =
            [trace.replay(game.budget, Adaptive::new), trace.replay(game.budget, Lru::new)];
        ours.repeat_stall.div_duration_f64(lru.repeat_stall)
    };
    let course_bytes = game.budget * 6 / 5;
    // A larger file would be more than one of the course's pieces.
    let small: Vec<_> =
        game.files.iter().filter(|(_, bytes)| *bytes <= course_bytes / 40).cloned().collect();
    figures([
        ("hub", ratio(&|seed| game.record(&player::hub(&game.worlds, seed)))),
        (
            "loop",
            ratio(&|seed| {
                game.record(&player::course(&small, course_bytes, seed).iter().collect::<Vec<_>>())
            }),
        ),
        ("straight", ratio(&|seed| game.record(&player::straight(&game.worlds, seed)))),
        ("budget MB", game.budget as f64 / 1e6),
    ])
}

/// Real waiting on straight play, having learned from this many other playthroughs.
pub fn waiting(root: &Path, learned: u64) -> Figures {
    let game = Game::new(root);
    let mut trace = Trace::new();
    (1..=learned).for_each(|seed| trace.merge(&game.record(&player::straight(&game.worlds, seed))));
    let visits = player::straight(&game.worlds, SCORED_SEED);
    let set_up = |assets: &Assets| {
        if learned > 0 {
            assets.prefetch(&trace).unwrap();
        }
    };
    let (assets, changing) =
        game.play(Assets::builder().budget(game.budget), &visits, STAY, set_up);
    let stats = assets.stats();
    figures([
        ("whole change ms", changing.as_secs_f64() * 1000.0),
        ("waiting ms", stats.blocked_time.as_secs_f64() * 1000.0),
        ("changes", visits.len() as f64),
        ("asks", (stats.hits + stats.misses) as f64),
        ("misses", stats.misses as f64),
        ("guesses used", stats.prefetches_used as f64),
        ("guesses wasted", stats.prefetches_wasted as f64),
        ("peak MB", stats.peak_asset_bytes as f64 / 1e6),
    ])
}
