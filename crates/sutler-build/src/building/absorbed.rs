//! Leaves out the files that were only read to make [self-contained](sutler::Cooking::set_self_contained)
//! forms, such as the buffers of a model.

use foldhash::HashMap;
use sutler::settings::BuildSettings;

use super::pipeline::{PackFile, Pipeline};

/// Takes those files out of `cooked`, and returns each with one that has absorbed it.
pub(super) fn remove(cooked: &mut Vec<PackFile>, pipeline: &Pipeline) -> Vec<(PackFile, String)> {
    let settings = &pipeline.settings;
    let mut absorbers = HashMap::<&str, Vec<&str>>::default();
    for file in cooked.iter() {
        for absorbed in &file.record.absorbed {
            absorbers.entry(absorbed).or_default().push(file.path.as_str());
        }
    }
    if absorbers.is_empty() {
        return Vec::new();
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
    let absorber = |file: &PackFile| {
        let by = absorbers.get(file.path.as_str())?;
        // A file of any other kind is an asset of its own.
        let is_kept = !pipeline.cooker().hints(file.kind).is_raw
            || settings.value(&file.path, BuildSettings::KEEP_SOURCE)
            || settings.value(&file.path, BuildSettings::USED);
        (!is_kept).then(|| by[0].to_owned())
    };
    let by: Vec<_> = cooked.iter().map(absorber).collect();
    let mut is_absorbed = by.iter().map(Option::is_some);
    let removed: Vec<_> = cooked.extract_if(.., |_| is_absorbed.next() == Some(true)).collect();
    removed.into_iter().zip(by.into_iter().flatten()).collect()
}
