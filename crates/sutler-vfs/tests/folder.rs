//! What only a real folder can hold.

use std::fs;

use sutler_vfs::{ErrorKind, Folder, Tree};

fn mounted() -> (tempfile::TempDir, Tree) {
    let (folder, tree) = (tempfile::tempdir().unwrap(), Tree::new());
    tree.mount_source(folder.path()).unwrap();
    (folder, tree)
}

#[test]
fn opening_says_why_a_path_is_no_folder() {
    let (folder, _) = mounted();
    fs::write(folder.path().join("file"), "").unwrap();
    assert_eq!(
        Folder::open(folder.path().join("file")).unwrap_err().message(),
        "this is a file, not a folder"
    );
    assert_eq!(Folder::open(folder.path().join("none")).unwrap_err().message(), "no such folder");
}

#[test]
fn a_file_is_found_the_moment_it_is_made() {
    let (folder, tree) = mounted();
    for round in 0..50 {
        let name = format!("{}/{round}", round / 10);
        assert_eq!(tree.file(&name).unwrap_err().kind(), ErrorKind::NotFound);
        fs::create_dir_all(folder.path().join(&name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(&name), "").unwrap();
        assert!(tree.file(&name).unwrap().read().unwrap().is_empty());
    }
}

#[cfg(target_os = "linux")]
mod on_linux {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;

    use super::*;

    fn all_paths(tree: &Tree) -> Vec<String> {
        tree.glob(&sutler_vfs::Glob::new("**").unwrap())
            .map(Result::unwrap)
            .collect::<Vec<_>>()
            .iter()
            .map(|file| file.path().to_string())
            .collect()
    }

    #[test]
    fn files_that_fold_together_are_an_error_and_such_folders_merge() {
        let (folder, tree) = mounted();
        for path in ["Art/a", "art/b", "Art/same", "art/SAME"] {
            fs::create_dir_all(folder.path().join(&path[..3])).unwrap();
            fs::write(folder.path().join(path), path).unwrap();
        }
        assert_eq!(
            ["ART/A", "ART/B"].map(|path| tree.file(path).unwrap().path().to_string()),
            ["Art/a", "art/b"]
        );
        let error = tree.file("art/same").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Ambiguous);
        assert!(error.message().starts_with("\"Art/same\" and \"art/SAME\""), "{error}");

        fs::remove_file(folder.path().join("art/SAME")).unwrap();
        assert_eq!(&*tree.file("art/same").unwrap().read().unwrap(), b"Art/same");
    }

    #[test]
    fn links_are_followed_but_never_in_a_circle() {
        let (folder, tree) = mounted();
        let at = |path: &str| folder.path().join(path);
        for name in ["a", "b"] {
            fs::create_dir(at(name)).unwrap();
        }
        fs::write(at("a/file"), "text").unwrap();
        for (link, target) in
            [("a/up", ".."), ("a/to_b", "../b"), ("b/to_a", "../a"), ("broken", "gone")]
        {
            symlink(target, at(link)).unwrap();
        }
        assert_eq!(all_paths(&tree), ["broken", "a/file", "b/to_a/file"]);
        assert_eq!(
            tree.file("broken").unwrap().read().unwrap_err().message(),
            "it links to \"gone\", which is missing"
        );
    }

    #[test]
    fn a_pipe_is_not_a_file() {
        let (folder, tree) = mounted();
        assert!(
            std::process::Command::new("mkfifo")
                .arg(folder.path().join("pipe.png"))
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(tree.file("pipe.png").unwrap_err().kind(), ErrorKind::NotFound);
    }

    #[test]
    fn names_that_no_path_can_spell_are_listed_and_read() {
        let (folder, tree) = mounted();
        for name in [&b"caf\xe9"[..], br"a\b", b" "] {
            fs::write(folder.path().join(OsStr::from_bytes(name)), name).unwrap();
        }
        let contents = all_paths(&tree)
            .into_iter()
            .map(|path| tree.file(path).unwrap().read().unwrap().to_vec());
        assert!(contents.eq([&br"a\b"[..], b"caf\xe9", b" "]));
    }
}
