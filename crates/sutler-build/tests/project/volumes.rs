//! Volumes in a pack.

use sutler::{PixelFormat, Shape, Texture};

use crate::studio::*;

/// A DDS of RGBA8 with five slices of 8×8.
fn volume() -> Vec<u8> {
    let mut header = [0_u32; 32];
    header[..8].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0, 8, 8, 0, 5, 1]);
    header[20..29].copy_from_slice(&[
        0x41,
        0,
        32,
        0xff,
        0xff00,
        0xff_0000,
        0xff00_0000,
        0,
        0x20_0000,
    ]);
    let slices = (0..5).flat_map(|seed| pixels(8, 8, seed));
    header.into_iter().flat_map(u32::to_le_bytes).chain(slices).collect()
}

#[test]
fn a_volume_stays_lossless_unless_a_rule_names_a_format() {
    for rule in
        ["", "mips = 'ready'", "max_size = 4", "compression = 'auto'", "compression = 'bc7'"]
    {
        let studio = Studio::new();
        _ = studio
            .save("fog.dds", volume())
            .rules(&format!("[[rule]]\nfiles = '*.dds'\ncook = true\n{rule}"))
            .build();
        let [folder, pack] = [studio.open(&["assets"]), studio.shipped()]
            .map(|assets| assets.load::<Texture>("fog.dds").unwrap().snapshot());
        assert_eq!((pack.shape(), pack.width(), pack.levels()), (Shape::Volume(5), 8, 4), "{rule}");
        if rule.contains("bc7") {
            assert_eq!(pack.format(), PixelFormat::Bc7);
        } else {
            assert!(
                pack.surfaces()
                    .map(|it| &it.pixels()[..])
                    .eq(folder.surfaces().map(|it| &it.pixels()[..])),
                "{rule}"
            );
        }
    }
}
