//! Draws on a real device, and reads the pixels back.

mod meshes;
mod stage;
mod text;
mod textures;
