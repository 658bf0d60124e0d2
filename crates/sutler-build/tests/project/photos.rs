//! Images that compress as photographs do, and builds of them for a profile.

use std::sync::Arc;

use sutler::{Assets, Bitmap, GpuFamily};
use sutler_build::{Build, Report};

use crate::studio::*;

/// Keeps the images from being taken for another role by their content.
pub(crate) const COLOR: &str = "role = 'color'\n";

/// A square of RGBA8, with waves and a little grain.
pub(crate) fn photo(side: u32, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let [a, b, c] = [(); 3].map(|()| 0.03 + random.f32() * 0.05);
    let pixel = |at: u32| {
        let (x, y) = ((at % side) as f32, (at / side) as f32);
        let light = 120.0 + 50.0 * (a * x + 3.0 * (b * y).sin()).sin() + 14.0 * random.f32();
        let tint = 25.0 * (c * (x - y)).sin();
        [light + tint + 20.0, light, light - tint - 30.0, 255.0].map(|value| value as u8)
    };
    (0..side * side).flat_map(pixel).collect()
}

pub(crate) fn photo_png(side: u32, seed: u64) -> Vec<u8> {
    png_of(side, side, &photo(side, seed))
}

pub(crate) fn photo_jpeg(side: u16, seed: u64) -> Vec<u8> {
    let (mut file, pixels) = (Vec::new(), photo(side.into(), seed));
    let encoder = jpeg_encoder::Encoder::new(&mut file, 80);
    encoder.encode(&pixels, side, side, jpeg_encoder::ColorType::Rgba).unwrap();
    file
}

/// A GLB whose one material has `image` as its colour.
pub(crate) fn model(image: &[u8]) -> Vec<u8> {
    crate::images::glb(r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#, image)
}

#[track_caller]
pub(crate) fn bitmap(assets: &Assets, key: &str) -> Arc<Bitmap> {
    assets.load::<Bitmap>(key).unwrap().snapshot()
}

/// Every surface, as it is stored.
pub(crate) fn stored(bitmap: &Bitmap) -> Vec<u8> {
    bitmap.surfaces().flat_map(|surface| surface.pixels().to_vec()).collect()
}

/// Of the colour of two bitmaps' largest levels, in dB.
pub(crate) fn psnr(found: &Bitmap, source: &Bitmap) -> f64 {
    let (found, source) = (found.to_rgba8(), source.to_rgba8());
    let colors = found.iter().zip(source.iter()).enumerate().filter(|(at, _)| at % 4 < 3);
    let sum: f64 = colors.map(|(_, (a, b))| f64::from(a.abs_diff(*b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * (found.len() / 4 * 3) as f64 / sum).log10()
}

impl Studio {
    #[track_caller]
    pub(crate) fn build_for(&self, profile: &str) -> Report {
        self.build_for_with(profile, |build| build)
    }

    #[track_caller]
    pub(crate) fn build_for_with(
        &self,
        profile: &str,
        set_up: impl FnOnce(Build<'_>) -> Build<'_>,
    ) -> Report {
        let project = self.project().profile(profile);
        let build = project.build(self.at("game.pak")).cache(self.at("cache"));
        let report = set_up(build).run().unwrap();
        assert!(!report.has_failed(), "{:#?}", report.findings);
        report
    }

    pub(crate) fn open_on(&self, pack: &str, families: &[GpuFamily]) -> Assets {
        Assets::builder().threads(0).source(self.at(pack)).device_formats(families).build().unwrap()
    }
}
