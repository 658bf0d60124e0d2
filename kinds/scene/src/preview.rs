//! The facts of scenes and geometries.

mod details;
mod posed;
pub(crate) mod render;

use glam::Mat4;
use sutler_core::Facts;

use crate::scene::{Bounds, Geometry, Scene, Topology};

/// Past this many corners, instances' boxes are measured in place of their vertices.
const MAX_MEASURED: u64 = 200_000_000;

pub(crate) fn describe_scene(scene: &Scene, facts: &mut Facts) {
    // Hidden nodes count, as a clip or the game can show them.
    let mut whole = scene.clone();
    for node in &mut whole.nodes {
        node.is_visible = true;
    }
    facts.add("triangles", whole.sum(Geometry::triangle_count));
    facts.add("vertices", whole.sum(Geometry::vertex_count));
    if let Some((triangles, errors)) = whole.lod_totals() {
        facts.add("lod_triangles", triangles);
        facts.add("lod_errors", errors);
    }
    add_bounds(tight_bounds(&whole), facts);
    facts.add("nodes", scene.nodes.len());
    facts.add("meshes", scene.meshes.len());
    facts.add("materials", scene.materials.len());
    facts.add("cameras", scene.cameras.len());
    facts.add("lights", scene.lights.len());
    facts.add("skins", scene.skins.len());
    facts.add("clips", scene.clips.iter().map(|clip| &*clip.name).collect::<Vec<_>>());
    let mut textures: Vec<_> =
        scene.image_files.iter().filter_map(|file| file.rsplit(['/', '\\']).next()).collect();
    textures.sort_unstable();
    textures.dedup();
    facts.add("textures", textures);
    facts.add("missing", scene.missing.clone());
    details::describe(scene, facts);
}

pub(crate) fn describe_geometry(geometry: &Geometry, facts: &mut Facts) {
    let topology = match geometry.topology() {
        Topology::Triangles => "triangles",
        Topology::Lines => "lines",
        Topology::Points => "points",
    };
    facts.add("topology", topology);
    facts.add("triangles", geometry.triangles().len());
    facts.add("vertices", geometry.vertex_count());
    add_bounds(Some(geometry.bounds()), facts);
    facts.add("uv_sets", geometry.uvs().len());
    facts.add("colors", !geometry.colors().is_empty());
    facts.add("skinned", !geometry.joints().is_empty());
    facts.add("morphs", geometry.morphs().len());
}

/// The box around the corners of the triangles that it draws.
fn tight_bounds(scene: &Scene) -> Option<Bounds> {
    if scene.sum(|geometry| geometry.index_buffer().len()) > MAX_MEASURED {
        return scene.bounds();
    }
    let of_instances = scene.instances().filter_map(|(primitive, _, world)| {
        let (positions, world) =
            (&**primitive.geometry.positions(), Mat4::from_cols_array_2d(&world));
        let corners = primitive.geometry.triangles().as_flattened().iter();
        Bounds::around(
            corners.map(|&vertex| world.transform_point3(positions[vertex as usize].into())),
        )
    });
    of_instances.reduce(Bounds::union)
}

fn add_bounds(bounds: Option<Bounds>, facts: &mut Facts) {
    if let Some(Bounds { min, max }) = bounds {
        facts.add("bounds_min", min);
        facts.add("bounds_max", max);
    }
}
