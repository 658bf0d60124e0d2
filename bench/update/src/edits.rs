//! A week's work on a game, and generated games.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{Rgba, RgbaImage};

pub fn files(root: &Path) -> Vec<PathBuf> {
    let walk =
        walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().flatten();
    walk.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

pub fn copy(from: &Path, to: &Path) {
    for file in files(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}

/// A copy whose files are links. An edit [replaces](replace) a link, and never writes through it.
pub fn link(from: &Path, to: &Path) {
    for file in files(&from.canonicalize().unwrap()) {
        let link = to.join(file.strip_prefix(from.canonicalize().unwrap()).unwrap());
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(file, link).unwrap();
    }
}

pub fn replace(file: &Path, bytes: impl AsRef<[u8]>) {
    _ = fs::remove_file(file);
    fs::write(file, bytes).unwrap();
}

fn save(image: &RgbaImage, file: &Path) {
    let mut png = Vec::new();
    let encoder =
        PngEncoder::new_with_quality(&mut png, CompressionType::Best, FilterType::Adaptive);
    image.write_with_encoder(encoder).unwrap();
    replace(file, png);
}

/// Changes 60 tiles and adds an enemy.
fn edit_level(text: &mut String, random: &mut Rng) {
    let map = text.find("(tiles\n").or_else(|| text.find("(tiles ")).unwrap();
    for _ in 0..60 {
        let end = map + text[map..].find(')').unwrap();
        let is_tile = |at: &usize| text.as_bytes()[*at].is_ascii_digit();
        let tiles: Vec<_> =
            text[map..end].match_indices(' ').map(|(at, _)| map + at + 1).filter(is_tile).collect();
        let at = tiles[random.usize(..tiles.len())];
        let len = text[at..].bytes().take_while(u8::is_ascii_digit).count();
        text.replace_range(at..at + len, &random.u32(1..3000).to_string());
    }
    let enemy = format!(
        "(snowball\n      (x {})\n      (y {})\n    )\n    ",
        random.u32(..9000),
        random.u32(..900)
    );
    text.insert_str(text.find("(tilemap").unwrap(), &enemy);
}

/// Repaints 48×48 pixels in 10 PNGs over 50 kB, edits 10 levels, adds 5 small images, renames 20
/// images and 2 music files, and deletes 10 images. In other games than SuperTux, 10 text files grow
/// instead of the levels, and any sounds stand for the music.
pub fn edit_for_a_week(game: &Path) {
    let (mut random, mut all) = (Rng::with_seed(1), files(game));
    random.shuffle(&mut all);
    let is = |file: &Path, extension: &str| file.extension().is_some_and(|own| own == extension);
    let is_supertux = all.iter().any(|file| is(file, "stl"));
    let mut take = |count: usize, test: &dyn Fn(&Path, u64) -> bool| {
        let taken: Vec<_> = all
            .extract_if(.., |file| test(file, fs::metadata(&file).unwrap().len()))
            .take(count)
            .collect();
        assert_eq!(taken.len(), count);
        taken
    };
    let is_roomy = |file: &Path| {
        image::image_dimensions(file).is_ok_and(|(width, height)| width.min(height) > 48)
    };

    for file in take(10, &|file, size| is(file, "png") && size > 50_000 && is_roomy(file)) {
        let mut image = image::open(&file).unwrap().into_rgba8();
        let (left, top) = (random.u32(..image.width() - 48), random.u32(..image.height() - 48));
        let colour = [(); 3].map(|()| random.u8(40..180));
        // A shaded stroke with some grain, which costs far more than a flat colour would.
        for (x, y) in (0..48).flat_map(|y| (0..48).map(move |x| (x, y))) {
            let [red, green, blue] =
                colour.map(|channel| channel + ((x + y) / 2) as u8 + random.u8(..4));
            image.put_pixel(left + x, top + y, Rgba([red, green, blue, 255]));
        }
        save(&image, &file);
    }
    let is_level = |file: &Path, size| match is_supertux {
        true => is(file, "stl") && size > 50_000,
        false => {
            ["cfg", "txt", "xml"].iter().any(|text| is(file, text))
                && size > 10_000
                && fs::read_to_string(file).is_ok()
        }
    };
    for file in take(10, &is_level) {
        let mut text = fs::read_to_string(&file).unwrap();
        if is(&file, "stl") {
            edit_level(&mut text, &mut random);
        } else {
            text += &"\n".repeat(random.usize(1..400));
        }
        replace(&file, text);
    }
    // Mirrored and recoloured, so that they are real art and yet new to every contestant.
    for file in take(5, &|file, size| is(file, "png") && (2_000..10_000).contains(&size)) {
        let mut image = image::imageops::flip_horizontal(&image::open(&file).unwrap().into_rgba8());
        image.pixels_mut().for_each(|pixel| pixel.0.swap(0, 2));
        save(&image, &file.with_extension("new.png"));
    }
    let is_music = |file: &Path, _| match is_supertux {
        true => is(file, "ogg") && file.starts_with(game.join("music")),
        false => is(file, "ogg") || is(file, "wav"),
    };
    for file in [take(20, &|file, _| is(file, "png")), take(2, &is_music)].concat() {
        fs::rename(
            &file,
            file.with_file_name(format!("renamed-{}", file.file_name().unwrap().display())),
        )
        .unwrap();
    }
    take(10, &|file, _| is(file, "png"))
        .into_iter()
        .for_each(|file| fs::remove_file(file).unwrap());
}

pub fn noise(random: &mut Rng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    random.fill(&mut bytes);
    bytes
}

/// 2,000 files that do not compress, of which one has 20 MB.
pub fn write_large_game(game: &Path) {
    let mut random = Rng::with_seed(2);
    for number in 1..2000 {
        let file = game.join(format!("zone-{}/item-{number}.bin", number / 100));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let len = random.usize(500..20_000);
        fs::write(file, noise(&mut random, len)).unwrap();
    }
    fs::write(game.join("world.bin"), noise(&mut random, 20_000_000)).unwrap();
}

pub fn insert_in_the_middle(game: &Path) {
    let mut bytes = fs::read(game.join("world.bin")).unwrap();
    bytes.splice(10_000_000..10_000_000, noise(&mut Rng::with_seed(3), 800));
    fs::write(game.join("world.bin"), bytes).unwrap();
}

/// So many files of 100 to 900 bytes that half compress, with 100 in each folder.
pub fn write_tiny_files(game: &Path, count: usize) {
    let mut random = Rng::with_seed(4);
    for number in 0..count {
        let file = game.join(tiny_file(number));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let len = random.usize(50..450);
        fs::write(file, noise(&mut random, len).repeat(2)).unwrap();
    }
}

pub fn tiny_file(number: usize) -> String {
    format!("zone-{}/item-{number}.bin", number / 100)
}
