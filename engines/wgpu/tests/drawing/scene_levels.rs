//! A scene's levels of detail come and go, and each is drawn as it was made.

use sutler::{Scene, Shader, Streamed};
use sutler_wgpu::{Attribute, GpuGeometry};
use wgpu::Features;

use crate::harness::*;

const RED_SHADER: &str = "
@vertex fn vertex(@location(0) position: vec3f) -> @builtin(position) vec4f { return vec4(position, 1); }
@fragment fn fragment() -> @location(0) vec4f { return vec4(1, 0, 0, 1); }";

/// The column at which each level of the wall ends.
const EDGES: [u32; 3] = [48, 40, 32];

/// An object of upright strips between two columns of the target.
fn band(name: &str, [left, right]: [u32; 2], strips: u32) -> String {
    let x = |edge: u32| {
        (left as f32 + (right - left) as f32 * edge as f32 / strips as f32) / 32.0 - 1.0
    };
    let strip = |at| {
        let [a, b] = [at, at + 1].map(x);
        format!("v {a} -1 0\nv {b} -1 0\nv {b} 1 0\nv {a} 1 0\nf -4 -3 -2 -1\n")
    };
    format!("o {name}\n{}", (0..strips).map(strip).collect::<String>())
}

/// A wall with three levels, the first of several pieces, and a post with one.
fn model(left: u32) -> String {
    let level = |(level, strips): (usize, u32)| {
        band(&format!("Wall_LOD{level}"), [left, EDGES[level]], strips)
    };
    [4096, 16, 1].into_iter().enumerate().map(level).collect::<String>()
        + &band("Post", [56, 64], 1)
}

#[track_caller]
fn assert_draws(stage: &Stage, scene: &Streamed<Scene>, level: usize, wall: std::ops::Range<u32>) {
    let shader = stage.gpu.get::<Shader>("red.wgsl").unwrap();
    let pipeline = stage.pipeline(shader, &[], GpuGeometry::LAYOUT);
    let object = stage.gpu.object(scene).unwrap();
    let drawn = stage.draw(|pass| {
        pass.set_pipeline(&pipeline);
        for mesh in object.scene().nodes.iter().filter_map(|node| node.mesh) {
            for (_, geometry) in object.level(mesh, level) {
                geometry.draw(pass, 0..1);
            }
        }
    });
    assert_near(&drawn, 0, |x, _| if wall.contains(&x) || x >= 56 { RED } else { BLACK });
}

#[test]
fn a_scene_draws_the_finest_resident_level_and_keeps_the_buffers_that_it_had() {
    let files = [("red.wgsl", RED_SHADER.as_bytes()), ("a.obj", &model(0).into_bytes())];
    let mut stage = Stage::new(Features::empty(), &files);
    let _shader = stage.gpu.load::<Shader>("red.wgsl").unwrap();
    let (scene, mut buffers) = (stage.gpu.stream::<Scene>("a.obj"), Vec::new());
    let coarse = stage.gpu.assets().load::<Scene>("a.obj{Levels=coarse}").unwrap().snapshot();
    for first in [2, 1, 0, 2, 0, 1] {
        stage.gpu.pin(&scene, first);
        stage.frames_until(|stage| {
            let residency = stage.gpu.residency(&scene);
            residency.resident == Some(first)
        });
        for level in 0..4 {
            assert_draws(&stage, &scene, level, 0..EDGES[level.clamp(first as usize, 2)]);
        }
        let planned = sutler::UploadLevels::size_from(stage.gpu.engine(), &*coarse, first);
        assert_eq!(stage.gpu.residency(&scene).bytes, planned);
        let object = stage.gpu.object(&scene).unwrap();
        assert!(object.primitives(0).all(|(own, _)| own.geometry.vertex_count() == 0));
        let (_, last) = object.level(0, 2).next().unwrap();
        buffers.push(last.attribute(Attribute::Index).unwrap().buffer().clone());
    }
    assert!(buffers.iter().all(|buffer| *buffer == buffers[0]));

    let revision = stage.gpu.residency(&scene).revision;
    stage.save("a.obj", model(8));
    stage.frames_until(|stage| stage.gpu.residency(&scene).revision != revision);
    stage.gpu.settle();
    assert_draws(&stage, &scene, 0, 8..EDGES[1]);
}
