//! All of a mesh's triangles as one list for the simplifier. Where two primitives meet is then a
//! seam, whose sides lose the same vertices, and so no crack opens.

use optimesh::simplifier::{
    Attributes, SIMPLIFY_ERROR_ABSOLUTE, SIMPLIFY_LOCK_BORDER, SIMPLIFY_PERMISSIVE, SIMPLIFY_PRUNE,
    SIMPLIFY_REGULARIZE_LIGHT, SimplifyTarget, VertexData, simplify_with_attributes,
};
use sutler_core::{Pool, Result};

use super::part::{ATTRIBUTES, Part};
use super::{Level, borders};
use crate::scene::{Mesh, Primitive, Topology};

/// What the simplifier stops at, whichever comes first.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub(super) triangles: usize,
    /// Its estimate of the error, as a share of the mesh's diagonal.
    pub(super) limit: f32,
    /// Whether it may leave out small pieces that are joined to nothing.
    pub(super) prunes: bool,
}

pub(super) struct JoinedMesh<'a> {
    mesh: &'a Mesh,
    /// One for each primitive that is triangles.
    parts: Vec<Option<Part>>,
    indices: Vec<u32>,
    /// For each vertex, its primitive and its index there.
    origins: Vec<(usize, u32)>,
    positions: Vec<[f32; 3]>,
    attributes: Vec<[f32; ATTRIBUTES]>,
    flags: Vec<u8>,
}

impl<'a> JoinedMesh<'a> {
    /// None if it would take too long to simplify.
    pub(super) fn new(mesh: &'a Mesh) -> Option<Self> {
        let size = mesh.bounds().diagonal();
        let part = |Primitive { geometry, .. }: &Primitive| {
            (geometry.topology() == Topology::Triangles).then(|| Part::new(geometry, size))
        };
        let parts = Vec::from_iter(mesh.primitives.iter().map(part));
        let (mut indices, mut origins, mut positions, mut attributes, mut classes) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut first_class = 0;
        for (primitive, part) in parts.iter().enumerate() {
            let Some(part) = part else { continue };
            let firsts = part.weld();
            let mut added = vec![None; firsts.len()];
            for vertex in part.raw().indices.iter().map(|&index| firsts[index as usize] as usize) {
                indices.push(*added[vertex].get_or_insert_with(|| {
                    origins.push((primitive, vertex as u32));
                    positions.push(part.raw().positions[vertex]);
                    attributes.push(part.attributes(vertex));
                    classes.push(first_class + part.class(vertex));
                    origins.len() as u32 - 1
                }));
            }
            first_class += firsts.len() as u32;
        }
        let flags = borders::flags(&positions, &classes, &indices)?;
        Some(Self { mesh, parts, indices, origins, positions, attributes, flags })
    }

    /// A level with the simplifier's estimate of its error, unless it has more than `most` triangles.
    /// Lines and points stay as they are.
    pub(super) fn simplify(&self, goal: Goal, most: usize, pool: &Pool) -> Result<Option<Level>> {
        let (indices, error) = self.run(goal);
        if indices.is_empty() || indices.len() / 3 > most {
            return Ok(None);
        }
        let mut triangles = vec![Vec::new(); self.parts.len()];
        for triangle in indices.as_chunks::<3>().0 {
            let corners = triangle.map(|vertex| self.origins[vertex as usize]);
            let (primitive, _) = corners[0];
            if corners.iter().any(|&(other, _)| other != primitive) {
                return Ok(None);
            }
            triangles[primitive].push(corners.map(|(_, vertex)| vertex));
        }
        let mut geometries = Vec::new();
        for (index, triangles) in triangles.iter().enumerate() {
            geometries.push(match &self.parts[index] {
                None => Some(self.mesh.primitives[index].geometry.clone()),
                Some(_) if triangles.is_empty() => None,
                Some(part) => Some(part.level(triangles, pool)?),
            });
        }
        Ok(Some(Level { error, geometries }))
    }

    fn run(&self, goal: Goal) -> (Vec<u32>, f32) {
        let (positions, count) = (self.positions.as_flattened(), self.positions.len());
        let vertices = VertexData { positions, count, stride: size_of::<[f32; 3]>() };
        // The simplifier spends nothing on one whose weight is 0.
        let is_used = |at: usize| self.attributes.iter().any(|own| own[at] != 0.0);
        let weights: [f32; ATTRIBUTES] = std::array::from_fn(|at| is_used(at).into());
        let (data, stride) = (self.attributes.as_flattened(), size_of::<[f32; ATTRIBUTES]>());
        let attributes = Attributes { data, stride, weights: &weights, count: ATTRIBUTES };
        let deforms = |part: &Part| !part.raw().joints.is_empty() || !part.raw().morphs.is_empty();
        let mut options = SIMPLIFY_ERROR_ABSOLUTE | SIMPLIFY_LOCK_BORDER | SIMPLIFY_PERMISSIVE;
        if goal.prunes {
            options |= SIMPLIFY_PRUNE;
        }
        // Long thin triangles look right only at rest.
        if self.parts.iter().flatten().any(deforms) {
            options |= SIMPLIFY_REGULARIZE_LIGHT;
        }
        let target = SimplifyTarget {
            target_index_count: 3 * goal.triangles,
            target_error: goal.limit * self.mesh.bounds().diagonal(),
            options,
        };
        let (source, flags) = (&self.indices, Some(&*self.flags));
        let mut indices = vec![0; source.len()];
        let (len, error) =
            simplify_with_attributes(&mut indices, source, &vertices, &attributes, flags, &target);
        indices.truncate(len);
        (indices, error)
    }
}
