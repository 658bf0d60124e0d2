//! Loading SuperTux with and without an inspector and its browser.
//!
//! These machines drift by a quarter within a minute, which would hide 3%. So one process takes
//! turns with two managers, and the browser is frozen while it is the turn of the one without.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use harness::{Figures, figures, milliseconds};
use sutler::Assets;

use crate::games::{VISIT, inspector};

const PAIRS: usize = 24;
/// A turn is longer than the page's usual pause, and shorter than its patience.
const PASSES: usize = 3;

fn turn(assets: &Assets) -> f64 {
    let started = Instant::now();
    for _ in 0..PASSES {
        let group = assets.group("{images,sounds}/**");
        group.wait().unwrap();
        assert!(group.progress().loaded > 2800);
        drop(group);
        assets.clean_up();
    }
    milliseconds(started) / PASSES as f64
}

/// With all its descendants.
fn family(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.flat_map(|it| fs::read_to_string(it.path().join("children"))).collect();
    lists
        .split_whitespace()
        .flat_map(|child| family(child.parse().unwrap()))
        .chain([process])
        .collect()
}

fn signal(processes: &[u32], signal: i32) {
    for &process in processes {
        // SAFETY: it touches no memory, and the processes are this one's descendants.
        unsafe { libc::kill(process as i32, signal) };
    }
}

fn processor_ms(processes: &[u32]) -> f64 {
    let lines =
        processes.iter().flat_map(|process| fs::read_to_string(format!("/proc/{process}/stat")));
    let ticks = |line: String| -> f64 {
        let fields = line.rsplit(") ").next().unwrap().split(' ');
        fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum()
    };
    lines.map(ticks).sum::<f64>() * 10.0
}

/// `page` is the one that a browser shows, or "none".
pub fn measure(folder: &Path, page: &str) -> Figures {
    let [alone, watched] = [(); 2].map(|()| Assets::open(folder).unwrap());
    let inspector = inspector(&watched);
    let browser = (page != "none").then(|| {
        let mut visit = Command::new("node");
        visit.args([VISIT, &format!("{}#{page}", inspector.url())]);
        let mut child = visit.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "ready");
        // Chromium is busy for a while after it starts, which is no cost of the page.
        std::thread::sleep(Duration::from_secs(5));
        (child, lines)
    });
    let processes = browser.as_ref().map(|(child, _)| family(child.id())).unwrap_or_default();
    assert!(browser.is_none() || processes.len() > 2);
    let pair = || {
        signal(&processes, libc::SIGSTOP);
        let without = turn(&alone);
        signal(&processes, libc::SIGCONT);
        [without, turn(&watched)]
    };
    pair();
    let before = processor_ms(&processes);
    let pairs: Vec<_> = (0..PAIRS).map(|_| pair()).collect();
    let of_browser = (processor_ms(&processes) - before) / (PAIRS * PASSES) as f64;
    if let Some((mut child, mut lines)) = browser {
        drop(child.stdin.take());
        assert_eq!(lines.next().unwrap(), "attached");
        child.wait().unwrap();
    }

    let mean = |of: &dyn Fn(&[f64; 2]) -> f64| pairs.iter().map(of).sum::<f64>() / PAIRS as f64;
    let slowing = |[without, with]: &[f64; 2]| (with / without).ln();
    let typical = mean(&slowing);
    let error = (mean(&|pair| (slowing(pair) - typical).powi(2)) / (PAIRS - 1) as f64).sqrt();
    figures([
        ("ms without", mean(&|pair| pair[0])),
        ("% slower", typical.exp_m1() * 100.0),
        ("standard error", error * 100.0),
        ("browser's ms", of_browser),
    ])
}
