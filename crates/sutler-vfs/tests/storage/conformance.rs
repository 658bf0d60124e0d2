//! What every library must do alike, and what the tree makes of several.

use std::io::{Read, Seek, SeekFrom};

use sutler_vfs::{ErrorKind, Glob, Memory, Path, Pool, Tree};

use crate::desk::{Desk, compressible, noise};

const FILES: [&str; 8] = [
    "Top.PNG",
    "art/Ship.png",
    "art/boss_1.png",
    "art/deep/boss_2.JPG",
    "art0/odd[1].txt",
    "art-old/x.png",
    "Stra\u{df}e/Caf\u{e9}.txt",
    "!first/ spaced.txt",
];

/// Runs `test` on a tree of `FILES` in each sort of library. A file holds its own path.
fn on_every_library(test: impl Fn(&Tree)) {
    let desk = Desk::new();
    for library in &desk.every_library(&FILES.map(|path| (path, path.as_bytes()))) {
        test(library);
    }
}

#[test]
fn any_spelling_finds_a_file_and_the_stored_one_is_kept() {
    on_every_library(|tree| {
        for (asked, stored) in [
            ("top.png", "Top.PNG"),
            (r"ART\deep\..\.\SHIP.png", "art/Ship.png"),
            ("/art//ship.png ", "art/Ship.png"),
            ("STRASSE/CAFE\u{301}.TXT", "Stra\u{df}e/Caf\u{e9}.txt"),
            ("!first/spaced.txt", "!first/ spaced.txt"),
        ] {
            let file = tree.file(asked).unwrap();
            assert_eq!((file.path().as_str(), file.size().unwrap()), (stored, stored.len() as u64));
            assert_eq!(&*file.read().unwrap(), stored.as_bytes());
        }
    });
}

#[test]
fn folders_and_paths_outside_the_root_are_not_files() {
    on_every_library(|tree| {
        for missing in ["", "art", "art/ship.png/x", "nowhere/x", "/etc/hostname", "a\0b"] {
            assert_eq!(tree.file(missing).unwrap_err().kind(), ErrorKind::NotFound, "{missing}");
        }
        for outside in ["..", "art/../../Top.PNG", r"..\x", " .. /x"] {
            assert_eq!(
                tree.file(outside).unwrap_err().kind(),
                ErrorKind::BadDescriptor,
                "{outside}"
            );
        }
    });
}

#[test]
fn a_stream_seeks() {
    on_every_library(|tree| {
        let mut stream = tree.file("art/ship.png").unwrap().open().unwrap();
        stream.seek(SeekFrom::End(-8)).unwrap();
        let mut end = String::new();
        stream.read_to_string(&mut end).unwrap();
        assert_eq!((stream.size(), end.as_str()), (12, "Ship.png"));
    });
}

#[test]
fn files_of_every_size_read_whole_and_at_any_position() {
    const BLOCK: usize = 256 << 10;
    let sizes = [0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK, (17 << 20) + 5];
    let content = |size| [compressible(size as u64, size / 2), noise(1, size - size / 2)].concat();
    let files = sizes.map(|size| (size.to_string(), content(size)));
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(7));
    for tree in desk.every_library(&files.each_ref().map(|(name, bytes)| (&**name, &bytes[..]))) {
        for (name, bytes) in &files {
            let file = tree.file(name).unwrap();
            assert!(*file.read().unwrap() == **bytes, "{file:?}");
            assert!(file.digest().is_none_or(|digest| blake3::hash(bytes) == digest), "{file:?}");
            let mut stream = file.open().unwrap();
            for _ in 0..8 {
                let (at, len) = (random.usize(..bytes.len() + 9), random.usize(..2 * BLOCK + 9));
                assert_eq!(stream.seek(SeekFrom::Start(at as u64)).unwrap(), at as u64);
                let mut part = Vec::new();
                stream.by_ref().take(len as u64).read_to_end(&mut part).unwrap();
                assert!(
                    part == bytes[at.min(bytes.len())..(at + len).min(bytes.len())],
                    "{file:?}"
                );
            }
            for _ in 0..8 {
                let end = random.usize(..=bytes.len());
                let start = random.usize(..=end);
                let slice = file.slice(start as u64..end as u64).unwrap();
                assert!(*slice.read().unwrap() == bytes[start..end], "{file:?}");
            }
            assert!(file.slice(0..bytes.len() as u64 + 1).is_none());
            let refusal = stream.seek(SeekFrom::End(-1 - bytes.len() as i64)).unwrap_err();
            assert!(refusal.to_string().contains(file.path().as_str()), "{file:?}: {refusal}");
        }
    }
}

#[test]
fn a_file_past_the_limit_is_refused_whole_and_still_streams() {
    on_every_library(|tree| {
        let small = Tree::with_pool(Pool::with_limit(4));
        small.mount(sutler_vfs::View::builder(tree, "all").read("**").build().unwrap());
        let file = small.file("art/ship.png").unwrap();
        assert_eq!(file.read().unwrap_err().kind(), ErrorKind::TooLarge);
        assert_eq!(std::io::read_to_string(file.open().unwrap()).unwrap(), "art/Ship.png");
    });
}

#[test]
fn directories_lead_to_their_parents_files_and_subfolders() {
    on_every_library(|tree| {
        let deep = tree.root().subfolder("ART").unwrap().subfolders().unwrap().remove(0);
        assert_eq!((deep.name(), deep.path().as_str()), ("deep", "art/deep"));
        let art = deep.parent().unwrap();
        let names = |files: Vec<sutler_vfs::File>| -> Vec<_> {
            files.iter().map(|file| file.path().name().to_owned()).collect()
        };
        assert_eq!(names(art.files().unwrap()), ["boss_1.png", "Ship.png"]);
        let glob = |glob| art.glob(&Glob::new(glob).unwrap()).map(Result::unwrap).collect();
        assert_eq!(names(glob("boss*")), ["boss_1.png", "boss_2.JPG"]);
        assert_eq!(names(glob("deep/*")), ["boss_2.JPG"]);
        assert_eq!(deep.file("../ship.png").unwrap().path().as_str(), "art/Ship.png");
        assert!(art.parent().unwrap().parent().is_none());
        assert_eq!(art.subfolder("ship.png").unwrap_err().kind(), ErrorKind::NotFound);
    });
}

#[test]
fn a_sound_library_verifies() {
    on_every_library(|tree| {
        let report = tree.mounts()[0].verify();
        assert_eq!((report.files, report.problems.len()), (FILES.len() as u64, 0), "{report:?}");
    });
}

#[test]
fn a_folder_lists_what_is_directly_in_it() {
    on_every_library(|tree| {
        let list = |folder| -> Vec<_> {
            let entries = tree.list(&Path::new(folder).unwrap()).unwrap();
            entries
                .iter()
                .map(|entry| {
                    format!("{}{}", entry.path(), if entry.is_folder() { "/" } else { "" })
                })
                .collect()
        };
        assert_eq!(list("ART"), ["art/boss_1.png", "art/deep/", "art/Ship.png"]);
        assert_eq!(list(""), ["!first/", "art/", "art-old/", "art0/", "Stra\u{df}e/", "Top.PNG"]);
        assert!(list("nowhere").is_empty());
    });
}

#[test]
fn globs_select_as_documented() {
    on_every_library(|tree| {
        for (glob, expected) in [
            ("*.png", "Top.PNG boss_1.png Ship.png x.png"),
            ("/*.png", "Top.PNG"),
            (r"Art\*.PNG", "boss_1.png Ship.png"),
            ("art/**/boss_[0-9].{png,jpg}", "boss_1.png boss_2.JPG"),
            ("art", "boss_1.png Ship.png boss_2.JPG"),
            ("./art/deep/", "boss_2.JPG"),
            ("deep", "boss_2.JPG"),
            ("{*.jpg,art-old/*}", "boss_2.JPG x.png"),
            ("/{*.jpg,top.*}", "Top.PNG"),
            ("top.png/", ""),
            ("art0/odd[1].txt", "odd[1].txt"),
            ("!first/*", " spaced.txt"),
            ("CAFE\u{301}.*", "Caf\u{e9}.txt"),
            ("caf?.txt", "Caf\u{e9}.txt"),
            ("caf[a\u{e9}].txt", "Caf\u{e9}.txt"),
        ] {
            let files =
                tree.glob(&Glob::new(glob).unwrap()).map(Result::unwrap).collect::<Vec<_>>();
            assert_eq!(
                files.iter().map(|file| file.path().name()).collect::<Vec<_>>().join(" "),
                expected,
                "{glob}"
            );
        }
        assert_eq!(tree.glob(&Glob::new("**").unwrap()).map(Result::unwrap).count(), FILES.len());
    });
    for malformed in ["", "[a", "{a,b", "../*", "{a,{b,c}}", &"{a,b}".repeat(11)] {
        assert_eq!(Glob::new(malformed).unwrap_err().kind(), ErrorKind::BadDescriptor);
    }
}

#[test]
fn near_names_cover_typos_extensions_and_folders() {
    on_every_library(|tree| {
        for (asked, meant) in [
            ("art/shpi.png", "art/Ship.png"),
            ("art/ship.jpg", "art/Ship.png"),
            ("art/ship", "art/Ship.png"),
            ("ship.png", "art/Ship.png"),
            ("arts/ship.png", "art/Ship.png"),
            ("art/boss.png", "art/boss_1.png"),
            ("music/theme.ogg", ""),
        ] {
            let near = tree.similar_paths(&Path::new(asked).unwrap());
            assert_eq!(near.iter().map(Path::as_str).collect::<String>(), meant, "{asked}");
        }
    });
}

#[test]
fn the_later_mount_wins_and_a_miss_names_every_library() {
    let tree = Tree::new();
    for (name, files) in [("game", ["a", "b"]), ("patch", ["B", "c"])] {
        let library = Memory::new(name);
        for file in &files {
            library.insert(file, name).unwrap();
        }
        tree.mount(library);
    }
    let merged = tree.glob(&Glob::new("*").unwrap()).map(Result::unwrap).collect::<Vec<_>>();
    assert!(merged.iter().map(|file| (file.path().as_str(), file.mount().name())).eq([
        ("a", "game"),
        ("B", "patch"),
        ("c", "patch")
    ]));
    assert_eq!(&*tree.file("b").unwrap().read().unwrap(), b"patch");
    assert_eq!(tree.file("d").unwrap_err().to_string(), "\"d\": no such file in game or patch");
}
