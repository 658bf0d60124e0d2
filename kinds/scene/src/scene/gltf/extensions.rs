//! Which of glTF's extensions are read, and what becomes of a file that has another.

use std::collections::BTreeSet;

use super::super::remarks::Remarks;
use super::coverage::Parsed;
use sutler_core::{Error, ErrorKind, Result};

const READ: &[&str] = &[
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

/// How the names start, after their vendor's prefix, of those that leave every shape as it is:
/// they are about shading, lighting, images or metadata.
const LEAVE_SHAPES: [&str; 6] = ["materials_", "technique", "blend", "lights_", "texture_", "xmp"];

pub(super) fn is_read(name: &str) -> bool {
    READ.contains(&name)
}

/// Refuses a file whose meshes or nodes would be wrong without an extension that is not read.
pub(super) fn check_required(required: &[String]) -> Result<()> {
    let is_dispensable = |name: &str| {
        let subject = name.split_once('_').map_or(name, |(_, subject)| subject);
        is_read(name) || LEAVE_SHAPES.iter().any(|start| subject.starts_with(start))
    };
    let Some(name) = required.iter().find(|name| !is_dispensable(name)) else { return Ok(()) };
    let cause = format!("it requires the glTF extension {name}");
    Err(Error::new(ErrorKind::Unsupported, cause).with_remedy("export it again without that"))
}

/// Names each that the file lists or has anywhere, and that is not read.
pub(super) fn report_ignored(parsed: &Parsed, remarks: &mut Remarks) {
    let listed = parsed.root.extensions_used.iter().chain(&parsed.root.extensions_required);
    let unread = listed.filter(|name| !is_read(name));
    for name in unread.chain(&parsed.unread_extensions).collect::<BTreeSet<_>>() {
        remarks.ignore(format_args!("the glTF extension {name}"));
    }
}
