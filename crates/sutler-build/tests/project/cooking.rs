//! What is cooked, and that a game cannot tell.

use std::collections::VecDeque;

use sutler::vfs::packing::PrecompressedEntry;
use sutler::vfs::{self, Packer, Transaction};
use sutler::{
    Assets, Bitmap, ColorSpace, ErrorKind, Filter, Font, Geometry, PixelFormat, Scene, Shader,
    Texture, Wrap,
};

use crate::studio::*;

fn variants(assets: &Assets, path: &str) -> Vec<String> {
    assets.tree().file(path).unwrap().variants().unwrap()
}

fn has_source(assets: &Assets, path: &str) -> bool {
    assets.tree().file(path).unwrap().has_source()
}

/// With a file of each kind that is cooked.
fn every_kind() -> Studio {
    let studio = Studio::with_game();
    studio.save("sky.jpg", JPEG).save("laser.wav", SOUND).save("title.ttf", FONT);
    studio.save("fx/glow.wgsl", "#include \"light.wgsl\"\n#ifdef SOFT\nconst a = 1;\n#endif\n");
    studio.save("fx/light.wgsl", "const light = 2;\n").save("rock.obj", grid(3));
    studio.save(
        "walk.anim.xml",
        "<animations texture='ship.png' columns='3'><animation name='walk'/></animations>",
    );
    studio.rules("[[rule]]\nfiles = '*.ttf'\nalso_cook = ['{Msdf;Chars=41-44}']");
    studio
}

#[test]
fn every_kind_and_descriptor_is_alike_from_the_folder_and_the_pack() {
    let studio = every_kind();
    assert_findings(&studio.build().findings, &[]);
    studio.assert_alike(&[
        "bitmap ship.png",
        "bitmap SHIP.PNG",
        "bitmap sky.jpg",
        "texture ship.png",
        "texture ship.png{Linear;NoMips}",
        "texture hut/wood.png;hut/wood.png{Array}",
        "sprite ship.png",
        "scene hut/hut.obj",
        "scene hut/hut.obj{Path=fx}",
        "scene rock.obj",
        "geometry rock.obj",
        "sound laser.wav",
        "music laser.wav",
        "font title.ttf@20",
        "font title.ttf@30{Msdf;Chars=41-44}",
        "font title.ttf{Msdf;Chars=45}",
        "shader fx/glow.wgsl",
        "shader fx/glow.wgsl{Soft}",
        "animation walk.anim.xml",
        "text notes.txt",
        "bytes laser.wav",
    ]);
    let pack = studio.shipped();
    for cooked in ["ship.png", "hut/hut.obj", "rock.obj", "title.ttf", "fx/glow.wgsl"] {
        assert_eq!(variants(&pack, cooked).len(), 1, "{cooked}");
    }
    let kept = ["ship.png", "rock.obj", "hut/hut.obj", "title.ttf", "fx/glow.wgsl"];
    assert_eq!(kept.map(|path| has_source(&pack, path)), [false, false, true, true, true]);
}

#[test]
fn an_image_is_one_lossless_bitmap_whose_source_cannot_be_read() {
    let studio = Studio::with_game();
    let _ = studio.build();
    let pack = studio.shipped();
    let bitmap = pack.load::<Bitmap>("ship.png").unwrap().snapshot();
    assert_eq!((&bitmap.pixels()[..], bitmap.levels()), (&pixels(24, 16, 1)[..], 1));
    assert_eq!(
        pack.tree().file("ship.png").unwrap().read().unwrap_err().kind(),
        vfs::ErrorKind::CookedOnly
    );
    let error = pack.load::<sutler::Bytes>("ship.png").unwrap_err().to_string();
    assert!(error.contains("keep_source"), "{error}");

    let _ = studio.rules("keep_source = true").build();
    assert_eq!(
        studio.shipped().tree().file("ship.png").unwrap().read().unwrap()[..],
        png(24, 16, 1)
    );
    studio.assert_alike(&["bitmap ship.png"]);
}

#[test]
fn settings_are_alike_from_the_folder_and_the_pack() {
    let studio = Studio::with_game();
    studio
        .save("laser.wav", SOUND)
        .save("big.png", png(64, 32, 3))
        .save("map.png", png(16, 16, 4))
        .rules(
            "filter = 'pixel'
        [[rule]]\nfiles = 'hut/**'\nwrap = 'mirror'\nfilter = 'smooth'\nmips = 'none'
        [[rule]]\nfiles = 'big.png'\nmax_size = 16\nkind = 'texture'
        [[rule]]\nfiles = 'map.png'\ncolor_space = 'linear'\nmips = 'ready'
        [[rule]]\nfiles = '*.wav'\nkind = 'music'",
        );
    let _ = studio.build();
    studio.assert_alike(&[
        "texture ship.png",
        "texture hut/wood.png",
        "texture big.png",
        "texture map.png",
    ]);
    let pack = studio.shipped();
    let texture = |path: &str| pack.load::<Texture>(path).unwrap().snapshot();
    let (ship, wood, big) = (texture("ship.png"), texture("hut/wood.png"), texture("big.png"));
    assert_eq!((ship.filter(), ship.wrap(), ship.levels()), (Filter::Pixel, Wrap::Clamp, 5));
    assert_eq!((wood.filter(), wood.wrap(), wood.levels()), (Filter::Smooth, Wrap::Mirror, 1));
    assert_eq!(
        (big.width(), big.height(), texture("map.png").color_space()),
        (16, 8, ColorSpace::Linear)
    );
    assert_eq!(pack.load::<Bitmap>("map.png").unwrap().read().levels(), 5, "its mips are stored");
    assert_eq!(
        ["laser.wav", "big.png"].map(|path| pack.any_key(path, None).unwrap().kind()),
        ["music", "texture"]
    );
}

#[test]
fn each_block_compression_keeps_the_picture_and_has_all_its_levels() {
    use PixelFormat::*;
    let studio = Studio::new();
    let formats = [
        ("bc1", Bc1, 3),
        ("bc2", Bc2, 4),
        ("bc3", Bc3, 4),
        ("bc4", Bc4, 1),
        ("bc5", Bc5, 2),
        ("bc6h", Bc6h, 3),
        ("bc7", Bc7, 4),
    ];
    let source = |channels| {
        let kept = |(at, byte)| if (channels..3).contains(&(at % 4)) { 0 } else { byte };
        pixels(64, 32, 1).into_iter().enumerate().map(kept).collect::<Vec<_>>()
    };
    let rule = |(name, _, channels): (&str, _, usize)| {
        studio.save(&format!("{name}.png"), png_of(64, 32, &source(channels)));
        format!("[[rule]]\nfiles = '{name}*'\ncompression = '{name}'\ncolor_space = 'linear'\n")
    };
    studio.save("bc7-odd.png", png(9, 8, 1)).rules(&formats.map(rule).concat());
    assert_findings(&studio.build().findings, &[]);
    let pack = studio.shipped();
    assert_eq!(pack.load::<Texture>("bc7-odd.png").unwrap().read().format(), Bc7);
    for (name, format, channels) in formats {
        let texture = pack.load::<Texture>(format!("{name}.png")).unwrap().snapshot();
        assert_eq!((texture.format(), texture.levels()), (format, 7));
        let (decoded, source) = (texture.surface(0, 0).unwrap().to_rgba8(), source(channels));
        let errors = decoded.iter().zip(&source).enumerate().filter(|(at, _)| at % 4 < channels);
        assert!(errors.map(|(_, (a, b))| a.abs_diff(*b)).all(|error| error <= 16), "{name}");
    }
}

#[test]
fn a_normal_maps_ready_mips_are_made_as_data() {
    let studio = Studio::with_game();
    studio.save("hut/hut.mtl", "newmtl wood\nnorm wood.png\n").rules("mips = 'ready'");
    let _ = studio.build();
    let smallest = |assets: Assets| {
        let texture = assets.load::<Texture>("hut/wood.png{Linear}").unwrap().snapshot();
        texture.surfaces().last().unwrap().pixels().to_vec()
    };
    assert_eq!(smallest(studio.shipped()), smallest(studio.open(&["assets"])));
}

#[test]
fn cooked_geometry_has_the_same_triangles_in_an_order_that_shades_fewer_vertices() {
    let studio = Studio::new();
    let _ = studio.save("land.obj", grid(40)).build();
    let measure = |assets: Assets| {
        let geometry = assets.load::<Geometry>("land.obj").unwrap().snapshot();
        let (mut cache, mut shaded) = (VecDeque::new(), 0);
        for index in geometry.indices().iter() {
            if !cache.contains(index) {
                cache.push_front(*index);
                cache.truncate(16);
                shaded += 1;
            }
        }
        let corner = |index: u32| geometry.positions()[index as usize].map(f32::to_bits);
        let from_least = |[a, b, c]: [[u32; 3]; 3]| [a, b, c].min([b, c, a]).min([c, a, b]);
        let triangles = geometry.indices().as_chunks().0.iter();
        let mut triangles = Vec::from_iter(triangles.map(|own| from_least(own.map(corner))));
        triangles.sort_unstable();
        (shaded, triangles)
    };
    let (source, cooked) = (measure(studio.open(&["assets"])), measure(studio.shipped()));
    assert!(source.1 == cooked.1);
    assert!(cooked.0 * 5 < source.0 * 2, "{} and {}", cooked.0, source.0);
}

#[test]
fn a_loose_or_packed_file_overrides_what_was_cooked_from_it() {
    let studio = every_kind();
    let _ = studio.build();
    studio.write("mod/ship.png", png(4, 4, 9)).write("mod/fx/light.wgsl", "const light = 7;\n");
    studio.write("mod/hut/hut.mtl", "newmtl wood\nKd 1 0 0\n");
    let _ = Packer::new().write(studio.open(&["mod"]).tree(), studio.at("mod.pak")).unwrap();
    for source in ["mod", "mod.pak"] {
        let assets = studio.shipped();
        let (ship, hut) = (
            assets.load::<Texture>("ship.png").unwrap(),
            assets.load::<Scene>("hut/hut.obj").unwrap(),
        );
        let glow = assets.load::<Shader>("fx/glow.wgsl").unwrap();
        let seen = || {
            (
                ship.read().width(),
                hut.read().materials[0].color[1],
                glow.read().source().unwrap().contains("= 7"),
            )
        };
        assert_eq!(seen(), (24, 1.0, false));
        assets.tree().mount_source(studio.at(source)).unwrap();
        for _ in 0..50 {
            assets.update();
        }
        assert_eq!(seen(), (4, 0.0, true), "{source}");
    }
}

#[test]
fn a_pack_under_a_prefix_still_uses_its_cooked_forms() {
    let studio = every_kind();
    let _ = studio.build();
    let assets = Assets::builder().threads(0).build().unwrap();
    let pack = vfs::Store::open(studio.at("game.pak"), &Default::default()).unwrap();
    assets.tree().mount_with(pack, vfs::Placement::new().prefix("dlc/one")).unwrap();
    let hut = assets.load::<Scene>("dlc/one/hut/hut.obj").unwrap().snapshot();
    assert_eq!((hut.missing.len(), hut.materials[0].maps.len()), (0, 1));
    assert!(
        assets
            .load::<Shader>("dlc/one/fx/glow.wgsl")
            .unwrap()
            .read()
            .source()
            .unwrap()
            .contains("= 2")
    );
}

#[test]
fn a_font_with_the_msdf_setting_is_cooked_and_draws_as_from_the_folder() {
    let studio = Studio::new();
    let _ = studio.save("title.ttf", FONT).rules("msdf = true").build();
    assert!(variants(&studio.shipped(), "title.ttf")[0].starts_with("msdf"));
    let drawn = |assets: Assets| {
        let font = assets.load::<Font>("title.ttf@40").unwrap().snapshot();
        // The last letter is not among those that are made ahead.
        let quads = format!("{:?}", font.layout("Hé Ж").quads());
        let texels: Vec<_> = font
            .changes(&mut Default::default())
            .into_iter()
            .map(|patch| patch.to_rgba8().to_vec())
            .collect();
        (quads, texels)
    };
    let (folder, pack) = (drawn(studio.open(&["assets"])), drawn(studio.shipped()));
    assert!(folder.0.contains("Distance") && folder == pack);
}

#[test]
fn a_cooked_form_that_a_mod_has_scrambled_is_a_value_or_an_error() {
    let studio = every_kind();
    studio.save("ui/a.png", png(4, 4, 1)).save("tiny.png", png(2, 2, 1));
    let _ = studio.rules("[[rule]]\nfiles = '*.ttf'\nalso_cook = ['{Msdf=16;Chars=41}']\n[[rule]]\nfiles = 'ui/*'\natlas = 'ui'").build();
    let (good, mut random, mut outcomes) = (studio.shipped(), fastrand::Rng::with_seed(1), [0; 2]);
    let cases = [
        ("tiny.png", "texture", ""),
        ("hut/hut.obj", "scene", ""),
        ("rock.obj", "geometry", ""),
        ("fx/glow.wgsl", "shader", ""),
        ("title.ttf", "font", "{Msdf=16;Chars=41}"),
        ("ui/a.png", "sprite", ""),
        ("ui/a.png", "bitmap", ""),
    ];
    for (path, kind, flags) in cases {
        let (file, source) =
            (good.tree().file(path).unwrap(), studio.bytes(&format!("assets/{path}")));
        for round in 0..120 {
            let mut entry = PrecompressedEntry::new(source.clone().into());
            for name in file.variants().unwrap() {
                let mut bytes = file.variant(&name).unwrap().unwrap().read().unwrap().to_vec();
                // Its structure is at its ends.
                let near = random.usize(..bytes.len().min(160));
                let at = if random.bool() { near } else { bytes.len() - 1 - near };
                match round % 6 {
                    0 => _ = bytes.remove(at),
                    _ => bytes[at] = random.choice([0, 1, 2, 0x7f, 0x80, 0xff]).unwrap(),
                }
                entry = entry.variant(name, bytes);
            }
            studio.write("entry", entry.encode(vfs::Compression::None).unwrap());
            let _ = Packer::new()
                .write_in_order(
                    Transaction::new().put_precompressed(path, studio.at("entry")),
                    studio.at("mod.pak"),
                )
                .unwrap();
            let assets = studio.open(&["game.pak", "mod.pak"]);
            let group =
                assets.group([assets.any_key(&format!("{path}{flags}"), Some(kind)).unwrap()]);
            let outcome = group.wait().map(|()| {
                (
                    group.members()[0].facts(),
                    (round % 10 == 1).then(|| group.members()[0].preview()),
                )
            });
            assert!(
                !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Panicked),
                "{path}, round {round}"
            );
            outcomes[usize::from(outcome.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn a_shaded_image_is_packed_and_a_repeating_one_compressed_and_both_come_back_exactly() {
    let (studio, mut random) = (Studio::new(), fastrand::Rng::with_seed(1));
    let shaded: Vec<u8> = (0..99 * 70 * 4).map(|at| (at / 400) as u8 + random.u8(..3)).collect();
    // It has too many colours to be indexed.
    let tiled = Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(1260)).repeat(22);
    let images = [("shaded.png", shaded, true), ("tiled.png", tiled, false)];
    for (name, pixels, _) in &images {
        studio.save(name, png_of(99, 70, pixels));
    }
    let _ = studio.build();
    for (name, pixels, is_packed) in images {
        let assets = studio.shipped();
        let stored = assets.tree().file(name).unwrap().variant("bitmap").unwrap().unwrap();
        assert_eq!(stored.size().unwrap() < pixels.len() as u64, is_packed, "{name}");
        assert!(assets.load::<Bitmap>(name).unwrap().read().pixels()[..] == pixels, "{name}");
    }
}

#[test]
fn a_games_own_format_of_a_built_in_kind_loads_once_it_is_cooked() {
    let own = |builder: sutler::Builder| {
        builder.format(&["side"], |context| {
            let side = context.read()?[0];
            let pixels = vec![9; 4 * usize::from(side).pow(2)];
            Ok(sutler::Bitmap::new(side.into(), side.into(), sutler::PixelFormat::Rgba8, pixels)?)
        })
    };
    let studio = Studio::new();
    studio.save("a.side", [8]).rules("max_size = 4");
    assert_eq!(studio.project().kinds(own).build(studio.at("game.pak")).run().unwrap().cooked, 1);
    for source in ["assets", "game.pak"] {
        let assets = own(sutler::Assets::builder()).source(studio.at(source)).build().unwrap();
        assert_eq!(assets.load::<sutler::Texture>("a.side").unwrap().read().width(), 4);
    }
}
