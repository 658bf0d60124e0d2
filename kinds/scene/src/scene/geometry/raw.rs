//! A mesh while it is being made.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use glam::{Mat3, Mat4, Vec3, Vec4};
use hashbrown::HashTable;
use sutler_core::{Error, Pool, Result};

use super::Topology;
use super::checks::{are_finite, are_in_range, are_unit, is_unit, is_usable_tangent};

pub(crate) const NONE: u32 = u32::MAX;

/// What a [`Geometry`](super::Geometry) is made from, which describes each array. All but the
/// indices and positions can be left empty.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RawGeometry {
    /// What the indices make.
    pub topology: Topology,
    /// The vertices, in the order to draw them.
    pub indices: Vec<u32>,
    /// In metres.
    pub positions: Vec<[f32; 3]>,
    /// If there are none, edges of 60° and more are sharp.
    pub normals: Vec<[f32; 3]>,
    /// With their signs.
    pub tangents: Vec<[f32; 4]>,
    /// Each set of texture coordinates.
    pub uvs: Vec<Vec<[f32; 2]>>,
    /// RGBA.
    pub colors: Vec<[f32; 4]>,
    /// Indices in a skin.
    pub joints: Vec<[u16; 4]>,
    /// For the joints.
    pub weights: Vec<[f32; 4]>,
    pub(crate) morphs: Vec<RawMorph>,
    /// Each triangle's group, for generating normals. Those of one group share them, and group 0 is
    /// flat, as all are if the list is empty. With `None`, it goes by the angles between them.
    pub(crate) smoothing_groups: Option<Vec<u32>>,
    /// Whether the file gives some vertex more joints than the four here.
    #[cfg(feature = "import")]
    pub(crate) has_more_joints: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RawMorph {
    pub(crate) name: Arc<str>,
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) normals: Vec<[f32; 3]>,
    pub(crate) tangents: Vec<[f32; 3]>,
}

impl RawGeometry {
    pub(crate) fn check(&self) -> Result<()> {
        let count = self.positions.len();
        if !are_in_range(&self.indices, count)
            && let Some(index) = self.indices.iter().max()
        {
            return Err(Error::invalid(format!(
                "a mesh uses vertex {index}, and has only {count}"
            )));
        }
        if let Some((len, _)) = self.arrays().find(|&(len, _)| len != 0 && len != count) {
            return Err(Error::invalid(format!(
                "a mesh has {count} positions, and {len} of something else"
            )));
        }
        if self.joints.len() != self.weights.len() {
            return Err(Error::invalid(
                "a mesh has joints without weights, or weights without joints",
            ));
        }
        if !are_finite(self.positions.as_flattened()) {
            return Err(Error::invalid("a mesh has a position that is not a finite number"));
        }
        Ok(())
    }

    /// Each array's length, and the size of its elements.
    fn arrays(&self) -> impl Iterator<Item = (usize, usize)> {
        let morphs =
            self.morphs.iter().flat_map(|own| [&own.positions, &own.normals, &own.tangents]);
        (morphs.chain([&self.positions, &self.normals]).map(|array| (array.len(), 12)))
            .chain([&self.tangents, &self.colors, &self.weights].map(|array| (array.len(), 16)))
            .chain(self.uvs.iter().map(|array| (array.len(), 8)))
            .chain([(self.joints.len(), 8)])
    }

    /// Repairs what exporters leave: a last triangle that is cut, "not a number" where a vertex has
    /// no value, and weights that do not sum to 1. Returns a warning if the file was wrong.
    pub(crate) fn sanitize(&mut self) -> Option<&'static str> {
        let mut warning = None;
        let corners = self.topology.corners();
        if !self.indices.len().is_multiple_of(corners) {
            warning =
                Some("has a mesh whose last triangle or line is cut short, which is left out");
            self.indices.truncate(self.indices.len() / corners * corners);
        }
        let mut are_numbers = true;
        let arrays = self.uvs.iter_mut().map(|uvs| uvs.as_flattened_mut());
        let arrays = arrays.chain([self.colors.as_flattened_mut()]);
        for number in arrays.filter(|numbers| !are_finite(numbers)).flatten() {
            if !number.is_finite() {
                (*number, are_numbers) = (0.0, false);
            }
        }
        if !are_unit(&self.normals) {
            for normal in self.normals.iter_mut().filter(|normal| !is_unit(normal)) {
                let vector = Vec3::from(*normal);
                are_numbers &= vector.is_finite();
                *normal = vector.normalize_or_zero().into();
            }
        }
        if !are_numbers {
            warning = Some(
                "has normals, colours or texture coordinates that are not numbers, which are replaced",
            );
        }
        self.normalize_weights();
        warning
    }

    /// Makes each vertex's weights sum to 1, and gives joint 0 to those that are zero.
    pub(crate) fn normalize_weights(&mut self) {
        for (joints, weights) in self.joints.iter_mut().zip(&mut self.weights) {
            let all = Vec4::from(*weights);
            let counts = all.cmpge(Vec4::splat(f32::MIN_POSITIVE)) & all.cmplt(Vec4::INFINITY);
            let (kept, bits) = (Vec4::select(counts, all, Vec4::ZERO), counts.bitmask() as u16);
            *joints = std::array::from_fn(|at| joints[at] * (bits >> at & 1));
            let sum = kept.x + kept.y + kept.z + kept.w;
            *weights = if sum > 0.0 { kept / sum } else { Vec4::X }.into();
        }
    }

    /// Gives each vertex whose tangent is not usable one that is square to its normal.
    pub(crate) fn fill_tangent_gaps(&mut self) {
        for (tangent, &normal) in self.tangents.iter_mut().zip(&self.normals) {
            if !is_usable_tangent(tangent) {
                let normal = Vec3::from(normal).normalize_or(Vec3::Y);
                *tangent = normal.any_orthonormal_vector().extend(1.0).into();
            }
        }
    }

    /// Moves the vertices. Triangles keep facing outwards, even in a mirror.
    pub(crate) fn transform(&mut self, matrix: Mat4) {
        if matrix == Mat4::IDENTITY {
            return;
        }
        let linear = Mat3::from_mat4(matrix);
        let sign = linear.determinant().signum();
        // The cofactors turn normals as the inverse transpose does, and exist for every matrix.
        let [x, y, z] = [linear.x_axis, linear.y_axis, linear.z_axis];
        let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * sign;
        for position in &mut self.positions {
            *position = matrix.transform_point3((*position).into()).into();
        }
        for normal in &mut self.normals {
            *normal = (cofactors * Vec3::from(*normal)).into();
        }
        for morph in &mut self.morphs {
            for offset in &mut morph.positions {
                *offset = (linear * Vec3::from(*offset)).into();
            }
            // These are added to unit vectors, so they shrink as those do when made unit again.
            for (offset, &normal) in morph.normals.iter_mut().zip(&self.normals) {
                *offset = (cofactors * Vec3::from(*offset) * inverse_length(normal.into())).into();
            }
            for (offset, tangent) in morph.tangents.iter_mut().zip(&self.tangents) {
                let scale = inverse_length(linear * Vec3::from_slice(tangent));
                *offset = (linear * Vec3::from(*offset) * scale).into();
            }
        }
        for tangent in &mut self.tangents {
            let turned = (linear * Vec3::from_slice(tangent)).normalize_or_zero();
            *tangent = turned.extend(tangent[3] * sign).into();
        }
        if sign < 0.0 && self.topology == Topology::Triangles {
            for triangle in self.indices.as_chunks_mut::<3>().0 {
                triangle.swap(1, 2);
            }
        }
    }

    /// Replaces the vertices with copies of those at `origins`, and leaves the indices.
    pub(crate) fn pick_vertices(&mut self, origins: &[u32], pool: &Pool) -> Result<()> {
        fn pick<T: Copy>(array: &mut Vec<T>, origins: &[u32]) {
            if !array.is_empty() {
                *array = origins.iter().map(|&origin| array[origin as usize]).collect();
            }
        }
        let each: usize = self.arrays().filter(|(len, _)| *len > 0).map(|(_, size)| size).sum();
        pool.check(each as u64 * origins.len() as u64)?;
        for morph in &mut self.morphs {
            pick(&mut morph.positions, origins);
            pick(&mut morph.normals, origins);
            pick(&mut morph.tangents, origins);
        }
        for uvs in &mut self.uvs {
            pick(uvs, origins);
        }
        pick(&mut self.positions, origins);
        pick(&mut self.normals, origins);
        pick(&mut self.tangents, origins);
        pick(&mut self.colors, origins);
        pick(&mut self.joints, origins);
        pick(&mut self.weights, origins);
        Ok(())
    }

    /// Gives each vertex one class, by copying those whose corners differ in theirs. Returns each
    /// vertex's class, which is [`NONE`] where no corner uses it.
    pub(crate) fn split(&mut self, corner_classes: &[u32], pool: &Pool) -> Result<Vec<u32>> {
        let count = self.positions.len() as u32;
        let mut classes = vec![NONE; count as usize];
        let (mut copies, mut origins) = (foldhash::HashMap::default(), Vec::new());
        for (index, &class) in self.indices.iter_mut().zip(corner_classes) {
            let vertex = *index;
            if classes[vertex as usize] == NONE {
                classes[vertex as usize] = class;
            } else if classes[vertex as usize] != class {
                *index = *copies.entry((vertex, class)).or_insert_with(|| {
                    origins.push(vertex);
                    classes.push(class);
                    classes.len() as u32 - 1
                });
            }
        }
        if !origins.is_empty() {
            self.pick_vertices(&(0..count).chain(origins).collect::<Vec<_>>(), pool)?;
        }
        Ok(classes)
    }

    /// For each vertex, the index of the first vertex that has an equal key.
    pub(crate) fn weld<K: Hash + Eq>(&self, key: impl Fn(usize) -> K) -> Vec<u32> {
        let hasher = foldhash::fast::RandomState::default();
        // A table of every vertex would miss the cache at each one. So two small sets of bits first
        // find the hashes that come up twice, and only those vertices go into it.
        let words = (self.positions.len() / 4).next_power_of_two();
        let hashes: Vec<_> =
            (0..self.positions.len()).map(|vertex| hasher.hash_one(key(vertex))).collect();
        let bit = |hash: u64| ((hash >> 24) as usize & (words - 1), 1u32 << (hash >> 19 & 31));
        let mut seen = vec![[0u32; 2]; words];
        for (word, bit) in hashes.iter().copied().map(bit) {
            let [once, twice] = &mut seen[word];
            *twice |= *once & bit;
            *once |= bit;
        }
        let mut firsts = HashTable::new();
        let first_equal = |vertex: usize| {
            let (word, bit) = bit(hashes[vertex]);
            if seen[word][1] & bit == 0 {
                return vertex as u32;
            }
            let is_equal = |&other: &u32| key(other as usize) == key(vertex);
            let entry = firsts.entry(hashes[vertex], is_equal, |&other| hashes[other as usize]);
            *entry.or_insert(vertex as u32).get()
        };
        (0..self.positions.len()).map(first_equal).collect()
    }
}

fn inverse_length(vector: Vec3) -> f32 {
    Some(vector.length_recip()).filter(|inverse| inverse.is_finite()).unwrap_or(0.0)
}

/// Bits that are equal for equal numbers, the two zeros included.
pub(crate) fn bits<const N: usize>(numbers: [f32; N]) -> [u32; N] {
    numbers.map(|number| (number + 0.0).to_bits())
}
