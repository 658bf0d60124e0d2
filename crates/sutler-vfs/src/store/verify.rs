//! Checks every byte that a store's state uses, the spare copies included.

use super::format::{Header, Location};
use super::node::Node;
use super::record::{Key, Kind};
use super::snapshot::Snapshot;
use crate::{Error, Report, Result};

pub(super) fn verify(known: &Snapshot) -> Result<Report> {
    let snapshot = known.reload_strictly()?;
    let report = check(&snapshot);
    if report.problems.is_empty() || known.reload_strictly()?.header == snapshot.header {
        return Ok(report);
    }
    // A writer has been at work, and a database then drops what was being checked.
    let _lock = known.source.backing.lock()?;
    Ok(check(&known.reload_strictly()?))
}

fn check(snapshot: &Snapshot) -> Report {
    let source = &snapshot.source;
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
        let size = source.check_content(&same[0].blob).map(|()| same[0].blob.size);
        for file in same {
            report.count(size.clone().map_err(|error| error.in_file(&file.path)));
        }
    }

    if is_index_whole {
        let headers = source.storage.headers();
        let is_sound = headers
            .is_ok_and(|copies| copies.iter().all(|copy| Header::parse(copy).is_ok()))
            && index_has_both_copies(snapshot);
        let how = "one of the two copies of its index is broken, which harms no file yet";
        if !is_sound {
            report.problems.push(source.backing.damaged(how));
        }
        report.problems.extend(source.storage.audit(&records, &snapshot.root.configuration));
    }
    report.problems.sort_by_cached_key(Error::to_string);
    report
}

pub(super) fn index_has_both_copies(snapshot: &Snapshot) -> bool {
    has_both_copies(snapshot, &snapshot.header.root)
        && has_both_copies(snapshot, &snapshot.root.index)
        && children_have_both_copies(snapshot, &snapshot.top)
}

fn has_both_copies(snapshot: &Snapshot, location: &Location) -> bool {
    (0..2).all(|copy| snapshot.source.index_copy(location, copy).is_ok())
}

fn children_have_both_copies(snapshot: &Snapshot, node: &Node) -> bool {
    (0..node.len()).all(|at| {
        node.location(at).is_some_and(|location| has_both_copies(snapshot, &location))
            && (node.level == 1
                || snapshot
                    .child(node, at)
                    .is_ok_and(|child| children_have_both_copies(snapshot, &child)))
    })
}
