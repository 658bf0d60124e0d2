//! The commands that make, read and edit libraries.

use std::fs;

use serde_json::json;

use crate::{done, fails, game};

#[test]
fn a_folder_comes_back_from_a_pack_and_a_database_and_loads_the_same() {
    for library in ["a.pak", "a.db"] {
        let game = game();
        done(&game, &format!("pack images -o {library} --version 3 --author Ada"));
        done(&game, &format!("extract {library} -o out"));
        for file in fs::read_dir(game.path().join("images")).unwrap().map(Result::unwrap) {
            let back = game.path().join("out").join(file.file_name());
            assert_eq!(fs::read(back).unwrap(), fs::read(file.path()).unwrap());
        }
        let loaded =
            |source| done(&game, &format!("load {source} --json")).last(&["loaded", "bytes"]);
        assert_eq!(loaded(library), loaded("images"));
        let keys = ["path", "size", "version", "author", "original_name", "library"];
        let size = game.path().join("images/sky.jpg").metadata().unwrap().len();
        let listed = done(&game, &format!("ls {library} --json")).last(&keys);
        assert_eq!(listed, json!(["sky.jpg", size, 3, "Ada", "sky.jpg", library]));
        assert_eq!(
            done(&game, &format!("inspect SHIP.png --from {library} --json")).last(&["library"]),
            json!([library])
        );
        assert_eq!(
            done(&game, &format!("extract {library} -o few --only *.{{png,tga}} --json"))
                .last(&["files"]),
            json!([2])
        );
    }
}

#[test]
fn patches_versions_and_mods_stack() {
    let game = game();
    done(&game, "pack data -o 1.pak --protect *.xml");
    fs::write(game.path().join("data/briefing.txt"), "patched").unwrap();
    fs::rename(game.path().join("data/level.xml"), game.path().join("data/moved.xml")).unwrap();
    assert_eq!(
        done(&game, "pack data -o 2.pak --base 1.pak --json").last(&["files", "deletions"]),
        json!([2, 1])
    );
    assert_eq!(done(&game, "cat briefing.txt --from 2.pak --from 1.pak").out, "patched");
    let without = done(&game, "pack data -o 3.pak --base 1.pak --exclude *.XML --json");
    assert_eq!(without.last(&["files", "deletions"]), json!([1, 0]));
    fails(&game, "cat level.xml --from 1.pak --from 2.pak", "2.pak deletes it");
    fails(&game, "cat brifing.txt --from 1.pak", "did you mean \"briefing.txt\"?");
    assert_eq!(
        done(&game, "ls 1.pak 2.pak --max-version 1 --json").last(&["path"]),
        json!(["level.xml"])
    );

    for (file, text) in
        [("a/briefing.txt", "a"), ("b/briefing.txt", "b"), ("b/moved.xml", "b"), ("c.zip", "junk")]
    {
        let file = game.path().join("mods").join(file);
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, text)).unwrap();
    }
    let ran = done(&game, "cat briefing.txt --from 1.pak --from 2.pak --mods mods");
    assert_eq!(ran.out, "b");
    for words in [
        "skipped the mod \"mods/c.zip\"",
        "in mods/b/ hides that in mods/a/",
        "\"moved.xml\" is protected",
    ] {
        assert!(ran.err.contains(words), "{}", ran.err);
    }
    let rows = done(&game, "ls 1.pak 2.pak --mods mods --hidden --json").objects();
    assert_eq!(
        rows[1]["hides"],
        json!([{ "library": "mods/b/", "version": null, "why": "protected" }])
    );
    assert_eq!([&rows[2]["path"], &rows[2]["hides"][0]["why"]], ["level.xml", "deleted"]);
    assert_eq!(done(&game, "cat --from 1.pak 2.pak briefing.txt").out, "patched");
    fails(&game, "ls 1.pak --mods nowhere", "no such folder");
    fails(&game, "pack data -o 1.pak --base ./1.pak", "would destroy");
    assert!(done(&game, "pack data -o 4.pak --protect rulez/**").err.contains("protects no file"));
    fails(&game, "verify 1.pak --mods mods", "mods/c.zip");
}

#[test]
fn libraries_are_edited_in_place() {
    for library in ["a.pak", "a.db"] {
        let game = game();
        let on = |line: &str| line.replace('@', library);
        done(&game, &on("pack data -o @"));
        done(&game, &on("put @ art/deep/boat.png images/ship.png --author Bo"));
        done(&game, &on("rm @ LEVEL.xml"));
        fails(&game, &on("rm @ level.xml"), "\"level.xml\": no such file");
        fails(&game, &on("rm @ art --deletion"), "not a folder");
        fails(&game, &on("put @ x nothing"), "\"nothing\"");
        done(&game, &on("meta @ title=a=b version=4"));
        done(&game, &on("meta @ --file art/deep/boat.png mood=calm"));
        fails(&game, &on("meta @ version=new"), "whole number");
        done(&game, &on("compact @"));
        assert_eq!(done(&game, &on("meta @")).out, "title=a=b\nversion=4\n");
        assert_eq!(
            done(&game, &on("meta @ --file art/deep/boat.png --json")).objects(),
            [json!({
                "version": 1,
                "fields": { "author": "Bo", "mood": "calm", "original_name": "ship.png" },
                "is_deletion": false,
                "signer": null,
            })]
        );
        let tree = done(&game, &on("ls @ --tree")).out;
        let names: Vec<_> = tree.lines().map(|line| &line[19..]).collect();
        assert_eq!(names, ["briefing.txt", "art/", "  deep/", "    boat.png"]);
        assert!(
            done(&game, &on("put @ nul.txt data/level.xml")).err.contains("Windows cannot hold")
        );
    }
}

#[test]
fn keys_sign_and_encrypt() {
    let game = game();
    _ = ["keygen studio.v1", "keygen other", "keygen game --encryption"]
        .map(|line| done(&game, line));
    fails(&game, "keygen other", "never overwritten");
    done(&game, "pack data -o a.pak --sign studio.v1.key --encrypt game.secret");
    fails(&game, "ls a.pak", "with --decrypt");
    fails(&game, "pack data -o other.key --sign other.key", "never overwritten");
    let warnings = done(&game, "pack data -o plain.pak --base a.pak --decrypt game.secret").err;
    assert!(warnings.contains("not encrypted") && warnings.contains("not signed"), "{warnings}");
    fails(&game, "put plain.pak art/ other.key", "must never ship");
    fails(&game, "load a.pak --decrypt game.secret --trust other.pub", "not trusted");
    fails(&game, "ls data --trust other.pub", "not signed");
    fails(&game, "rm a.pak level.xml --decrypt game.secret", "pass --sign");
    done(&game, "rm a.pak level.xml --decrypt game.secret --sign studio.v1.key");
    done(&game, "compact a.pak --decrypt game.secret");
    done(
        &game,
        "pack data -o b.pak --base a.pak --encrypt game.secret --trust studio.v1.pub --sign studio.v1.key",
    );
    let ran = done(&game, "verify a.pak b.pak --decrypt game.secret --trust studio.v1.pub --json");
    assert_eq!(ran.last(&["files", "failed"]), json!([2, 0]));
}

#[test]
fn damage_is_named_and_the_rest_is_rescued() {
    let game = game();
    done(&game, "pack images -o a.pak");
    let file = fs::File::options().write(true).open(game.path().join("a.pak")).unwrap();
    file.set_len(file.metadata().unwrap().len() - 10).unwrap();
    for line in [
        "verify a.pak",
        "extract a.pak -o out",
        "load a.pak",
        "cat sky.jpg --from a.pak",
        "compact a.pak",
        "pack a.pak -o b.pak",
    ] {
        fails(&game, line, "\"sky.jpg\": damaged in a.pak");
    }
    assert_eq!(fs::read_dir(game.path().join("out")).unwrap().count(), 3);
    assert!(!game.path().join("b.pak").exists());
}
