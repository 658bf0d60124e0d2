//! Build steps on scenes and on their geometries.

use serde_json::json;
use sutler::{CookContext, CookStep, Geometry, LoadResult, Scene};

use super::build;
use crate::lods::model::{Glb, Shape, scene};
use crate::studio::*;

/// Doubles each mesh's size.
struct Enlarge<const ORDER: i32>;

impl<const ORDER: i32> CookStep for Enlarge<ORDER> {
    type Asset = Geometry;
    type Settings = ();
    const NAME: &'static str = "enlarge";
    const VERSION: u32 = 1;
    const ORDER: i32 = ORDER;

    fn run(
        &self,
        geometry: Geometry,
        (): &(),
        context: &mut CookContext<'_>,
    ) -> LoadResult<Geometry> {
        let mut raw = geometry.to_raw();
        raw.positions.as_flattened_mut().iter_mut().for_each(|number| *number *= 2.0);
        Ok(Geometry::new(raw, context.pool())?)
    }
}

struct Edit(fn(&mut Scene));

impl CookStep for Edit {
    type Asset = Scene;
    type Settings = ();
    const NAME: &'static str = "edit";
    const VERSION: u32 = 1;

    fn run(&self, mut scene: Scene, (): &(), _: &mut CookContext<'_>) -> LoadResult<Scene> {
        self.0(&mut scene);
        Ok(scene)
    }
}

fn with_ring() -> Studio {
    let (studio, mut glb) = (Studio::new(), Glb::new());
    let primitive = glb.smooth(&Shape::torus(24, 0.0));
    glb.node(primitive, json!({"name": "Ring"}));
    studio.save("ring.glb", glb.bytes()).rules("lods = 1");
    studio
}

/// Names the mesh after the width that it has when this runs.
const MEASURE: Edit =
    Edit(|scene| scene.meshes[0].name = format!("{:.1}", scene.meshes[0].bounds().max[0]).into());

#[test]
fn build_steps_change_scenes_and_geometries_in_their_order_and_only_in_a_build() {
    let cases: [(super::Register, _); 2] = [
        (|builder| builder.build_step(MEASURE).build_step(Enlarge::<-1>), "2.8"),
        (|builder| builder.build_step(Enlarge::<115>).build_step(MEASURE), "1.4"),
    ];
    for (register, name) in cases {
        let studio = with_ring();
        assert_findings(&build(&studio, register).findings, &[]);
        let shipped = scene(&super::open(&studio, "game.pak", register), "ring.glb");
        assert_eq!((&*shipped.meshes[0].name, shipped.meshes[0].lods.len()), (name, 1));
        for primitive in shipped.meshes[0].all_primitives() {
            assert!((primitive.geometry.bounds().max[0] - 2.8).abs() < 0.1);
        }
        let source = scene(&super::open(&studio, "assets", register), "ring.glb");
        assert_eq!(source.meshes[0].bounds().max[0], 1.4);
    }
}

#[test]
fn a_step_that_breaks_a_scene_fails_its_file() {
    let cases: [(super::Register, _); 2] = [
        (|builder| builder.build_step(Edit(|scene| scene.nodes.clear())), "removed a node"),
        (|builder| builder.build_step(Edit(|scene| scene.meshes.clear())), "out of range"),
    ];
    for (register, words) in cases {
        assert_findings(&build(&with_ring(), register).findings, &[("error", "ring.glb", words)]);
    }
}
