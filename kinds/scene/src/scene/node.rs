//! A scene's nodes, and what hangs on them besides meshes.

use std::sync::Arc;

use glam::{Mat4, Quat, Vec3};
pub use sutler_core::Projection;

/// Four columns, the last of which is the translation.
pub type Matrix = [[f32; 4]; 4];

/// One node in a scene's tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// Its name, which can be empty or another node's too.
    pub name: Arc<str>,
    /// None for a root.
    pub parent: Option<usize>,
    /// The nodes in it.
    pub children: Vec<usize>,
    /// Into its parent's space.
    pub matrix: Matrix,
    /// The same in the parts that clips replace, less any shear.
    pub transform: Transform,
    /// What it draws.
    pub mesh: Option<usize>,
    /// What moves its mesh's vertices, in place of its own matrix.
    pub skin: Option<usize>,
    /// A camera that looks down its -Z, with +Y up.
    pub camera: Option<usize>,
    /// A light that shines down its -Z.
    pub light: Option<usize>,
    /// Morph weights, in place of its mesh's.
    pub weights: Option<Arc<[f32]>>,
    /// A glTF node's `extras`, as JSON: Blender's custom properties.
    pub extras: Option<Arc<str>>,
    /// If false, it hides its mesh and its light, and those of all the nodes in it.
    /// [`Scene::visibility`](super::Scene::visibility) gives the outcome for each node.
    pub is_visible: bool,
}

/// Scales, then rotates, then translates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In metres.
    pub translation: [f32; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// Along each axis.
    pub scale: [f32; 3],
}

/// The joints that move a mesh. A vertex ends up at the weighted sum, over its
/// [joints](super::Geometry::joints), of the joint's world matrix × its inverse bind × the position.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Skin {
    /// Each joint's node.
    pub joints: Vec<usize>,
    /// From the mesh's space into each joint's.
    pub inverse_binds: Arc<[Matrix]>,
}

impl Skin {
    /// What each joint does to the vertices in a [pose](super::Scene::pose). They lead into the
    /// scene's space, so the matrix of a node with a skin is not used.
    pub fn matrices(&self, pose: &[Matrix]) -> impl Iterator<Item = Matrix> {
        self.joints.iter().zip(self.inverse_binds.iter()).map(|(&joint, inverse_bind)| {
            (Mat4::from_cols_array_2d(&pose[joint]) * Mat4::from_cols_array_2d(inverse_bind))
                .to_cols_array_2d()
        })
    }

    /// Where its first joint has the mesh. For most skins that is no move but for rounding, which
    /// is left out so that their vertices can be shared.
    pub(crate) fn rest_matrix(&self, worlds: &[Matrix]) -> Option<Matrix> {
        let matrix = self.matrices(worlds).next()?;
        let is_unmoved = Mat4::from_cols_array_2d(&matrix).abs_diff_eq(Mat4::IDENTITY, 1e-5);
        Some(if is_unmoved { Transform::IDENTITY.matrix() } else { matrix })
    }
}

/// A view of the scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Camera {
    /// Its name.
    pub name: Arc<str>,
    /// How much it sees.
    pub projection: Projection,
    /// Its width ÷ its height, unless that is left to the window.
    pub aspect: Option<f32>,
    /// The nearest that it sees, in metres.
    pub near: f32,
    /// The farthest, if there is a limit.
    pub far: Option<f32>,
    /// Its custom properties, as JSON.
    pub extras: Option<Arc<str>>,
}

/// A source of light.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Light {
    /// Its name.
    pub name: Arc<str>,
    /// Where it shines.
    pub shape: LightShape,
    /// Linear RGB.
    pub color: [f32; 3],
    /// From glTF, lux if it is directional and candela if not. COLLADA has none, and gives 1.
    pub intensity: f32,
    /// How far it reaches, in metres, if there is a limit.
    pub range: Option<f32>,
    /// Its custom properties, as JSON.
    pub extras: Option<Arc<str>>,
}

/// Where a light shines.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum LightShape {
    /// From its node, all around.
    #[default]
    Point,
    /// One way, from far off.
    Directional,
    /// In a cone that fades between two angles from its axis.
    Spot {
        /// In radians.
        inner: f32,
        /// In radians.
        outer: f32,
    },
    /// Evenly, on everything.
    Ambient,
}

impl Default for Camera {
    fn default() -> Self {
        let projection = Projection::default();
        Self { name: Arc::default(), projection, aspect: None, near: 0.1, far: None, extras: None }
    }
}

impl Default for Light {
    fn default() -> Self {
        let shape = LightShape::default();
        Self {
            name: Arc::default(),
            shape,
            color: [1.0; 3],
            intensity: 1.0,
            range: None,
            extras: None,
        }
    }
}

impl Node {
    /// A root that shows nothing.
    pub fn new(name: &str, transform: Transform) -> Self {
        Self {
            name: name.into(),
            parent: None,
            children: Vec::new(),
            matrix: transform.matrix(),
            transform,
            mesh: None,
            skin: None,
            camera: None,
            light: None,
            weights: None,
            extras: None,
            is_visible: true,
        }
    }

    #[cfg(any(feature = "collada", feature = "directx", feature = "fbx", feature = "gltf"))]
    pub(crate) fn at(name: &str, matrix: Mat4) -> Self {
        Self { matrix: matrix.to_cols_array_2d(), ..Self::new(name, Transform::of(matrix)) }
    }
}

impl Transform {
    /// It changes nothing.
    pub const IDENTITY: Self =
        Self { translation: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] };

    /// The three parts as one.
    pub fn matrix(&self) -> Matrix {
        let rotation = Quat::from_array(self.rotation);
        Mat4::from_scale_rotation_translation(self.scale.into(), rotation, self.translation.into())
            .to_cols_array_2d()
    }

    /// Decomposes a matrix. Unlike glam, it gives a rotation even where a scale is zero.
    #[cfg(any(feature = "collada", feature = "directx", feature = "fbx", feature = "gltf"))]
    pub(crate) fn of(matrix: Mat4) -> Self {
        use glam::Mat3;

        let linear = Mat3::from_mat4(matrix);
        let mirror = if linear.determinant() < 0.0 { -1.0 } else { 1.0 };
        let [x, y, z] = [linear.x_axis * mirror, linear.y_axis, linear.z_axis];
        let right = x.try_normalize().or(y.cross(z).try_normalize()).unwrap_or(Vec3::X);
        let up = (y.reject_from_normalized(right).try_normalize())
            .or(z.cross(right).try_normalize())
            .or(Vec3::Z.cross(right).try_normalize())
            .unwrap_or(Vec3::Y);
        let rotation = Quat::from_mat3(&Mat3::from_cols(right, up, right.cross(up))).normalize();
        Self {
            translation: matrix.w_axis.truncate().into(),
            rotation: rotation.to_array(),
            scale: [x.length() * mirror, y.length(), z.length()],
        }
    }
}

/// The length of a matrix's longest axis.
pub(crate) fn largest_scale(matrix: &Matrix) -> f32 {
    matrix[..3].iter().map(|axis| glam::Vec3::from_slice(axis).length()).fold(0.0, f32::max)
}

/// Turns each node's matrix into its parent's space into one into the scene's.
pub(crate) fn to_world(nodes: &[Node], mut matrices: Vec<Matrix>) -> Vec<Matrix> {
    for (index, node) in nodes.iter().enumerate() {
        if let Some(parent) = node.parent {
            let [parent, own] = [parent, index].map(|at| Mat4::from_cols_array_2d(&matrices[at]));
            matrices[index] = (parent * own).to_cols_array_2d();
        }
    }
    matrices
}

/// Whether each node and all that it is in are visible.
pub(crate) fn visibility(nodes: &[Node]) -> Vec<bool> {
    let mut shows = Vec::with_capacity(nodes.len());
    for node in nodes {
        shows.push(node.is_visible && node.parent.is_none_or(|parent| shows[parent]));
    }
    shows
}

/// Whether its determinant is negative.
pub(crate) fn mirrors(matrix: &Matrix) -> bool {
    // The product of three very small scales is zero as an `f32`.
    let [x, y, z, _] = matrix.map(|[x, y, z, _]| Vec3::new(x, y, z).normalize_or_zero());
    x.cross(y).dot(z) < 0.0
}
