//! The time of `update()` in a game that streams.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fs, thread};

use sutler::{Assets, Bytes, Priority};

use crate::data;
use crate::measure::{Figures, figures, percentile};

const FRAMES: usize = 10_000;
const REQUESTS_IN_A_FRAME: usize = 50;
const CONTROL: Duration = Duration::from_micros(50);
const HELD: usize = 20_000;

/// The budget holds `count` assets of the twice as many that are asked for, at random. Meanwhile
/// another thread saves files, and an observer hears every event.
pub fn update_times(root: &Path, count: usize) -> Figures {
    let key = |index: usize| {
        data::small_file(index % count) + if index < count { "" } else { "{Path=twin}" }
    };
    let assets = Assets::builder().source(root).watch(true).build().unwrap();
    assets
        .warm((0..count).map(|index| sutler::Key::<Bytes>::from(key(index))).collect::<Vec<_>>())
        .wait()
        .unwrap();
    assets.set_budget(assets.stats().bytes);
    assets.observe(|event| _ = std::hint::black_box(event));

    let (mut random, mut held, mut times) =
        (fastrand::Rng::with_seed(1), VecDeque::new(), Vec::new());
    let mut controls = Vec::new();
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                let content = [fastrand::u8(..); data::SMALL_FILE_BYTES];
                fs::write(root.join(data::small_file(fastrand::usize(..count))), content).unwrap();
                thread::sleep(Duration::from_millis(10));
            }
        });
        for _ in 0..FRAMES {
            for _ in 0..REQUESTS_IN_A_FRAME {
                held.push_back(
                    assets.request::<Bytes>(key(random.usize(..2 * count)), Priority::NORMAL),
                );
            }
            held.drain(..held.len().saturating_sub(HELD));
            let started = Instant::now();
            assets.update();
            times.push(started.elapsed().as_secs_f64() * 1e6);
            // What the machine does to any work of about that length.
            let started = Instant::now();
            while started.elapsed() < CONTROL {}
            controls.push(started.elapsed().as_secs_f64() * 1e6);
            // Shorter than a real frame, which leaves the worker less time to keep up.
            thread::sleep(Duration::from_millis(2));
        }
        is_over.store(true, Relaxed);
    });
    let stats = assets.stats();
    figures([
        ("median µs", percentile(&mut times, 0.5)),
        ("99.9th percentile µs", percentile(&mut times, 0.999)),
        ("worst µs", percentile(&mut times, 1.0)),
        ("the same of a 50 µs spin", percentile(&mut controls, 0.999)),
        ("in memory", (stats.kinds[0].held.count + stats.kinds[0].cached.count) as f64),
        ("evictions", stats.evictions as f64),
        ("reloads", stats.reloads as f64),
    ])
}
