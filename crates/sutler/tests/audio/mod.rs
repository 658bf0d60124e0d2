//! The files that `make.sh` synthesised, and ways to load and alter them.

use std::ops::Range;

use sutler::vfs::Memory;
use sutler::{Assets, Error, Kind, Music, Sound};

/// A file, and what another decoder made of it.
pub(crate) struct Fixture {
    pub(crate) name: &'static str,
    /// Rate, channels and frames, then every 211th sample.
    pub(crate) expected: Vec<i64>,
}

pub(crate) fn fixtures() -> impl Iterator<Item = Fixture> {
    include_str!("expected.txt").lines().map(|line| {
        let mut words = line.split(' ');
        let name = words.next().unwrap();
        Fixture { name, expected: words.map(|word| word.parse().unwrap()).collect() }
    })
}

pub(crate) fn read(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/audio/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Loads bytes under a name that says nothing true about their format.
pub(crate) fn load<K: Kind + Clone>(bytes: &[u8]) -> Result<K, Error> {
    let library = Memory::new("test");
    library.insert("clip.wav", bytes.to_vec()).unwrap();
    let assets = Assets::builder().threads(0).mount(library).build()?;
    Ok(K::clone(&assets.load::<K>("clip.wav")?.read()))
}

/// Loads both kinds, and checks that the music plays and seeks to the sound's samples.
pub(crate) fn load_both(bytes: &[u8]) -> Sound {
    let (sound, music) = (load::<Sound>(bytes).unwrap(), load::<Music>(bytes).unwrap());
    assert_eq!((music.sample_rate(), music.channels()), (sound.sample_rate(), sound.channels()));
    assert_eq!((music.frames(), music.loop_points()), (sound.frames(), sound.loop_points()));
    let mut stream = music.stream().unwrap();
    let mut samples = vec![0; sound.samples().len()];
    for start in [0, sound.frames() * 2 / 3, sound.frames() / 5] {
        stream.seek(start).unwrap();
        assert_eq!(stream.read(&mut samples).unwrap() as u64, sound.frames() - start);
        let expected = &sound.samples()[start as usize * usize::from(sound.channels())..];
        assert!(samples.starts_with(expected), "from frame {start}");
    }
    sound
}

/// Where each page of an Ogg file lies.
pub(crate) fn ogg_pages(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut pages, mut start) = (Vec::new(), 0);
    while start < bytes.len() {
        let lacing = &bytes[start + 27..][..bytes[start + 26].into()];
        let end = start + 27 + lacing.iter().map(|&len| 1 + usize::from(len)).sum::<usize>();
        pages.push(start..end);
        start = end;
    }
    pages
}

/// Changes each page of an Ogg file, given its index, and mends its checksum.
pub(crate) fn edit_ogg(bytes: &[u8], mut edit: impl FnMut(usize, &mut [u8])) -> Vec<u8> {
    let mut edited = bytes.to_vec();
    for (index, page) in ogg_pages(bytes).into_iter().enumerate() {
        let page = &mut edited[page];
        edit(index, page);
        page[22..26].fill(0);
        let shift = |crc: u32, _| (crc << 1) ^ ((crc >> 31) * 0x04c1_1db7);
        let crc =
            page.iter().fold(0, |crc, &byte| (0..8).fold(crc ^ (u32::from(byte) << 24), shift));
        page[22..26].copy_from_slice(&crc.to_le_bytes());
    }
    edited
}

/// Adds to the granule position of a page that holds audio.
pub(crate) fn shift_granule(page: &mut [u8], by: i64) {
    let granule = i64::from_le_bytes(page[6..14].try_into().unwrap());
    if granule > 0 {
        page[6..14].copy_from_slice(&(granule + by).to_le_bytes());
    }
}
