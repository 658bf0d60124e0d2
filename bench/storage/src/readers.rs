//! Each contestant's way to open a library and read a file from it whole.

use std::ffi::CString;
use std::fs;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use clap::ValueEnum;
use sutler_vfs::{File, Glob, OpenOptions, Tree};
use zip::ZipArchive;

use crate::{data, physfs, sqlite};

pub type OpenStream<'a> = Box<dyn Fn(&str) -> Box<dyn Read> + 'a>;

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

    /// Gives each thread a reader. Those of `zip` and SQLite each open the library for themselves.
    pub fn open(self, library: &Path, size: usize) -> Box<dyn Fn() -> Reading + Sync + '_> {
        let file = move || fs::File::open(library).unwrap();
        match self {
            Self::Sutler | Self::SutlerMapped | Self::SutlerOneThread | Self::SutlerTrusting => {
                let tree = self.tree(library);
                Box::new(move || {
                    let tree = tree.clone();
                    Box::new(move |path| proof(&tree.file(path).unwrap().read().unwrap()))
                })
            }
            Self::Zip => Box::new(move || zip(file())),
            Self::ZipBuffered => Box::new(move || zip(BufReader::new(file()))),
            Self::Sqlite | Self::SqliteMapped => Box::new(move || {
                let mut read = sqlite::reader(self.database(library), size);
                Box::new(move |path| proof(&read(path)))
            }),
            Self::Physfs => {
                physfs::mount(library);
                Box::new(|| Box::new(|path| proof(&physfs::read(&CString::new(path).unwrap()))))
            }
            Self::Loose => {
                std::env::set_current_dir(library).unwrap();
                Box::new(|| Box::new(|path| proof(&fs::read(path).unwrap())))
            }
        }
    }

    /// Gives a function that opens a file as a stream.
    pub fn streams(self, library: &Path) -> OpenStream<'_> {
        match self {
            Self::Loose => {
                Box::new(move |path| Box::new(fs::File::open(library.join(path)).unwrap()))
            }
            Self::Sqlite | Self::SqliteMapped => {
                let db = self.database(library);
                Box::new(move |path| Box::new(sqlite::blob(db, path)))
            }
            _ => {
                let tree = self.tree(library);
                Box::new(move |path| Box::new(tree.file(path).unwrap().open().unwrap()))
            }
        }
    }

    /// Opens the library, and gives the paths that have this ending.
    pub fn list(self, library: &Path, ending: &str) -> Vec<String> {
        let glob = format!("*{ending}");
        let path = |file: sutler_vfs::Result<File>| file.unwrap().path().as_str().to_owned();
        match self {
            Self::Zip | Self::ZipBuffered => {
                let zip =
                    ZipArchive::new(BufReader::new(fs::File::open(library).unwrap())).unwrap();
                let names = zip.file_names().map(Result::unwrap);
                names.filter(|name| name.ends_with(ending)).map(String::from).collect()
            }
            Self::Sqlite | Self::SqliteMapped => sqlite::glob(self.database(library), &glob),
            _ if ending.is_empty() => self.tree(library).files().map(path).collect(),
            _ => self.tree(library).glob(&Glob::new(&glob).unwrap()).map(path).collect(),
        }
    }

    fn database(self, library: &Path) -> &'static rusqlite::Connection {
        sqlite::open(library, matches!(self, Self::SqliteMapped))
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
