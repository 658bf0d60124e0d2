//! Cooked forms, as a mod could ship them. The bundle's first file is a variant, whose name is
//! `PATH|KIND|FLAGS|VARIANT`, and any second is its source.

use std::fs;

use sutler::cook::{Condition, Cooker, Uses, Variant};
use sutler::vfs::packing::PrecompressedEntry;
use sutler::vfs::{Compression, OpenOptions, Packer, Path, Store, Transaction};
use sutler::{Assets, vfs};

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
    seeds.extend(sprites().unwrap());
    seeds.retain(|seed| seed.len() < 16 << 10);
    seeds
}

/// Only a whole build makes an atlas, so these come from a stored pack.
fn sprites() -> vfs::Result<Vec<Vec<u8>>> {
    let pack = project::read("crates/sutler-build/tests/project/stored/images-2.pak");
    let store = Store::from_bytes("images.pak", pack, &OpenOptions::new())?;
    let file = Assets::builder().threads(0).mount(store).build()?.tree().file("sprite.png")?;
    let mut seeds = Vec::new();
    for name in file.variants()? {
        if let Some(variant) = file.variant(&name)? {
            seeds.push(seed(&format!("sprite.png|sprite||{name}"), variant.read()?.to_vec(), None));
        }
    }
    Ok(seeds)
}

fn cook_all(files: &Files) -> Vec<Vec<u8>> {
    let Ok(assets) = assets::builder().mount(assets::library(files)).build() else {
        return Vec::new();
    };
    let mut seeds = Vec::new();
    for (path, source) in files {
        let is_font = path.ends_with(".ttf");
        let flags = if is_font { FONT_FLAGS } else { "" };
        for (kind, variant) in variants(&assets, path, flags).unwrap_or_default() {
            let name = format!("{path}|{kind}|{flags}|{}", variant.name());
            let (plain, compact) = variant.encode(&[(Path::new("a").unwrap(), Condition::Absent)]);
            let forms = compact.into_iter().chain([plain]);
            seeds.extend(forms.map(|form| seed(&name, form.bytes, is_font.then_some(source))));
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
    // What is cooked of a font or a scene is an internal kind that it consumes.
    let needs = group.members()[0].dependencies();
    let steps = needs.iter().map(|need| need.key());
    let keys = steps.filter(|step| ["msdf", "scene_file"].contains(&step.kind())).chain([&key]);
    let cook = |key| Cooker::new(assets).cook(key, &file, &Uses::default());
    let cooked = keys.flat_map(cook).flat_map(|cooked| cooked.variants);
    Some(
        cooked
            .flat_map(|variant| readers.iter().map(move |&kind| (kind, variant.clone())))
            .collect(),
    )
}

fn seed(name: &str, bytes: Vec<u8>, source: Option<&Vec<u8>>) -> Vec<u8> {
    let source = source.map(|source| ("source".into(), source.clone()));
    bundle::join(&[(name.into(), bytes)].into_iter().chain(source).collect::<Files>())
}

pub(super) fn run(input: &[u8]) -> bool {
    let files = bundle::split(input);
    let Some((name, variant)) = files.first() else { return false };
    let [path, kind, flags, name] = name.split('|').collect::<Vec<_>>()[..] else { return false };
    let precompressed = match files.get(1) {
        Some((_, source)) => PrecompressedEntry::new(source[..].into()),
        None => PrecompressedEntry::new(Vec::new().into()).without_source(),
    };
    let Ok(pack) = pack(path, &precompressed.variant(name, &variant[..])) else { return false };
    let Ok(assets) = assets::builder().mount(assets::library(&Vec::new())).mount(pack).build()
    else {
        return false;
    };
    let draws =
        input.len().is_multiple_of(16) || variant.get(20).is_some_and(|byte| byte % 16 == 1);
    assets::exercise(&assets, &format!("{path}{flags}"), Some(kind), draws)
}

fn pack(path: &str, precompressed: &PrecompressedEntry) -> sutler::vfs::Result<Store> {
    let (folder, options) = (tempfile::tempdir()?, OpenOptions::new().threads(1));
    let [file, pack] = ["precompressed", "mod.pak"].map(|name| folder.path().join(name));
    fs::write(&file, precompressed.encode(Compression::None)?)?;
    let packer = Packer::new().options(options.clone());
    _ = packer.write_in_order(Transaction::new().put_precompressed(path, file), &pack)?;
    Store::from_bytes("mod.pak", fs::read(pack)?, &options)
}
