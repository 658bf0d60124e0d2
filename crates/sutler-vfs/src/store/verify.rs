//! Checks every byte that a store's state uses, the spare copies included.

use super::format::{Header, Place};
use super::node::Node;
use super::record::{Key, Kind};
use super::snapshot::Snapshot;
use crate::{Error, Report, Result};

pub(super) fn verify(known: &Snapshot) -> Result<Report> {
    let snapshot = known.afresh()?;
    let report = check(&snapshot);
    if report.problems.is_empty() || known.afresh()?.header == snapshot.header {
        return Ok(report);
    }
    // A writer has been at work, and a database then drops what was being checked.
    let _lock = known.source.site.lock()?;
    Ok(check(&known.afresh()?))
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
    records.sort_by_key(|record| (record.blob.place.address, record.blob.hash));
    for same in records.chunk_by(|a, b| a.kind == b.kind && a.blob == b.blob) {
        if same[0].kind == Kind::Deletion {
            report.deletions += same.len() as u64;
            continue;
        }
        let size = source.check_content(&same[0].blob).map(|()| same[0].blob.size);
        same.iter()
            .for_each(|file| report.count(size.clone().map_err(|error| error.in_file(&file.path))));
    }

    if is_index_whole {
        let headers = source.medium.headers();
        let is_sound = headers
            .is_ok_and(|copies| copies.iter().all(|copy| Header::parse(copy).is_ok()))
            && index_has_both_copies(snapshot);
        let how = "one of the two copies of its index is broken, which harms no file yet";
        report.problems.extend((!is_sound).then(|| source.site.damaged(how)));
        report.problems.extend(source.medium.audit(&records, &snapshot.root.configuration));
    }
    report.problems.sort_by_cached_key(Error::to_string);
    report
}

pub(super) fn index_has_both_copies(snapshot: &Snapshot) -> bool {
    has_both_copies(snapshot, &snapshot.header.root)
        && has_both_copies(snapshot, &snapshot.root.index)
        && children_have_both_copies(snapshot, &snapshot.top)
}

fn has_both_copies(snapshot: &Snapshot, place: &Place) -> bool {
    (0..2).all(|copy| snapshot.source.index_copy(place, copy).is_ok())
}

fn children_have_both_copies(snapshot: &Snapshot, node: &Node) -> bool {
    (0..node.len()).all(|at| {
        node.place(at).is_some_and(|place| has_both_copies(snapshot, &place))
            && (node.level == 1
                || snapshot
                    .child(node, at)
                    .is_ok_and(|child| children_have_both_copies(snapshot, &child)))
    })
}
