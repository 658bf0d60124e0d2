//! Turns ufbx's numbers, which have 64 bits, into ours.

use glam::{Mat4, Quat, Vec3};

/// One of ufbx's vectors.
pub(super) trait Vector {
    type Floats: Copy + Default + PartialEq;

    fn floats(&self) -> Self::Floats;
}

impl Vector for ufbx::Vec2 {
    type Floats = [f32; 2];

    fn floats(&self) -> [f32; 2] {
        [self.x as f32, self.y as f32]
    }
}

impl Vector for ufbx::Vec3 {
    type Floats = [f32; 3];

    fn floats(&self) -> [f32; 3] {
        [self.x as f32, self.y as f32, self.z as f32]
    }
}

impl Vector for ufbx::Vec4 {
    type Floats = [f32; 4];

    fn floats(&self) -> [f32; 4] {
        [self.x as f32, self.y as f32, self.z as f32, self.w as f32]
    }
}

pub(super) fn vec3(vector: ufbx::Vec3) -> Vec3 {
    vector.floats().into()
}

pub(super) fn quat(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> Quat {
    Quat::from_xyzw(x as f32, y as f32, z as f32, w as f32)
}

pub(super) fn mat4(m: &ufbx::Matrix) -> Mat4 {
    let columns = [
        [m.m00, m.m10, m.m20, 0.0],
        [m.m01, m.m11, m.m21, 0.0],
        [m.m02, m.m12, m.m22, 0.0],
        [m.m03, m.m13, m.m23, 1.0],
    ];
    Mat4::from_cols_array_2d(&columns.map(|column| column.map(|number| number as f32)))
}

/// None for a matrix that flattens what it moves.
pub(super) fn inverse(matrix: Mat4) -> Option<Mat4> {
    matrix.determinant().is_normal().then(|| matrix.inverse()).filter(Mat4::is_finite)
}

/// A property that is a vector, or zero.
pub(super) fn vector_property(element: &ufbx::Element, name: &str) -> Vec3 {
    let property = element.props.find_prop(name);
    property.map_or(Vec3::ZERO, |property| Vec3::from_slice(&property.value_vec4.floats()))
}
