//! `MSFT_lod` on nodes, with the `MSFT_screencoverage` in their `extras`.

use serde_json::Value;
use sutler_core::{Error, Result};

use super::{Reader, item};

/// `indices` has the index in the scene of each of the file's nodes.
pub(super) fn read(reader: &mut Reader<'_>, indices: &[usize]) -> Result<()> {
    for (number, source) in reader.root.nodes.iter().enumerate() {
        let ids = &source.extensions.lod.ids;
        if ids.is_empty() {
            continue;
        }
        let mut levels = vec![indices[number]];
        for &id in ids {
            levels.push(*item(indices, id, "node")?);
        }
        if foldhash::HashSet::from_iter(&levels).len() < levels.len() {
            let cause = format!("node {number} has itself or one node twice as a level of detail");
            return Err(Error::invalid(cause));
        }
        let extras = source.extras.as_ref().and_then(|own| serde_json::from_str(own.get()).ok());
        let extras: Value = extras.unwrap_or_default();
        let coverages = extras["MSFT_screencoverage"].as_array().into_iter().flatten();
        let coverages = coverages.map(|coverage| coverage.as_f64().unwrap_or(0.0) as f32);
        reader.builder.add_lod_group(levels, coverages.collect());
    }
    Ok(())
}
