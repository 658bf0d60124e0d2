//! Draws the previews of scenes and geometries: lit, textured and seen from the front right, above.

use glam::{EulerRot, Mat3, Mat4, Vec2, Vec3, Vec4};
use sutler_core::Picture;
use sutler_image::canvas::{picture_of, pixel};
use sutler_image::{linear_to_srgb, srgb_to_linear};

use super::posed::Posed;
use crate::scene::{
    Alpha, Bounds, Geometry, Material, Mesh, Node, Primitive, Role, Scene, Transform,
};

const SIDE: usize = 512;
/// It is drawn this many times as large, and shrunk.
const OVERSAMPLING: usize = 2;
const FINE: usize = SIDE * OVERSAMPLING;
/// Corners and pixels. A scene that takes more is left partly drawn.
const MAX_WORK: usize = 200_000_000;

pub(crate) fn geometry(geometry: &Geometry) -> Option<Picture> {
    let primitives = vec![Primitive::new(geometry.clone(), None)];
    let meshes = vec![Mesh { primitives, ..Mesh::default() }];
    let nodes = vec![Node { mesh: Some(0), ..Node::new("", Transform::IDENTITY) }];
    scene(&Scene { nodes, meshes, ..Scene::default() })
}

pub(crate) fn scene(scene: &Scene) -> Option<Picture> {
    let rotation = Mat4::from_euler(EulerRot::XYZ, 25f32.to_radians(), -35f32.to_radians(), 0.0);
    let (mut instances, mut work, worlds) = (Vec::new(), 0, scene.world_matrices());
    for (primitive @ Primitive { geometry, .. }, node, world) in scene.instances() {
        let (posed, world) = Posed::new(scene, &worlds, node, geometry, world);
        work += geometry.indices().len() + posed.cost() + 64;
        instances.push((primitive, posed, rotation * world));
        if work >= MAX_WORK / 4 {
            break;
        }
    }
    let seen = instances.iter().flat_map(|(_, posed, view)| points(posed, *view));
    let Bounds { min, max } = Bounds::around(seen)?;
    let (min, max) = (Vec3::from(min), Vec3::from(max));
    let zoom = FINE as f32 * 0.92 / (max - min).truncate().max_element().max(1e-20);
    let fit = Mat4::from_translation(Vec3::new(0.5, 0.5, 0.0) * FINE as f32)
        * Mat4::from_scale(Vec3::new(zoom, -zoom, zoom))
        * Mat4::from_translation(-min.midpoint(max));

    let mut screen = Screen { pixels: vec![(f32::MIN, Vec3::ZERO); FINE * FINE], work: 0 };
    let plain = Material { color: [0.7, 0.7, 0.7, 1.0], ..Material::default() };
    let mut pictures = foldhash::HashMap::default();
    for (primitive, posed, view) in instances {
        let material = primitive.material.map_or(&plain, |index| &scene.materials[index]);
        let map = material.map(Role::Color);
        let picture = map.map(|map| {
            &*pictures.entry(map.texture.id()).or_insert_with(|| picture_of(&map.texture.read()))
        });
        let normal_matrix = Mat3::from_mat4(view).inverse().transpose();
        let (geometry, posed) = (&primitive.geometry, &posed);
        let surface = Surface { geometry, posed, material, picture, normal_matrix };
        screen.draw(&surface, fit * view);
    }
    Some(screen.finish())
}

fn points(posed: &Posed<'_>, matrix: Mat4) -> impl Iterator<Item = Vec3> {
    posed.positions.iter().map(move |&position| matrix.transform_point3(position.into()))
}

struct Surface<'a> {
    geometry: &'a Geometry,
    posed: &'a Posed<'a>,
    material: &'a Material,
    picture: Option<&'a Picture>,
    normal_matrix: Mat3,
}

impl Surface<'_> {
    /// The linear colour at a weighted sum of three vertices, unless it is clear there.
    fn shade(&self, vertices: [u32; 3], weights: [f32; 3]) -> Option<Vec3> {
        fn mix<const N: usize>(
            values: &[[f32; N]],
            vertices: [u32; 3],
            weights: [f32; 3],
        ) -> Option<[f32; N]> {
            let component = |at: usize| {
                (0..3).map(|corner| values[vertices[corner] as usize][at] * weights[corner]).sum()
            };
            (!values.is_empty()).then(|| std::array::from_fn(component))
        }
        let mut color = Vec4::from(self.material.color)
            * mix(self.geometry.colors(), vertices, weights).map_or(Vec4::ONE, Vec4::from);
        if let Some((picture, map)) = self.picture.zip(self.material.map(Role::Color))
            && let Some(uvs) = self.geometry.uvs().get(map.sampling.uv_set)
            && let Some(uv) = mix(uvs, vertices, weights)
        {
            let uv = Vec2::from_angle(-map.sampling.rotation)
                .rotate(Vec2::from(uv) * Vec2::from(map.sampling.scale));
            let at = (uv + Vec2::from(map.sampling.offset)).fract_gl()
                * Vec2::new(picture.width() as f32, picture.height() as f32);
            let (x, y) =
                ((at.x as u32).min(picture.width() - 1), (at.y as u32).min(picture.height() - 1));
            let texel = Vec4::from(pixel(picture, x.into(), y.into()).map(f32::from)) / 255.0;
            color *= texel.truncate().map(srgb_to_linear).extend(texel.w);
        }
        if self.material.alpha != Alpha::Opaque && color.w < 0.25 {
            return None;
        }
        let normal =
            mix(&self.posed.normals, vertices, weights).filter(|_| !self.material.is_unlit);
        let light = normal.map_or(1.0, |normal| {
            let normal = (self.normal_matrix * Vec3::from(normal)).normalize_or(Vec3::Z);
            // Back faces are lit as if they faced the eye.
            0.2 + 0.8 * (normal * normal.z.signum()).dot(Vec3::new(-0.36, 0.48, 0.8)).max(0.0)
        });
        Some(color.truncate() * light)
    }
}

struct Screen {
    /// Each one's z, which grows towards the eye, and colour.
    pixels: Vec<(f32, Vec3)>,
    work: usize,
}

impl Screen {
    fn draw(&mut self, surface: &Surface<'_>, matrix: Mat4) {
        let geometry = surface.geometry;
        let points: Vec<_> = points(surface.posed, matrix).collect();
        let corners = geometry.topology().corners();
        for element in geometry.indices().chunks_exact(corners) {
            let vertices = [0, 1, 2].map(|corner| element[corner.min(corners - 1)]);
            let at = vertices.map(|vertex| points[vertex as usize]);
            match corners {
                _ if self.work > MAX_WORK => return,
                3 => self.triangle(at, |weights| surface.shade(vertices, weights)),
                _ => self
                    .line(at[0], at[1], |along| surface.shade(vertices, [1.0 - along, along, 0.0])),
            }
        }
    }

    fn plot(&mut self, x: usize, y: usize, z: f32, shade: impl FnOnce() -> Option<Vec3>) {
        let pixel = &mut self.pixels[y.min(FINE - 1) * FINE + x.min(FINE - 1)];
        if z > pixel.0 {
            self.work += 8;
            *pixel = shade().map_or(*pixel, |color| (z, color));
        }
    }

    fn triangle(&mut self, corners: [Vec3; 3], shade: impl Fn([f32; 3]) -> Option<Vec3>) {
        let [a, b, c] = corners.map(Vec3::truncate);
        let area = (b - a).perp_dot(c - a);
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        let span = |min: f32, max: f32| min.round() as usize..(max.round() as usize).min(FINE);
        for y in span(min.y, max.y) {
            for x in span(min.x, max.x) {
                self.work += 1;
                let centre = Vec2::new(x as f32, y as f32) + 0.5;
                let weights = [(b, c), (c, a), (a, b)]
                    .map(|(from, to)| (to - from).perp_dot(centre - from) / area);
                if weights.iter().all(|weight| (-1e-4..2.0).contains(weight)) {
                    let z = (0..3).map(|corner| corners[corner].z * weights[corner]).sum();
                    self.plot(x, y, z, || shade(weights));
                }
            }
        }
    }

    fn line(&mut self, from: Vec3, to: Vec3, shade: impl Fn(f32) -> Option<Vec3>) {
        let steps = ((to - from).truncate().length() as usize).clamp(1, 2 * FINE);
        self.work += steps;
        for along in (0..=steps).map(|step| step as f32 / steps as f32) {
            let at = from.lerp(to, along);
            for dot in 0..9 {
                let x = (at.x as usize).saturating_add(dot % 3);
                let y = (at.y as usize).saturating_add(dot / 3);
                self.plot(x, y, at.z + 1.0, || shade(along));
            }
        }
    }

    fn finish(self) -> Picture {
        let background = Vec3::new(0.035, 0.04, 0.055);
        let shrunk = |index: usize| {
            let corner = (index / SIDE * FINE + index % SIDE) * OVERSAMPLING;
            let samples = (0..OVERSAMPLING.pow(2))
                .map(|at| self.pixels[corner + at / OVERSAMPLING * FINE + at % OVERSAMPLING]);
            let sum: Vec3 =
                samples.map(|(z, color)| if z == f32::MIN { background } else { color }).sum();
            let color = (sum / OVERSAMPLING.pow(2) as f32).map(linear_to_srgb);
            color.extend(1.0).to_array().map(|channel| (channel * 255.0).round() as u8)
        };
        let pixels: Vec<_> = (0..SIDE * SIDE).flat_map(shrunk).collect();
        Picture::new(SIDE as u32, SIDE as u32, pixels)
    }
}
