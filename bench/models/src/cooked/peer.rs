//! gltfpack, and meshoptimizer's own decoder in C++.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use meshopt::ffi;
use serde::Deserialize;

use crate::files::Files;

/// Packs into `folder` each file that is not there yet, and returns those that gltfpack accepts.
pub fn pack(gltfpack: &Path, sources: &Files, flags: &[&str], folder: &Path) -> Files {
    let is_packed = |name: &str| {
        let packed = folder.join(name);
        if zipped(&packed).exists() {
            return true;
        }
        fs::create_dir_all(packed.parent().unwrap()).unwrap();
        if !packed.exists() {
            let mut command = Command::new(gltfpack);
            command.args(["-cc", "-tr"]).args(flags).arg("-i").arg(sources.root.join(name));
            command
                .arg("-o")
                .arg(&packed)
                .stderr(Stdio::null())
                .status()
                .expect("gltfpack is installed");
        }
        let Ok(bytes) = fs::read(&packed) else { return false };
        fs::write(zipped(&packed), zstd::bulk::compress(&bytes, 19).unwrap()).unwrap();
        true
    };
    sources.filter(is_packed).in_root(folder)
}

pub fn zipped(packed: &Path) -> PathBuf {
    packed.with_added_extension("zst")
}

pub fn download_size(files: &Files) -> u64 {
    files.names.iter().map(|name| zipped(&files.root.join(name)).metadata().unwrap().len()).sum()
}

/// The least of the JSON that decoding needs. The peer builds no nodes, materials or clips.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Root<'a> {
    #[serde(borrow, default)]
    buffer_views: Vec<View<'a>>,
}

#[derive(Deserialize)]
struct View<'a> {
    target: Option<u32>,
    #[serde(borrow)]
    extensions: Option<Extensions<'a>>,
}

#[derive(Deserialize)]
struct Extensions<'a> {
    #[serde(borrow, rename = "EXT_meshopt_compression")]
    compression: Compression<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compression<'a> {
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: &'a str,
    filter: Option<&'a str>,
}

/// Each compressed view of a GLB file, and how many of their bytes are vertices.
pub fn decode(file: &[u8]) -> (Vec<Vec<u32>>, usize) {
    const ARRAY_BUFFER: u32 = 34_962;
    let json_len = u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
    let root: Root<'_> = serde_json::from_slice(&file[20..][..json_len]).unwrap();
    let (mut views, mut vertex_bytes) = (Vec::new(), 0);
    for View { target, extensions } in root.buffer_views {
        let Some(Extensions { compression: own }) = extensions else { continue };
        views.push(own.decode(&file[28 + json_len + own.byte_offset..][..own.byte_length]));
        if target == Some(ARRAY_BUFFER) {
            vertex_bytes += own.count * own.byte_stride;
        }
    }
    (views, vertex_bytes)
}

impl Compression<'_> {
    fn decode(&self, bytes: &[u8]) -> Vec<u32> {
        let decode = match self.mode {
            "ATTRIBUTES" => ffi::meshopt_decodeVertexBuffer,
            "TRIANGLES" => ffi::meshopt_decodeIndexBuffer,
            _ => ffi::meshopt_decodeIndexSequence,
        };
        let filter = self.filter.map(|filter| match filter {
            "OCTAHEDRAL" => ffi::meshopt_decodeFilterOct,
            "QUATERNION" => ffi::meshopt_decodeFilterQuat,
            "EXPONENTIAL" => ffi::meshopt_decodeFilterExp,
            other => panic!("unknown filter {other}"),
        });
        let (count, stride) = (self.count, self.byte_stride);
        let mut view = vec![0_u32; (count * stride).div_ceil(4)];
        let out = view.as_mut_ptr().cast();
        // SAFETY: `view` is aligned, and has room for `count` elements of `stride` bytes.
        unsafe {
            assert_eq!(decode(out, count, stride, bytes.as_ptr(), bytes.len()), 0);
            if let Some(filter) = filter {
                filter(out, count, stride);
            }
        }
        view
    }
}
