//! The facts that few scenes have, each of which is given only if it applies.

use std::collections::BTreeSet;

use sutler_core::Facts;

use crate::scene::{Material, Scene};

pub(super) fn describe(scene: &Scene, facts: &mut Facts) {
    let features: BTreeSet<_> = scene.materials.iter().flat_map(features).collect();
    let pointers = scene.clips.iter().flat_map(|clip| &clip.pointers);
    let pointers: BTreeSet<_> = pointers.map(|channel| channel.pointer()).collect();
    let lists = [
        ("material_features", Vec::from_iter(features)),
        ("variants", scene.variants.iter().map(|name| &**name).collect()),
        ("animated_pointers", Vec::from_iter(pointers)),
        ("extras_on", with_extras(scene)),
    ];
    for (name, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        facts.add(name, list);
    }
    let pose = scene.world_matrices();
    let drawing = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].mesh.is_some());
    let counts = [
        ("hidden_nodes", scene.visibility().into_iter().filter(|shows| !shows).count()),
        ("mirrored_nodes", drawing.filter(|&node| scene.is_mirrored(node, &pose)).count()),
    ];
    for (name, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
        facts.add(name, count);
    }
    if let Some(copyright) = &scene.file.copyright {
        facts.add("copyright", &**copyright);
    }
}

/// What a renderer needs for a material, beyond glTF's core.
fn features(own: &Material) -> impl Iterator<Item = &str> {
    let plain = Material::default();
    let is_specular = (own.specular_strength, own.specular_tint)
        != (plain.specular_strength, plain.specular_tint);
    let typed = [
        ("anisotropy", own.anisotropy.is_some()),
        ("clearcoat", own.clearcoat.is_some()),
        ("dispersion", own.dispersion != plain.dispersion),
        ("emissive_strength", own.emission.is_some()),
        ("ior", own.ior != plain.ior),
        ("iridescence", own.iridescence.is_some()),
        ("sheen", own.sheen.is_some()),
        ("specular", is_specular),
        ("specular_glossiness", own.glossiness.is_some()),
        ("transmission", own.transmission != plain.transmission),
        ("volume", own.volume.is_some()),
    ];
    let typed = typed.into_iter().filter_map(|(name, is_used)| is_used.then_some(name));
    typed.chain(own.extensions.iter().map(|extension| &*extension.name))
}

/// The sorts of item that have `extras`.
fn with_extras(scene: &Scene) -> Vec<&'static str> {
    let mut primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let sorts = [
        ("file", scene.file.extras.is_some() || scene.file.asset_extras.is_some()),
        ("scene", scene.extras.is_some()),
        ("nodes", scene.nodes.iter().any(|own| own.extras.is_some())),
        ("meshes", scene.meshes.iter().any(|own| own.extras.is_some())),
        ("primitives", primitives.any(|own| own.extras.is_some())),
        ("materials", scene.materials.iter().any(|own| own.extras.is_some())),
        ("cameras", scene.cameras.iter().any(|own| own.extras.is_some())),
        ("lights", scene.lights.iter().any(|own| own.extras.is_some())),
        ("clips", scene.clips.iter().any(|own| own.extras.is_some())),
    ];
    sorts.into_iter().filter_map(|(name, has)| has.then_some(name)).collect()
}
