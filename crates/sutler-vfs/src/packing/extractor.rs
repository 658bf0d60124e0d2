//! Writes files of a tree to disk, and nothing outside the folder that it is given.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path as OsPath, PathBuf};
use std::{fs, io};

use crate::disk::staging::{Fault, StagingFolder, check_name, move_over};
use crate::disk::{Output, OutputFormat};
use crate::{Error, ErrorKind, File, InFile, Mount, Path, Report, Result};

/// Nothing shows that Sutler wrote an extracted file.
const EXTRACTED: OutputFormat =
    OutputFormat::of_file("kept, as it differs from the file to extract", |_| false);

/// Writes files of a tree into a folder.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Extractor {
    is_forced: bool,
    inputs: Vec<PathBuf>,
}

impl Extractor {
    /// One that replaces only empty files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to replace the files that differ. A library that is read and a secret key are never
    /// replaced.
    pub fn force(self, is_forced: bool) -> Self {
        Self { is_forced, ..self }
    }

    /// Names more files and folders that are being read, and so are never replaced.
    pub fn inputs(self, inputs: Vec<PathBuf>) -> Self {
        Self { inputs, ..self }
    }

    /// Writes `files` under `folder`, which is made if need be.
    ///
    /// A file that cannot be read, that this system cannot name, or that differs from one that is
    /// there, is left out and is among the report's problems. One that is cooked only is among its
    /// warnings. If writing fails, that is the error, and `folder` is as it was. A kill leaves each
    /// file old or new. It never writes through a link that it finds in `folder`.
    pub fn write(
        &self,
        files: impl IntoIterator<Item = Result<File>>,
        folder: impl AsRef<OsPath>,
    ) -> Result<Report> {
        let (folder, mut made) = (folder.as_ref(), Vec::new());
        let rule = Output::new(folder, EXTRACTED).inputs(&self.inputs).force(self.is_forced);
        let outcome = write(files, folder, rule, &mut made);
        if outcome.is_err() {
            for directory in made.iter().rev() {
                _ = fs::remove_dir(directory);
            }
        }
        outcome.in_file(folder.display())
    }
}

fn write(
    files: impl IntoIterator<Item = Result<File>>,
    folder: &OsPath,
    rule: Output,
    made: &mut Vec<PathBuf>,
) -> Result<Report> {
    if folder.exists() && !folder.is_dir() {
        return Err(Error::refused("this is a file, not a folder"));
    }
    make_directory(folder, made)?;
    let mut staging = StagingFolder::new(folder)?;
    let mut targets = Targets { root: folder.into(), ..Targets::default() };
    let (mut report, mut staged_files, mut sources) = (Report::default(), Vec::new(), Vec::new());
    for file in files.into_iter().filter(|file| !file.as_ref().is_ok_and(File::is_shared)) {
        let opened = file.and_then(|file| Ok((file.open()?, targets.reserve(&file)?, file)));
        let leave_out = |error: Error| match error.kind() {
            ErrorKind::CookedOnly => report.warnings.push(error),
            _ => report.problems.push(error),
        };
        let Ok((stream, target, file)) = opened.map_err(leave_out) else { continue };
        let size = stream.size();
        if !sources.contains(file.mount()) {
            sources.push(file.mount().clone());
        }
        match staging.write(stream, false) {
            Ok(staged) => staged_files.push((staged, target, size)),
            Err(Fault::Reading(error)) => report.problems.push(error.in_file(file.path())),
            Err(Fault::Writing(cause)) => return Err(unwritable(&target, &cause)),
        }
    }
    let (rule, mut moves) = (rule.inputs(sources.iter().filter_map(Mount::location)), Vec::new());
    for (staged, target, size) in staged_files {
        if is_same_content(&staged, &target).unwrap_or(false) {
            report.count(Ok(size));
        } else if let Err(refusal) = rule.at(&target).check() {
            report.problems.push(refusal);
        } else {
            moves.push((staged, target));
            report.count(Ok(size));
        }
    }
    for (done, (staged, target)) in moves.iter().enumerate() {
        let moved = make_directory(target.parent().unwrap_or(folder), made)
            .and_then(|()| keep_old(target, staged))
            .and_then(|()| move_over(staged, target));
        if let Err(cause) = moved {
            for (staged, target) in moves[..=done].iter().rev() {
                put_back(target, staged);
            }
            return Err(unwritable(target, &cause));
        }
    }
    Ok(report)
}

fn is_same_content(staged: &OsPath, target: &OsPath) -> io::Result<bool> {
    // Asked first, as opening a pipe would wait for its other end.
    let old = fs::metadata(target)?;
    if !old.is_file() || old.len() != fs::metadata(staged)?.len() {
        return Ok(false);
    }
    let (mut new, mut old) = (BufReader::new(fs::File::open(staged)?), fs::File::open(target)?);
    let mut theirs = Vec::new();
    loop {
        let ours = new.fill_buf()?;
        theirs.resize(ours.len(), 0);
        old.read_exact(&mut theirs)?;
        if ours.is_empty() || ours != theirs {
            return Ok(ours.is_empty());
        }
        new.consume(theirs.len());
    }
}

fn make_directory(directory: &OsPath, made: &mut Vec<PathBuf>) -> io::Result<()> {
    let is_new = |up: &&OsPath| !up.as_os_str().is_empty() && !up.is_dir();
    let new: Vec<_> = directory.ancestors().take_while(is_new).collect();
    made.extend(new.iter().rev().map(|&up| up.to_owned()));
    new.first().map_or(Ok(()), fs::create_dir_all)
}

/// Keeps a file that is about to be replaced beside the staged one. A link leaves it in its place
/// meanwhile, but not every disk has those.
fn keep_old(target: &OsPath, staged: &OsPath) -> io::Result<()> {
    if fs::symlink_metadata(target).is_err() {
        return Ok(());
    }
    let old = staged.with_extension("old");
    fs::hard_link(target, &old).or_else(|_| move_over(target, &old))
}

fn put_back(target: &OsPath, staged: &OsPath) {
    let old = staged.with_extension("old");
    if fs::symlink_metadata(&old).is_ok() {
        _ = move_over(&old, target);
    } else if !staged.exists() {
        _ = fs::remove_file(target);
    }
}

fn unwritable(target: &OsPath, cause: &io::Error) -> Error {
    Error::io(format!("cannot write it: {cause}")).in_file(target.display())
}

/// The names that have been found fit, by their exact spelling.
#[derive(Default)]
struct Targets {
    root: PathBuf,
    folders: foldhash::HashSet<String>,
    files: foldhash::HashSet<String>,
    /// How each folder was first spelled, and by which library.
    spellings: foldhash::HashMap<Path, (Path, Mount)>,
}

impl Targets {
    /// Libraries that spell a folder differently share it. One that has two such gets both back.
    fn spell(&mut self, file: &File) -> Path {
        let mut folders: Vec<_> = file.path().folders().collect();
        let mut spelled = Path::root();
        while let Some(folder) = folders.pop() {
            let own = spelled.child(folder.name());
            let (first, mount) =
                self.spellings.entry(folder).or_insert_with(|| (own.clone(), file.mount().clone()));
            spelled = if mount == file.mount() { own } else { first.clone() };
        }
        spelled.child(file.path().name())
    }

    fn reserve(&mut self, file: &File) -> Result<PathBuf> {
        let path = &self.spell(file);
        check_name(path)?;
        let kind_at = |path: &Path| fs::symlink_metadata(self.root.join(path.as_str())).ok();
        let refusal = |cause: String| Error::refused(cause).in_file(path);
        let target = self.root.join(path.as_str());
        if fs::symlink_metadata(&target)
            .is_err_and(|why| why.kind() == io::ErrorKind::InvalidFilename)
        {
            return Err(refusal("its path would be too long for this system".into()));
        }
        let new: Vec<_> = path.folders().filter(|up| !self.folders.contains(up.as_str())).collect();
        for folder in new.iter().rev() {
            let found = kind_at(folder);
            if found.as_ref().is_some_and(fs::Metadata::is_symlink) {
                return Err(refusal(format!(
                    "\"{folder}\" is a link there, which is not followed"
                )));
            }
            if found.is_some_and(|found| !found.is_dir()) || self.files.contains(folder.as_str()) {
                return Err(refusal(format!("\"{folder}\" is a file there, not a folder")));
            }
        }
        if kind_at(path).is_some_and(|found| found.is_dir()) || self.folders.contains(path.as_str())
        {
            return Err(refusal("a folder there has this name".into()));
        }
        self.folders.extend(new.iter().map(Path::to_string));
        self.files.insert(path.to_string());
        Ok(target)
    }
}
