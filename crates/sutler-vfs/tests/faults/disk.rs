//! A disk that fails, under the real code. This binary defines the C library's write, sync, rename
//! and unlink calls, so the standard library and SQLite both come here. Only the thread that asks is affected.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::fs;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    /// The call does nothing and fails, and later ones work.
    Fails,
    /// Half of a write is made, and no later one. Syncing and shortening still work.
    Fills,
    /// The process dies half way through the call.
    Kills,
    /// The power goes half way through the call. Of the writes that no sync has covered, the seed
    /// picks which are dropped, torn or kept.
    CutsPower(u64),
}

/// A write or a change of length that a power cut can undo.
struct Unsynced {
    file: fs::File,
    at: u64,
    old: Vec<u8>,
    old_len: u64,
    /// `None` for a change of length to `at`.
    new: Option<Vec<u8>>,
}

struct Disk {
    fault: Fault,
    /// The calls left before the fault.
    countdown: isize,
    unsynced: Vec<Unsynced>,
    /// What each name held before a rename or an unlink whose folder has not been synced.
    unsynced_names: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// The watched folder, and its files by name at the moment of death.
    folder: PathBuf,
    remains: Option<Vec<(PathBuf, Vec<u8>)>>,
}

thread_local!(static DISK: RefCell<Option<Disk>> = const { RefCell::new(None) });

/// Runs `work` with a fault at its call number `at`, and leaves `folder` as that would. It gives
/// `None` if there were not so many calls, and `Some(None)` if the process would have died.
pub(crate) fn with_fault<T>(
    folder: &std::path::Path,
    fault: Fault,
    at: isize,
    work: impl FnOnce() -> T,
) -> Option<Option<T>> {
    DISK.set(Some(Disk {
        fault,
        countdown: at,
        unsynced: Vec::new(),
        unsynced_names: Vec::new(),
        folder: folder.into(),
        remains: None,
    }));
    let outcome = work();
    let disk = DISK.take().unwrap();
    // A dead process cleans nothing up, so whatever this one went on to do is taken back.
    let Some(remains) = disk.remains else { return (disk.countdown < 0).then_some(Some(outcome)) };
    restore(folder, &remains);
    Some(None)
}

pub(crate) fn strike_next() {
    DISK.with_borrow_mut(|disk| disk.as_mut().unwrap().countdown = 0);
}

pub(crate) fn files_in(folder: &std::path::Path) -> Vec<(PathBuf, Vec<u8>)> {
    let inside = |path: PathBuf| match path.is_dir() {
        true => files_in(&path),
        false => vec![(path.clone(), fs::read(path).unwrap())],
    };
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().flat_map(|entry| inside(entry.unwrap().path())).collect();
    files.sort();
    files
}

pub(crate) fn restore(folder: &std::path::Path, files: &[(PathBuf, Vec<u8>)]) {
    fs::remove_dir_all(folder).unwrap();
    fs::create_dir(folder).unwrap();
    for (path, bytes) in files {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

enum Call<'a> {
    Write(u64, &'a [u8]),
    Resize(u64),
    Sync,
    /// A rename from the first name, or with none, an unlink.
    Name(Option<&'a str>, &'a str),
}

impl Disk {
    /// Makes the call, and gives its result or its `errno`.
    fn take(&mut self, descriptor: c_int, call: Call<'_>) -> Result<usize, c_int> {
        self.countdown -= 1;
        let (is_struck, is_past) = (self.countdown == -1, self.countdown < -1);
        let call = match (self.fault, call) {
            _ if self.remains.is_some() => return Err(libc::EIO),
            (Fault::Fails, _) if is_struck => return Err(libc::EIO),
            (Fault::Fills, Call::Write(..)) if is_past => return Err(libc::ENOSPC),
            (_, Call::Write(at, bytes)) if is_struck => {
                Call::Write(at, &bytes[..bytes.len().div_ceil(2)])
            }
            (_, call) => call,
        };
        let dies = is_struck && matches!(self.fault, Fault::Kills | Fault::CutsPower(_));
        let path = format!("/proc/self/fd/{descriptor}");
        let result = match call {
            Call::Sync | Call::Name(..) if dies => 0,
            Call::Name(from, name) => {
                let old = fs::read(name).ok();
                let made =
                    from.map_or_else(|| fs::remove_file(name), |from| fs::rename(from, name));
                made.map_err(|error| error.raw_os_error().unwrap())?;
                self.unsynced_names.push((name.into(), old));
                0
            }
            Call::Sync => {
                let inode = fs::metadata(path).unwrap().ino();
                self.unsynced.retain(|change| change.file.metadata().unwrap().ino() != inode);
                let is_in_it = |name: &PathBuf| {
                    name.parent().unwrap().metadata().is_ok_and(|up| up.ino() == inode)
                };
                self.unsynced_names.retain(|(name, _)| !is_in_it(name));
                0
            }
            Call::Write(at, bytes) => self.change(&path, at, Some(bytes)),
            Call::Resize(len) => self.change(&path, len, None),
        };
        if !dies {
            return Ok(result);
        }
        if let Fault::CutsPower(seed) = self.fault {
            self.lose_unsynced(seed);
        }
        self.remains = Some(files_in(&self.folder));
        Err(libc::EIO)
    }

    fn change(&mut self, path: &str, at: u64, new: Option<&[u8]>) -> usize {
        let file = fs::File::options().read(true).write(true).open(path).unwrap();
        let old_len = file.metadata().unwrap().len();
        let mut old =
            vec![0; new.map_or(usize::MAX, <[u8]>::len).min(old_len.saturating_sub(at) as usize)];
        file.read_exact_at(&mut old, at).unwrap();
        new.map_or_else(|| file.set_len(at), |new| file.write_all_at(new, at)).unwrap();
        self.unsynced.push(Unsynced { file, at, old, old_len, new: new.map(Vec::from) });
        new.map_or(0, <[u8]>::len)
    }

    fn lose_unsynced(&mut self, seed: u64) {
        for Unsynced { file, at, old, old_len, .. } in self.unsynced.iter().rev() {
            file.write_all_at(old, *at).and_then(|()| file.set_len(*old_len)).unwrap();
        }
        let (mut random, count) = (fastrand::Rng::with_seed(seed), self.unsynced.len());
        for (number, Unsynced { file, at, new, .. }) in self.unsynced.iter().enumerate() {
            // Seed 0 drops all, and seed 1 all but the last, as a disk that reorders may.
            let halves = [0, if number + 1 == count { 2 } else { 0 }, random.usize(..3)]
                [seed.min(2) as usize];
            match new {
                Some(new) => file.write_all_at(&new[..new.len() * halves / 2], *at).unwrap(),
                None if halves > 0 => file.set_len(*at).unwrap(),
                None => {}
            }
        }
        for (name, old) in self.unsynced_names.iter().rev().filter(|_| seed == 0 || random.bool()) {
            _ = fs::remove_file(name);
            if let Some(old) = &old {
                _ = fs::write(name, old);
            }
        }
    }
}

/// Gives a call on a file to the disk. That is out of its place meanwhile, so its own calls are real.
fn intercept<'a>(descriptor: c_int, call: impl FnOnce() -> Call<'a>) -> Option<c_long> {
    let mut disk = (descriptor > 2).then(|| DISK.try_with(RefCell::take).ok().flatten())??;
    let outcome = disk.take(descriptor, call());
    DISK.set(Some(disk));
    Some(outcome.map_or_else(
        |errno| {
            // SAFETY: this is the calling thread's own `errno`.
            unsafe { *libc::__errno_location() = errno };
            -1
        },
        |len| len as c_long,
    ))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: c_int, bytes: *const c_void, len: usize) -> isize {
    // SAFETY: the caller passes `len` bytes, as for the real call.
    unsafe {
        let at = || libc::lseek(descriptor, 0, libc::SEEK_CUR) as u64;
        match intercept(descriptor, || {
            Call::Write(at(), std::slice::from_raw_parts(bytes.cast(), len))
        }) {
            Some(-1) => -1,
            Some(written) => (libc::lseek(descriptor, written, libc::SEEK_CUR), written as isize).1,
            None => libc::syscall(libc::SYS_write, descriptor, bytes, len) as isize,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pwrite64(
    descriptor: c_int,
    bytes: *const c_void,
    len: usize,
    at: i64,
) -> isize {
    // SAFETY: as in `write`.
    unsafe {
        intercept(descriptor, || {
            Call::Write(at as u64, std::slice::from_raw_parts(bytes.cast(), len))
        })
        .unwrap_or_else(|| libc::syscall(libc::SYS_pwrite64, descriptor, bytes, len, at))
            as isize
    }
}

#[unsafe(no_mangle)]
extern "C" fn ftruncate64(descriptor: c_int, len: i64) -> c_int {
    // SAFETY: the call takes no pointer.
    let real = || unsafe { libc::syscall(libc::SYS_ftruncate, descriptor, len) };
    intercept(descriptor, || Call::Resize(len as u64)).unwrap_or_else(real) as c_int
}

/// Nothing here outlives the test, so no real sync is needed.
#[unsafe(no_mangle)]
extern "C" fn fsync(descriptor: c_int) -> c_int {
    intercept(descriptor, || Call::Sync).unwrap_or(0) as c_int
}

#[unsafe(no_mangle)]
extern "C" fn fdatasync(descriptor: c_int) -> c_int {
    fsync(descriptor)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rename(from: *const c_char, to: *const c_char) -> c_int {
    // SAFETY: the caller passes two strings, as for the real call.
    unsafe {
        let text = |name| CStr::from_ptr(name).to_str().unwrap();
        intercept(c_int::MAX, || Call::Name(Some(text(from)), text(to))).map_or_else(
            || libc::renameat(libc::AT_FDCWD, from, libc::AT_FDCWD, to),
            |result| result as c_int,
        )
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn unlink(name: *const c_char) -> c_int {
    // SAFETY: as in `rename`.
    unsafe {
        intercept(c_int::MAX, || Call::Name(None, CStr::from_ptr(name).to_str().unwrap()))
            .map_or_else(|| libc::unlinkat(libc::AT_FDCWD, name, 0), |result| result as c_int)
    }
}
