//! Fonts, with text layout and distance fields.
//!
//! A game uses these through the `sutler` crate.

#[cfg(feature = "msdf")]
mod cooked;
#[cfg(feature = "font")]
pub mod font;
#[cfg(feature = "font")]
mod formats;
#[cfg(feature = "msdf")]
mod msdf;
#[cfg(all(feature = "font", feature = "inspect"))]
mod preview;
pub mod settings;
#[cfg(feature = "msdf")]
mod steps;

#[cfg(feature = "font")]
pub use font::Font;
use sutler_core::{Registry, register_kind};

const EXTENSIONS: &[&str] = &["ttf", "otf", "ttc", "otc", "fnt"];
const TRUETYPE_EXTENSIONS: &[&str] = &["ttf", "otf", "ttc", "otc"];

/// Adds this crate's kinds. Where two read one extension, the later is its default.
pub fn register(registry: &mut Registry) {
    registry.settings::<settings::FontSettings>();
    register_kind!(registry, Font, "font", EXTENSIONS, feature = "font");
    registry.hints("font").foreign_formats = &[("WOFF", &["woff", "woff2"], "ttf")];
    #[cfg(not(feature = "bmfont"))]
    registry.declare_format("font", &["fnt"], "bmfont");
    #[cfg(not(feature = "truetype"))]
    registry.declare_format("font", TRUETYPE_EXTENSIONS, "truetype");
    #[cfg(feature = "msdf")]
    steps::register(registry);
}
