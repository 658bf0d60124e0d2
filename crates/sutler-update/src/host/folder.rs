//! A folder as a host: one that a web server serves, a network share or a USB stick.

mod lock;

use std::fs;
use std::io::{self, Seek, SeekFrom};
use std::path::PathBuf;

use sutler_vfs::disk::AtomicFile;

use super::{Condition, GetOptions, Host, Listed, Reply, Try};
use crate::{Error, ErrorKind, Result};
use lock::Lock;

pub(super) struct Folder {
    name: PathBuf,
    root: PathBuf,
}

impl Folder {
    pub(super) fn new(name: &str) -> Result<Self> {
        Ok(Self { name: name.into(), root: std::path::absolute(name)? })
    }

    /// A file in the folder's place is a fault of the host, which a build's cache outlives, and not
    /// of its address.
    fn path(&self, key: &str) -> Result<PathBuf> {
        if self.root.is_file() {
            let cause = format!("{:?} is a file, and a folder is needed", self.name);
            return Err(Error::invalid(cause));
        }
        Ok(self.root.join(key))
    }
}

fn if_there<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Host for Folder {
    fn name_of(&self, key: &str) -> String {
        self.name.join(key).display().to_string()
    }

    fn get(&self, key: &str, GetOptions { range, .. }: GetOptions) -> Try<Option<Reply>> {
        let Some(mut file) = if_there(fs::File::open(self.path(key)?))? else {
            return Ok(None);
        };
        if file.metadata()?.is_dir() {
            return Err(
                Error::new(ErrorKind::Refused, "this is a folder, and not Sutler's file").into()
            );
        }
        let start = file.seek(SeekFrom::Start(range.map_or(0, |range| range.start)))?;
        Ok(Some(Reply {
            body: Box::new(file),
            start,
            has_ranges: Some(true),
            is_web_page: false,
            tag: None,
            generation: None,
        }))
    }

    fn put(&self, key: &str, bytes: &[u8], condition: Condition<'_>) -> Try<bool> {
        let file = self.path(key)?;
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        let _lock;
        if let Condition::Replacing(expected, _) = condition {
            _lock = Lock::take(&self.root)?;
            if if_there(fs::read(&file))?.as_ref() != expected.map(|version| &version.bytes) {
                return Ok(false);
            }
        }
        AtomicFile::create(&file)?.commit_with(bytes)?;
        Ok(true)
    }

    fn list(&self, folder: &str) -> Try<Vec<Listed>> {
        let mut all = Vec::new();
        for entry in if_there(fs::read_dir(self.path(folder)?))?.into_iter().flatten() {
            let entry = entry?;
            // Another publisher's draft may have been renamed by now.
            if let Some(file) = if_there(fs::metadata(entry.path()))?.filter(fs::Metadata::is_file)
            {
                let name = entry.file_name().to_string_lossy().into_owned();
                all.push(Listed { name, size: file.len(), modified: file.modified().ok() });
            }
        }
        Ok(all)
    }

    fn delete(&self, key: &str) -> Try<()> {
        Ok(if_there(fs::remove_file(self.path(key)?)).map(drop)?)
    }

    fn is_remote(&self) -> bool {
        false
    }
}
