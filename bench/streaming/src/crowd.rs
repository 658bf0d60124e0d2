//! Sutler's time in a frame, when every texture of a much larger world is reported in each.

use harness::Figures;
use harness::usage::Usage;
use sutler::vfs::{OpenOptions, Placement};

use crate::backend::Backend;
use crate::catalog::Entry;
use crate::game::{BUDGET, Game, Setup, mebibytes, paced};
use crate::world::World;

const FRAMES: u32 = 600;

pub enum Motion {
    Flies,
    /// To anywhere on its course, in every frame.
    Jumps,
}

/// The pack is mounted in as many folders as it takes to have `count` textures. The budget is the
/// flight's beyond their coarse levels, and every view wants more than that.
pub fn frames(setup: &Setup<impl Backend>, count: usize, motion: Motion) -> Figures {
    let catalog = &setup.catalog;
    let entries = || (0..count).map(|index| &catalog[index % catalog.len()]);
    let name =
        |(index, entry): (usize, &Entry)| format!("{}/{}", index / catalog.len(), entry.name);
    let (names, world) = (Vec::from_iter(entries().enumerate().map(name)), World::new(entries()));
    let budget = BUDGET + entries().map(|entry| entry.bytes_from(entry.coarse())).sum::<u64>();

    let assets = setup.builder().build().unwrap();
    for copy in 0..count.div_ceil(catalog.len()) {
        let pack = OpenOptions::new().open(&setup.data.pack).unwrap();
        let placement = Placement::new().prefix(copy.to_string()).label(copy.to_string());
        assets.tree().mount_with(pack, placement).unwrap();
    }
    let mut game = Game::new(&setup.backend, &assets, names.iter().map(|it| &**it), Some(budget));
    game.settle(&[]);
    assert!((0..count).all(|index| game.resident_levels(index) > 0));

    let (mut random, mut view) = (fastrand::Rng::with_seed(1), Vec::new());
    let usage = Usage::start();
    for frame in paced(FRAMES) {
        let camera = world.camera_at(match motion {
            Motion::Flies => world.frames() / 3 + frame,
            Motion::Jumps => random.u32(..world.frames()),
        });
        view.clear();
        view.extend(world.all_around(&camera));
        game.frame(&view);
    }
    let mut used = setup.finish(usage);
    used.extend(game.frame_figures());
    used.insert("budget MiB".into(), mebibytes(budget));
    used
}
