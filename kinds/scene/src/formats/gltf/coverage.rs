//! Whether a scene holds all that was read from its glTF file.

use super::Reader;
use crate::scene::document::Subscene;

pub(super) fn is_all_read(Reader { root, accessors, builder }: &Reader<'_>) -> bool {
    let document = &builder.document;
    let scene = &document.scene;
    let is_only_names = |extras: &serde_json::Value| {
        let fields = extras.as_object();
        fields.map_or(extras.is_null(), |own| own.keys().all(|key| key == "targetNames"))
    };
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let maps = root.materials.iter().flat_map(|material| material.maps()).flat_map(|(_, map)| map);
    let is_in_the_scene = |subscene: &Subscene| {
        let children = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].parent.is_some());
        are_all_used(scene.nodes.len(), children.chain(subscene.roots.iter().copied()))
    };
    root.nodes.iter().all(|node| node.extras.is_none())
        && root.meshes.iter().all(|mesh| is_only_names(&mesh.extras))
        && root.scenes.len() <= 1
        && document.subscenes.iter().all(is_in_the_scene)
        && are_all_used(scene.meshes.len(), scene.nodes.iter().filter_map(|node| node.mesh))
        && are_all_used(scene.materials.len(), primitives.filter_map(|part| part.material))
        && are_all_used(root.textures.len(), maps.filter_map(|map| map.index))
        && are_all_used(document.images.len(), document.maps.iter().map(|map| map.image))
        && accessors.is_all_read()
}

fn are_all_used(count: usize, indices: impl Iterator<Item = usize>) -> bool {
    let mut is_used = vec![false; count];
    for index in indices.filter(|&index| index < count) {
        is_used[index] = true;
    }
    !is_used.contains(&false)
}
