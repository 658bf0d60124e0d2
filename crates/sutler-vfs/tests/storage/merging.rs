//! Layers, versions, patches and mounts that come and go.

use std::sync::mpsc;
use std::time::Duration;

use sutler_vfs::*;

use crate::desk::*;

fn release(desk: &Desk, name: &str, base: &[&str], files: &[(&str, &str)]) -> Report {
    Packer::new().base(&desk.tree(base)).write(&tree_of(memory(files)), desk.at(name)).unwrap()
}

#[test]
fn patches_hold_only_the_difference_and_any_version_can_be_seen() {
    let desk = Desk::new();
    desk.pack("1.pak", &[("same", "1"), ("edited", "1"), ("old/gone", "1")]);
    let second =
        release(&desk, "2.db", &["1.pak"], &[("same", "1"), ("edited", "2"), ("new/file", "2")]);
    assert_eq!((second.files, second.deletions), (2, 1));
    _ = release(
        &desk,
        "3.pak",
        &["1.pak", "2.db"],
        &[("same", "1"), ("edited", "2"), ("old/gone", "3")],
    );

    for order in [["1.pak", "2.db", "3.pak"], ["3.pak", "2.db", "1.pak"]] {
        let tree = desk.tree(&order);
        for (version, files, folder) in [
            (Some(1), "edited=1 old/gone=1 same=1", "old"),
            (Some(2), "edited=2 new/file=2 same=1", "new"),
            (None, "edited=2 old/gone=3 same=1", "old"),
        ] {
            tree.set_max_version(version);
            assert_eq!(summary(&tree), files);
            let folders = tree.root().subfolders().unwrap();
            assert_eq!(folders.iter().map(Directory::name).collect::<Vec<_>>(), [folder]);
        }
        assert_fails(tree.file("new/file"), ErrorKind::NotFound, "3.pak deletes it");
    }
    let older =
        Packer::new().base(&desk.tree(&["3.pak"])).version(2).write(&Tree::new(), desk.at("x.pak"));
    assert_fails(older, ErrorKind::Invalid, "version 3");
}

/// The rule as the manual gives it, going up from the lowest mount.
#[test]
fn lookups_listings_and_offers_agree_with_the_rule_on_random_mounts() {
    let (desk, paths) = (Desk::new(), ["a", "d/b", "d/e/c"]);
    for seed in 0..40 {
        let (tree, mut random) = (Tree::new(), fastrand::Rng::with_seed(seed));
        let max_version = random.bool().then(|| random.u64(1..4));
        tree.set_max_version(max_version);
        let mut offers = Vec::new();
        for number in 0..random.usize(1..10) {
            let layer = [Layer::Base, Layer::Base, Layer::AddOn, Layer::Mod][random.usize(..4)];
            let version = (random.u8(..4) > 0).then(|| random.u64(1..4));
            let mut changes = Transaction::new();
            for path in paths.into_iter().filter(|_| random.bool()).collect::<Vec<_>>() {
                let content = (version.is_none() || random.u8(..4) > 0).then(|| number.to_string());
                content
                    .clone()
                    .map(|content| _ = changes.put(path, content))
                    .unwrap_or_else(|| _ = changes.put_deletion(path));
                offers.push((layer, number, path, version, content));
            }
            let library: std::sync::Arc<dyn Library> = match version {
                None => std::sync::Arc::new(Memory::new("memory")),
                Some(version) => {
                    changes.set_version(version);
                    std::sync::Arc::new(
                        Store::create(desk.at(&format!("{seed}-{number}")), &OpenOptions::new())
                            .unwrap(),
                    )
                }
            };
            // Filled after a lookup, so that the tree has a table to bring up to date.
            tree.mount_with(library.clone(), Placement::new().layer(layer)).unwrap();
            _ = tree.file("a");
            library.commit(&changes).unwrap();
        }
        offers.retain(|&(layer, _, _, version, _)| {
            layer == Layer::Mod || max_version.is_none() || version <= max_version
        });
        offers.sort();
        let mut expected = Contents::new();
        for path in paths {
            let winner = offers.iter().filter(|offer| offer.2 == path).reduce(|old, new| {
                let by_version = old.0 == new.0 && new.0 != Layer::Mod && new.3.is_some();
                if by_version && old.3 > new.3 { old } else { new }
            });
            let content = winner.and_then(|winner| winner.4.clone()).map(String::into_bytes);
            let read = |file: &File| file.read().unwrap().to_vec();
            assert_eq!(tree.file(path).ok().as_ref().map(read), content, "seed {seed}");
            let offered = tree
                .offers(path)
                .unwrap()
                .into_iter()
                .find(|offer| offer.status() == OfferStatus::Wins);
            assert_eq!(offered.and_then(|offer| offer.file().map(read)), content, "seed {seed}");
            expected.extend(content.map(|content| (path.to_owned(), content)));
        }
        assert_eq!(contents(&tree), expected, "seed {seed}");
    }
}

#[test]
fn mounts_come_and_go_by_key_under_any_prefix() {
    let desk = Desk::new();
    let tree = tree_of(memory(&[("top", "base"), ("dlc/ice/map", "base")]));
    let mount = |name: &str, key, prefix| {
        desk.pack(name, &[("map", name)]);
        tree.mount_with(desk.store(name), Placement::new().label(key).prefix(prefix)).unwrap()
    };
    mount("en", "language", r"DLC\ice\");
    let later = mount("later", "other", "dlc/ice");
    mount("fr", "language", "dlc/ice");
    assert_eq!(summary(&tree), "dlc/ice/map=later top=base", "a replacement keeps its place");
    assert_eq!(summary(&later.alone()), "map=later");
    let offers = tree.offers("dlc/ice/map").unwrap();
    let offers: Vec<_> =
        offers.iter().map(|offer| (offer.mount().label(), offer.status())).collect();
    assert_eq!(
        offers,
        [
            ("other", OfferStatus::Wins),
            ("language", OfferStatus::Hidden),
            ("memory", OfferStatus::Hidden)
        ]
    );

    let found = tree.file("dlc/ice/map").unwrap();
    assert!(tree.unmount("other") && tree.unmount("memory") && !tree.unmount("other"));
    assert_eq!((&*summary(&tree), &*found.read().unwrap()), ("dlc/ice/map=fr", &b"later"[..]));
    assert_fails(
        tree.mount_with(Memory::new("x"), Placement::new().prefix("..")),
        ErrorKind::BadDescriptor,
        "..",
    );
}

#[test]
fn protected_paths_hold_against_higher_layers_and_not_against_patches() {
    let desk = Desk::new();
    desk.pack_with(
        Packer::new().protect("rules/**"),
        "base.pak",
        &[("rules/a", "base"), ("rules/b", "base"), ("art", "base")],
    );
    desk.pack_with(Packer::new().version(2), "patch.pak", &[("rules/b", "patch")]);
    let tree = desk.tree(&["base.pak"]);
    tree.mount_with(desk.store("patch.pak"), Placement::new().protect("*.cfg")).unwrap();
    let cheat = Store::create(desk.at("cheat.pak"), &OpenOptions::new()).unwrap();
    let mut changes = Transaction::new();
    changes
        .set_version(9)
        .put_deletion("rules/a")
        .put("RULES/B ", "mod")
        .put("rules/new", "mod")
        .put("x/y.CFG", "mod");
    cheat.commit(changes.put("art", "mod")).unwrap();
    tree.mount_with(memory(&[("rules", "in the way")]), Placement::new().layer(Layer::Mod))
        .unwrap();
    tree.mount_with(cheat.clone(), Placement::new().layer(Layer::Mod)).unwrap();
    tree.mount_with(cheat, Placement::new().layer(Layer::AddOn).prefix("rules")).unwrap();
    assert_eq!(summary(&tree), "art=mod rules/a=base rules/b=patch");
    assert!(tree.unserved().any(|path| path.as_str() == "rules/new"));
    assert_eq!(tree.offers("rules/b").unwrap()[0].status(), OfferStatus::Protected);
}

#[test]
fn mounting_a_small_pack_reports_its_files_and_a_new_version_reports_all() {
    let desk = Desk::new();
    desk.pack("a.pak", &[("d/a", "")]);
    let (tree, (sender, batches)) = (Tree::new(), mpsc::channel());
    let _watch =
        tree.watch(WatchMode::Edits, move |batch| _ = sender.send(format!("{batch:?}"))).unwrap();
    let store = desk.store("a.pak");
    tree.mount_with(store.clone(), Placement::new().label("a").prefix("p")).unwrap();
    tree.unmount("a");
    store.commit(Transaction::new().put("unheard", "")).unwrap();
    tree.set_max_version(Some(1));
    let heard: Vec<_> = batches.try_iter().collect();
    assert_eq!(heard, [r#"[File("p/d/a")]"#, r#"[File("p/d/a")]"#, r#"[Folder("")]"#]);
}

#[test]
fn what_another_program_writes_is_seen_by_a_rescan_or_a_watch() {
    // On Windows, SQLite lets nobody move a database that it has open.
    for name in ["a.pak", "a.db", "a.zip"].into_iter().filter(|&name| cfg!(unix) || name != "a.db")
    {
        let desk = Desk::new();
        let make = |text| {
            let made = if name == "a.zip" {
                desk.zip("new.zip", &[("a", text)])
            } else {
                desk.pack(&format!("new{name}"), &[("a", text)])
            };
            if !Desk::can_replace_open_files() && desk.at(name).exists() {
                std::fs::rename(desk.at(name), desk.at(&format!("before {text}"))).unwrap();
            }
            std::fs::rename(made, desk.at(name)).unwrap();
        };
        make("1");
        let tree = desk.tree(&[name]);
        make("2");
        tree.rescan().unwrap();
        assert_eq!(summary(&tree), "a=2");

        let (sender, batches) = mpsc::channel();
        let _watch = tree.watch(WatchMode::Native, move |batch| _ = sender.send(batch)).unwrap();
        make("3");
        assert!(matches!(
            batches.recv_timeout(Duration::from_secs(30)).unwrap()[..],
            [Change::Folder(_)]
        ));
        assert_eq!(summary(&tree), "a=3");
    }
}

#[test]
fn a_patch_can_turn_a_folder_into_a_file_and_back() {
    let desk = Desk::new();
    desk.pack("1.pak", &[("a/deep/x", "1")]);
    _ = release(&desk, "2.pak", &["1.pak"], &[("a", "2")]);
    _ = release(&desk, "3.pak", &["1.pak", "2.pak"], &[("a/y", "3")]);
    assert_eq!(desk.tree(&["1.pak", "2.pak"]).list(&Path::root()).unwrap().len(), 1);
    assert_eq!(summary(&desk.tree(&["1.pak", "2.pak"])), "a=2");
    assert_eq!(summary(&desk.tree(&["1.pak", "2.pak", "3.pak"])), "a/y=3");
    assert_fails(
        desk.store("2.pak").commit(Transaction::new().put("a/deep/z", "")),
        ErrorKind::Ambiguous,
        "both",
    );
}
