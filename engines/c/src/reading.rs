//! The data of assets, by kind. Every pointer that leaves here is into a handle's view.

mod audio;
mod bytes;
mod font;
mod geometry;
mod image;
mod sprite;
mod value_tree;
mod values;

pub(crate) use font::Uploads;
pub(crate) use image::Parts as ImageParts;
pub(crate) use value_tree::ValueTree;
