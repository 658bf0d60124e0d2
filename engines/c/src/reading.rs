//! The data of assets, by kind. Every pointer that leaves here is into a handle's view.

mod audio;
mod bytes;
mod font;
mod geometry;
mod image;
mod outline;
mod sprite;
mod values;

pub(crate) use font::Uploads;
pub(crate) use image::pixel_format;
pub(crate) use outline::Outline;
