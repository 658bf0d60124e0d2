//! A geometry's vertices as a node's morph weights and skin have them.

use std::borrow::Cow;

use glam::{Mat3, Mat4, Vec3};

use crate::scene::{Geometry, Matrix, Node, Scene};

pub(super) struct Posed<'a> {
    pub(super) positions: Cow<'a, [[f32; 3]]>,
    pub(super) normals: Cow<'a, [[f32; 3]]>,
    /// How many times each vertex was changed.
    passes: usize,
}

impl<'a> Posed<'a> {
    /// Also gives the matrix that takes them into the scene's space, which is `world` with no skin.
    pub(super) fn new(
        scene: &Scene,
        worlds: &[Matrix],
        node: &Node,
        geometry: &'a Geometry,
        world: Matrix,
    ) -> (Self, Mat4) {
        let (positions, normals) = (&**geometry.positions(), &**geometry.normals());
        let mut posed = Self { positions: positions.into(), normals: normals.into(), passes: 0 };
        let weights = node.weights.as_ref().or(node.mesh.map(|mesh| &scene.meshes[mesh].weights));
        for (morph, &weight) in geometry.morphs().iter().zip(weights.map_or(&[][..], |own| own)) {
            if weight != 0.0 {
                add(posed.positions.to_mut(), &morph.positions, weight);
                add(posed.normals.to_mut(), &morph.normals, weight);
                posed.passes += 1;
            }
        }
        let Some(skin) = node.skin.filter(|_| !geometry.joints().is_empty()) else {
            return (posed, Mat4::from_cols_array_2d(&world));
        };
        let matrices = scene.skins[skin].matrices(worlds).map(|own| Mat4::from_cols_array_2d(&own));
        posed.skin(geometry, &Vec::from_iter(matrices));
        (posed, Mat4::IDENTITY)
    }

    /// In vertices. A copy counts for more, as it is kept until the picture is drawn.
    pub(super) fn cost(&self) -> usize {
        self.positions.len() * (1 + 8 * self.passes)
    }

    fn skin(&mut self, geometry: &Geometry, matrices: &[Mat4]) {
        let (positions, normals) = (self.positions.to_mut(), self.normals.to_mut());
        let influences = geometry.joints().iter().zip(geometry.weights().iter());
        for (vertex, (joints, weights)) in influences.enumerate() {
            let part =
                |(&joint, &weight): (&u16, &f32)| Some(*matrices.get(usize::from(joint))? * weight);
            let matrix: Mat4 = joints.iter().zip(weights).filter_map(part).sum();
            positions[vertex] = matrix.transform_point3(positions[vertex].into()).into();
            if let Some(normal) = normals.get_mut(vertex) {
                *normal = (Mat3::from_mat4(matrix) * Vec3::from(*normal)).into();
            }
        }
        self.passes += 1 + matrices.len() / positions.len().max(1);
    }
}

fn add(vectors: &mut [[f32; 3]], offsets: &[[f32; 3]], weight: f32) {
    for (vector, &offset) in vectors.iter_mut().zip(offsets) {
        *vector = (Vec3::from(*vector) + Vec3::from(offset) * weight).into();
    }
}
