//! `sutler put`, `rm` and `compact`

use std::io::{self, Read};
use std::path::PathBuf;

use serde_json::json;
use sutler::vfs::{self, Library, Transaction};

use crate::failure::Failure;
use crate::output;
use crate::sources::{Target, version_parser};

/// Add a file to a pack or database, or replace one
#[derive(clap::Args)]
#[command(after_help = "Example:
  sutler put game.pak art/ship.png ~/new-ship.png --author Ada")]
pub(crate) struct Put {
    /// The file's path in the library, or a folder there with a / at its end
    #[arg(value_name = "PATH", index = 2)]
    path: String,

    /// The file on disk, or - for standard input
    #[arg(value_name = "FILE", index = 3)]
    file: PathBuf,

    #[command(flatten)]
    stamp: Stamp,

    #[command(flatten)]
    target: Target,
}

/// Take a file out of a pack or database
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler rm game.pak art/old.png
  sutler rm patch-2.pak art/old.png --deletion")]
pub(crate) struct Rm {
    /// The file's path in the library
    #[arg(value_name = "PATH", index = 2)]
    path: String,

    /// Store a deletion, so that the file is gone from the libraries under this one too
    #[arg(long)]
    deletion: bool,

    #[command(flatten)]
    stamp: Stamp,

    #[command(flatten)]
    target: Target,
}

/// Give back the room that edits have left unused. A signature stays good, and needs no key
#[derive(clap::Args)]
#[command(after_help = "Example:
  sutler compact game.pak")]
pub(crate) struct Compact {
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
struct Stamp {
    /// The version of what is stored [default: the library's]
    #[arg(long, value_name = "N", value_parser = version_parser())]
    version: Option<u64>,

    /// Its author
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
}

impl Stamp {
    fn transaction(&self) -> Transaction {
        let mut transaction = Transaction::new();
        if let Some(version) = self.version {
            transaction.set_version(version);
        }
        if let Some(author) = &self.author {
            transaction.set_author(author);
        }
        transaction
    }
}

impl Put {
    pub(crate) fn run(mut self) -> Result<(), Failure> {
        let (store, mut transaction) = (self.target.open()?, self.stamp.transaction());
        if self.path.ends_with(['/', '\\']) {
            self.path += &self.file.file_name().unwrap_or_default().to_string_lossy();
        }
        if self.file.as_os_str() == "-" {
            let mut bytes = Vec::new();
            let read = io::stdin().read_to_end(&mut bytes);
            read.map_err(|cause| vfs::Error::from(cause).in_file("-"))?;
            transaction.put(&self.path, bytes);
        } else {
            transaction.put_from_disk(&self.path, &self.file);
        }
        store.commit(&transaction)?;
        output::warnings(vfs::Path::new(&self.path)?.check_portable().err());
        Ok(())
    }
}

impl Rm {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let (store, mut transaction) = (self.target.open()?, self.stamp.transaction());
        let path = vfs::Path::new(&self.path)?;
        if store.find(&path)?.is_none()
            && (self.path.contains('*') || !store.list(&path)?.is_empty())
        {
            let cause = "rm takes one file, and not a folder or a glob";
            return Err(Failure::about(&self.path, cause));
        }
        match self.deletion {
            true => transaction.put_deletion(&self.path),
            false => transaction.remove(&self.path),
        };
        Ok(store.commit(&transaction)?)
    }
}

impl Compact {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let size = || std::fs::metadata(&self.target.library).map_or(0, |file| file.len());
        let (store, before) = (self.target.open()?, size());
        if self.target.sign.is_some() {
            if store.signer().is_none() {
                let cause = "it is not signed, and compacting does not sign it; \
                    `sutler meta LIBRARY --sign NAME.key` does";
                return Err(Failure::about(&self.target.library, cause));
            }
            store.commit(&Transaction::new())?;
        }
        store.compact()?;
        let text = format!("{} became {}", output::bytes(before), output::bytes(size()));
        output::summary(json, &json!({ "bytes_before": before, "bytes": size() }), text)
    }
}
