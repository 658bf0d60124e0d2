//! Where a build keeps its cache unless it is told: in the user's own cache folder.
//!
//! A cache holds names and cooked content unencrypted, so it must not lie beside the output, which
//! gets uploaded, or among the assets, which may be too.

use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use sutler::{Error, ErrorKind, Result};

use super::cache::{self, Cache};
use crate::io_error;

/// The file in each cache that has the path of its project's folder.
pub(super) const OWNER: &str = "project";

/// Opens the cache of the project in `root`, and removes those of projects that are gone.
pub(super) fn open(root: &Path) -> Result<Cache> {
    let all = folder()?;
    let own = all.join(&cache::key(&root.as_os_str().as_encoded_bytes())[..32]);
    let is_new = !own.exists();
    let cache = Cache::open(&own)?;
    if is_new {
        for other in fs::read_dir(&all).into_iter().flatten().flatten() {
            let owner = fs::read_to_string(other.path().join(OWNER)).unwrap_or_default();
            if !owner.is_empty() && matches!(fs::exists(owner), Ok(false)) {
                Cache::remove(&other.path());
            }
        }
        if let Some(root) = root.to_str() {
            let file = own.join(OWNER);
            sutler::vfs::disk::replace(&file, root.as_bytes()).map_err(io_error("write", &file))?;
        }
    }
    Ok(cache)
}

fn folder() -> Result<PathBuf> {
    let folders = etcetera::choose_base_strategy()
        .map_err(|_| Error::new(ErrorKind::NotFound, "this user has no home folder"))?;
    let folder = folders.cache_dir().join("sutler").join("build");
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).map_err(io_error("make", &folder))?;
    Ok(folder)
}
