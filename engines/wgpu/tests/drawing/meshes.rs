use sutler::{Geometry, Scene, Shader};
use sutler_wgpu::{Attribute, GpuGeometry};
use wgpu::{BufferUsages, Features};

use crate::harness::*;

const FLAT: &str = "#include \"color.wgsl\"
struct Point { @builtin(position) position: vec4f, @location(0) normal: vec3f }
@vertex fn vertex(@location(0) position: vec3f, @location(1) normal: vec3f) -> Point {
    return Point(vec4(position, 1), normal);
}
@fragment fn fragment(point: Point) -> @location(0) vec4f { return vec4(color * point.normal.z, 1); }";
const IN_RED: &str = "// The colour\nconst color = vec3f(1, 0, 0);";

/// An object of `columns` upright strips that cover the target from `left` to `left + 1`.
fn half(name: &str, left: f32, columns: u32) -> String {
    let strip = |column| {
        let [a, b] = [column, column + 1].map(|edge| left + edge as f32 / columns as f32);
        format!("v {a} -1 0\nv {b} -1 0\nv {b} 1 0\nv {a} 1 0\nf -4 -3 -2 -1\n")
    };
    format!("o {name}\n{}", (0..columns).map(strip).collect::<String>())
}

fn stage(model: &str) -> Stage {
    Stage::new(
        Features::empty(),
        &[
            ("flat.wgsl", FLAT.as_bytes()),
            ("color.wgsl", IN_RED.as_bytes()),
            ("a.obj", model.as_bytes()),
        ],
    )
}

fn draw<'a>(stage: &Stage, meshes: impl IntoIterator<Item = &'a GpuGeometry>) -> Vec<Pixel> {
    let pipeline =
        stage.pipeline(stage.gpu.get::<Shader>("flat.wgsl").unwrap(), &[], GpuGeometry::LAYOUT);
    stage.draw(|pass| {
        pass.set_pipeline(&pipeline);
        for mesh in meshes {
            mesh.draw(pass, 0..1);
        }
    })
}

#[test]
fn a_mesh_of_many_pieces_draws_and_follows_its_file() {
    let mut stage = stage(&half("left", -1.0, 8192));
    let (_shader, mesh) = (
        stage.gpu.load::<Shader>("flat.wgsl").unwrap(),
        stage.gpu.load::<Geometry>("a.obj").unwrap(),
    );
    assert!(stage.gpu.stats().bytes > 512 << 10);
    assert_near(&draw(&stage, stage.gpu.get(&mesh)), 0, |x, _| if x < 32 { RED } else { BLACK });
    stage.save("a.obj", half("right", 0.0, 1));
    stage.frames_until(|_| mesh.revision() == 2);
    assert_near(&draw(&stage, stage.gpu.get(&mesh)), 0, |x, _| if x < 32 { BLACK } else { RED });
}

#[test]
fn no_buffer_has_both_indices_and_vertices_as_webgl_forbids_that() {
    let mut stage = stage(&half("left", -1.0, 1));
    let mesh = stage.gpu.load::<Geometry>("a.obj").unwrap();
    let mesh = stage.gpu.get(&mesh).unwrap();
    let usage = |attribute| mesh.attribute(attribute).unwrap().buffer().usage();
    assert_eq!(usage(Attribute::Index), BufferUsages::INDEX | BufferUsages::COPY_DST);
    assert_eq!(usage(Attribute::Position), BufferUsages::VERTEX | BufferUsages::COPY_DST);
}

#[test]
fn a_scene_has_each_of_its_meshes() {
    let mut stage = stage(&(half("left", -1.0, 8192) + &half("right", 0.0, 1)));
    let (_shader, scene) =
        (stage.gpu.load::<Shader>("flat.wgsl").unwrap(), stage.gpu.load::<Scene>("a.obj").unwrap());
    for mesh in [0, 1] {
        let drawn =
            draw(&stage, stage.gpu.get(&scene).unwrap().primitives(mesh).map(|(_, mesh)| mesh));
        assert_near(&drawn, 0, |x, _| if x as usize / 32 == mesh { RED } else { BLACK });
    }
}

#[test]
fn a_typo_in_an_include_keeps_the_old_module_and_names_its_line() {
    let mut stage = stage(&half("left", -1.0, 1));
    let (shader, mesh) = (
        stage.gpu.load::<Shader>("flat.wgsl").unwrap(),
        stage.gpu.load::<Geometry>("a.obj").unwrap(),
    );
    stage.save("color.wgsl", IN_RED.replace("vec3f", "vec3g"));
    stage.frames_until(|_| shader.error().is_some());
    let error = shader.error().unwrap().to_string();
    assert!(
        error.contains("color.wgsl") && error.contains("line 2") && error.contains("vec3g"),
        "{error}"
    );
    assert_eq!(draw(&stage, stage.gpu.get(&mesh))[0], RED);
    stage.save("color.wgsl", IN_RED.replace("1, 0, 0", "0, 0, 1"));
    stage.frames_until(|_| shader.revision() == 2);
    assert_eq!(draw(&stage, stage.gpu.get(&mesh))[0], BLUE);
}

#[cfg(feature = "glsl")]
#[test]
fn glsl_makes_a_module_and_hlsl_an_error() {
    let glsl =
        b"#version 450\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(1); }";
    let mut stage = Stage::new(Features::empty(), &[("a.frag", glsl), ("a.hlsl", b"")]);
    assert!(stage.gpu.load::<Shader>("a.frag").unwrap().is_ready());
    assert_eq!(
        stage.gpu.load::<Shader>("a.hlsl").unwrap_err().kind(),
        sutler::ErrorKind::Unsupported
    );
}
