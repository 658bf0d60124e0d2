//! A step on a built-in kind. Register it with `.step(Premultiply::<1>)`.

use sutler::{Bitmap, CookContext, CookStep, LoadResult, Setting, import_settings};

import_settings! {
    pub(crate) struct AlphaSettings {
        /// Whether the colours are multiplied by alpha.
        premultiply: bool = Setting::switch("premultiply", true),
    }
}

pub(crate) struct Premultiply<const VERSION: u32>;

impl<const VERSION: u32> CookStep for Premultiply<VERSION> {
    type Asset = Bitmap;
    type Settings = AlphaSettings;
    const NAME: &'static str = "premultiply";
    const VERSION: u32 = VERSION;

    fn applies(&self, settings: &AlphaSettings) -> bool {
        settings.premultiply
    }

    fn run(
        &self,
        bitmap: Bitmap,
        _: &AlphaSettings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Bitmap> {
        Ok(bitmap.map_pixels(context.pool(), |[r, g, b, a]| [r * a, g * a, b * a, a])?)
    }
}
