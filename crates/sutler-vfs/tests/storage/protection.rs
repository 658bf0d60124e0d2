//! Signatures and encryption.

use sutler_vfs::*;
use twox_hash::XxHash3_64;

use crate::desk::*;

const FILES: [(&str, &str); 2] =
    [("rules/price.txt", "price=100"), ("plans/ending.txt", "the butler")];

fn trusting(number: u8) -> OpenOptions {
    OpenOptions::new().trust(key(number).public_key())
}

#[test]
fn trust_refuses_all_that_the_key_did_not_sign() {
    let desk = Desk::new();
    for name in STORES {
        let file = desk.pack_with(Packer::new().options(signed()), name, &FILES);
        assert!(trusting(2).trust(key(1).public_key()).open(&file).is_ok());
        assert_eq!(desk.store(name).signer(), Some(key(1).public_key()));
        assert_fails(trusting(2).open(&file), ErrorKind::Untrusted, "not trusted");
    }
    for unsigned in [
        desk.pack("b.pak", &FILES),
        desk.pack("b.db", &FILES),
        desk.zip("b.zip", &FILES),
        desk.folder("b", &FILES),
    ] {
        assert_fails(trusting(1).open(unsigned), ErrorKind::Untrusted, "not signed");
    }
}

#[test]
fn editing_needs_the_key_and_compacting_does_not() {
    for name in STORES {
        let desk = Desk::new();
        let file = desk.pack_with(Packer::new().options(signed()), name, &FILES);
        let edit = |options: OpenOptions| {
            options.open(&file)?.commit(Transaction::new().remove(FILES[1].0))
        };
        assert_fails(edit(OpenOptions::new()), ErrorKind::Untrusted, "needs the key");
        assert_fails(edit(OpenOptions::new().sign(key(2))), ErrorKind::Untrusted, "another key");
        edit(OpenOptions::new().sign(key(1))).unwrap();
        desk.store(name).compact().unwrap();
        assert_eq!(
            summary(&tree_of(trusting(1).open(&file).unwrap())),
            "rules/price.txt=price=100"
        );
    }
}

/// Changes bytes in a pack as a forger would, who makes every checksum above them right again.
/// It knows only what the format's description says.
fn forge(pack: &mut [u8], from: &[u8], to: &[u8]) {
    fn number<const N: usize>(bytes: &[u8], at: usize) -> usize {
        bytes[at..at + N].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }
    /// Levels 0 to 3 are nodes, 4 is the root record, and -1 is content.
    fn mend(pack: &mut [u8], location: usize, level: i32) {
        let (start, len) = (number::<8>(pack, location), number::<4>(pack, location + 8));
        match level {
            4 => mend(pack, start, 3),
            0.. => {
                for at in 0..number::<4>(pack, start) {
                    mend(pack, start + 4 + 22 * at, level - 1);
                }
            }
            _ => {}
        }
        if level >= 0 {
            pack.copy_within(start..start + len, start + len);
        }
        let checksum = XxHash3_64::oneshot(&pack[start..start + len]);
        pack[location + 12..location + 20].copy_from_slice(&checksum.to_le_bytes());
    }
    let at = pack.windows(from.len()).position(|window| window == from).unwrap();
    pack[at..at + to.len()].copy_from_slice(to);
    mend(pack, 40, 4);
    let checksum = XxHash3_64::oneshot(&pack[..504]);
    pack[504..512].copy_from_slice(&checksum.to_le_bytes());
    pack.copy_within(..512, 512);
}

#[test]
fn a_forgery_that_passes_every_checksum_fails_under_a_trusted_key() {
    let desk = Desk::new();
    let packer = Packer::new().options(signed()).author("Ada").protect("rules");
    let genuine = std::fs::read(desk.pack_with(packer, "a.pak", &FILES)).unwrap();
    let hash = blake3::hash(b"price=100");
    for changes in [
        vec![(&b"price=100"[..], &b"price=001"[..])],
        vec![
            (b"price=100", b"price=001"),
            (hash.as_bytes(), blake3::hash(b"price=001").as_bytes()),
        ],
        vec![(b"price.txt", b"PRICE.txt")],
        vec![(b"Ada", b"Eve")],
        vec![(b"protect", b"neglect")],
    ] {
        let mut pack = genuine.clone();
        for (from, to) in &changes {
            forge(&mut pack, from, to);
        }
        let file = desk.write("a.pak", pack);
        let read_all = |options: OpenOptions| {
            let tree = tree_of(options.open(&file)?);
            FILES.iter().try_for_each(|(path, _)| tree.file(path)?.read().map(drop))
        };
        read_all(OpenOptions::new()).unwrap();
        assert_fails(read_all(trusting(1)), ErrorKind::Untrusted, "tampered");
        assert!(!desk.store("a.pak").verify().problems.is_empty());
        // Signing again must not make it genuine.
        let repacked =
            Packer::new().options(signed()).write(&desk.tree(&["a.pak"]), desk.at("b.pak"));
        assert_fails(repacked, ErrorKind::Untrusted, "tampered");
        _ = signed().open(&file).and_then(|pack| pack.commit(Transaction::new().put("new", "")));
        assert_fails(read_all(trusting(1)), ErrorKind::Untrusted, "tampered");
    }
}

#[test]
fn a_signature_is_checked_only_for_what_is_read() {
    let desk = Desk::new();
    let mut pack =
        std::fs::read(desk.pack_with(Packer::new().options(signed()), "a.pak", &FILES)).unwrap();
    forge(&mut pack, b"price=100", b"price=001");
    let tree = tree_of(trusting(1).open(desk.write("a.pak", pack)).unwrap());
    assert_eq!(&*tree.file(FILES[1].0).unwrap().read().unwrap(), b"the butler");
    assert_fails(
        tree.file(FILES[0].0).unwrap().open(),
        ErrorKind::Untrusted,
        "\"rules/price.txt\"",
    );
}

#[test]
fn a_pack_cannot_name_a_file_outside_the_root() {
    let desk = Desk::new();
    let mut pack = std::fs::read(desk.pack("a.pak", &[("xx/evil", "boo")])).unwrap();
    forge(&mut pack, b"xx/evil", b"../evil");
    desk.write("a.pak", pack);
    let report = Extractor::new().write(desk.tree(&["a.pak"]).files(), desk.at("out")).unwrap();
    assert_eq!((report.files, report.problems.len(), desk.at("evil").exists()), (0, 1, false));
}

#[test]
fn encryption_hides_names_fields_and_content_through_edits() {
    let desk = Desk::new();
    let file =
        desk.pack_with(Packer::new().options(all_keys()).author("Lovelace"), "a.pak", &FILES);
    let store = Store::open(&file, &all_keys()).unwrap();
    store
        .commit(Transaction::new().put("sequel", "the gardener").configure("title", "Whodunit"))
        .unwrap();
    let pack = desk.bytes("a.pak");
    let hash = blake3::hash(b"the butler");
    for secret in [
        &b"ending"[..],
        b"butler",
        b"Lovelace",
        b"sequel",
        b"gardener",
        b"Whodunit",
        hash.as_bytes(),
    ] {
        assert!(!pack.windows(secret.len()).any(|window| window == secret));
    }
    let with = |secret| OpenOptions::new().encryption_key(EncryptionKey::new(secret).unwrap());
    assert_fails(OpenOptions::new().open(&file), ErrorKind::Encrypted, "no key to decrypt");
    assert_fails(with("another").open(&file), ErrorKind::Encrypted, "another key");
    assert_eq!(contents(&tree_of(with("\u{feff}for the tests\r\n").open(&file).unwrap())).len(), 3);
    assert_fails(
        Store::create(desk.at("a.db"), &with("x")),
        ErrorKind::Unsupported,
        "cannot be encrypted",
    );
}

#[test]
fn key_files_survive_editors_and_are_never_mixed_up_or_overwritten() {
    let desk = Desk::new();
    let new = SigningKey::generate().unwrap();
    new.write(desk.at("a.key"), desk.at("a.pub")).unwrap();
    let text = String::from_utf8(desk.bytes("a.pub")).unwrap();
    let edited = desk.write("b.pub", format!("\u{feff} {} \r\n\r\n", text.trim().to_uppercase()));
    assert_eq!(
        PublicKey::read(edited).unwrap(),
        SigningKey::read(desk.at("a.key")).unwrap().public_key()
    );
    assert_fails(PublicKey::read(desk.at("a.key")), ErrorKind::Invalid, "must stay secret");
    assert_fails(SigningKey::read(desk.at("a.pub")), ErrorKind::Invalid, "is a public key");
    assert_fails(text[..40].parse::<PublicKey>(), ErrorKind::Invalid, "64 hexadecimal");
    assert_fails(
        new.write(desk.at("b.key"), desk.at("b.pub")),
        ErrorKind::Refused,
        "never overwritten",
    );
    assert!(!desk.at("b.key").exists());
    assert_fails(EncryptionKey::new(" \n"), ErrorKind::Invalid, "empty");
}
