//! A scene's animations.

use std::sync::Arc;

use glam::{Quat, Vec4};
use sutler_core::{Error, Pool, Result};

use super::{Matrix, Node, Values};

/// An animation of a scene's nodes. [`Scene::pose`](super::Scene::pose) plays it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Clip {
    /// Its name.
    pub name: Arc<str>,
    /// What it changes.
    pub channels: Vec<Channel>,
}

/// The keys for one property of one node.
#[derive(Clone, Debug)]
pub struct Channel {
    pub(crate) node: usize,
    property: Property,
    interpolation: Interpolation,
    times: Values<f32>,
    values: Values<f32>,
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

/// What happens between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// The earlier holds.
    Step,
    /// A straight line, or for rotations the shorter arc.
    Linear,
    /// A Hermite spline. Each key has three values: the slope in, its own and the slope out.
    Cubic,
}

impl Clip {
    /// The time of its last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.channels.iter().filter_map(|own| own.times.last().copied()).fold(0.0, f32::max)
    }

    pub(crate) fn local_matrices(&self, nodes: &[Node], seconds: f32) -> Vec<Matrix> {
        let mut moved = vec![None; nodes.len()];
        for channel in self.channels.iter().filter(|channel| channel.property != Property::Weights)
        {
            // The clip may be from before a reload, or of another scene.
            let Some(node) = nodes.get(channel.node) else { continue };
            let transform = moved[channel.node].get_or_insert(node.transform);
            let out: &mut [f32] = match channel.property {
                Property::Translation => &mut transform.translation,
                Property::Rotation => &mut transform.rotation,
                _ => &mut transform.scale,
            };
            channel.sample(seconds, out);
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
        if times.is_empty() || !times.is_sorted() {
            return Err(Error::invalid("an animation has no keys, or their times go back"));
        }
        if !times.iter().chain(values).all(|number| number.is_finite()) {
            return Err(Error::invalid("an animation has a key that is not a finite number"));
        }
        let points = times.len() * if interpolation == Interpolation::Cubic { 3 } else { 1 };
        let width = match property {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::Weights => (values.len() / points).max(1),
        };
        if values.len() != points * width {
            let (keys, numbers) = (times.len(), values.len());
            return Err(Error::invalid(format!(
                "an animation has {numbers} numbers for {keys} keys"
            )));
        }
        let (times, values) = (Values::new(times, pool)?, Values::new(values, pool)?);
        Ok(Self { node, property, interpolation, times, values })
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
        self.interpolation
    }

    /// Each key's time in seconds, in order. There is at least one.
    pub fn times(&self) -> &Values<f32> {
        &self.times
    }

    /// The numbers of each key in turn.
    pub fn values(&self) -> &Values<f32> {
        &self.values
    }

    /// Writes its value at a time into `out`, as far as that has room. The first and last keys
    /// hold before and after.
    pub fn sample(&self, seconds: f32, out: &mut [f32]) {
        let (times, values) = (&*self.times, &*self.values);
        let stride = values.len() / times.len();
        let width = if self.interpolation == Interpolation::Cubic { stride / 3 } else { stride };
        let next = times.partition_point(|&time| time <= seconds);
        let (from, to) = (next.saturating_sub(1), next.min(times.len() - 1));
        let span = times[to] - times[from];
        let t = if span > 0.0 { (seconds - times[from]) / span } else { 0.0 };
        let (from, to) = (&values[from * stride..], &values[to * stride..]);
        let number = |at: usize| match self.interpolation {
            Interpolation::Step => from[at],
            Interpolation::Linear => from[at] + (to[at] - from[at]) * t,
            Interpolation::Cubic => {
                let slopes = from[2 * width + at] * (1.0 - t) - to[at] * t;
                let (start, end) = (from[width + at], to[width + at]);
                start + (end - start) * t * t * (3.0 - 2.0 * t) + slopes * span * t * (1.0 - t)
            }
        };
        if self.property != Property::Rotation {
            for (at, out) in out.iter_mut().enumerate().take(width) {
                *out = number(at);
            }
            return;
        }
        let unit = |numbers| Quat::from_vec4(Vec4::from_slice(numbers).normalize_or(Vec4::W));
        let rotation = match self.interpolation {
            Interpolation::Linear => unit(from).slerp(unit(to), t),
            _ => Quat::from_vec4(Vec4::from([0, 1, 2, 3].map(number)).normalize_or(Vec4::W)),
        };
        let len = out.len().min(4);
        out[..len].copy_from_slice(&rotation.to_array()[..len]);
    }
}
