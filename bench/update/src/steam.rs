//! What a store that patches by chunks sends after a week's edits.
//!
//! Valve says that SteamPipe cuts each file into chunks of about a megabyte, and looks for those of
//! the previous build. It does not say how far it looks, so both extremes are counted. Neither takes
//! off what Steam saves by compressing chunks, or by deltas between them.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use harness::figures;
use harness::race::Results;
use harness::report::{Targets, print_figures};

use crate::edits;
use crate::studio::Studio;

const CHUNK: usize = 1 << 20;
const LAYOUTS: [&str; 3] = ["", " --previous old.pak", " --previous old.pak --keep-removed"];
const COLUMNS: [&str; 5] = ["MB of pack", "MB changed", "MB allowed", "MB, fixed", "MB, moved"];

/// The bytes of the chunks that are not the old ones at the same offsets.
fn at_fixed_offsets(old: &[u8], new: &[u8]) -> usize {
    let mut old = old.chunks(CHUNK);
    new.chunks(CHUNK).filter(|chunk| old.next() != Some(chunk)).map(<[u8]>::len).sum()
}

/// The bytes that are in none of the old chunks, wherever those have moved to.
fn at_any_offset(old: &[u8], new: &[u8]) -> usize {
    let start = |bytes: &[u8]| bytes.first_chunk().copied().map_or(0, u64::from_le_bytes);
    // Most offsets are ruled out by one look in a small table.
    let slot = |start: u64| (start.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 46) as usize;
    let (mut chunks, mut may_start) = (HashMap::<_, Vec<_>>::new(), vec![false; 1 << 18]);
    for chunk in old.chunks(CHUNK) {
        chunks.entry(start(chunk)).or_default().push(chunk);
        may_start[slot(start(chunk))] = true;
    }
    let (mut rest, mut sent) = (new, 0);
    while !rest.is_empty() {
        let alike = may_start[slot(start(rest))].then(|| chunks.get(&start(rest))).flatten();
        let found = alike.into_iter().flatten().find(|chunk| rest.starts_with(chunk));
        sent += usize::from(found.is_none());
        rest = &rest[found.map_or(1, |chunk| chunk.len())..];
    }
    sent
}

pub fn compare(studio: &Studio, games: &[PathBuf], cooks: bool, targets: &mut Targets) {
    let (mut rows, mut shares) = (Vec::new(), Vec::new());
    let make = |version: &str, flags: &str| {
        let (command, cache) = if cooks { ("build", " --cache cache") } else { ("pack", "") };
        studio.remove(&format!("{version}.pak"));
        studio.sutler(&format!("{command} {version} -o {version}.pak{cache}{flags}"));
        fs::read(studio.folder.join(format!("{version}.pak"))).unwrap()
    };
    for game in games {
        for version in ["old", "new"] {
            studio.remove(version);
            edits::link(game, &studio.folder.join(version));
        }
        edits::edit_for_a_week(&studio.folder.join("new"));
        let (old, mut changed) = (make("old", ""), None);
        for flags in LAYOUTS {
            let new = make("new", flags);
            let changed =
                *changed.get_or_insert_with(|| studio.changed_bytes("old.pak", "new.pak"));
            let sent = [at_fixed_offsets(&old, &new), at_any_offset(&old, &new)];
            let (allowed, [fixed, moved]) = (3.0 * changed + 2e6, sent.map(|bytes| bytes as f64));
            let bytes = [new.len() as f64, changed, allowed, fixed, moved];
            let row = figures(std::array::from_fn::<_, 5, _>(|at| (COLUMNS[at], bytes[at] / 1e6)));
            rows.push((format!("{}{}", game.display(), flags.replace(" old.pak", "")), vec![row]));
            shares.push(fixed / allowed);
        }
        studio.sutler("verify new.pak");
    }
    print_figures("A week's edits, in chunks of 1 MiB", &Results(rows), &COLUMNS);
    for (at, flags) in LAYOUTS.iter().enumerate().skip(1) {
        let logs = shares.iter().skip(at).step_by(LAYOUTS.len()).map(|share| share.ln());
        let work = format!("Fixed chunks,{}: times what is allowed", flags.replace(" old.pak", ""));
        targets.at_most(&work, (logs.sum::<f64>() / games.len() as f64).exp(), 1.0);
    }
}
