//! Playthroughs of SuperTux. The places are real, but the player is simulated: no one's play was
//! recorded.
//!
//! A playthrough is a list of visits, and a visit's files are all held until the next begins. The
//! same seed gives the same playthrough.

use fastrand::Rng;

use crate::supertux::{Place, World};

const SKIP_CHANCE: f64 = 0.05;
/// The chance that an attempt at a level fails, which makes one retry a level on average.
const RETRY_CHANCE: f64 = 0.5;
const HUB_PICKS: usize = 200;
const COURSE_PIECES: usize = 40;
const LAPS: usize = 10;

/// The levels in order, but for a few skipped. Every attempt starts from the map.
pub fn straight(worlds: &[World], seed: u64) -> Vec<&Place> {
    let mut rng = Rng::with_seed(seed);
    let mut visits = Vec::new();
    for attempt in attempts(worlds) {
        if rng.f64() < SKIP_CHANCE {
            continue;
        }
        visits.extend(attempt);
        while rng.f64() < RETRY_CHANCE {
            visits.extend(attempt);
        }
    }
    visits
}

/// Favourite levels, each through its map. The seed ranks the levels, and the nth is picked 1/n as
/// often as the first.
pub fn hub(worlds: &[World], seed: u64) -> Vec<&Place> {
    let mut rng = Rng::with_seed(seed);
    let mut ranking: Vec<_> = attempts(worlds).collect();
    rng.shuffle(&mut ranking);
    let mut total = 0.0;
    let running_totals: Vec<f64> = (1..=ranking.len())
        .map(|rank| {
            total += 1.0 / rank as f64;
            total
        })
        .collect();
    let pick = |_| {
        let point = rng.f64() * total;
        ranking[running_totals.partition_point(|&sum| sum < point)]
    };
    (0..HUB_PICKS).flat_map(pick).collect()
}

/// Laps of a course that is streamed piece by piece. It is a random choice of `files`, given with
/// their decoded sizes, that fills `bytes` as far as they fit. No file is in two pieces.
pub fn course(files: &[(String, u64)], bytes: u64, seed: u64) -> Vec<Place> {
    let mut files: Vec<_> = files.iter().collect();
    Rng::with_seed(seed).shuffle(&mut files);
    let mut pieces = vec![(0, Vec::new()); COURSE_PIECES];
    let mut room = bytes;
    for (path, size) in files {
        if *size <= room {
            room -= size;
            let (filled, paths) = pieces.iter_mut().min_by_key(|(filled, _)| *filled).unwrap();
            *filled += size;
            paths.push(path.clone());
        }
    }
    pieces.iter_mut().for_each(|(_, paths)| paths.sort());
    let lap = pieces.iter().map(|(_, paths)| Place { files: paths.clone() });
    lap.cycle().take(LAPS * COURSE_PIECES).collect()
}

/// One attempt at each level, in order: its map, then the level.
fn attempts(worlds: &[World]) -> impl Iterator<Item = [&Place; 2]> {
    worlds.iter().flat_map(|world| world.levels.iter().map(|level| [&world.map, level]))
}
