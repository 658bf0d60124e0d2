//! An install is written through the public API alone, as an updater of one's own would.

use std::io::Read;
use std::path::{Path, PathBuf};

use sutler_vfs::install::{
    BLOCK_SIZE, CommitError, InstallLock, Installer, NewRelease, Pack, Stamps, Wanted,
};
use sutler_vfs::packing::{Part, PrecompressedEntry};
use sutler_vfs::{
    Compression, ErrorKind, Library, OpenOptions, SigningKey, Store, Transaction, Tree,
};

struct Studio {
    root: tempfile::TempDir,
    key: SigningKey,
}

impl Studio {
    fn new() -> Self {
        Self { root: tempfile::tempdir().unwrap(), key: SigningKey::generate().unwrap() }
    }

    fn game(&self) -> PathBuf {
        self.root.path().join("game")
    }

    /// It has a file of three blocks that is the same in every pack.
    fn pack(&self, text: &str) -> Pack {
        let options = OpenOptions::new().sign(self.key.clone());
        let store = Store::create(self.root.path().join(text), &options).unwrap();
        store
            .commit(Transaction::new().put("a/text", text).put("large", vec![7; 600_000]))
            .unwrap();
        Pack::of(&store).unwrap()
    }

    /// It has twenty cooked files with parts. Their heads differ with `edition`.
    fn pack_with_parts(&self, edition: u8) -> Pack {
        let (mut files, at) = (Transaction::new(), |name: String| self.root.path().join(name));
        for number in 0..20 {
            let levels = levels(number, edition);
            let len = levels.len() as u64;
            let parts = [Part::new(0..len / 2, false), Part::new(len - HEAD_LEN as u64..len, true)];
            let entry = PrecompressedEntry::new("".into()).variant("k", levels).parts(parts);
            std::fs::write(at(number.to_string()), entry.encode(Compression::Lz4).unwrap())
                .unwrap();
            files.put_precompressed(number.to_string(), at(number.to_string()));
        }
        let options = OpenOptions::new().sign(self.key.clone());
        let store = Store::create(at(format!("{edition}.pak")), &options).unwrap();
        store.commit(&files).unwrap();
        Pack::of(&store).unwrap()
    }

    fn assert_has_parts(&self, edition: u8) {
        let tree = Tree::new();
        let install = OpenOptions::new().trust(self.key.public_key()).open(self.game()).unwrap();
        assert!(tree.mount(install).verify().problems.is_empty());
        for number in 0..20 {
            let file = tree.file(number.to_string()).unwrap().variant("k").unwrap().unwrap();
            let read = |part| file.slice(part).unwrap().read().unwrap().to_vec();
            let parts: Vec<_> = file.parts().into_iter().map(read).collect();
            assert!(parts.len() == 3 && parts.concat() == levels(number, edition));
        }
    }

    fn segments(&self) -> Vec<Vec<u8>> {
        let files = std::fs::read_dir(self.game().join("sutler-install")).unwrap();
        let paths = files.map(|file| file.unwrap().path());
        let segments = paths.filter(|path| path.extension().is_some_and(|end| end == "segment"));
        segments.map(|path| std::fs::read(path).unwrap()).collect()
    }

    fn installed_text(&self) -> String {
        let tree = Tree::new();
        let mount =
            tree.mount(OpenOptions::new().trust(self.key.public_key()).open(self.game()).unwrap());
        assert!(mount.verify().problems.is_empty());
        String::from_utf8(tree.file("a/text").unwrap().read().unwrap().to_vec()).unwrap()
    }
}

const HEAD_LEN: usize = 900;

/// Bytes that do not compress. Those of the first file take two blocks.
fn levels(number: u64, edition: u8) -> Vec<u8> {
    let mut bytes = vec![0; if number == 0 { 300_000 } else { 30_000 }];
    fastrand::Rng::with_seed(number).fill(&mut bytes);
    *bytes.last_mut().unwrap() = edition;
    bytes
}

fn open(folder: &Path) -> (Installer, InstallLock) {
    let mut installer = Installer::open(folder).unwrap();
    let lock = installer.lock(|_| unreachable!("there is no other writer")).unwrap();
    assert!(!installer.is_stale(&lock));
    assert_eq!(installer.verify(None, Stamps::new(), &|| Ok(())).unwrap(), 0);
    (installer, lock)
}

/// Writes the missing blocks, each put through `edit`, and says how many there were.
fn stage(
    installer: &Installer,
    lock: &InstallLock,
    pack: &Pack,
    edit: fn(&mut [u8]),
) -> (NewRelease, usize) {
    let (all, installed) = (pack.entries().unwrap(), installer.contents());
    let new: Vec<_> =
        all.iter().filter(|(entry, _)| !installed.contains_key(&entry.hash)).collect();
    let wanted = new.iter().map(|(entry, _)| Wanted::new(entry, 0, pack.compression()));
    let staging = installer.stage(wanted.collect(), &|| Ok(())).unwrap();
    let (mut writer, mut count) = (staging.block_writer(lock), 0);
    for (index, (_, content)) in new.iter().enumerate() {
        let mut bytes = Vec::new();
        content.open().unwrap().read_to_end(&mut bytes).unwrap();
        edit(&mut bytes);
        let blocks: Vec<_> = bytes.chunks(BLOCK_SIZE as usize).collect();
        for block in staging.missing_blocks(index) {
            assert_eq!(writer.write(index, block, b"").unwrap_err().kind(), ErrorKind::Invalid);
            writer.write(index, block, blocks[block as usize]).unwrap();
            count += 1;
        }
    }
    writer.finish().unwrap();
    let packs =
        vec![("main".into(), pack.root(), all.into_iter().map(|(entry, _)| entry).collect())];
    (
        NewRelease {
            staging,
            notes: format!("{:?}", pack.digest()),
            endorsements: Vec::new(),
            packs,
        },
        count,
    )
}

fn commit(
    installer: &mut Installer,
    lock: &InstallLock,
    release: NewRelease,
) -> Result<(), CommitError> {
    installer.commit(lock, Some(release), &[], |_| "mine".into(), &|| Ok(()))
}

fn install(folder: &Path, pack: &Pack) -> usize {
    let (mut installer, lock) = open(folder);
    let (release, blocks) = stage(&installer, &lock, pack, |_| {});
    commit(&mut installer, &lock, release).unwrap();
    // It must not take back what has been committed.
    lock.discard_new_files();
    blocks
}

#[test]
fn a_pack_is_installed_updated_and_rolled_back() {
    let studio = Studio::new();
    assert!(Installer::status(&studio.game()).unwrap().is_none());
    assert_eq!(install(&studio.game(), &studio.pack("one")), 4);
    assert_eq!(install(&studio.game(), &studio.pack("two")), 1);
    assert_eq!(studio.installed_text(), "two");
    assert_eq!(Installer::open(&studio.game()).unwrap().notes(), Some("mine"));
    assert!(!Installer::roll_back(&studio.game(), |_| Ok(Stamps::new())).unwrap().can_roll_back);
    assert_eq!(studio.installed_text(), "one");
}

#[test]
fn the_blocks_of_an_attempt_that_never_committed_are_found_again() {
    let studio = Studio::new();
    let (pack, (installer, lock)) = (studio.pack("one"), open(&studio.game()));
    drop(stage(&installer, &lock, &pack, |_| {}));
    drop(lock);
    assert_eq!(install(&studio.game(), &pack), 0);
    assert_eq!(studio.installed_text(), "one");
}

#[test]
fn wrong_bytes_a_missing_content_or_a_missing_entry_leave_the_old_release() {
    let studio = Studio::new();
    install(&studio.game(), &studio.pack("one"));
    let pack = studio.pack("two");
    let fail = |edit_bytes, edit_release: fn(&mut NewRelease, &Installer)| {
        let (mut installer, lock) = open(&studio.game());
        let (mut release, _) = stage(&installer, &lock, &pack, edit_bytes);
        edit_release(&mut release, &installer);
        let failure = commit(&mut installer, &lock, release).unwrap_err();
        lock.discard_new_files();
        assert_eq!(studio.installed_text(), "one");
        failure
    };
    assert_eq!(
        fail(|bytes| bytes.fill(0), |_, _| {}).content,
        Some(*blake3::hash(b"two").as_bytes())
    );
    let unstaged = fail(
        |_| {},
        |release, installer| release.staging = installer.stage(Vec::new(), &|| Ok(())).unwrap(),
    );
    assert_eq!(unstaged.error.file(), Some("a/text"));
    assert_eq!(
        fail(|_| {}, |release, _| _ = release.packs[0].2.pop()).error.kind(),
        ErrorKind::Damaged
    );
}

#[test]
fn an_install_keeps_heads_together_and_an_update_writes_only_the_blocks_that_differ() {
    let studio = Studio::new();
    let (pack, (installer, lock)) = (studio.pack_with_parts(1), open(&studio.game()));
    assert_eq!(stage(&installer, &lock, &pack, |_| {}).1, 21);
    drop(lock);
    assert_eq!(install(&studio.game(), &pack), 0, "the small blocks are found again");
    studio.assert_has_parts(1);
    let segments = studio.segments();
    let has_every_head = |segment: &Vec<u8>| {
        (0..20).map(|number| levels(number, 1)).all(|levels| {
            segment.windows(16).any(|bytes| *bytes == levels[levels.len() - HEAD_LEN..][..16])
        })
    };
    assert!(segments.iter().filter(|it| it.len() < 40_000).any(has_every_head));

    install(&studio.game(), &studio.pack_with_parts(2));
    studio.assert_has_parts(2);
    let added = studio.segments().concat().len() - segments.concat().len();
    assert!(added < 60_000, "{added}");
    Installer::roll_back(&studio.game(), |_| Ok(Stamps::new())).unwrap();
    studio.assert_has_parts(1);
}

#[test]
fn many_updates_leave_few_files_write_little_and_can_be_rolled_back() {
    let studio = Studio::new();
    let options = OpenOptions::new().sign(studio.key.clone());
    let store = Store::create(studio.root.path().join("game.pak"), &options).unwrap();
    let (mut random, mut large) = (fastrand::Rng::with_seed(1), vec![0; 2 * BLOCK_SIZE as usize]);
    let (mut written, mut most_segments) = (0, 0);
    for number in 0..48 {
        let (mut files, mut small) = (Transaction::new(), vec![0; 5000]);
        random.fill(&mut small);
        files.put("a/text", number.to_string()).put(format!("new/{number}"), small);
        // Its other block stays in an old segment, although it is staged again.
        if number % 8 == 0 {
            large[number / 8 % 2 * BLOCK_SIZE as usize] += 1;
            files.put("large", large.clone());
        }
        store.commit(&files).unwrap();
        let (mut installer, lock) = open(&studio.game());
        let (release, _) = stage(&installer, &lock, &Pack::of(&store).unwrap(), |_| {});
        commit(&mut installer, &lock, release).unwrap();
        written += installer.written_bytes();
        most_segments = most_segments.max(studio.segments().len());
    }
    assert!(most_segments <= 24 && written < 48 * 5000 * 4, "{most_segments}, {written}");
    assert_eq!(studio.installed_text(), "47");
    Installer::roll_back(&studio.game(), |_| Ok(Stamps::new())).unwrap();
    assert_eq!(studio.installed_text(), "46");
}
