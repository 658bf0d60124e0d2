//! A rule names a block format, and an image is stored in it or the build says why not.

use sutler::PixelFormat::{self, *};
use sutler::{Bitmap, Sampling, Sprite};
use sutler_build::Severity;

use crate::images::*;
use crate::studio::*;

fn colour() -> Vec<u8> {
    stripes([[200, 40, 40, 255]; 2])
}

fn grey() -> Vec<u8> {
    stripes([[90, 90, 90, 255]; 2])
}

fn faint() -> Vec<u8> {
    stripes([[171, 103, 34, 100]; 2])
}

fn sun(red: f32) -> Vec<u8> {
    float_dds(116, &[red, 2.0, 0.0, 1.0])
}

/// Each file has a folder that is named for its compression. One named `*.data.*` is linear.
fn with_files<'a>(files: impl Iterator<Item = (&'a str, &'a str, &'a Vec<u8>)>) -> Studio {
    let (studio, mut rules) = (Studio::new(), String::new());
    for (asked, name, file) in files {
        studio.save(&format!("{asked}/{name}"), file);
        rules += &format!("[[rule]]\nfiles = '{asked}/{name}'\ncompression = '{asked}'\n");
    }
    studio.rules(&(rules + "[[rule]]\nfiles = '*.data.*'\ncolor_space = 'linear'"));
    studio
}

/// The path and the text of each error of a build.
fn errors(studio: &Studio) -> Vec<(String, String)> {
    let findings = studio.try_build(|build| build).findings.into_iter();
    let errors = findings.filter(|finding| finding.severity == Severity::Error);
    errors.map(|error| (error.path.clone(), format!("{error} {}", error.remedy))).collect()
}

fn failed(studio: &Studio) -> Vec<String> {
    errors(studio).into_iter().map(|(path, _)| path).collect()
}

#[test]
fn an_image_is_stored_in_the_format_that_its_rule_names() {
    let cases: [(&str, &str, Vec<u8>, PixelFormat); 14] = [
        ("bc1", "opaque.png", colour(), Bc1),
        ("bc1", "cut.png", cut_out(), Bc1),
        ("bc2", "faint.png", faint(), Bc2),
        ("bc3", "faint.png", faint(), Bc3),
        ("bc4", "grey.png", grey(), Bc4),
        ("bc4", "grey.data.png", grey(), Bc4),
        ("bc5", "normals.png", normals(), Bc5),
        ("bc6h", "sun.dds", sun(900.0), Bc6h),
        ("bc7", "faint.png", faint(), Bc7),
        ("bc7", "odd.png", png(37, 50, 1), Bc7),
        ("etc2", "opaque.png", colour(), Etc2Rgb),
        ("etc2", "faint.png", faint(), Etc2Rgba),
        ("astc6x6", "faint.png", faint(), Astc6x6),
        ("astc10x5", "odd.png", png(137, 150, 1), Astc10x5),
    ];
    let studio = with_files(cases.iter().map(|(asked, name, file, _)| (*asked, *name, file)));
    assert!(!studio.build().has_failed());
    let (folder, pack) = (studio.open(&["assets"]), studio.shipped());
    for (asked, name, _, format) in cases {
        let path = format!("{asked}/{name}");
        let [source, cooked] =
            [&folder, &pack].map(|it| it.load::<Bitmap>(&path).unwrap().snapshot());
        assert_eq!(cooked.format(), format, "{path}");
        assert_eq!([cooked.width(), cooked.height()], [source.width(), source.height()]);
        assert_eq!(cooked.levels(), source.width().max(source.height()).ilog2() + 1, "{path}");
        let (source, cooked) = (source.to_rgba8(), cooked.to_rgba8());
        let pixels = source.chunks(4).zip(cooked.chunks(4)).filter(|(source, _)| source[3] > 0);
        let values = pixels.flat_map(|(source, cooked)| source.iter().zip(cooked));
        let worst = values.map(|(source, cooked)| source.abs_diff(*cooked)).max().unwrap();
        assert!(worst <= 10, "{path} is off by {worst}");
    }
    assert_eq!(texture(&pack, "bc4/grey.data.png").sampling(), Sampling::Grey);
    assert_eq!(texture(&pack, "bc5/normals.png{Linear}").sampling(), Sampling::NormalRg);
}

#[test]
fn a_format_that_cannot_hold_an_image_is_an_error_whose_remedy_works() {
    let cases: [(&str, &str, Vec<u8>, &str); 14] = [
        ("bc1", "faint.png", faint(), "alpha between none and full"),
        ("bc1", "cut.data.png", cut_out(), "where alpha is zero"),
        ("bc4", "colour.data.png", colour(), "channels differ"),
        ("bc4", "faint.png", stripes([[90, 90, 90, 100]; 2]), "has alpha"),
        ("bc5", "colour.data.png", colour(), "not that of a normal map"),
        ("bc5", "heights.data.png", stripes([[128, 128, 255, 9]; 2]), "has alpha"),
        ("bc6h", "faint.png", faint(), "has alpha"),
        ("bc6h", "negative.dds", sun(-1.0), "below 0"),
        ("bc6h", "brighter.dds", sun(1e6), "above 65,408"),
        ("bc6h", "depth.dds", float_dds(114, &[1234.567]), "precise data"),
        ("bc6h", "heights.png", heights(), "precise data"),
        ("bc7", "heights.png", heights(), "more precision"),
        ("etc2", "sun.dds", sun(900.0), "more precision"),
        ("astc4x4", "heights.png", heights(), "more precision"),
    ];
    let studio = with_files(cases.iter().map(|(asked, name, file, _)| (*asked, *name, file)));
    let errors = errors(&studio);
    assert_eq!(errors.len(), cases.len(), "{errors:#?}");
    for (asked, name, _, cause) in cases {
        let (_, text) = errors.iter().find(|(path, _)| *path == format!("{asked}/{name}")).unwrap();
        assert!(text.contains(cause) && text.contains("compression = \"auto\""), "{text}");
    }
    assert!(!studio.at("game.pak").exists());
    assert!(!studio.rules("compression = 'auto'").build().has_failed());
}

#[test]
fn blocks_keep_two_colours_whose_channels_have_the_same_sum() {
    let studio = Studio::new();
    studio.save("a.png", stripes([[255, 0, 0, 255], [0, 255, 0, 255]]));
    for format in ["bc1", "bc2", "bc3", "bc7"] {
        let _ = studio.rules(&format!("compression = '{format}'")).build();
        let [folder, pack] = [studio.open(&["assets"]), studio.shipped()];
        assert_close(&texture(&pack, "a.png"), &texture(&folder, "a.png"), 4, format);
    }
}

#[test]
fn a_lower_quality_makes_a_named_format_smaller() {
    let (studio, mut random) = (Studio::new(), fastrand::Rng::with_seed(1));
    let noisy = |value: u8| value.saturating_add(random.u8(..24));
    studio.save(
        "a.png",
        png_of(128, 128, &Vec::from_iter(pixels(128, 128, 1).into_iter().map(noisy))),
    );
    for format in ["bc1", "bc7", "astc4x4"] {
        let [best, low] = ["", "quality = 20"].map(|quality| {
            let rules = format!("compression = '{format}'\npack_compression = 'zstd'\n{quality}");
            studio.rules(&rules).build().bytes()
        });
        assert!(low * 10 < best * 9, "{format}: {low} against {best}");
    }
}

#[test]
fn what_a_format_drops_for_one_use_is_not_given_to_another() {
    let files = [
        ("bc1", "cut.png", cut_out()),
        ("bc5", "normals.png", normals()),
        ("bc6h", "sky.png", colour()),
    ];
    let studio = with_files(files.iter().map(|(asked, name, file)| (*asked, *name, file)));
    assert!(!studio.build().has_failed());
    let pack = studio.shipped();
    assert!(corner(&texture(&pack, "bc5/normals.png{Linear}"), 1)[0].abs_diff(128) <= 1);
    assert_needs_rule(&pack, "bc5/normals.png{Srgb}", "color_space = \"linear\"");
    assert_needs_rule(&pack, "bc6h/sky.png{Linear}", "color_space = \"linear\"");
    assert_needs_rule(&pack, "bc1/cut.png{Linear}", "color_space = \"linear\"");
    assert_needs_rule(&pack, "bc1/cut.png{Opaque}", "also_cook = [\"{Opaque}\"]");
}

#[test]
fn a_format_must_hold_an_image_for_the_use_that_a_material_makes_of_it() {
    let studio = with_model("map_Kd a.png");
    studio.save("a.png", grey()).rules("compression = 'bc4'");
    assert!(errors(&studio)[0].1.contains("sRGB colour"));

    let color = r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#;
    studio.save("mask.glb", glb(&format!(r#"{color},"alphaMode":"MASK""#), &cut_out()));
    assert!(!studio.rules("compression = 'bc1'").build().has_failed());
    assert_eq!(texture(&studio.shipped(), "mask.glb#image0").format(), Bc1);
    studio.save("a.png", cut_out()).save("opaque.glb", glb(color, &cut_out()));
    assert_eq!(failed(&studio), ["a.png", "opaque.glb"]);
}

#[test]
fn an_atlas_takes_a_format_only_if_it_holds_all_of_its_sprites() {
    let studio = Studio::new();
    let with = |compression| studio.rules(&format!("atlas = 'ui'\ncompression = '{compression}'"));
    let page_format = |compression| {
        assert!(!with(compression).build().has_failed());
        studio.shipped().load::<Sprite>("a.png").unwrap().read().texture().read().format()
    };
    studio.save("a.png", cut_out());
    assert_eq!(page_format("bc1"), Bc1);
    assert_needs_rule(&studio.shipped(), "a.png{Linear}", "color_space");
    studio.save("b.png", faint());
    assert_eq!(["bc3", "astc6x6", "auto"].map(page_format), [Bc3, Astc6x6, Rgba8]);
    assert_eq!(failed(with("bc1")), ["b.png"]);
    studio.save("a.png", colour()).save("b.png", grey());
    let left_out = ["a.png", "b.png"].map(|path| ("warning", path, "cannot hold it as bc6h"));
    assert_findings(&with("bc6h").build().findings, &left_out);
}
