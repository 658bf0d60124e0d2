//! The measurements. Each is taken in a process of its own.

use std::fs;
use std::hint::black_box;
use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use harness::{Figures, figures, milliseconds};
use sutler_vfs::{OpenOptions, Path};

use crate::data::{self, BASE_FILES, FILES_IN_A_MOD, MODS};
use crate::heap;
use crate::readers::Reader;

const LOOKUPS: usize = 100_000;

#[derive(clap::Subcommand)]
pub enum Work {
    /// Opens a library and reads one file
    Open(Files),
    /// Reads files in random order
    Random(Files),
    /// Reads every file whole
    Whole(Files),
    /// Streams every file through a buffer of 1 MiB
    Stream(Files),
    /// Looks files up with a folder of mods on a base
    Lookup { base: PathBuf, mods: PathBuf },
    /// Runs a command some times over
    Process {
        times: usize,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct Files {
    reader: Reader,
    library: PathBuf,
    count: usize,
    size: usize,
}

impl Work {
    pub fn measure(self) -> Figures {
        match self {
            Self::Open(Files { reader, library, count, size }) => {
                let (index, started) = (count / 3, Instant::now());
                let open = || {
                    let mut read = reader.open(&library);
                    assert_eq!(read(&data::path(index)), (index as u8, size));
                    read
                };
                let (_first, ms) = (open(), milliseconds(started));
                figures([("ms", ms), ("heap MB", heap::peak_of(|| drop(open())) / 1e6)])
            }
            Self::Random(Files { reader, library, count, size }) => {
                let mut read = reader.open(&library);
                let each = microseconds_each(0..count, |index, path| {
                    assert_eq!(read(path), (index as u8, size))
                });
                figures([("µs", each)])
            }
            Self::Whole(Files { reader, library, count, size }) => {
                let mut read = reader.open(&library);
                best_pass(count, |index| assert_eq!(read(&data::path(index)), (index as u8, size)))
            }
            Self::Stream(Files { reader, library, count, size }) => {
                let (tree, mut room) = (reader.tree(&library), vec![0u8; 2 << 20]);
                // Some processors copy far slower to just past a page's start, where `malloc` puts it.
                let start = room.as_ptr().align_offset(4096);
                let piece = &mut room[start..][..1 << 20];
                best_pass(count, |index| {
                    let mut stream: Box<dyn Read> = match reader {
                        Reader::Loose => {
                            Box::new(fs::File::open(library.join(data::path(index))).unwrap())
                        }
                        _ => Box::new(tree.file(data::path(index)).unwrap().open().unwrap()),
                    };
                    (0..size / piece.len()).for_each(|_| stream.read_exact(piece).unwrap());
                    assert_eq!(piece.last(), Some(&(index as u8)));
                })
            }
            Self::Lookup { base, mods } => lookups(&base, &mods),
            Self::Process { times, command } => process(times, &command),
        }
    }
}

/// The best of three passes, each over a new random choice of files.
fn microseconds_each(indices: Range<usize>, mut work: impl FnMut(usize, &str)) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let mut pass = || {
        let choose =
            |_| Some(random.usize(indices.clone())).map(|index| (index, data::path(index)));
        let order: Vec<_> = (0..LOOKUPS).filter_map(choose).collect();
        let started = Instant::now();
        order.iter().for_each(|(index, path)| work(*index, black_box(path)));
        milliseconds(started) * 1000.0 / LOOKUPS as f64
    };
    pass().min(pass()).min(pass())
}

fn best_pass(count: usize, mut work: impl FnMut(usize)) -> Figures {
    let mut pass = || {
        let started = Instant::now();
        (0..count).for_each(&mut work);
        milliseconds(started)
    };
    figures([("ms", pass().min(pass()).min(pass()))])
}

fn lookups(base: &std::path::Path, mods: &std::path::Path) -> Figures {
    let (tree, started) = (Reader::Sutler.tree(base), Instant::now());
    let mounted = tree.mount_mods(mods, &OpenOptions::new()).unwrap();
    assert!(mounted.skipped.is_empty(), "{:?}", mounted.skipped[0]);
    let find = |path: &str| tree.find(&Path::new(path).unwrap()).unwrap();
    assert!(find("nothing").is_none());
    let (mounting, end) = (milliseconds(started), BASE_FILES + MODS * FILES_IN_A_MOD);
    let read = |index, path: &str| assert_eq!(find(path).unwrap().read().unwrap()[99], index as u8);
    figures([
        ("mounting ms", mounting),
        (
            "the base's file µs",
            microseconds_each(0..BASE_FILES, |_, path| assert!(find(path).is_some())),
        ),
        (
            "a mod's file µs",
            microseconds_each(BASE_FILES..end, |_, path| assert!(find(path).is_some())),
        ),
        ("no file µs", microseconds_each(end..2 * end, |_, path| assert!(find(path).is_none()))),
        ("reading a mod's file µs", microseconds_each(BASE_FILES..end, read)),
        ("open files", fs::read_dir("/proc/self/fd").unwrap().count() as f64),
    ])
}

fn process(times: usize, command: &[String]) -> Figures {
    let started = Instant::now();
    for _ in 0..times {
        assert!(
            Command::new(&command[0])
                .args(&command[1..])
                .stdout(Stdio::null())
                .status()
                .unwrap()
                .success()
        );
    }
    let ms = milliseconds(started);
    // SAFETY: zeros are a valid `rusage`, which the call then fills.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    };
    let busy = [usage.ru_utime, usage.ru_stime]
        .map(|time| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3);
    figures([
        ("ms", ms / times as f64),
        ("resident MiB", usage.ru_maxrss as f64 / 1024.0),
        ("cores busy", (busy[0] + busy[1]) / ms),
    ])
}
