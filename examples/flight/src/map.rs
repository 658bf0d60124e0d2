//! The file that lists a world's tiles.

use serde::{Deserialize, Serialize};
use sutler::{Bounds, Key, Scene};

#[derive(Deserialize, Serialize)]
pub(crate) struct Map {
    /// The radius of the valley that circles the origin, in metres.
    pub(crate) valley_radius: f32,
    pub(crate) tiles: Vec<Tile>,
}

impl Map {
    pub(crate) const FILE: &str = "map.json";
}

/// A square of land. Its model is in the world's own coordinates.
#[derive(Deserialize, Serialize)]
pub(crate) struct Tile {
    pub(crate) model: Key<Scene>,
    pub(crate) min: [f32; 3],
    pub(crate) max: [f32; 3],
}

impl Tile {
    pub(crate) fn bounds(&self) -> Bounds {
        Bounds { min: self.min, max: self.max }
    }
}
