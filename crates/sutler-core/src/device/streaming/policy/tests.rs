//! Seeded worlds of textures, whose changes take effect at once.

use fastrand::Rng;

use super::*;

struct World {
    policy: Policy,
    ids: Vec<usize>,
    budget: Option<u64>,
}

/// A square texture of one byte to the pixel, whose coarse levels start at 32 pixels.
fn texture(side: u32) -> Vec<LevelCost> {
    let sides = std::iter::successors(Some(side), |&side| (side > 32).then_some(side / 2));
    let cost = |side: u32| LevelCost {
        bytes: u64::from(side * side) * 4 / 3,
        enough_for: ScreenSize::of(side as f32),
    };
    sides.map(cost).collect()
}

impl World {
    fn new(sides: impl IntoIterator<Item = u32>, budget: impl Into<Option<u64>>) -> Self {
        let mut policy = Policy::default();
        let ids: Vec<_> = sides.into_iter().map(|side| policy.insert(texture(side))).collect();
        for &id in &ids {
            policy.rest(id, policy.plan(id).coarse(), 0);
        }
        Self { policy, ids, budget: budget.into() }
    }

    fn random(random: &mut Rng) -> Self {
        let sides: Vec<_> = (0..random.usize(1..60)).map(|_| 16 << random.u32(0..8)).collect();
        Self::new(sides, 1 << random.u32(14..25))
    }

    fn want(&mut self, id: usize, pixels: f32) {
        let need = Need { size: ScreenSize::of(pixels), ..self.policy.plan(id).need };
        self.policy.set_need(id, need);
    }

    fn pin(&mut self, id: usize, pin: Option<u8>) {
        self.policy.set_need(id, Need { pin, ..self.policy.plan(id).need });
    }

    fn want_at_random(&mut self, random: &mut Rng) -> Vec<f32> {
        let sizes: Vec<_> = self.ids.iter().map(|_| (random.f32() * 14.0 - 2.0).exp2()).collect();
        for (id, &pixels) in sizes.iter().enumerate() {
            self.want(id, pixels);
        }
        sizes
    }

    /// Runs a frame until nothing changes, and gives the number of changes.
    fn settle(&mut self) -> usize {
        let mut changes = 0;
        self.policy.begin_frame();
        self.policy.fit(self.budget);
        loop {
            while let Some(id) = self.policy.next_changed() {
                self.policy.rest(id, self.policy.plan(id).target, 0);
                changes += 1;
            }
            self.check_budget();
            assert!(changes < 40 * self.ids.len(), "it does not come to rest");
            if !self.policy.refine(self.budget) {
                return changes;
            }
        }
    }

    fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.ids.iter().map(|&id| self.policy.plan(id))
    }

    fn targets(&self) -> Vec<u32> {
        self.plans().map(Plan::target).collect()
    }

    fn peak_bytes(&self) -> u64 {
        let spare = self.plans().filter_map(Plan::spare_bytes).max().unwrap_or(0);
        spare + self.plans().map(|plan| plan.bytes(plan.target)).sum::<u64>()
    }

    fn check_budget(&self) {
        let is_bare = self.plans().all(|plan| plan.droppable().is_empty());
        assert!(is_bare || self.budget.is_none_or(|budget| self.peak_bytes() <= budget));
    }
}

#[test]
fn any_history_keeps_the_budget_and_the_pins_and_comes_to_rest() {
    for seed in 0..200 {
        let random = &mut Rng::with_seed(seed);
        let mut world = World::random(random);
        for _ in 0..12 {
            let id = random.usize(..world.ids.len());
            match random.u8(..5) {
                0 => world.budget = Some(1 << random.u32(14..25)),
                1 => world.pin(id, random.bool().then(|| random.u8(..9))),
                2 => {
                    world.policy.remove(id);
                    assert_eq!(world.policy.insert(texture(16 << random.u32(0..8))), id);
                    world.policy.rest(id, world.policy.plan(id).coarse(), 0);
                }
                _ => _ = world.want_at_random(random),
            }
            world.settle();
            assert_eq!(world.settle(), 0, "seed {seed}");
            let keeps_pin = |plan: &Plan| plan.need.pin.is_none_or(|pin| plan.target <= pin.into());
            assert!(world.plans().all(keeps_pin), "seed {seed}");
        }
        for id in world.ids {
            world.policy.remove(id);
        }
        let Policy { to_refine, to_drop, spares, droppable, target_bytes, .. } = &world.policy;
        assert!(to_refine.is_empty() && to_drop.is_empty() && spares.is_empty());
        let sums = [*target_bytes, droppable.sum(UNWANTED..=PINNED), world.policy.wanted_bytes()];
        assert_eq!(sums, [0; 3]);
    }
}

#[test]
fn with_room_each_texture_gets_the_smallest_level_that_covers_its_size() {
    for seed in 0..100 {
        let random = &mut Rng::with_seed(seed);
        let sides: Vec<u32> = (0..40).map(|_| 64 << random.u32(0..6)).collect();
        let mut world = World::new(sides.clone(), 1 << 30);
        let sizes = world.want_at_random(random);
        world.settle();
        for ((side, pixels), level) in sides.into_iter().zip(sizes).zip(world.targets()) {
            let covering = (pixels.ceil() as u32).next_power_of_two().clamp(32, side);
            assert_eq!(side >> level, covering, "seed {seed}");
        }
    }
}

#[test]
fn no_level_is_missing_that_clearly_weaker_ones_could_make_room_for() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let mut world = World::random(random);
        for _ in 0..3 {
            world.want_at_random(random);
            world.settle();
        }
        for plan in world.plans().filter(|plan| plan.wanted() < plan.target) {
            let weaker = |other: &Plan| -> u64 {
                let is_weaker = |&it: &u32| other.score(it) + MARGIN <= plan.score(plan.target - 1);
                other.droppable().filter(is_weaker).map(|level| other.own_bytes(level)).sum()
            };
            let kept = world.peak_bytes() - world.plans().map(weaker).sum::<u64>();
            assert!(kept + plan.bytes(plan.target - 1) > world.budget.unwrap(), "seed {seed}");
        }
    }
}

#[test]
fn a_trembling_camera_changes_nothing_after_a_while() {
    for seed in 0..100 {
        let random = &mut Rng::with_seed(seed);
        let mut world = World::random(random);
        let sizes = world.want_at_random(random);
        let mut tremble = |frames: usize| -> usize {
            let frame = |_| {
                for (id, pixels) in sizes.iter().enumerate() {
                    world.want(id, pixels * (1.0 + random.f32() * 0.05));
                }
                world.settle()
            };
            (0..frames).map(frame).sum()
        };
        tremble(150);
        assert!(tremble(30) <= 1, "seed {seed}");
    }
}

#[test]
fn what_was_wanted_longest_ago_goes_first_and_only_under_pressure() {
    // There is room for three at full size, and the spare room.
    let mut world = World::new([256; 4], 300_000);
    for id in 0..3 {
        world.want(id, 256.0);
        world.settle();
    }
    for id in [1, 0, 2] {
        world.want(id, 0.0);
        world.settle();
    }
    assert_eq!(world.targets(), [0, 0, 0, 3]);
    world.want(3, 256.0);
    world.settle();
    assert_eq!(world.targets(), [0, 3, 0, 0]);
}

#[test]
fn a_tight_budget_blurs_equal_textures_equally_and_loads_nothing_twice() {
    let mut world = World::new([1024; 10], 1_000_000);
    for id in 0..10 {
        world.want(id, 1024.0);
    }
    assert_eq!(world.settle(), 10);
    assert_eq!(world.targets(), [2; 10]);
}

#[test]
fn with_no_budget_unwanted_levels_go_after_a_time() {
    let mut world = World::new([256], None);
    world.want(0, 256.0);
    world.settle();
    world.want(0, 100.0);
    assert_eq!((0..UNWANTED_FRAMES).map(|_| world.settle()).sum::<usize>(), 0);
    world.settle();
    assert_eq!(world.targets(), [1]);
    for pixels in [50.0, 0.0] {
        world.want(0, pixels);
        assert_eq!((1..UNWANTED_FRAMES).map(|_| world.settle()).sum::<usize>(), 0);
    }
}
