//! Generates the normals that a mesh of triangles lacks.

use glam::Vec3A;
use sutler_core::{Pool, Result};

use super::raw::{NONE, RawGeometry, bits};

/// The cosine of just under 60°, so that a hexagon's edges are sharp however they were rounded.
const CREASE: f32 = 0.501;

/// The triangles that share a normal at one position.
struct Fan {
    first: Vec3A,
    /// Of their normals, each times the angle at its corner, so that it does not matter how a
    /// polygon was cut.
    sum: Vec3A,
    /// Another at the same position.
    next: u32,
}

pub(crate) fn complete(raw: &mut RawGeometry, pool: &Pool) -> Result<()> {
    if !raw.normals.is_empty() {
        fill_gaps(raw);
        return Ok(());
    }
    // The file's tangents would not be square to the new normals.
    raw.tangents.clear();
    match raw.smoothing_groups.take() {
        Some(groups) if groups.iter().all(|&group| group == 0) => flat(raw, pool),
        groups => smooth(raw, groups.as_deref(), pool),
    }
}

/// A triangle's unit normal, which is zero if it has no area, and the angle at each corner.
fn measure(positions: &[[f32; 3]], triangle: &[u32; 3]) -> (Vec3A, [f32; 3]) {
    let [a, b, c] = triangle.map(|vertex| Vec3A::from(positions[vertex as usize]));
    let [ab, bc, ca] = [b - a, c - b, a - c].map(Vec3A::normalize_or_zero);
    let angles = [(ab, ca), (bc, ab), (ca, bc)].map(|(out, back)| angle_between(out, -back));
    (ca.cross(ab).normalize_or_zero(), angles)
}

/// The angle between two vectors whose lengths are 1 or 0. Abramowitz and Stegun's 4.4.45 is within
/// 0.0001 of `acos`, takes a fraction of its time, and gives the same bits on every system.
#[inline]
fn angle_between(a: Vec3A, b: Vec3A) -> f32 {
    let cosine = a.dot(b);
    let x = cosine.abs().min(1.0);
    let acute =
        (1.0 - x).sqrt() * (1.570_728_8 + x * (-0.212_114_4 + x * (0.074_261 - x * 0.018_729_3)));
    if cosine < 0.0 { std::f32::consts::PI - acute } else { acute }
}

fn unit(sum: Vec3A) -> [f32; 3] {
    sum.normalize_or(Vec3A::Y).into()
}

#[inline]
fn face_normal([a, b, c]: [Vec3A; 3]) -> Vec3A {
    (b - a).cross(c - a).normalize_or(Vec3A::Y)
}

fn flat(raw: &mut RawGeometry, pool: &Pool) -> Result<()> {
    let corners = (0..raw.indices.len() as u32).collect();
    let origins = std::mem::replace(&mut raw.indices, corners);
    if origins.len() != raw.positions.len() || origins != raw.indices {
        raw.pick_vertices(&origins, pool)?;
    }
    let triangles = raw.positions.as_chunks::<3>().0.iter();
    let triangles = triangles.map(|&[a, b, c]| [Vec3A::from(a), b.into(), c.into()]);
    let normals = triangles.clone().map(|triangle| [face_normal(triangle).into(); 3]);
    raw.normals = normals.collect::<Vec<_>>().into_flattened();
    // Each morph turns the faces, and so needs flat normals of its own.
    for morph in &mut raw.morphs {
        let turn = |(triangle, offsets): ([Vec3A; 3], &[[f32; 3]; 3])| {
            let morphed = [0, 1, 2].map(|at| triangle[at] + Vec3A::from(offsets[at]));
            [(face_normal(morphed) - face_normal(triangle)).into(); 3]
        };
        let turns = triangles.clone().zip(morph.positions.as_chunks().0).map(turn);
        morph.normals = turns.collect::<Vec<_>>().into_flattened();
    }
    Ok(())
}

fn smooth(raw: &mut RawGeometry, groups: Option<&[u32]>, pool: &Pool) -> Result<()> {
    let welded = raw.weld(|vertex| bits(raw.positions[vertex]));
    let (mut fans, mut newest) = (Vec::<Fan>::new(), vec![NONE; welded.len()]);
    let mut by_group = foldhash::HashMap::default();
    let mut corner_fans = Vec::with_capacity(raw.indices.len());
    for (number, triangle) in raw.indices.as_chunks().0.iter().enumerate() {
        let (normal, angles) = measure(&raw.positions, triangle);
        for (&vertex, angle) in triangle.iter().zip(angles) {
            let (position, fresh) = (welded[vertex as usize] as usize, fans.len() as u32);
            let fan = match groups.map(|groups| groups[number]) {
                Some(0) => fresh,
                Some(group) => *by_group.entry((position, group)).or_insert(fresh),
                // Only a dozen or so directions can be 60° apart, so the list is short.
                None => {
                    let joins = |fan: &Fan| fan.first.dot(normal) > CREASE || normal == Vec3A::ZERO;
                    let mut fan = newest[position];
                    while fan != NONE && !joins(&fans[fan as usize]) {
                        fan = fans[fan as usize].next;
                    }
                    fan.min(fresh)
                }
            };
            if fan == fresh {
                let next = std::mem::replace(&mut newest[position], fresh);
                fans.push(Fan { first: normal, sum: Vec3A::ZERO, next });
            }
            fans[fan as usize].sum += normal * angle;
            corner_fans.push(fan);
        }
    }
    let sum = |fan: u32| fans.get(fan as usize).map_or(Vec3A::ZERO, |fan| fan.sum);
    raw.normals = raw.split(&corner_fans, pool)?.into_iter().map(|fan| unit(sum(fan))).collect();
    Ok(())
}

/// Replaces the normals that are zero.
fn fill_gaps(raw: &mut RawGeometry) {
    if !raw.normals.contains(&[0.0; 3]) {
        return;
    }
    let mut sums = vec![Vec3A::ZERO; raw.normals.len()];
    for triangle in raw.indices.as_chunks().0 {
        let (normal, angles) = measure(&raw.positions, triangle);
        for (&vertex, angle) in triangle.iter().zip(angles) {
            sums[vertex as usize] += normal * angle;
        }
    }
    for (normal, sum) in raw.normals.iter_mut().zip(sums).filter(|(own, _)| **own == [0.0; 3]) {
        *normal = unit(sum);
    }
}
