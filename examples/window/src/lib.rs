//! What the 3D examples need of wgpu and winit, so that their own code is about Sutler.

mod frame;
mod graphics;
mod offscreen;
mod window;

pub use frame::Frame;
pub use graphics::Graphics;
pub use offscreen::Offscreen;
pub use window::{Example, run};
pub use winit::{event, keyboard};

/// Any error, as the examples only print theirs.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
