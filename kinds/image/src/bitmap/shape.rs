//! What an image's layers are, and the order of its surfaces.

use super::full_level_count;

/// What the layers of a bitmap or texture are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// One image.
    Single,
    /// This many images of one size.
    Array(u32),
    /// Six square faces, in the order +X, −X, +Y, −Y, +Z, −Z.
    Cube,
    /// This many cubes, one after another.
    CubeArray(u32),
    /// A volume that is this many slices deep. Each slice is a layer, and each mip level has half
    /// as many as the last. Its surfaces are all the slices of the largest level, then all those
    /// of the second, and so on.
    Volume(u32),
}

impl Shape {
    /// The number of layers in the largest level, counting each face of a cube as one, as GPUs do.
    pub const fn layers(self) -> u32 {
        match self {
            Self::Single => 1,
            Self::Array(layers) | Self::Volume(layers) => layers,
            Self::Cube => 6,
            Self::CubeArray(cubes) => cubes.saturating_mul(6),
        }
    }

    /// The number of layers in a mip level. Only a volume has fewer in its smaller levels.
    pub fn layers_at(self, level: u32) -> u32 {
        match self {
            Self::Volume(depth) => depth.unbounded_shr(level).max(1),
            _ => self.layers(),
        }
    }

    /// Whether the layers are the faces of one or more cubes.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray(_))
    }

    /// Whether the layers are the slices of a volume.
    pub const fn is_volume(self) -> bool {
        matches!(self, Self::Volume(_))
    }

    /// The number of levels from this size down to one pixel.
    pub(crate) fn full_level_count(self, width: u32, height: u32) -> u32 {
        full_level_count(width.max(height), if self.is_volume() { self.layers() } else { 1 })
    }

    /// The level and layer of each surface, in a bitmap's order.
    pub(crate) fn places(self, levels: u32) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.surface_count(levels)).map(move |index| self.place_of(index, levels))
    }

    pub(crate) fn surface_count(self, levels: u32) -> u64 {
        (0..levels).map(|level| u64::from(self.layers_at(level))).sum()
    }

    /// The number of levels that this many surfaces fill, if they fill at least one and end with one.
    pub(super) fn levels_in(self, surfaces: usize) -> Option<u32> {
        let (surfaces, layers) = (surfaces as u64, u64::from(self.layers()));
        if surfaces == 0 || layers == 0 {
            None
        } else if self.is_volume() {
            (1..=u32::BITS).find(|&levels| self.surface_count(levels) == surfaces)
        } else {
            u32::try_from(surfaces / layers).ok().filter(|_| surfaces.is_multiple_of(layers))
        }
    }

    pub(super) fn index_of(self, level: u32, layer: u32, levels: u32) -> usize {
        match self {
            Self::Volume(_) => self.surface_count(level) as usize + layer as usize,
            _ => layer as usize * levels as usize + level as usize,
        }
    }

    pub(super) fn place_of(self, mut index: u64, levels: u32) -> (u32, u32) {
        if !self.is_volume() {
            return ((index % u64::from(levels)) as u32, (index / u64::from(levels)) as u32);
        }
        let mut level = 0;
        while let Some(rest) = index.checked_sub(self.layers_at(level).into()) {
            (level, index) = (level + 1, rest);
        }
        (level, index as u32)
    }
}
