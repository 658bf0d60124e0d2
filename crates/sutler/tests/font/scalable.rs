//! TrueType and OpenType: descriptors, metrics, kerning and layout.

use sutler::font::AtlasCursor;
use sutler::{ErrorKind, Fact, Font};

use crate::maker::{self, file, postscript, squares, truetype};
use crate::{Game, OPEN_SANS, survives_damage};

fn positions(font: &Font, text: &str) -> Vec<[f32; 2]> {
    font.layout(text).quads().iter().map(|quad| quad.position).collect()
}

#[test]
fn both_sorts_of_outline_are_drawn_where_they_were_designed() {
    for tables in [truetype(&squares()), postscript(&squares())] {
        let font = Game::new(&[("a.otf", &file(&tables))]).load("a.otf@10");
        let metrics = font.metrics();
        assert_eq!([metrics.ascent, metrics.descent, metrics.line_height], [8.0, 2.0, 11.0]);
        assert_eq!(positions(&font, "AB"), [[1.0, 3.0], [10.0, 2.0]]);
        let updates = font.changes(&mut AtlasCursor::default());
        let middle_row = &updates[1].coverage().unwrap()[50..60];
        assert_eq!(middle_row, [0, 255, 255, 0, 0, 0, 0, 255, 255, 0]);
        assert_eq!(updates[1].to_rgba8()[200..208], [255, 255, 255, 0, 255, 255, 255, 255]);
    }
}

#[test]
fn kerning_comes_from_gpos_or_else_from_kern() {
    let (kern, gpos) = (maker::kern(-200), maker::gpos(-300));
    for (tables, amount) in [
        (vec![], 0.0),
        (vec![kern.clone()], -25.0),
        (vec![gpos.clone()], -37.5),
        (vec![kern, gpos], -37.5),
    ] {
        let font = Game::new(&[("a.ttf", &file(&[truetype(&squares()), tables].concat()))])
            .load("a.ttf@125");
        assert_eq!((font.kerning('A', 'B'), font.kerning('B', 'A')), (amount, 0.0));
        assert_eq!(font.measure("AB")[0], 250.0 + amount);
        assert_eq!(positions(&font, "AB")[1][0], (125.0 + amount).round());
    }
}

#[test]
fn lines_tabs_and_missing_characters_are_laid_out() {
    let font = Game::new(&[("a.ttf", &file(&truetype(&squares())))]).load("a.ttf@10");
    let text = "A\tA\r\n\n\u{4e2d}A";
    assert_eq!(positions(&font, text), [[1.0, 3.0], [41.0, 3.0], [0.0, 23.0], [11.0, 25.0]]);
    let layout = font.layout(text);
    assert_eq!(layout.quads().iter().map(|quad| quad.index).collect::<Vec<_>>(), [0, 2, 6, 9]);
    assert_eq!(layout.quads()[2].size, [1.0, 7.0]);
    assert_eq!((layout.size(), font.measure("")), ([50.0, 33.0], [0.0, 11.0]));
    assert!(font.has('B') && !font.has('\u{4e2d}'));
}

#[test]
fn any_text_measures_as_it_is_laid_out() {
    let font = Game::new(&[]).load("default");
    let pieces: Vec<_> =
        "AVfi \t\r\n\0\u{301}\u{416}\u{5d0}\u{627}\u{915}\u{200d}\u{10ffff}".chars().collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let text: String =
            (0..random.usize(..12)).map(|_| random.choice(&pieces).unwrap()).collect();
        let layout = font.layout(&text);
        assert_eq!((layout.size(), layout.undrawn()), (font.measure(&text), 0), "{text:?}");
        assert!(layout.quads().iter().all(|quad| text.is_char_boundary(quad.index)), "{text:?}");
    }
}

#[test]
fn the_default_font_is_open_sans_at_16_unless_a_size_is_given() {
    let game = Game::new(&[]);
    let font = game.assets.load(Font::DEFAULT).unwrap().snapshot();
    assert_eq!((font.family(), font.metrics().size), ("Open Sans", 16.0));
    assert_eq!(game.load("Default @ 10,5").metrics().size, 10.5);
    assert_eq!(font.layout("e\u{301}"), font.layout("\u{e9}"));
    assert_eq!(font.layout("fi").quads().len(), 1);
    assert_eq!(
        Game::new(&[("default", &file(&truetype(&squares())))]).load("default").family(),
        ""
    );
}

#[test]
fn hinting_sharpens_rows_and_keeps_widths() {
    let game = Game::new(&[]);
    let (plain, hinted) = (game.load("default@12"), game.load("default@12{Hinted}"));
    let top_of_z = |font: &Font| {
        font.layout("z");
        let update = font.changes(&mut AtlasCursor::default()).remove(0);
        update.coverage().unwrap()[update.rect().width as usize * 3 / 2]
    };
    assert!(top_of_z(&plain) < 160 && top_of_z(&hinted) > 200);
    assert_eq!(plain.measure("Hamburg"), hinted.measure("Hamburg"));
}

#[test]
fn every_size_shares_one_face_and_follows_its_file() {
    let game = Game::new(&[("fonts/a.ttf", OPEN_SANS)]);
    let fonts =
        ["fonts/a.ttf", "FONTS\\A.TTF@48", "a.ttf#0@9{Path=fonts}", "fonts/a.ttf{Msdf;Chars=41}"]
            .map(|descriptor| {
                game.assets.clean_up();
                game.assets.load::<Font>(descriptor).unwrap()
            });
    assert_eq!(game.count("face"), 1);
    assert_eq!(fonts[1].info().facts().get("glyphs"), Some(&Fact::Integer(938)));

    game.files.insert("fonts/a.ttf", file(&truetype(&squares()))).unwrap();
    game.assets.reload_changed();
    for font in fonts {
        let size = font.read().layout("B").quads()[0].size;
        assert!(!font.read().has('z') && size[0].max(size[1]) / size[0].min(size[1]) < 1.15);
    }
}

#[test]
fn a_file_under_the_whole_name_just_loads() {
    let game = Game::new(&[("icon@2x.ttf", OPEN_SANS), ("no #1", OPEN_SANS), ("a@12", OPEN_SANS)]);
    let sizes = ["icon@2x.ttf", "icon@2x.ttf@20", "no #1@30", "a@12"];
    assert_eq!(
        sizes.map(|descriptor| game.load(descriptor).metrics().size),
        [16.0, 20.0, 30.0, 16.0]
    );
    game.fails("icon@3x.ttf", ErrorKind::NotFound, "icon@2x.ttf");
}

#[test]
fn a_collection_gives_each_of_its_faces() {
    let faces = maker::collection([&truetype(&squares()[..1]), &postscript(&squares())]);
    let game = Game::new(&[("a.ttc", &faces)]);
    assert!(!game.load("a.ttc").has('B') && game.load("a.ttc#1@20").has('B'));
    game.fails("a.ttc#2", ErrorKind::BadDescriptor, "no face 2: only 0 to 1");
}

#[test]
fn an_axis_is_set_by_a_flag() {
    let game = Game::new(&[("a.ttf", &file(&[truetype(&squares()), maker::weight()].concat()))]);
    for sort in ["", "Msdf;"] {
        let quad =
            |weight| game.load(&format!("a.ttf@48{{{sort}wght={weight}}}")).layout("A").quads()[0];
        assert_eq!(quad(900).position[0] - quad(400).position[0], 24.0);
    }
    game.fails("a.ttf{wght=bold}", ErrorKind::BadDescriptor, "wght takes a number");
}

#[test]
fn mistakes_say_what_is_wrong() {
    let without = |tag| {
        let mut tables = truetype(&squares());
        tables.retain(|table| table.0 != tag);
        tables
    };
    let bitmaps = [without(b"glyf"), vec![(b"CBDT", vec![0; 4])]].concat();
    for (bytes, kind, words) in [
        (&[][..], ErrorKind::Invalid, "empty"),
        (b"<html>", ErrorKind::Invalid, "not a TrueType or OpenType font"),
        (b"wOF2....", ErrorKind::Unsupported, "WOFF"),
        (&OPEN_SANS[..8], ErrorKind::Invalid, "cut short"),
        (&OPEN_SANS[..50_000], ErrorKind::Invalid, "cut short"),
        (&file(&without(b"cmap")), ErrorKind::Invalid, "no cmap table"),
        (&file(&without(b"loca")), ErrorKind::Invalid, "outlines"),
        (&file(&bitmaps), ErrorKind::Unsupported, "only bitmaps"),
    ] {
        Game::new(&[("a.ttf", bytes)]).fails("a.ttf@12", kind, words);
    }
    let game = Game::new(&[]);
    for size in ["0", "-4", "1001", "NaN", "big", ""] {
        game.fails(&format!("default@{size}"), ErrorKind::BadDescriptor, "from 1 to 1000");
    }
    for list in ["z", "7e-20", "0-110000"] {
        game.fails(&format!("default{{Chars={list}}}"), ErrorKind::BadDescriptor, "in hex");
    }
}

#[test]
fn damaged_files_never_panic() {
    let bytes = [0, 1, 2, 16, 0x7f, 0x80, 0xff];
    let extras = vec![maker::kern(-9), maker::gpos(-9)];
    for tables in [[truetype(&squares()), maker::weight()].concat(), postscript(&squares())] {
        let font = file(&[tables, extras.clone()].concat());
        survives_damage(&[("a.ttf", &font)], "", &bytes, 1000);
        survives_damage(&[("a.ttf", &font)], "{Hinted;wght=700}", &bytes, 300);
        survives_damage(&[("a.ttf", &font)], "{Msdf=16}", &bytes, 300);
    }
}

#[test]
fn a_glyph_that_would_take_seconds_to_fill_is_left_out() {
    let zigzag =
        |points: i16| (0..points).map(|at| [at % 2 * 1900, at % 3 * 900 + at / 99]).collect();
    let font = file(&truetype(&[vec![zigzag(12)], vec![zigzag(9000)]]));
    let font = Game::new(&[("a.ttf", &font)]).load("a.ttf@1000");
    assert_eq!([font.layout("A").undrawn(), font.layout("B").undrawn()], [0, 1]);
}

#[test]
fn a_flag_turns_off_the_distance_fields_that_a_setting_asks_for() {
    let game =
        Game::new(&[("a.ttf", &file(&truetype(&squares()))), ("sutler.toml", b"msdf = true")]);
    let ranges = ["", "{Msdf=false}", "{Msdf=true}", "{Msdf=64}"]
        .map(|flag| game.load(&format!("a.ttf{flag}")).distance_range());
    assert_eq!(ranges, [Some(6.0), None, Some(6.0), Some(8.0)]);
}
