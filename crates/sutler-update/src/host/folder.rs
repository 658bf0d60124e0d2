//! A folder as a host: one that a web server serves, a network share or a USB stick.

#[cfg(feature = "publish")]
mod writing;

use std::fs;
use std::io::{self, Seek, SeekFrom};
use std::path::PathBuf;

use super::{GetOptions, Host, Reply, Try, Version};
use crate::{Error, ErrorKind, Result};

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
            let cause = "this is a folder, and not Sutler's file";
            return Err(Error::new(ErrorKind::Refused, cause).into());
        }
        let start = file.seek(SeekFrom::Start(range.map_or(0, |range| range.start)))?;
        let (body, version) = (Box::new(file), Version::default());
        Ok(Some(Reply { body, start, has_ranges: Some(true), is_web_page: false, version }))
    }

    #[cfg(feature = "publish")]
    fn writable(&self) -> Option<&dyn super::writing::WritableHost> {
        Some(self)
    }

    fn is_remote(&self) -> bool {
        false
    }
}
