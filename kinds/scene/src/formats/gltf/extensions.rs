//! Which of glTF's extensions are read, and what becomes of a file that has another.

use std::collections::BTreeSet;

use sutler_core::{Error, Result};

use super::compression;
use super::json::Root;
use crate::import::report::Report;

const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_lod",
    "MSFT_texture_dds",
];

/// How the names start, after their vendor's prefix, of those that leave every shape as it is:
/// they are about shading, lighting, images or metadata.
const OPTIONAL_PREFIXES: [&str; 6] =
    ["materials_", "technique", "blend", "lights_", "texture_", "xmp"];

pub(super) fn is_read(name: &str) -> bool {
    READ.contains(&name)
        || compression::EXTENSIONS.iter().any(|&(extension, _, is_on)| is_on && extension == name)
}

/// Refuses a file whose meshes or nodes would be wrong without an extension that is not read.
pub(super) fn check_required(required: &[String]) -> Result<()> {
    let is_dispensable = |name: &str| {
        let subject = name.split_once('_').map_or(name, |(_, subject)| subject);
        is_read(name) || OPTIONAL_PREFIXES.iter().any(|start| subject.starts_with(start))
    };
    let Some(name) = required.iter().find(|name| !is_dispensable(name)) else { return Ok(()) };
    if let Some((_, feature, _)) = compression::EXTENSIONS.iter().find(|(own, ..)| own == name) {
        return Err(compression::missing_feature(feature));
    }
    let cause = format!("it requires the glTF extension {name}");
    Err(Error::unsupported(cause).with_remedy("export it again without that"))
}

/// Warns of each extension that is not read, whether the file lists it or it was `found` in use.
/// One that materials keep as JSON is left to the game, unless the file requires it.
pub(super) fn report_ignored(root: &Root, found: &BTreeSet<String>, report: &mut Report) {
    let untyped = root.materials.iter().flat_map(|material| &material.extensions.untyped);
    let kept: BTreeSet<_> = untyped.map(|(name, _)| name).collect();
    let used = root.extensions_used.iter().filter(|name| !kept.contains(name));
    let unread = used.chain(&root.extensions_required).filter(|name| !is_read(name));
    for name in unread.chain(found).collect::<BTreeSet<_>>() {
        report.ignore(format_args!("the glTF extension {name}"));
    }
}
