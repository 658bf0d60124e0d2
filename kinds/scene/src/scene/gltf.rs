//! glTF 2.0, as JSON or as GLB.

mod accessors;
mod buffers;
mod coverage;
mod extensions;
mod json;
mod materials;
mod meshes;
mod motion;
mod nodes;
mod repair;

use super::draft::Draft;
use super::remarks::Remarks;
use super::{invalid, text};
use accessors::Accessors;
use coverage::Parsed;
use sutler_core::{Context, Error, ErrorKind, LoadResult, Result};
use sutler_data::data;

pub(super) fn read(context: &mut Context<'_>, draft: &mut Draft<'_>) -> LoadResult<()> {
    let (text, binary) = buffers::split_glb(context.read()?, &mut draft.remarks)?;
    let text = text::decode(&text, context.body(), &mut draft.remarks)?;
    let parsed = parse(&text, &mut draft.remarks)?;
    let root = &parsed.root;
    check(&root.asset, &root.extensions_required)?;
    extensions::report_ignored(&parsed, &mut draft.remarks);
    let buffers = buffers::load(root, binary, context, &mut draft.remarks)?;
    let mut accessors = Accessors::new(root, &buffers);
    materials::read(root, &accessors, draft)?;
    meshes::read(root, &mut accessors, draft)?;
    let places = nodes::read(root, &accessors, draft)?;
    motion::read(root, &accessors, &places, draft)?;
    if !coverage::is_all_read(&parsed, &accessors, &draft.document) {
        draft.remarks.leave_out();
    }
    Ok(())
}

fn parse(text: &str, remarks: &mut Remarks) -> Result<Parsed> {
    let parsed = data::formats::json::<Parsed>(text);
    if parsed.is_ok() && !repair::may_be_needed(text) {
        return Ok(parsed?);
    }
    // A sound file is taken as it is written, which keeps its nodes' extras to the letter.
    let repaired =
        repair::repaired(text, remarks).filter(|(_, had_faults)| *had_faults || parsed.is_err());
    let fault = match (parsed, repaired.and_then(|(text, _)| serde_json::from_str(&text).ok())) {
        (_, Some(parsed)) | (Ok(parsed), None) => return Ok(parsed),
        (Err(fault), None) => fault,
    };
    // Another version, or an extension, can explain why the rest does not parse.
    if let Ok(header) = data::formats::json::<json::Header>(text) {
        check(&header.asset, &header.extensions_required)?;
    }
    Err(fault.into())
}

fn check(asset: &json::Asset, required: &[String]) -> Result<()> {
    let unsupported = |cause: String| Err(Error::new(ErrorKind::Unsupported, cause));
    let [version, least] =
        [&asset.version, &asset.min_version].map(|own| own.to_string().replace('"', ""));
    if asset.version.is_null() {
        return Err(invalid("it has no asset.version, so it is not glTF"));
    }
    if version.split('.').next() != Some("2") {
        return unsupported(format!("it is glTF {version}, and only 2 is read"));
    }
    let numbers: Vec<u32> =
        least.split('.').map_while(|number| number.trim().parse().ok()).collect();
    if numbers[..numbers.len().min(2)] > [2, 0][..] {
        return unsupported(format!("it needs a reader of glTF {least}, and only 2.0 is read"));
    }
    extensions::check_required(required)
}

/// What an index in the file refers to.
fn item<'a, T>(list: &'a [T], index: usize, noun: &str) -> Result<&'a T> {
    list.get(index)
        .ok_or_else(|| invalid(format!("it refers to {noun} {index}, and has only {}", list.len())))
}

/// An index that is in range, if there is one.
fn checked<T>(list: &[T], index: Option<usize>, noun: &str) -> Result<Option<usize>> {
    index.map(|index| item(list, index, noun).map(|_| index)).transpose()
}
