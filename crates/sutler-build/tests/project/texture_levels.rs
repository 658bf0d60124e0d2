//! A load of some levels of a cooked texture reads only those, and gives what a whole load would.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use sutler::vfs::{Demand, Entry, Fields, Library, Path, Store, Stream};
use sutler::{Assets, Buffer, ErrorKind, Result, Streamable, Texture};

use crate::photos::*;
use crate::studio::*;

/// A pack that notes the ranges which are read of its files.
struct Watched {
    pack: Store,
    reads: Reads,
}

type Reads = Arc<Mutex<Vec<Range<u64>>>>;

impl Library for Watched {
    fn name(&self) -> &str {
        "watched"
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        self.pack.find(path)
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        self.pack.list(folder)
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        Library::size(&self.pack, file)
    }

    fn digest(&self, file: &Entry) -> Option<[u8; 32]> {
        self.pack.digest(file)
    }

    fn fields(&self, file: &Entry) -> Result<Fields> {
        self.pack.fields(file)
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        self.reads.lock().unwrap().push(0..self.size(file)?);
        Library::open(&self.pack, file, demand)
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> Result<Poll<Buffer>> {
        self.reads.lock().unwrap().push(part.clone());
        self.pack.read_part(file, part, demand)
    }
}

/// The ranges that a load reads from the studio's pack.
fn reads_of(studio: &Studio, descriptor: &str) -> Vec<Range<u64>> {
    let (pack, reads) =
        (Store::open(studio.at("game.pak"), &Default::default()).unwrap(), Reads::default());
    let assets = Assets::builder().threads(0).mount(Watched { pack, reads: reads.clone() });
    let assets = assets.build().unwrap();
    reads.lock().unwrap().clear();
    texture(&assets, descriptor);
    reads.lock().unwrap().clone()
}

#[track_caller]
fn texture(assets: &Assets, descriptor: &str) -> Arc<Texture> {
    assets.load::<Texture>(descriptor).unwrap().snapshot()
}

/// Rules for packed blocks, plain blocks, packed pixels and plain pixels.
const ENCODINGS: [&str; 4] = [
    "profile = 'desktop'",
    "compression = 'bc3'",
    "mips = 'ready'\ncook = true",
    "mips = 'ready'\ncook = true\npack_compression = 'none'",
];

#[test]
fn a_load_reads_the_head_and_then_one_range_of_the_wanted_levels() {
    let studio = Studio::new();
    studio.save("rock.png", photo_png(256, 1));
    for rules in ENCODINGS {
        _ = studio.rules(&format!("{COLOR}{rules}")).build();
        let file = studio.shipped().tree().file("rock.png").unwrap();
        let parts = file.variant(&file.variants().unwrap()[0]).unwrap().unwrap().parts();
        assert_eq!(parts.len(), 4, "{rules}");
        let whole = reads_of(&studio, "rock.png");
        assert_eq!(whole.len(), 1, "{rules}");
        let span = |first: usize, last: usize| {
            whole[0].start + parts[first].start..whole[0].start + parts[last].end
        };
        for (flags, second_read) in [
            ("Levels=coarse", None),
            ("MaxSize=32", None),
            ("Levels=1..3", Some(span(1, 2))),
            ("MaxSize=64", Some(span(2, 2))),
            ("MaxSize=128;NoMips;Levels=0..1", Some(span(1, 1))),
        ] {
            let expected = Vec::from_iter([span(3, 3)].into_iter().chain(second_read));
            assert_eq!(
                reads_of(&studio, &format!("rock.png{{{flags}}}")),
                expected,
                "{flags} with {rules}"
            );
        }
    }
}

#[test]
fn a_damaged_level_fails_only_the_loads_that_want_it() {
    let studio = Studio::new();
    _ = studio.save("rock.png", photo_png(256, 1)).rules(ENCODINGS[3]).build();
    let whole = texture(&studio.shipped(), "rock.png");
    let middle = &whole.surface(1, 0).unwrap().pixels()[32 << 10..][..32];
    let mut bytes = studio.bytes("game.pak");
    let at = bytes.windows(middle.len()).position(|window| window == middle).unwrap();
    bytes[at] ^= 1;
    let assets = studio.write("damaged.pak", bytes).open(&["damaged.pak"]);
    for flags in ["", "{Levels=1..2}"] {
        let error = assets.load::<Texture>(format!("rock.png{flags}")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
    }
    for (flags, first) in [("{Levels=coarse}", 3), ("{Levels=2..3}", 2), ("{Levels=0..1}", 0)] {
        let part = texture(&assets, &format!("rock.png{flags}"));
        assert_eq!(part.surface(0, 0).unwrap().pixels(), whole.surface(first, 0).unwrap().pixels());
    }
}

#[test]
fn the_levels_of_an_image_that_two_models_embed_are_shared() {
    let studio = Studio::new();
    studio.save("a.glb", model(&photo_png(128, 1))).save("b.glb", model(&photo_png(128, 1)));
    _ = studio.build_for("desktop");
    for assets in [studio.shipped(), studio.open(&["assets"])] {
        for flags in ["{Levels=coarse}", "{Levels=0..2}", "{MaxSize=64}"] {
            let [a, b] = ["a", "b"]
                .map(|name| assets.load::<Texture>(format!("{name}.glb#image0{flags}")).unwrap());
            assert!(Arc::ptr_eq(&a.snapshot(), &b.snapshot()), "{flags}");
        }
    }
}

#[test]
fn a_new_mount_reloads_no_cooked_asset_that_it_leaves_alone() {
    let studio = Studio::new();
    _ = studio.save("rock.png", photo_png(72, 1)).rules("profile = 'desktop'").build();
    let assets = Assets::builder().threads(0).source(studio.at("game.pak")).build().unwrap();
    let _held =
        ["rock.png", "rock.png{Levels=coarse}"].map(|it| assets.load::<Texture>(it).unwrap());
    assets.tree().mount(sutler::vfs::Memory::new("expansion"));
    assets.reload_changed();
    assets.update();
    assert_eq!(assets.stats().reloads, 0);
}

#[test]
fn a_flag_for_levels_is_cooked_into_no_form_of_its_own() {
    let studio = Studio::new();
    studio.save("rock.png", photo_png(72, 1));
    _ = studio
        .rules("profile = 'desktop'\n[[rule]]\nfiles = '*.png'\nalso_cook = ['{MaxSize=20}']")
        .build();
    let file = studio.shipped().tree().file("rock.png").unwrap();
    assert_eq!((file.variants().unwrap().len(), file.has_source()), (1, false));
    assert_eq!(bitmap(&studio.shipped(), "rock.png{MaxSize=20}").width(), 18);
}

#[test]
fn a_large_lossless_image_has_its_levels_stored_unless_a_rule_says_otherwise() {
    let studio = Studio::new();
    studio.save("menu.png", photo_png(130, 1)).save("icon.png", photo_png(128, 2));
    for (rule, levels) in [("", 8), ("mips = 'generate'", 1), ("mips = 'none'", 1)] {
        _ = studio.rules(&format!("profile = 'desktop'\nrole = 'interface'\n{rule}")).build();
        let stored = ["menu.png", "icon.png"].map(|name| bitmap(&studio.shipped(), name).levels());
        assert_eq!(stored, [levels, 1], "{rule}");
        let [folder, pack] = [studio.open(&["assets"]), studio.shipped()];
        let [folder, pack] = [&folder, &pack].map(|it| surfaces(&texture(it, "menu.png"), 0..8));
        assert!(folder == pack, "{rule}");
    }
}

/// Images of several sizes and roles, which get different formats.
fn varied_images() -> Studio {
    let studio = Studio::new();
    let mut veil = photo(72, 2);
    for (pixel, at) in veil.as_chunks_mut::<4>().0.iter_mut().zip(0_u32..) {
        pixel[3] = (at % 72 * 3) as u8;
    }
    let palette = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    let art = (0..72 * 72).flat_map(|at| palette[(at % 72 / 3 + at / 216) % 3]);
    studio.save("rock.png", photo_png(72, 1)).save("veil.png", png_of(72, 72, &veil));
    studio.save("art.png", png_of(72, 72, &Vec::from_iter(art))).save("half.png", photo_png(36, 3));
    studio.save("wide.png", png(150, 21, 4)).save("dot.png", png(9, 5, 5));
    studio.save("sky.jpg", photo_jpeg(80, 6)).save("hut.glb", model(&photo_png(66, 7)));
    studio
}

const BODIES: [(&str, &str); 13] = [
    ("rock.png", ""),
    ("veil.png", ""),
    ("art.png", ""),
    ("wide.png", ""),
    ("dot.png", ""),
    ("sky.jpg", ""),
    ("hut.glb#image0", ""),
    ("rock.png;half.png", ""),
    ("rock.png;rock.png", "Array"),
    ("rock.png;veil.png", "Array"),
    ("rock.png;art.png", "Array"),
    ("rock.png;half.png", "Array"),
    ("rock.png;veil.png;rock.png;rock.png;veil.png;rock.png", "Cube"),
];

const FLAGS: [&str; 8] =
    ["", "", "Linear", "Opaque", "NoMips", "NoExif", "Cutoff=0.4", "Role=normal"];

/// Each surface of these levels, with its size.
fn surfaces(texture: &Texture, levels: Range<u32>) -> Vec<(u32, u32, Vec<u8>)> {
    let kept = texture.surfaces().filter(|surface| levels.contains(&surface.level()));
    kept.map(|surface| (surface.width(), surface.height(), surface.pixels().to_vec())).collect()
}

/// Compares random parts with whole textures, which a manager of their own loads.
fn assert_parts_are_of_the_whole(case: &str, seed: u64, open: impl Fn() -> Assets) {
    let (wholes, parts, mut random) = (open(), open(), fastrand::Rng::with_seed(seed));
    for (body, shape) in BODIES.repeat(3) {
        let flags = format!("{shape};{}", FLAGS[random.usize(..FLAGS.len())]);
        let start = random.u32(..5);
        let range = start..start + random.u32(1..6);
        let is_coarse = random.bool();
        let levels = if is_coarse { "coarse".into() } else { format!("{range:?}") };
        let whole = wholes.load::<Texture>(format!("{body}{{{flags}}}"));
        // Without mips, `MaxSize` gives a level that the whole does not have.
        let has_mips = whole.as_ref().is_ok_and(|whole| whole.read().levels() > 1);
        let max_size = (random.u8(..3) == 0 && has_mips).then(|| random.u32(1..90));
        let limit = max_size.map_or(String::new(), |max_size| format!("MaxSize={max_size}"));
        let key = format!("{body}{{{flags};Levels={levels};{limit}}}");
        let case = format!("{key} with {case}");

        let (whole, part) = match (whole, parts.load::<Texture>(&key)) {
            (Ok(whole), Ok(part)) => (whole.snapshot(), part.snapshot()),
            (whole, part) => {
                let [whole, part] =
                    [whole, part].map(|it| it.err().map(|it| it.message().to_owned()));
                assert_eq!(part, whole, "{case}");
                continue;
            }
        };
        let (rows, last) = (whole.level_table().levels().to_vec(), whole.levels() - 1);
        let within = |size: u32| {
            (0..last).find(|&at| rows[at as usize].pixels <= size as f32).unwrap_or(last)
        };
        let skipped = max_size.map_or(0, within);
        let expected = match is_coarse {
            true => within(32).max(skipped)..last + 1,
            false => (range.start + skipped).min(last)..(range.end + skipped).min(last + 1),
        };
        let table = part.level_table();
        assert_eq!(table.levels(), &rows[skipped as usize..], "{case}");
        assert_eq!(table.loaded(), expected.start - skipped..expected.end - skipped, "{case}");
        assert!(surfaces(&part, 0..u32::MAX) == surfaces(&whole, expected), "{case}");
        let outline = |it: &Texture| {
            (
                it.format(),
                it.sampling(),
                it.color_space(),
                it.role(),
                it.shape(),
                it.original_size(),
            )
        };
        assert_eq!(outline(&part), outline(&whole), "{case}");
    }
}

#[test]
fn any_levels_from_a_pack_are_those_of_the_whole_texture() {
    let studio = varied_images();
    let others = [
        "",
        "profile = 'android'",
        "profile = 'desktop'\nmax_size = 40",
        "profile = 'desktop'\n[[rule]]\nfiles = '*.png'\nalso_cook = ['{Linear}']",
        "mips = 'none'",
        "[[rule]]\nfiles = '*.png'\natlas = 'all'",
    ];
    for (seed, rules) in (0..).zip(ENCODINGS.iter().chain(&others)) {
        _ = studio.rules(rules).build();
        assert_parts_are_of_the_whole(rules, seed, || studio.shipped());
        let shrunk = || {
            let assets = studio.shipped();
            assets.set_setting("**", "max_size", "36").unwrap();
            assets
        };
        assert_parts_are_of_the_whole(&format!("{rules}, shrunk"), seed + 100, shrunk);
    }
}

#[test]
fn any_levels_from_a_folder_are_those_of_the_whole_texture() {
    let studio = varied_images();
    assert_parts_are_of_the_whole("sources", 1, || studio.open(&["assets"]));
    assert_parts_are_of_the_whole("cooking on demand", 2, || {
        let cooker = sutler_build::FolderCooker::new().cache(studio.at("cache"));
        let builder = Assets::builder().threads(0).source(studio.at("assets"));
        builder.profile("desktop").cook_on_demand(cooker).build().unwrap()
    });
}

#[test]
fn any_levels_behind_a_wrap_are_those_of_the_whole_texture() {
    let studio = varied_images();
    _ = studio.build_for("desktop");
    assert_parts_are_of_the_whole("a wrap", 3, || {
        let builder = Assets::builder().threads(0).source(studio.at("game.pak"));
        let builder = builder.wrap::<sutler::Bitmap>(|context, next| {
            let bitmap = next.load(context)?;
            let tint = bitmap.width() as f32 / 200.0;
            Ok(bitmap.map_pixels(context.pool(), |[_, g, b, a]| [tint, g, b, a])?)
        });
        builder.build().unwrap()
    });
}
