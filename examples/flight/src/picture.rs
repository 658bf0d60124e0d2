//! Writes PNG files.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

/// `rgba` is rows of 8-bit sRGB from the top.
pub(crate) fn save(path: &Path, [width, height]: [u32; 2], rgba: &[u8]) -> io::Result<()> {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgba)?;
    Ok(writer.finish()?)
}
