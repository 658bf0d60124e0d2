//! What changes the files under a running game. Each mounts its area, and then changes it in steps.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fastrand::Rng;
use sutler::vfs::{
    Layer, Library, Memory, OpenOptions, Packer, Placement, Store, Transaction, Tree,
};
use sutler_update::{Channel, Host, Publisher, Remote, SigningKey, Updater, roll_back};

use crate::content::{FILES_IN_AN_AREA, Stamp, Truth, path};

type Writer<'a> = Box<dyn FnMut(&mut Rng) + Send + 'a>;

pub(crate) fn all<'a>(
    home: &'a Path,
    tree: &'a Tree,
    truth: &'a Truth,
) -> [(&'static str, Writer<'a>); 6] {
    [
        ("saves", saves(home, tree, truth)),
        ("patches", patches(home, tree, truth)),
        ("pack edits", edits("pack", home.join("edited.pak"), tree, truth)),
        ("database edits", edits("database", home.join("edited.db"), tree, truth)),
        ("updates", updates(home, tree, truth)),
        ("streams", streams(home, tree, truth)),
    ]
}

fn saves<'a>(home: &Path, tree: &Tree, truth: &'a Truth) -> Writer<'a> {
    let (root, draft) = (home.join("assets"), home.join("draft"));
    for stamp in [whole("saved"), whole("rough")].concat() {
        fs::create_dir_all(root.join(&stamp.path).parent().unwrap()).unwrap();
        fs::write(root.join(&stamp.path), stamp.bytes()).unwrap();
        truth.set(&[stamp]);
    }
    tree.mount_source(&root).unwrap();
    Box::new(move |rng| {
        for stamp in some("saved", rng) {
            fs::write(&draft, stamp.bytes()).unwrap();
            fs::rename(&draft, root.join(&stamp.path)).unwrap();
            truth.set(&[stamp]);
        }
        for stamp in some("rough", rng) {
            let file = root.join(&stamp.path);
            match rng.u8(..8) {
                0 | 1 => fs::remove_file(&file).unwrap(),
                2 => {
                    fs::rename(file.parent().unwrap(), &draft).unwrap();
                    fs::rename(&draft, file.parent().unwrap()).unwrap();
                }
                _ => {}
            }
            fs::write(file, stamp.bytes()).unwrap();
            truth.set(&[stamp]);
        }
    })
}

fn patches<'a>(home: &'a Path, tree: &'a Tree, truth: &'a Truth) -> Writer<'a> {
    let base = whole("patched");
    tree.mount_source(pack(&base, home.join("base.pak"))).unwrap();
    truth.set(&base);
    Box::new(move |rng| {
        truth.set(&base);
        if rng.bool() {
            tree.unmount("patch");
        } else {
            // It may replace the very file that is mounted.
            let (patch, name) =
                (some("patched", rng), rng.choice(["patch.pak", "patch.db"]).unwrap());
            let library = OpenOptions::new().open(pack(&patch, home.join(name))).unwrap();
            tree.mount_with(library, Placement::new().label("patch").layer(Layer::AddOn)).unwrap();
            truth.set(&patch);
        }
    })
}

fn edits<'a>(area: &'static str, file: PathBuf, tree: &Tree, truth: &'a Truth) -> Writer<'a> {
    let (first, open) = (whole(area), |file| Store::open(file, &OpenOptions::new()).unwrap());
    // The second is as another program's, whose edits the tree has to notice.
    let stores = [open(pack(&first, file.clone())), open(file)];
    tree.mount(stores[0].clone());
    truth.set(&first);
    Box::new(move |rng| {
        let (store, stamps) = (&stores[rng.usize(..2)], some(area, rng));
        let mut transaction = Transaction::new();
        for stamp in &stamps {
            transaction.put(&stamp.path, stamp.bytes());
        }
        store.commit(&transaction).unwrap();
        truth.set(&stamps);
        if rng.u8(..10) == 0 {
            store.compact().unwrap();
        }
    })
}

fn updates<'a>(home: &Path, tree: &'a Tree, truth: &'a Truth) -> Writer<'a> {
    let (mut studio, folder) = (Studio::new("install", home), home.join("install"));
    let (updater, key) = (Updater::new(&folder, studio.channel()), studio.key.public_key());
    let mut installed = studio.files.clone();
    let mount = move |folder: &Path, files: &[Stamp]| {
        let install = OpenOptions::new().trust(key).open(folder).unwrap();
        tree.mount_with(install, Placement::new().label("install")).unwrap();
        truth.set(files);
    };
    updater.check().wait().unwrap().start().wait().unwrap();
    mount(&folder, &installed);
    Box::new(move |rng| {
        studio.change(rng);
        let start = || updater.check().wait().unwrap().start();
        if rng.u8(..4) == 0 {
            let cancelled = start();
            std::thread::sleep(Duration::from_millis(rng.u64(..10)));
            cancelled.cancel();
            _ = cancelled.wait();
        }
        start().wait().unwrap();
        mount(&folder, &studio.files);
        if rng.u8(..3) == 0 {
            roll_back(&folder).unwrap();
            mount(&folder, &installed);
        } else {
            installed = studio.files.clone();
        }
    })
}

fn streams<'a>(home: &Path, tree: &'a Tree, truth: &'a Truth) -> Writer<'a> {
    let (mut studio, cache) = (Studio::new("remote", home), home.join("cache"));
    let mount = move |studio: &Studio| {
        let remote = Remote::open(studio.channel(), &cache, 8 << 20).wait().unwrap();
        tree.mount_with(remote, Placement::new().label("remote")).unwrap();
        truth.set(&studio.files);
    };
    mount(&studio);
    Box::new(move |rng| {
        studio.change(rng);
        mount(&studio);
    })
}

/// Publishes an area to a folder.
struct Studio {
    area: &'static str,
    files: Vec<Stamp>,
    host: PathBuf,
    key: SigningKey,
}

impl Studio {
    fn new(area: &'static str, home: &Path) -> Self {
        let (host, key) = (home.join(format!("{area}-host")), SigningKey::generate().unwrap());
        let studio = Self { area, files: whole(area), host, key };
        studio.publish();
        studio
    }

    fn channel(&self) -> Channel {
        Channel::new(self.host.to_str().unwrap(), self.key.public_key()).unwrap()
    }

    fn change(&mut self, rng: &mut Rng) {
        for stamp in some(self.area, rng) {
            let old = self.files.iter().position(|old| old.path == stamp.path).unwrap();
            self.files[old] = stamp;
        }
        self.publish();
    }

    fn publish(&self) {
        let publisher = Publisher::new(self.host.to_str().unwrap()).unwrap().deltas(2);
        publisher
            .publish(&[pack(&self.files, self.host.with_extension("pak"))], &self.key)
            .unwrap();
        Host::new(self.host.to_str().unwrap())
            .unwrap()
            .collect(3, Duration::from_secs(10))
            .unwrap();
    }
}

fn whole(area: &str) -> Vec<Stamp> {
    (0..FILES_IN_AN_AREA).map(|number| Stamp::new(path(area, number))).collect()
}

/// New versions of a few files, and now and then of a crowd.
fn some(area: &str, rng: &mut Rng) -> Vec<Stamp> {
    let count = if rng.u8(..16) == 0 { 12 } else { rng.usize(1..4) };
    rng.choose_multiple(whole(area), count)
}

fn pack(stamps: &[Stamp], file: PathBuf) -> PathBuf {
    let (files, tree) = (Memory::new("files"), Tree::new());
    for stamp in stamps {
        files.insert(&stamp.path, stamp.bytes()).unwrap();
    }
    tree.mount(files);
    assert!(Packer::new().write(&tree, &file).unwrap().problems.is_empty());
    file
}
