//! Leaves out the files that were only read to make [self-contained](sutler::Cooking::set_self_contained)
//! forms, such as the buffers of a model.

use std::collections::HashMap;

use sutler::Settings;
use sutler::settings::BuildSettings;
use sutler::vfs::Path;

use super::pipeline::PackFile;

/// Takes those files out of `cooked`, and returns each with one that has absorbed it.
pub(super) fn remove(cooked: &mut Vec<PackFile>, settings: &Settings) -> Vec<(Path, String)> {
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
        let is_kept = file.record.has_variants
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
