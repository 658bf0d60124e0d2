//! BMFont, in its three forms.

use sutler::font::Ink;
use sutler::{ColorSpace, ErrorKind, Font, Rect};

use crate::{Game, survives_damage};

const TEXT: &str = r#"info face="Old Town" size=-12 charset="" unicode=1 padding=1,1,1,1
common lineHeight=14 base=11 scaleW=32 scaleH=16 pages=2 packed=0 alphaChnl=0 redChnl=4
page id=0 file="page one.png"
page id=1 file="page two.png"
chars count=4
char id=65 x=0 y=0 width=8 height=10 xoffset=-1 yoffset=2 xadvance=7 page=0 chnl=15
char id=66 x=8 y=4 width=6 height=8 xoffset=0 yoffset=3 xadvance=6 page=1 chnl=15
char id=-1 x=16 y=0 width=4 height=4 xoffset=1 yoffset=5 xadvance=5 page=0 chnl=15
char id=55296 x=0 y=0 width=0 height=0 xoffset=0 yoffset=0 xadvance=1 page=0 chnl=15
kernings count=1
kerning first=65 second=66 amount=-2
"#;

fn xml() -> String {
    let element = |line: &str| {
        let quote = |word: &str| match word.split_once('=') {
            Some((name, value)) if !value.starts_with('"') => format!("{name}=\"{value}\""),
            _ => word.to_owned(),
        };
        format!("<{}/>\n", line.split(' ').map(quote).collect::<Vec<_>>().join(" "))
    };
    format!(
        "<?xml version=\"1.0\"?>\n<font>\n{}</font>",
        TEXT.lines().map(element).collect::<String>()
    )
}

fn binary() -> Vec<u8> {
    let words = |values: &[i32]| {
        values.iter().flat_map(|&it| (it as u16).to_le_bytes()).collect::<Vec<_>>()
    };
    let chars = [
        [65, 0, 0, 0, 8, 10, -1, 2, 7, 0xf00],
        [66, 0, 8, 4, 6, 8, 0, 3, 6, 0xf01],
        [-1, -1, 16, 0, 4, 4, 1, 5, 5, 0xf00],
        [55296, 0, 0, 0, 0, 0, 0, 0, 1, 0xf00],
    ];
    let blocks = [
        [words(&[-12, 0x40, 100, 0, 0, 0, 0]), b"Old Town\0".into()].concat(),
        [words(&[14, 11, 32, 16, 2]), vec![0, 0, 4, 4, 4]].concat(),
        b"page one.png\0page two.png\0".into(),
        words(chars.as_flattened()),
        words(&[65, 0, 66, 0, -2]),
    ];
    let block =
        |(body, kind): (Vec<u8>, u8)| [vec![kind], words(&[body.len() as i32, 0]), body].concat();
    b"BMF\x03".iter().copied().chain(blocks.into_iter().zip(1..).flat_map(block)).collect()
}

/// 32×16, with `ink` in every other texel.
fn page(ink: [u8; 4], paper: [u8; 4]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 32, 16);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&[ink, paper].concat().repeat(256)).unwrap();
    bytes
}

fn game(description: impl AsRef<[u8]>) -> Game {
    let page = page([255; 4], [255, 255, 255, 0]);
    let names = ["ui/page one.png", "ui/page two.png", "ui/caf\u{e9}.png"];
    Game::new(
        &[&names.map(|name| (name, &*page))[..], &[("ui/a.fnt", description.as_ref())]].concat(),
    )
}

#[track_caller]
fn is_old_town(description: impl AsRef<[u8]>) {
    let font = game(description).load("ui/a.fnt");
    let metrics = font.metrics();
    assert!(font.family().eq_ignore_ascii_case("Old Town"));
    assert_eq!(
        [metrics.size, metrics.ascent, metrics.descent, metrics.line_height],
        [12.0, 11.0, 3.0, 14.0]
    );
    let layout = font.layout("AB\n ?");
    let quads: Vec<_> = layout.quads().iter().map(|quad| (quad.page, quad.position)).collect();
    assert_eq!(quads, [(0, [-1.0, 2.0]), (1, [5.0, 3.0]), (0, [4.0, 19.0])]);
    assert_eq!(
        (layout.quads()[1].uv, layout.quads()[1].ink),
        ([0.25, 0.25, 0.4375, 0.75], Ink::Color)
    );
    assert_eq!(
        (layout.size(), font.kerning('A', 'B'), font.textures().len()),
        ([11.0, 28.0], -2.0, 2)
    );
}

#[test]
fn the_three_forms_give_one_font() {
    for form in [TEXT.into(), xml().into_bytes(), binary()] {
        is_old_town(form);
    }
}

#[test]
fn untidy_text_loads_as_clean_text_does() {
    for text in [TEXT.to_owned(), xml()] {
        let windows = format!("\u{feff}{}", text.replace('\n', " \r\n\r\n "));
        is_old_town(&windows);
        is_old_town(windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        is_old_town(windows.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
        is_old_town(text.to_uppercase().replace("XML VERSION", "xml version"));
        is_old_town(text.replace('=', " = ").replace(" x", "\t x"));
        is_old_town(text.replace("page one", r"C:\Users\Ann\My Fonts\PAGE ONE"));
        is_old_town(
            text.replace("page one", "caf\u{e9}").chars().map(|it| it as u8).collect::<Vec<_>>(),
        );
    }
    for (from, to) in [
        ("xadvance=7", "xadvance=7,0"),
        ("\n", "\r"),
        ("id=-1", "id=4294967295"),
        ("id=65", r#"letter=""" other="=" space=" " id=65"#),
        ("size=-12", "bold= size=-12"),
        ("count=4", "count=5"),
        ("count=1", "count=-1"),
        ("\"Old Town\"", "\"Old Town\" stray"),
    ] {
        is_old_town(TEXT.replace(from, to));
    }
}

fn findings(description: impl AsRef<[u8]>) -> Vec<String> {
    let font = game(description).assets.load::<Font>("ui/a.fnt").unwrap();
    font.info().warnings().iter().map(|warning| warning.message().into()).collect()
}

#[test]
fn values_are_read_however_an_exporter_quotes_spaces_or_numbers_them() {
    for (from, to) in [
        ("", ""),
        ("id=65 x=0", "id=65x=0"),
        ("\" size", "\"size"),
        ("\"", ""),
        ("\"", "'"),
        ("\"page one.png\"", "“page one.png”"),
        ("id=65", "char=\" id=65"),
        ("id=65", "char=' id=65"),
        ("=1 ", "=1.0 "),
        ("id=65", "id=65.000"),
        ("size=-12", "size=12px"),
        ("chnl=15", "chnl=-1"),
        ("pages=2", "pages=-1"),
        ("xadvance=1 page=0", "xadvance=1 page=-1"),
        ("x=0 y=0 width=0 height=0 ", ""),
        ("width=0 height=0", "width=-1 height=-1"),
    ] {
        is_old_town(TEXT.replace(from, to));
        assert_eq!(findings(TEXT.replace(from, to)), [""; 0], "{to}");
    }
    is_old_town(TEXT.replace("page id=1", "page id=7").replace("page=1", "page=7"));
}

#[test]
fn wrong_counts_and_nulls_are_findings() {
    let third_page = "page id=2 file=\"\"\nchars";
    for (text, finding) in [
        (TEXT.replace("pages=2", "pages=3"), "says that it has 3 pages, and lists 2"),
        (TEXT.replace("pages=2", "pages=1"), "says that it has 1 pages, and lists 2"),
        (TEXT.replace("count=4", "count=95"), "says that it has 95 chars, and lists 4"),
        (xml().replace("count=\"4", "count=\"3"), "says that it has 3 chars, and lists 4"),
        (TEXT.replace("count=1", "count=9999"), "says that it has 9999 kernings, and lists 1"),
        (TEXT.replace("xoffset=0", "xoffset=NaN"), "has \"NaN\" for xoffset in line 7"),
        (TEXT.replace("page=0", "page=null"), "has \"null\" for page in line 6"),
        (format!("{TEXT}\0"), "has zero bytes in its text"),
        (
            TEXT.replace("pages=2", "pages=3").replace("chars", third_page),
            "names no file for page 2, which it does not use",
        ),
    ] {
        is_old_town(&text);
        assert_eq!(findings(&text), [finding]);
    }
    let mut overcounted = binary();
    overcounted[4 + 5 + 23 + 5 + 8] = 3;
    is_old_town(&overcounted);
    assert_eq!(findings(overcounted), ["says that it has 3 pages, and lists 2"]);

    let flat = TEXT.replace("lineHeight=14", "lineHeight=0");
    assert_eq!(game(&flat).load("ui/a.fnt").metrics().line_height, 12.0);
    assert_eq!(findings(flat), ["has no lineHeight above 0, so 12 is used"]);

    let misnumbered =
        TEXT.replace("page id=0", "").replace("page=1", "page=0").replace("pages=2", "");
    assert_eq!(game(&misnumbered).load("ui/a.fnt").layout("B").quads()[0].page, 0);
    assert_eq!(findings(misnumbered), ["has its chars on page 0, and lists only page 1"]);
}

#[test]
fn ids_in_a_code_page_become_characters() {
    let russian = TEXT
        .replace("charset=\"\" unicode=1", "charset=\"RUSSIAN\" unicode=0")
        .replace("=66", "=198");
    assert_eq!(game(russian.replace("55296", "32")).load("ui/a.fnt").kerning('A', '\u{416}'), -2.0);
    assert!(
        game(russian).load("ui/a.fnt").has('\u{c6}'),
        "an id over 255 shows that they are Unicode"
    );
}

#[test]
fn channels_that_hold_coverage_or_distance_are_named_and_linear() {
    let (clear, black) = ([0; 4], [0, 0, 0, 255]);
    for (from, to, paper, ink, space) in [
        ("", "", clear, Ink::Color, ColorSpace::Srgb),
        ("redChnl=4", "", [9, 0, 0, 255], Ink::Color, ColorSpace::Srgb),
        ("", "", black, Ink::Channel(0), ColorSpace::Linear),
        ("", "", [255, 0, 0, 255], Ink::Channel(1), ColorSpace::Linear),
        ("chnl=15", "chnl=1", clear, Ink::Channel(2), ColorSpace::Linear),
        ("chnl=15", "chnl=8", clear, Ink::Channel(3), ColorSpace::Linear),
        ("chars", "distanceField distanceRange=4\nchars", black, Ink::Distance, ColorSpace::Linear),
    ] {
        let game = game(TEXT.replace(from, to));
        game.files.insert("ui/page one.png", page([255; 4], paper)).unwrap();
        let font = game.load("ui/a.fnt");
        let texture = font.textures()[0].snapshot();
        assert_eq!(
            (font.layout("A").quads()[0].ink, texture.color_space(), texture.levels()),
            (ink, space, 1)
        );
        assert_eq!(font.distance_range(), (ink == Ink::Distance).then_some(4.0));
    }
}

#[test]
fn padding_over_the_edge_of_a_page_is_cut_off() {
    let quad =
        game(TEXT.replace("id=65 x=0 y=0", "id=65 x=-1 y=8")).load("ui/a.fnt").layout("A").quads()
            [0];
    assert_eq!((quad.rect, quad.position), (Rect { x: 0, y: 8, width: 7, height: 8 }, [0.0, 2.0]));
}

#[test]
fn a_page_that_is_saved_again_is_followed() {
    let game = game(TEXT);
    let font = game.assets.load::<Font>("ui/a.fnt").unwrap();
    for (paper, ink) in [([9, 9, 9, 0], Ink::Color), ([0, 0, 0, 255], Ink::Channel(0))] {
        game.files.insert("ui/page one.png", page([255; 4], paper)).unwrap();
        game.assets.reload_changed();
        // A texture with other flags is first loaded during that round, and is settled by the next.
        game.assets.reload_changed();
        let texture = font.read().textures()[0].snapshot();
        assert_eq!(font.read().layout("A").quads()[0].ink, ink);
        assert_eq!(texture.surface(0, 0).unwrap().pixels()[4..8], paper);
    }
}

#[test]
fn mistakes_say_what_is_wrong() {
    for (from, to, words) in [
        (TEXT, " ", "empty"),
        (TEXT, "Dear Ann,", "not a BMFont"),
        ("common", "uncommon", "no \"common\" block"),
        ("x=8", "x=1e30", "line 7: x cannot be \"1e30\""),
        (" width=6", "", "line 7: char has no width"),
        ("x=8", "x=32", "char 66 lies outside its page of 32×16"),
        ("page=1", "page=2", "char 66 is on page 2, which it does not list"),
        ("id=1 ", "id=0 ", "page 0 twice"),
        ("page two.png", "", "page 1 names no file"),
        ("id=66", "id=6.5", "line 7: id cannot be \"6.5\""),
    ] {
        game(TEXT.replace(from, to)).fails("ui/a.fnt", ErrorKind::Invalid, words);
    }
    let cut = &TEXT[..TEXT.find(" page=1").unwrap()];
    game(cut).fails("ui/a.fnt", ErrorKind::Invalid, "cut short in line 7, at 2 of its 4 chars");
    game(TEXT.replace("two", "ten")).fails("ui/a.fnt", ErrorKind::NotFound, "page ten.png");
    game(TEXT).fails("ui/a.fnt@20", ErrorKind::BadDescriptor, "takes a size");
    game(&binary()[..100]).fails("ui/a.fnt", ErrorKind::Invalid, "block 4 has 12 of its 80 bytes");
    game(b"BMF\x01").fails("ui/a.fnt", ErrorKind::Unsupported, "version 1");
}

#[test]
fn damaged_files_never_panic() {
    let page = page([255; 4], [0; 4]);
    for bytes in [TEXT.into(), xml().into_bytes(), binary()] {
        let files = [("a.fnt", &*bytes), ("page one.png", &page), ("page two.png", &page)];
        survives_damage(&files, "", b"\0\x01\x04\xff\xe9 \n\"=-,.e09", 1000);
    }
}
