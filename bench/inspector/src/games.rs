//! The games that are measured, each in a process of its own.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use harness::{Figures, figures, milliseconds, status_bytes};
use sutler::{Assets, Priority, Text};
use sutler_inspector::Inspector;

const VISIT: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../crates/sutler-inspector/browser/visit.js");
/// Enough that the page looks several times, wherever in its pause the first load begins.
const PASSES: usize = 3;

fn inspector(assets: &Assets) -> Inspector {
    Inspector::builder().port(0).start(assets).unwrap()
}

/// `page` is the one that a browser shows, or "on" for no browser, or "off" for no inspector.
pub fn load_everything(folder: &Path, page: &str) -> Figures {
    let assets = Assets::open(folder).unwrap();
    let inspector = (page != "off").then(|| inspector(&assets));
    let browser = inspector.as_ref().filter(|_| page != "on").map(|inspector| {
        let mut visit = Command::new("node");
        visit.args([VISIT, &format!("{}#{page}", inspector.url())]);
        let mut child = visit.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "ready");
        (child, lines)
    });
    // Chromium is busy for a while after it starts, which is no cost of the page.
    thread::sleep(Duration::from_secs(3));
    let started = Instant::now();
    for _ in 0..PASSES {
        let group = assets.group("{images,sounds}/**");
        group.wait().unwrap();
        assert!(group.progress().loaded > 2800);
        drop(group);
        assets.clean_up();
    }
    let time = milliseconds(started) / PASSES as f64;
    if let Some((mut child, mut lines)) = browser {
        drop(child.stdin.take());
        assert_eq!(lines.next().unwrap(), "attached");
        child.wait().unwrap();
    }
    figures([("ms", time)])
}

/// Each load evicts another asset.
pub fn churn(folder: &Path, state: &str) -> Figures {
    let assets = Assets::builder().source(folder).budget(1 << 20).build().unwrap();
    let _inspector = (state == "on").then(|| inspector(&assets));
    let memory_after = |passes| {
        for number in (0..crate::MANY).cycle().take(passes * crate::MANY) {
            let name = format!("zones/zone_{}/creature_{number}.txt", number / 250);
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
