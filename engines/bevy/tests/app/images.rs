use bevy_asset::RenderAssetUsages;
use bevy_image::{CompressedImageFormats, Image, ImageArrayLayout, ImageSampler};
use png::{BitDepth, ColorType};
use sutler::vfs::OpenOptions;
use wgpu_types::{TextureFormat, TextureViewDimension};

use crate::harness::{AS_USUAL, Change, Game, Project, linear_meta, plain, png};

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// An 8×8 image in which no two neighbours are alike.
fn varied(color: ColorType, depth: BitDepth) -> Vec<u8> {
    let len = 64 * color.samples() * depth as usize / 8;
    png(8, color, depth, &(0..len).map(|index| (index * 7) as u8).collect::<Vec<_>>())
}

/// Checks that the pack has no source to fall back on.
fn assert_same_as_bevys(project: &Project, path: &'static str, change: Change) -> Image {
    let files = project.tree("game.pak");
    assert!(!files.file(path).unwrap().has_source());
    let cooked = Game::on(files).image(path, change).unwrap();
    assert_eq!(
        cooked,
        Game::without_sutler(project.path("assets")).image(path, change).unwrap(),
        "{path}"
    );
    cooked
}

#[test]
fn a_cooked_image_equals_the_one_that_bevy_loads_from_its_file() {
    let files = [
        ("rgba.png", ColorType::Rgba, BitDepth::Eight),
        ("art/rgb@2x.png", ColorType::Rgb, BitDepth::Eight),
        ("grey.png", ColorType::Grayscale, BitDepth::Eight),
        ("deep.png", ColorType::Rgb, BitDepth::Sixteen),
        ("deep grey.png", ColorType::GrayscaleAlpha, BitDepth::Sixteen),
    ];
    let project = Project::new();
    for (path, color, depth) in files {
        project.save(&format!("assets/{path}"), varied(color, depth));
    }
    project.build();
    for (path, ..) in files {
        assert_same_as_bevys(&project, path, AS_USUAL);
    }
}

#[test]
fn a_cooked_image_is_not_turned_by_its_exif_orientation() {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 4, 2);
    encoder.set_color(ColorType::Rgba);
    let mut writer = encoder.write_header().unwrap();
    let quarter_turn = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    writer.write_chunk(png::chunk::ChunkType(*b"eXIf"), quarter_turn).unwrap();
    writer.write_image_data(&(0..32).collect::<Vec<u8>>()).unwrap();
    writer.finish().unwrap();
    let project = Project::new();
    project.save("assets/photo.png", file).build();
    assert_eq!(assert_same_as_bevys(&project, "photo.png", AS_USUAL).width(), 4);
}

#[test]
fn data_never_gets_pixels_that_were_averaged_as_colour() {
    let as_data: Change = |settings| settings.is_srgb = false;
    let project = Project::new();
    project.save("assets/map.png", varied(ColorType::Rgba, BitDepth::Eight));
    let load = |rules: &str| {
        project.save("assets/sutler.toml", rules).build();
        let image = Game::on(project.tree("game.pak")).image("map.png", as_data);
        image.map(|image| image.texture_descriptor.mip_level_count)
    };
    assert_eq!(load("mips = 'ready'"), Ok(1));
    assert_eq!(load("mips = 'ready'\ncolor_space = 'linear'"), Ok(4));
    assert!(load("max_size = 4").unwrap_err().contains("color_space"));
    assert_eq!(load("max_size = 4\nalso_cook = ['{Linear}']"), Ok(1));
}

#[test]
fn bevys_settings_apply_to_a_cooked_image() {
    let project = Project::new();
    project.save("assets/tiles.png", varied(ColorType::Rgba, BitDepth::Eight)).build();
    let usual = assert_same_as_bevys(&project, "tiles.png", AS_USUAL);
    let changes: [Change; 8] = [
        |settings| settings.is_srgb = false,
        |settings| settings.sampler = ImageSampler::nearest(),
        |settings| settings.asset_usage = RenderAssetUsages::MAIN_WORLD,
        |settings| settings.texture_format = Some(TextureFormat::Rgba8Uint),
        |settings| settings.array_layout = Some(ImageArrayLayout::RowCount { rows: 2 }),
        |settings| settings.array_layout = Some(ImageArrayLayout::RowHeight { pixels: 2 }),
        |settings| {
            settings.array_layout = Some(ImageArrayLayout::GridCount { columns: 4, rows: 2 })
        },
        |settings| {
            settings.array_layout =
                Some(ImageArrayLayout::GridSize { tile_width_pixels: 4, tile_height_pixels: 2 });
        },
    ];
    for change in changes {
        assert_ne!(assert_same_as_bevys(&project, "tiles.png", change), usual);
    }
    let no_rows: Change =
        |settings| settings.array_layout = Some(ImageArrayLayout::RowHeight { pixels: 0 });
    let error = Game::on(project.tree("game.pak")).image("tiles.png", no_rows).unwrap_err();
    assert!(error.contains("no pixels"), "{error}");
}

#[test]
fn a_meta_file_applies_to_a_cooked_image() {
    let project = Project::new();
    project
        .save("assets/normals.png", plain(BLUE))
        .save("assets/normals.png.meta", linear_meta())
        .build();
    let image = assert_same_as_bevys(&project, "normals.png", AS_USUAL);
    assert_eq!(image.texture_descriptor.format, TextureFormat::Rgba8Unorm);
}

#[test]
fn an_image_of_one_channel_needs_its_source_kept() {
    let grey = varied(ColorType::Grayscale, BitDepth::Eight);
    let project = Project::new();
    project.save("assets/kept.png", &grey).save("assets/dropped.png", &grey);
    project.save("assets/sutler.toml", "[[rule]]\nfiles = 'kept.png'\nkeep_source = true").build();
    let mut game = Game::on(project.tree("game.pak"));
    let as_grey: Change = |settings| settings.expand_grayscale = false;
    assert_eq!(
        game.image("kept.png", as_grey).unwrap().texture_descriptor.format,
        TextureFormat::R8Unorm
    );
    let error = game.image("dropped.png", as_grey).unwrap_err();
    assert!(error.contains("keep_source"), "{error}");
}

#[test]
fn blocks_and_levels_reach_a_gpu_that_reads_them_and_are_decoded_for_another() {
    let project = Project::new();
    project
        .save("assets/wall.png", plain(RED))
        .save("assets/sutler.toml", "compression = 'bc1'")
        .build();
    let load = |formats| {
        let mut game = Game::unfinished(project.tree("game.pak"), formats).finish();
        let Image { texture_descriptor, data, .. } = game.image("wall.png", AS_USUAL).unwrap();
        (texture_descriptor.format, texture_descriptor.mip_level_count, data.unwrap())
    };
    let (format, levels, blocks) = load(CompressedImageFormats::BC);
    assert_eq!((format, levels, blocks.len()), (TextureFormat::Bc1RgbaUnormSrgb, 4, (4 + 3) * 8));
    let pixels = RED.repeat(64 + 16 + 4 + 1);
    assert_eq!(load(CompressedImageFormats::NONE), (TextureFormat::Rgba8UnormSrgb, 4, pixels));
}

#[test]
fn a_cooked_cube_map_is_viewed_as_one() {
    const ALL_SIX_FACES: u32 = 0xFE00;
    let mut header = [0; 32];
    header[..6].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x100F, 1, 1, 4]);
    header[19..29].copy_from_slice(&[
        32,
        0x41,
        0,
        32,
        0xFF,
        0xFF00,
        0xFF_0000,
        0xFF00_0000,
        0x1008,
        ALL_SIX_FACES,
    ]);
    let faces: Vec<u8> = (0..24).collect();
    let project = Project::new();
    project
        .save("assets/sky.dds", [header.map(u32::to_le_bytes).as_flattened(), &faces].concat())
        .build();

    let sky = Game::on(project.tree("game.pak")).image("sky.dds", AS_USUAL).unwrap();
    assert_eq!(sky.texture_descriptor.size.depth_or_array_layers, 6);
    assert_eq!(sky.texture_view_descriptor.unwrap().dimension, Some(TextureViewDimension::Cube));
    assert_eq!(sky.data, Some(faces));
}

#[test]
fn a_sprite_in_an_atlas_loads_as_its_own_image() {
    let project = Project::new();
    project
        .save("assets/a.png", varied(ColorType::Rgba, BitDepth::Eight))
        .save("assets/b.png", plain(BLUE));
    project.save("assets/sutler.toml", "atlas = 'all'").build();
    assert_same_as_bevys(&project, "a.png", AS_USUAL);
    assert_same_as_bevys(&project, "b.png", AS_USUAL);

    let mut game = Game::on(project.tree("game.pak"));
    let folder = game.server.load_folder("");
    game.wait(&folder).unwrap();
    assert_eq!(game.listed(&folder), ["a.png", "b.png"]);
}

#[test]
fn a_mods_loose_image_replaces_a_cooked_one_and_a_broken_one_fails_alone() {
    let project = Project::new();
    for name in ["ship", "sky", "sea"] {
        project.save(&format!("assets/{name}.png"), plain(RED));
    }
    project
        .build()
        .save("mods/blue/ship.png", plain(BLUE))
        .save("mods/blue/sea.png", "not an image");
    let files = project.tree("game.pak");
    assert!(
        files.mount_mods(project.path("mods"), &OpenOptions::new()).unwrap().skipped.is_empty()
    );
    let mut game = Game::on(files);
    assert!(game.image("sea.png", AS_USUAL).unwrap_err().contains("sea.png"));
    assert_eq!(game.image("ship.png", AS_USUAL).unwrap().data, Some(BLUE.repeat(64)));
    assert_eq!(game.image("sky.png", AS_USUAL).unwrap().data, Some(RED.repeat(64)));
}

#[test]
fn a_cooked_image_can_be_asked_for_while_plugins_are_still_being_added() {
    let project = Project::new();
    project.save("assets/logo.png", plain(RED)).build();
    let game = Game::unfinished(project.tree("game.pak"), CompressedImageFormats::NONE);
    let logo = game.server.load::<Image>("logo.png");
    assert_eq!(game.finish().wait(&logo).unwrap().data, Some(RED.repeat(64)));
}
