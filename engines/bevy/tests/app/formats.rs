//! The formats that images get on each GPU, which decide how Bevy's shaders read them.

use bevy_image::{CompressedImageFormats as Gpu, Image};
use png::{BitDepth, ColorType};
use wgpu_types::{AstcBlock, AstcChannel, TextureDimension, TextureFormat};

use crate::harness::{AS_USUAL, Change, Game, Project, png};

const AS_DATA: Change = |settings| settings.is_srgb = false;
const TILTED: [u8; 4] = [204, 128, 229, 255];

/// A pack whose `a.png` is of one colour.
fn cooked(side: u32, color: [u8; 4], rules: &str) -> Project {
    let pixels = color.repeat((side * side) as usize);
    let project = Project::new();
    project.save("assets/a.png", png(side, ColorType::Rgba, BitDepth::Eight, &pixels));
    project.save("assets/sutler.toml", rules).build();
    project
}

fn load(project: &Project, path: &'static str, gpu: Gpu, change: Change) -> Image {
    Game::unfinished(project.tree("game.pak"), gpu).finish().image(path, change).unwrap()
}

fn astc(block: AstcBlock, channel: AstcChannel) -> TextureFormat {
    TextureFormat::Astc { block, channel }
}

#[track_caller]
fn assert_decoded(image: &Image, format: TextureFormat, pixel: &[u8]) {
    assert_eq!(image.texture_descriptor.format, format);
    let data = image.data.as_ref().unwrap();
    let levels = 0..image.texture_descriptor.mip_level_count;
    let count: u32 = levels.map(|level| (image.width() >> level).pow(2)).sum();
    assert_eq!(data.len(), count as usize * pixel.len());
    assert!(data.iter().zip(pixel.iter().cycle()).all(|(a, b)| a.abs_diff(*b) <= 3), "{data:?}");
}

#[test]
fn each_gpu_gets_its_own_form_from_one_pack() {
    let rules = "role = 'color'\ncompression = 'auto'\nwhole_blocks = true\n\
                 gpu_formats = ['bc', 'astc', 'etc2']";
    let project = cooked(64, [255, 0, 0, 255], rules);
    for (gpu, format) in [
        (Gpu::BC, TextureFormat::Bc1RgbaUnormSrgb),
        (Gpu::ASTC_LDR | Gpu::ETC2, astc(AstcBlock::B8x8, AstcChannel::UnormSrgb)),
        (Gpu::ETC2, TextureFormat::Etc2Rgb8UnormSrgb),
    ] {
        assert_eq!(load(&project, "a.png", gpu, AS_USUAL).texture_descriptor.format, format);
    }
    let decoded = load(&project, "a.png", Gpu::NONE, AS_USUAL);
    assert_decoded(&decoded, TextureFormat::Rgba8UnormSrgb, &[255, 0, 0, 255]);
}

#[test]
fn sides_that_are_not_whole_blocks_are_decoded_at_their_own_size() {
    let project = cooked(16, [0, 0, 255, 255], "compression = 'astc6x6'");
    let image = load(&project, "a.png", Gpu::ASTC_LDR, AS_USUAL);
    assert_eq!(image.width(), 16);
    assert_decoded(&image, TextureFormat::Rgba8UnormSrgb, &[0, 0, 255, 255]);
}

#[test]
fn a_normal_map_has_x_and_y_in_red_and_green_of_a_format_whose_z_bevy_rebuilds() {
    let rules = "role = 'normal'\ncompression = 'auto'\ngpu_formats = ['bc', 'astc', 'etc2']";
    let project = cooked(48, TILTED, rules);
    let format = |gpu, change| load(&project, "a.png", gpu, change).texture_descriptor.format;
    assert_eq!(format(Gpu::BC, AS_DATA), TextureFormat::Bc5RgUnorm);
    assert_eq!(format(Gpu::ETC2, AS_DATA), TextureFormat::EacRg11Unorm);
    let as_color = load(&project, "a.png", Gpu::BC, AS_USUAL);
    assert_decoded(&as_color, TextureFormat::Rgba8UnormSrgb, &TILTED);
    // These ASTC blocks have y in alpha.
    for gpu in [Gpu::ASTC_LDR, Gpu::NONE] {
        let image = load(&project, "a.png", gpu, AS_DATA);
        assert_decoded(&image, TextureFormat::Rg8Unorm, &TILTED[..2]);
    }

    let project = cooked(48, TILTED, &format!("{rules}\nwhole_blocks = true"));
    let image = load(&project, "a.png", Gpu::ASTC_LDR, AS_DATA);
    assert_eq!(image.texture_descriptor.format, astc(AstcBlock::B12x12, AstcChannel::Unorm));
}

#[test]
fn a_grey_map_has_its_value_in_every_channel_that_a_material_reads() {
    let grey = [90, 90, 90, 255];
    let project = cooked(64, grey, "role = 'one_channel'\ncompression = 'auto'");
    assert_decoded(&load(&project, "a.png", Gpu::BC, AS_DATA), TextureFormat::Rgba8Unorm, &grey);
    let as_color = load(&project, "a.png", Gpu::BC, AS_USUAL);
    assert_decoded(&as_color, TextureFormat::Rgba8UnormSrgb, &grey);
}

#[test]
fn a_rules_own_choice_of_one_or_two_channels_is_kept() {
    for (color, rules, format) in [
        ([90, 90, 90, 255], "compression = 'bc4'", TextureFormat::Bc4RUnorm),
        (TILTED, "compression = 'bc5'", TextureFormat::Bc5RgUnorm),
    ] {
        let project = cooked(8, color, &format!("color_space = 'linear'\n{rules}"));
        for change in [AS_DATA, AS_USUAL] {
            assert_eq!(load(&project, "a.png", Gpu::BC, change).texture_descriptor.format, format);
        }
    }
}

#[test]
fn a_volume_has_its_slices_level_by_level() {
    const VOLUME: u32 = 0x20_0000;
    let mut header = [0; 32];
    header[..8].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x82_100F, 2, 2, 8, 2, 2]);
    header[19..29].copy_from_slice(&[
        32,
        0x41,
        0,
        32,
        0xFF,
        0xFF00,
        0xFF_0000,
        0xFF << 24,
        0x40_1008,
        VOLUME,
    ]);
    let slices: Vec<u8> = (0..(8 + 1) * 4).collect();
    let project = Project::new();
    let file = [header.map(u32::to_le_bytes).as_flattened(), &slices].concat();
    project.save("assets/fog.dds", file).build();

    let Image { texture_descriptor: fog, data, .. } = load(&project, "fog.dds", Gpu::BC, AS_USUAL);
    assert_eq!((fog.dimension, fog.size.depth_or_array_layers), (TextureDimension::D3, 2));
    assert_eq!((fog.mip_level_count, data), (2, Some(slices)));
}

#[test]
#[cfg(feature = "hdr")]
fn light_stays_brighter_than_white_whether_it_is_cooked_or_not() {
    // Each pixel's red, green and blue are 4.
    let file = [
        &b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4 +X 4\n"[..],
        &[128, 128, 128, 131].repeat(16),
    ];
    let project = Project::new();
    project.save("assets/sky.hdr", file.concat());
    project.save("assets/sutler.toml", "compression = 'bc6h'").build();
    let load = |source, gpu| {
        let mut game = Game::unfinished(project.tree(source), gpu).finish();
        game.wait::<Image>(&game.server.load("sky.hdr")).unwrap().clone()
    };
    assert_eq!(load("game.pak", Gpu::BC).texture_descriptor.format, TextureFormat::Bc6hRgbUfloat);
    for (source, format) in
        [("game.pak", TextureFormat::Rgba16Float), ("assets", TextureFormat::Rgba32Float)]
    {
        let sky = load(source, Gpu::NONE);
        assert_eq!(sky.texture_descriptor.format, format);
        assert!((sky.get_color_at(1, 1).unwrap().to_linear().red - 4.0).abs() < 0.1);
    }
}

/// A KTX2 file of 4×4 pixels: one UASTC block of one colour.
fn basis_universal(color: [u8; 4]) -> Vec<u8> {
    const UASTC_IN_SRGB: u32 = u32::from_le_bytes([166, 1, 2, 0]);
    let header = [0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0];
    let level = [160, 0, 16, 0, 16, 0];
    let descriptor = [44, 0, 2 | 40 << 16, UASTC_IN_SRGB, 0x303, 16, 0, 127 << 16, 0, 0, u32::MAX];
    let words = [&header[..], &level, &descriptor, &[0; 3]].concat();
    let words = Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes));
    let block = 0x17 | u128::from(u32::from_le_bytes(color)) << 5;
    [&b"\xabKTX 20\xbb\r\n\x1a\n"[..], &words, &block.to_le_bytes()].concat()
}

#[test]
fn basis_universal_that_bevy_refuses_becomes_what_the_gpu_takes() {
    let project = Project::new();
    project.save("assets/a.ktx2", basis_universal(TILTED)).build().save("assets/cut.ktx2", "KTX");
    for (gpu, format) in [
        (Gpu::BC, TextureFormat::Bc7RgbaUnormSrgb),
        (Gpu::ASTC_LDR, astc(AstcBlock::B4x4, AstcChannel::UnormSrgb)),
    ] {
        assert_eq!(load(&project, "a.ktx2", gpu, AS_USUAL).texture_descriptor.format, format);
    }
    let mut game = Game::on(project.tree("assets"));
    assert_decoded(
        &game.image("a.ktx2", AS_USUAL).unwrap(),
        TextureFormat::Rgba8UnormSrgb,
        &TILTED,
    );
    let error = game.image("cut.ktx2", AS_USUAL).unwrap_err();
    assert!(error.contains("cut.ktx2") && error.contains("nor can Sutler"), "{error}");
}
