//! Answers Bevy's questions about paths from a tree.

use std::io;
use std::path::Path as BevyPath;
use std::sync::Arc;

use bevy_asset::io::{AssetReader, AssetReaderError, PathStream, VecReader};
use sutler::vfs::{self, ErrorKind, Path, Tree};

use super::changes::Changes;
use super::file_reader::FileReader;
use super::listing;
use crate::images;

type Result<T> = std::result::Result<T, AssetReaderError>;

#[derive(Clone)]
pub(super) struct TreeReader {
    files: Tree,
    changes: Arc<Changes>,
}

impl TreeReader {
    pub(super) fn new(files: Tree, changes: Arc<Changes>) -> Self {
        Self { files, changes }
    }

    /// Finds the file that has this ending after an asset's path.
    fn find(&self, asset: &BevyPath, ending: &str) -> Result<vfs::File> {
        let path = Path::new(&format!("{}{ending}", asset.display())).map_err(reader_error)?;
        self.changes.record_file(&path, asset);
        let file = self.files.find(&path).map_err(reader_error)?;
        file.ok_or_else(|| AssetReaderError::NotFound(asset.to_owned()))
    }
}

impl AssetReader for TreeReader {
    async fn read<'a>(&'a self, path: &'a BevyPath) -> Result<FileReader> {
        self.find(path, "").map(FileReader::new)
    }

    async fn read_meta<'a>(&'a self, path: &'a BevyPath) -> Result<VecReader> {
        let meta = self.find(path, ".meta")?.read().map_err(reader_error)?;
        let is_cooked_only = self.find(path, "").is_ok_and(|file| !file.has_source());
        Ok(VecReader::new(match str::from_utf8(&meta) {
            Ok(meta) if is_cooked_only => images::redirect_meta(meta).into_bytes(),
            _ => meta.to_vec(),
        }))
    }

    async fn read_directory<'a>(&'a self, path: &'a BevyPath) -> Result<Box<PathStream>> {
        let folder = Path::new(&path.to_string_lossy()).map_err(reader_error)?;
        self.changes.record_folder(&folder, path);
        if !self.is_directory(path).await? {
            return Err(AssetReaderError::NotFound(path.to_owned()));
        }
        let (names, path) =
            (listing::names(&self.files, &folder).map_err(reader_error)?, path.to_owned());
        let paths = names.into_iter().map(move |name| listing::child(&path, &name));
        Ok(Box::new(futures_lite::stream::iter(paths)))
    }

    async fn is_directory<'a>(&'a self, path: &'a BevyPath) -> Result<bool> {
        let ours = Path::new(&path.to_string_lossy()).map_err(reader_error)?;
        // Bevy asks this of every file that it lists, and finding a file costs less.
        if !ours.is_root() && self.files.find(&ours).map_err(reader_error)?.is_some() {
            return Ok(false);
        }
        match self.files.root().subfolder(&ours) {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.changes.record_folder(&ours, path);
                Err(AssetReaderError::NotFound(path.to_owned()))
            }
            Err(error) => Err(reader_error(error)),
        }
    }
}

fn reader_error(error: vfs::Error) -> AssetReaderError {
    io::Error::from(error).into()
}
