//! Keeps the four joints that move a vertex most, which is what vertex shaders take.

use sutler_core::{Error, ErrorKind, Result};

use crate::scene::RawGeometry;

#[derive(Clone, Copy, Default)]
pub(crate) struct Influences {
    joints: [u16; 4],
    weights: [f32; 4],
    has_more: bool,
}

impl Influences {
    #[inline]
    pub(crate) fn add(&mut self, joint: u16, weight: f32) {
        self.has_more |= weight > 0.0 && self.weights[3] > 0.0;
        // An insertion sort, in which the lightest falls off the end.
        for slot in (0..4).rev() {
            if weight > self.weights[slot] {
                if slot < 3 {
                    (self.joints[slot + 1], self.weights[slot + 1]) =
                        (self.joints[slot], self.weights[slot]);
                }
                (self.joints[slot], self.weights[slot]) = (joint, weight);
            }
        }
    }

    /// Gives the vertices that no joint moves to `joint`, and says whether there were any.
    #[cfg(any(feature = "collada", feature = "directx", feature = "fbx"))]
    pub(crate) fn fill_gaps(all: &mut [Self], joint: u16) -> bool {
        let mut has_gaps = false;
        for vertex in all.iter_mut().filter(|vertex| vertex.weights[0] == 0.0) {
            vertex.add(joint, 1.0);
            has_gaps = true;
        }
        has_gaps
    }

    pub(crate) fn store(vertices: impl Iterator<Item = Self>, raw: &mut RawGeometry) {
        raw.joints.reserve(vertices.size_hint().0);
        raw.weights.reserve(vertices.size_hint().0);
        for vertex in vertices {
            raw.joints.push(vertex.joints);
            raw.weights.push(vertex.weights);
            raw.has_more_joints |= vertex.has_more;
        }
    }

    /// An index in a skin.
    #[inline]
    pub(crate) fn joint(index: usize) -> Result<u16> {
        let too_many = |_| Error::new(ErrorKind::TooLarge, "a skin has more than 65,535 joints");
        index.try_into().map_err(too_many)
    }
}
