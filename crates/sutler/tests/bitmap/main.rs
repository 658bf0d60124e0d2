//! Tests of the `Bitmap` kind. Each format's module writes its own files.

#![cfg(all(
    feature = "png",
    feature = "jpeg",
    feature = "tga",
    feature = "bmp",
    feature = "webp",
    feature = "dds",
    feature = "basis",
    feature = "hdr",
    feature = "exr"
))]

mod basis;
mod bmp;
mod containers;
mod damage;
mod dds;
mod exr;
mod fallback;
mod hdr;
mod heap;
mod jpeg;
mod kind;
mod ktx2;
mod notes;
mod orientation;
mod partial;
mod png;
#[path = "../seeds/mod.rs"]
mod seeds;
mod tga;
mod webp;

use sutler::{Bitmap, Error, ErrorKind, Pool};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];

/// Decodes under a TGA's name, which content with a signature overrules.
fn decode(file: &[u8]) -> Result<Bitmap, Error> {
    Bitmap::decode(&file.into(), "image.tga", &Pool::with_limit(64 << 20))
}

#[track_caller]
fn pixels(file: &[u8]) -> Vec<[u8; 4]> {
    seeds::keep(&[("image.tga", file)]);
    decode(file).unwrap().to_rgba8().as_chunks().0.to_vec()
}

#[track_caller]
fn floats(file: &[u8]) -> Vec<[f32; 4]> {
    seeds::keep(&[("image.tga", file)]);
    let mut texels = Vec::new();
    decode(file).unwrap().surface(0, 0).unwrap().read_rows(|row| texels.extend(&*row)).unwrap();
    texels
}

#[track_caller]
fn assert_refused(file: &[u8], kind: ErrorKind, words: &str) {
    let error = decode(file).unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{:?}: {error}",
        error.kind()
    );
}

fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}
