//! The nodes that one clip moves, and how far two versions of the clip move them apart.

use std::collections::BTreeMap;

use glam::{Mat4, Vec3};

use super::extents::{Extent, Extents};
use crate::scene::{Bounds, Channel, Clip, Node, Property, Transform};

/// Channels whose keys are all at different times are measured at only this many times for each key
/// of the longest, as all of them would take quadratic time.
const MAX_TIMES_PER_KEY: usize = 8;

pub(super) struct Rig {
    /// Parents come first.
    joints: Vec<Joint>,
    /// The times of the source's keys, and those halfway between.
    times: Vec<f32>,
}

/// A node whose transform the clip changes.
pub(super) struct Joint {
    /// Their indices in the clip.
    pub(super) channels: Vec<usize>,
    pub(super) extent: Extent,
    /// The nearest joint that it is in.
    parent: Option<usize>,
    /// From its node's parent's space into that joint's, or the scene's.
    base: Mat4,
    rest: Transform,
    /// In its own space, around all that follows it and no later joint.
    bounds: Bounds,
    /// The largest size among it and the joints that it is in.
    size: f32,
}

impl Rig {
    pub(super) fn new(nodes: &[Node], Extents(extents): &Extents, clip: &Clip) -> Self {
        let moving = || clip.channels.iter().enumerate().filter(|(_, own)| moves(own));
        let mut channels = BTreeMap::<_, Vec<_>>::new();
        for (index, channel) in moving() {
            channels.entry(channel.node()).or_default().push(index);
        }
        let mut joints = Vec::<Joint>::new();
        // For each node, the joint that it follows and its matrix into that joint's space.
        let mut places = Vec::<(Option<usize>, Mat4)>::with_capacity(nodes.len());
        for (index, (node, &extent)) in nodes.iter().zip(extents).enumerate() {
            let (parent, base) = node.parent.map_or((None, Mat4::IDENTITY), |node| places[node]);
            if let Some(channels) = channels.remove(&index) {
                let size = parent.map_or(0.0, |parent| joints[parent].size).max(extent.size);
                let (rest, bounds) = (node.transform, extent.bounds);
                places.push((Some(joints.len()), Mat4::IDENTITY));
                joints.push(Joint { channels, extent, parent, base, rest, bounds, size });
                continue;
            }
            let matrix = base * Mat4::from_cols_array_2d(&node.matrix);
            places.push((parent, matrix));
            if let Some(Joint { bounds, .. }) = parent.map(|parent| &mut joints[parent]) {
                *bounds = bounds.union(extent.bounds.transformed(&matrix.to_cols_array_2d()));
            }
        }
        Self { joints, times: sample_times(moving().map(|(_, own)| &**own.times())) }
    }

    pub(super) fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// For each joint, the farthest that anything on it is between two versions of the channels.
    /// A skinned vertex is a blend of its joints' points, and so is no farther than those.
    pub(super) fn distances(&self, source: &[Channel], thinned: &[Channel]) -> Vec<f32> {
        let mut distances = vec![0f32; self.joints.len()];
        let (mut expected, mut actual) = (Vec::new(), Vec::new());
        for &seconds in &self.times {
            self.pose(source, seconds, &mut expected);
            self.pose(thinned, seconds, &mut actual);
            for (index, joint) in self.joints.iter().enumerate() {
                let difference = expected[index] - actual[index];
                let corners = joint.bounds.corners().into_iter().map(Vec3::from);
                let moves = corners.map(|own| difference * own.extend(1.0));
                let farthest =
                    moves.map(|own| Vec3::length_squared(own.truncate())).fold(0.0, f32::max);
                distances[index] = distances[index].max(farthest.sqrt());
            }
        }
        distances
    }

    /// Which joints stray by more than `error` of their size, or have one in them that does.
    pub(super) fn causes(&self, distances: &[f32], error: f32) -> Vec<bool> {
        let mut is_cause = vec![false; self.joints.len()];
        for (index, joint) in self.joints.iter().enumerate().rev() {
            is_cause[index] |= distances[index] > error * joint.size;
            if let Some(parent) = joint.parent {
                is_cause[parent] |= is_cause[index];
            }
        }
        is_cause
    }

    fn pose(&self, channels: &[Channel], seconds: f32, worlds: &mut Vec<Mat4>) {
        worlds.clear();
        for joint in &self.joints {
            let mut transform = joint.rest;
            for &channel in &joint.channels {
                channels[channel].apply(&mut transform, seconds);
            }
            let own = joint.base * Mat4::from_cols_array_2d(&transform.matrix());
            worlds.push(joint.parent.map_or(own, |parent| worlds[parent] * own));
        }
    }
}

fn moves(channel: &Channel) -> bool {
    channel.property() != Property::Weights
}

fn sample_times<'a>(channels: impl Iterator<Item = &'a [f32]>) -> Vec<f32> {
    let (mut times, mut longest) = (Vec::new(), 0);
    for own in channels {
        times.extend_from_slice(own);
        longest = longest.max(own.len());
    }
    times.sort_unstable_by(f32::total_cmp);
    times.dedup();
    let stride = times.len().div_ceil(MAX_TIMES_PER_KEY * longest.max(128)).max(1);
    let pairs = times.iter().zip(times.iter().skip(1).chain(times.last())).step_by(stride);
    pairs.flat_map(|(&time, &next)| [time, time.midpoint(next)]).collect()
}
