//! Writes an asset's preview as a PNG file, whole or not at all.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use sutler::vfs::disk::{Output, OutputFormat};
use sutler::{Assets, Info, Picture, Settings, vfs};

use crate::failure::Failure;

/// The type of the empty PNG chunk that follows a preview's header. Its last capital makes it
/// "unsafe to copy", so an editor drops it, and a preview that was painted over is the user's.
const PREVIEW_CHUNK: [u8; 4] = *b"suTL";

pub(crate) const FORMAT: OutputFormat =
    OutputFormat::new("this is not a preview that Sutler made", |start| {
        start.starts_with(b"\x89PNG") && start.get(37..41) == Some(&PREVIEW_CHUNK)
    });

pub(crate) fn write(asset: &Info, file: &Path, output: &Output) -> Result<(), Failure> {
    let fail =
        |cause: String| Failure::Message(format!("cannot write \"{}\": {cause}", file.display()));
    let picture =
        asset.preview().ok_or_else(|| fail(format!("kind {} has no preview", asset.kind())))?;
    Ok(output.write(&encode(&picture).map_err(|cause| fail(cause.to_string()))?)?)
}

/// The files on disk that were read for an asset. Its folder's other files are not inputs, as the
/// current folder is the usual source and the usual place for a preview.
pub(crate) fn inputs(assets: &Assets, asset: &Info) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(vfs::Path::new(Settings::FILE));
    let (mut left, mut seen) = (vec![asset.clone()], HashSet::new());
    while let Some(asset) = left.pop() {
        if seen.insert(asset.id()) {
            paths.extend(asset.files().into_iter().map(|(path, _)| path));
            left.extend(asset.dependencies().iter().filter_map(|it| assets.find(it.key())));
        }
    }
    let files = paths.iter().filter_map(|path| assets.tree().find(path).ok()?);
    let mounts = assets.tree().mounts();
    let libraries = mounts.iter().filter_map(vfs::Mount::location).filter(|it| !it.is_dir());
    files.filter_map(|file| file.disk_path()).chain(libraries.map(Path::to_owned)).collect()
}

fn encode(picture: &Picture) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_chunk(png::chunk::ChunkType(PREVIEW_CHUNK), &[])?;
    writer.write_image_data(picture.rgba8())?;
    writer.finish()?;
    Ok(bytes)
}
