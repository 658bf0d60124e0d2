//! Writes files of a tree to disk, and nothing outside the folder that it is given.

use std::path::{Path as OsPath, PathBuf};
use std::{fs, io};

use crate::disk::staging::{Fault, Staging, check_name};
use crate::{Error, ErrorKind, File, Path, Report, Result};

/// Writes `files` under `folder`, which is made if need be, over any files of the same names.
///
/// A file that cannot be read, or that this system cannot name, is left out and is among the
/// report's problems. If writing fails, that is the error, and no file has been replaced. It never
/// writes through a link that it finds in `folder`.
pub fn extract(
    files: impl IntoIterator<Item = Result<File>>,
    folder: impl AsRef<OsPath>,
) -> Result<Report> {
    let folder = folder.as_ref();
    let is_new = |up: &&OsPath| !up.as_os_str().is_empty() && fs::symlink_metadata(up).is_err();
    let made: Vec<_> = folder.ancestors().take_while(is_new).collect();
    let outcome = write(files, folder).map_err(|error| error.in_file(folder.display()));
    if outcome.is_err() {
        made.iter().for_each(|directory| _ = fs::remove_dir(directory));
    }
    outcome
}

fn write(files: impl IntoIterator<Item = Result<File>>, folder: &OsPath) -> Result<Report> {
    fs::create_dir_all(folder)?;
    let mut staging = Staging::new(folder)?;
    let mut places =
        Places { root: folder, folders: Default::default(), files: Default::default() };
    let (mut report, mut moves) = (Report::default(), Vec::new());
    for file in files {
        let opened = file.and_then(|file| Ok((file.open()?, places.claim(file.path())?, file)));
        let Ok((stream, target, file)) = opened.map_err(|error| report.problems.push(error)) else {
            continue;
        };
        let size = stream.size();
        match staging.write(stream, false) {
            Ok(staged) => {
                moves.push((staged, target));
                report.count(Ok(size));
            }
            Err(Fault::Reading(error)) => report.problems.push(error.in_file(file.path())),
            Err(Fault::Writing(cause)) => return Err(unwritable(&target, &cause)),
        }
    }
    // Folders take room, so all are made before any file is replaced.
    for directory in moves.iter().filter_map(|(_, target)| target.parent()) {
        fs::create_dir_all(directory).map_err(|cause| unwritable(directory, &cause))?;
    }
    for (staged, target) in &moves {
        fs::rename(staged, target).map_err(|cause| unwritable(target, &cause))?;
    }
    Ok(report)
}

fn unwritable(target: &OsPath, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write it: {cause}")).in_file(target.display())
}

/// The names that have been found fit, by their exact spelling.
struct Places<'a> {
    root: &'a OsPath,
    folders: foldhash::HashSet<String>,
    files: foldhash::HashSet<String>,
}

impl Places<'_> {
    fn claim(&mut self, path: &Path) -> Result<PathBuf> {
        check_name(path)?;
        let kind_at = |path: &Path| fs::symlink_metadata(self.root.join(path.as_str())).ok();
        let refusal = |cause: String| Error::new(ErrorKind::Refused, cause).in_file(path);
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
        Ok(self.root.join(path.as_str()))
    }
}
