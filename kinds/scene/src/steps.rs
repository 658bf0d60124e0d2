//! The build steps of scenes, and what a build must know about them.

mod foreign;
mod keys;
mod lods;
mod order;
mod quantization;
mod running;

use std::any::Any;

pub(crate) use running::store;
use sutler_core::vfs::File;
use sutler_core::{AnyKey, Registry};
use sutler_data::hints::{json_syntax, tree_memory, xml_syntax};
use sutler_image::{Filter, ImageRole, Wrap};

use crate::scene::textures::alpha_flag;
use crate::scene::{Map, Material, Role, Scene};

pub(crate) fn register(registry: &mut Registry) {
    registry.build_step(order::Weld).build_step(lods::Simplify).build_step(keys::ThinKeys);
    registry.build_step(quantization::Quantize).build_step(order::Order);
    for kind in ["geometry", "scene"] {
        // Text that is cooked must load, as its source does not ship.
        registry.hints(kind).syntax = Some(|file, may_cook| syntax(file).filter(|_| !may_cook));
    }
    let hints = registry.hints("scene");
    hints.companion_extensions = &["mtl"];
    hints.foreign_formats = foreign::FORMATS;
    hints.load_memory = Some(|file, size| syntax(file).and_then(|_| tree_memory(file, size)));
    hints.other_uses = Some(uses_of_maps);
    // The built-in formats only name their textures, which together may not fit in memory.
    hints.accepts_placeholders = Some(|file| {
        let name = file.folded();
        let is_ours = |end: &&str| name.strip_suffix(end).is_some_and(|stem| stem.ends_with('.'));
        crate::EXTENSIONS.iter().any(is_ours)
    });
}

fn syntax(file: &File) -> Option<AnyKey> {
    match &*file.path().extension()?.to_ascii_lowercase() {
        "dae" | "xml" => Some(xml_syntax(file)),
        "gltf" => Some(json_syntax(file)),
        _ => None,
    }
}

/// The key of each of a scene's maps, with flags for all that its material says of it.
///
/// The scene itself asks with as few flags as give the right pixels, so that it shares its textures.
/// Going by the materials keeps what is cached of the scene right when an image changes.
fn uses_of_maps(scene: &dyn Any) -> Vec<AnyKey> {
    let materials = scene.downcast_ref::<Scene>().into_iter().flat_map(|scene| &scene.materials);
    materials.flat_map(|material| material.maps.iter().map(|map| use_of(map, material))).collect()
}

fn use_of(map: &Map, material: &Material) -> AnyKey {
    let alpha = alpha_flag(map.role, material);
    let role = match map.role {
        Role::Color if matches!(alpha, Some(("Cutoff", _))) => ImageRole::Cutout,
        role => role.of_image(),
    };
    // Clamping brings in no pixel from the far side, and so suits a map that wraps only one way.
    let wrap = match map.sampling.wrap {
        [Wrap::Repeat, Wrap::Repeat] => "repeat",
        [Wrap::Mirror, Wrap::Mirror] => "mirror",
        _ => "clamp",
    };
    let mut key = map.texture.key().with_flag("Role", &role.to_string()).with_flag("Wrap", wrap);
    if let Some((name, value)) = alpha {
        key = key.with_flag(name, &value);
    }
    if map.sampling.filter == Some(Filter::Pixel) {
        key = key.with_flag("Filter", "pixel");
    }
    key.into()
}
