//! A temporary folder, and the making of libraries in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use sutler_vfs::*;
use zip::write::SimpleFileOptions;

pub(crate) type Contents = BTreeMap<String, Vec<u8>>;
pub(crate) const STORES: [&str; 2] = ["game.pak", "game.db"];

pub(crate) struct Desk(tempfile::TempDir);

impl Desk {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        fs::write(self.at(name), bytes).unwrap();
        self.at(name)
    }

    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.at(name)).unwrap()
    }

    pub(crate) fn folder(&self, name: &str, files: &[(&str, impl AsRef<[u8]>)]) -> PathBuf {
        fs::create_dir_all(self.at(name)).unwrap();
        for (path, bytes) in files {
            _ = self.write(&format!("{name}/{path}"), bytes);
        }
        self.at(name)
    }

    pub(crate) fn pack(&self, name: &str, files: &[(&str, impl AsRef<[u8]>)]) -> PathBuf {
        self.pack_with(Packer::new(), name, files)
    }

    pub(crate) fn pack_with(
        &self,
        packer: Packer<'_>,
        name: &str,
        files: &[(&str, impl AsRef<[u8]>)],
    ) -> PathBuf {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        _ = packer.write(&tree_of(memory(files)), self.at(name)).unwrap();
        self.at(name)
    }

    pub(crate) fn zip(&self, name: &str, files: &[(&str, impl AsRef<[u8]>)]) -> PathBuf {
        self.zip_with(SimpleFileOptions::default().compression_level(Some(1)), name, files)
    }

    pub(crate) fn zip_with(
        &self,
        options: SimpleFileOptions,
        name: &str,
        files: &[(&str, impl AsRef<[u8]>)],
    ) -> PathBuf {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (path, bytes) in files {
            zip.start_file(*path, options).unwrap();
            zip.write_all(bytes.as_ref()).unwrap();
        }
        self.write(name, zip.finish().unwrap().into_inner())
    }

    pub(crate) fn store(&self, name: &str) -> Store {
        Store::open(self.at(name), &OpenOptions::new()).unwrap()
    }

    pub(crate) fn tree(&self, names: &[&str]) -> Tree {
        let tree = Tree::new();
        for name in names {
            _ = tree.mount_source(self.at(name)).unwrap();
        }
        tree
    }

    /// Windows can since version 10, on NTFS. Wine 8 cannot.
    pub(crate) fn can_replace_open_files() -> bool {
        let desk = Self::new();
        let _open = fs::File::open(desk.write("old", "")).unwrap();
        !cfg!(windows) || fs::rename(desk.write("new", ""), desk.at("old")).is_ok()
    }

    /// Wine 8 ignores a rename that changes only the case.
    pub(crate) fn can_respell_files() -> bool {
        let desk = Self::new();
        fs::rename(desk.write("a", ""), desk.at("A")).unwrap();
        !cfg!(windows) || fs::read_dir(desk.at("")).unwrap().all(|a| a.unwrap().file_name() == "A")
    }

    /// A tree of these files in each sort of library.
    pub(crate) fn every_library(&self, files: &[(&str, &[u8])]) -> Vec<Tree> {
        let stored =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        self.folder("folder", files);
        self.pack("a.pak", files);
        self.pack_with(Packer::new().compression(Compression::Zstd), "zstd.pak", files);
        self.pack("a.db", files);
        self.zip("a.zip", files);
        self.zip_with(stored.large_file(true), "stored64.zip", files);
        let sealed = self.pack_with(Packer::new().options(all_keys()), "sealed.pak", files);
        let names = ["folder", "a.pak", "zstd.pak", "a.db", "a.zip", "stored64.zip"];
        let mut trees = Vec::from(names.map(|name| self.tree(&[name])));
        trees.extend([tree_of(memory(files)), tree_of(all_keys().open(sealed).unwrap())]);
        let fetched = Store::from_bytes("fetched.pak", self.bytes("sealed.pak"), &all_keys());
        trees.push(tree_of(fetched.unwrap()));

        #[expect(unsafe_code)]
        // SAFETY: nothing changes this pack.
        let mapping = unsafe { OpenOptions::new().map_packs() };
        trees.push(tree_of(mapping.open(self.at("a.pak")).unwrap()));

        let placed = Tree::new();
        placed.mount_with(self.store("a.pak"), Placement::new().prefix("Far/Away")).unwrap();
        trees.push(
            View::builder(&placed, "view").root("far/away").read("**").build().unwrap().tree(),
        );
        trees
    }
}

pub(crate) fn memory(files: &[(&str, impl AsRef<[u8]>)]) -> Memory {
    let memory = Memory::new("memory");
    for (path, bytes) in files {
        memory.insert(path, bytes.as_ref()).unwrap();
    }
    memory
}

pub(crate) fn tree_of(library: impl Library) -> Tree {
    let tree = Tree::new();
    tree.mount(library);
    tree
}

pub(crate) fn key(number: u8) -> SigningKey {
    format!("sutler-secret-key-1 {number:064x}").parse().unwrap()
}

pub(crate) fn signed() -> OpenOptions {
    OpenOptions::new().sign(key(1)).trust(key(1).public_key())
}

pub(crate) fn all_keys() -> OpenOptions {
    signed().encryption_key(EncryptionKey::new("for the tests").unwrap())
}

pub(crate) fn contents(tree: &Tree) -> Contents {
    let read = |file: File| (file.path().to_string(), file.read().unwrap().to_vec());
    tree.files().map(Result::unwrap).map(read).collect()
}

/// Every file as `path=text`.
pub(crate) fn summary(tree: &Tree) -> String {
    let line = |(path, bytes)| format!("{path}={}", String::from_utf8(bytes).unwrap());
    contents(tree).into_iter().map(line).collect::<Vec<_>>().join(" ")
}

pub(crate) fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub(crate) fn compressible(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = noise(seed, 37).repeat(len / 37 + 1);
    bytes.truncate(len);
    bytes
}

#[track_caller]
pub(crate) fn assert_fails<T>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let Err(error) = outcome else { panic!("it did not fail with {words:?}") };
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{:?}: {error}",
        error.kind()
    );
}
