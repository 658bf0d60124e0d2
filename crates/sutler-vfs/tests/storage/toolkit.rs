//! The small tools that the other crates share: the byte reader, the parallel map and atomic files.

use std::fs;
use std::io::Write;
use std::sync::Mutex;

use sutler_vfs::disk::AtomicFile;
use sutler_vfs::{ByteReader, Error, Malformed, parallel};

use crate::desk::Desk;

#[test]
fn no_offset_length_or_count_reads_past_the_end() {
    let reader = ByteReader::new(&[2, 0, 0, 0, 0xc3, 0x28]);
    assert_eq!(reader.at(4).u16(), Ok(0x28c3));
    assert_eq!(reader.at(5).u16(), Err(Malformed));
    assert_eq!(reader.at(usize::MAX).u8(), Err(Malformed));
    assert_eq!(reader.at(0).take(usize::MAX), Err(Malformed));
    assert_eq!(reader.at(0).text(), Err(Malformed));
    assert_eq!(reader.at(0).list(2, ByteReader::u8), Ok(vec![0xc3, 0x28]));
    assert_eq!(reader.at(0).list(1, ByteReader::u8), Err(Malformed));
    assert_eq!(reader.at(0).list(2, ByteReader::u16), Err(Malformed));
}

#[test]
fn no_item_starts_after_one_has_failed() {
    let started = Mutex::new(Vec::new());
    let work = |number| {
        parallel::lock(&started).push(number);
        if number == 2 { Err(Error::invalid(number)) } else { Ok(number) }
    };
    assert_eq!(parallel::try_map(1, 0..9, work).unwrap_err().message(), "2");
    assert_eq!(*parallel::lock(&started), [0, 1, 2]);
}

#[test]
fn results_are_in_order_with_any_number_of_threads() {
    for threads in [0, 1, 7] {
        assert_eq!(parallel::map(threads, 0..500, |number| number), Vec::from_iter(0..500));
        assert_eq!(parallel::try_map(threads, 0..500, Ok).unwrap(), Vec::from_iter(0..500));
    }
}

#[test]
fn an_atomic_file_that_is_dropped_or_cannot_commit_leaves_what_was_there() {
    let desk = Desk::new();
    let mut dropped = AtomicFile::create(&desk.write("save", "old")).unwrap();
    dropped.write_all(b"new").unwrap();
    drop(dropped);
    let over_a_folder = AtomicFile::create(&desk.folder("saves", &[("a", "old")])).unwrap();
    assert!(over_a_folder.commit_with(b"new").is_err());
    assert_eq!([desk.bytes("save"), desk.bytes("saves/a")], [b"old"; 2]);
    assert_eq!(fs::read_dir(desk.at("")).unwrap().count(), 2);
}

#[test]
fn an_error_is_one_pointer_and_comes_back_whole_from_an_io_error() {
    assert_eq!(size_of::<Result<(), Error>>(), size_of::<usize>());
    let error = Error::invalid("bad").in_file("b").wanted_by("a").with_remedy("mend it");
    let back = Error::from_boxed(Box::new(std::io::Error::from(error)));
    assert_eq!(back.to_string(), "cannot load \"a\"\n  needs \"b\": bad\n  mend it");
}
