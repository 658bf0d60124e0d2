//! Aseprite files, written here chunk by chunk. The blend modes are checked against the editor's own
//! exports in the outside files.

use std::time::Duration;

use sutler::animation::PlayMode;
use sutler::{Animation, Bitmap, ErrorKind, Rect, Texture};

use crate::{Game, survives_damage};

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const CLEAR: [u8; 4] = [0; 4];

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn longs(longs: &[u32]) -> Vec<u8> {
    longs.iter().flat_map(|long| long.to_le_bytes()).collect()
}

fn text(text: &str) -> Vec<u8> {
    [&words(&[text.len() as u16]), text.as_bytes()].concat()
}

fn chunk(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    [longs(&[parts.concat().len() as u32 + 6]), words(&[kind]), parts.concat()].concat()
}

/// `kind` is 0 for an image, 1 for a group and 2 for a tilemap.
fn layer(name: &str, flags: u16, kind: u16, level: u16, opacity: u8) -> Vec<u8> {
    chunk(
        0x2004,
        &[&words(&[flags, kind, level, 0, 0, 0]), &[opacity, 0, 0, 0], &text(name), &[0; 4]],
    )
}

fn cel(layer: u16, x: i16, kind: u16, z_index: i16, rest: &[&[u8]]) -> Vec<u8> {
    chunk(
        0x2005,
        &[
            &words(&[layer, x as u16, 0]),
            &[255],
            &words(&[kind, z_index as u16]),
            &[0; 5],
            &rest.concat(),
        ],
    )
}

/// A cel of one row.
fn row(layer: u16, x: i16, z_index: i16, pixels: &[[u8; 4]]) -> Vec<u8> {
    cel(
        layer,
        x,
        2,
        z_index,
        &[&words(&[pixels.len() as u16, 1]), &fdeflate::compress_to_vec(pixels.as_flattened())],
    )
}

fn file([width, height]: [u16; 2], depth: u16, flags: u32, frames: &[Vec<Vec<u8>>]) -> Vec<u8> {
    let mut bytes =
        [words(&[0, 0, 0xa5e0, frames.len() as u16, width, height, depth]), longs(&[flags])]
            .concat();
    bytes.resize(128, 0);
    for (chunks, number) in frames.iter().zip(1..) {
        bytes.extend(chunk(
            0xf1fa,
            &[&words(&[0, 10 * number, 0]), &longs(&[chunks.len() as u32]), &chunks.concat()],
        ));
    }
    bytes
}

fn hero() -> Vec<u8> {
    let tag = |range: [u16; 2], direction, repeat, name| {
        [words(&range), vec![direction], words(&[repeat]), vec![0; 10], text(name)].concat()
    };
    let first = vec![
        layer("Body", 1, 0, 0, 255),
        layer("Gear", 0, 1, 0, 255),
        layer("Hat", 1, 0, 1, 255),
        layer("Sketch", 65, 0, 0, 255),
        chunk(
            0x2018,
            &[&words(&[2, 0, 0, 0, 0]), &tag([0, 2], 3, 3, "swing"), &tag([1, 9], 0, 0, "idle")],
        ),
        chunk(
            0x2022,
            &[
                &longs(&[2, 2, 0]),
                &text("hand"),
                &longs(&[0, 1, 0, 1, 1, 0, 1, 2, 0, 0, 0, 0, 0, 0]),
            ],
        ),
        row(0, -1, 0, &[BLUE, RED]),
        row(2, 1, 0, &[BLUE, RED]),
        chunk(0x2020, &[&longs(&[1]), &text("breathe")]),
        row(3, 0, 0, &[BLUE, BLUE]),
    ];
    let second = vec![
        cel(0, 0, 1, 0, &[&words(&[0])]),
        chunk(0x2020, &[&longs(&[1]), &text("step, dust")]),
        cel(2, 0, 1, 0, &[&words(&[0])]),
        chunk(0x7777, &[b"new"]),
    ];
    file([2, 1], 32, 1, &[first, second, vec![cel(0, 1, 0, 0, &[&words(&[1, 1]), &RED])]])
}

fn pixels(game: &Game, descriptor: &str) -> Vec<[u8; 4]> {
    game.load::<Bitmap>(descriptor).pixels().as_chunks().0.to_vec()
}

#[test]
fn tags_slices_and_events_become_an_animation_over_the_shared_sheet() {
    let game = Game::new(&[("hero.ASE", hero())]);
    let hero = game.load::<Animation>("hero.ase");
    let (swing, idle) = (hero.autoplay(), hero.clip("idle").unwrap());
    assert_eq!(
        (swing.mode(), swing.duration()),
        (PlayMode::PingPongReverse, Some(Duration::from_millis(60 + 50 + 30)))
    );
    assert_eq!((idle.range(), idle.duration()), (1..3, None));
    assert_eq!(
        idle.events(Duration::ZERO..Duration::from_millis(1)).collect::<Vec<_>>(),
        ["step", "dust", "breathe"]
    );
    assert_eq!(
        (&hero.frames()[0].events[..], hero.frames()[2].events.len()),
        (&["breathe".to_owned()][..], 0)
    );
    assert_eq!(hero.frames()[2].rect, Rect { x: 0, y: 1, width: 2, height: 1 });
    assert_eq!(hero.frames()[2].texture, game.assets.load::<Texture>("hero.ase#sheet").unwrap());
    assert_eq!(
        [1, 2].map(|frame| hero.slice("hand", frame).map(|slice| slice.pivot)),
        [Some(Some([0, 1])), None]
    );
    assert_eq!(game.assets.any_key("hero.ase", None).unwrap().kind(), "animation");
}

#[test]
fn parts_pick_frames_and_layers_from_one_parse() {
    let game = Game::new(&[("hero.ase", hero())]);
    assert_eq!(pixels(&game, "hero.ase"), [RED, CLEAR]);
    assert_eq!(pixels(&game, "hero.ase#Frame1"), [BLUE, RED]);
    assert_eq!(pixels(&game, "hero.ase#sheet"), [RED, CLEAR, BLUE, RED, CLEAR, RED, CLEAR, CLEAR]);
    assert_eq!(pixels(&game, "hero.ase#gear"), [CLEAR, BLUE]);
    assert_eq!(pixels(&game, "hero.ase{Layers=hat, BODY}"), [RED, BLUE]);
    let hat = game.load::<Animation>("hero.ase#Hat").frames()[0].texture.snapshot();
    assert_eq!(hat.surface(0, 0).unwrap().pixels()[..8], *[CLEAR, BLUE].as_flattened());
    assert_eq!(
        game.assets.stats().kinds.iter().find(|kind| kind.name == "aseprite").unwrap().loads.count,
        1
    );
    game.fails::<Bitmap>("hero.ase#cape", ErrorKind::BadDescriptor, "the layers Body, Gear, Hat");
    game.fails::<Bitmap>("hero.ase#frame3", ErrorKind::BadDescriptor, "it has 0 to 2");
}

#[test]
fn z_indices_reorder_cels_and_a_groups_opacity_counts_when_the_file_says_so() {
    let chunks = vec![
        layer("a", 1, 0, 0, 255),
        layer("b", 1, 0, 0, 255),
        row(0, 0, 1, &[RED]),
        row(1, 0, 0, &[BLUE]),
    ];
    let grouped = vec![
        layer("group", 1, 1, 0, 128),
        layer("a", 1, 0, 1, 255),
        layer("b", 1, 0, 1, 255),
        row(1, 0, 0, &[RED]),
        row(2, 0, 0, &[BLUE]),
    ];
    for (flags, chunks, expected) in
        [(1, chunks, RED), (1, grouped.clone(), BLUE), (3, grouped, [0, 0, 255, 128])]
    {
        assert_eq!(
            pixels(&Game::new(&[("a.ase", file([1, 1], 32, flags, &[chunks]))]), "a.ase"),
            [expected]
        );
    }
}

fn tiled() -> Vec<u8> {
    let palette = chunk(
        0x2019,
        &[
            &longs(&[5, 0, 4, 0, 0]),
            &(0..5).flat_map(|index| [0, 0, index, 0, 0, 255]).collect::<Vec<_>>(),
        ],
    );
    let tiles = fdeflate::compress_to_vec(&[0, 0, 0, 0, 1, 2, 3, 4]);
    let tileset = chunk(
        0x2023,
        &[
            &longs(&[0, 6, 2]),
            &words(&[2, 2]),
            &[0; 16],
            &text(""),
            &longs(&[tiles.len() as u32]),
            &tiles,
        ],
    );
    let (across, down, diagonally) = (1 << 31, 1 << 30, 1 << 29);
    let map = fdeflate::compress_to_vec(&longs(&[1, 1 | across, 1 | down, 1 | diagonally, 0]));
    let map = cel(
        0,
        0,
        3,
        0,
        &[&words(&[5, 1, 32]), &longs(&[diagonally - 1, across, down, diagonally]), &[0; 10], &map],
    );
    file([10, 2], 8, 1, &[vec![palette, tileset, layer("map", 1, 2, 0, 255), map]])
}

#[test]
fn tilemaps_flip_their_tiles_and_index_their_palette() {
    let game = Game::new(&[("a.ase", tiled())]);
    let reds =
        |descriptor| pixels(&game, descriptor).iter().map(|pixel| pixel[0]).collect::<Vec<_>>();
    assert_eq!(reds("a.ase"), [1, 2, 2, 1, 3, 4, 1, 3, 0, 0, 3, 4, 4, 3, 1, 2, 2, 4, 0, 0]);
    assert_eq!(reds("a.ase#tileset0"), [0, 0, 0, 0, 1, 2, 3, 4]);
    assert_eq!(pixels(&game, "a.ase")[9], CLEAR);
}

#[test]
fn empty_palettes_and_cels_and_counts_that_are_too_high_load() {
    let dot = |extra: Vec<u8>| {
        let mut file =
            file([1, 1], 32, 1, &[vec![layer("a", 1, 0, 0, 255), extra, row(0, 0, 0, &[RED])]]);
        let len = longs(&[file.len() as u32]);
        file[..4].copy_from_slice(&len);
        file
    };
    let plain = dot(cel(0, 0, 2, 0, &[&words(&[0, 0])]));
    let raised = |at: usize| [&plain[..at], &[plain[at] + 1], &plain[at + 1..]].concat();
    let short = Some("has a palette with fewer colours than it says");
    for (file, finding) in [
        (plain.clone(), None),
        (dot(chunk(0x0004, &[&words(&[1, 0])])), short),
        (dot(chunk(0x2019, &[&longs(&[0, 0, u32::MAX, 0, 0])])), short),
        (raised(6), Some("says that it has 2 frames, and holds 1")),
        (raised(128 + 12), Some("counts more chunks in frame 0 than it holds")),
    ] {
        let game = Game::new(&[("a.ase", file)]);
        let image = game.assets.load::<Bitmap>("a.ase").unwrap();
        assert_eq!(image.read().pixels()[..], RED);
        let parse = game.assets.list().into_iter().find(|info| info.kind() == "aseprite").unwrap();
        assert_eq!(parse.warnings().first().map(|warning| warning.message()), finding);
    }
    // With the size of the file wrong too, the frame has been cut off.
    let mut cut = raised(6);
    cut[0] += 16;
    Game::new(&[("a.ase", cut)]).fails::<Bitmap>("a.ase", ErrorKind::Invalid, "cut short");
}

#[test]
fn damaged_and_oversized_files_are_errors() {
    Game::new(&[("a.ase", file([65_535; 2], 32, 1, &[vec![]]))]).fails::<Animation>(
        "a.ase",
        ErrorKind::TooLarge,
        "limit",
    );
    Game::new(&[("a.ase", &hero()[..200])]).fails::<Animation>(
        "a.ase",
        ErrorKind::Invalid,
        "cut short",
    );
    Game::new(&[("a.ase", "*3DSMAX_ASCIIEXPORT")]).fails::<Bitmap>(
        "a.ase",
        ErrorKind::Invalid,
        "not an Aseprite file",
    );
    for bytes in [hero(), tiled()] {
        survives_damage::<Animation>("a.ase", "", &bytes, &[0, 1, 2, 3, 8, 128, 255]);
    }
}

#[cfg(feature = "settings")]
#[test]
fn its_parts_are_sampled_by_pixel_unless_a_setting_says_otherwise() {
    use sutler::{Filter, Texture};
    let game = Game::new(&[("hero.aseprite", hero())]);
    let textures = ["hero.aseprite", "hero.aseprite#sheet", "art/sheet.png"]
        .map(|key| game.assets.load::<Texture>(key).unwrap());
    let filters = || {
        for _ in 0..20 {
            game.assets.update();
        }
        textures.each_ref().map(|texture| texture.read().filter())
    };
    assert_eq!(filters(), [Filter::Pixel, Filter::Pixel, Filter::Smooth]);
    game.assets.set_project_setting("filter", "smooth").unwrap();
    assert_eq!(filters(), [Filter::Smooth; 3]);
    game.assets.set_setting("*.aseprite", "filter", "pixel").unwrap();
    assert_eq!(filters(), [Filter::Pixel, Filter::Pixel, Filter::Smooth]);
}

#[test]
fn drawing_is_held_to_a_limit_that_a_setting_moves() {
    let frames =
        [vec![layer("a", 1, 0, 0, 255), row(0, 0, 0, &[[1; 4]])], vec![row(0, 0, 0, &[[2; 4]])]];
    let game = Game::new(&[("a.ase", file([1000, 600], 32, 1, &frames))]);
    game.assets.set_project_setting("limit_megapixels", "1").unwrap();
    game.fails::<Bitmap>("a.ase#sheet", ErrorKind::TooLarge, "raise limit_megapixels");
    game.load::<Bitmap>("a.ase#frame1");
}

#[test]
fn groups_nest_64_deep() {
    let nested = |depth: u16| {
        let mut chunks: Vec<_> = (0..depth).map(|level| layer("Group", 1, 1, level, 255)).collect();
        chunks.extend([layer("Dot", 1, 0, depth, 255), row(depth, 0, 0, &[RED])]);
        file([1, 1], 32, 1, &[chunks])
    };
    let game = Game::new(&[("64.ase", nested(64)), ("65.ase", nested(65))]);
    assert_eq!(game.assets.load::<Bitmap>("64.ase").unwrap().read().pixels()[..], RED);
    game.fails::<Bitmap>("65.ase", ErrorKind::TooLarge, "more than 64 groups deep");
}
