//! Whether a scene holds all that was read from its glTF file.

use super::Reader;

pub(super) fn is_all_read(Reader { accessors, builder, .. }: &Reader<'_>) -> bool {
    let document = &builder.document;
    let scene = &document.scene;
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let children = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].parent.is_some());
    let roots = document.subscenes.iter().flat_map(|subscene| subscene.roots.iter().copied());
    let roots = roots.chain(builder.lod_nodes());
    (document.subscenes.is_empty() || are_all_used(scene.nodes.len(), children.chain(roots)))
        && are_all_used(scene.meshes.len(), scene.nodes.iter().filter_map(|node| node.mesh))
        && are_all_used(scene.materials.len(), primitives.flat_map(|part| part.materials()))
        && are_all_used(document.images.len(), document.maps.iter().map(|map| map.image))
        && accessors.is_all_read()
}

pub(super) fn are_all_used(count: usize, indices: impl Iterator<Item = usize>) -> bool {
    let mut is_used = vec![false; count];
    for index in indices.filter(|&index| index < count) {
        is_used[index] = true;
    }
    !is_used.contains(&false)
}
