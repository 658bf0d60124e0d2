//! Finds how a project's files use each other without cooking them. The scans are kept in the
//! cache, so only the files that have changed are loaded.

use std::collections::{BTreeMap, HashSet};

use sutler::Result;

use crate::Project;
use crate::building::cache;
use crate::building::pipeline::{Pipeline, Record};
use crate::inventory::Item;

/// What was found of each file, by its key in the cache.
type Scans = BTreeMap<String, Record>;

/// Each file with each way in which it is used, as a build knows them by the time it cooks that file.
pub(super) fn find(
    project: &Project,
    items: &[Item],
    pipeline: &Pipeline,
) -> Result<Vec<(String, String)>> {
    if !items.iter().any(|item| item.depends_on_uses(&pipeline.settings)) {
        return Ok(Vec::new());
    }
    let (used, mut users): (Vec<_>, Vec<_>) =
        items.iter().partition(|item| item.hints.depends_on_uses.is_some());
    users.retain(|item| item.key.is_some());

    let root = project.root.as_os_str().as_encoded_bytes();
    let name = cache::key(&("scans", &pipeline.versions, root, pipeline.settings.profile()));
    let known: Scans = pipeline.cache.load(&name).unwrap_or_default();
    let scan = |item: &&Item| -> Result<_> {
        let (key, is_right) = (pipeline.key(item), |it: &Record| pipeline.has_same_inputs(it));
        if let Some(record) = known.get(&key).filter(|record| is_right(record)) {
            return Ok((key, record.clone(), false));
        }
        // A build's record of the file has its uses too.
        let built = pipeline.cache.load(&key).filter(is_right);
        Ok((key, built.map_or_else(|| pipeline.scan(item), Ok)?, true))
    };

    let (mut scans, mut uses, mut has_changes) = (Scans::new(), Vec::new(), false);
    for (item, scanned) in users.iter().zip(pipeline.workers.map(&users, scan)) {
        let (key, record, is_new) = scanned?;
        uses.extend(record.uses.iter().cloned());
        if !is_new || pipeline.is_unchanged(item.path().as_str(), &record) {
            scans.insert(key, record);
        }
        has_changes |= is_new;
    }
    if has_changes {
        pipeline.cache.store(&name, &scans)?;
    }
    // A build cooks the users first, before any use is known.
    let used: HashSet<_> = used.iter().map(|item| item.path().as_str()).collect();
    uses.retain(|(path, _)| used.contains(path.as_str()));
    Ok(uses)
}
