//! The errors of an artist's levels. All bases of a group get the same ones, so they switch together.

use glam::Vec3;
use sutler_core::Result;
use sutler_meshes::distance::{Surface, Triangle};

use super::{Member, placement};
use crate::import::SceneBuilder;
use crate::scene::Scene;

/// A share of the screen becomes an error of one pixel on a screen this high.
const SCREEN_HEIGHT: f32 = 1080.0;
/// How many of the first level's triangles are measured, which keeps a load from a folder quick.
const MAX_SAMPLES: usize = 2048;

/// The error of each level after the first, in their group's space.
pub(super) fn of_levels(
    builder: &mut SceneBuilder,
    levels: &[Vec<Member>],
    coverages: &[f32],
) -> Result<Vec<f32>> {
    let scene = &builder.document.scene;
    let counts = Vec::from_iter(levels.iter().map(|members| triangle_count(scene, members)));
    builder.spend(counts[1..].iter().sum::<usize>() + counts[0] / 8, size_of::<Triangle>())?;
    let scene = &builder.document.scene;
    let size = placement::bounds(scene, &levels[0]).diagonal();
    let samples = triangles(scene, &levels[0], counts[0].div_ceil(MAX_SAMPLES).max(1));
    let mut errors = Vec::<f32>::new();
    for (index, members) in levels[1..].iter().enumerate() {
        let stated =
            coverages.get(index).filter(|coverage| coverage.is_normal() && **coverage > 0.0);
        let error = stated.map(|coverage| size / (coverage.sqrt() * SCREEN_HEIGHT));
        let error = error.unwrap_or_else(|| {
            let level = Surface::new(triangles(scene, members, 1));
            let side = size / (counts[index + 1].max(1) as f32).sqrt();
            // A level of the same shape is cheaper in some other way, and must not show up close.
            level
                .farthest(&samples, 2)
                .unwrap_or(side)
                .max(size / SCREEN_HEIGHT * (index + 1) as f32)
        });
        errors.push(error.max(errors.last().copied().unwrap_or(0.0)));
    }
    Ok(errors)
}

fn triangle_count(scene: &Scene, members: &[Member]) -> usize {
    let primitives = members.iter().flat_map(|member| &scene.meshes[member.mesh].primitives);
    primitives.map(|primitive| primitive.geometry.triangle_count()).sum()
}

/// One in each `stride` of the members' triangles, in their group's space.
fn triangles(scene: &Scene, members: &[Member], stride: usize) -> Vec<Triangle> {
    let mut all = Vec::new();
    for member in members {
        let moved = |corner| member.matrix.transform_point3(Vec3::from(corner)).to_array();
        for primitive in &scene.meshes[member.mesh].primitives {
            let own = primitive.geometry.triangle_corners().step_by(stride);
            all.extend(own.map(|triangle| triangle.map(moved)));
        }
    }
    all
}
