//! Runs the build steps of [`Scene`] and of [`Geometry`] on the document that stores both.

use sutler_core::{BuildContext, Error, LoadResult, Result};

use crate::scene::document::Document;
use crate::scene::geometry::Replacements;
use crate::scene::{Geometry, Scene};

/// Steps run by their order, and at one order a scene's run before its geometries'.
pub(crate) fn store(document: &Document, context: &mut BuildContext<'_>) -> LoadResult<bool> {
    let (of_scenes, of_geometries) =
        (context.step_orders::<Scene>(), context.step_orders::<Geometry>());
    let mut scene = Scene { map_scales: map_scales(document), ..document.scene.clone() };
    for &order in of_scenes.union(&of_geometries) {
        if of_scenes.contains(&order) {
            scene = context.run_steps(scene, order..=order)?;
            check(&scene, &document.scene, order)?;
        }
        if of_geometries.contains(&order) {
            run_on_geometries(&mut scene, order, context)?;
        }
    }
    scene.remove_unused_skins();
    scene.check_skins()?;
    context.report("triangles", scene.sum(Geometry::triangle_count));
    if let Some((triangles, errors)) = scene.lod_totals() {
        context.report("lod_triangles", triangles);
        context.report("lod_errors", errors);
    }
    context.store(&Document { scene, parts: Default::default(), ..document.clone() })
}

fn map_scales(document: &Document) -> Vec<f32> {
    let mut scales = vec![0.0_f32; document.scene.materials.len()];
    for map in &document.maps {
        let [across, down] = map.sampling.scale.map(f32::abs);
        scales[map.material] = scales[map.material].max(across).max(down);
    }
    scales
}

/// Primitives that share a geometry go on sharing it.
fn run_on_geometries(
    scene: &mut Scene,
    order: i32,
    context: &mut BuildContext<'_>,
) -> LoadResult<()> {
    let mut done = Replacements::default();
    for primitive in scene.meshes.iter_mut().flat_map(|mesh| mesh.all_primitives_mut()) {
        let run = |source: &Geometry| context.run_steps(source.clone(), order..=order);
        done.replace(&mut primitive.geometry, (), run)?;
    }
    Ok(())
}

/// The document's maps and subscenes refer to materials and nodes by their indices, and later steps
/// count on every index being in range.
fn check(scene: &Scene, source: &Scene, order: i32) -> Result<()> {
    let fault = if scene.nodes.len() < source.nodes.len() {
        "removed a node"
    } else if scene.materials.len() < source.materials.len() {
        "removed a material"
    } else if scene.materials.iter().any(|material| !material.maps.is_empty()) {
        "gave a material a map"
    } else if !scene.is_in_range() {
        "left an index out of range, or a matrix that is not finite"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("a build step of scenes with ORDER {order} {fault}")))
}
