//! The real scheduler and cache under shuttle, which explores thread interleavings and fails on
//! any deadlock. Run with:
//!
//! `RUSTFLAGS="--cfg sutler_shuttle" cargo test -p sutler --no-default-features --test races`
#![cfg(sutler_shuttle)]

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, Runner, thread};
use sutler::vfs::{self, Demand, Entry, Library, Memory, Path, Stream};
use sutler::{Asset, Assets, Builder, ErrorKind, Key, Kind, Priority, Status};

/// Runs a scenario under seeded random schedules, and under PCT's, which favour rare orders.
fn explore(scenario: fn()) {
    let runs = std::env::var("SUTLER_SCHEDULES").map_or(1500, |runs| runs.parse().unwrap());
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    config.silence_warnings = true;
    config.failure_persistence = shuttle::FailurePersistence::None;
    Runner::new(RandomScheduler::new_from_seed(1, runs), config.clone()).run(scenario);
    Runner::new(PctScheduler::new_from_seed(2, 4, runs), config).run(scenario);
}

/// Its file lists the nodes that it holds.
#[derive(Debug)]
struct Node {
    name: String,
    held: Vec<Asset<Node>>,
}

impl Kind for Node {
    const NAME: &'static str = "node";
}

/// Files whose names start with `far` are pending at first, and arrive from another thread.
struct Files(Memory, Arc<Mutex<HashSet<Path>>>);

impl Library for Files {
    fn name(&self) -> &str {
        "files"
    }

    fn find(&self, path: &Path) -> vfs::Result<Option<Entry>> {
        self.0.find(path)
    }

    fn list(&self, folder: &Path) -> vfs::Result<Vec<Entry>> {
        self.0.list(folder)
    }

    fn size(&self, file: &Entry) -> vfs::Result<u64> {
        self.0.size(file)
    }

    fn watch(&self, watcher: vfs::Watcher) -> vfs::Result<vfs::Watch> {
        self.0.watch(watcher)
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> vfs::Result<Poll<Stream>> {
        let path = file.path();
        if !path.as_str().starts_with("far") || self.1.lock().unwrap().contains(path) {
            return self.0.open(file, demand);
        }
        let (ticket, arrived, path) = (demand.ticket(), self.1.clone(), path.clone());
        thread::spawn(move || {
            arrived.lock().unwrap().insert(path);
            ticket.wake();
        });
        Ok(Poll::Pending)
    }
}

#[derive(Clone)]
struct Game {
    assets: Assets,
    files: Memory,
    /// How many values each node's loader has made.
    made: Arc<Mutex<HashMap<String, usize>>>,
}

const GRAPH: [(&str, &str); 10] = [
    ("top", "left right"),
    ("left", "leaf"),
    ("right", "leaf other"),
    ("leaf", ""),
    ("other", ""),
    ("remote", "left far"),
    ("far", "other"),
    ("ping", "pong"),
    ("pong", "leaf ping"),
    ("broken", "left missing"),
];

fn game(threads: usize) -> Game {
    game_with(threads, |builder| builder)
}

fn game_with(threads: usize, set_up: fn(Builder) -> Builder) -> Game {
    let files = Memory::new("files");
    for (name, needs) in GRAPH.iter() {
        files.insert(name, *needs).unwrap();
    }
    let made = Arc::<Mutex<HashMap<_, _>>>::default();
    let counts = made.clone();
    let builder = Assets::builder()
        .threads(threads)
        .time_slice(Duration::MAX)
        .mount(Files(files.clone(), Arc::default()));
    let builder = builder.wrap::<Node>(move |context, _| {
        let needs = String::from_utf8(context.read()?.to_vec())?;
        for need in needs.split_whitespace() {
            context.start::<Node>(need);
        }
        let held =
            needs.split_whitespace().map(|need| context.hold(need)).collect::<Result<_, _>>()?;
        *counts.lock().unwrap().entry(context.body().to_owned()).or_default() += 1;
        Ok(Node { name: context.body().to_owned(), held })
    });
    Game { assets: set_up(builder).build().unwrap(), files, made }
}

impl Game {
    fn spawn<T: Send + 'static>(
        &self,
        play: impl FnOnce(&Assets) -> T + Send + 'static,
    ) -> thread::JoinHandle<T> {
        let assets = self.assets.clone();
        thread::spawn(move || play(&assets))
    }

    fn assert_each_made_once(&self) {
        let made = self.made.lock().unwrap().clone();
        assert!(!made.is_empty() && made.values().all(|&count| count == 1), "{made:?}");
    }
}

/// Checks a result against the graph.
fn check(name: &str, result: sutler::Result<Asset<Node>>) {
    match (name, result) {
        ("ping" | "pong", result) => assert_eq!(result.unwrap_err().kind(), ErrorKind::Cycle),
        ("broken", result) => assert_eq!(result.unwrap_err().kind(), ErrorKind::NotFound),
        (_, result) => {
            let asset = result.unwrap();
            let node = asset.snapshot();
            let needs = GRAPH.iter().find(|(other, _)| *other == name).unwrap().1;
            assert_eq!((&*node.name, asset.info().status()), (name, Status::Loaded));
            assert_eq!(node.held.len(), needs.split_whitespace().count());
            for (need, held) in needs.split_whitespace().zip(&node.held) {
                check(need, Ok(held.clone()));
            }
        }
    }
}

#[test]
fn threads_that_ask_at_once_get_one_asset_loaded_once() {
    explore(|| {
        let game = game(2);
        let blocking = game.spawn(|assets| assets.load::<Node>("top").unwrap());
        let awaiting = game.spawn(|assets| {
            shuttle::future::block_on(assets.request::<Node>("TOP", Priority::LOW)).unwrap()
        });
        let part = game.assets.load::<Node>("right").unwrap();
        let top = blocking.join().unwrap();
        assert!(top == awaiting.join().unwrap() && top.snapshot().held[1] == part);
        game.assert_each_made_once();
    });
}

#[test]
fn nested_blocking_loads_finish_on_one_worker() {
    explore(|| {
        let game = game(1);
        let requests = ["top", "remote"]
            .map(|name| (name, game.assets.request::<Node>(name, Priority::NORMAL)));
        for (name, request) in requests {
            check(name, shuttle::future::block_on(request));
        }
        game.assert_each_made_once();
    });
}

#[test]
fn a_cancel_that_races_a_new_request_neither_loses_nor_repeats_the_load() {
    explore(|| {
        let game = game(1);
        let cancelling = game.spawn(|assets| drop(assets.request::<Node>("top", Priority::NORMAL)));
        check("top", shuttle::future::block_on(game.assets.request("top", Priority::LOW)));
        cancelling.join().unwrap();
        game.assert_each_made_once();
    });
}

#[test]
fn a_revival_that_races_a_clean_up_keeps_its_value() {
    explore(|| {
        let game = game(1);
        drop(game.assets.load::<Node>("left").unwrap());
        let cleaning = game.spawn(|assets| assets.clean_up());
        let reviving = game.spawn(|assets| assets.load::<Node>("left").unwrap());
        let here = game.assets.load::<Node>("left").unwrap();
        cleaning.join().unwrap();
        assert_eq!(here, reviving.join().unwrap());
        check("left", Ok(here));
    });
}

#[test]
fn priorities_change_safely_while_loads_run() {
    explore(|| {
        let game = game(2);
        let top = Arc::new(game.assets.request::<Node>("top", Priority::LOW));
        let remote = game.assets.request::<Node>("remote", Priority::NORMAL);
        let changing = top.clone();
        let changer = thread::spawn(move || {
            [Priority::URGENT, Priority::LOW].map(|priority| changing.set_priority(priority))
        });
        top.set_priority(Priority::HIGH);
        remote.set_priority(Priority::URGENT);
        check("top", top.wait());
        check("remote", shuttle::future::block_on(remote));
        changer.join().unwrap();
        game.assert_each_made_once();
    });
}

#[test]
fn a_cycle_entered_from_both_ends_fails_both() {
    explore(|| {
        let game = game(1);
        let other_end = game.spawn(|assets| check("pong", assets.load("pong")));
        check("ping", game.assets.load("ping"));
        other_end.join().unwrap();
    });
}

#[test]
fn dropping_the_manager_ends_every_request() {
    explore(|| {
        let Game { assets, .. } = game(2);
        let (top, remote) = (
            assets.request::<Node>("top", Priority::LOW),
            assets.request::<Node>("remote", Priority::HIGH),
        );
        let waiters = [
            thread::spawn(move || top.wait()),
            thread::spawn(move || shuttle::future::block_on(remote)),
        ];
        drop(assets);
        for (name, waiter) in ["top", "remote"].into_iter().zip(waiters) {
            match waiter.join().unwrap() {
                Err(error) => assert_eq!(error.kind(), ErrorKind::ShutDown, "{error}"),
                loaded => check(name, loaded),
            }
        }
    });
}

fn random_move(assets: &Assets) {
    let mut random = thread_rng();
    let mut pick = || GRAPH[random.gen_range(0..GRAPH.len())].0;
    let (name, other) = (pick(), pick());
    let priority = Priority::new(random.gen_range(0..3));
    match random.gen_range(0..10) {
        0 => check(name, assets.load(name)),
        1 | 2 => check(name, shuttle::future::block_on(assets.request(name, priority))),
        3 => assets.request::<Node>(name, Priority::LOW).set_priority(priority),
        4 => {
            if let Some(asset) = assets.get(name) {
                check(name, Ok(asset));
            }
        }
        5 => _ = assets.clean_up(),
        6 => _ = assets.retry_all(),
        7 => assets.update(),
        8 => drop(assets.group([name, other].map(Key::<Node>::new))),
        _ => {
            let group = assets.group([name, other].map(Key::<Node>::new));
            _ = group.wait();
            assert_eq!(
                group.progress().loaded + group.progress().failed,
                if name == other { 1 } else { 2 }
            );
        }
    }
}

#[test]
fn any_mix_of_moves_ends_every_request_and_tells_observers_a_true_story() {
    explore(|| {
        let game = game(thread_rng().gen_range(0..3));
        let last = Arc::new(Mutex::new(HashMap::new()));
        let heard = last.clone();
        game.assets.observe(move |event| {
            use Status::{Cached, Failed, Loaded, Loading, Queued, Unloaded};
            let step = (
                heard
                    .lock()
                    .unwrap()
                    .insert(event.asset().unwrap().id(), event.status().unwrap())
                    .unwrap_or(Unloaded),
                event.status().unwrap(),
            );
            let allowed = matches!(
                step,
                (Unloaded | Failed, Queued)
                    | (Queued, Loading)
                    | (Loading, Loaded | Failed)
                    | (Loaded, Cached)
                    | (Cached, Loaded)
                    | (Queued | Loading | Cached | Failed, Unloaded)
            );
            assert!(allowed, "{step:?}");
        });
        let players = [(); 2].map(|()| {
            game.spawn(|assets| {
                for _ in 0..4 {
                    random_move(assets);
                }
            })
        });
        for player in players {
            player.join().unwrap();
        }

        for (name, _) in GRAPH.iter() {
            check(name, game.assets.load(name));
        }
        game.assets.update();
        let last = last.lock().unwrap().clone();
        for asset in game.assets.list().iter().filter(|asset| asset.status() == Status::Failed) {
            assert_eq!(last[&asset.id()], Status::Failed);
        }
    });
}

#[test]
fn observers_hear_of_a_release_before_the_unloading_that_it_allows() {
    explore(|| {
        let (game, heard) = (game(0), Arc::new(Mutex::new(Vec::new())));
        let statuses = heard.clone();
        game.assets.observe(move |event| statuses.lock().unwrap().extend(event.status()));
        drop(game.assets.load::<Node>("leaf"));
        let player = game.spawn(|assets| drop(assets.load::<Node>("leaf")));
        for _ in 0..2 {
            _ = game.assets.clean_up();
        }
        player.join().unwrap();
        game.assets.update();
        let heard = heard.lock().unwrap().clone();
        assert!(!heard.windows(2).any(|step| step == [Status::Loaded, Status::Unloaded]));
    });
}

#[test]
fn eviction_races_safely_with_revival() {
    explore(|| {
        let game = game_with(1, |builder| builder.budget(900));
        let others = ["top", "left"].map(|name| {
            game.spawn(move |assets| {
                for _ in 0..2 {
                    check(name, assets.load(name));
                }
            })
        });
        game.assets.get::<Node>("right");
        game.assets.update();
        let level = game.assets.group([Key::<Node>::new("leaf")]);
        game.assets.set_budget(0);
        level.wait().unwrap();
        for other in others {
            other.join().unwrap();
        }
        check("right", game.assets.load("right"));
        drop(level);
    });
}

/// The text of the file `source`, by way of the asset `middle` for `made`.
struct Copied(Vec<u8>);

impl Kind for Copied {
    const NAME: &'static str = "copied";

    fn load(context: &mut sutler::Context<'_>) -> sutler::LoadResult<Self> {
        Ok(Self(match context.body() {
            "made" => context.consume::<Self>("middle")?.0.clone(),
            "middle" => context.consume::<Self>("source")?.0.clone(),
            _ => context.read()?.to_vec(),
        }))
    }
}

#[test]
fn no_save_is_lost_to_a_load_a_reload_or_an_eviction() {
    explore(|| {
        let game = game_with(1, |builder| builder.watch(true).budget(900));
        game.files.insert("source", "1").unwrap();
        let files = game.files.clone();
        let artist =
            thread::spawn(move || ["2", "3"].map(|text| files.insert("source", text).unwrap()));
        let loader = game.spawn(|assets| assets.load::<Copied>("made").unwrap());
        drop(game.assets.load::<Copied>("source"));
        game.assets.update();
        let made = loader.join().unwrap();
        artist.join().unwrap();
        // Each of these sees the pending rounds through, and checks only the file `leaf` itself.
        for _ in 0..3 {
            drop(game.assets.reload::<Node>("leaf").unwrap());
        }
        assert_eq!(made.snapshot().0, b"3");
        assert_eq!(game.assets.load::<Copied>("middle").unwrap().snapshot().0, b"3");
    });
}

#[test]
fn prefetches_race_safely_with_requests_and_the_shutdown() {
    explore(|| {
        let first = game(0);
        first.assets.start_recording();
        for name in ["top", "broken", "remote"] {
            check(name, first.assets.load(name));
        }
        let trace = first.assets.stop_recording();

        let game = game_with(1, |builder| builder.budget(2000));
        game.assets.prefetch(&trace).unwrap();
        let other = game.spawn(|assets| check("remote", assets.load("remote")));
        drop(game.assets.request::<Node>("top", Priority::LOW));
        check("left", shuttle::future::block_on(game.assets.request("left", Priority::LOW)));
        other.join().unwrap();
    });
}

/// Its file is its content, and names any other that it is made from.
#[derive(Clone, Debug)]
struct Twin(Arc<()>);

impl Kind for Twin {
    const NAME: &'static str = "twin";

    fn load(context: &mut sutler::Context<'_>) -> sutler::LoadResult<Self> {
        let file = context.read()?;
        context.deduplicate(&sutler::ContentId::new(&file), |context| {
            for other in str::from_utf8(&file)?.split_whitespace() {
                context.consume::<Self>(other)?;
            }
            Ok(Self(Arc::default()))
        })
    }

    fn memory_size(&self) -> usize {
        100
    }
}

impl sutler::Shareable for Twin {
    fn is_clone_of(&self, original: &Self) -> bool {
        Arc::ptr_eq(&self.0, &original.0)
    }
}

#[test]
fn loads_of_equal_content_share_one_value_and_never_wait_for_each_other_in_a_circle() {
    explore(|| {
        let game = game(thread_rng().gen_range(0..3));
        for (name, text) in [("a", ""), ("b", ""), ("far-c", ""), ("d", "e"), ("e", "e")] {
            game.files.insert(name, text).unwrap();
        }
        let loads = ["a", "b", "far-c", "d"]
            .map(|name| game.spawn(move |assets| assets.load::<Twin>(name)));
        let [a, b, c, d] = loads.map(|load| load.join().unwrap());
        let [a, b, c] = [a, b, c].map(Result::unwrap);
        assert!(
            Arc::ptr_eq(&a.snapshot(), &b.snapshot()) && Arc::ptr_eq(&a.snapshot(), &c.snapshot())
        );
        assert_eq!(d.unwrap_err().kind(), ErrorKind::Cycle);
        assert_eq!(game.assets.stats().asset_bytes, 100);
    });
}
