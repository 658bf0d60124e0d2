//! Turns a mesh's polygons into indexed arrays.
//!
//! FBX gives each corner a control point, which has the position, and a value of each other
//! attribute. Exporters repeat equal values, so corners are welded by those and not by indices.

use glam::Vec3;
use sutler_core::Result;

use super::values::Vector;
use crate::import::SceneBuilder;
use crate::scene::{RawGeometry, Topology};

/// An index that is past the end of any list.
pub(super) const ABSENT: u32 = u32::MAX;
const MAX_UV_SETS: usize = 8;
/// A corner is compared with this many of its control point's latest vertices, so that the tip of a
/// cone does not take quadratic time.
const MAX_COMPARED: usize = 16;

/// One attribute of every corner. It is empty if the mesh lacks it.
struct Layer<'a, T> {
    indices: &'a [u32],
    values: &'a [T],
}

impl<'a, T: Vector> Layer<'a, T> {
    fn new(exists: bool, indices: &'a [u32], values: &'a [T]) -> Self {
        Self { indices: if exists { indices } else { &[] }, values }
    }

    fn value(&self, index: u32) -> T::Floats {
        self.values.get(index as usize).map(T::floats).unwrap_or_default()
    }

    #[inline]
    fn is_same(&self, a: u32, b: u32) -> bool {
        match (self.indices.get(a as usize), self.indices.get(b as usize)) {
            (Some(&a), Some(&b)) => a == b || self.value(a) == self.value(b),
            _ => true,
        }
    }

    fn gather(&self, corners: &[u32]) -> Vec<T::Floats> {
        if self.indices.is_empty() {
            return Vec::new();
        }
        let index = |corner: u32| self.indices.get(corner as usize).copied().unwrap_or(ABSENT);
        corners.iter().map(|&corner| self.value(index(corner))).collect()
    }
}

/// A mesh's polygons, from which each of its parts is taken in turn.
pub(super) struct Polygons<'a> {
    mesh: &'a ufbx::Mesh,
    normals: Layer<'a, ufbx::Vec3>,
    tangents: Layer<'a, ufbx::Vec3>,
    bitangents: Layer<'a, ufbx::Vec3>,
    uvs: Vec<Layer<'a, ufbx::Vec2>>,
    colors: Layer<'a, ufbx::Vec4>,
    is_from_maya: bool,
    /// Each control point's latest vertex in the part that is being welded.
    latest: Vec<u32>,
}

/// The distinct corners of some faces.
#[derive(Default)]
struct Welded {
    /// Each vertex's first corner.
    corners: Vec<u32>,
    /// Each vertex's control point.
    points: Vec<u32>,
    /// Each corner's vertex.
    indices: Vec<u32>,
    /// Each face's count of corners.
    rings: Vec<u32>,
}

/// The sets of texture coordinates that are read.
pub(super) fn uv_sets(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::UvSet> {
    mesh.uv_sets.iter().filter(|set| set.vertex_uv.exists).take(MAX_UV_SETS)
}

/// What a part has faces of. A face of two corners is a line, and one of one a point.
pub(super) fn topologies(part: &ufbx::MeshPart) -> impl Iterator<Item = Topology> {
    let counts = [
        (Topology::Triangles, part.num_triangles),
        (Topology::Lines, part.num_line_faces),
        (Topology::Points, part.num_point_faces),
    ];
    counts.into_iter().filter(|&(_, count)| count > 0).map(|(topology, _)| topology)
}

impl<'a> Polygons<'a> {
    pub(super) fn new(mesh: &'a ufbx::Mesh) -> Self {
        let vectors = |layer: &'a ufbx::VertexVec3, is_used: bool| {
            Layer::new(layer.exists && is_used, &layer.indices, &layer.values)
        };
        let has_tangents =
            mesh.vertex_normal.exists && mesh.vertex_tangent.exists && mesh.vertex_bitangent.exists;
        let (uvs, colors) = (uv_sets(mesh).map(|set| &set.vertex_uv), &mesh.vertex_color);
        Self {
            mesh,
            normals: vectors(&mesh.vertex_normal, true),
            tangents: vectors(&mesh.vertex_tangent, has_tangents),
            bitangents: vectors(&mesh.vertex_bitangent, has_tangents),
            uvs: uvs.map(|uvs| Layer::new(true, &uvs.indices, &uvs.values)).collect(),
            colors: Layer::new(colors.exists, &colors.indices, &colors.values),
            is_from_maya: mesh.element.scene.metadata.original_application.name.contains("Maya"),
            latest: vec![ABSENT; mesh.vertices.len()],
        }
    }

    /// A part's faces of one topology in the file's space, and each vertex's control point.
    pub(super) fn part(
        &mut self,
        part: &ufbx::MeshPart,
        topology: Topology,
        builder: &mut SceneBuilder,
    ) -> Result<(RawGeometry, Vec<u32>)> {
        let Welded { corners, points, mut indices, rings } = self.weld(part, topology);
        builder.pool.check(corners.len() as u64 * (80 + 8 * self.uvs.len() as u64))?;
        let control_points = &*self.mesh.vertices;
        let positions: Vec<_> =
            points.iter().map(|&point| control_points[point as usize].floats()).collect();
        if topology == Topology::Triangles {
            if self.is_from_maya {
                start_at_shorter_diagonals(&positions, &mut indices, &rings);
            }
            indices = builder.triangulator.triangulate(&positions, indices, &rings)?;
        }
        let from_top = |layer: &Layer<'_, ufbx::Vec2>| {
            layer.gather(&corners).into_iter().map(|[u, v]| [u, 1.0 - v]).collect()
        };
        let normals = self.normals.gather(&corners);
        let raw = RawGeometry {
            topology,
            indices,
            positions,
            tangents: self.signed_tangents(&corners, &normals),
            normals,
            uvs: self.uvs.iter().map(from_top).collect(),
            colors: self.colors.gather(&corners),
            ..RawGeometry::default()
        };
        Ok((raw, points))
    }

    fn signed_tangents(&self, corners: &[u32], normals: &[[f32; 3]]) -> Vec<[f32; 4]> {
        let pairs = self.tangents.gather(corners).into_iter().zip(self.bitangents.gather(corners));
        let signed = |((tangent, bitangent), &normal): (([f32; 3], [f32; 3]), &[f32; 3])| {
            let tangent = Vec3::from(tangent).normalize_or_zero();
            let is_mirrored = Vec3::from(normal).cross(tangent).dot(bitangent.into()) < 0.0;
            tangent.extend(if is_mirrored { -1.0 } else { 1.0 }).into()
        };
        pairs.zip(normals).map(signed).collect()
    }

    #[inline]
    fn is_same(&self, a: u32, b: u32) -> bool {
        self.normals.is_same(a, b)
            && self.uvs.iter().all(|uvs| uvs.is_same(a, b))
            && self.colors.is_same(a, b)
            && self.tangents.is_same(a, b)
            && self.bitangents.is_same(a, b)
    }

    fn weld(&mut self, part: &ufbx::MeshPart, topology: Topology) -> Welded {
        let (faces, points) = (&*self.mesh.faces, &*self.mesh.vertex_indices);
        let mut welded = Welded::default();
        welded.indices.reserve(part.num_triangles + 2 * part.num_faces);
        welded.rings.reserve(part.num_faces);
        // For each vertex, the one before it at the same control point.
        let mut earlier = Vec::<u32>::new();
        for face in part.face_indices.iter().filter_map(|&face| faces.get(face as usize)) {
            let (start, count) = (face.index_begin as usize, face.num_indices as usize);
            let own = points.get(start..).and_then(|rest| rest.get(..count)).unwrap_or_default();
            let is_whole = own.iter().all(|&point| (point as usize) < self.latest.len());
            if own.len().min(3) != topology.corners() || !is_whole {
                continue;
            }
            welded.rings.push(face.num_indices);
            for (corner, &point) in (face.index_begin..).zip(own) {
                let (mut vertex, mut compared) = (self.latest[point as usize], 1);
                while vertex != ABSENT && !self.is_same(welded.corners[vertex as usize], corner) {
                    vertex =
                        if compared < MAX_COMPARED { earlier[vertex as usize] } else { ABSENT };
                    compared += 1;
                }
                if vertex == ABSENT {
                    vertex = earlier.len() as u32;
                    earlier.push(std::mem::replace(&mut self.latest[point as usize], vertex));
                    welded.corners.push(corner);
                    welded.points.push(point);
                }
                welded.indices.push(vertex);
            }
        }
        for &point in &welded.points {
            self.latest[point as usize] = ABSENT;
        }
        welded
    }
}

/// A quad is cut from its first corner, as Blender and 3ds Max draw it. Maya draws it cut along its
/// shorter diagonal, which is another shape if it is not flat.
fn start_at_shorter_diagonals(positions: &[[f32; 3]], mut indices: &mut [u32], rings: &[u32]) {
    for &count in rings {
        let face;
        (face, indices) = indices.split_at_mut(count as usize);
        if let Ok(quad) = <&mut [u32; 4]>::try_from(face) {
            let [a, b, c, d] = quad.map(|vertex| Vec3::from(positions[vertex as usize]));
            if b.distance_squared(d) < a.distance_squared(c) {
                *quad = [quad[1], quad[2], quad[3], quad[0]];
            }
        }
    }
}
