//! glTF 2.0, as JSON or as GLB.

mod accessors;
mod buffers;
mod json;
mod materials;
mod meshes;
mod motion;
mod nodes;

use encoding_rs::UTF_8;

use super::draft::Draft;
use super::invalid;
use crate::kinds::{data, text};
use crate::{Context, Error, ErrorKind, LoadResult, Result};
use accessors::Accessors;

const EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

pub(super) fn read(context: &mut Context<'_>, draft: &mut Draft<'_>) -> LoadResult<()> {
    let (text, binary) = buffers::split_glb(context.read()?)?;
    let text = text::decode(&text, UTF_8, context.body())?;
    // Another version, or an extension, can explain why the rest does not parse.
    let parsed =
        data::formats::json(&text).or_else(|fault| json::with_whole_numbers(&text).ok_or(fault));
    let root: json::Root = parsed.map_err(|fault| {
        data::formats::json(&text)
            .ok()
            .and_then(|header| check(&header).err())
            .unwrap_or(fault.into())
    })?;
    check(&json::Header {
        asset: root.asset.clone(),
        extensions_required: root.extensions_required.clone(),
    })?;
    let buffers = buffers::load(&root, binary, context)?;
    let mut accessors = Accessors::new(&root, &buffers);
    materials::read(&root, &accessors, draft)?;
    meshes::read(&root, &mut accessors, draft)?;
    let places = nodes::read(&root, &accessors, draft)?;
    Ok(motion::read(&root, &accessors, &places, draft)?)
}

fn check(header: &json::Header) -> Result<()> {
    let unsupported = |cause: String| Error::new(ErrorKind::Unsupported, cause);
    let version = header.asset["version"].to_string().replace('"', "");
    if version == "null" {
        return Err(invalid("it has no asset.version, so it is not glTF"));
    }
    if version.split('.').next() != Some("2") {
        return Err(unsupported(format!("it is glTF {version}, and only 2 is read")));
    }
    match header.extensions_required.iter().find(|name| !EXTENSIONS.contains(&name.as_str())) {
        Some(name) => Err(unsupported(format!("it requires the glTF extension {name}"))
            .with_remedy("export it again without that")),
        None => Ok(()),
    }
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
