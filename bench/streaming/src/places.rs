//! The frame thread's time in a viewer's sizes on screen, and in the updates of 100,000 cells.

use std::hint::black_box;
use std::time::Instant;

use harness::{Figures, figures, milliseconds, percentile};
use sutler::vfs::Memory;
use sutler::{Assets, Bounds, Bytes, CellEvent, Cells, Key, Viewer};

use crate::crowd::Motion;
use crate::game::paced;

/// The world is a square of cells, each of this side.
const SIDE: f32 = 50.0;
const COLUMNS: usize = 317;
const CELLS: usize = 100_000;
const FILES_IN_A_CELL: usize = 8;
const FRAMES: u32 = 240;

fn bounds(cell: usize) -> Bounds {
    let (x, z) = ((cell % COLUMNS) as f32 * SIDE, (cell / COLUMNS) as f32 * SIDE);
    Bounds { min: [x, 0.0, z], max: [x + SIDE, 20.0, z + SIDE] }
}

/// Of 20,000 boxes in no order, some in view and some not.
fn sizes() -> Figures {
    let mut random = fastrand::Rng::with_seed(1);
    let boxes = Vec::from_iter((0..20_000).map(|_| bounds(random.usize(..CELLS))));
    let viewer = Viewer::at([8000.0, 2.0, 8000.0]).with_direction([1.0, 0.0, 0.3]);
    let mut pixels = vec![0.0; boxes.len()];
    let mut times = Vec::from_iter((0..FRAMES).map(|_| {
        let (started, viewer) = (Instant::now(), black_box(viewer));
        for (pixels, &bounds) in pixels.iter_mut().zip(&boxes) {
            *pixels = black_box(viewer.size_on_screen(bounds));
        }
        milliseconds(started) * 1e6 / boxes.len() as f64
    }));
    figures([("ns a size", percentile(&mut times, 0.5))])
}

/// The viewer flies at 300 units a second, or jumps to anywhere in every frame. The assets are tiny
/// and in memory, so that cells become ready as fast as they can.
fn cells(motion: Motion, range: f32) -> Figures {
    let (files, name) = (Memory::new("world"), |file: usize| format!("{}.bin", file % 20_000));
    for file in 0..20_000 {
        files.insert(&name(file), "bytes").unwrap();
    }
    let assets = Assets::builder().mount(files).build().unwrap();
    let (mut cells, started) = (Cells::new(&assets, range), Instant::now());
    for cell in 0..CELLS {
        let files = cell * FILES_IN_A_CELL..(cell + 1) * FILES_IN_A_CELL;
        cells.insert(
            cell,
            bounds(cell),
            Vec::from_iter(files.map(|it| Key::<Bytes>::from(name(it)))),
        );
    }
    let inserting = milliseconds(started);

    let (mut random, mut times) = (fastrand::Rng::with_seed(1), Vec::new());
    let (mut ready, mut most_held) = (0, 0);
    for frame in paced(FRAMES) {
        let viewer = match motion {
            Motion::Flies => Viewer::at([7000.0 + frame as f32 * 5.0, 2.0, 8000.0])
                .with_velocity([300.0, 0.0, 0.0]),
            Motion::Jumps => Viewer::at(bounds(random.usize(..CELLS)).min),
        };
        let started = Instant::now();
        let events = cells.update(&[viewer]);
        times.push(milliseconds(started));
        assets.update();
        ready += events.iter().filter(|event| matches!(event, CellEvent::Ready(_))).count();
        most_held = most_held.max(cells.held().len());
    }
    figures([
        ("ms to insert", inserting),
        ("median frame ms", percentile(&mut times, 0.5)),
        ("p99 frame ms", percentile(&mut times, 0.99)),
        ("cells ready", ready as f64),
        ("most cells held", most_held as f64),
    ])
}

pub fn print_all() {
    println!("Sizes on screen: {:.1?}", sizes());
    for range in [400.0, 3000.0] {
        println!("A range of {range}, flying: {:.2?}", cells(Motion::Flies, range));
        println!("A range of {range}, jumping: {:.2?}", cells(Motion::Jumps, range));
    }
}
