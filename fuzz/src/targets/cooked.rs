//! Cooked forms, as a mod could ship them. The bundle's first file is a variant, whose name is
//! `PATH|KIND|FLAGS|VARIANT`, and any second is its source.

use std::fs;

use sutler::vfs::PrecompressedEntry;
use sutler::vfs::{Compression, OpenOptions, Packer, Path, Store, Transaction};
use sutler::{Assets, Rect, Sprite};
use sutler::{Condition, Variant};

use super::bundle::{self, Files};
use super::{assets, project};

const FONT_FLAGS: &str = "{Msdf=8;Chars=41}";

pub(super) fn seeds(tested: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let own = vec![
        ("thorns.png".into(), project::read("examples/game/assets/sprites/thorns.png")),
        ("glow.wgsl".into(), "#include \"light.wgsl\"\nconst a = 1;".into()),
        ("light.wgsl".into(), "const light = 2;".into()),
        ("rock.obj".into(), "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n".into()),
    ];
    let games = [own].into_iter().chain(tested.iter().map(|seed| bundle::split(seed)));
    let mut seeds: Vec<_> = games.flat_map(|files| cook_all(&files)).collect();
    let (page, file) = (Path::new("art/sheet.png").unwrap(), Path::new("a.png").unwrap());
    let sprite = sutler::Bitmap::new(3, 4, sutler::PixelFormat::Rgba8, vec![0; 48]).unwrap();
    let cuttings =
        Sprite::variants(&file, &page, Rect { x: 1, y: 2, width: 3, height: 4 }, &sprite);
    seeds.extend(cuttings.map(|variant| seed("a.png|sprite|", variant, None)));
    seeds.retain(|seed| seed.len() < 16 << 10);
    seeds
}

fn cook_all(files: &Files) -> Vec<Vec<u8>> {
    let Ok(assets) = assets::builder().mount(assets::library(files)).build() else {
        return Vec::new();
    };
    let mut seeds = Vec::new();
    for (path, source) in files {
        let is_font = path.ends_with(".ttf");
        let flags = if is_font { FONT_FLAGS } else { "" };
        for (kind, mut variant) in variants(&assets, path, flags).unwrap_or_default() {
            let (label, source) = (format!("{path}|{kind}|{flags}"), is_font.then_some(source));
            let forms = variant.take_compact().into_iter().chain([variant]);
            seeds.extend(forms.map(|form| seed(&label, form, source)));
        }
    }
    seeds
}

/// Each with the kind whose load reads it.
fn variants(assets: &Assets, path: &str, flags: &str) -> Option<Vec<(&'static str, Variant)>> {
    let (descriptor, file) = (format!("{path}{flags}"), Path::new(path).ok()?);
    let key = assets.any_key(&descriptor, None)?;
    let group = assets.group([key.clone()]);
    group.wait().ok()?;
    let readers = match key.kind() {
        "bitmap" => vec!["bitmap", "texture"],
        "scene" => vec!["scene", "geometry"],
        kind => vec![kind],
    };
    // What is cooked of a font or a scene is a step on the way to it.
    let needs = group.members()[0].dependencies();
    let steps = needs.iter().map(|need| need.key());
    let keys = steps.filter(|step| ["msdf", "scene_file"].contains(&step.kind())).chain([&key]);
    let cooked = keys.filter_map(|key| assets.cook(key, &file).ok()?);
    Some(
        cooked
            .flat_map(|variant| readers.iter().map(move |&kind| (kind, variant.clone())))
            .collect(),
    )
}

fn seed(label: &str, variant: Variant, source: Option<&Vec<u8>>) -> Vec<u8> {
    let name = format!("{label}|{}", variant.name());
    let bytes = variant.into_bytes(&[(Path::new("a").unwrap(), Condition::Absent)]);
    let source = source.map(|source| ("source".into(), source.clone()));
    bundle::join(&[(name, bytes)].into_iter().chain(source).collect::<Files>())
}

pub(super) fn run(input: &[u8]) -> bool {
    let files = bundle::split(input);
    let Some((name, variant)) = files.first() else { return false };
    let [path, kind, flags, name] = name.split('|').collect::<Vec<_>>()[..] else { return false };
    let parcel = match files.get(1) {
        Some((_, source)) => PrecompressedEntry::new(source[..].into()),
        None => PrecompressedEntry::new(Vec::new().into()).without_source(),
    };
    let Ok(pack) = pack(path, &parcel.variant(name, &variant[..])) else { return false };
    let Ok(assets) = assets::builder().mount(assets::library(&Vec::new())).mount(pack).build()
    else {
        return false;
    };
    let draws =
        input.len().is_multiple_of(16) || variant.get(20).is_some_and(|byte| byte % 16 == 1);
    assets::exercise(&assets, &format!("{path}{flags}"), Some(kind), draws)
}

fn pack(path: &str, parcel: &PrecompressedEntry) -> sutler::vfs::Result<Store> {
    let (folder, options) = (tempfile::tempdir()?, OpenOptions::new().threads(1));
    let [file, pack] = ["parcel", "mod.pak"].map(|name| folder.path().join(name));
    fs::write(&file, parcel.encode(Compression::None)?)?;
    let packer = Packer::new().options(options.clone());
    _ = packer.write_in_order(Transaction::new().put_precompressed(path, file), &pack)?;
    Store::from_bytes("mod.pak", fs::read(pack)?, &options)
}
