//! What the benchmark needs of a graphics API.

use harness::Figures;
use harness::usage::Usage;
use sutler::{Texture, Upload, UploadLevels};

pub trait Backend {
    type Engine: UploadLevels<Texture> + 'static;

    fn engine(&self) -> Self::Engine;

    /// The mip levels that an object has. A placeholder has none.
    fn levels(object: &<Self::Engine as Upload<Texture>>::Object) -> u32;

    /// Ends a frame.
    fn submit(&self) {}

    /// Waits for all that has been uploaded, and stops the clock.
    fn finish(&self, usage: Usage) -> Figures;
}
