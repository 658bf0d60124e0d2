//! The `sutler.toml` on disk, which is replaced whole, and only if it is as it was read.

use std::io::{self, Write};
use std::path::PathBuf;
use std::{fs, str};

use sutler::Settings;
use sutler::settings::SettingsSchema;
use sutler::vfs::disk::AtomicFile;
use sutler::vfs::{Layer, Mount, Tree};

use crate::reply::HttpError;

/// The folder whose `sutler.toml` the game goes by, or would if it had one.
pub(crate) fn project_folder(tree: &Tree) -> Option<PathBuf> {
    let folder = |mount: &Mount| {
        let location = mount.location().filter(|location| location.is_dir())?;
        // An install is a folder too, of packs, whose files have digests.
        let mut files = mount.alone().files().flatten();
        let is_plain = files.next().is_none_or(|file| file.digest().is_none());
        (is_plain && mount.prefix().is_root()).then(|| location.to_owned())
    };
    match tree.file(Settings::FILE) {
        Ok(file) => folder(file.mount()),
        Err(_) => {
            tree.mounts().iter().filter(|mount| mount.layer() == Layer::Base).find_map(folder)
        }
    }
}

pub(super) struct ProjectFile {
    pub(super) path: PathBuf,
    /// None if there is no such file yet.
    bytes: Option<Vec<u8>>,
}

impl ProjectFile {
    pub(super) fn read(folder: PathBuf) -> Result<Self, HttpError> {
        // A tree ignores letter case, and the disk may not.
        let mut names =
            fs::read_dir(&folder).into_iter().flatten().flatten().map(|it| it.file_name());
        let name = names.find(|name| name.eq_ignore_ascii_case(Settings::FILE));
        Self::at(folder.join(name.unwrap_or_else(|| Settings::FILE.into())))
    }

    fn at(path: PathBuf) -> Result<Self, HttpError> {
        match fs::read(&path) {
            Ok(bytes) => Ok(Self { path, bytes: Some(bytes) }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Self { path, bytes: None }),
            Err(cause) => {
                Err(HttpError::internal(format!("cannot read {}: {cause}", path.display())))
            }
        }
    }

    pub(super) fn revision(&self) -> String {
        crate::stamp::hash(&self.bytes)
    }

    pub(super) fn expect_revision(&self, revision: &str) -> Result<(), HttpError> {
        if self.revision() == revision {
            return Ok(());
        }
        let cause = "sutler.toml has changed since it was shown, so nothing was saved; try again";
        Err(HttpError::new(409, cause))
    }

    pub(super) fn lossy_text(&self) -> String {
        String::from_utf8_lossy(self.bytes.as_deref().unwrap_or_default()).into_owned()
    }

    pub(super) fn text(&self) -> Result<&str, HttpError> {
        str::from_utf8(self.bytes.as_deref().unwrap_or(b"version = 1\n")).map_err(|_| {
            HttpError::new(422, "sutler.toml is not UTF-8; save it as that, and try again")
        })
    }

    /// None if it cannot be parsed.
    pub(super) fn settings(&self, schema: &SettingsSchema) -> Option<Settings> {
        Settings::parse(self.bytes.as_deref().unwrap_or_default(), schema).ok()
    }

    pub(super) fn replace(&mut self, text: &str) -> Result<(), HttpError> {
        self.write(text)?;
        self.bytes = Some(text.into());
        Ok(())
    }

    fn write(&self, text: &str) -> Result<(), HttpError> {
        let failed =
            |cause| HttpError::internal(format!("cannot save {}: {cause}", self.path.display()));
        if self.bytes.is_none() {
            let file = fs::File::create_new(&self.path);
            return file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(failed);
        }
        // A link stays one.
        let target = self.path.canonicalize().map_err(failed)?;
        if fs::metadata(&target).map_err(failed)?.permissions().readonly() {
            let cause = "sutler.toml is read-only; check it out, and try again";
            return Err(HttpError::new(409, cause));
        }
        let mut file = AtomicFile::create(&target).map_err(failed)?;
        file.write_all(text.as_bytes()).and_then(|()| file.sync()).map_err(failed)?;
        // Another inspector of this folder must not save between the check and the rename. Not
        // every file system has locks, and those of Windows would bar the check itself.
        #[cfg(unix)]
        let _lock = fs::File::open(&target).and_then(|old| old.lock().map(|()| old));
        // Writing took a while, in which an editor may have saved.
        Self::at(self.path.clone())?.expect_revision(&self.revision())?;
        file.commit().map_err(failed)
    }
}
