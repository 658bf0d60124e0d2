//! Which of a source and its cooked form ships, and that `max_size` shrinks that in every profile.

use sutler::{ErrorKind, PixelFormat, Texture};

use crate::photos::*;
use crate::studio::*;

const PROFILES: [&str; 4] = ["desktop", "android", "web", "small"];
const SIDE: u32 = 128;

/// The BC1 blocks of each level of a square, which nothing compresses.
fn bc1_levels() -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let level = |level: u32| {
        let len = 8 * (SIDE >> level).div_ceil(4).pow(2);
        (0..len).map(|_| random.u8(..)).collect()
    };
    (0..=SIDE.ilog2()).map(level).collect()
}

fn dds() -> Vec<u8> {
    let (mut header, levels) = ([0; 32], bc1_levels());
    header[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x2_1007, SIDE, SIDE]);
    header[7] = levels.len() as u32;
    header[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DXT1")]);
    header.into_iter().flat_map(u32::to_le_bytes).chain(levels.concat()).collect()
}

fn ktx2() -> Vec<u8> {
    const BC1_RGB_SRGB: u32 = 132;
    let levels = bc1_levels();
    let header = [BC1_RGB_SRGB, 1, SIDE, SIDE, 0, 0, 1, levels.len() as u32, 0];
    let mut file = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
    file.extend(header.into_iter().chain([0; 8]).flat_map(u32::to_le_bytes));
    let mut offset = file.len() + 24 * levels.len();
    for level in &levels {
        file.extend(
            [offset, level.len(), level.len()].map(|it| (it as u64).to_le_bytes()).concat(),
        );
        offset += level.len();
    }
    [file, levels.concat()].concat()
}

/// With a chunk that the decoder does not know, for which a lossless build ships the source.
fn png_with_more() -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().unwrap();
    writer.write_chunk(png::chunk::ChunkType(*b"gaMe"), b"data").unwrap();
    writer.write_image_data(&photo(SIDE, 1)).unwrap();
    writer.finish().unwrap();
    file
}

fn has_source(studio: &Studio, path: &str) -> bool {
    studio.shipped().tree().file(path).unwrap().has_source()
}

#[test]
fn max_size_shrinks_what_every_profile_stores_of_every_sort_of_image() {
    let studio = Studio::new();
    let files = [
        ("a.png", photo_png(SIDE, 1), ""),
        ("b.jpg", photo_jpeg(SIDE as u16, 2), ""),
        ("c.dds", dds(), ""),
        ("d.ktx2", ktx2(), ""),
        ("e.glb", model(&photo_png(SIDE, 3)), "#image0"),
        ("f.glb", model(&photo_jpeg(SIDE as u16, 4)), "#image0"),
        ("g.png", png_with_more(), ""),
    ];
    for (path, bytes, _) in &files {
        studio.save(path, bytes);
    }
    for profile in PROFILES {
        let [full, shrunk] = ["", "max_size = 32"]
            .map(|rule| studio.rules(&format!("{COLOR}{rule}")).build_for(profile).largest);
        let assets = studio.shipped();
        for (path, _, part) in &files {
            let [full, shrunk] = [&full, &shrunk]
                .map(|sizes| sizes.iter().find(|it| it.name == *path).unwrap().stored_bytes);
            // Where a JPEG stays one at its full size, the model's own bytes are much of both.
            let most = if (*path, profile) == ("f.glb", "small") { full } else { full / 2 };
            assert!(shrunk < most, "{path} for {profile}: from {full} to {shrunk}");
            let texture = assets.load::<Texture>(format!("{path}{part}")).unwrap().snapshot();
            let outline = (texture.width(), texture.levels(), texture.original_size());
            assert_eq!(outline, (32, 6, [SIDE; 2]), "{path} for {profile}");
        }
    }
}

#[test]
fn a_shrunk_jpeg_is_a_jpeg_again_only_where_its_source_could_have_shipped() {
    let studio = Studio::new();
    studio.save("sky.jpg", photo_jpeg(256, 1)).rules("max_size = 128\npack_compression = 'zstd'");
    let wanted = bitmap(&studio.open(&["assets"]), "sky.jpg");
    let lossless = studio.build();
    assert!(stored(&bitmap(&studio.shipped(), "sky.jpg")) == stored(&wanted));

    let report = studio.build_for("small");
    assert!(report.bytes() < lossless.bytes() / 2 && !has_source(&studio, "sky.jpg"));
    assert!(report.forms[0].stored_bytes < studio.bytes("assets/sky.jpg").len() as u64 * 3 / 4);
    let psnr = psnr(&bitmap(&studio.shipped(), "sky.jpg"), &wanted);
    let reported = report.forms[0].facts["psnr"].as_f64().unwrap();
    assert!(psnr > 36.0 && (psnr - reported).abs() < 0.02, "{psnr} against {reported}");
}

#[test]
fn a_lossy_form_ships_with_its_source_only_if_a_rule_asks() {
    let studio = Studio::new();
    _ = studio.save("a.png", png_with_more()).build();
    assert!(has_source(&studio, "a.png"));
    for profile in PROFILES {
        _ = studio.rules(&format!("{COLOR}max_size = 64")).build_for(profile);
        let error = studio.shipped().tree().file("a.png").unwrap().read().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::CookedOnly, "{profile}");
        assert!(error.remedy().unwrap().contains("keep_source"));

        let [full, half] = ["", "max_size = 64"].map(|rule| {
            studio.rules(&format!("{COLOR}keep_source = true\n{rule}")).build_for(profile).bytes()
        });
        assert!(has_source(&studio, "a.png") && bitmap(&studio.shipped(), "a.png").width() == 64);
        // `small` ships the source alone, with the setting for the game to apply.
        assert!(half < full || profile == "small" && half < full + 1000, "{profile}");
    }
}

#[test]
fn the_web_ships_a_jpeg_as_blocks_unless_it_stays_lossless_or_a_rule_says_not_to_cook_it() {
    let studio = Studio::new();
    for name in ["wall.jpg", "menu.jpg", "own.jpg"] {
        studio.save(name, photo_jpeg(128, 1));
    }
    let rules = "[[rule]]\nfiles = 'menu.jpg'\ncompression = 'none'\n\
                 [[rule]]\nfiles = 'own.jpg'\ncook = false";
    _ = studio.rules(&format!("{COLOR}{rules}")).build_for("web");
    let assets = studio.shipped();
    assert!(bitmap(&assets, "wall.jpg").format().is_compressed());
    assert!(!has_source(&studio, "wall.jpg"));
    for name in ["menu.jpg", "own.jpg"] {
        assert!(!assets.tree().file(name).unwrap().is_cooked(), "{name}");
        assert_eq!(bitmap(&assets, name).format(), PixelFormat::Rgba8);
    }
}
