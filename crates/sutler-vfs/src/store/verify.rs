//! Checks every byte that a store's state uses, the spare copies included.

use super::format::Header;
use super::record::{Key, Kind};
use super::snapshot::Snapshot;
use crate::{Error, InFile, Report, Result};

pub(super) fn verify(known: &Snapshot) -> Result<Report> {
    let snapshot = known.reload_strictly()?;
    let report = check(&snapshot);
    if report.problems.is_empty() || known.reload_strictly()?.header == snapshot.header {
        return Ok(report);
    }
    // A writer has been at work, and a database then drops what was being checked.
    let _lock = known.chunks.backing.lock()?;
    Ok(check(&known.reload_strictly()?))
}

fn check(snapshot: &Snapshot) -> Report {
    let chunks = &snapshot.chunks;
    let mut report = Report::default();
    let mut records = Vec::new();
    for record in snapshot.records(Key::ALL) {
        match record {
            Ok(record) if record.kind == Kind::Folder => {}
            Ok(record) => records.push(record),
            Err(error) => report.problems.push(error),
        }
    }
    let is_index_whole = report.problems.is_empty();

    // In the order of the disk, and equal content once.
    records.sort_by_key(|record| (record.blob.location.address, record.blob.hash));
    for same in records.chunk_by(|a, b| a.kind == b.kind && a.blob == b.blob) {
        if same[0].kind == Kind::Deletion {
            report.deletions += same.len() as u64;
            continue;
        }
        let size = chunks.check_content(&same[0].blob).map(|()| same[0].blob.size);
        for file in same {
            report.count(size.clone().in_file(&file.path));
        }
    }

    if is_index_whole {
        let headers = chunks.storage.headers();
        let is_sound = headers
            .is_ok_and(|copies| copies.iter().all(|copy| Header::parse(copy).is_ok()))
            && index_has_both_copies(snapshot);
        let how = "one of the two copies of its index is broken, which harms no file yet";
        if !is_sound {
            report.problems.push(chunks.backing.damaged(how));
        }
        report.problems.extend(chunks.storage.audit(&records, &snapshot.root.configuration));
    }
    report.problems.sort_by_cached_key(Error::to_string);
    report
}

pub(super) fn index_has_both_copies(snapshot: &Snapshot) -> bool {
    let is_sound =
        |location| (0..2).all(|copy| snapshot.chunks.index_copy(&location, copy).is_ok());
    snapshot.index_locations().is_ok_and(|locations| locations.into_iter().all(is_sound))
}
