//! `Data<T>` from each of its formats.

use serde::Deserialize;
use sutler::vfs::Memory;
use sutler::{Asset, Assets, Data, ErrorKind, Key, Kind, Relation, Status, Text};

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct Enemy {
    name: String,
    speed: f32,
    flies: bool,
    armour: Option<u8>,
    mood: Mood,
    drops: Vec<Drop>,
    next: Key<Data<Enemy>>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
enum Mood {
    #[default]
    Calm,
    Angry,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Drop {
    note: Key<Text>,
    count: u16,
}

const BATS: [(&str, &str); 4] = [
    (
        "bat.json",
        "{\"name\": \"B\u{e4}t\", \"speed\": 2.5, \"flies\": true, \"armour\": 3, \"mood\": \"Angry\",\n\"drops\": [{\"note\": \"a.txt\", \"count\": 2}]}",
    ),
    (
        "bat.TOML",
        "name = 'B\u{e4}t'\nspeed = 2.5\nflies = true\narmour = 3\nmood = 'Angry'\n[[drops]]\nnote = 'a.txt'\ncount = 2",
    ),
    (
        "bat.ron",
        "Enemy(name: \"B\u{e4}t\", speed: 2.5, flies: true, armour: 3, mood: Angry, // a comment\ndrops: [(note: \"a.txt\", count: 2)])",
    ),
    (
        "bat.Data.json",
        "{\"formatVersion\": 1, \"type\": \"Enemy\", \"values\": {\"name\": \"B\u{e4}t\", \"speed\": \" 2,5\", \"flies\": \"1\",\n\"armour\": \"3\", \"mood\": \"Angry\", \"drops\": [{\"note\": \"a.txt\", \"count\": 2}]}}",
    ),
];

fn manager(name: &str, content: &[u8]) -> Assets {
    let files = Memory::new("game");
    files.insert(name, content).unwrap();
    files.insert("a.txt", "a note").unwrap();
    Assets::builder().threads(0).mount(files).build().unwrap()
}

fn load<T: Kind>(name: &str, content: impl AsRef<[u8]>) -> sutler::Result<Asset<T>> {
    manager(name, content.as_ref()).load(name)
}

#[test]
fn every_format_gives_the_same_value_however_it_was_saved() {
    let drops = vec![Drop { note: Key::new("a.txt"), count: 2 }];
    let bat = Enemy {
        name: "B\u{e4}t".into(),
        speed: 2.5,
        flies: true,
        armour: Some(3),
        mood: Mood::Angry,
        drops,
        next: Key::EMPTY,
    };
    for (name, text) in BATS {
        let windows = format!("\u{feff} \r\n{} \r\n", text.replace('\n', " \r\n"));
        for saved in [
            text.into(),
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.into_bytes(),
        ] {
            assert_eq!(**load::<Data<Enemy>>(name, saved).unwrap().read(), bat, "{name}");
        }
        assert_eq!(load::<Data>(name, text).unwrap().read()["drops"][0]["count"], 2, "{name}");
    }
}

#[test]
fn a_key_names_another_asset_without_loading_it() {
    for (name, text) in BATS {
        let assets = manager(name, text.as_bytes());
        let bat = assets.load::<Data<Enemy>>(name).unwrap();
        let dependencies = bat.info().dependencies();
        let [note] = &dependencies[..] else { panic!("{name}: {dependencies:?}") };
        assert_eq!(
            (note.relation(), note.key().kind(), note.key().as_str()),
            (Relation::Refers, "text", "a.txt")
        );
        assert_eq!(assets.status(&bat.read().drops[0].note), Status::Unloaded);
    }
    let own = load::<Data<Enemy>>("a.toml", "next = 'a.toml'").unwrap();
    assert_eq!(own.info().dependencies().len(), 1, "naming itself is no cycle");
}

#[test]
fn an_error_gives_the_line_the_column_and_the_field() {
    for ((name, text), position) in
        BATS.into_iter().zip(["2, column 39", "8, column 9", "2, column 33", "2, column 70"])
    {
        let wrong =
            text.replace("2}", "-2}").replace("2)", "-2)").replace("count = 2", "count = -2");
        let error = load::<Data<Enemy>>(name, wrong).unwrap_err();
        assert!(
            error.message().starts_with(&format!("line {position}, in drops[0].count: ")),
            "{error}"
        );
        assert_eq!((error.kind(), error.file()), (ErrorKind::Invalid, Some(name)));
        let error = load::<Data<Enemy>>(name, text.replace("speed", "sped")).unwrap_err();
        assert!(
            error.message().contains("`sped`") && error.message().contains("`speed`"),
            "{error}"
        );
    }
}

#[test]
fn a_data_json_may_write_whole_numbers_as_decimals() {
    for version in [": 1.0,", ": null,"] {
        let text = BATS[3].1.replace(": 1,", version).replace("\"3\"", "\"3.0\"");
        assert_eq!(load::<Data<Enemy>>("a.data.json", text).unwrap().read().armour, Some(3));
    }
}

#[test]
fn a_data_json_of_another_type_or_version_is_refused() {
    for (from, to, words) in [
        ("\"Enemy\"", "\"Weapon\"", "line 1, column 30: its type is \"Weapon\", not \"Enemy\""),
        (": 1,", ": 2,", "only formatVersion 1"),
        ("values", "fields", "an object with a type and values"),
        ("\"3\"", "\"1,000\"", "in armour: invalid value: \"1,000\""),
    ] {
        let error = load::<Data<Enemy>>("a.data.json", BATS[3].1.replace(from, to)).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn cut_scrambled_and_endlessly_nested_files_end_in_a_value_or_an_error() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, text) in BATS {
        for len in 0..text.len() {
            let mut bytes = text.as_bytes().to_vec();
            bytes[len] = random.u8(1..);
            for damaged in [&bytes[..len], &bytes] {
                let error = load::<Data<Enemy>>(name, damaged).err();
                assert!(
                    error.as_ref().is_none_or(|error| error.kind() == ErrorKind::Invalid),
                    "{error:?}"
                );
            }
        }
        for (open, close) in [("[", "]"), ("(", ")"), ("{\"a\":", "}"), ("{a=", "}")] {
            let deep = [
                if name.ends_with("TOML") { "a=" } else { "" },
                &open.repeat(100_000),
                &close.repeat(100_000),
            ]
            .concat();
            assert_eq!(
                load::<Data>(name, deep).unwrap_err().kind(),
                ErrorKind::Invalid,
                "{name} {open}"
            );
        }
    }
}

#[test]
fn dotted_keys_and_inline_tables_count_together() {
    let nested = |times| {
        format!("a={}1{}", format!("{{{}a=", "a.".repeat(60)).repeat(times), "}".repeat(times))
    };
    assert!(load::<Data>("a.toml", nested(2) + &format!("\nb=[{}]", "1.5,".repeat(500))).is_ok());
    assert!(load::<Data>("a.toml", nested(70)).unwrap_err().message().contains("128 deep"));
}

#[test]
fn a_json_number_is_the_nearest_float() {
    assert_eq!(
        **load::<Data<f64>>("a.json", "0.9999999999999999").unwrap().read(),
        1f64.next_down()
    );
}

#[test]
fn a_data_jsons_keys_can_be_numbers() {
    type Loot = std::collections::BTreeMap<u8, String>;
    let loot = load::<Data<Loot>>("a.data.json", r#"{"values": {"10": "gem", "2": "coin"}}"#);
    assert_eq!(**loot.unwrap().read(), [(2, "coin".into()), (10, "gem".into())].into());
}
