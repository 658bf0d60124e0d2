//! How much each node moves with it, which says how precise its keys must be.

use glam::{Mat4, Vec3};

use crate::scene::node::largest_scale as scale;
use crate::scene::{Bounds, Property, Scene};

/// The size of a node that moves nothing of any size, in metres.
const DEFAULT_SIZE: f32 = 1.0;
/// A game may attach something to any node, which is taken to reach this share of the node's size.
const MARGIN: f32 = 0.1;

/// Each node's extent.
pub(super) struct Extents(pub(super) Vec<Extent>);

/// Its lengths are in the scene's metres, at rest.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Around the vertices that follow the node itself, and its margin, in the node's space.
    pub(super) bounds: Bounds,
    /// The diagonal of its skeleton, or else of all that is in it.
    pub(super) size: f32,
    /// How far the farthest thing in it is.
    reach: f32,
    /// The length of a unit of its parent's space, and of its own scale.
    parent_scale: f32,
    own_scale: f32,
    /// The slightest turn of a camera shows, however small the camera is.
    moves_camera: bool,
}

impl Extent {
    /// The change of a property that moves nothing by much more than `share` of the node's size.
    pub(super) fn tolerance(&self, property: Property, share: f32) -> f32 {
        let distance = if self.moves_camera { 0.0 } else { share * self.size };
        let tolerance = match property {
            Property::Translation => distance / self.parent_scale,
            // A quaternion changes by half of the angle.
            Property::Rotation => distance / self.reach / 2.0,
            _ => distance / self.reach * self.own_scale,
        };
        if tolerance.is_finite() { tolerance } else { 0.0 }
    }
}

impl Extents {
    pub(super) fn of(scene: &Scene) -> Self {
        let (nodes, worlds) = (&scene.nodes, scene.world_matrices());
        let vertices = vertex_bounds(scene);
        let own = Vec::from_iter(vertices.iter().map(|own| own.unwrap_or_default()));
        let placed =
            Vec::from_iter(own.iter().zip(&worlds).map(|(own, world)| own.transformed(world)));
        let mut whole = placed.clone();
        let mut has_vertices = Vec::from_iter(vertices.iter().map(Option::is_some));
        let mut moves_camera = Vec::from_iter(nodes.iter().map(|node| node.camera.is_some()));
        for (index, node) in nodes.iter().enumerate().rev() {
            let Some(parent) = node.parent else { continue };
            whole[parent] = whole[parent].union(whole[index]);
            has_vertices[parent] |= has_vertices[index];
            moves_camera[parent] |= moves_camera[index];
        }
        let skeleton_sizes = skeleton_sizes(scene, &placed);
        let mut extents = Vec::<Extent>::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            // A skeleton may have no skin, or have tips that are not in its skin.
            let is_bone = |&node: &usize| !has_vertices[node] || skeleton_sizes[node].is_some();
            let above = node.parent.filter(|parent| is_bone(parent) && !has_vertices[index]);
            let size = skeleton_sizes[index].or(above.map(|parent| extents[parent].size));
            let size = Some(size.unwrap_or(whole[index].diagonal())).filter(|own| own.is_normal());
            let size = size.unwrap_or(DEFAULT_SIZE);
            let origin = Vec3::from_slice(&worlds[index][3]);
            let Bounds { min, max } = whole[index];
            let farthest = (origin - Vec3::from(min)).abs().max((origin - Vec3::from(max)).abs());
            let margin = Some(MARGIN * size / scale(&worlds[index])).filter(|own| own.is_finite());
            let margin = margin.unwrap_or(0.0) / 3f32.sqrt();
            extents.push(Extent {
                bounds: own[index].union(Bounds { min: [-margin; 3], max: [margin; 3] }),
                size,
                reach: farthest.length().max(MARGIN * size),
                parent_scale: node.parent.map_or(1.0, |parent| scale(&worlds[parent])),
                own_scale: scale(&node.matrix),
                moves_camera: moves_camera[index],
            });
        }
        Self(extents)
    }
}

/// For each node, the box in its space around its mesh, and the vertices that it is a joint of.
fn vertex_bounds(scene: &Scene) -> Vec<Option<Bounds>> {
    let mut all = vec![None::<Bounds>; scene.nodes.len()];
    let mut add = |node: usize, bounds: Bounds| {
        all[node] = Some(all[node].map_or(bounds, |earlier| earlier.union(bounds)));
    };
    let mut skinned = foldhash::HashSet::default();
    for (index, node) in scene.nodes.iter().enumerate() {
        let Some(mesh) = node.mesh else { continue };
        let geometries = scene.meshes[mesh].primitives.iter().map(|own| &own.geometry);
        let Some(skin) = node.skin else {
            geometries.for_each(|geometry| add(index, geometry.bounds()));
            continue;
        };
        for geometry in geometries.filter(|own| skinned.insert((own.address(), skin))) {
            let skin = &scene.skins[skin];
            let influences = geometry.joints().iter().zip(geometry.weights().iter());
            for (&position, (joints, weights)) in geometry.positions().iter().zip(influences) {
                let used = joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
                for joint in used.map(|(&joint, _)| usize::from(joint)) {
                    let Some(bind) = skin.inverse_binds.get(joint) else { continue };
                    let point = Mat4::from_cols_array_2d(bind).transform_point3(position.into());
                    add(skin.joints[joint], Bounds { min: point.into(), max: point.into() });
                }
            }
        }
    }
    all
}

/// For each joint, the size of the largest skin that it is in.
fn skeleton_sizes(scene: &Scene, placed: &[Bounds]) -> Vec<Option<f32>> {
    let mut sizes = vec![None::<f32>; scene.nodes.len()];
    for skin in &scene.skins {
        let bounds = skin.joints.iter().map(|&joint| placed[joint]).reduce(Bounds::union);
        let size = bounds.unwrap_or_default().diagonal();
        for &joint in &skin.joints {
            sizes[joint] = Some(sizes[joint].unwrap_or(0.0).max(size));
        }
    }
    sizes
}
