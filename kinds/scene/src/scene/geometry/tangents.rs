//! Generates tangents by MikkTSpace's rule, which normal maps are baked for: each triangle's
//! direction of growing u, laid flat at the vertex's normal and weighted by the corner's angle, with
//! mirrored triangles kept apart.
//!
//! MikkTSpace also keeps apart triangles that touch at a vertex and share no edge. Finding edges is
//! most of its time, and this does without.

use glam::{Vec2, Vec3A};

use super::normals::angle_between;
use super::raw::{NONE, RawGeometry, bits};
use sutler_core::{Pool, Result};

pub(super) fn complete(raw: &mut RawGeometry, pool: &Pool) -> Result<()> {
    let is_sound =
        |tangent: &[f32; 4]| (0.25..4.0).contains(&Vec3A::from_slice(tangent).length_squared());
    if !raw.tangents.is_empty() && raw.tangents.iter().all(is_sound) {
        return Ok(());
    }
    raw.tangents.clear();
    let uvs = raw.uvs.get(raw.normal_map_uvs).or(raw.uvs.first());
    let Some(uvs) = uvs.filter(|uvs| !uvs.is_empty()) else { return Ok(()) };
    let twins = raw.twins(|at| (bits(raw.positions[at]), bits(raw.normals[at]), bits(uvs[at])));
    // Two for each vertex: the second is for mirrored triangles.
    let mut sums = vec![[0f32; 3]; twins.len() * 2];
    let mut classes = Vec::with_capacity(raw.indices.len());
    for triangle in raw.indices.as_chunks::<3>().0 {
        let at = triangle.map(|vertex| Vec3A::from(raw.positions[vertex as usize]));
        // A normal map's green points up, and v grows down.
        let uv = triangle.map(|vertex| Vec2::from(uvs[vertex as usize]) * Vec2::new(1.0, -1.0));
        let (second, third) = (uv[1] - uv[0], uv[2] - uv[0]);
        let area = second.perp_dot(third);
        if !area.is_normal() {
            classes.extend([NONE; 3]);
            continue;
        }
        let along_u = ((at[1] - at[0]) * third.y - (at[2] - at[0]) * second.y) * area.signum();
        for (corner, &vertex) in triangle.iter().enumerate() {
            let normal = Vec3A::from(raw.normals[vertex as usize]);
            let flat = |vector: Vec3A| vector.reject_from_normalized(normal).normalize_or_zero();
            let [out, back] = [1, 2].map(|step| flat(at[(corner + step) % 3] - at[corner]));
            let class = twins[vertex as usize] * 2 + u32::from(area < 0.0);
            let sum = &mut sums[class as usize];
            *sum = (Vec3A::from(*sum) + flat(along_u) * angle_between(out, back)).into();
            classes.push(class);
        }
    }
    // A triangle with no area in the texture takes its neighbours' tangents.
    for (class, &vertex) in
        classes.iter_mut().zip(&raw.indices).filter(|(class, _)| **class == NONE)
    {
        let first = twins[vertex as usize] * 2;
        let has_none = |class: u32| sums[class as usize] == [0.0; 3];
        *class = first + u32::from(has_none(first) && !has_none(first + 1));
    }
    let classes = raw.split(&classes, pool)?;
    let tangent = |(class, &normal): (u32, &[f32; 3])| {
        let sum = sums.get(class as usize).and_then(|&sum| Vec3A::from(sum).try_normalize());
        let along_u = sum.unwrap_or_else(|| Vec3A::from(normal).any_orthonormal_vector());
        along_u.extend(if class % 2 == 0 { 1.0 } else { -1.0 }).into()
    };
    raw.tangents = classes.into_iter().zip(&raw.normals).map(tangent).collect();
    Ok(())
}
