//! Writes a project's first `sutler.toml`.

use std::io::Write;
use std::path::{Path, PathBuf};

use sutler::{Error, ErrorKind, Result, Settings};

use crate::{Project, io_error};

const PROJECT: &str = include_str!("init/project.toml");
const RULES: &str = include_str!("init/rules.toml");

impl Project {
    /// Writes a commented `sutler.toml` in `folder`, and returns its path. It never overwrites.
    pub fn init(folder: impl AsRef<Path>) -> Result<PathBuf> {
        Self::init_with(folder, "")
    }

    /// As [`init`](Self::init), with settings and rules of your own as TOML.
    pub fn init_with(folder: impl AsRef<Path>, settings: &str) -> Result<PathBuf> {
        let (folder, text) = (folder.as_ref(), [PROJECT, settings, RULES].concat());
        Settings::parse(text.as_bytes(), &sutler::settings::schema())?;
        let file = folder.join(Settings::FILE);
        std::fs::create_dir_all(folder).map_err(io_error("make", folder))?;
        if file.exists() {
            let error = Error::new(ErrorKind::Refused, "it is there already");
            return Err(error
                .in_file(file.display())
                .with_remedy("edit it, or move it away first"));
        }
        let mut new = std::fs::File::create_new(&file).map_err(io_error("create", &file))?;
        if let Err(cause) = new.write_all(text.as_bytes()) {
            _ = std::fs::remove_file(&file);
            return Err(io_error("write", &file)(cause));
        }
        Ok(file)
    }
}
