//! What a build reports of each image is what a game then loads.

use sutler::{GpuFamily, Texture};
use sutler_build::Report;

use crate::photos::*;
use crate::studio::*;

const IMAGES: [&str; 5] = ["hut.glb#image0", "icon.png", "own.jpg", "sky.jpg", "wall.png"];

fn game() -> Studio {
    let studio = Studio::new();
    studio.save("wall.png", photo_png(128, 1)).save("hut.glb", model(&photo_png(64, 2)));
    studio.save("sky.jpg", photo_jpeg(64, 3)).save("own.jpg", photo_jpeg(32, 4));
    studio.save("icon.png", photo_png(20, 5)).rules(&format!(
        "{COLOR}[[rule]]\nfiles = 'own.jpg'\ncook = false\n\
         [[rule]]\nfiles = 'icon.png'\ncompression = 'none'\nmips = 'none'"
    ));
    studio
}

#[test]
fn each_images_format_error_and_bytes_are_those_of_its_texture() {
    let studio = game();
    let folder = studio.open(&["assets"]);
    let cases = [("small", GpuFamily::Bc), ("desktop", GpuFamily::Bc), ("web", GpuFamily::Astc)];
    for (profile, family) in cases {
        let report = studio.build_for(profile);
        let assets = studio.open_on("game.pak", &[family]);
        let mut forms = report.forms.clone();
        forms.retain(|form| form.target.as_deref().is_none_or(|own| own == family.name()));
        forms.retain(|form| !form.facts.contains_key("triangles"));
        assert_eq!(Vec::from_iter(forms.iter().map(|form| &form.descriptor)), IMAGES, "{profile}");
        for form in &forms {
            let texture = assets.load::<Texture>(&form.descriptor).unwrap().snapshot();
            let bytes: u64 = texture.surfaces().map(|surface| surface.pixels().len() as u64).sum();
            assert_eq!(form.video_bytes(), bytes, "{profile}: {form:?}");
            assert_eq!(form.facts["format"], texture.format().to_string());
            assert_eq!(form.facts["role"], "color", "{profile}: {form:?}");
            assert!(form.stored_bytes > 0, "{profile}: {form:?}");

            let psnr = psnr(&bitmap(&assets, &form.descriptor), &bitmap(&folder, &form.descriptor));
            let reported = form.facts.get("psnr").map_or(f64::INFINITY, |it| it.as_f64().unwrap());
            assert!(psnr == reported || (psnr - reported).abs() < 0.1, "{psnr}: {form:?}");
        }
        let own = report.targets.iter().find(|target| target.name == family.name());
        let (download, video) = own.map_or((report.bytes(), report.video_bytes()), |it| {
            (it.download_bytes, it.video_bytes)
        });
        assert_eq!(video, forms.iter().map(|form| form.video_bytes()).sum::<u64>());
        let stored: u64 = forms.iter().map(|form| form.stored_bytes).sum();
        assert!((stored..stored + 8000).contains(&download), "{profile}: {stored} of {download}");
    }
}

#[test]
fn the_report_is_the_same_from_a_warm_cache_and_when_nothing_has_changed() {
    let studio = game();
    let rules = String::from_utf8(studio.bytes("assets/sutler.toml")).unwrap();
    studio
        .save("ui/a.png", png(8, 8, 1))
        .rules(&(rules + "\n[[rule]]\nfiles = 'ui/*'\natlas = 'ui'"));
    let summary = |report: Report| (report.video_bytes(), report.targets, report.forms);
    let cold = summary(studio.build_for("web"));
    assert!(cold.2.iter().any(|form| form.descriptor.contains("atlas")), "{:?}", cold.2);
    assert_eq!(summary(studio.build_for("web")), cold);
    std::fs::remove_file(studio.at("game.pak")).unwrap();
    let warm = studio.build_for("web");
    assert_eq!(warm.cooked, 0);
    assert_eq!(summary(warm), cold);
    let shard = studio.build_for_with("web", |build| build.shard(1, 1));
    assert_eq!(shard.video_bytes(), cold.0);
}
