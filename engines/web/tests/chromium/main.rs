//! The example in Chromium, on packs that a real build has cooked.

mod browser;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Once;

use browser::{Image, visit};
use sutler::{Assets, Bitmap, GpuFamily};
use sutler_build::Project;
use tempfile::TempDir;

/// Opaque, as a canvas rounds the colours of what is not.
fn image(width: u32, height: u32, color: impl Fn(u32, u32) -> u32) -> Image {
    let positions = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
    Image {
        width,
        rgba: positions.flat_map(|(x, y)| (color(x, y) << 8 | 255).to_be_bytes()).collect(),
    }
}

fn images() -> BTreeMap<String, Image> {
    BTreeMap::from([
        ("Art/Ship.png".into(), image(5, 3, |x, y| (x * 50) << 16 | (y * 100))),
        // Over 4 MiB, which a desktop would read on several threads.
        ("sky.png".into(), image(1200, 900, |x, y| (x / 16) << 16 | (y / 4) << 8)),
    ])
}

/// Does what `wasm-bindgen --target web --out-dir page/pkg` does.
fn bind(page: &Path) {
    let module = std::env::var_os("GALLERY_WASM").expect("GALLERY_WASM names the built example");
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).web(true).unwrap().typescript(true).omit_default_module_path(false);
    bindgen.generate(page.join("pkg")).unwrap();
}

/// A copy of the page, with `images()` cooked into its pack.
fn site(settings: &str) -> TempDir {
    site_of(images(), settings)
}

fn site_of(images: BTreeMap<String, Image>, settings: &str) -> TempDir {
    static BOUND: Once = Once::new();
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("page");
    BOUND.call_once(|| bind(&page));
    let site = tempfile::tempdir().unwrap();
    let write = |path: &str, bytes: &[u8]| {
        let file = site.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, bytes)).unwrap();
    };
    for file in ["index.html", "families.js", "main.js", "pkg/gallery.js", "pkg/gallery_bg.wasm"] {
        write(file, &fs::read(page.join(file)).unwrap());
    }
    write("assets/sutler.toml", settings.as_bytes());
    for (path, Image { width, rgba }) in images {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, rgba.len() as u32 / 4 / width);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fastest);
        encoder.write_header().unwrap().write_image_data(&rgba).unwrap();
        write(&format!("assets/{path}"), &file);
    }
    let project = Project::open(site.path().join("assets")).unwrap();
    assert!(!project.build(site.path().join("game.pak")).run().unwrap().has_failed());
    site
}

#[test]
fn the_images_of_a_fetched_pack_reach_the_canvas() {
    for compression in ["lz4", "zstd"] {
        let page = visit(site(&format!("pack_compression = '{compression}'")).path(), "");
        assert_eq!(page.text.trim(), "", "{compression}");
        assert!(page.canvases == images(), "{compression}: {:?}", page.canvases.keys());
    }
}

#[test]
fn each_browser_downloads_the_blocks_of_one_family_from_one_site() {
    let wall = image(192, 128, |x, y| {
        let light = 60 + (x * x / 40 + y * 3) % 90 + ((x * y * 7919) >> 5) % 8;
        (light + x / 4) << 16 | light << 8 | (light - y / 4)
    });
    let site = site_of([("wall.png".into(), wall)].into(), "profile = 'web'\nrole = 'color'");
    let size = |name: &str| fs::metadata(site.path().join(name)).unwrap().len();
    // With no query the page asks WebGL, whose software GPU takes every family.
    let cases =
        [("", GpuFamily::Bc), ("?gpu=astc,etc2", GpuFamily::Astc), ("?gpu=", GpuFamily::Bc)];
    for (query, family) in cases {
        let (page, name) = (visit(site.path(), query), format!("game.{family}.pak"));
        assert_eq!(page.text.trim(), "", "{query}");
        assert_eq!(page.packs, [(name.clone(), size(&name))], "{query}");
        assert!(size(&name) < size("game.pak") * 3 / 4, "{query}");

        let native = Assets::builder().source(site.path().join("game.pak"));
        let native = native.device_formats(&[family]).build().unwrap();
        let wanted = native.load::<Bitmap>("wall.png").unwrap().snapshot();
        assert!(wanted.format().is_compressed());
        // A canvas rounds a colour whose alpha is just under full.
        let (found, wanted) = (&page.canvases["wall.png"].rgba, wanted.to_rgba8());
        let is_alike = found.iter().zip(wanted.iter()).all(|(a, b)| a.abs_diff(*b) <= 1);
        assert!(is_alike && found.len() == wanted.len(), "{query}");
    }
}

#[test]
fn families_are_learnt_from_webgl_and_from_webgpu() {
    let site = site("");
    fs::write(site.path().join("main.js"), include_str!("families.js")).unwrap();
    let text = visit(site.path(), "").text;
    assert_eq!(text.trim(), "software: bc,astc,etc2; no BC7: astc; none: ; phone: astc,etc2");
}

#[test]
fn a_damaged_image_is_an_error_that_names_it_and_the_other_loads() {
    let site = site("pack_compression = 'none'");
    let (file, mut intact) = (site.path().join("game.pak"), images());
    let (mut pack, ship) = (fs::read(&file).unwrap(), intact.remove("Art/Ship.png").unwrap().rgba);
    let at = pack.windows(ship.len()).position(|bytes| bytes == ship).unwrap();
    pack[at] ^= 1;
    fs::write(file, pack).unwrap();
    let page = visit(site.path(), "");
    let is_reported =
        page.text.contains("Art/Ship.png") && page.text.contains("damaged in game.pak");
    assert!(is_reported, "{}", page.text);
    assert!(page.canvases == intact, "{:?}", page.canvases.keys());
}

#[test]
fn a_server_that_sends_a_page_for_the_pack_is_an_error() {
    let site = site("");
    fs::copy(site.path().join("index.html"), site.path().join("game.pak")).unwrap();
    let page = visit(site.path(), "");
    assert!(page.text.contains("not a Sutler pack"), "{}", page.text);
}
