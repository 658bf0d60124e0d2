//! Makes levels of detail by simplification, for the meshes that have none.
//!
//! The simplifier only estimates its error, so each level is measured against the full mesh. One
//! that strays or shrinks too much is tried again more gently, and is otherwise left out.

mod borders;
mod joined;
mod part;

use glam::Vec3;
use sutler_core::{CookContext, CookStep, LoadResult, Pool, Result};
use sutler_meshes::distance::{Surface, Triangle};

use crate::scene::{Alpha, Lod, Material, Mesh, Primitive, Scene};
use crate::settings::LodSettings;
use joined::{Goal, JoinedMesh};

const DEFAULT_RATIO: f32 = 0.25;
/// A level with fewer triangles costs about as much to draw as any coarser one.
const MIN_TRIANGLES: usize = 256;
/// The simplifier's limit for the first level, as a share of the mesh's diagonal. It doubles at
/// each further level.
const FIRST_LIMIT: f32 = 0.02;
/// No level is farther from the mesh than this share of its diagonal.
const MAX_ERROR: f32 = 0.08;
/// A level that keeps less of the mesh's area has lost leaves, bars or other thin parts.
const MIN_AREA: f32 = 0.8;
/// Each triangle is measured at ten points: its corners, the thirds of its sides and its centre.
const DIVISIONS: u8 = 3;

pub(super) struct Simplify;

impl CookStep for Simplify {
    type Asset = Scene;
    type Settings = LodSettings;

    const NAME: &'static str = "lods";
    const VERSION: u32 = 1;
    const ORDER: i32 = 110;

    fn applies(&self, settings: &LodSettings) -> bool {
        settings.lods.is_some_and(|count| count > 0)
    }

    fn run(
        &self,
        mut scene: Scene,
        settings: &LodSettings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Scene> {
        for mesh in scene.meshes.iter_mut().filter(|mesh| mesh.lods.is_empty()) {
            mesh.lods = levels(mesh, &scene.materials, settings, context.pool())?;
        }
        Ok(scene)
    }
}

fn levels(
    mesh: &Mesh,
    materials: &[Material],
    settings: &LodSettings,
    pool: &Pool,
) -> Result<Vec<Lod>> {
    let mut count = triangle_count(&mesh.primitives);
    if count < MIN_TRIANGLES || !mesh.bounds().diagonal().is_normal() {
        return Ok(Vec::new());
    }
    let surface = Surface::new(triangles(&mesh.primitives));
    let mut used = mesh.primitives.iter().flat_map(Primitive::materials);
    let source = Source {
        joined: JoinedMesh::new(mesh),
        area: area(surface.triangles()),
        surface,
        size: mesh.bounds().diagonal(),
        is_opaque: used.all(|material| materials[material].alpha == Alpha::Opaque),
    };
    let ratio = settings.lod_ratio.unwrap_or(DEFAULT_RATIO);
    let (mut lods, mut limit) = (Vec::<Lod>::new(), FIRST_LIMIT);
    while lods.len() < settings.lods.unwrap_or(0) as usize && count >= MIN_TRIANGLES {
        let share = |share: f32| (count as f32 * share) as usize;
        // A level is worth its download if it gets halfway to its goal.
        let (goal, most) = (share(ratio), share(ratio.midpoint(1.0)));
        if let Some(mut lod) = source.level(goal, most, limit, pool)? {
            lod.error = lod.error.max(lods.last().map_or(0.0, |last| last.error));
            count = triangle_count(&lod.primitives);
            lods.push(lod);
        } else if limit >= MAX_ERROR {
            break;
        }
        limit = MAX_ERROR.min(2.0 * limit);
    }
    Ok(lods)
}

/// The full mesh, which every level is made from.
struct Source<'a> {
    joined: JoinedMesh<'a>,
    surface: Surface,
    area: f32,
    size: f32,
    is_opaque: bool,
}

impl Source<'_> {
    /// A level of about `triangles`, unless there is no good one of at most `most`.
    fn level(&self, triangles: usize, most: usize, limit: f32, pool: &Pool) -> Result<Option<Lod>> {
        // Small separate pieces may be left out, but not where they could be foliage.
        let mut goal = Goal { triangles, limit, prunes: self.is_opaque };
        for _ in 0..3 {
            let Some(mut lod) = self.joined.simplify(goal, most, pool)? else { break };
            if let Some(distance) = self.distance(&lod.primitives) {
                lod.error = lod.error.max(distance);
                return Ok(Some(lod));
            }
            goal = match goal.prunes {
                true => Goal { prunes: false, ..goal },
                false => Goal { limit: goal.limit.min(lod.error / self.size) / 2.0, ..goal },
            };
        }
        Ok(None)
    }

    /// How far a level is from the mesh, either way, unless it no longer looks like it.
    fn distance(&self, level: &[Primitive]) -> Option<f32> {
        let level = Surface::new(triangles(level));
        if area(level.triangles()) < MIN_AREA * self.area {
            return None;
        }
        let lost = level.farthest(self.surface.triangles(), DIVISIONS)?;
        let added = self.surface.farthest(level.triangles(), DIVISIONS)?;
        Some(lost.max(added)).filter(|&distance| distance <= MAX_ERROR * self.size)
    }
}

fn triangle_count(primitives: &[Primitive]) -> usize {
    primitives.iter().map(|primitive| primitive.geometry.triangle_count()).sum()
}

fn triangles(primitives: &[Primitive]) -> Vec<Triangle> {
    primitives.iter().flat_map(|primitive| primitive.geometry.triangle_corners()).collect()
}

/// Twice as long as the triangle's area.
fn face_normal(triangle: Triangle) -> Vec3 {
    let [a, b, c] = triangle.map(Vec3::from);
    (b - a).cross(c - a)
}

fn area(triangles: &[Triangle]) -> f32 {
    let doubled = triangles.iter().map(|&triangle| f64::from(face_normal(triangle).length()));
    (doubled.sum::<f64>() / 2.0) as f32
}
