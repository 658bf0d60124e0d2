//! Cooks and publishes the game, and writes the same blocks as files for the peers.
//!
//! What is there already is kept. Each thing gets its name last, so a killed run leaves no half.

use std::fs;
use std::path::Path;
use std::process::Command;

use lz4::block::CompressionMode;
use sutler::{Assets, Texture};

use crate::catalog::{self, Entry};
use crate::data::Data;
use crate::{ktx2_file, null};

pub fn run(data: &Data, game: &Path, sutler: &Path, zstd_level: i32) {
    fs::create_dir_all(&data.root).unwrap();
    let sutler = |line: &str| {
        let mut command = Command::new(sutler.canonicalize().unwrap());
        let status = command.args(line.split(' ')).current_dir(&data.root).status().unwrap();
        assert!(status.success(), "sutler {line} failed");
    };
    let images = images_in(game);
    make(&data.root.join("assets"), |assets| {
        for image in &images {
            write(&assets.join(image), &fs::read(game.join(image)).unwrap());
        }
    });
    if !data.pack.exists() {
        sutler("build assets -o game.pak --profile desktop --cache cache");
    }
    if !data.public_key.exists() {
        sutler("keygen studio");
    }
    if !data.root.join("site/game/channels/stable").exists() {
        sutler("publish game.pak --to site/game --sign studio.key");
    }

    let assets = Assets::builder().source(&data.pack).budget(0).build().unwrap();
    make(&data.catalog, |file| {
        let entries: Vec<_> = images.iter().map(|image| entry(&assets, image)).collect();
        write(file, &serde_json::to_vec(&entries).unwrap());
    });
    make(&data.ktx2, |folder| {
        for entry in catalog::read(&data.catalog) {
            let texture = assets.load::<Texture>(&entry.name).unwrap();
            write(&folder.join(entry.ktx2_name()), &ktx2_file::encode(&texture.read(), zstd_level));
        }
    });
}

/// The PNG files of a game, in order. Links are left out, so that none counts twice.
fn images_in(game: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(game).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    let names = files.map(|file| file.path().strip_prefix(game).unwrap().display().to_string());
    names.filter(|name| name.ends_with(".png")).collect()
}

fn make(path: &Path, fill: impl FnOnce(&Path)) {
    if !path.exists() {
        let unfinished = path.with_extension("unfinished");
        fill(&unfinished);
        fs::rename(unfinished, path).unwrap();
    }
}

fn write(file: &Path, bytes: &[u8]) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, bytes).unwrap();
}

fn entry(assets: &Assets, name: &str) -> Entry {
    let texture = assets.load::<Texture>(name).unwrap();
    let texture = texture.read();
    let mut entry = Entry {
        name: name.to_owned(),
        side: texture.width().max(texture.height()),
        level_bytes: null::level_bytes(&texture).collect(),
        stored_bytes: Vec::new(),
    };
    let file = assets.tree().file(name).unwrap();
    let [variant] = &file.variants().unwrap()[..] else { panic!("{name} has several forms") };
    let variant = file.variant(variant).unwrap().unwrap();
    let (bytes, fine_levels) = (variant.read().unwrap(), entry.coarse() as usize);
    let Some(head) = variant.head() else {
        // Its levels are generated from the finest, so even the coarse ones need all of it.
        entry.stored_bytes = [vec![0; fine_levels], vec![under_lz4(&bytes)]].concat();
        return entry;
    };
    for part in variant.parts() {
        let is_packed_blocks = texture.format().is_compressed() && part != head;
        let part = &bytes[part.start as usize..part.end as usize];
        entry.stored_bytes.push(if is_packed_blocks { part.len() as u64 } else { under_lz4(part) });
    }
    assert_eq!(entry.stored_bytes.len(), fine_levels + 1, "the parts of {name}");
    entry
}

/// As a pack stores what is not compressed already.
fn under_lz4(bytes: &[u8]) -> u64 {
    let mode = Some(CompressionMode::HIGHCOMPRESSION(6));
    lz4::block::compress(bytes, mode, false).unwrap().len().min(bytes.len()) as u64
}
