//! A quantized glTF mesh has whole numbers, which its node and its material scale back. In a scene
//! they do; a geometry that is taken out has neither, so the scaling goes into its vertices.

use glam::{Affine2, Vec2};

#[derive(Clone, Debug, Default)]
pub(crate) struct Quantization {
    /// Whether its positions are in metres only after its node's or its skin's matrix.
    pub(crate) has_positions: bool,
    /// Sets of texture coordinates, each with the columns of the transform that restores it.
    pub(crate) uvs: Vec<(usize, [f32; 6])>,
}

impl Quantization {
    pub(crate) fn restore_uvs(&self, sets: &mut [Vec<[f32; 2]>]) {
        for (set, columns) in &self.uvs {
            let transform = Affine2::from_cols_array(columns);
            for uv in sets.get_mut(*set).into_iter().flatten() {
                *uv = transform.transform_point2(Vec2::from(*uv)).into();
            }
        }
    }
}
