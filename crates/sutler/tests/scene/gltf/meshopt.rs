//! `KHR_meshopt_compression` and `EXT_meshopt_compression`.

use optimesh::vertexfilter::*;
use optimesh::{indexcodec, vertexcodec};

use super::*;

const KHR: &str = "KHR_meshopt_compression";
const EXT: &str = "EXT_meshopt_compression";

impl Gltf {
    /// Replaces a view's bytes with their encoding, and leaves it a fallback with no data.
    fn compress(&mut self, name: &str, view: usize, mode: &str, stride: usize, version: i32) {
        let own = &self.root["bufferViews"][view];
        let [start, len] =
            ["byteOffset", "byteLength"].map(|key| own[key].as_u64().unwrap() as usize);
        let (plain, mut encoded) = (&mut self.buffer[start..start + len], vec![0; len * 4 + 9000]);
        let index = |bytes: &[u8]| bytes.iter().rfold(0, |all, &byte| all << 8 | u32::from(byte));
        let indices: Vec<_> = plain.chunks(stride).map(index).collect();
        let count = indices.len();
        let encoded_len = match mode {
            "TRIANGLES" => indexcodec::encode_index_buffer(&mut encoded, &indices),
            "INDICES" => indexcodec::encode_index_sequence(&mut encoded, &indices),
            _ => vertexcodec::encode_vertex_buffer_level(
                &mut encoded,
                plain,
                count,
                stride,
                3,
                version,
            ),
        };
        plain.fill(0);
        let stream = json!({
            "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": encoded_len,
            "byteStride": stride, "count": count, "mode": mode,
        });
        self.buffer.extend(&encoded[..encoded_len]);
        self.root["bufferViews"][view] = json!({
            "buffer": 1, "byteOffset": start, "byteLength": len, "byteStride": stride,
            "extensions": {name: stream},
        });
        self.root["buffers"] =
            json!([{"byteLength": self.buffer.len(), "extensions": {name: {"fallback": true}}}]);
        self.root["extensionsRequired"] = json!([name]);
    }

    fn stream(&mut self, view: usize) -> &mut Value {
        &mut self.root["bufferViews"][view]["extensions"][KHR]
    }

    /// Random positions in view 1, and in view 2 the indices of triangles that use them all.
    fn cloud(random: &mut fastrand::Rng, count: usize, index_size: usize) -> Self {
        let mut gltf = Self::triangle();
        let positions: Vec<_> = (0..count * 3).map(|_| random.f32()).collect();
        gltf.floats("VEC3", count, &positions);
        let corners = (2..count as u32).flat_map(|last| [last - 2, last - 1, last]);
        let bytes: Vec<_> =
            corners.flat_map(|at| at.to_le_bytes().into_iter().take(index_size)).collect();
        let component = if index_size == 2 { 5123 } else { 5125 };
        gltf.accessor("SCALAR", component, bytes.len() / index_size, &bytes);
        *gltf.primitive() = json!({"attributes": {"POSITION": 1}, "indices": 2});
        gltf
    }

    fn compressed_cloud() -> Self {
        let mut gltf = Self::cloud(&mut fastrand::Rng::with_seed(1), 100, 2);
        gltf.compress(KHR, 1, "ATTRIBUTES", 12, 1);
        gltf.compress(KHR, 2, "TRIANGLES", 2, 1);
        gltf
    }
}

/// Each triangle's corners, from the least, as the codec may turn a triangle.
fn triangles(gltf: &Gltf) -> Vec<[[u32; 3]; 3]> {
    let scene = gltf.game().load::<Scene>("a.glb");
    let geometry = first_geometry(&scene);
    let corners = |triangle: &[u32; 3]| {
        let mut corners = triangle.map(|at| geometry.positions()[at as usize].map(f32::to_bits));
        let least = (0..3).min_by_key(|&at| corners[at]).unwrap();
        corners.rotate_left(least);
        corners
    };
    geometry.indices().as_chunks().0.iter().map(corners).collect()
}

#[test]
fn every_mode_and_version_gives_what_was_encoded() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, version) in [(EXT, 0), (KHR, 0), (KHR, 1)] {
        for (mode, size) in [("TRIANGLES", 2), ("TRIANGLES", 4), ("INDICES", 2), ("INDICES", 4)] {
            let count = random.usize(3..700);
            let mut gltf = Gltf::cloud(&mut random, count, size);
            let wanted = triangles(&gltf);
            gltf.compress(name, 1, "ATTRIBUTES", 12, version);
            gltf.compress(name, 2, mode, size, version);
            assert_eq!(triangles(&gltf), wanted, "{name} {version} {mode} {size}");
        }
    }
}

#[test]
fn every_filter_is_undone() {
    fn bytes<T: Copy + Default, const N: usize>(
        to_bytes: fn(T) -> [u8; N],
        encode: impl Fn(&mut [T]),
    ) -> Vec<u8> {
        let mut numbers = [T::default(); 12];
        encode(&mut numbers);
        numbers.into_iter().flat_map(to_bytes).collect()
    }
    let units = [0.6, 0.0, 0.8, 1.0, 0.0, 0.28, 0.96, 1.0, 0.8, 0.6, 0.0, 1.0];
    let turns = [0.6, 0.0, 0.0, 0.8, 0.0, 0.96, 0.0, 0.28, 0.5, 0.5, 0.5, 0.5];
    let exponents = |out: &mut [u32]| {
        encode_filter_exp(out, 16, 15, &units, ExpMode::Separate);
    };
    let cases = [
        (
            "OCTAHEDRAL",
            5120,
            units,
            bytes(i8::to_le_bytes, |out| encode_filter_oct8(out, 8, &units)),
        ),
        (
            "OCTAHEDRAL",
            5122,
            units,
            bytes(i16::to_le_bytes, |out| encode_filter_oct16(out, 12, &units)),
        ),
        (
            "QUATERNION",
            5122,
            turns,
            bytes(i16::to_le_bytes, |out| encode_filter_quat(out, 12, &turns)),
        ),
        ("EXPONENTIAL", 5126, units, bytes(u32::to_le_bytes, exponents)),
        ("COLOR", 5121, units, bytes(u8::to_le_bytes, |out| encode_filter_color8(out, 8, &units))),
        (
            "COLOR",
            5123,
            units,
            bytes(u16::to_le_bytes, |out| encode_filter_color16(out, 12, &units)),
        ),
    ];
    for (filter, component, wanted, filtered) in cases {
        let mut gltf = Gltf::triangle();
        let colors = gltf.accessor("VEC4", component, 3, &filtered);
        gltf.root["accessors"][colors]["normalized"] = json!(component != 5126);
        gltf.primitive()["attributes"]["COLOR_0"] = json!(colors);
        gltf.compress(KHR, 1, "ATTRIBUTES", filtered.len() / 3, 1);
        gltf.stream(1)["filter"] = json!(filter);
        let scene = gltf.game().load::<Scene>("a.glb");
        let found = first_geometry(&scene).colors().as_flattened();
        let is_near = found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 0.02);
        assert!(is_near && found.len() == 12, "{filter} {component}: {found:?}");
    }
}

#[test]
fn a_compressed_skin_and_clip_move_alike_and_need_no_source() {
    let mut gltf = Gltf::rigged().with("/scenes/0/nodes", json!([0, 2]));
    let wanted = skinned(&gltf.game().load("a.glb"), 1.0);
    for (view, stride) in [12, 4, 16, 4, 16, 4].into_iter().enumerate() {
        gltf.compress(EXT, view, "ATTRIBUTES", stride, 0);
    }
    assert_eq!(skinned(&gltf.game().load("a.glb"), 1.0), wanted);
    let (warnings, keeps_source) = parse_of(&gltf.game(), "a.glb");
    assert!(warnings.is_empty() && !keeps_source, "{warnings:?}");
}

#[test]
fn a_fallback_file_is_not_read() {
    let gltf = Gltf::compressed_cloud().with("/buffers/0/uri", json!("absent.bin"));
    assert_eq!(triangles(&gltf).len(), 98);
}

#[test]
fn what_the_codecs_do_not_take_is_refused() {
    let refused = |view: usize, key: &str, value: Value, kind, words: &str| {
        let mut gltf = Gltf::compressed_cloud();
        gltf.stream(view)[key] = value;
        gltf.game().fails::<Scene>("a.glb", kind, words);
    };
    let invalid = |view, key, value, words| refused(view, key, value, ErrorKind::Invalid, words);
    for stride in [0, 6, 260] {
        invalid(1, "byteStride", json!(stride), "buffer view 1 cannot have 100 elements");
    }
    invalid(2, "byteStride", json!(1), "of 1 bytes in mode \"TRIANGLES\"");
    invalid(2, "count", json!(100), "cannot have 100 elements");
    invalid(1, "mode", json!("OTHER"), "in mode \"OTHER\"");
    for filter in ["OCTAHEDRAL", "QUATERNION", "COLOR", "OTHER"] {
        invalid(1, "filter", json!(filter), "cannot have filter");
    }
    invalid(2, "filter", json!("EXPONENTIAL"), "cannot have filter");
    invalid(1, "byteLength", json!(200), "view 1 has meshopt data that is damaged or cut short");
    invalid(2, "byteLength", json!(0), "view 2 has meshopt data that is damaged or cut short");
    invalid(1, "byteOffset", json!(u64::MAX), "buffer view 1 reaches past the end");
    invalid(1, "buffer", json!(2), "buffer 2, and has only 2");
    refused(1, "count", json!(1u64 << 62), ErrorKind::TooLarge, "a.glb");
}

#[test]
fn views_that_multiply_a_small_stream_are_refused() {
    let mut gltf = Gltf::triangle();
    let view = gltf.view(&vec![0; 1 << 20]);
    gltf.compress(KHR, view, "ATTRIBUTES", 256, 1);
    for _ in 0..64 {
        gltf.push("bufferViews", gltf.root["bufferViews"][view].clone());
    }
    gltf.game().fails::<Scene>("a.glb", ErrorKind::TooLarge, "a.glb");
}

#[test]
fn damage_is_survived() {
    for (mode, version) in [("TRIANGLES", 0), ("INDICES", 1)] {
        let mut gltf = Gltf::cloud(&mut fastrand::Rng::with_seed(1), 20, 2);
        gltf.compress(KHR, 1, "ATTRIBUTES", 12, version);
        gltf.compress(KHR, 2, mode, 2, version);
        gltf.survives_damage_to_its_buffer();
    }
}
