//! An install's pointers, generations and journals, with their checksums worked out again: opened,
//! rolled back, updated and repaired.

use sutler::vfs::OpenOptions;
use xxhash_rust::xxh3::xxh3_64;

use super::bundle::{self, Files};
use super::libraries;
use super::studio::{RELEASES, Stage};

/// The `pack` target covers what is in those.
fn is_segment((name, _): &(String, Vec<u8>)) -> bool {
    name.ends_with(".segment")
}

pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let bookkeeping = RELEASES.installs[1].iter().filter(|file| !is_segment(file));
    vec![bundle::join(&bookkeeping.cloned().collect::<Files>())]
}

pub(super) fn run(input: &[u8]) -> bool {
    let mut files = bundle::split(input);
    for (_, file) in files.iter_mut().filter(|(_, file)| file.starts_with(b"\x89SUTINS\n")) {
        let (body, sum) = file.split_last_chunk_mut().unwrap();
        *sum = xxh3_64(body).to_le_bytes();
    }
    files.extend(RELEASES.installs[1].iter().filter(|file| is_segment(file)).cloned());
    let stage = Stage::new(&files);
    stage.publish(&RELEASES.manifest);
    let folder = stage.path("install");
    let is_read = OpenOptions::new().threads(1).open(&folder).is_ok_and(libraries::exercise);
    _ = (sutler_update::installed(&folder), sutler_update::roll_back(&folder));
    is_read & (stage.update(false) | stage.update(true))
}
