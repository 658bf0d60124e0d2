//! The import settings of animations.

use sutler_core::{Limit, Setting, import_settings};

import_settings! {
    /// What one `*.anim.xml` may come to.
    pub struct AnimationLimits {
        /// How many frames an animation may have.
        pub frames: Limit = Setting::limit("limit_frames", 1 << 20, Limit::MAX),
    }

    /// What one Aseprite file may come to, as linked cels and tiles let a small one ask for any
    /// amount of drawing. The default takes some seconds.
    pub struct AsepriteLimits {
        /// How many megapixels may be drawn for one picture.
        pub megapixels: Limit = Setting::limit("limit_megapixels", 2000, Limit::MAX),
    }
}
