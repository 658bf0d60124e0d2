//! The games that are measured, each in a process of its own.

use std::path::Path;
use std::process::Command;

use harness::{Figures, status_bytes};
use sutler::{Assets, Priority, Text};
use sutler_inspector::Inspector;

pub const VISIT: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../crates/sutler-inspector/browser/visit.js");

pub fn inspector(assets: &Assets) -> Inspector {
    Inspector::builder().port(0).start(assets).unwrap()
}

/// Each load evicts another asset.
pub fn churn(folder: &Path, state: &str) -> Figures {
    let assets = Assets::builder().source(folder).budget(1 << 20).build().unwrap();
    let _inspector = (state == "on").then(|| inspector(&assets));
    let memory_after = |passes| {
        for number in (0..crate::MANY).cycle().take(passes * crate::MANY) {
            let name = crate::name_among_many(number);
            assets.request::<Text>(&*name, Priority::NORMAL).wait().unwrap();
            if number % 100 == 0 {
                assets.update();
            }
        }
        // SAFETY: it only reads the allocator's counts.
        let heap = unsafe { libc::mallinfo2() };
        [(heap.uordblks + heap.hblkhd) as f64 / 1e6, status_bytes("RssAnon:") / 1e6]
    };
    let memory = [memory_after(2), memory_after(18)].concat();
    assert!(assets.stats().evictions > 1_900_000);
    crate::MEMORY.map(String::from).into_iter().zip(memory).collect()
}

pub fn be_searched(folder: &Path, state: &str) -> Figures {
    let assets = Assets::open(folder).unwrap();
    let inspector = inspector(&assets);
    let held = (state == "loaded").then(|| assets.group("**"));
    held.iter().for_each(|group| group.wait().unwrap());
    // 777, 7770 to 7779, and 77700 to 77799.
    let visit =
        Command::new("node").args([VISIT, &inspector.url(), "creature_777", "111"]).output();
    serde_json::from_slice(&visit.unwrap().stdout).unwrap()
}
