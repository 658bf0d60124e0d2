//! Rolling hills with normals and texture coordinates, written in each format as exporters do.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::{Compression, write::DeflateEncoder};
use serde_json::json;

pub const FORMATS: [&str; 7] = ["glb", "gltf", "dae", "obj", "text.x", "binary.x", "compressed.x"];

struct Terrain {
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    triangles: Vec<[u32; 3]>,
}

/// The folder and name of a terrain of two triangles for each cell, made once.
pub fn file(data: &Path, format: &str, columns: u32, rows: u32) -> (PathBuf, String) {
    let (root, name) =
        (data.join(format!("terrain-{columns}x{rows}-{format}")), format!("terrain.{format}"));
    if !root.join(&name).exists() {
        fs::create_dir_all(&root).unwrap();
        let terrain = Terrain::new(columns, rows);
        let bytes = match format {
            "glb" => terrain.glb(),
            "gltf" => {
                let (json, buffer) = terrain.gltf(Some("terrain.bin"));
                fs::write(root.join("terrain.bin"), buffer).unwrap();
                json.into()
            }
            "dae" => terrain.collada().into(),
            "obj" => terrain.obj().into(),
            "text.x" => terrain.x_text().into(),
            "binary.x" => [b"xof 0303bin 0032", &*terrain.x_tokens()].concat(),
            _ => x_compressed(&terrain.x_tokens()),
        };
        fs::write(root.join(&name), bytes).unwrap();
    }
    (root, name)
}

fn joined<T>(items: &[T], between: &str, each: impl Fn(&T) -> String) -> String {
    items.iter().map(each).collect::<Vec<_>>().join(between)
}

fn printed(numbers: &[f32], between: &str) -> String {
    joined(numbers, between, |number| format!("{number:.6}"))
}

fn stored(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

impl Terrain {
    fn new(columns: u32, rows: u32) -> Self {
        let mut terrain = Self {
            positions: Vec::new(),
            normals: Vec::new(),
            uvs: Vec::new(),
            triangles: Vec::new(),
        };
        for (row, column) in
            (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column)))
        {
            let (x, z) = (column as f32 * 0.1, row as f32 * 0.1);
            let normal = [-x.cos() * z.cos(), 1.0, x.sin() * z.sin()];
            let len = normal.iter().map(|part| part * part).sum::<f32>().sqrt();
            let (here, below) =
                (terrain.positions.len() as u32, terrain.positions.len() as u32 + columns + 1);
            terrain.positions.push([x, x.sin() * z.cos(), z]);
            terrain.normals.push(normal.map(|part| part / len));
            terrain.uvs.push([column as f32 / columns as f32, row as f32 / rows as f32]);
            if row < rows && column < columns {
                terrain.triangles.extend([[here, below, here + 1], [here + 1, below, below + 1]]);
            }
        }
        terrain
    }

    fn obj(&self) -> String {
        let face = |triangle: &[u32; 3]| {
            format!("f {}\n", joined(triangle, " ", |at| format!("{0}/{0}/{0}", at + 1)))
        };
        [
            joined(&self.positions, "", |vector| format!("v {}\n", printed(vector, " "))),
            joined(&self.uvs, "", |vector| format!("vt {}\n", printed(vector, " "))),
            joined(&self.normals, "", |vector| format!("vn {}\n", printed(vector, " "))),
            joined(&self.triangles, "", face),
        ]
        .concat()
    }

    fn collada(&self) -> String {
        let source = |id: &str, numbers: &[f32], names: &[&str]| {
            let params =
                joined(names, "", |name| format!(r#"<param name="{name}" type="float"/>"#));
            let (len, stride, list) = (numbers.len(), names.len(), printed(numbers, " "));
            format!(
                r##"<source id="{id}"><float_array id="{id}-array" count="{len}">{list}</float_array><technique_common>
                <accessor source="#{id}-array" count="{}" stride="{stride}">{params}</accessor></technique_common></source>"##,
                len / stride
            )
        };
        format!(
            r##"<?xml version="1.0" encoding="utf-8"?>
            <COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset><up_axis>Z_UP</up_axis></asset>
            <library_geometries><geometry id="hills"><mesh>{}{}{}
            <vertices id="vertices"><input semantic="POSITION" source="#positions"/></vertices>
            <triangles count="{}"><input semantic="VERTEX" source="#vertices" offset="0"/>
            <input semantic="NORMAL" source="#normals" offset="1"/><input semantic="TEXCOORD" source="#uvs" offset="2" set="0"/>
            <p>{}</p></triangles></mesh></geometry></library_geometries>
            <library_visual_scenes><visual_scene id="scene"><node id="node"><instance_geometry url="#hills"/></node></visual_scene>
            </library_visual_scenes><scene><instance_visual_scene url="#scene"/></scene></COLLADA>"##,
            source("positions", self.positions.as_flattened(), &["X", "Y", "Z"]),
            source("normals", self.normals.as_flattened(), &["X", "Y", "Z"]),
            source("uvs", self.uvs.as_flattened(), &["S", "T"]),
            self.triangles.len(),
            joined(self.triangles.as_flattened(), " ", |at| format!("{at} {at} {at}")),
        )
    }

    /// The JSON and its buffer.
    fn gltf(&self, uri: Option<&str>) -> (String, Vec<u8>) {
        let indices =
            self.triangles.as_flattened().iter().flat_map(|index| index.to_le_bytes()).collect();
        let arrays = [
            (stored(self.positions.as_flattened()), 5126, "VEC3", 12),
            (stored(self.normals.as_flattened()), 5126, "VEC3", 12),
            (stored(self.uvs.as_flattened()), 5126, "VEC2", 8),
            (indices, 5125, "SCALAR", 4),
        ];
        let (mut buffer, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
        for (bytes, component, shape, size) in arrays {
            accessors.push(json!({"bufferView": views.len(), "componentType": component, "type": shape, "count": bytes.len() / size}));
            views.push(json!({"buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len()}));
            buffer.extend(bytes);
        }
        let mut root = json!({
            "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}, "indices": 3}]}],
            "accessors": accessors, "bufferViews": views, "buffers": [{"byteLength": buffer.len()}],
        });
        uri.inspect(|uri| root["buffers"][0]["uri"] = json!(uri));
        (root.to_string(), buffer)
    }

    fn glb(&self) -> Vec<u8> {
        let (json, buffer) = self.gltf(None);
        let json = format!("{json:0$}", json.len().next_multiple_of(4));
        let word = |number: usize| (number as u32).to_le_bytes();
        let header =
            [*b"glTF", word(2), word(28 + json.len() + buffer.len()), word(json.len()), *b"JSON"];
        [header.as_flattened(), json.as_bytes(), &word(buffer.len()), b"BIN\0", &buffer].concat()
    }

    fn x_text(&self) -> String {
        fn vectors<const N: usize>(list: &[[f32; N]]) -> String {
            format!(
                "{};\n{};\n",
                list.len(),
                joined(list, ",\n", |vector| printed(vector, ";") + ";")
            )
        }
        let faces = joined(&self.triangles, ",\n", |[a, b, c]| format!("3;{a},{b},{c};"));
        let faces = format!("{};\n{faces};\n", self.triangles.len());
        let (positions, normals, uvs) =
            (vectors(&self.positions), vectors(&self.normals), vectors(&self.uvs));
        format!(
            "xof 0303txt 0032\nMesh {{\n{positions}{faces}MeshNormals {{\n{normals}{faces}}}\nMeshTextureCoords {{\n{uvs}}}\n}}\n"
        )
    }

    fn x_tokens(&self) -> Vec<u8> {
        let record = |token: u8, count: usize, bytes: &[u8]| {
            [&[token, 0], &(count as u32).to_le_bytes()[..], bytes].concat()
        };
        let integers = |list: &[u32]| {
            record(
                6,
                list.len(),
                &list.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>(),
            )
        };
        let vectors = |numbers: &[f32]| {
            [integers(&[self.positions.len() as u32]), record(7, numbers.len(), &stored(numbers))]
                .concat()
        };
        let object = |name: &str, parts: &[&[u8]]| {
            [record(1, name.len(), name.as_bytes()), vec![10, 0], parts.concat(), vec![11, 0]]
                .concat()
        };
        let faces = self.triangles.iter().flat_map(|&[a, b, c]| [3, a, b, c]);
        let faces =
            integers(&[self.triangles.len() as u32].into_iter().chain(faces).collect::<Vec<_>>());
        let normals = object("MeshNormals", &[&vectors(self.normals.as_flattened()), &faces]);
        let uvs = object("MeshTextureCoords", &[&vectors(self.uvs.as_flattened())]);
        object("Mesh", &[&vectors(self.positions.as_flattened()), &faces, &normals, &uvs])
    }
}

fn x_compressed(tokens: &[u8]) -> Vec<u8> {
    let mut file = [b"xof 0303bzip0032", &(tokens.len() as u32 + 16).to_le_bytes()[..]].concat();
    for block in tokens.chunks(32_768) {
        let mut encoder = DeflateEncoder::new(b"CK".to_vec(), Compression::default());
        encoder.write_all(block).unwrap();
        let packed = encoder.finish().unwrap();
        file.extend(
            [block.len(), packed.len()].map(|len| (len as u16).to_le_bytes()).as_flattened(),
        );
        file.extend(packed);
    }
    file
}
