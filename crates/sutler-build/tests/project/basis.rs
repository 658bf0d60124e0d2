//! Basis Universal in a pack: transcoded for the player's device, unless the build compresses it.

use sutler::settings::GpuFamily;
use sutler::{Bitmap, PixelFormat};

use crate::images::glb;
use crate::studio::*;

const COLOR: [u8; 4] = [10, 120, 230, 255];

/// UASTC of 64×64, in blocks of one colour.
fn uastc() -> Vec<u8> {
    let block = (u128::from(u32::from_le_bytes(COLOR)) << 5 | 0x17).to_le_bytes();
    let header = [0, 1, 64, 64, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0, 148, 0, 4096, 0, 4096, 0];
    let descriptor = [44, 0, 40 << 16 | 2, 2 << 16 | 1 << 8 | 166, 0x303, 16, 0, 0, 0, 0, 0];
    let words = header.into_iter().chain(descriptor).flat_map(u32::to_le_bytes);
    [b"\xabKTX 20\xbb\r\n\x1a\n".to_vec(), words.collect(), block.repeat(256)].concat()
}

/// The format of the file, and of its copy in a model, for a device that takes these families.
fn shipped(rules: &str, devices: &[&[GpuFamily]]) -> Vec<PixelFormat> {
    let studio = Studio::new();
    let material = r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#;
    _ = studio.save("a.ktx2", uastc()).save("a.glb", glb(material, &uastc())).rules(rules).build();
    let format = |families: &&[GpuFamily]| {
        let assets = studio.shipped();
        GpuFamily::set_for(&assets, families).unwrap();
        let [alone, embedded] =
            ["a.ktx2", "a.glb#image0"].map(|name| assets.load::<Bitmap>(name).unwrap().snapshot());
        assert!(alone.to_rgba8().iter().zip(COLOR).all(|(own, color)| own.abs_diff(color) <= 4));
        assert_eq!(alone.format(), embedded.format());
        alone.format()
    };
    devices.iter().map(format).collect()
}

#[test]
fn the_players_device_chooses_its_format() {
    let formats = shipped("", &[&[GpuFamily::Bc], &[GpuFamily::Astc], &[]]);
    assert_eq!(formats, [PixelFormat::Bc7, PixelFormat::Astc4x4, PixelFormat::Rgba8]);
}

#[test]
fn a_build_that_compresses_images_chooses_in_its_place() {
    let rules = "[[rule]]\nfiles = '*'\ncompression = 'bc3'";
    assert_eq!(shipped(rules, &[&[GpuFamily::Astc]]), [PixelFormat::Bc3]);
}
