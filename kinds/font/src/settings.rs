//! The import settings of fonts.

use sutler_core::{Setting, import_settings};

import_settings! {
    /// How a scalable font is imported. A descriptor's flags go before these.
    pub struct FontSettings {
        /// Whether the font loads as distance fields.
        pub msdf as MSDF: bool = Setting::switch("msdf", false),
    }
}
