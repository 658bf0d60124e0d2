//! A scene's animations.

mod keys;
mod parameter;
mod pointer;

use std::sync::Arc;

use sutler_core::{Pool, Result};

use super::{Matrix, Node, Scene, Transform, Values};
pub use keys::Interpolation;
pub(crate) use keys::Keys;
#[cfg(feature = "cook")]
pub(crate) use keys::Span;
pub use parameter::Parameter;
pub use pointer::{PointerChannel, Target};

/// An animation of a scene. [`Scene::pose`] plays its channels, and [`apply`](Self::apply) its
/// pointers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Clip {
    /// Its name.
    pub name: Arc<str>,
    /// What it changes of nodes' transforms and morph weights.
    pub channels: Vec<Channel>,
    /// What else it changes, such as materials, lights, cameras and visibility.
    pub pointers: Vec<PointerChannel>,
    /// Its custom properties, as JSON.
    pub extras: Option<Arc<str>>,
}

/// The keys for one property of one node.
#[derive(Clone, Debug)]
pub struct Channel {
    pub(crate) node: usize,
    pub(crate) property: Property,
    pub(crate) keys: Keys,
}

/// What a channel changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Property {
    /// Three numbers.
    Translation,
    /// A quaternion.
    Rotation,
    /// Three numbers.
    Scale,
    /// A number for each morph.
    Weights,
}

impl Property {
    /// The count of numbers in its value, unless that depends on the mesh.
    pub(crate) fn width(self) -> Option<usize> {
        match self {
            Self::Translation | Self::Scale => Some(3),
            Self::Rotation => Some(4),
            Self::Weights => None,
        }
    }
}

impl Clip {
    /// The time of its last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.keys().map(Keys::end).fold(0.0, f32::max)
    }

    /// Sets what its [pointers](Self::pointers) change to the values that they have at a time.
    /// `scene` is the game's own copy, which shares its geometry and textures with the loaded one.
    pub fn apply(&self, scene: &mut Scene, seconds: f32) {
        for pointer in &self.pointers {
            pointer.apply(scene, seconds);
        }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &Keys> {
        let of_pointers = self.pointers.iter().map(|pointer| &pointer.keys);
        self.channels.iter().map(|channel| &channel.keys).chain(of_pointers)
    }

    pub(crate) fn local_matrices(&self, nodes: &[Node], seconds: f32) -> Vec<Matrix> {
        let mut moved = vec![None; nodes.len()];
        for channel in self.channels.iter().filter(|channel| channel.property != Property::Weights)
        {
            // The clip may be from before a reload, or of another scene.
            let Some(node) = nodes.get(channel.node) else { continue };
            channel.apply(moved[channel.node].get_or_insert(node.transform), seconds);
        }
        let nodes = nodes.iter().zip(moved);
        nodes.map(|(node, moved)| moved.map_or(node.matrix, |to| to.matrix())).collect()
    }
}

impl Channel {
    /// Makes a channel, for a loader of another format.
    ///
    /// # Errors
    /// If there are no keys, their times go back, or the values do not fit them.
    pub fn new(
        node: usize,
        property: Property,
        interpolation: Interpolation,
        times: &[f32],
        values: &[f32],
        pool: &Pool,
    ) -> Result<Self> {
        let keys = Keys::new(property.width(), interpolation, times, values, pool)?;
        Ok(Self { node, property, keys })
    }

    /// The node that it changes.
    pub fn node(&self) -> usize {
        self.node
    }

    /// What it changes.
    pub fn property(&self) -> Property {
        self.property
    }

    /// What happens between its keys.
    pub fn interpolation(&self) -> Interpolation {
        self.keys.interpolation
    }

    /// Each key's time in seconds, in order. There is at least one.
    pub fn times(&self) -> &Values<f32> {
        &self.keys.times
    }

    /// The numbers of each key in turn.
    pub fn values(&self) -> &Values<f32> {
        &self.keys.values
    }

    /// Writes its value at a time into `out`, as far as that has room. The first and last keys
    /// hold before and after.
    pub fn sample(&self, seconds: f32, out: &mut [f32]) {
        if self.property != Property::Rotation {
            return self.keys.sample(seconds, out);
        }
        let len = out.len().min(4);
        out[..len].copy_from_slice(&self.keys.sample_rotation(seconds).to_array()[..len]);
    }

    /// Sets the part of a transform that it changes, if any, to its value at a time.
    pub(crate) fn apply(&self, transform: &mut Transform, seconds: f32) {
        match self.property {
            Property::Translation => self.sample(seconds, &mut transform.translation),
            Property::Rotation => self.sample(seconds, &mut transform.rotation),
            Property::Scale => self.sample(seconds, &mut transform.scale),
            Property::Weights => {}
        }
    }
}
