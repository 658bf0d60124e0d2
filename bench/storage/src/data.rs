//! The libraries that are measured, each made once. Content is noise, so that every contestant
//! stores it as it is and no two files are equal. Only a deflated zip holds what compresses.

use std::fs;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use sutler_vfs::{Memory, OpenOptions, Packer, SigningKey, Tree};
use zip::CompressionMethod::{Deflated, Stored};
use zip::write::SimpleFileOptions;

pub const BASE_FILES: usize = 10_000;
pub const MODS: usize = 1000;
pub const FILES_IN_A_MOD: usize = 20;

pub fn key() -> SigningKey {
    format!("sutler-secret-key-1 {:064x}", 1).parse().unwrap()
}

pub fn path(index: usize) -> String {
    format!("zone_{:03}/item_{index:06}.bin", index / 1000)
}

/// It ends in the low byte of its index.
fn content(index: usize, size: usize) -> Vec<u8> {
    let mut bytes = vec![index as u8; size];
    fastrand::Rng::with_seed(index as u64).fill(&mut bytes[..size - 1]);
    bytes
}

/// The same, but made of a few hundred words, so that it deflates to between a third and a half.
fn text(index: usize, size: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(0);
    let word = |_| (0..random.usize(2..9)).map(|_| random.u8(b'a'..=b'z')).chain([b' ']).collect();
    let words: Vec<Vec<u8>> = (0..300).map(word).collect();
    random.seed(index as u64);
    let chosen = std::iter::repeat_with(|| &words[random.usize(..words.len())]);
    chosen.flatten().copied().take(size - 1).chain([index as u8]).collect()
}

fn once(target: PathBuf, make: impl FnOnce(&Path)) -> PathBuf {
    if !target.exists() {
        eprintln!("writing {}", target.display());
        let draft =
            target.with_file_name(format!("draft-{}", target.file_name().unwrap().display()));
        _ = fs::remove_file(&draft).or_else(|_| fs::remove_dir_all(&draft));
        make(&draft);
        fs::rename(draft, &target).unwrap();
    }
    target
}

/// `count` files of `size` bytes, in the sort of library that `extension` names.
pub fn library(data: &Path, count: usize, size: usize, extension: &str) -> PathBuf {
    once(data.join(format!("{count}x{size}.{extension}")), |target| write(target, 0..count, size))
}

fn write(target: &Path, indices: Range<usize>, size: usize) {
    let extension = target.extension().unwrap().to_str().unwrap();
    let make = if extension == "deflated" { text } else { content };
    let files = indices.map(|index| (path(index), make(index, size)));
    match extension {
        "pak" | "db" => {
            let (tree, memory) = (Tree::new(), Memory::new("files"));
            files.for_each(|(path, bytes)| memory.insert(&path, bytes).unwrap());
            tree.mount(memory);
            _ = Packer::new().options(OpenOptions::new().sign(key())).write(&tree, target).unwrap();
        }
        "zip" | "deflated" => {
            let mut zip = zip::ZipWriter::new(BufWriter::new(fs::File::create(target).unwrap()));
            let method = if extension == "zip" { Stored } else { Deflated };
            let options = SimpleFileOptions::default().compression_method(method);
            for (path, bytes) in files {
                zip.start_file(path, options).unwrap();
                zip.write_all(&bytes).unwrap();
            }
            zip.finish().unwrap().flush().unwrap();
        }
        "plain" => {
            let db = rusqlite::Connection::open(target).unwrap();
            // SQLite's advice: without row ids only for rows under a twentieth of a page.
            let layout = if size < 200 { "WITHOUT ROWID" } else { "" };
            db.execute_batch(&format!(
                "BEGIN; CREATE TABLE files (path TEXT PRIMARY KEY, bytes BLOB) {layout}"
            ))
            .unwrap();
            let mut insert = db.prepare("INSERT INTO files VALUES (?, ?)").unwrap();
            files.for_each(|file| _ = insert.execute(file).unwrap());
            db.execute_batch("COMMIT; VACUUM").unwrap();
        }
        _ => files.for_each(|(path, bytes)| {
            fs::create_dir_all(target.join(&path).parent().unwrap()).unwrap();
            fs::write(target.join(path), bytes).unwrap();
        }),
    }
}

/// The same files, none of them the base's, in `count` mods: packs, zips, databases and folders.
pub fn mods(data: &Path, count: usize) -> PathBuf {
    once(data.join(format!("mods-{count}")), |folder| {
        fs::create_dir(folder).unwrap();
        let each = MODS * FILES_IN_A_MOD / count;
        for (number, extension) in (0..count).zip(["pak", "zip", "db", "loose"].iter().cycle()) {
            let first = BASE_FILES + number * each;
            write(&folder.join(format!("mod-{number}.{extension}")), first..first + each, 100);
        }
    })
}

/// 5 GB: a video of over 4 GiB, and 2,400 files that compress.
pub fn five_gigabytes(data: &Path) -> PathBuf {
    once(data.join("five-gigabytes"), |folder| {
        fs::create_dir_all(folder.join("zone")).unwrap();
        let mut video = fs::File::create(folder.join("video.bin")).unwrap();
        (0..440).for_each(|piece| video.write_all(&content(piece, 10_000_000)).unwrap());
        for index in 0..2400 {
            let (words, mut random) =
                (content(index, 4096), fastrand::Rng::with_seed(index as u64));
            let text =
                std::iter::repeat_with(|| &words[random.usize(..256) * 16..][..10]).take(25_000);
            fs::write(folder.join(format!("zone/{index}.bin")), text.collect::<Vec<_>>().concat())
                .unwrap();
        }
    })
}
