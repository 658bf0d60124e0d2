//! Leaves out the files that were only read to make [self-contained](sutler::Cooking::set_self_contained)
//! forms, such as the buffers of a model.

use std::collections::HashMap;

use sutler::settings::BuildSettings;
use sutler::vfs::Path;

use super::pipeline::{PackFile, Pipeline};

/// Takes those files out of `cooked`, and returns each with one that has absorbed it.
pub(super) fn remove(cooked: &mut Vec<PackFile>, pipeline: &Pipeline) -> Vec<(Path, String)> {
    let settings = &pipeline.settings;
    let mut absorbers = HashMap::<&str, Vec<&str>>::new();
    for file in cooked.iter() {
        for absorbed in &file.record.absorbed {
            absorbers.entry(absorbed).or_default().push(file.path.as_str());
        }
    }
    for PackFile { record, .. } in cooked.iter() {
        for other in record.references.iter().filter(|own| !record.absorbed.contains(*own)) {
            // What places a model has the model's files among its own, and does not read them.
            let is_through = |absorbers: &Vec<&str>| {
                !record.has_variants
                    && absorbers.iter().any(|own| record.references.iter().any(|it| it == own))
            };
            if !absorbers.get(&**other).is_some_and(is_through) {
                absorbers.remove(&**other);
            }
        }
    }
    let mut removed = Vec::new();
    for file in cooked.iter() {
        // A file of any other kind is an asset of its own.
        let is_kept = !pipeline.cooker().hints(file.kind).is_raw
            || settings.value(&file.path, BuildSettings::KEEP_SOURCE)
            || settings.value(&file.path, BuildSettings::USED);
        if let Some(by) = absorbers.get(file.path.as_str()).filter(|_| !is_kept) {
            removed.push((file.path.clone(), by[0].to_owned()));
        }
    }
    // Both lists are in the order of their paths.
    cooked.retain(|file| removed.binary_search_by(|(path, _)| path.cmp(&file.path)).is_err());
    removed
}
