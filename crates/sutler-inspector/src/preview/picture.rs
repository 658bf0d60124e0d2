//! An asset's picture as a PNG.

use serde::Deserialize;
use sutler::{Animation, Bitmap, Key, Kind, Picture, Rect, Surface, Texture};

use super::{PreviewAsset, Version};
use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;
use crate::shipped;

const MAX_SIDE: u32 = 4096;
/// So many products of two bytes add up within 32 bits.
const MAX_ROWS_SUMMED: usize = 1 << 16;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Query {
    level: Option<u32>,
    layer: u32,
    frame: Option<usize>,
    channel: Option<Channel>,
    fit: Option<u32>,
    stamp: Option<String>,
    is_source: bool,
    target: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Channel {
    R,
    G,
    B,
    A,
    Rgb,
}

pub(crate) fn picture(call: &Call<'_>) -> RouteResult {
    let (mut key, query) = (call.key()?, call.arguments::<Query>()?);
    let version = match shipped::profile(call)? {
        Some(_) if call.game.monitor.cooker().is_none() => {
            return Err(HttpError::new(409, "the game does not cook on demand"));
        }
        Some(profile) => Version::Shipped { profile, target: query.target.clone() },
        None if query.is_source => Version::Source,
        None => Version::Game,
    };
    // A thumbnail names no level, and need not wait for mip levels to be made.
    if query.level.is_none()
        && version == Version::Game
        && key.kind() == Texture::NAME
        && !key.as_str().ends_with('}')
        && call.game.live_asset(&key).is_none()
    {
        key = Key::<Texture>::from(key.as_str()).with_flag("NoMips", "").into();
    }
    let asset = call.session.previews.view(call, &key, version)?;
    let reply = match chosen(&asset, &query).filter(|picture| !picture.rgba8().is_empty()) {
        None => Reply { status: 204, ..Reply::new("image/png", Vec::new()) },
        Some(picture) => {
            let picture = query.channel.into_iter().fold(picture, isolated);
            let picture = shrunk(picture, query.fit.unwrap_or(MAX_SIDE).clamp(1, MAX_SIDE));
            Reply::new("image/png", encoded(&picture).map_err(HttpError::internal)?)
        }
    };
    Ok(Reply { is_cacheable: query.stamp.is_some(), ..reply })
}

fn chosen(asset: &PreviewAsset, query: &Query) -> Option<Picture> {
    let level = query.level.unwrap_or(0);
    let whole =
        |surface: Surface<'_>| Picture::new(surface.width(), surface.height(), surface.to_rgba8());
    if let Some(texture) = asset.value::<Texture>() {
        texture.surface(level, query.layer).map(whole)
    } else if let Some(bitmap) = asset.value::<Bitmap>() {
        bitmap.surface(level, query.layer).map(whole)
    } else if let Some((animation, index)) = asset.value::<Animation>().zip(query.frame) {
        let frame = animation.frames().get(index)?;
        cropped(&frame.texture.read().surface(0, 0).map(whole)?, frame.rect)
    } else {
        asset.info.preview()
    }
}

fn cropped(picture: &Picture, rect: Rect) -> Option<Picture> {
    let (left, top) = (usize::try_from(rect.x).ok()?, usize::try_from(rect.y).ok()?);
    let rows = picture.rgba8().chunks_exact(picture.width().max(1) as usize * 4).skip(top);
    let rows: Vec<_> = (rows.take(rect.height as usize))
        .map(|row| row.get(left * 4..(left + rect.width as usize) * 4))
        .collect::<Option<_>>()?;
    Some(Picture::new(rect.width, rows.len() as u32, rows.concat()))
}

/// One channel in grey, or the colours without their alpha.
fn isolated(picture: Picture, channel: Channel) -> Picture {
    let (pixels, _) = picture.rgba8().as_chunks();
    let shown = pixels.iter().flat_map(|&[r, g, b, a]| match channel {
        Channel::R => [r, r, r, 255],
        Channel::G => [g, g, g, 255],
        Channel::B => [b, b, b, 255],
        Channel::A => [a, a, a, 255],
        Channel::Rgb => [r, g, b, 255],
    });
    Picture::new(picture.width(), picture.height(), shown.collect::<Vec<_>>())
}

/// By a whole factor. Colours count by their alpha, so that unseen ones do not bleed.
fn shrunk(picture: Picture, longest_side: u32) -> Picture {
    let factor = picture.width().max(picture.height()).div_ceil(longest_side);
    if factor <= 1 {
        return picture;
    }
    let (width, height) = (picture.width().div_ceil(factor), picture.height().div_ceil(factor));
    let (stride, factor) = (picture.width() as usize, factor as usize);
    let mut small = Vec::with_capacity(width as usize * height as usize * 4);
    for band in picture.rgba8().as_chunks::<4>().0.chunks(stride * factor) {
        let mut sums = vec![[0_u64; 5]; width as usize];
        for rows in band.chunks(stride.saturating_mul(MAX_ROWS_SUMMED)) {
            let row_count = (rows.len() / stride) as u64;
            for (sum, columns) in sums.iter_mut().zip(column_sums(rows, stride).chunks(factor)) {
                for [r, g, b, a] in columns.iter().map(|column| column.map(u64::from)) {
                    *sum = [sum[0] + r, sum[1] + g, sum[2] + b, sum[3] + a, sum[4] + row_count];
                }
            }
        }
        small.extend(sums.into_iter().flat_map(|[r, g, b, a, count]| {
            [r / a.max(1), g / a.max(1), b / a.max(1), a / count].map(|value| value as u8)
        }));
    }
    Picture::new(width, height, small)
}

/// The colours times their alpha, and the alpha. This is the loop that the compiler vectorises.
fn column_sums(rows: &[[u8; 4]], width: usize) -> Vec<[u32; 4]> {
    let mut sums = vec![[0; 4]; width];
    for row in rows.chunks(width) {
        for (sum, pixel) in sums.iter_mut().zip(row) {
            let weights = [pixel[3], pixel[3], pixel[3], 1];
            for channel in 0..4 {
                sum[channel] += u32::from(u16::from(pixel[channel]) * u16::from(weights[channel]));
            }
        }
    }
    sums
}

fn encoded(picture: &Picture) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fastest);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture.rgba8())?;
    writer.finish()?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pixel_of_a_shrunk_picture_is_the_mean_of_its_square_weighted_by_alpha() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..50 {
            let [width, height, fit] = [40, 40, 12].map(|most| random.usize(1..most));
            let pixels: Vec<_> =
                (0..width * height).map(|_| random.u32(..).to_le_bytes()).collect();
            let picture = Picture::new(width as u32, height as u32, pixels.concat());
            let (small, factor) = (shrunk(picture, fit as u32), width.max(height).div_ceil(fit));
            let mut squares = vec![Vec::new(); small.rgba8().len() / 4];
            for (at, pixel) in pixels.iter().enumerate() {
                let square = at / width / factor * small.width() as usize + at % width / factor;
                squares[square].push(pixel.map(usize::from));
            }
            for (square, shown) in squares.iter().zip(small.rgba8().as_chunks::<4>().0) {
                let alpha: usize = square.iter().map(|pixel| pixel[3]).sum();
                let green: usize = square.iter().map(|pixel| pixel[1] * pixel[3]).sum();
                assert!(alpha == 0 || usize::from(shown[1]) == green / alpha);
                assert_eq!(usize::from(shown[3]), alpha / square.len());
            }
        }
    }

    #[test]
    fn a_very_tall_picture_shrinks_without_overflow() {
        let picture = Picture::new(1, 70_000, vec![255; 70_000 * 4]);
        assert_eq!(shrunk(picture, 1).rgba8()[..], [255; 4]);
    }
}
