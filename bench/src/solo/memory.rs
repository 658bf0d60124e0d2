//! Resident memory, as the system counts it for the whole process.

use std::path::Path;
use std::time::{Duration, Instant};

use sutler::vfs::Memory;
use sutler::{Assets, Bitmap, Priority, Texture};

use crate::data;
use crate::measure::{Figures, figures, milliseconds, status_bytes};

const MIB: f64 = (1 << 20) as f64;

fn resident() -> f64 {
    status_bytes("VmRSS:") / MIB
}

pub fn through_budget(game: &Path) -> Figures {
    let started = Instant::now();
    let assets = Assets::builder().source(game).budget(64 << 20).build().unwrap();
    assets.warm("*.{png,jpg}").wait().unwrap();
    let loaded = assets.stats().kinds[0].loads.bytes as f64 / 1e6;
    figures([
        ("ms", milliseconds(started)),
        ("loaded MB", loaded),
        ("peak resident MiB", status_bytes("VmHWM:") / MIB),
    ])
}

pub fn release_most(game: &Path) -> Figures {
    let assets = Assets::open(game).unwrap();
    let mut held: Vec<_> = data::images(game)
        .iter()
        .map(|path| assets.request::<Bitmap>(path, Priority::NORMAL))
        .collect();
    held.iter().rev().for_each(|request| drop(request.wait().unwrap()));
    fastrand::shuffle(&mut held);
    held.truncate(held.len() / 10);
    assets.clean_up();
    // A worker does the freeing.
    std::thread::sleep(Duration::from_millis(250));
    let held = held.iter().map(|request| request.info().memory_size()).sum::<u64>() as f64 / MIB;
    figures([
        ("held MiB", held),
        ("resident MiB", resident()),
        ("share of the limit", resident() / (1.5 * held + 16.0)),
    ])
}

/// Each cycle requests a texture, saves its file anew, sees the reload and releases it.
pub fn cycles(count: usize) -> Figures {
    const FILES: usize = 1000;
    let files = Memory::new("game");
    let save = |cycle: usize| {
        let header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 32, 0, 32, 0, 32, 8];
        let tga = [&header[..], &(cycle as u32).to_le_bytes().repeat(32 * 32)].concat();
        files.insert(&format!("{}.tga", cycle % FILES), tga).unwrap();
    };
    (count..count + FILES).for_each(save);
    let assets =
        Assets::builder().mount(files.clone()).budget(1 << 20).watch(true).build().unwrap();
    assets.observe(|event| assert!(event.error().is_none()));
    let mut early = 0.0;
    for cycle in 0..count {
        let texture = assets
            .request::<Texture>(format!("{}.tga", cycle % FILES), Priority::NORMAL)
            .wait()
            .unwrap();
        let revision = texture.revision();
        save(cycle);
        while texture.revision() == revision {
            assets.update();
        }
        if cycle == count / 10 {
            early = resident();
        }
    }
    figures([
        ("MiB after a tenth", early),
        ("MiB at the end", resident()),
        ("evictions", assets.stats().evictions as f64),
    ])
}
