//! A folder of mods.

use sutler_vfs::*;

use crate::desk::*;

fn name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit(std::path::is_separator).next().unwrap()
}

fn names(mounts: &[Mount]) -> Vec<&str> {
    mounts.iter().map(|mount| name(mount.name())).collect()
}

fn desk_with_mods() -> (Desk, Tree) {
    let desk = Desk::new();
    desk.pack_with(
        Packer::new().version(9).protect("rules"),
        "game.pak",
        &[("hero", "game"), ("rules", "game")],
    );
    desk.pack_with(Packer::new().version(5), "mods/a.pak", &[("hero", "a"), ("only-a", "a")]);
    desk.pack("mods/B.DB", &[("hero", "b"), ("rules", "b")]);
    desk.zip("mods/c.zip", &[("c/hero", "c")]);
    desk.folder("mods/d", &[("Hero", "d")]);
    desk.folder(
        "mods",
        &[("readme.txt", ""), (".DS_Store", ""), ("._c.zip", ""), ("__MACOSX/x", "")],
    );
    let tree = desk.tree(&["game.pak"]);
    (desk, tree)
}

#[test]
fn mods_mount_by_name_and_conflicts_and_broken_ones_are_reported() {
    let (desk, tree) = desk_with_mods();
    desk.folder("mods", &[("broken.pak", "junk"), ("packed.rar", "Rar!")]);
    desk.zip("mods/evil.zip", &[("hero", "evil"), ("../evil", "")]);
    let mods = tree.mount_mods(desk.at("mods"), &OpenOptions::new()).unwrap();
    assert_eq!(names(&mods.mounted), ["a.pak", "B.DB", "c.zip", "d"]);
    assert_eq!(summary(&tree), "Hero=d only-a=a rules=game");
    let skipped: Vec<_> = mods.skipped.iter().map(|error| name(error.file().unwrap())).collect();
    assert_eq!(skipped, ["broken.pak", "evil.zip", "packed.rar"]);
    let ([conflict], [blocked]) = (&mods.conflicts[..], &mods.blocked[..]) else {
        panic!("{mods:?}")
    };
    assert_eq!((conflict.path.as_str(), name(conflict.winner.name())), ("Hero", "d"));
    assert_eq!(names(&conflict.hidden), ["a.pak", "B.DB", "c.zip"]);
    assert_eq!((blocked.path().as_str(), name(blocked.mount().name())), ("rules", "B.DB"));
}

#[test]
fn an_order_file_reorders_and_turns_off_however_it_is_saved() {
    let (desk, tree) = desk_with_mods();
    let wide: Vec<_> =
        "\u{feff}d\r\n-c\r\n-missing\r\na".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for order in [
        &b"# caf\xe9\nc\na.pak\nd # first\n-c.zip # crashes\nmissing\na.pak\n"[..],
        "\u{feff} D\\ \r\n\r\n- C\r\nmissing\r\nA.PAK".as_bytes(),
        &wide,
        b"d\r-c\rmissing\ra",
    ] {
        desk.write("mods/Order.txt", order);
        let mods = tree.mount_mods(desk.at("mods"), &OpenOptions::new()).unwrap();
        assert_eq!(names(&tree.mounts()), ["game.pak", "B.DB", "d", "a.pak"]);
        assert!(matches!(&mods.skipped[..], [error] if error.file().unwrap().ends_with("missing")));
    }
}

#[test]
fn what_a_player_does_to_a_mods_folder_is_seen_and_reported() {
    let desk = Desk::new();
    desk.folder("mods/a", &[("other", "mod")]);
    let (tree, (sender, batches)) =
        (tree_of(memory(&[("hero", "game")])), std::sync::mpsc::channel());
    let remount = || _ = tree.mount_mods(desk.at("mods"), &OpenOptions::new()).unwrap();
    remount();
    let _watch = tree.watch(WatchMode::Edits, move |batch| _ = sender.send(batch)).unwrap();
    let state =
        || (tree.file("hero").unwrap().read().unwrap().to_vec(), batches.try_iter().count());
    assert_eq!(state(), (b"game".into(), 0));
    desk.write("mods/a/hero", "mod");
    for _ in 0..2 {
        tree.rescan().unwrap();
    }
    assert_eq!(state(), (b"mod".into(), 1));
    std::fs::remove_dir_all(desk.at("mods")).unwrap();
    remount();
    assert_eq!(state(), (b"game".into(), 1));
}

#[test]
fn a_file_added_to_a_mods_folder_is_seen_after_a_rescan() {
    let (desk, tree) = desk_with_mods();
    _ = tree.mount_mods(desk.at("mods"), &OpenOptions::new()).unwrap();
    assert!(tree.file("new/file").is_err());
    desk.write("mods/d/new/file", "d");
    tree.rescan().unwrap();
    assert_eq!(&*tree.file("new/file").unwrap().read().unwrap(), b"d");
}

#[cfg(target_os = "linux")]
#[test]
fn many_libraries_hold_few_files_open() {
    let desk = Desk::new();
    for number in 0..120 {
        let (file, text) =
            (format!("mods/{number}.{}", ["pak", "db", "zip"][number % 3]), number.to_string());
        let make = if number % 3 == 2 { Desk::zip } else { Desk::pack };
        make(&desk, &file, &[(&*text, &text)]);
    }
    let tree = Tree::new();
    let mods =
        tree.mount_mods(desk.at("mods"), &OpenOptions::new().handles(Handles::new(5))).unwrap();
    assert!(mods.skipped.is_empty(), "{mods:?}");
    assert_eq!(
        contents(&tree).iter().filter(|(path, bytes)| path.as_bytes() == *bytes).count(),
        120
    );
    let open = std::fs::read_dir("/proc/self/fd")
        .unwrap()
        .filter_map(|fd| fd.ok()?.path().read_link().ok());
    assert_eq!(open.filter(|file| file.starts_with(desk.at("mods"))).count(), 5);
}

#[test]
fn a_pack_that_expands_like_a_bomb_is_skipped() {
    let (desk, zeros) = (Desk::new(), Buffer::from(vec![0; 8 << 20]));
    let mut changes = Transaction::new();
    for number in 0..130 {
        _ = changes.put(number.to_string(), zeros.clone());
    }
    let store =
        Store::create(desk.folder("mods", &[("readme", "")]).join("a.pak"), &OpenOptions::new());
    store.unwrap().commit(&changes).unwrap();
    let skipped = |options| Tree::new().mount_mods(desk.at("mods"), &options).unwrap().skipped;
    assert!(skipped(OpenOptions::new())[0].message().contains("decompression bomb"));
    assert!(skipped(OpenOptions::new().allow_any_expansion()).is_empty());
}
