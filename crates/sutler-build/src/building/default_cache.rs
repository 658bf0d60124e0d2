//! Where a build keeps its cache unless it is told: in the user's own cache folder.
//!
//! A cache holds names and cooked content unencrypted, so it must not lie beside the output, which
//! gets uploaded, or among the assets, which may be too.

use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use sutler::{Error, ErrorKind, Result};
use tempfile::TempDir;

use super::cache::{self, Cache};
use crate::{Finding, io_error};

/// The file in each cache that has the path of its project's folder.
pub(super) const OWNER: &str = "project";

/// The folder of a cache that is not kept, and a finding that says so.
pub(super) type Temporary = (TempDir, Finding);

/// Opens the cache of the project in `root`. Where the user has no cache folder, as in some
/// containers, it is a temporary one.
pub(super) fn open(root: &Path) -> Result<(Cache, Option<Temporary>)> {
    let error = match open_kept(root) {
        Ok(cache) => return Ok((cache, None)),
        Err(error) => error,
    };
    let folder = tempfile::tempdir().map_err(io_error("write in", &std::env::temp_dir()))?;
    let message = format!("what was cooked is not kept: {}", error.message());
    let finding =
        Finding::warning(error.file().unwrap_or("."), message, "name a folder with --cache");
    Ok((Cache::open(folder.path())?, Some((folder, finding))))
}

/// It also removes the caches of projects that are gone.
fn open_kept(root: &Path) -> Result<Cache> {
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
