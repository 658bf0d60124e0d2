//! Every strategy, against a simple model of it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use sutler::{
    Adaptive, Asset, Assets, Clock, Expiry, FreeOnRelease, Keep, KeepAll, Lru, ManualClock,
    MemoryUsage, Released, Strategy,
};

use crate::rig::{Rig, Script, in_memory, rig_with, use_each};

const BOOKKEEPING: u64 = 400;
const NAMES: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
const EXPIRY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    Lru,
    LruByBytes(u64),
    LruByCount(usize),
    Expiry,
    FreeOnRelease,
    KeepAll,
    Adaptive,
    LargestFirst,
}

/// A user's own.
struct LargestFirst;

impl Strategy for LargestFirst {
    fn rate(&mut self, released: &Released) -> Keep {
        Keep::worth(-(released.size() as f64))
    }
}

impl Rule {
    fn apply_to(self, assets: &Assets) {
        match self {
            Self::Lru => assets.set_strategy(Lru::new()),
            Self::LruByBytes(bytes) => assets.set_strategy(Lru::new().max_bytes(bytes)),
            Self::LruByCount(count) => assets.set_strategy(Lru::new().max_count(count)),
            Self::Expiry => assets.set_strategy(Expiry::after(EXPIRY)),
            Self::FreeOnRelease => assets.set_strategy(FreeOnRelease),
            Self::KeepAll => assets.set_strategy(KeepAll),
            Self::Adaptive => assets.set_strategy(Adaptive::new()),
            Self::LargestFirst => assets.set_strategy(LargestFirst),
        }
    }
}

/// Lists and linear searches.
struct Model {
    rule: Rule,
    budget: u64,
    /// Each asset's bytes and cost in milliseconds.
    facts: Vec<(u64, u64)>,
    held: Vec<usize>,
    /// In order of release, each with its time and worth.
    cached: Vec<(usize, Duration, f64)>,
    /// For the adaptive rule: the time in half-lives, and each asset's uses as they stand now.
    half_lives: f64,
    uses: Vec<f64>,
    is_fresh: Vec<bool>,
}

impl Model {
    fn in_memory(&self) -> Vec<usize> {
        let mut all: Vec<_> =
            self.cached.iter().map(|entry| entry.0).chain(self.held.iter().copied()).collect();
        all.sort_unstable();
        all
    }

    fn hold(&mut self, asset: usize, now: Duration) {
        self.is_fresh[asset] |= !self.in_memory().contains(&asset);
        self.cached.retain(|entry| entry.0 != asset);
        self.held.push(asset);
        self.evict(now);
    }

    fn release(&mut self, asset: usize, now: Duration) {
        self.held.retain(|&other| other != asset);
        let (bytes, cost) = self.facts[asset];
        if std::mem::take(&mut self.is_fresh[asset]) {
            let passed = (bytes as f64 / self.budget as f64).min(1.0) / 4.0;
            self.half_lives += passed;
            for uses in &mut self.uses {
                *uses *= 0.5f64.powf(passed);
            }
        }
        self.uses[asset] = (self.uses[asset] + 1.0).min(16.0);
        let worth = match self.rule {
            _ if bytes > self.budget => f64::NEG_INFINITY,
            Rule::LargestFirst => -(bytes as f64),
            Rule::Adaptive => {
                self.half_lives
                    + (self.uses[asset] * (cost as f64 + 0.02) / (bytes + BOOKKEEPING) as f64)
                        .log2()
            }
            _ => 0.0,
        };
        self.cached.push((asset, now, worth));
        self.evict(now);
    }

    fn evict(&mut self, now: Duration) {
        self.cached.retain(|&(_, since, _)| self.rule != Rule::Expiry || now < since + EXPIRY);
        loop {
            let total: u64 =
                self.in_memory().iter().map(|&asset| self.facts[asset].0 + BOOKKEEPING).sum();
            let exceeds_limit = match self.rule {
                Rule::KeepAll => return,
                Rule::FreeOnRelease => true,
                Rule::LruByBytes(most) => {
                    self.cached.iter().map(|entry| self.facts[entry.0].0).sum::<u64>() > most
                }
                Rule::LruByCount(most) => self.cached.len() > most,
                _ => false,
            };
            let least = (0..self.cached.len())
                .min_by(|&a, &b| self.cached[a].2.total_cmp(&self.cached[b].2));
            match least {
                Some(index) if exceeds_limit || total > self.budget => {
                    _ = self.cached.remove(index)
                }
                _ => return,
            }
        }
    }
}

fn check_against_the_model(rule: Rule, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let facts = NAMES.map(|_| (random.u64(1000..20_000), random.u64(..50)));
    let texts = facts.map(|(bytes, cost)| format!("size:{bytes} cost:{cost}"));
    let files: Vec<_> =
        NAMES.iter().zip(&texts).map(|(name, text)| (*name, text.as_str())).collect();
    let (clock, budget) = (ManualClock::new(), random.u64(10_000..100_000));
    let Rig { assets, .. } =
        rig_with(0, &files, |builder| builder.budget(budget).clock(clock.clone()));
    rule.apply_to(&assets);
    let (uses, is_fresh) = (vec![0.0; NAMES.len()], vec![false; NAMES.len()]);
    let mut model = Model {
        rule,
        budget,
        facts: facts.into(),
        held: Vec::new(),
        cached: Vec::new(),
        half_lives: 0.0,
        uses,
        is_fresh,
    };
    let mut held = BTreeMap::<usize, Asset<Script>>::new();
    for step in 0..300 {
        let asset = if held.len() > 2 {
            *random.choice(held.keys()).unwrap()
        } else {
            random.usize(..NAMES.len())
        };
        match random.u8(..20) {
            0 => {
                model.budget = random.u64(10_000..100_000);
                assets.set_budget(model.budget);
            }
            1..4 => clock.advance(Duration::from_secs(random.u64(..8))),
            _ if held.remove(&asset).is_some() => model.release(asset, clock.now()),
            _ => {
                held.insert(asset, assets.load(NAMES[asset]).unwrap());
                model.hold(asset, clock.now());
            }
        }
        assets.update();
        model.evict(clock.now());
        let expected: Vec<_> = model.in_memory().iter().map(|&asset| NAMES[asset]).collect();
        assert_eq!(in_memory(&assets), expected.join(" "), "{rule:?}, seed {seed}, step {step}");
    }
}

#[test]
fn every_strategy_keeps_what_its_model_does() {
    use Rule::*;
    for rule in [
        Lru,
        LruByBytes(25_000),
        LruByCount(3),
        Expiry,
        FreeOnRelease,
        KeepAll,
        Adaptive,
        LargestFirst,
    ] {
        for seed in 0..20 {
            check_against_the_model(rule, seed);
        }
    }
}

const FILES: [(&str, &str); 4] =
    [("a", "size:10000"), ("b", "size:30000"), ("c", "size:20000"), ("d", "size:10000")];

#[test]
fn a_new_strategy_takes_over_the_cached_assets_in_their_order() {
    let Rig { assets, .. } = rig_with(0, &FILES, |builder| builder.strategy(KeepAll));
    use_each(&assets, "d a c b");
    assets.set_strategy(Lru::new().max_count(3));
    assert_eq!(in_memory(&assets), "a b c");
    assets.set_strategy(LargestFirst);
    assets.set_budget(35_000);
    assert_eq!(in_memory(&assets), "a c");
}

#[test]
fn the_default_keeps_the_costly_and_the_often_used_where_lru_would_not() {
    let files = [
        ("slow", "size:10000 cost:100"),
        ("hub", "size:10000 cost:1"),
        ("x", "size:10000 cost:1"),
        ("y", "size:10000 cost:1"),
        ("z", "size:10000 cost:1"),
    ];
    let Rig { assets, .. } = rig_with(0, &files, |builder| builder.budget(35_000));
    use_each(&assets, "slow hub hub hub x y z");
    assert_eq!(in_memory(&assets), "hub slow z");
}

#[test]
fn a_faulty_strategy_cannot_free_a_held_asset_or_hang_the_game() {
    struct Faulty(u8, Arc<OnceLock<Assets>>);

    impl Strategy for Faulty {
        fn rate(&mut self, _: &Released) -> Keep {
            self.0 += 1;
            match self.0 % 3 {
                0 => panic!("as scripted"),
                1 => Keep::worth(f64::NAN),
                _ => {
                    if let Some(assets) = self.1.get() {
                        _ = (assets.stats(), assets.clean_up(), assets.set_budget(1));
                    }
                    Keep::NEVER
                }
            }
        }

        fn exceeds_limit(&self, _: MemoryUsage) -> bool {
            true
        }
    }

    let manager = Arc::new(OnceLock::new());
    let Rig { assets, .. } =
        rig_with(0, &FILES, |builder| builder.strategy(Faulty(0, manager.clone())));
    manager.set(assets.clone()).unwrap();
    use_each(&assets, "a");
    let held = assets.load::<Script>("a").unwrap();
    use_each(&assets, "a b c d a b c d");
    assert_eq!((in_memory(&assets), held.read().text.as_str()), ("a".into(), "size:10000"));
    // The strategy holds its own manager, so neither would be freed.
    assets.set_strategy(KeepAll);
}

#[test]
fn expiry_counts_from_the_last_release_however_the_clock_jumps() {
    let clock = ManualClock::new();
    let Rig { assets, .. } =
        rig_with(0, &FILES, |builder| builder.clock(clock.clone()).strategy(Expiry::after(EXPIRY)));
    for name in ["a", "b", "a"] {
        drop(assets.load::<Script>(name));
        clock.advance(EXPIRY / 2);
    }
    assets.update();
    assert_eq!(in_memory(&assets), "a");
}

#[test]
fn a_strategy_that_goes_by_the_players_place_rates_again_when_asked() {
    struct Near(std::sync::Arc<std::sync::Mutex<&'static str>>);

    impl Strategy for Near {
        fn rate(&mut self, released: &Released) -> Keep {
            Keep::worth((released.asset().descriptor() == *self.0.lock().unwrap()).into())
        }
    }

    let place = std::sync::Arc::new(std::sync::Mutex::new("d"));
    let Rig { assets, .. } = rig_with(0, &FILES, |builder| builder.strategy(Near(place.clone())));
    use_each(&assets, "a d");
    *place.lock().unwrap() = "a";
    assets.rate_again();
    assets.set_budget(15_000);
    assert_eq!(in_memory(&assets), "a");
}
