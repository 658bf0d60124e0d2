//! A studio with a key and a host, and one player.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sutler_update::{
    Channel, Error, ErrorKind, Published, Publisher, Result, SigningKey, Updated, Updater,
};
use sutler_vfs::{Memory, OpenOptions, Packer, Tree};
use tempfile::TempDir;

use crate::server::Server;

pub(crate) type Files = BTreeMap<String, Vec<u8>>;

pub(crate) struct Studio {
    pub(crate) folder: TempDir,
    pub(crate) key: SigningKey,
    pub(crate) server: Server,
}

pub(crate) fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// `count` small files, some text, an empty file and a large one.
pub(crate) fn game(count: u64, large: usize) -> Files {
    let small =
        (0..count).map(|number| (format!("zone-{}/{number}.bin", number % 7), noise(number, 1000)));
    let text = (0..4000).map(|line| format!("line {line} of the story\n")).collect::<String>();
    let others =
        [("story.txt", text.into()), ("empty", Vec::new()), ("world.bin", noise(u64::MAX, large))];
    small.chain(others.map(|(path, bytes)| (path.to_owned(), bytes))).collect()
}

pub(crate) fn with(files: &Files, path: &str, edit: impl FnOnce(&mut Vec<u8>)) -> Files {
    let mut files = files.clone();
    edit(files.entry(path.into()).or_default());
    files
}

pub(crate) fn read_all(tree: &Tree) -> Files {
    tree.files()
        .map(Result::unwrap)
        .map(|file| (file.path().to_string(), file.read().unwrap().to_vec()))
        .collect()
}

/// Every file under a folder on disk.
pub(crate) fn on_disk(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                on_disk(&path)
            } else {
                [(path.clone(), fs::read(path).unwrap())].into()
            }
        })
        .collect()
}

pub(crate) fn size_on_disk(folder: &Path) -> u64 {
    on_disk(folder).values().map(|bytes| bytes.len() as u64).sum()
}

pub(crate) fn flip(file: &Path, offset: impl FnOnce(usize) -> usize) {
    let mut bytes = fs::read(file).unwrap();
    let offset = offset(bytes.len());
    bytes[offset] ^= 1;
    fs::write(file, bytes).unwrap();
}

pub(crate) fn largest(folder: &Path) -> PathBuf {
    on_disk(folder).into_iter().max_by_key(|(_, bytes)| bytes.len()).unwrap().0
}

pub(crate) fn run(updater: &Updater) -> Result<Updated> {
    updater.check().wait()?.start().wait()
}

#[track_caller]
pub(crate) fn assert_fails<T>(outcome: Result<T>, kind: ErrorKind, words: &str) -> Error {
    let error = outcome.err().expect("it fails");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    error
}

impl Studio {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            server: Server::start(folder.path().join("site")),
            key: SigningKey::generate().unwrap(),
            folder,
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn pack_with(&self, name: &str, files: &Files, packer: Packer<'_>) -> PathBuf {
        let (memory, tree) = (Memory::new("files"), Tree::new());
        for (path, bytes) in files {
            memory.insert(path.as_str(), bytes.clone()).unwrap();
        }
        tree.mount(memory);
        assert!(packer.write(&tree, self.path(name)).unwrap().problems.is_empty());
        self.path(name)
    }

    pub(crate) fn pack(&self, name: &str, files: &Files) -> PathBuf {
        self.pack_with(name, files, Packer::new())
    }

    pub(crate) fn host(&self) -> sutler_update::Host {
        sutler_update::Host::new(self.path("site").to_str().unwrap()).unwrap()
    }

    pub(crate) fn publisher(&self) -> Publisher<'static> {
        Publisher::new(self.path("site").to_str().unwrap()).unwrap()
    }

    pub(crate) fn publish_with(&self, publisher: Publisher<'_>, files: &Files) -> Published {
        publisher.publish(&[self.pack("game.pak", files)], &self.key).unwrap()
    }

    pub(crate) fn publish(&self, files: &Files) -> Published {
        self.publish_with(self.publisher(), files)
    }

    /// It gives up sooner than a player's.
    pub(crate) fn channel(&self) -> Channel {
        Channel::unchecked(&self.server.url)
            .unwrap()
            .trust(self.key.public_key())
            .timeout(Duration::from_secs(4))
            .retries(1)
    }

    pub(crate) fn updater(&self) -> Updater {
        Updater::new(self.path("install"), self.channel())
    }

    /// Says how many bytes the server sent for it.
    #[track_caller]
    pub(crate) fn update_to(&self, files: &Files) -> (Updated, u64) {
        self.server.take_counts();
        let outcome = run(&self.updater()).unwrap();
        self.assert_installed(files);
        (outcome, self.server.take_counts().1)
    }

    pub(crate) fn open(&self, name: &str) -> Tree {
        let tree = Tree::new();
        tree.mount(OpenOptions::new().trust(self.key.public_key()).open(self.path(name)).unwrap());
        tree
    }

    #[track_caller]
    pub(crate) fn assert_installed(&self, files: &Files) {
        let tree = self.open("install");
        let problems = tree.mounts()[0].verify().problems;
        assert!(problems.is_empty(), "{problems:?}");
        assert!(read_all(&tree) == *files, "the install is not the release");
    }
}
