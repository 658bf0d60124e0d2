//! Writes a tile's model as binary glTF.

use serde_json::json;

use super::mesh::Mesh;

const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const CLAMP_TO_EDGE: u32 = 33071;

/// Sutler takes nodes named `Tile_LOD0`, `Tile_LOD1` and so on for one mesh's levels of detail.
pub(super) fn encode(levels: &[Mesh], image: &str) -> Vec<u8> {
    let (mut buffer, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    let (mut nodes, mut meshes) = (Vec::new(), Vec::new());
    for (level, mesh) in levels.iter().enumerate() {
        let (view, accessor) = (views.len(), accessors.len());
        for bytes in [bytemuck::cast_slice(&mesh.vertices), bytemuck::cast_slice(&mesh.indices)] {
            views.push(json!({"buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len()}));
            buffer.extend_from_slice(bytes);
            buffer.resize(buffer.len().next_multiple_of(4), 0);
        }
        views[view]["byteStride"] = 32.into();
        for (offset, shape) in [(0, "VEC3"), (12, "VEC3"), (24, "VEC2")] {
            accessors.push(json!({
                "bufferView": view, "byteOffset": offset, "count": mesh.vertices.len(),
                "componentType": FLOAT, "type": shape,
            }));
        }
        [accessors[accessor]["min"], accessors[accessor]["max"]] = mesh.bounds().map(Into::into);
        accessors.push(json!({
            "bufferView": view + 1, "count": mesh.indices.len(),
            "componentType": UNSIGNED_SHORT, "type": "SCALAR",
        }));
        nodes.push(json!({"name": format!("Tile_LOD{level}"), "mesh": level}));
        meshes.push(json!({"primitives": [{
            "attributes": {"POSITION": accessor, "NORMAL": accessor + 1, "TEXCOORD_0": accessor + 2},
            "indices": accessor + 3,
            "material": 0,
        }]}));
    }
    let document = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": Vec::from_iter(0..levels.len())}],
        "nodes": nodes,
        "meshes": meshes,
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": buffer.len()}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE}],
        "images": [{"uri": image}],
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + text.len() + buffer.len())].concat();
    [&header[..], &word(text.len()), b"JSON", &text, &word(buffer.len()), b"BIN\0", &buffer]
        .concat()
}
