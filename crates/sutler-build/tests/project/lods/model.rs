//! Generated shapes, a GLB file to put them in, and plain measurements of what loads.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Mat4, Vec3};
use serde_json::{Value, json};
use sutler::scene::Primitive;
use sutler::{Assets, Scene};

/// A grid of cells, with its texture coordinates from 0 to 1.
#[derive(Clone, Default)]
pub(crate) struct Shape {
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) uvs: Vec<[f32; 2]>,
    pub(crate) indices: Vec<u32>,
}

impl Shape {
    pub(crate) fn grid(side: u32, mut place: impl FnMut(f32, f32) -> Vec3) -> Self {
        let mut shape = Self::default();
        for (row, column) in (0..=side).flat_map(|row| (0..=side).map(move |column| (row, column)))
        {
            let (u, v) = (column as f32 / side as f32, row as f32 / side as f32);
            shape.positions.push(place(u, v).into());
            shape.uvs.push([u, v]);
            if row < side && column < side {
                let corner = row * (side + 1) + column;
                shape
                    .indices
                    .extend([0, side + 1, 1, 1, side + 1, side + 2].map(|own| corner + own));
            }
        }
        shape
    }

    /// A closed ring about Y with bumps, whose texture has a seam each way.
    pub(crate) fn torus(side: u32, bumps: f32) -> Self {
        Self::grid(side, |u, v| {
            let [u, v] = [u, v].map(|share| share.fract() * std::f32::consts::TAU);
            let radius = 0.4 + bumps * (3.0 * u).sin() * (2.0 * v).cos();
            Vec3::new(u.cos(), 0.0, u.sin()) * (1.0 + radius * v.cos()) + Vec3::Y * radius * v.sin()
        })
    }

    pub(crate) fn moved(mut self, matrix: Mat4) -> Self {
        for position in &mut self.positions {
            *position = matrix.transform_point3((*position).into()).into();
        }
        self
    }

    /// Those of the triangles' normals, averaged at each place.
    fn smooth_normals(&self) -> Vec<[f32; 3]> {
        let mut sums = BTreeMap::<_, Vec3>::new();
        for triangle in self.indices.as_chunks::<3>().0 {
            let corners = triangle.map(|vertex| Vec3::from(self.positions[vertex as usize]));
            for corner in corners {
                *sums.entry(place(corner)).or_default() += normal(corners);
            }
        }
        let at = |&position: &[f32; 3]| sums.get(&place(position.into())).copied();
        self.positions.iter().map(|own| at(own).unwrap_or(Vec3::Y).normalize().into()).collect()
    }
}

pub(crate) struct Glb {
    pub(crate) root: Value,
    buffer: Vec<u8>,
}

impl Glb {
    pub(crate) fn new() -> Self {
        Self { root: json!({"asset": {"version": "2.0"}}), buffer: Vec::new() }
    }

    pub(crate) fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.root.as_object_mut().unwrap().entry(list).or_insert(json!([]));
        list.as_array_mut().unwrap().push(item);
        list.as_array().unwrap().len() - 1
    }

    pub(crate) fn floats<const N: usize>(&mut self, items: &[[f32; N]]) -> usize {
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(N - 1).unwrap_or(&"MAT4");
        let bytes = items.as_flattened().iter().flat_map(|number| number.to_le_bytes());
        self.accessor(shape, 5126, items.len(), bytes)
    }

    fn accessor(
        &mut self,
        shape: &str,
        component: u32,
        count: usize,
        bytes: impl Iterator<Item = u8>,
    ) -> usize {
        let start = self.buffer.len();
        self.buffer.extend(bytes);
        let view =
            json!({"buffer": 0, "byteOffset": start, "byteLength": self.buffer.len() - start});
        let view = self.push("bufferViews", view);
        let accessor =
            json!({"bufferView": view, "type": shape, "componentType": component, "count": count});
        self.push("accessors", accessor)
    }

    /// With no normals, so that it is shaded flat.
    pub(crate) fn flat(&mut self, shape: &Shape) -> Value {
        let bytes = shape.indices.iter().flat_map(|index| index.to_le_bytes());
        let indices = self.accessor("SCALAR", 5125, shape.indices.len(), bytes);
        json!({"indices": indices, "attributes": {"POSITION": self.floats(&shape.positions)}})
    }

    pub(crate) fn smooth(&mut self, shape: &Shape) -> Value {
        let mut primitive = self.flat(shape);
        primitive["attributes"]["NORMAL"] = self.floats(&shape.smooth_normals()).into();
        primitive["attributes"]["TEXCOORD_0"] = self.floats(&shape.uvs).into();
        primitive
    }

    /// `blend` gives a vertex's two joints, and how much the second counts.
    pub(crate) fn skinned(
        &mut self,
        shape: &Shape,
        blend: impl Fn(Vec3) -> ([u8; 2], f32),
    ) -> Value {
        let mut primitive = self.smooth(shape);
        let blends = Vec::from_iter(shape.positions.iter().map(|&own| blend(own.into())));
        let joints = blends.iter().flat_map(|&([first, second], _)| [first, second, 0, 0]);
        let weights = Vec::from_iter(blends.iter().map(|&(_, own)| [1.0 - own, own, 0.0, 0.0]));
        primitive["attributes"]["JOINTS_0"] =
            self.accessor("VEC4", 5121, blends.len(), joints).into();
        primitive["attributes"]["WEIGHTS_0"] = self.floats(&weights).into();
        primitive
    }

    /// `binds` are where the joints were when the mesh was bound, in the mesh's space.
    pub(crate) fn skin(&mut self, joints: &[usize], binds: &[Mat4]) -> usize {
        let inverses = Vec::from_iter(binds.iter().map(|bind| bind.inverse().to_cols_array()));
        let inverses = self.floats(&inverses);
        self.push("skins", json!({"joints": joints, "inverseBindMatrices": inverses}))
    }

    /// Adds a mesh of one primitive, and a node with these properties that draws it.
    pub(crate) fn node(&mut self, primitive: Value, mut node: Value) -> usize {
        node["mesh"] = self.push("meshes", json!({"primitives": [primitive]})).into();
        self.push("nodes", node)
    }

    /// Adds a channel to the first clip.
    pub(crate) fn animate<const N: usize>(
        &mut self,
        target: Value,
        interpolation: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) {
        let (input, output) = (self.floats(times.as_chunks::<1>().0), self.floats(values));
        if self.root["animations"].is_null() {
            self.push("animations", json!({"name": "Wave", "samplers": [], "channels": []}));
        }
        let clip = &mut self.root["animations"][0];
        let samplers = clip["samplers"].as_array_mut().unwrap();
        samplers.push(json!({"input": input, "output": output, "interpolation": interpolation}));
        let channel = json!({"sampler": samplers.len() - 1, "target": target});
        clip["channels"].as_array_mut().unwrap().push(channel);
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let mut root = self.root.clone();
        root["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let len = 28 + text.len() + self.buffer.len();
        let header = [*b"glTF", word(2), word(len), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }
}

#[track_caller]
pub(crate) fn scene(assets: &Assets, descriptor: &str) -> Arc<Scene> {
    assets.load::<Scene>(descriptor).unwrap().snapshot()
}

pub(crate) fn place(position: Vec3) -> [u32; 3] {
    (position + 0.0).to_array().map(f32::to_bits)
}

pub(crate) fn normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

pub(crate) fn triangles(primitives: &[Primitive]) -> Vec<[Vec3; 3]> {
    let of = |Primitive { geometry, .. }: &Primitive| {
        let corner = |vertex: u32| Vec3::from(geometry.positions()[vertex as usize]);
        Vec::from_iter(geometry.indices().as_chunks::<3>().0.iter().map(|own| own.map(corner)))
    };
    primitives.iter().flat_map(of).collect()
}

/// Where a skinned node's level has its vertices, some seconds into the first clip.
pub(crate) fn skinned_points(scene: &Scene, node: usize, level: usize, seconds: f32) -> Vec<Vec3> {
    let (node, pose) = (&scene.nodes[node], scene.pose(&scene.clips[0], seconds));
    let matrices = scene.skins[node.skin.unwrap()].matrices(&pose);
    let matrices = Vec::from_iter(matrices.map(|own| Mat4::from_cols_array_2d(&own)));
    let geometry = &scene.meshes[node.mesh.unwrap()].level(level)[0].geometry;
    let point = |vertex: usize| {
        let position = geometry.positions()[vertex].into();
        let pulls = geometry.joints()[vertex]
            .map(|own| matrices[usize::from(own)].transform_point3(position));
        pulls.iter().zip(geometry.weights()[vertex]).map(|(pull, weight)| pull * weight).sum()
    };
    (0..geometry.vertex_count()).map(point).collect()
}
