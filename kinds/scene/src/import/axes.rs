//! Converts a file's units and axes to ours. It is applied to every vertex and matrix, and not
//! once at the root, so that a mesh or a node is right when it is taken out alone.

use glam::{Mat3, Mat4, Vec3};

#[derive(Clone, Copy)]
pub(crate) struct Axes {
    /// A rotation or a mirror.
    pub(crate) basis: Mat3,
    pub(crate) metres: f32,
}

impl Axes {
    /// For vertices.
    pub(crate) fn matrix(self) -> Mat4 {
        Mat4::from_mat3(self.basis * self.metres)
    }

    /// The matrix that does to converted vertices what `matrix` does to the file's.
    pub(crate) fn convert(self, matrix: Mat4) -> Mat4 {
        let linear = self.basis * Mat3::from_mat4(matrix) * self.basis.transpose();
        let translation: Vec3 = self.basis * matrix.w_axis.truncate() * self.metres;
        Mat4 { w_axis: translation.extend(1.0), ..Mat4::from_mat3(linear) }
    }
}
