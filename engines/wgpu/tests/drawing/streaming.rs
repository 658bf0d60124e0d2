//! Textures that gain and lose levels. Vulkan copies the levels that stay, and OpenGL loads them again.

use std::time::Duration;

use sutler::vfs::Memory;
use sutler::{Device, Shape, Streamed, Texture, UploadLevels};
use sutler_wgpu::{GpuTexture, Wgpu};
use wgpu::Features;

use crate::blocks::{BC, assert_shows};
use crate::harness::*;

const OPENGL: Features = BC.union(PHONE);
const BACKENDS: [Features; 2] = [BC, OPENGL];
const WHITE: Pixel = [255; 4];
const GREY: Pixel = [188, 188, 188, 255];

/// Random BC1 blocks with every mip level, so that no level or layer looks like another.
fn dds([width, height]: [u32; 2], shape: Shape, seed: u64) -> Vec<u8> {
    let levels = width.max(height).ilog2() + 1;
    let (cube_flag, count) = if shape == Shape::Cube { (4, 1) } else { (0, shape.layers()) };
    let mut header = [0; 37];
    let name = |text: &[u8; 4]| u32::from_le_bytes(*text);
    header[..8].copy_from_slice(&[name(b"DDS "), 124, 0x2_1007, height, width, 0, 0, levels]);
    header[19..22].copy_from_slice(&[32, 4, name(b"DX10")]);
    header[32..36].copy_from_slice(&[71, 3, cube_flag, count]);
    let blocks = |side: u32, level: u32| (side >> level).max(1).div_ceil(4);
    let layer: u32 = (0..levels).map(|at| blocks(width, at) * blocks(height, at) * 8).sum();
    let pixels = (0..u64::from(layer * shape.layers())).map(|at| noise(at + (seed << 24)));
    header.into_iter().flat_map(u32::to_le_bytes).chain(pixels).collect()
}

fn object<'a>(stage: &'a Stage, streamed: &Streamed<Texture>) -> &'a GpuTexture {
    stage.gpu.object(streamed).unwrap()
}

fn settle_at(stage: &mut Stage, streamed: &Streamed<Texture>, level: u32) {
    stage.gpu.pin(streamed, level);
    stage.gpu.settle();
    assert_eq!(object(stage, streamed).first_level(), level);
}

/// Compares the first two levels that it has, and the last, with those of a whole load.
#[track_caller]
fn assert_matches(stage: &Stage, texture: &GpuTexture, whole: &Texture) {
    let first = texture.first_level();
    assert_eq!(first + texture.texture().mip_level_count(), whole.levels());
    for surface in whole.surfaces() {
        if [first, first + 1, whole.levels() - 1].contains(&surface.level()) {
            assert_shows(stage, texture, &surface);
        }
    }
}

fn whole(stage: &Stage, name: &str) -> Texture {
    Texture::clone(&stage.gpu.assets().load::<Texture>(name).unwrap().snapshot())
}

#[test]
fn it_is_blurred_when_far_and_sharp_when_near_and_whole_in_every_frame_between() {
    let square = |x: u32, y: u32| if (x + y).is_multiple_of(2) { WHITE } else { BLACK };
    let board = png(512, 512, |x, y| square(x / 8, y / 8));
    for features in BACKENDS {
        let mut stage = Stage::new(features, &[("board.png", &board)]);
        let board = stage.gpu.stream::<Texture>("board.png");
        stage.gpu.settle();
        // Each frame then writes one piece of a level.
        stage.gpu.set_time_slice(Duration::ZERO);
        for (pixels, level, budget) in [(20.0, 4, None), (512.0, 0, None), (20.0, 4, Some(8000))] {
            stage.gpu.set_budget(budget);
            let mut part_written = 0;
            stage.frames_until(|stage| {
                stage.gpu.want(&board, pixels);
                let texture = object(stage, &board);
                // At 32 pixels, each has two black squares and two white ones.
                let is_sharp = texture.first_level() < 4;
                let expected = |x, y| if is_sharp { square(x, y) } else { GREY };
                assert_near(&stage.sample(texture, "uv, 0"), 2, expected);
                let has_room_for_all = stage.gpu.stats().bytes > 512 * 512 * 4;
                part_written += usize::from(has_room_for_all && texture.first_level() > 0);
                texture.first_level() == level
            });
            assert!(level > 0 || part_written > 2, "{part_written}");
        }
    }
}

#[test]
fn every_layer_keeps_its_levels_as_a_texture_grows_and_shrinks() {
    for features in BACKENDS {
        for (size, shape) in [
            ([1024, 1024], Shape::Single),
            ([128, 64], Shape::Array(2)),
            ([128, 128], Shape::Cube),
            // Its level 0 is whole blocks, and the others are not.
            ([204, 100], Shape::Single),
        ] {
            let mut stage = Stage::new(features, &[("a.dds", &dds(size, shape, 0))]);
            let (streamed, whole) = (stage.gpu.stream::<Texture>("a.dds"), whole(&stage, "a.dds"));
            let coarse = stage.gpu.assets().load::<Texture>("a.dds{Levels=coarse}").unwrap();
            for (level, is_shrunk) in [(2, false), (0, false), (2, true)] {
                let foretold = stage.gpu.engine().size_from(&*coarse.read(), level);
                stage.gpu.set_budget(is_shrunk.then_some(foretold));
                settle_at(&mut stage, &streamed, level);
                assert_eq!(stage.gpu.stats().bytes, foretold);
                let texture = object(&stage, &streamed);
                assert_matches(&stage, texture, &whole);
                let engine = stage.gpu.engine();
                let can_copy = UploadLevels::<Texture>::can_copy_levels(engine, texture, 0);
                assert_eq!(can_copy, features != OPENGL);
            }
        }
    }
}

#[test]
fn a_budget_moves_the_fine_levels_to_the_texture_that_is_near() {
    const BUDGET: u64 = 300_000;
    let files = [0, 1].map(|seed| dds([512, 512], Shape::Single, seed));
    for features in BACKENDS {
        let mut stage = Stage::new(features, &[("a.dds", &files[0]), ("b.dds", &files[1])]);
        stage.gpu.set_budget(BUDGET);
        let [a, b] = ["a.dds", "b.dds"].map(|name| (stage.gpu.stream::<Texture>(name), name));
        for (near, far) in [(&a, &b), (&b, &a)] {
            stage.frames_until(|stage| {
                stage.gpu.want(&near.0, 512.0);
                stage.gpu.want(&far.0, 100.0);
                assert!(stage.gpu.stats().bytes <= BUDGET);
                stage.gpu.residency(&near.0).resident == Some(0) && stage.gpu.is_settled()
            });
            assert!(object(&stage, &far.0).first_level() > 0);
            for (streamed, name) in [near, far] {
                assert_matches(&stage, object(&stage, streamed), &whole(&stage, name));
            }
        }
    }
}

#[test]
fn a_partly_resident_texture_follows_a_save_a_mod_and_a_lost_device() {
    for features in BACKENDS {
        let mut stage = Stage::new(features, &[("a.png", &png(128, 128, |_, _| RED))]);
        let streamed = stage.gpu.stream::<Texture>("a.png");
        settle_at(&mut stage, &streamed, 1);
        let follows = |stage: &mut Stage, old: Pixel, new: Pixel, side: u32| {
            stage.frames_until(|stage| {
                let texture = object(stage, &streamed);
                // The left half shows its first level, and the right half its last.
                let drawn = stage.sample(texture, "uv, step(0.5, uv.x) * 16");
                assert!([old, new].contains(&drawn[0]), "{:?}", drawn[0]);
                assert_near(&drawn, 0, |_, _| drawn[0]);
                drawn[0] == new && texture.first_level() == 1
            });
            assert_eq!(object(stage, &streamed).texture().width(), side);
        };

        stage.save("a.png", png(256, 256, |_, _| GREEN));
        follows(&mut stage, RED, GREEN, 128);

        let skin = Memory::new("mod");
        skin.insert("a.png", png(128, 128, |_, _| BLUE)).unwrap();
        stage.gpu.assets().tree().mount(skin);
        follows(&mut stage, GREEN, BLUE, 64);

        // A game goes on streaming until it hears of the loss.
        stage.device.destroy();
        settle_at(&mut stage, &streamed, 0);
        stage.gpu.pin(&streamed, 1);
        (stage.device, stage.queue) = open_device(features);
        stage.gpu.restore(Wgpu::new(&stage.device, &stage.queue));
        stage.gpu.settle();
        follows(&mut stage, BLUE, BLUE, 64);
    }
}

#[test]
fn staging_memory_is_bounded_while_a_device_settles() {
    const COUNT: u64 = 150;
    let (mut stage, files) = (Stage::new(BC, &[]), Memory::new("world"));
    let file = sutler::Buffer::from(dds([1024, 1024], Shape::Single, 0));
    for index in 0..COUNT {
        files.insert(&format!("{index}.dds"), file.clone()).unwrap();
    }
    let assets = sutler::Assets::builder().mount(files).build().unwrap();
    stage.gpu = Device::new(&assets, Wgpu::new(&stage.device, &stage.queue));
    let all = Vec::from_iter((0..COUNT).map(|at| stage.gpu.stream::<Texture>(format!("{at}.dds"))));
    for streamed in &all {
        stage.gpu.pin(streamed, 0);
    }
    stage.gpu.settle();

    assert!(stage.gpu.stats().bytes > 100_000_000);
    let allocations = stage.device.generate_allocator_report().unwrap().allocations;
    let staging = allocations.iter().filter(|it| it.name.to_lowercase().contains("staging"));
    let bytes: u64 = staging.map(|it| it.size).sum();
    assert!((1..=34 << 20).contains(&bytes), "{bytes}");
    for streamed in [&all[0], &all[all.len() - 1]] {
        assert_matches(&stage, object(&stage, streamed), &whole(&stage, "0.dds"));
    }
}
