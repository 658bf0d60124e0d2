//! One primitive while its mesh is simplified. A level's vertices are copies of the primitive's own,
//! so their texture coordinates, joints, weights and morphs stay exact.

use glam::{Vec2, Vec3, Vec4};
use sutler_core::{Pool, Result};

use super::face_normal;
use crate::scene::geometry::raw::bits;
use crate::scene::{Geometry, RawGeometry};

/// A normal, texture coordinates, a colour, and signatures of the skinning and the morphs.
pub(super) const ATTRIBUTES: usize = 3 + 2 + 4 + 4 + 3;

// How much a change in each counts beside a change in position, in a mesh of size 1.
const NORMAL_WEIGHT: f32 = 0.5;
const UV_WEIGHT: f32 = 2.0;
const COLOR_WEIGHT: f32 = 1.0;
const SKIN_WEIGHT: f32 = 0.5;
const MORPH_WEIGHT: f32 = 10.0;
/// A palette's coordinates have next to no area, and so no scale to go by.
const MAX_UV_SCALE: f32 = 4.0;
/// How many vertices of one class a corner chooses among. Only the tip of a cone has more.
const MAX_CHOICES: usize = 64;

pub(super) struct Part {
    raw: RawGeometry,
    /// Whether it is shaded by its faces. Its normals are then made again for each level.
    is_flat: bool,
    /// The mesh's size, and what scales texture coordinates as that scales positions.
    size: f32,
    uv_scale: f32,
    /// For each vertex, the first that differs from it in no more than its normal and tangent.
    classes: Vec<u32>,
    /// For each vertex, the next of its class.
    next: Vec<Option<u32>>,
}

impl Part {
    pub(super) fn new(geometry: &Geometry, size: f32) -> Self {
        let raw = geometry.to_raw();
        let (is_flat, uv_scale) = (is_flat(&raw), uv_scale(&raw, size));
        let next = vec![None; raw.positions.len()];
        let mut part = Self { raw, is_flat, size, uv_scale, classes: Vec::new(), next };
        part.classes = part.raw.weld(|vertex| part.class_key(vertex));
        for (vertex, &first) in part.classes.iter().enumerate().rev() {
            if first as usize != vertex {
                part.next[vertex] = part.next[first as usize].replace(vertex as u32);
            }
        }
        part
    }

    pub(super) fn raw(&self) -> &RawGeometry {
        &self.raw
    }

    pub(super) fn class(&self, vertex: usize) -> u32 {
        self.classes[vertex]
    }

    /// For each vertex, the first that the simplifier need not tell from it.
    pub(super) fn weld(&self) -> Vec<u32> {
        self.raw.weld(|vertex| (self.classes[vertex], bits(self.normal(vertex).into())))
    }

    /// What the simplifier tries to keep besides the shape, already weighted.
    pub(super) fn attributes(&self, vertex: usize) -> [f32; ATTRIBUTES] {
        let raw = &self.raw;
        let uv = raw.uvs.first().and_then(|uvs| uvs.get(vertex)).copied().unwrap_or_default();
        let color = raw.colors.get(vertex).copied().unwrap_or_default();
        let mut all = [0.0; ATTRIBUTES];
        (self.normal(vertex) * NORMAL_WEIGHT).write_to_slice(&mut all);
        (Vec2::from(uv) * self.uv_scale * UV_WEIGHT).write_to_slice(&mut all[3..]);
        (Vec4::from(color) * COLOR_WEIGHT).write_to_slice(&mut all[5..]);
        (self.skin_signature(vertex) * SKIN_WEIGHT).write_to_slice(&mut all[9..]);
        (self.morph_signature(vertex) / self.size * MORPH_WEIGHT).write_to_slice(&mut all[13..]);
        // The simplifier squares them.
        all.map(|number| if number.abs() < 1e9 { number } else { 0.0 })
    }

    /// A geometry of these triangles, with only the vertices that they use.
    pub(super) fn level(&self, triangles: &[[u32; 3]], pool: &Pool) -> Result<Geometry> {
        let (mut origins, mut normals, mut indices) = (Vec::new(), Vec::new(), Vec::new());
        let mut added = foldhash::HashMap::default();
        for triangle in triangles {
            let face = face_normal(triangle.map(|vertex| self.raw.positions[vertex as usize]));
            let face = face.normalize_or_zero();
            for &corner in triangle {
                let origin = self.facing(corner, face);
                let own = self.raw.normals.get(origin as usize).map(|&normal| Vec3::from(normal));
                let turns =
                    |own: Vec3| self.is_flat && face != Vec3::ZERO && own.dot(face) < 0.9999;
                let normal = own.map(|own| if turns(own) { face } else { own }.to_array());
                indices.push(*added.entry((origin, normal.map(bits))).or_insert_with(|| {
                    origins.push(origin);
                    normals.extend(normal);
                    origins.len() as u32 - 1
                }));
            }
        }
        let mut raw = RawGeometry { indices, ..self.raw.clone() };
        raw.pick_vertices(&origins, pool)?;
        raw.normals = normals;
        if self.is_flat {
            for (tangent, &normal) in raw.tangents.iter_mut().zip(&raw.normals) {
                let square = Vec3::from_slice(tangent).reject_from_normalized(normal.into());
                square.normalize_or_zero().write_to_slice(tangent);
            }
            raw.fill_tangent_gaps();
        }
        Geometry::from_valid(raw, pool)
    }

    /// The vertex of a corner's class whose normal is nearest to its face's, which keeps each side of
    /// a hard edge shaded as it was.
    fn facing(&self, corner: u32, face: Vec3) -> u32 {
        let first = self.classes[corner as usize];
        let class = std::iter::successors(Some(first), |&vertex| self.next[vertex as usize]);
        let nearness = |vertex: u32| {
            self.raw.normals.get(vertex as usize).map_or(0.0, |&normal| face.dot(normal.into()))
        };
        let nearer = |best, other| if nearness(other) > nearness(best) { other } else { best };
        class.take(MAX_CHOICES).fold(corner, nearer)
    }

    fn normal(&self, vertex: usize) -> Vec3 {
        self.raw.normals.get(vertex).filter(|_| !self.is_flat).map_or(Vec3::ZERO, |&own| own.into())
    }

    fn class_key(&self, vertex: usize) -> impl std::hash::Hash + Eq + use<> {
        let raw = &self.raw;
        let uvs =
            Vec::from_iter(raw.uvs.iter().filter_map(|uvs| uvs.get(vertex)).map(|&uv| bits(uv)));
        let is_mirrored = raw.tangents.get(vertex).is_some_and(|tangent| tangent[3] < 0.0);
        let color = raw.colors.get(vertex).map(|&color| bits(color));
        let motion =
            (bits(self.skin_signature(vertex).into()), bits(self.morph_signature(vertex).into()));
        (bits(raw.positions[vertex]), uvs, is_mirrored, color, motion)
    }

    /// Joints' indices cannot be blended. So each joint has a direction, and those are.
    fn skin_signature(&self, vertex: usize) -> Vec4 {
        let joints = self.raw.joints.get(vertex).into_iter().flatten();
        let weights = self.raw.weights.get(vertex).into_iter().flatten();
        joints.zip(weights).map(|(&joint, &weight)| direction(joint.into()) * weight).sum()
    }

    /// The sum of the morphs' offsets, each scaled in its own way so that opposite ones do not cancel.
    fn morph_signature(&self, vertex: usize) -> Vec3 {
        let offset = |(index, morph): (usize, &crate::scene::geometry::RawMorph)| {
            let scales = direction(index).truncate();
            Some(Vec3::from(*morph.positions.get(vertex)?) * (scales + scales.signum() / 2.0))
        };
        self.raw.morphs.iter().enumerate().filter_map(offset).sum()
    }
}

/// A unit vector that is unlike those of nearby indices, by steps of irrational sizes.
fn direction(index: usize) -> Vec4 {
    const STEPS: Vec4 = Vec4::new(0.414_213_6, 0.732_050_8, 0.236_068, 0.645_751_3);
    ((STEPS * (index + 1) as f32).fract() - 0.5).normalize_or(Vec4::X)
}

fn corners<T: Copy>(raw: &RawGeometry, array: &[T]) -> impl Iterator<Item = [T; 3]> {
    let triangles = raw.indices.as_chunks::<3>().0.iter().filter(|_| !array.is_empty());
    triangles.map(|triangle| triangle.map(|vertex| array[vertex as usize]))
}

/// Whether nearly every triangle has one normal, which is about that of its face.
fn is_flat(raw: &RawGeometry) -> bool {
    let is_faceted = |&(positions, normals): &([[f32; 3]; 3], [[f32; 3]; 3])| {
        let [a, b, c] = normals.map(Vec3::from);
        a.dot(b).min(a.dot(c)) > 0.999_999 && a.dot(face_normal(positions).normalize_or(a)) > 0.9
    };
    let faceted = corners(raw, &raw.positions).zip(corners(raw, &raw.normals)).filter(is_faceted);
    faceted.count() * 100 >= raw.indices.len() / 3 * 95
}

fn uv_scale(raw: &RawGeometry, size: f32) -> f32 {
    let Some(uvs) = raw.uvs.first() else { return 0.0 };
    let doubled_area = |triangle| face_normal(triangle).length();
    let area: f32 = corners(raw, &raw.positions).map(doubled_area).sum();
    let uv_area: f32 =
        corners(raw, uvs).map(|own| doubled_area(own.map(|[u, v]| [u, v, 0.0]))).sum();
    ((area / uv_area).sqrt() / size).min(MAX_UV_SCALE)
}
