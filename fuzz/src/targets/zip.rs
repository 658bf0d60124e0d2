//! Zip archives.

use std::fs;

use sutler::vfs::OpenOptions;

use super::{libraries, project};

pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let names: [&[u8]; 5] = [b"a/", b"a/b.txt", b"A\\caf\x82.txt", "\u{e9}.txt".as_bytes(), b"c"];
    vec![project::read("crates/sutler-vfs/tests/storage/deflate64.zip"), archive(&names)]
}

/// Every other file is deflated, as one block that is stored.
fn archive(names: &[&[u8]]) -> Vec<u8> {
    let (mut files, mut directory) = (Vec::new(), Vec::new());
    for (name, method) in names.iter().zip([0, 8].into_iter().cycle()) {
        let stored: &[u8] = if method == 0 { b"tea" } else { b"\x01\x03\0\xfc\xfftea" };
        let sizes = [crc32fast::hash(b"tea"), stored.len() as u32, 3, name.len() as u32];
        let sizes = sizes.map(u32::to_le_bytes);
        let fields = [&[20, 0, 0, 0, method, 0, 0, 0, 33, 0], sizes.as_flattened()].concat();
        let offset = (files.len() as u32).to_le_bytes();
        directory.extend([&b"PK\x01\x02\x14\0"[..], &fields, &[0; 10], &offset, name].concat());
        files.extend([&b"PK\x03\x04"[..], &fields, name, stored].concat());
    }
    let end = [0, names.len() * 0x10001, directory.len(), files.len()];
    let end = end.map(|number| (number as u32).to_le_bytes());
    [&files[..], &directory, b"PK\x05\x06", end.as_flattened(), &[0; 2]].concat()
}

pub(super) fn run(input: &[u8]) -> bool {
    let file = tempfile::Builder::new().suffix(".zip").tempfile().unwrap();
    fs::write(&file, input).unwrap();
    OpenOptions::new().threads(1).open(file.path()).is_ok_and(libraries::exercise)
}
