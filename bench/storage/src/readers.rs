//! Each contestant's way to open a library and read a file from it whole.

use std::ffi::CString;
use std::fs;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use clap::ValueEnum;
use rusqlite::{Connection, OpenFlags};
use sutler_vfs::{OpenOptions, Tree};
use zip::ZipArchive;

use crate::{data, physfs};

#[derive(Clone, Copy, ValueEnum)]
pub enum Reader {
    Sutler,
    SutlerMapped,
    SutlerOneThread,
    SutlerTrusting,
    Zip,
    ZipBuffered,
    Sqlite,
    SqliteMapped,
    Physfs,
    Loose,
}

/// Gives a file's last byte and its length, which shows that the right one was read.
pub type Reading = Box<dyn FnMut(&str) -> (u8, usize)>;

fn proof(bytes: &[u8]) -> (u8, usize) {
    (bytes[bytes.len() - 1], bytes.len())
}

impl Reader {
    pub fn tree(self, library: &Path) -> Tree {
        let options = match self {
            // SAFETY: nothing writes to a library while it is measured.
            Self::SutlerMapped => unsafe { OpenOptions::new().map_packs() },
            Self::SutlerOneThread => OpenOptions::new().threads(1),
            Self::SutlerTrusting => OpenOptions::new().trust(data::key().public_key()),
            _ => OpenOptions::new(),
        };
        let tree = Tree::new();
        tree.mount(options.open(library).unwrap());
        tree
    }

    pub fn open(self, library: &Path) -> Reading {
        match self {
            Self::Sutler | Self::SutlerMapped | Self::SutlerOneThread | Self::SutlerTrusting => {
                let tree = self.tree(library);
                Box::new(move |path| proof(&tree.file(path).unwrap().read().unwrap()))
            }
            Self::Zip => zip(fs::File::open(library).unwrap()),
            Self::ZipBuffered => zip(BufReader::new(fs::File::open(library).unwrap())),
            Self::Sqlite | Self::SqliteMapped => {
                // Immutable, so that it takes no locks and never looks for a journal.
                let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
                    | OpenFlags::SQLITE_OPEN_URI
                    | OpenFlags::SQLITE_OPEN_NO_MUTEX;
                let db = Connection::open_with_flags(
                    format!("file:{}?immutable=1", library.display()),
                    flags,
                )
                .unwrap();
                if matches!(self, Self::SqliteMapped) {
                    db.pragma_update(None, "mmap_size", 1 << 30).unwrap();
                }
                let mut select = Box::leak(Box::new(db))
                    .prepare("SELECT bytes FROM files WHERE path = ?")
                    .unwrap();
                Box::new(move |path| {
                    proof(&select.query_row([path], |row| row.get::<_, Vec<u8>>(0)).unwrap())
                })
            }
            Self::Physfs => {
                physfs::mount(library);
                Box::new(|path| proof(&physfs::read(&CString::new(path).unwrap())))
            }
            Self::Loose => {
                std::env::set_current_dir(library).unwrap();
                Box::new(|path| proof(&fs::read(path).unwrap()))
            }
        }
    }
}

fn zip(file: impl Read + Seek + 'static) -> Reading {
    let mut archive = ZipArchive::new(file).unwrap();
    Box::new(move |path| {
        let mut file = archive.by_name(path).unwrap();
        let mut bytes = Vec::with_capacity(file.size() as usize);
        file.read_to_end(&mut bytes).unwrap();
        proof(&bytes)
    })
}
