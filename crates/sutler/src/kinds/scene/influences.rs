//! Keeps the four joints that move a vertex most, which is what vertex shaders take.

use super::RawGeometry;
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Default)]
pub(super) struct Influences {
    joints: [u16; 4],
    weights: [f32; 4],
}

impl Influences {
    pub(super) fn add(&mut self, joint: u16, weight: f32) {
        if let Some(place) = self.weights.iter().position(|&other| weight > other) {
            self.joints.copy_within(place..3, place + 1);
            self.weights.copy_within(place..3, place + 1);
            (self.joints[place], self.weights[place]) = (joint, weight);
        }
    }

    /// Gives the vertices that no joint moves to `joint`, and says whether there were any.
    pub(super) fn fill_gaps(all: &mut [Self], joint: u16) -> bool {
        let gaps = all.iter_mut().filter(|vertex| vertex.weights[0] == 0.0);
        gaps.map(|vertex| vertex.add(joint, 1.0)).count() > 0
    }

    pub(super) fn store(vertices: impl Iterator<Item = Self>, raw: &mut RawGeometry) {
        (raw.joints, raw.weights) = vertices.map(|vertex| (vertex.joints, vertex.weights)).unzip();
    }

    /// A place in a skin.
    pub(super) fn joint(place: usize) -> Result<u16> {
        place
            .try_into()
            .map_err(|_| Error::new(ErrorKind::TooLarge, "a skin has more than 65,535 joints"))
    }
}
