//! Tests of the `Texture` kind, through a manager.

#![cfg(all(feature = "texture", feature = "dds", feature = "ktx2"))]

#[path = "../bitmap/containers.rs"]
mod containers;
mod descriptors;
mod filters;
mod levels;
mod mips;
mod volumes;

use std::sync::Arc;

use sutler::vfs::Memory;
use sutler::{Assets, Builder, Texture};

fn builder(files: &[(&str, Vec<u8>)]) -> Builder {
    let memory = Memory::new("test");
    for (name, content) in files {
        memory.insert(name, content.clone()).unwrap();
    }
    Assets::builder().mount(memory).threads(1)
}

/// An RGBA8 file that declares no colour space.
fn image(width: u32, height: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    containers::dds(
        width,
        height,
        1,
        &[0x41, 0, 32, 0xff, 0xff00, 0xff_0000, 0xff00_0000],
        pixels.as_flattened(),
    )
}

#[track_caller]
fn load(assets: &Assets, descriptor: &str) -> Arc<Texture> {
    assets.load::<Texture>(descriptor).unwrap().snapshot()
}
