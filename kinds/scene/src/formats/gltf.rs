//! glTF 2.0, as JSON or as GLB.

mod accessors;
mod animation;
mod buffers;
mod compression;
mod coverage;
mod elements;
mod extensions;
mod json;
mod lenient;
mod lods;
mod materials;
mod meshes;
mod nodes;
mod primitive;
mod views;

use sutler_core::{Context, Error, Result};

use crate::import::{SceneBuilder, text};
use accessors::Accessors;

/// The file, and the scene that it is read into.
struct Reader<'a> {
    root: &'a json::Root,
    accessors: Accessors<'a>,
    builder: &'a mut SceneBuilder,
}

pub(super) fn read(context: &mut Context<'_>, builder: &mut SceneBuilder) -> Result<()> {
    let (text, binary) = buffers::split_glb(context.read()?, &mut builder.report)?;
    let text = text::decode(&text, context.body(), &mut builder.report)?;
    let (root, findings) = lenient::parse::<json::Root>(&text)?;
    let root = &root;
    // Another version, or an extension, can explain why a value has the wrong type.
    check(&root.asset, &root.extensions_required)?;
    if let Some(error) = findings.first_error {
        return Err(error);
    }
    for (problem, keys) in &findings.repairs {
        builder.report.repair(format!("has {problem} for {}", keys.join(", ")));
    }
    extensions::report_ignored(root, &findings.unread_extensions, &mut builder.report);
    let buffers = buffers::load(root, binary, context, &mut builder.report)?;
    let accessors = Accessors::new(root, &buffers, &builder.pool);
    let mut reader = Reader { root, accessors, builder };
    compression::decode_views(&mut reader)?;
    materials::read(&mut reader)?;
    meshes::read(&mut reader)?;
    let node_indices = nodes::read(&mut reader)?;
    lods::read(&mut reader, &node_indices)?;
    animation::read(&mut reader, &node_indices)?;
    if findings.has_unread_keys || !coverage::is_all_read(&reader) {
        reader.builder.report.keep_source();
    }
    Ok(())
}

fn check(asset: &json::Asset, required: &[String]) -> Result<()> {
    let unsupported = |cause: String| Err(Error::unsupported(cause));
    let [version, min] =
        [&asset.version, &asset.min_version].map(|own| own.to_string().replace('"', ""));
    if asset.version.is_null() {
        return Err(Error::invalid("it has no asset.version, so it is not glTF"));
    }
    if version.split('.').next() != Some("2") {
        return unsupported(format!("it is glTF {version}, and only 2 is read"));
    }
    let numbers: Vec<u32> = min.split('.').map_while(|number| number.trim().parse().ok()).collect();
    if numbers[..numbers.len().min(2)] > [2, 0][..] {
        return unsupported(format!("it needs a reader of glTF {min}, and only 2.0 is read"));
    }
    extensions::check_required(required)
}

/// What an index in the file refers to.
fn item<'a, T>(list: &'a [T], index: usize, noun: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| {
        Error::invalid(format!("it refers to {noun} {index}, and has only {}", list.len()))
    })
}

/// An index that is in range, if there is one.
fn checked<T>(list: &[T], index: Option<usize>, noun: &str) -> Result<Option<usize>> {
    index.map(|index| item(list, index, noun).map(|_| index)).transpose()
}
