//! A mesh's levels of detail.

use super::{Mesh, Primitive};

/// A coarser form of a [`Mesh`], with vertices of its own.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Lod {
    /// How far it is from the full mesh, in metres.
    pub error: f32,
    /// A draw call each.
    pub primitives: Vec<Primitive>,
}

impl Mesh {
    /// The primitives of a level of detail. Level 0 is the full mesh, and a level past the last
    /// gives the last.
    pub fn level(&self, level: usize) -> &[Primitive] {
        match level.min(self.lods.len()) {
            0 => &self.primitives,
            level => &self.lods[level - 1].primitives,
        }
    }
}
