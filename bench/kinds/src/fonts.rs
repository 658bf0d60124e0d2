//! Opening a font, drawing a page of its glyphs, and laying out text.

use std::ffi::{c_char, c_void};
use std::ops::RangeInclusive;

use harness::Figures;
use harness::report::Targets;
use sutler::font::{AtlasCursor, Font};

use crate::Suite;
use crate::files::{Files, manager, time};
use crate::setup::{SUTLER, Setup};

const LATIN: &str = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf";
const CJK: &str = "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc";

unsafe extern "C" {
    fn open_freetype(path: *const c_char) -> *mut c_void;
    fn draw_freetype(font: *mut c_void, character: u32, size: u32, distances: bool) -> usize;
    fn open_stb_truetype(path: *const c_char) -> *mut c_void;
    fn draw_stb_truetype(font: *mut c_void, character: u32, size: u32, distances: bool) -> usize;
    fn open_harfbuzz(path: *const c_char) -> *mut c_void;
    fn shape_harfbuzz(font: *mut c_void, text: *const u8, len: usize) -> usize;
}

pub fn compare(setup: &Setup, targets: &mut Targets) {
    const RASTERISERS: &[&str] = &["FreeType", "stb_truetype"];
    let [latin, cjk] = [("Latin", LATIN), ("CJK", CJK)]
        .map(|(name, file)| (name, setup.folder_of(name, &[file.into()])));
    for ((name, folder), work, peers) in [
        (&latin, "open", &["FreeType", "fs::read"][..]),
        (&cjk, "open", &["FreeType", "fs::read"]),
        (&latin, "draw at 16", RASTERISERS),
        (&latin, "draw at 96", RASTERISERS),
        (&cjk, "draw at 32", RASTERISERS),
        (&latin, "distances at 48", RASTERISERS),
        // stb_truetype's distances leave out cubic curves.
        (&cjk, "distances at 48", &["FreeType"]),
        (&latin, "layout", &["HarfBuzz"]),
        (&cjk, "layout", &["HarfBuzz"]),
    ] {
        let lead = setup.race(Suite::Fonts, work, peers, folder).lead();
        targets.at_least(
            &format!("{name} font, {work}: times as fast as the best peer"),
            lead,
            1.0,
        );
    }
}

pub fn measure(work: &str, contestant: &str, files: &Files) -> Figures {
    let page = if files.names[0].ends_with("ttc") { 0x4e00..=0x4fff } else { 0xa1..=0x2a0 };
    match work.split_once(" at ") {
        Some((what, size)) => draw(contestant, files, page, size.parse().unwrap(), what != "draw"),
        None if work == "open" => open(contestant, files),
        None => layout(contestant, files, page),
    }
}

fn open(contestant: &str, files: &Files) -> Figures {
    match contestant {
        SUTLER => files.time_sutler::<Font>(&files.folder, |_| 1),
        // SAFETY: the path is a C string.
        "FreeType" => {
            files.time(|name| unsafe { open_freetype(files.c_path(name).as_ptr()) }, |_| 1)
        }
        _ => files.time(|name| files.read(name), |_| 1),
    }
}

/// With the font open already. The count is of texels.
fn draw(
    contestant: &str,
    files: &Files,
    page: RangeInclusive<u32>,
    size: u32,
    distances: bool,
) -> Figures {
    let name = &files.names[0];
    if contestant == SUTLER {
        let assets = manager(&files.folder);
        let _open = assets.load::<Font>(format!("{name}@1")).unwrap();
        let (first, last) = page.into_inner();
        let msdf = if distances { "Msdf;" } else { "" };
        let key = format!("{name}@{size}{{{msdf}Chars={first:x}-{last:x}}}");
        return time(
            || assets.load::<Font>(&key).unwrap(),
            |font| {
                let updates = font.read().changes(&mut AtlasCursor::default());
                // Each has a border.
                updates
                    .iter()
                    .map(|it| ((it.rect().width - 2) * (it.rect().height - 2)) as usize)
                    .sum()
            },
        );
    }
    let is_freetype = contestant == "FreeType";
    let open = if is_freetype { open_freetype } else { open_stb_truetype };
    let draw = if is_freetype { draw_freetype } else { draw_stb_truetype };
    // SAFETY: the path is a C string, and the font goes to the peer that opened it.
    unsafe {
        let font = open(files.c_path(name).as_ptr());
        time(
            || page.map(|character| draw(font, character, size, distances)).sum(),
            |&texels| texels,
        )
    }
}

/// Short lines whose glyphs are drawn already. The peer only shapes them, and makes no quads.
fn layout(contestant: &str, files: &Files, page: RangeInclusive<u32>) -> Figures {
    let name = &files.names[0];
    let line = |number: usize| match name.ends_with("ttc") {
        true => {
            page.clone().skip(number % 400).step_by(5).take(20).filter_map(char::from_u32).collect()
        }
        false => format!("Wave {number}: Tux finds the Yeti's office, at last."),
    };
    let lines: Vec<String> = (0..10_000).map(line).collect();
    let twice = |lay_out: &dyn Fn(&String) -> usize| {
        lines[..400].iter().for_each(|line| _ = lay_out(line));
        time(|| lines.iter().map(lay_out).sum(), |&glyphs| glyphs)
    };
    if contestant == SUTLER {
        let font = manager(&files.folder).load::<Font>(name).unwrap().snapshot();
        return twice(&|line| font.layout(line).quads().len());
    }
    // SAFETY: the path is a C string, and each line has that many bytes.
    unsafe {
        let font = open_harfbuzz(files.c_path(name).as_ptr());
        twice(&|line| shape_harfbuzz(font, line.as_ptr(), line.len()))
    }
}
