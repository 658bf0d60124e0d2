//! Skins, and the pose that their joints were bound in.

use glam::Mat4;
use sutler_core::{Error, Result};
use ufbx::SkinningMethod;

use super::frames::Frames;
use super::nodes::index_of;
use super::values::{inverse, mat4};
use crate::import::SceneBuilder;
use crate::import::influences::Influences;
use crate::import::report::Report;
use crate::scene::{Node, Skin, Transform};

/// A skin while its mesh is being read.
pub(super) struct Rig<'a> {
    /// Each joint, its index in the scene and its inverse bind.
    joints: Vec<(&'a ufbx::Node, usize, Mat4)>,
    /// By control point.
    pub(super) influences: Vec<Influences>,
}

/// The world matrices at which joints leave their meshes undeformed, by node.
#[derive(Default)]
pub(super) struct BindPose(foldhash::HashMap<usize, Mat4>);

/// The skin of a mesh, if it has one with any joint.
pub(super) fn deformer<'a>(
    mesh: &'a ufbx::Mesh,
    report: &mut Report,
) -> Option<&'a ufbx::SkinDeformer> {
    let mut skins = mesh.skin_deformers.iter().filter(|skin| !skin.clusters.is_empty());
    let skin = skins.next()?;
    if skins.next().is_some() {
        report.ignore("a second skin on a mesh");
    }
    let has_blend = skin.dq_weights.iter().any(|&weight| weight > 0.0);
    if has_blend || skin.skinning_method == SkinningMethod::DualQuaternion {
        report.ignore("dual-quaternion skinning");
    }
    Some(skin)
}

impl<'a> Rig<'a> {
    /// `owner` is the mesh's node, and `unbaked` takes the scene's vertices back to the file's.
    pub(super) fn new(
        skin: &'a ufbx::SkinDeformer,
        mesh: &ufbx::Mesh,
        owner: &'a ufbx::Node,
        unbaked: Mat4,
        frames: &Frames,
        builder: &mut SceneBuilder,
    ) -> Result<Self> {
        builder.spend(mesh.vertices.len(), size_of::<Influences>())?;
        let mut influences = vec![Influences::default(); mesh.vertices.len()];
        let mut joints = Vec::new();
        for cluster in &skin.clusters {
            let Some(bone) = &cluster.bone_node else { continue };
            let Some(index) = index_of(bone) else { continue };
            builder.spend(cluster.weights.len(), size_of::<f32>())?;
            let joint = Influences::joint(joints.len())?;
            for (&point, &weight) in cluster.vertices.iter().zip(cluster.weights.iter()) {
                if let Some(influences) = influences.get_mut(point as usize) {
                    influences.add(joint, weight as f32);
                }
            }
            let inverse_bind = frames.of(bone).matrix() * mat4(&cluster.geometry_to_bone) * unbaked;
            joints.push((&**bone, index, inverse_bind));
        }
        // What no joint moves stays with the mesh's own node.
        if Influences::fill_gaps(&mut influences, Influences::joint(joints.len())?) {
            let inverse_bind = frames.of_contents(owner) * unbaked;
            joints.extend(index_of(owner).map(|index| (owner, index, inverse_bind)));
        }
        Ok(Self { joints, influences })
    }

    /// Adds the skin to the scene, and its joints to `pose` unless another skin has placed them.
    pub(super) fn add(self, pose: &mut BindPose, builder: &mut SceneBuilder) -> Result<usize> {
        let nodes = &builder.document.scene.nodes;
        for &(bone, index, inverse_bind) in &self.joints {
            if !inverse_bind.is_finite() {
                let name = &bone.element.name;
                let cause = format!("the bind pose of node \"{name}\" is not all finite numbers");
                return Err(Error::invalid(cause));
            }
            // A helper holds only its parent's scale, so it is the parent that moves.
            let (index, inverse_bind) = match nodes[index].parent.filter(|_| bone.is_scale_helper) {
                Some(parent) => (parent, matrix_of(&nodes[index]) * inverse_bind),
                None => (index, inverse_bind),
            };
            if let Some(world) = inverse(inverse_bind) {
                pose.0.entry(index).or_insert(world);
            }
        }
        builder.add_skin(Skin {
            joints: self.joints.iter().map(|&(_, index, _)| index).collect(),
            inverse_binds: self.joints.iter().map(|(.., own)| own.to_cols_array_2d()).collect(),
        })
    }
}

impl BindPose {
    /// Moves the joints into this pose. Returns each that was elsewhere, with the transform it had.
    pub(super) fn apply(&self, nodes: &mut [Node]) -> Vec<(usize, Transform)> {
        let (mut worlds, mut moved) = (Vec::<Mat4>::new(), Vec::new());
        if self.0.is_empty() {
            return moved;
        }
        for (index, node) in nodes.iter_mut().enumerate() {
            let parent = node.parent.map_or(Mat4::IDENTITY, |parent| worlds[parent]);
            let bound = self.0.get(&index).and_then(|&world| Some(inverse(parent)? * world));
            let is_new = |own: &Mat4| own.is_finite() && !own.abs_diff_eq(matrix_of(node), 1e-5);
            if let Some(bound) = bound.filter(is_new) {
                moved.push((index, node.transform));
                (node.matrix, node.transform) = (bound.to_cols_array_2d(), Transform::of(bound));
            }
            worlds.push(parent * matrix_of(node));
        }
        moved
    }
}

fn matrix_of(node: &Node) -> Mat4 {
    Mat4::from_cols_array_2d(&node.matrix)
}
