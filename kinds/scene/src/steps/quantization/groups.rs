//! Finds the meshes that must be rounded alike, and how much each is enlarged.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;

use crate::scene::{Bounds, Matrix, Property, Scene};

/// A mesh with its levels, and every mesh that shares a geometry with it.
pub(super) struct Group {
    pub(super) meshes: Vec<usize>,
    pub(super) bounds: Bounds,
    /// The most that a node or a skin enlarges any of them, at rest or in a clip.
    pub(super) scale: f32,
    /// The most that a map's transform enlarges their texture coordinates, and at least 1.
    pub(super) uv_scale: f32,
    /// What their file already stores as whole numbers.
    pub(super) has_quantized_positions: bool,
    pub(super) quantized_uvs: BTreeSet<usize>,
}

impl Group {
    /// The longest side of its bounds.
    pub(super) fn side(&self) -> f32 {
        (Vec3::from(self.bounds.max) - Vec3::from(self.bounds.min)).max_element()
    }
}

pub(super) fn of(scene: &Scene) -> Vec<Group> {
    let scales = mesh_scales(scene);
    let group = |meshes: Vec<usize>| {
        let primitives = || meshes.iter().flat_map(|&mesh| scene.meshes[mesh].all_primitives());
        let quantizations = || primitives().filter_map(|own| own.quantization.as_deref());
        let materials = primitives().flat_map(|own| own.materials());
        let scale = meshes.iter().map(|&mesh| scales[mesh]).fold(0.0, f32::max);
        Some(Group {
            bounds: primitives().map(|own| own.geometry.bounds()).reduce(Bounds::union)?,
            scale: if scale.is_normal() { scale } else { 1.0 },
            uv_scale: materials
                .filter_map(|own| scene.map_scales.get(own).copied())
                .fold(1.0, f32::max),
            has_quantized_positions: quantizations().any(|own| own.has_positions),
            quantized_uvs: quantizations().flat_map(|own| &own.uvs).map(|&(set, _)| set).collect(),
            meshes,
        })
    };
    connected_meshes(scene).filter_map(group).collect()
}

fn connected_meshes(scene: &Scene) -> impl Iterator<Item = Vec<usize>> {
    fn root(parents: &mut [usize], mut mesh: usize) -> usize {
        while parents[mesh] != mesh {
            parents[mesh] = parents[parents[mesh]];
            mesh = parents[mesh];
        }
        mesh
    }
    let (mut parents, mut users) =
        (Vec::from_iter(0..scene.meshes.len()), foldhash::HashMap::default());
    for (index, mesh) in scene.meshes.iter().enumerate() {
        for primitive in mesh.all_primitives() {
            let first = *users.entry(primitive.geometry.address()).or_insert(index);
            let own = root(&mut parents, index);
            parents[own] = root(&mut parents, first);
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for mesh in 0..parents.len() {
        groups.entry(root(&mut parents, mesh)).or_default().push(mesh);
    }
    groups.into_values()
}

/// The largest scale of each mesh, which is 0 for one that no node has.
fn mesh_scales(scene: &Scene) -> Vec<f32> {
    let mut of_nodes = Vec::from_iter(scene.nodes.iter().map(|node| longest_axis(&node.matrix)));
    let channels = scene.clips.iter().flat_map(|clip| &clip.channels);
    for channel in channels.filter(|channel| channel.property() == Property::Scale) {
        if let Some(scale) = of_nodes.get_mut(channel.node()) {
            *scale = channel.values().iter().fold(*scale, |largest, key| largest.max(key.abs()));
        }
    }
    for (index, node) in scene.nodes.iter().enumerate() {
        of_nodes[index] *= node.parent.map_or(1.0, |parent| of_nodes[parent]);
    }
    let of_skins = Vec::from_iter(scene.skins.iter().map(|skin| {
        let joints = skin.joints.iter().zip(skin.inverse_binds.iter());
        joints.map(|(&joint, bind)| of_nodes[joint] * longest_axis(bind)).fold(0.0, f32::max)
    }));
    let mut of_meshes = vec![0.0_f32; scene.meshes.len()];
    for (node, own) in scene.nodes.iter().zip(of_nodes) {
        if let Some(mesh) = node.mesh {
            of_meshes[mesh] = of_meshes[mesh].max(node.skin.map_or(own, |skin| of_skins[skin]));
        }
    }
    of_meshes
}

fn longest_axis(matrix: &Matrix) -> f32 {
    matrix[..3].iter().map(|axis| Vec3::from_slice(axis).length()).fold(0.0, f32::max)
}
