//! An output replaces only what Sutler made, and never an input or a key.

use std::fs;

use sutler_vfs::disk::{Output, OutputFormat};
use sutler_vfs::*;

use crate::desk::*;

const NOTICE: &str = "Generated. Do not edit.";
const CONSTANTS: OutputFormat = OutputFormat::new("this is not a file of constants", |start| {
    String::from_utf8_lossy(start)
        .trim_start_matches('\u{feff}')
        .starts_with(&format!("// {NOTICE}"))
});

fn pack(desk: &Desk, output: &str, is_forced: bool) -> Result<Report> {
    Packer::new().force(is_forced).write(&desk.tree(&["game"]), desk.at(output))
}

#[test]
fn a_pack_replaces_what_is_empty_or_sutlers_own_even_if_that_is_damaged() {
    let desk = Desk::new();
    desk.folder("game", &[("a", "new")]);
    let old = fs::read(desk.pack("old.pak", &[("a", "old")])).unwrap();
    let database = fs::read(desk.pack("old.db", &[("a", "old")])).unwrap();
    let headless = [&[0; 512][..], &old[512..]].concat();
    for there in [&[][..], &old, &old[..9], &headless, &database, &database[..100]] {
        for output in ["out.pak", "out.db", "game/inside.pak"] {
            desk.write(output, there);
            _ = pack(&desk, output, false).unwrap();
            assert_eq!(summary(&desk.tree(&[output])), "a=new");
            fs::remove_file(desk.at(output)).unwrap();
        }
    }
}

#[test]
fn any_other_file_is_kept_unless_the_output_is_forced() {
    let desk = Desk::new();
    desk.folder("game", &[("a", "new")]);
    let theirs = rusqlite::Connection::open(desk.at("saves.db")).unwrap();
    theirs.execute_batch("CREATE TABLE scores (points)").unwrap();
    drop(theirs);
    let tar = [&[b'x'; 512][..], &fs::read(desk.pack("old.pak", &[("a", "")])).unwrap()].concat();
    desk.write("backup.tar", tar);
    desk.write("notes.pak", "a day's work");
    desk.write("assets.rs", format!("// {NOTICE}\n"));
    for output in ["saves.db", "backup.tar", "notes.pak", "assets.rs"] {
        let before = desk.bytes(output);
        assert_fails(pack(&desk, output, false), ErrorKind::Refused, "--force");
        assert_eq!(desk.bytes(output), before);
        _ = pack(&desk, output, true).unwrap();
        assert_eq!(summary(&desk.tree(&[output])), "a=new");
    }
}

#[test]
fn force_replaces_no_input_and_no_key() {
    let desk = Desk::new();
    desk.folder("game", &[("art/ship.png", "pixels")]);
    key(1).write(desk.at("studio.bak"), desk.at("studio.pub")).unwrap();
    EncryptionKey::generate_file(desk.at("game.bin")).unwrap();
    desk.write("notes", [b"the key: ", &desk.bytes("studio.bak")[..]].concat());
    fs::hard_link(desk.at("game/art/ship.png"), desk.at("twin")).unwrap();
    let mut cases = vec![
        ("game/art/ship.png", "an input"),
        ("game/art/../art/./ship.png", "an input"),
        ("twin", "an input"),
        ("game/art", "a folder"),
        ("studio.bak", "secret key"),
        ("game.bin", "secret key"),
        ("notes", "secret key"),
    ];
    #[cfg(unix)]
    {
        use std::os::unix::fs::symlink;
        symlink(desk.folder("shared", &[("rock.png", "pixels")]), desk.at("game/shared")).unwrap();
        symlink("game/art/ship.png", desk.at("link")).unwrap();
        symlink("..", desk.at("game/up")).unwrap();
        cases.extend([("shared/rock.png", "an input"), ("link", "an input")]);
        desk.write("beside", "not reached through the link to the folder above");
        _ = pack(&desk, "beside", true).unwrap();
    }
    cases.sort_unstable();
    for (output, words) in cases {
        let before = fs::read(desk.at(output)).ok();
        assert_fails(pack(&desk, output, true), ErrorKind::Refused, words);
        assert_eq!(fs::read(desk.at(output)).ok(), before);
    }
    let source = desk.pack("a.pak", &[("a", "")]);
    let onto_itself = Packer::new().force(true).write(&desk.tree(&["a.pak"]), source);
    assert_fails(onto_itself, ErrorKind::Refused, "an input");
}

#[test]
fn writing_touches_no_neighbour_and_leaves_no_draft() {
    let desk = Desk::new();
    let draft = format!(".{}-0.sutler-part", std::process::id());
    let neighbours = ["assets.rs.part", "assets.part", &draft];
    for name in neighbours {
        desk.write(name, "mine");
    }
    let output = Output::new(desk.at("assets.rs"), CONSTANTS);
    for text in ["one", "two"] {
        let content = format!("\u{feff}// {NOTICE}\r\n{text}");
        output.write(content.as_bytes()).unwrap();
        assert_eq!(desk.bytes("assets.rs"), content.as_bytes());
    }
    assert!(neighbours.iter().all(|name| desk.bytes(name) == b"mine"));
    assert_eq!(fs::read_dir(desk.at("")).unwrap().count(), 4);

    let quoting = desk.write("main.rs", format!("const NOTICE: &str = \"{NOTICE}\";"));
    assert_fails(output.at(quoting).write(b""), ErrorKind::Refused, "not a file of constants");
}

#[test]
fn a_new_store_or_key_takes_the_place_of_an_empty_file_and_a_forced_key_of_no_secret() {
    let desk = Desk::new();
    Store::create(desk.write("a.pak", ""), &OpenOptions::new()).unwrap();
    key(1).write(desk.write("a.key", ""), desk.write("a.pub", "")).unwrap();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(desk.at("a.key").metadata().unwrap().permissions().mode() & 0o77, 0);
    }
    let [secret, public] = ["a.key", "a.pub"].map(|name| desk.at(name));
    assert_fails(key(2).force_write(&secret, &public), ErrorKind::Refused, "secret key");
    assert_fails(EncryptionKey::force_generate_file(&secret), ErrorKind::Refused, "secret key");
    assert_eq!(PublicKey::read(&public).unwrap(), key(1).public_key());

    let slides = desk.write("talk.key", "slides");
    assert_fails(key(2).write(&slides, desk.at("talk.pub")), ErrorKind::Refused, "--force");
    key(2).force_write(&slides, desk.at("talk.pub")).unwrap();
    assert_eq!(SigningKey::read(slides).unwrap().public_key(), key(2).public_key());
}

#[test]
fn extracting_keeps_the_files_that_differ_unless_it_is_forced() {
    let desk = Desk::new();
    let (long, mut edited) = (noise(1, 100_000), noise(1, 100_000));
    edited[99_999] ^= 1;
    let names = ["a.pak", "empty", "equal", "new", "studio.key", "sutler.toml"];
    desk.folder("out", &[("empty", &[][..]), ("equal", &long), ("sutler.toml", &edited)]);
    desk.pack("out/a.pak", &names.map(|name| (name, &long)));
    key(1).write(desk.at("out/studio.key"), desk.at("studio.pub")).unwrap();
    let extracted = || names.into_iter().filter(|name| desk.bytes(&format!("out/{name}")) == long);
    let files = || desk.tree(&["out/a.pak"]).files();

    let report = Extractor::new().write(files(), desk.at("out")).unwrap();
    assert!(extracted().eq(["empty", "equal", "new"]));
    assert_eq!((report.files, report.problems.len()), (3, 3));
    assert!(report.problems[2].to_string().contains("sutler.toml\": kept, as it differs"));

    let report = Extractor::new().force(true).write(files(), desk.at("out")).unwrap();
    assert!(extracted().eq(["empty", "equal", "new", "sutler.toml"]));
    assert_eq!((report.files, report.problems.len()), (4, 2));
}
