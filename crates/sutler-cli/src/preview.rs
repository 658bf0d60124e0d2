//! Writes an asset's preview as a PNG file, whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use sutler::{Info, Picture};

use crate::failure::Failure;

pub(crate) fn write(asset: &Info, file: &Path) -> Result<(), Failure> {
    let fail =
        |cause: String| Failure::Message(format!("cannot write \"{}\": {cause}", file.display()));
    let picture =
        asset.preview().ok_or_else(|| fail(format!("kind {} has no preview", asset.kind())))?;
    encode(&picture).and_then(|png| replace(file, &png)).map_err(|cause| fail(cause.to_string()))
}

fn encode(picture: &Picture) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture.rgba8())?;
    writer.finish()?;
    Ok(bytes)
}

fn replace(file: &Path, content: &[u8]) -> io::Result<()> {
    // Renaming over a device such as /dev/null would replace the device.
    if fs::metadata(file).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(file, content);
    }
    let folder = file.parent().unwrap_or(file);
    // Created as any file is, because a temporary file's own permissions are its owner's alone.
    let mut temporary =
        tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    temporary.write_all(content)?;
    temporary.persist(file)?;
    Ok(())
}
