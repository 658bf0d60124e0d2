//! Converts units, axes and pivots. Each node has a frame: the fixed change from its own space in
//! the file to its own space in the scene.
//!
//! Any choice of frames draws the same picture, as a node's transform undoes its own frame and then
//! applies its parent's. They are chosen so that a mesh is upright and in metres with its pivot at
//! the origin, and so that a root is not turned or scaled only to convert what is in it.
//!
//! A clip is also played on a character from another file, so both must give a node the same frame.
//! It therefore depends only on the file's settings, the node and its root, and on no other object.

use glam::{Mat3, Mat4, Quat, Vec3};
use ufbx::{CoordinateAxis, Exporter};

use super::values::{mat4, quat, vec3, vector_property};
use crate::scene::Transform;

const Z_UP: Mat3 = Mat3::from_cols(Vec3::X, Vec3::NEG_Z, Vec3::Y);
/// An FBX camera looks down +X with +Y up, and ours down -Z.
pub(super) const CAMERA: Mat3 = Mat3::from_cols(Vec3::NEG_Z, Vec3::Y, Vec3::X);
/// An FBX light shines down -Y, and ours down -Z.
pub(super) const LIGHT: Mat3 = Mat3::from_cols(Vec3::X, Vec3::Z, Vec3::NEG_Y);

/// Moves the pivot to the origin, swaps axes and scales.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pivot: Vec3,
    /// It only swaps and negates axes, so a scale along them stays one.
    basis: Mat3,
    /// The basis, negated if it mirrors.
    rotation: Quat,
    pub(super) metres: f32,
}

/// The frames of a file's nodes. That of its root leads into the scene's space.
pub(super) struct Frames(Vec<Frame>);

/// Converts the parts of one node's transform.
pub(super) struct Conversion<'a> {
    parent: &'a Frame,
    own: &'a Frame,
}

impl Frame {
    fn new(pivot: Vec3, basis: Mat3, metres: f32) -> Self {
        let rotation = Quat::from_mat3(&(basis * basis.determinant()));
        // Of its two quaternions, the one that leaves a node that it cancels with a W of 1.
        let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
        Self { pivot, basis, rotation, metres }
    }

    pub(super) fn matrix(&self) -> Mat4 {
        Mat4::from_mat3(self.basis * self.metres) * Mat4::from_translation(-self.pivot)
    }

    /// The basis of a camera, a light or a bone in this frame, which mirrors if the file does.
    pub(super) fn aimed(&self, aim: Mat3) -> Mat3 {
        Mat3::from_diagonal(Vec3::new(self.basis.determinant(), 1.0, 1.0)) * aim
    }
}

impl Frames {
    /// The file's nodes must be a [checked](super::nodes::check_tree) tree.
    pub(super) fn new(file: &ufbx::Scene) -> Self {
        let metres = Some(file.settings.unit_meters as f32);
        let metres = metres.filter(|metres| metres.is_normal() && *metres > 0.0).unwrap_or(0.01);
        let world = Frame::new(Vec3::ZERO, basis_of(&file.settings.axes), metres);
        let mut frames = vec![world];
        // For each node, the frame that its root's meshes were made in.
        let mut locals = vec![world];
        for node in file.nodes.iter().skip(1) {
            let local = match &node.parent {
                Some(parent) if !parent.is_root => locals[parent.element.typed_id as usize],
                _ => local_frame(file, node, &world),
            };
            locals.push(local);
            let basis = match (&node.camera, &node.light) {
                (Some(_), _) => world.aimed(CAMERA),
                (_, Some(_)) => world.aimed(LIGHT),
                // Blender's bones have axes of their own, however their armature is turned.
                _ if node.bone.is_some() && is_from_blender(file) => world.aimed(Mat3::IDENTITY),
                _ => local.basis,
            };
            let pivot = vector_property(&node.element, "RotationPivot");
            frames.push(Frame::new(pivot, basis, local.metres));
        }
        Self(frames)
    }

    pub(super) fn world(&self) -> &Frame {
        &self.0[0]
    }

    pub(super) fn of(&self, node: &ufbx::Node) -> &Frame {
        &self.0[node.element.typed_id as usize]
    }

    /// From the space of a node's mesh, camera or light in the file to the node's in the scene.
    pub(super) fn of_contents(&self, node: &ufbx::Node) -> Mat4 {
        self.of(node).matrix() * mat4(&node.geometry_to_node)
    }

    pub(super) fn conversion(&self, node: &ufbx::Node) -> Conversion<'_> {
        let parent = node.parent.as_ref().map_or(self.world(), |parent| self.of(parent));
        Conversion { parent, own: self.of(node) }
    }
}

impl Conversion<'_> {
    pub(super) fn transform(&self, transform: &ufbx::Transform) -> Transform {
        let &ufbx::Transform { translation, rotation, scale } = transform;
        Transform {
            translation: self.translation(translation, || (rotation, scale)),
            rotation: self.rotation(rotation),
            scale: self.scale(scale),
        }
    }

    /// Where the pivot is. Only one that is off the origin needs the node's rotation and scale.
    pub(super) fn translation(
        &self,
        translation: ufbx::Vec3,
        rest: impl FnOnce() -> (ufbx::Quat, ufbx::Vec3),
    ) -> [f32; 3] {
        let mut pivot = vec3(translation);
        if self.own.pivot != Vec3::ZERO {
            let (rotation, scale) = rest();
            pivot += quat(rotation) * (vec3(scale) * self.own.pivot);
        }
        (self.parent.basis * (pivot - self.parent.pivot) * self.parent.metres).into()
    }

    pub(super) fn rotation(&self, rotation: ufbx::Quat) -> [f32; 4] {
        (self.parent.rotation * quat(rotation) * self.own.rotation.conjugate()).normalize().into()
    }

    pub(super) fn scale(&self, scale: ufbx::Vec3) -> [f32; 3] {
        (self.own.basis.abs() * vec3(scale) * self.parent.metres / self.own.metres).into()
    }
}

/// Takes a file's right, up and front to X, Y and Z. Axes that make no sense are taken to be ours.
fn basis_of(axes: &ufbx::CoordinateAxes) -> Mat3 {
    let [right, up, front] = [axes.right, axes.up, axes.front].map(|axis| match axis {
        CoordinateAxis::PositiveX => Vec3::X,
        CoordinateAxis::NegativeX => Vec3::NEG_X,
        CoordinateAxis::PositiveY => Vec3::Y,
        CoordinateAxis::NegativeY => Vec3::NEG_Y,
        CoordinateAxis::PositiveZ => Vec3::Z,
        CoordinateAxis::NegativeZ => Vec3::NEG_Z,
        CoordinateAxis::Unknown => Vec3::ZERO,
    });
    let basis = Mat3::from_cols(right, up, front).transpose();
    if basis.determinant() == 0.0 { Mat3::IDENTITY } else { basis }
}

/// The space that a root's meshes were made in. Blender and 3ds Max leave them as they are, with Z
/// up, and meet the axes and units that the file states by turning and scaling its roots.
fn local_frame(file: &ufbx::Scene, root: &ufbx::Node, world: &Frame) -> Frame {
    let (is_z_up, is_in_metres) = if is_from_blender(file) {
        // Its "Apply Transform" option converts the meshes, and the file does not say so.
        let ufbx::Transform { rotation, scale, .. } = root.local_transform;
        let is_up = |axis: Vec3| (world.basis * (quat(rotation) * axis)).y > 0.7;
        let is_scaled =
            world.metres < 1.0 && vec3(scale).abs().max_element() > world.metres.sqrt().recip();
        // Of a root that is tipped over, only the scale shows that the option was off.
        (is_up(Vec3::Z) || is_scaled && !is_up(Vec3::Y), is_scaled)
    } else {
        let is_turned = (vector_property(&root.element, "PreRotation").x + 90.0).abs() < 0.01;
        let was_z_up = file.settings.original_axis_up == CoordinateAxis::PositiveZ;
        (was_z_up && file.settings.axes.up == CoordinateAxis::PositiveY && is_turned, false)
    };
    let is_right_handed = world.basis.determinant() > 0.0;
    let basis = if is_z_up && is_right_handed { Z_UP } else { world.basis };
    let metres = if is_in_metres { 1.0 } else { world.metres };
    Frame::new(Vec3::ZERO, basis, root_metres(root, world).unwrap_or(metres))
}

/// The unit inside a root whose scale is a change between metres and centimetres.
fn root_metres(root: &ufbx::Node, world: &Frame) -> Option<f32> {
    let scale = vec3(root.local_transform.scale);
    let factor = [100.0, 0.01].into_iter().find(|&own| (scale / own).abs_diff_eq(Vec3::ONE, 1e-5));
    factor.map(|factor| world.metres * factor)
}

pub(super) fn is_from_blender(file: &ufbx::Scene) -> bool {
    matches!(file.metadata.exporter, Exporter::BlenderBinary | Exporter::BlenderAscii)
}
