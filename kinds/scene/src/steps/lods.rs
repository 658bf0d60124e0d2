//! Makes levels of detail by simplification, for the meshes that have none.
//!
//! The simplifier only estimates its error, so each level is measured against the full mesh. One
//! that strays or shrinks too much is tried again more gently, and is otherwise left out.

mod borders;
mod joined;
mod part;

use std::collections::hash_map::Entry;

use glam::Vec3;
use sutler_core::{CookContext, CookStep, LoadResult, Pool, Result};
use sutler_meshes::distance::{Surface, Triangle};

use crate::scene::{Alpha, Geometry, Lod, Mesh, Primitive, Scene};
use crate::settings::LodSettings;
use joined::{Goal, JoinedMesh};

const DEFAULT_RATIO: f32 = 0.25;
/// A level with fewer triangles costs about as much to draw as any coarser one.
const MIN_TRIANGLES: usize = 256;
/// The simplifier's limit at first, as a share of the mesh's diagonal. A first level that is any
/// coarser leaves the full mesh in use until it is very small.
const FIRST_LIMIT: f32 = 0.02;
/// No level is farther from the mesh than this share of its diagonal. Past it, figures lose limbs.
const MAX_ERROR: f32 = 0.04;
/// A level that keeps less of the mesh's area has lost leaves, bars or other thin parts.
const MIN_AREA: f32 = 0.8;
const MAX_TRIES: usize = 4;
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
        // Meshes that differ only in their materials share their levels too.
        let mut made = foldhash::HashMap::default();
        for mesh in scene.meshes.iter_mut().filter(|mesh| mesh.lods.is_empty()) {
            let is_opaque = (mesh.primitives.iter().flat_map(Primitive::materials))
                .all(|material| scene.materials[material].alpha == Alpha::Opaque);
            let geometries =
                Vec::from_iter(mesh.primitives.iter().map(|own| own.geometry.address()));
            let levels = match made.entry((geometries, is_opaque)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(levels(mesh, is_opaque, settings, context.pool())?)
                }
            };
            mesh.lods = levels.iter().map(|level| level.of(&mesh.primitives)).collect();
        }
        Ok(scene)
    }
}

/// A level of detail, less its materials.
struct Level {
    error: f32,
    /// What is left of each primitive.
    geometries: Vec<Option<Geometry>>,
}

impl Level {
    fn of(&self, sources: &[Primitive]) -> Lod {
        let primitive = |(base, geometry): (usize, &Option<Geometry>)| {
            Some(Primitive {
                geometry: geometry.clone()?,
                base: Some(base),
                ..sources[base].clone()
            })
        };
        Lod::new(self.geometries.iter().enumerate().filter_map(primitive).collect(), self.error)
    }

    fn geometries(&self) -> impl Iterator<Item = &Geometry> {
        self.geometries.iter().flatten()
    }
}

fn levels(mesh: &Mesh, is_opaque: bool, settings: &LodSettings, pool: &Pool) -> Result<Vec<Level>> {
    let geometries = || mesh.primitives.iter().map(|primitive| &primitive.geometry);
    let mut count: usize = geometries().map(Geometry::triangle_count).sum();
    let size = mesh.bounds().diagonal();
    if count < MIN_TRIANGLES || !size.is_normal() {
        return Ok(Vec::new());
    }
    let Some(joined) = JoinedMesh::new(mesh) else { return Ok(Vec::new()) };
    let surface = surface(geometries());
    let source = Source { joined, area: area(surface.triangles()), surface, size, is_opaque };
    let ratio = settings.lod_ratio.unwrap_or(DEFAULT_RATIO);
    let (mut levels, mut limit) = (Vec::<Level>::new(), FIRST_LIMIT);
    while levels.len() < settings.lods.unwrap_or(0) as usize && count >= MIN_TRIANGLES {
        let share = |share: f32| (count as f32 * share) as usize;
        // A level is worth its download if it gets halfway to its goal.
        let (goal, most) = (share(ratio), share(ratio.midpoint(1.0)));
        if let Some(mut level) = source.level(goal, most, limit, pool)? {
            level.error = level.error.max(levels.last().map_or(0.0, |last| last.error));
            count = level.geometries().map(Geometry::triangle_count).sum();
            levels.push(level);
        } else if limit >= MAX_ERROR {
            break;
        }
        limit = MAX_ERROR;
    }
    Ok(levels)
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
    fn level(
        &self,
        triangles: usize,
        most: usize,
        limit: f32,
        pool: &Pool,
    ) -> Result<Option<Level>> {
        // Small separate pieces may be left out, but not where they could be foliage.
        let mut goal = Goal { triangles, limit, prunes: self.is_opaque };
        for _ in 0..MAX_TRIES {
            let Some(mut level) = self.joined.simplify(goal, most, pool)? else { break };
            if let Some(distance) = self.distance(&level) {
                level.error = level.error.max(distance);
                return Ok(Some(level));
            }
            goal = match goal.prunes {
                true => Goal { prunes: false, ..goal },
                false => Goal { limit: 0.6 * goal.limit.min(level.error / self.size), ..goal },
            };
        }
        Ok(None)
    }

    /// How far a level is from the mesh, either way, unless it no longer looks like it.
    fn distance(&self, level: &Level) -> Option<f32> {
        let level = surface(level.geometries());
        if area(level.triangles()) < MIN_AREA * self.area {
            return None;
        }
        let lost = level.farthest(self.surface.triangles(), DIVISIONS)?;
        let added = self.surface.farthest(level.triangles(), DIVISIONS)?;
        Some(lost.max(added)).filter(|&distance| distance <= MAX_ERROR * self.size)
    }
}

fn surface<'a>(geometries: impl Iterator<Item = &'a Geometry>) -> Surface {
    Surface::new(geometries.flat_map(Geometry::triangle_corners).collect())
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
