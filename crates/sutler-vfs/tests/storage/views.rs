//! Nothing outside a view can be reached through it.

use sutler_vfs::*;

use crate::desk::*;

fn game() -> (Tree, View) {
    let files = [
        "cave/map",
        "cave/deep/ore",
        "cave/deep/boss.key",
        "cave/vault/gold.key",
        "caves/x",
        "secret",
    ];
    let tree = tree_of(memory(&files.map(|path| (path, "old"))));
    tree.mount(Memory::new("saves"));
    let view = View::builder(&tree, "the script").root("Cave").read("**").deny("{*.key,no/where}");
    let view = view.write("notes/**", "saves").build().unwrap();
    (tree, view)
}

#[test]
fn it_shows_only_what_it_allows_and_names_nothing_else() {
    let (tree, view) = game();
    let inside = view.tree();
    assert_eq!(summary(&inside), "deep/ore=old map=old");
    assert_eq!(inside.root().subfolders().unwrap().len(), 1);
    for hidden in
        ["secret", "deep/boss.key", "DEEP/./BOSS.KEY ", "/secret", "vault/gold.key", "nothing"]
    {
        assert_eq!(inside.file(hidden).unwrap_err().message(), "no such file in the script");
    }
    for outside in ["../secret", r"deep\..\..\caves\x"] {
        assert_fails(inside.file(outside), ErrorKind::BadDescriptor, "leaves the root");
    }
    assert!(inside.similar_paths(&Path::new("deep/bos.key").unwrap()).is_empty());
    assert_eq!(inside.file("map").unwrap().mount().name(), "the script");
    assert_eq!(summary(&View::builder(&tree, "blind").build().unwrap().tree()), "");
    assert_eq!(
        summary(
            &View::builder(&inside, "inner").read("/map").read("*.key").build().unwrap().tree()
        ),
        "map=old"
    );

    let wider = View::builder(&tree, "wider").read("**").build().unwrap();
    let borrowed = wider.find(&Path::new("secret").unwrap()).unwrap().unwrap();
    assert!(borrowed.user_data::<File>().is_none());
    assert_eq!(format!("{view:?}"), r#"View("the script")"#);
    assert_fails(
        tree.mount_with(View::builder(&inside, "loop").build().unwrap(), Placement::new()),
        ErrorKind::Refused,
        "cannot be mounted",
    );
    assert_fails(view.size(&borrowed), ErrorKind::NotFound, "no such file");
}

#[test]
fn it_writes_only_where_it_may() {
    let (tree, view) = game();
    view.commit(Transaction::new().put("notes/a", "new").rename("notes/a", "notes/b")).unwrap();
    assert_eq!(tree.file("cave/notes/b").unwrap().mount().name(), "saves");
    let before = summary(&tree);
    let start = || Transaction::new().put("notes/c", "new").clone();
    for refused in [
        start().put("map", "new"),
        start().put("notes/../map", "new"),
        start().put("notes/x.key", "new"),
        start().remove("map"),
        start().rename("notes/b", "map"),
        start().rename("deep/boss.key", "notes/loot"),
        start().configure("protect", ""),
        start().set_version(9),
        start().set_field("notes/c", "version", "9"),
        start().put_deletion("notes/d"),
        start().put_from_disk("notes/d", file!()),
    ] {
        assert_fails(view.commit(refused), ErrorKind::Refused, "the script may not");
    }
    assert_fails(
        view.commit(start().remove("notes/none")),
        ErrorKind::NotFound,
        "\"notes/none\": no such file in the script",
    );
    assert_eq!(summary(&tree), before);

    let drop_box = View::builder(&tree, "box").write("**", "saves").build().unwrap();
    assert_fails(
        drop_box.commit(Transaction::new().rename("cave/notes/b", "c")),
        ErrorKind::Refused,
        "read",
    );
    assert_eq!(summary(&drop_box.tree()), "");
}

#[test]
fn it_hears_only_of_its_own_files() {
    let (tree, view) = game();
    let (sender, batches) = std::sync::mpsc::channel();
    let inside = view.tree();
    let _watch =
        inside.watch(WatchMode::Edits, move |batch| _ = sender.send(format!("{batch:?}"))).unwrap();
    tree.commit(
        "saves",
        Transaction::new().put("secret", "").put("cave/a.key", "").put("cave/map", ""),
    )
    .unwrap();
    tree.mount_with(Memory::new("far"), Placement::new().prefix("caves")).unwrap();
    tree.mount_with(Memory::new("near"), Placement::new().prefix("cave/vault")).unwrap();
    assert_eq!(batches.try_iter().collect::<Vec<_>>(), [r#"[File("map")]"#, r#"[Folder("")]"#]);
}

#[test]
fn a_range_of_a_file_that_has_gone_is_not_found() {
    let (desk, tree) = (Desk::new(), Tree::new());
    tree.mount_source(desk.folder("game", &[("rock", "levels")])).unwrap();
    let view = View::builder(&tree, "the script").read("**").build().unwrap();
    let entry = view.find(&Path::new("rock").unwrap()).unwrap().unwrap();
    let (pool, waiter) = (Pool::new(), || unreachable!("a folder is not slow"));
    let read = |range| view.read_part(&entry, range, &Demand::new(&pool, &waiter));
    assert_eq!(read(1..9).unwrap_err().kind(), ErrorKind::Io);
    std::fs::remove_file(desk.at("game/rock")).unwrap();
    assert_eq!(read(1..3).unwrap_err().kind(), ErrorKind::NotFound);
}
