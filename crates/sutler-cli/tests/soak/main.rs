//! Many threads request, cancel, evict, reload, mount and update at once.
//!
//! It runs for a few seconds, or for `SUTLER_SOAK_SECONDS`. `SUTLER_SOAK_SEED` changes what each
//! thread chooses to do. After every round the writers rest, and each asset must come to show
//! what was written last.

#![cfg(unix)]

mod content;
mod crew;
mod kinds;
mod players;
mod vitals;
mod writers;

use std::process::Command;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{env, thread};

use content::Truth;
use crew::Crew;
use fastrand::Rng;
use kinds::{Bundle, Digest, Leaf, Stamped};
use players::Player;
use sutler::{Assets, Event, Priority, Stats};
use vitals::Vitals;

/// About a third of what there is to load.
const BUDGET: u64 = 4 << 20;
const PLAYERS: usize = 6;
const ROUND: Duration = Duration::from_secs(1);
/// How long anything may take to catch up, on a machine that is busy with other work too.
const PATIENCE: Duration = Duration::from_secs(60);

#[test]
fn nothing_hangs_goes_wrong_or_grows() {
    // glibc has up to eight heaps for each core, and each keeps the most that it has ever held.
    // Short-lived threads fill them in turn, which for minutes looks like a leak.
    if env::var_os("MALLOC_ARENA_MAX").is_none() {
        let mut again = Command::new(env::current_exe().unwrap());
        again.arg("--nocapture").env("MALLOC_ARENA_MAX", "1");
        return assert!(again.status().unwrap().success());
    }
    let setting = |name, usual| env::var(name).map_or(usual, |text| text.parse().unwrap());
    let length = Duration::from_secs(setting("SUTLER_SOAK_SECONDS", 4));
    let rng = Rng::with_seed(setting("SUTLER_SOAK_SEED", 1));
    let before = Vitals::now();

    let samples = Crew::watch(|crew| soak(crew, length, rng));

    vitals::judge(&samples, length);
    eventually(|| match before.zip(Vitals::now()) {
        Some((before, now))
            if now.threads > before.threads || now.descriptors > before.descriptors =>
        {
            Err(format!("the process began with {before}, and is left with {now}"))
        }
        _ => Ok(()),
    });
}

fn soak(crew: &Crew, length: Duration, mut rng: Rng) -> Vec<Vitals> {
    let (home, truth) = (tempfile::tempdir().unwrap(), Truth::default());
    let assets = Assets::builder().threads(3).budget(BUDGET).kind::<Leaf>().watch(true);
    let assets = assets.build().unwrap();
    let writers = writers::all(home.path(), assets.tree(), &truth);
    let gates = writers.each_ref().map(|_| Mutex::new(()));
    let (teller, failed_watches) = mpsc::channel();
    let _observer = assets.observe(move |event| {
        if let Event::WatchFailed { error, .. } = event {
            _ = teller.send(error.clone());
        }
    });

    let (mut samples, started) = (Vec::new(), Instant::now());
    thread::scope(|scope| {
        for ((name, mut write), gate) in writers.into_iter().zip(&gates) {
            crew.hire(scope, name.into(), rng.fork(), move |rng| {
                thread::sleep(Duration::from_millis(rng.u64(1..30)));
                let _working = gate.lock();
                write(rng);
            });
        }
        for number in 0..PLAYERS {
            let mut player = Player::new(&assets);
            crew.hire(scope, format!("player {number}"), rng.fork(), move |rng| player.act(rng));
        }
        crew.hire(scope, "frames".into(), rng.fork(), |rng| players::frame(&assets, rng));
        crew.hire(scope, "memory".into(), rng.fork(), |rng| players::squeeze(&assets, rng));
        crew.hire(scope, "rounds".into(), rng.fork(), |rng| {
            samples.extend(round(&assets, &truth, &gates, rng));
            if started.elapsed() > length {
                crew.dismiss();
            }
        });
    });

    let failed_watches: Vec<_> = failed_watches.try_iter().collect();
    assert!(failed_watches.is_empty(), "{failed_watches:?}");
    let Stats { hits, misses, evictions, reloads, .. } = assets.stats();
    println!("{hits} hits, {misses} misses, {evictions} evictions, {reloads} reloads");
    assert!(evictions > 0 && reloads > 0);
    eventually(|| {
        assets.update();
        assets.clean_up();
        let stats = assets.stats();
        let is_empty = stats.asset_bytes == 0 && stats.queue_depth == 0;
        if is_empty { Ok(()) } else { Err(format!("nothing is held, and yet: {stats:?}")) }
    });
    samples
}

/// Lets the writers work, stops each at its gate, and checks that nothing stays stale.
fn round(assets: &Assets, truth: &Truth, gates: &[Mutex<()>], rng: &mut Rng) -> Option<Vitals> {
    // These cannot come right by being evicted and loaded again.
    let _held: Vec<_> = (0..10).map(|_| assets.load::<Bundle>(Bundle::any(rng))).collect();
    thread::sleep(ROUND);
    // One goes on alone, as the others' changes could make up for one of its own that was missed.
    let last = rng.usize(..gates.len());
    let _others: Vec<_> =
        (gates[..last].iter().chain(&gates[last + 1..])).map(Mutex::lock).collect();
    thread::sleep(ROUND / 3);
    let _last = gates[last].lock();
    let _no_reloads = players::EXPLICIT_RELOADS.write();
    catch_up::<Leaf>(assets, truth);
    catch_up::<Digest>(assets, truth);
    catch_up::<Bundle>(assets, truth);
    Vitals::now()
}

/// Waits for every asset of a kind to show what was written last.
fn catch_up<T: Stamped>(assets: &Assets, truth: &Truth) {
    for descriptor in T::all() {
        let request = assets.request::<T>(&descriptor, Priority::HIGH);
        eventually(|| {
            let asset = request.wait().map_err(|error| format!("it still fails: {error}"))?;
            let stamps = asset.read().stamps(&descriptor);
            match stamps.iter().find(|stamp| !truth.has(stamp)) {
                Some(stale) => Err(format!("{} {descriptor} is stale: {stale:?}", T::NAME)),
                None => Ok(()),
            }
        });
    }
}

fn eventually(check: impl Fn() -> Result<(), String>) {
    let started = Instant::now();
    while let Err(fault) = check() {
        assert!(started.elapsed() < PATIENCE, "{fault}");
        thread::sleep(Duration::from_millis(5));
    }
}
