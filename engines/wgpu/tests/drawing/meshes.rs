use sutler::{Geometry, Scene, Shader};
use sutler_wgpu::{Attribute, BufferLayouts, GpuGeometry};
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

/// Draws where the texture's u is past 2, with a shader that has the mesh's scalings in its text.
fn draw_scaled(stage: &Stage, mesh: &GpuGeometry, layouts: &BufferLayouts) -> Vec<Pixel> {
    let list = |numbers: &[f32]| format!("{numbers:?}").replace(['[', ']'], "");
    let (matrix, uv) = (list(mesh.position_matrix().as_flattened()), list(&mesh.uv_transform(0)));
    let source = format!(
        "struct Point {{ @builtin(position) position: vec4f, @location(0) red: f32, @location(1) u: f32 }}
        @vertex fn vertex(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f) -> Point {{
            let transform = vec4f({uv});
            return Point(mat4x4f({matrix}) * vec4(position, 1), normal.z, uv.x * transform.x + transform.z);
        }}
        @fragment fn fragment(point: Point) -> @location(0) vec4f {{ return vec4(point.red * step(2.0, point.u), 0, 0, 1); }}"
    );
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module =
        stage.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let pipeline = stage.pipeline(&module, &[], &layouts.buffers());
    stage.draw(|pass| {
        pass.set_pipeline(&pipeline);
        mesh.draw(pass, 0..1);
    })
}

#[test]
fn every_layout_draws_the_same_picture_from_its_own_bytes() {
    // One triangle, and so an odd number of indices. Over the target's left half, u runs from 1 to 3.
    let mut stage = stage("v 0 -1 0\nv 0 9 0\nv -5 -1 0\nvt 3 0\nvt -7 0\nf 1/1 2/1 3/2\n");
    for (words, bytes) in [
        ("floats", 12 + 3 * 48),
        ("quantized", 8 + 3 * 20),
        ("quantized position+normal+uv", 8 + 3 * 16),
        ("uv+normal:snorm16 position:unorm16", 12 + 3 * 24),
    ] {
        let before = stage.gpu.stats().bytes;
        let mesh = stage.gpu.load::<Geometry>(format!("a.obj{{Vertices={words}}}")).unwrap();
        assert_eq!(stage.gpu.stats().bytes - before, bytes, "{words}");
        let (mesh, layouts) =
            (stage.gpu.get(&mesh).unwrap(), BufferLayouts::of(&words.parse().unwrap()));
        assert_eq!(*mesh.layouts(), layouts);
        let wanted = |x, _| if (16..32).contains(&x) { RED } else { BLACK };
        assert_near(&draw_scaled(&stage, mesh, &layouts), 0, wanted);
    }
    assert_eq!(BufferLayouts::of(&Default::default()).buffers(), GpuGeometry::LAYOUT);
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
