//! What a game does with its assets. Every value that comes is checked.

use std::sync::{RwLock, mpsc};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use sutler::{Adaptive, Asset, Assets, ErrorKind, FreeOnRelease, Lru, Priority, Result};

use crate::BUDGET;
use crate::content::{AREAS, is_rough};
use crate::kinds::{Bundle, Digest, Leaf, Stamped};

const PRIORITIES: [Priority; 4] =
    [Priority::LOW, Priority::NORMAL, Priority::HIGH, Priority::URGENT];

/// Locked to keep them off, since one would mend an asset that had missed a change.
pub(crate) static EXPLICIT_RELOADS: RwLock<()> = RwLock::new(());

pub(crate) struct Player<'a> {
    assets: &'a Assets,
    /// Each keeps something alive, and checks it when it is let go.
    hands: [Option<Box<dyn FnOnce() + Send>>; 4],
}

impl<'a> Player<'a> {
    pub(crate) fn new(assets: &'a Assets) -> Self {
        Self { assets, hands: Default::default() }
    }

    pub(crate) fn act(&mut self, rng: &mut Rng) {
        match rng.u8(..100) {
            ..40 => self.ask::<Leaf>(Leaf::any(rng), rng),
            40..55 => self.ask::<Digest>(Digest::any(rng), rng),
            55..70 => self.ask::<Bundle>(Bundle::any(rng), rng),
            // Names that never come again show whatever is kept for each.
            70..79 => self.ask::<Leaf>(format!("{}{{Copy={}}}", Leaf::any(rng), rng.u64(..)), rng),
            79 => self.group(rng),
            _ => thread::sleep(Duration::from_millis(2)),
        }
    }

    fn ask<T: Stamped>(&mut self, descriptor: String, rng: &mut Rng) {
        let (assets, priority) = (self.assets, rng.choice(PRIORITIES).unwrap());
        match rng.u8(..32) {
            ..8 => {
                let outcome = assets.load::<T>(&descriptor);
                check(&descriptor, outcome.clone());
                self.keep(rng, move || check(&descriptor, outcome));
            }
            8..14 => drop(assets.request::<T>(&descriptor, priority)),
            14..22 => {
                let request = assets.request::<T>(&descriptor, Priority::LOW);
                let waits = rng.bool();
                self.keep(rng, move || {
                    request.set_priority(priority);
                    if waits || request.is_done() {
                        check(&descriptor, request.wait());
                    }
                });
            }
            22..26 => {
                let (request, (sender, done)) =
                    (assets.request::<T>(&descriptor, priority), mpsc::channel());
                let callback = request.on_done(move |outcome| _ = sender.send(outcome));
                let waits = rng.u8(..4) == 0;
                self.keep(rng, move || {
                    // With a limit, as no frame comes once the crew is dismissed.
                    let time = Duration::from_millis(if waits { 50 } else { 0 });
                    if let Ok(outcome) = done.recv_timeout(time) {
                        check(&descriptor, outcome);
                    }
                    drop((request, callback));
                });
            }
            26..29 => {
                if let Ok(value) = assets.load::<T>(&descriptor).map(|asset| asset.snapshot()) {
                    self.keep(rng, move || drop(value.stamps(&descriptor)));
                }
            }
            29..31 => _ = assets.unload::<T>(&descriptor),
            _ => {
                if let Ok(_allowed) = EXPLICIT_RELOADS.try_read() {
                    check(&descriptor, assets.reload::<T>(&descriptor));
                }
            }
        }
    }

    fn group(&mut self, rng: &mut Rng) {
        let glob = |rng: &mut Rng| format!("{}/{}/**", rng.choice(AREAS).unwrap(), rng.u8(..3));
        let (mut group, next) = (self.assets.group(glob(rng)), glob(rng));
        let waits = rng.bool();
        self.keep(rng, move || {
            group.switch_to(&next);
            if waits && let Err(error) = group.wait() {
                assert!(is_rough(&next), "{error}");
            }
        });
    }

    fn keep(&mut self, rng: &mut Rng, let_go: impl FnOnce() + Send + 'static) {
        let hand = rng.usize(..self.hands.len());
        if let Some(let_go) = self.hands[hand].replace(Box::new(let_go)) {
            let_go();
        }
    }
}

fn check<T: Stamped>(descriptor: &str, outcome: Result<Asset<T>>) {
    match outcome {
        Ok(asset) => drop(asset.read().stamps(descriptor)),
        Err(error) => {
            let is_due = is_rough(descriptor) && error.kind() != ErrorKind::Panicked;
            assert!(is_due, "{} {descriptor}: {error}", T::NAME);
        }
    }
}

pub(crate) fn frame(assets: &Assets, rng: &mut Rng) {
    assets.update();
    let descriptor = Leaf::any(rng);
    if let Some(leaf) = assets.get::<Leaf>(&descriptor) {
        leaf.read().stamps(&descriptor);
    }
    thread::sleep(Duration::from_millis(2));
}

pub(crate) fn squeeze(assets: &Assets, rng: &mut Rng) {
    match rng.u8(..12) {
        0 => _ = assets.low_memory(),
        1 => _ = assets.clean_up(),
        2 => assets.set_strategy(Lru::new()),
        3 => assets.set_strategy(FreeOnRelease),
        4..7 => assets.set_strategy(Adaptive::default()),
        7 => assets.set_budget(0),
        _ => assets.set_budget(BUDGET),
    }
    thread::sleep(Duration::from_millis(100));
}
