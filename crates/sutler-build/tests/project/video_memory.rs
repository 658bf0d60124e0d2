//! What images take of a GPU's memory, and of a build's.

use std::io::Cursor;

use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage};
use sutler::PixelFormat::*;

use crate::images::*;
use crate::photos::*;
use crate::roles::draw;
use crate::studio::*;

fn noisy(side: u32, pixel: impl Fn(u8) -> [u8; 4]) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    draw(side, |_, _| pixel(random.u8(..100)))
}

#[test]
fn colour_that_is_opaque_but_for_noise_takes_no_room_for_alpha() {
    let studio = Studio::new();
    studio.save("solid.png", noisy(96, |it| [90 + it, 70 + it, it, 255 - it % 3]));
    studio.save("glass.png", noisy(96, |it| [90 + it, 70 + it, it, 245 - it % 3]));
    studio.save("data.png", noisy(96, |it| [91 + it, 70 + it, it, 255 - it % 3]));
    for (family, formats) in [("bc", [Bc1, Bc7, Bc7]), ("etc2", [Etc2Rgb, Etc2Rgba, Etc2Rgba])] {
        let data = "[[rule]]\nfiles = 'data.png'\ncolor_space = 'linear'";
        let _ = studio
            .rules(&format!("compression = 'auto'\ngpu_formats = ['{family}']\n{data}"))
            .build();
        let format_of = |name| bitmap(&studio.shipped(), name).format();
        assert_eq!(["solid.png", "glass.png", "data.png"].map(format_of), formats);
    }
}

#[test]
fn a_large_mask_in_a_few_levels_of_one_channel_is_not_taken_for_pixel_art() {
    let studio = Studio::new();
    studio.save("mask.png", noisy(264, |it| [100 + it % 3 * 20, 0, 30, 255]));
    studio.save("dithered.png", noisy(264, |it| [100 + it % 3 * 20, it % 3 * 40, 30, 255]));
    let _ = studio.build_for("desktop");
    let is_compressed = |name| bitmap(&studio.shipped(), name).format().is_compressed();
    assert_eq!(["mask.png", "dithered.png"].map(is_compressed), [true, false]);
}

#[test]
fn the_report_counts_an_image_that_a_browser_must_decode_as_decoded() {
    let studio = Studio::new();
    studio.save("odd.png", photo_png(74, 1)).rules(COLOR);
    let pixels: u64 = [74, 37, 18, 9, 4, 2, 1].map(|side| side * side).iter().sum();
    let report = studio.build_for("web");
    assert_eq!(Vec::from_iter(report.targets.iter().map(|it| it.video_bytes)), [4 * pixels; 2]);
    assert!(studio.build_for("desktop").video_bytes() < 2 * pixels);
}

/// The image and the bound are a 256th of 8192×4096 and of 2 GiB.
#[test]
fn a_panorama_of_floats_builds_in_four_times_its_size_and_not_in_two() {
    let pixel = |Vec2(x, y): Vec2<usize>| (x as f32 / 50.0, y as f32 / 90.0, 0.5_f32, 1.0_f32);
    let channels = SpecificChannels::rgba(pixel);
    let (studio, mut file) = (Studio::new(), Cursor::new(Vec::new()));
    let image = Image::from_encoded_channels((512, 256), Encoding::UNCOMPRESSED, channels);
    image.write().to_buffered(&mut file).unwrap();
    studio.save("sky.exr", file.into_inner());
    for (profile, format) in [("", Rgba32Float), ("profile = 'web'", Bc6h)] {
        let _ = studio.rules(&format!("build_memory = {}\n{profile}", 8 << 20)).build();
        assert_eq!(texture(&studio.shipped(), "sky.exr").format(), format);
    }
    studio.rules(&format!("build_memory = {}\nprofile = 'desktop'", 4 << 20));
    let findings = studio.try_build(|build| build).findings;
    assert_findings(&findings, &[("error", "sky.exr", "build_memory")]);
}
