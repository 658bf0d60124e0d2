//! Extracting writes nothing outside its folder.

use sutler_vfs::*;

use crate::desk::*;

#[cfg(unix)]
#[test]
fn links_in_the_folder_are_replaced_or_refused_and_never_followed() {
    let desk = Desk::new();
    desk.folder("outside", &[("file", "mine")]);
    desk.folder("out", &[("kept", "mine"), ("blocker", "mine")]);
    std::os::unix::fs::symlink(desk.at("outside"), desk.at("out/door")).unwrap();
    std::os::unix::fs::symlink(desk.at("outside/file"), desk.at("out/link")).unwrap();
    let tree = tree_of(memory(
        &["door/file", "link", "blocker/x", "nul\0", "new/file"].map(|path| (path, "new")),
    ));
    let report = Extractor::new().force(true).write(tree.files(), desk.at("out")).unwrap();
    let left_out: Vec<_> = report.problems.iter().map(|error| error.file().unwrap()).collect();
    assert_eq!(left_out, ["nul\0", "blocker/x", "door/file"]);
    assert_eq!(
        summary(&desk.tree(&["out"])),
        "blocker=mine door/file=mine kept=mine link=new new/file=new"
    );
}

#[test]
fn a_damaged_file_leaves_no_part_of_itself() {
    let desk = Desk::new();
    let mut pack =
        std::fs::read(desk.pack("a.pak", &[("a", b"fine".to_vec()), ("z/big", noise(1, 3 << 20))]))
            .unwrap();
    *pack.iter_mut().nth_back(1000).unwrap() ^= 1;
    desk.write("a.pak", pack);
    let report = Extractor::new().write(desk.tree(&["a.pak"]).files(), desk.at("out")).unwrap();
    assert_eq!((report.files, report.problems[0].file()), (1, Some("z/big")));
    assert_eq!(std::fs::read_dir(desk.at("out")).unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_too_long_for_the_system_is_left_out_before_anything_moves() {
    let (desk, long) = (Desk::new(), ["n".repeat(200).as_str(); 20].join("/") + &"/x".repeat(36));
    let report = Extractor::new()
        .write(tree_of(memory(&[("a", ""), (&long, "")])).files(), desk.at("out"))
        .unwrap();
    assert_eq!(
        (report.files, report.problems.len(), std::fs::read_dir(desk.at("out")).unwrap().count()),
        (1, 1, 1)
    );
}

#[test]
fn libraries_that_spell_a_folder_differently_share_it() {
    let (desk, tree) = (Desk::new(), tree_of(memory(&[("Art/a", "")])));
    tree.mount(memory(&[("art/b", "")]));
    _ = Extractor::new().write(tree.files(), desk.at("out")).unwrap();
    assert_eq!(summary(&desk.tree(&["out"])), "Art/a= Art/b=");
}
