//! Keeps the four joints that move a vertex most, which is what vertex shaders take.

use super::RawGeometry;
use sutler_core::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Default)]
pub(super) struct Influences {
    joints: [u16; 4],
    weights: [f32; 4],
    has_more: bool,
}

impl Influences {
    pub(super) fn add(&mut self, joint: u16, weight: f32) {
        self.has_more |= weight > 0.0 && self.weights[3] > 0.0;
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
        raw.joints.reserve(vertices.size_hint().0);
        raw.weights.reserve(vertices.size_hint().0);
        for vertex in vertices {
            raw.joints.push(vertex.joints);
            raw.weights.push(vertex.weights);
            raw.has_more_joints |= vertex.has_more;
        }
    }

    /// A place in a skin.
    pub(super) fn joint(place: usize) -> Result<u16> {
        place
            .try_into()
            .map_err(|_| Error::new(ErrorKind::TooLarge, "a skin has more than 65,535 joints"))
    }
}
