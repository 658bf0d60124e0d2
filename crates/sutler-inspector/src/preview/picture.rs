//! An asset's picture as a PNG.

use serde::Deserialize;
use sutler::{Animation, Bitmap, Picture, Rect, Surface, Texture};

use super::{PreviewAsset, Version};
use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;
use crate::shipped;

const MAX_SIDE: u32 = 4096;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Query {
    level: u32,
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
    let (key, query) = (call.key()?, call.arguments::<Query>()?);
    let version = match shipped::profile(call)? {
        Some(_) if call.game.monitor.cooker().is_none() => {
            return Err(HttpError::new(409, "the game does not cook on demand"));
        }
        Some(profile) => Version::Shipped { profile, target: query.target.clone() },
        None if query.is_source => Version::Source,
        None => Version::Game,
    };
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
    let whole =
        |surface: Surface<'_>| Picture::new(surface.width(), surface.height(), surface.to_rgba8());
    if let Some(texture) = asset.value::<Texture>() {
        texture.surface(query.level, query.layer).map(whole)
    } else if let Some(bitmap) = asset.value::<Bitmap>() {
        bitmap.surface(query.level, query.layer).map(whole)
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
        for row in band.chunks(stride) {
            for (sum, pixels) in sums.iter_mut().zip(row.chunks(factor)) {
                for [r, g, b, a] in pixels.iter().map(|pixel| pixel.map(u64::from)) {
                    *sum = [sum[0] + r * a, sum[1] + g * a, sum[2] + b * a, sum[3] + a, sum[4] + 1];
                }
            }
        }
        small.extend(sums.into_iter().flat_map(|[r, g, b, a, count]| {
            [r / a.max(1), g / a.max(1), b / a.max(1), a / count].map(|value| value as u8)
        }));
    }
    Picture::new(width, height, small)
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
