//! The measurements. Each is taken in a process of its own.

use std::fs;
use std::hint::black_box;
use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Barrier;
use std::time::Instant;

use fastrand::Rng;
use harness::{Figures, figures, milliseconds};
use sutler_vfs::{OpenOptions, Path, parallel};

use crate::data::{self, BASE_FILES, FILES_IN_A_MOD, MODS};
use crate::heap;
use crate::readers::Reader;

const LOOKUPS: usize = 100_000;
/// A pass over larger files has fewer lookups.
const MAX_BYTES: usize = 100 << 20;

#[derive(clap::Subcommand)]
pub enum Work {
    /// Opens a library and reads one file
    Open(Files),
    /// Reads files in random order
    Random(Files),
    /// The same on every core at once
    Threads(Files),
    /// Opens a library and lists its files, and does that again for a tenth of them
    List(Files),
    /// Reads all of a pack in the order of its folders, and of a cooked file its variants
    Game { pack: PathBuf, threads: usize },
    /// Reads a file from start to end, with no checks
    Floor { file: PathBuf },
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
                    let mut read = reader.open(&library, size)();
                    assert_eq!(read(&data::path(index)), (index as u8, size));
                    read
                };
                let (_first, ms) = (open(), milliseconds(started));
                figures([("ms", ms), ("heap MB", heap::peak_of(|| drop(open())) / 1e6)])
            }
            Self::Random(files) => files.read_at_random(1),
            Self::Threads(files) => files.read_at_random(harness::cores()),
            Self::List(Files { reader, library, count, .. }) => {
                let time = |ending, expected| {
                    let started = Instant::now();
                    assert_eq!(reader.list(&library, ending).len(), expected);
                    milliseconds(started)
                };
                figures([("all ms", time("", count)), ("glob ms", time("7.bin", count / 10))])
            }
            Self::Game { pack, threads } => game(&pack, threads),
            Self::Floor { file } => {
                let (mut room, started) = (vec![0; 2 << 20], Instant::now());
                let (mut file, piece) = (fs::File::open(file).unwrap(), on_a_page(&mut room));
                while file.read(piece).unwrap() > 0 {}
                figures([("ms", milliseconds(started))])
            }
            Self::Whole(Files { reader, library, count, size }) => {
                let mut read = reader.open(&library, size)();
                best_pass(count, |index| assert_eq!(read(&data::path(index)), (index as u8, size)))
            }
            Self::Stream(Files { reader, library, count, size }) => {
                let (open, mut room) = (reader.streams(&library), vec![0; 2 << 20]);
                let piece = on_a_page(&mut room);
                best_pass(count, |index| {
                    let mut stream = open(&data::path(index));
                    (0..size / piece.len()).for_each(|_| stream.read_exact(piece).unwrap());
                    assert_eq!(piece.last(), Some(&(index as u8)));
                })
            }
            Self::Lookup { base, mods } => lookups(&base, &mods),
            Self::Process { times, command } => process(times, &command),
        }
    }
}

impl Files {
    /// The figure is the slowest thread's.
    fn read_at_random(&self, threads: usize) -> Figures {
        let open = self.reader.open(&self.library, self.size);
        let (lookups, start) = (LOOKUPS.min(MAX_BYTES / self.size), Barrier::new(threads));
        let times = parallel::map(threads, 1..=threads as u64, |seed| {
            let (mut read, mut random) = (open(), Rng::with_seed(seed));
            let mut pass = || {
                let order = choose(&mut random, 0..self.count, lookups);
                start.wait();
                time_each(&order, |index, path| assert_eq!(read(path), (index as u8, self.size)))
            };
            pass().min(pass()).min(pass())
        });
        figures([("µs", times.into_iter().fold(0.0, f64::max))])
    }
}

/// 1 MiB of `room`. Some processors copy far slower to just past a page's start, where `malloc` puts it.
fn on_a_page(room: &mut [u8]) -> &mut [u8] {
    let start = room.as_ptr().align_offset(4096);
    &mut room[start..][..1 << 20]
}

fn choose(random: &mut Rng, indices: Range<usize>, count: usize) -> Vec<(usize, String)> {
    let indices = std::iter::repeat_with(|| random.usize(indices.clone()));
    indices.take(count).map(|index| (index, data::path(index))).collect()
}

/// In microseconds.
fn time_each(order: &[(usize, String)], mut work: impl FnMut(usize, &str)) -> f64 {
    let started = Instant::now();
    order.iter().for_each(|(index, path)| work(*index, black_box(path)));
    milliseconds(started) * 1000.0 / order.len() as f64
}

/// The best of three passes, each over a new random choice of files.
fn microseconds_each(indices: Range<usize>, mut work: impl FnMut(usize, &str)) -> f64 {
    let mut random = Rng::with_seed(1);
    let mut pass = || time_each(&choose(&mut random, indices.clone(), LOOKUPS), &mut work);
    pass().min(pass()).min(pass())
}

fn game(pack: &std::path::Path, threads: usize) -> Figures {
    let started = Instant::now();
    let files: Vec<_> = Reader::Sutler.tree(pack).files().map(Result::unwrap).collect();
    parallel::map(threads, &files, |file| {
        if !file.is_cooked() {
            black_box(file.read().unwrap());
        }
        for name in file.variant_names() {
            black_box(file.variant(name).unwrap().unwrap().read().unwrap());
        }
    });
    figures([("ms", milliseconds(started)), ("files", files.len() as f64)])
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
