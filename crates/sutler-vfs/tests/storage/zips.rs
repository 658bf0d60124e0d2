//! Zips as people make them, and as attackers do.

use sutler_vfs::*;
use zip::write::SimpleFileOptions;

use crate::desk::*;

/// Replaces bytes wherever they stand, which for a name is in both of its places.
fn patch(desk: &Desk, name: &str, from: &[u8], to: &[u8]) {
    let mut bytes = desk.bytes(name);
    while let Some(at) = bytes.windows(from.len()).position(|window| window == from) {
        bytes[at..at + to.len()].copy_from_slice(to);
    }
    desk.write(name, bytes);
}

/// Sets a 32-bit field of the last record in the central directory.
fn set_last(desk: &Desk, name: &str, field: usize, value: u32) {
    let mut bytes = desk.bytes(name);
    let at = bytes.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap() + field;
    bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
    desk.write(name, bytes);
}

#[test]
fn names_mean_what_their_makers_meant() {
    let desk = Desk::new();
    let names = [
        r"art\ship",
        "./dot",
        "empty/",
        r"other\",
        "__MACOSX/art/._ship",
        "art/.DS_Store",
        "cafX",
        "utfXX",
    ];
    desk.zip("a.zip", &names.map(|name| (name, "")));
    patch(&desk, "a.zip", b"cafX", b"caf\x82");
    patch(&desk, "a.zip", b"utfXX", "utf\u{f1}".as_bytes());
    assert_eq!(summary(&desk.tree(&["a.zip"])), "art/ship= caf\u{e9}= dot= utf\u{f1}=");
}

#[test]
fn an_enclosing_folder_goes_only_if_it_is_named_like_the_zip() {
    let desk = Desk::new();
    for (zip, other, expected) in [
        ("My Mod.zip", "__MACOSX/._My Mod", "a="),
        ("my mod (2).ZIP", r"MY MOD\b", "a= b="),
        ("Another.zip", "My Mod/b", "My Mod/a= My Mod/b="),
        ("My Mod.zip", "readme", "My Mod/a= readme="),
    ] {
        desk.zip(zip, &[("My Mod/", ""), ("My Mod/a", ""), (other, "")]);
        assert_eq!(summary(&desk.tree(&[zip])), expected);
    }
}

#[test]
fn a_download_loses_its_enclosing_folder_but_a_mod_keeps_one_of_the_games() {
    for (zip, folder, as_a_source, as_a_mod) in [
        ("Cool Mod-1234-1-0.zip", "Cool Mod", "a", "a"),
        ("Cool Mod-1234-1-0-1700000000 (1).zip", "cool_mod", "a", "a"),
        ("CoolMod v2.zip", "Cool Mod", "Cool Mod/a", "a"),
        ("cool-mod-1.2.zip", "CoolMod", "CoolMod/a", "a"),
        ("cool.zip", "cool-1.2.0", "cool-1.2.0/a", "a"),
        ("textures-1.2.zip", "Textures", "Textures/a", "Textures/a"),
        ("levels-2.zip", "levels", "levels/a", "levels/a"),
        ("cooler-1.2.zip", "cool", "cool/a", "cool/a"),
    ] {
        let (desk, tree) = (Desk::new(), tree_of(memory(&[("textures/sky", "")])));
        desk.zip(zip, &[(&*format!("{folder}/a"), "")]);
        assert_eq!(summary(&desk.tree(&[zip])), format!("{as_a_source}="), "{zip}");
        let mods = tree.mount_mods(desk.at(""), &OpenOptions::new()).unwrap();
        assert_eq!(summary(&mods.mounted[0].alone()), format!("{as_a_mod}="), "{zip}");
    }
}

#[test]
fn names_in_a_code_page_read_in_the_encoding_that_is_given_and_are_in_doubt_without() {
    for (label, stored, name) in [
        ("Shift_JIS", &b"img/\x83\x5c\x81\x5b\x83\x68\x95\x5c.txt"[..], "img/ソード表.txt"),
        ("cp866", b"\xe1\xe2\xa5\xad\xa0.txt", "стена.txt"),
        (" 850", b"ma\x87\xc6.txt", "maçã.txt"),
        ("CP936", b"\xb5\xd8\xcd\xbc.txt", "地图.txt"),
        ("cp1251", b"\xec\xe8\xf0.txt", "мир.txt"),
    ] {
        let (desk, blank) = (Desk::new(), "X".repeat(stored.len()));
        let file = desk.zip("a.zip", &[(&*blank, "found"), ("flagged é", "")]);
        patch(&desk, "a.zip", blank.as_bytes(), stored);
        let zip = OpenOptions::new().zip_encoding(label).unwrap().open(&file).unwrap();
        assert!(zip.warnings().is_empty());
        assert!(contents(&tree_of(zip)).keys().eq(["flagged é", name]), "{label}");

        let tree = Tree::new();
        let mods = tree.mount_mods(desk.at(""), &OpenOptions::new()).unwrap();
        assert!(mods.warnings[0].message().contains("not UTF-8"));
        assert_fails(tree.file(name), ErrorKind::NotFound, "read as code page 437");
    }
    for label in ["klingon", "utf-16", "cp1", ""] {
        assert_fails(OpenOptions::new().zip_encoding(label), ErrorKind::Invalid, "such as");
    }
}

#[test]
fn one_name_in_a_code_page_decides_for_the_zip_and_one_that_is_not_in_it_says_so() {
    let desk = Desk::new();
    let file = desk.zip("a.zip", &[("XXXX", ""), ("YYYY", ""), ("ZZZZ", "")]);
    // In GBK. The first is valid UTF-8 too.
    patch(&desk, "a.zip", b"XXXX", b"\xc4\xbe\xcd\xb7");
    patch(&desk, "a.zip", b"YYYY", b"\xb5\xd8\xcd\xbc");
    patch(&desk, "a.zip", b"ZZZZ", b"bad\xff");
    let tree = tree_of(OpenOptions::new().zip_encoding("gbk").unwrap().open(file).unwrap());
    let mut files = tree.files();
    assert_fails(files.next().unwrap(), ErrorKind::Unsupported, "its name is not GBK");
    assert!(files.map(|file| file.unwrap().path().to_string()).eq(["地图", "木头"]));
}

#[test]
fn a_unicode_path_field_wins_over_any_code_page_unless_it_is_stale() {
    for (stands_for, expected) in [(&b"\xe1\xe2\xa5"[..], "true é="), (b"old", "сте=")] {
        let desk = Desk::new();
        let mut bytes = std::fs::read(desk.zip("a.zip", &[("XXX", "")])).unwrap();
        let body =
            [&[1][..], &crc32fast::hash(stands_for).to_le_bytes(), "true é".as_bytes()].concat();
        let field = [&[0x75, 0x70, body.len() as u8, 0][..], &body].concat();
        let record = bytes.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
        let directory_size = bytes.len() - 10;
        for len in [record + 30, directory_size] {
            bytes[len] += field.len() as u8;
        }
        bytes.splice(record + 49..record + 49, field);
        let file = desk.write("a.zip", bytes);
        patch(&desk, "a.zip", b"XXX", b"\xe1\xe2\xa5");
        let zip = OpenOptions::new().zip_encoding("cp866").unwrap().open(file).unwrap();
        assert_eq!(summary(&tree_of(zip)), expected);
    }
}

#[test]
fn more_files_than_a_plain_zip_holds_are_all_there() {
    let desk = Desk::new();
    let paths: Vec<_> = (0..66_000).map(|number| number.to_string()).collect();
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    desk.zip_with(stored, "a.zip", &paths.iter().map(|path| (&**path, path)).collect::<Vec<_>>());
    let tree = desk.tree(&["a.zip"]);
    assert_eq!(
        (tree.files().count(), &*tree.file("65999").unwrap().read().unwrap()),
        (66_000, &b"65999"[..])
    );
}

#[test]
fn links_and_names_that_leave_the_root_are_refused_and_the_rest_is_extracted() {
    let desk = Desk::new();
    let absolute = desk.at("absolute");
    let names = ["good", "../up", r"a\..\..\up", absolute.to_str().unwrap(), r"C:\drive", "link"];
    desk.zip("a.zip", &names.map(|name| (name, "..")));
    // Made on Unix, and a link.
    set_last(&desk, "a.zip", 4, 0x0014_0314);
    set_last(&desk, "a.zip", 38, 0o120_777 << 16);
    let report = Extractor::new().write(desk.tree(&["a.zip"]).files(), desk.at("out")).unwrap();
    let refused = report.problems.iter().filter(|error| error.kind() == ErrorKind::Refused);
    assert_eq!(refused.map(|error| error.file().unwrap()).collect::<Vec<_>>(), names[1..]);
    assert_eq!(summary(&desk.tree(&["out"])), "good=..");
    assert_eq!(std::fs::read_dir(desk.at("")).unwrap().count(), 2);
}

#[test]
fn bombs_are_refused_and_an_honest_blank_file_is_not() {
    let desk = Desk::new();
    let read_after = |field, value| {
        desk.zip("a.zip", &[("good", vec![1]), ("zeros", vec![0; 20 << 20])]);
        set_last(&desk, "a.zip", field, value);
        let tree = tree_of(OpenOptions::new().open(desk.at("a.zip"))?);
        assert_eq!(&*tree.file("good").unwrap().read().unwrap(), [1]);
        tree.file("zeros")?.open().map(|stream| stream.size())
    };
    assert_eq!(read_after(24, 20 << 20).unwrap(), 20 << 20);
    assert_fails(read_after(24, (256 << 20) + 1), ErrorKind::Refused, "decompression bomb");
    assert_fails(read_after(24, 100), ErrorKind::Damaged, "past its stated size");
    assert_fails(read_after(24, 17 << 20), ErrorKind::Damaged, "past its stated size");
    desk.zip("a.zip", &[("a", "same"), ("b", "same")]);
    set_last(&desk, "a.zip", 42, 0);
    assert_fails(desk.tree(&["a.zip"]).file("a").unwrap().read(), ErrorKind::Refused, "overlaps");

    desk.zip("many.zip", &["a", "b", "c", "d", "e"].map(|name| (name, [0; 777])));
    patch(&desk, "many.zip", &777_u32.to_le_bytes(), &(250_u32 << 20).to_le_bytes());
    assert_fails(
        OpenOptions::new().open(desk.at("many.zip")),
        ErrorKind::Refused,
        "decompression bomb",
    );
    assert!(OpenOptions::new().allow_any_expansion().open(desk.at("many.zip")).is_ok());
}

#[test]
fn what_cannot_be_read_says_why() {
    let desk = Desk::new();
    for (flags_and_method, words) in
        [(1 | 8 << 16, "needs a password"), (14 << 16, "zip it with Deflate")]
    {
        desk.zip("a.zip", &[("a", "text")]);
        set_last(&desk, "a.zip", 8, flags_and_method);
        assert_fails(
            desk.tree(&["a.zip"]).file("a").unwrap().read(),
            ErrorKind::Unsupported,
            words,
        );
    }
    desk.zip("a.zip", &[("a", "1"), ("A", "2")]);
    assert_fails(
        desk.tree(&["a.zip"]).file("a").unwrap().read(),
        ErrorKind::Ambiguous,
        r#""A" and "a""#,
    );
}

#[test]
fn a_zip_that_has_lost_its_end_is_not_taken_for_a_zip_inside_it() {
    let desk = Desk::new();
    let inner = std::fs::read(desk.zip("inner.zip", &[("readme", "inner")])).unwrap();
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let outer = std::fs::read(desk.zip_with(
        stored,
        "a.zip",
        &[("readme", b"outer".to_vec()), ("extras.zip", inner.clone())],
    ))
    .unwrap();
    assert_fails(
        OpenOptions::new().open(desk.write("a.zip", &outer[..outer.len() - 30])),
        ErrorKind::Damaged,
        "cut short",
    );
    desk.write("installer.zip", [&b"MZ a program"[..], &inner].concat());
    assert_eq!(summary(&desk.tree(&["installer.zip"])), "readme=inner");
}

#[test]
fn a_long_stream_notices_that_its_zip_was_written_over() {
    use std::io::{Read, Seek, Write};
    let (desk, long) = (Desk::new(), noise(1, 17 << 20));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut file = std::fs::File::options()
        .write(true)
        .open(desk.zip_with(stored, "a.zip", &[("long", &long)]))
        .unwrap();
    let (mut stream, mut read) =
        (desk.tree(&["a.zip"]).file("long").unwrap().open().unwrap(), Vec::new());
    file.seek(std::io::SeekFrom::Start(1 << 20)).and_then(|_| file.write_all(b"new!")).unwrap();
    assert!(stream.read_to_end(&mut read).is_err() && long.starts_with(&read));
}

/// Made by `7z a -tzip -mm=Deflate64`. The second copy lies further back than Deflate can refer.
#[test]
fn deflate64_reads() {
    let tree = Tree::new();
    tree.mount_source(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/storage/deflate64.zip")).unwrap();
    let far = "a line that comes twice, far apart\n";
    assert!(
        *tree.file("far.txt").unwrap().read().unwrap()
            == *[far, &" ".repeat(40_000), far].concat().as_bytes()
    );
}

#[test]
fn files_of_any_size_read_whole_and_in_part_after_a_header_of_any_length() {
    use std::io::Write;
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(1));
    let mut zip = zip::ZipWriter::new(std::fs::File::create(desk.at("a.zip")).unwrap());
    let files: Vec<_> = (0..90).map(|seed| noise(seed, random.usize(..2 << (seed % 18)))).collect();
    for (number, bytes) in files.iter().enumerate() {
        let methods = [zip::CompressionMethod::Stored, zip::CompressionMethod::Deflated];
        // Padding goes in the extra field of a member's own header alone.
        let options = SimpleFileOptions::default()
            .compression_method(random.choice(methods).unwrap())
            .with_alignment(1 << random.u8(..13));
        zip.start_file(number.to_string(), options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
    let tree = desk.tree(&["a.zip"]);
    for (number, bytes) in files.iter().enumerate() {
        let (file, start) = (tree.file(number.to_string()).unwrap(), random.usize(..=bytes.len()));
        assert!(*file.read().unwrap() == **bytes, "{number}");
        let part = file.slice(start as u64..bytes.len() as u64).unwrap();
        assert!(*part.read().unwrap() == bytes[start..], "{number} from {start}");
    }
}

#[test]
fn of_two_files_with_one_name_the_later_is_found_and_listed() {
    let desk = Desk::new();
    desk.zip("a.zip", &[("same", "older"), ("other", "x"), ("XXXX", "newer")]);
    patch(&desk, "a.zip", b"XXXX", b"same");
    let zip = OpenOptions::new().open(desk.at("a.zip")).unwrap();
    assert_eq!(zip.counts().unwrap().files, 2);
    assert_eq!(summary(&tree_of(zip)), "other=x same=newer");
}
