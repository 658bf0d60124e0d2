//! Draws on a real device, and reads the pixels back.

mod blocks;
mod harness;
mod meshes;
mod scene_levels;
mod streaming;
mod text;
mod textures;
