//! The scripted flight: a loading screen for its first view, and then the valley from end to end.

use std::time::Instant;

use harness::usage::Usage;
use harness::{Figures, percentile};

use crate::backend::Backend;
use crate::catalog::Entry;
use crate::delays::Delays;
use crate::game::{BUDGET, Setup, mebibytes, paced};
use crate::lru;
use crate::world::{Report, World};

/// `MB wanted` counts each level that was ever wanted once. `MB missed` counts one again each time
/// that it was wanted after Sutler had dropped it, and `MB under LRU` each time after [`lru`] had.
pub fn fly(setup: &Setup<impl Backend>) -> Figures {
    let (catalog, world) = (&setup.catalog, World::new(setup.catalog.iter()));
    let view_at = |frame| world.in_view(&world.camera_at(frame)).collect::<Vec<_>>();
    let mut delays = Delays::new(catalog);
    let mut finest = wanted_levels(catalog, &view_at(0));
    let first_megabytes = stored_megabytes(catalog, &finest);

    let usage = Usage::start();
    let mut game = setup.start(Some(BUDGET));
    game.settle(&view_at(0));
    for frame in paced(world.frames()) {
        let view = view_at(frame);
        let wanted = wanted_levels(catalog, &view);
        delays.begin_frame(&wanted, |index| game.resident_levels(index), Instant::now());
        game.frame(&view);
        delays.end_frame(view.len(), |index| game.resident_levels(index), Instant::now());
        keep_finest(&mut finest, &wanted);
    }
    let end = Instant::now();
    let mut used = setup.finish(usage);
    used.extend(game.frame_figures());
    used.extend(delays.figures(end));
    used.insert("MB wanted".into(), stored_megabytes(catalog, &finest));
    used.insert("MB missed".into(), first_megabytes + delays.missed_bytes() as f64 / 1e6);
    let frames = (0..world.frames()).map(|frame| wanted_levels(catalog, &view_at(frame)));
    used.insert("MB under LRU".into(), lru::bytes_read(catalog, frames) as f64 / 1e6);
    used
}

/// Says what the course asks of any streamer.
pub fn describe(catalog: &[Entry]) -> String {
    let world = World::new(catalog.iter());
    let device_mebibytes = |levels: &[u32]| {
        mebibytes(catalog.iter().zip(levels).map(|(entry, &level)| entry.bytes_from(level)).sum())
    };
    let (mut finest, mut views) = (wanted_levels(catalog, &[]), Vec::new());
    let coarse = device_mebibytes(&finest);
    for frame in 0..world.frames() {
        let view: Vec<_> = world.in_view(&world.camera_at(frame)).collect();
        let wanted = wanted_levels(catalog, &view);
        views.push(device_mebibytes(&wanted));
        keep_finest(&mut finest, &wanted);
    }
    let first = views[0];
    let [median, most] = [0.5, 1.0].map(|share| percentile(&mut views, share));
    format!(
        "{} textures take {:.0} MiB of video memory, and their coarse levels {coarse:.1}. \
        The first view wants {first:.0} MiB, the median one {median:.0} and the largest {most:.0}. \
        The flight's {} frames want {:.0} MiB in all.",
        catalog.len(),
        device_mebibytes(&vec![0; catalog.len()]),
        views.len(),
        device_mebibytes(&finest),
    )
}

/// Each texture's finest level that a view wants.
pub fn wanted_levels(catalog: &[Entry], view: &[Report]) -> Vec<u32> {
    let mut levels: Vec<_> = catalog.iter().map(Entry::coarse).collect();
    for &(index, pixels) in view {
        levels[index] = catalog[index].level_for(pixels);
    }
    levels
}

/// What the pack stores for those levels and all coarser ones.
pub fn stored_megabytes(catalog: &[Entry], levels: &[u32]) -> f64 {
    let stored = catalog.iter().zip(levels).map(|(entry, &level)| entry.stored_from(level));
    stored.sum::<u64>() as f64 / 1e6
}

fn keep_finest(finest: &mut [u32], wanted: &[u32]) {
    for (finest, &wanted) in finest.iter_mut().zip(wanted) {
        *finest = wanted.min(*finest);
    }
}
