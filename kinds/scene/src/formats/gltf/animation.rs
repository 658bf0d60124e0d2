//! glTF's skins and animations.

use sutler_core::{Error, Result};

use super::{Reader, item, json, nodes};
use crate::scene::{Channel, Clip, Interpolation, Property, Skin, Transform};

/// `node_indices` has the index in the scene of each of the file's nodes.
pub(super) fn read(reader: &mut Reader<'_>, node_indices: &[usize]) -> Result<()> {
    let Reader { root, accessors, builder } = reader;
    for (number, skin) in root.skins.iter().enumerate() {
        let joints = skin.joints.iter().map(|&joint| item(node_indices, joint, "node").copied());
        let joints = joints.collect::<Result<Vec<_>>>()?;
        let inverse_binds = match skin.inverse_bind_matrices {
            Some(accessor) => {
                let matrices = accessors.read::<f32, 16>(accessor)?;
                builder.spend(matrices.len(), size_of::<[f32; 16]>())?;
                let fewer =
                    || Error::invalid(format!("skin {number} has fewer matrices than joints"));
                bytemuck::cast_slice(matrices.get(..joints.len()).ok_or_else(fewer)?).into()
            }
            None => vec![Transform::IDENTITY.matrix(); joints.len()].into(),
        };
        builder.add_skin(Skin { joints, inverse_binds })?;
    }
    for animation in &reader.root.animations {
        let mut channels = Vec::new();
        for channel in &animation.channels {
            channels.extend(self::channels(reader, animation, channel, node_indices)?);
        }
        let name = animation.name.as_str().into();
        reader.builder.document.scene.clips.push(Clip { name, channels, ..Clip::default() });
    }
    Ok(())
}

/// The channels for one of the file's: none, one, or one for each instance whose morphs it changes.
fn channels(
    Reader { root, accessors, builder }: &mut Reader<'_>,
    animation: &json::Animation,
    channel: &json::Channel,
    node_indices: &[usize],
) -> Result<Vec<Channel>> {
    let (node, property, (shape, width)) = match (channel.target.node, &*channel.target.path) {
        (Some(node), "translation") => (node, Property::Translation, ("VEC3", 3)),
        (Some(node), "rotation") => (node, Property::Rotation, ("VEC4", 4)),
        (Some(node), "scale") => (node, Property::Scale, ("VEC3", 3)),
        (Some(node), "weights") => (node, Property::Weights, ("", 0)),
        // Any other target is an extension's, which the specification says to skip.
        _ => {
            builder.report.keep_source();
            return Ok(Vec::new());
        }
    };
    let keys = channel.sampler.map(|keys| item(&animation.samplers, keys, "animation sampler"));
    let keys = keys.transpose()?;
    let numbers =
        |accessor: Option<usize>| accessor.map_or(Ok(Vec::new()), |own| accessors.numbers(own));
    let output = keys.and_then(|keys| keys.output);
    let (mut times, mut values) = (numbers(keys.and_then(|keys| keys.input))?, numbers(output)?);
    let interpolation = match keys.map_or("", |keys| &keys.interpolation) {
        "STEP" => Interpolation::Step,
        "CUBICSPLINE" => Interpolation::Cubic,
        "LINEAR" | "" => Interpolation::Linear,
        other => {
            builder
                .report
                .repair(format!("has the interpolation \"{other}\", which is taken as linear"));
            Interpolation::Linear
        }
    };
    let per_key = width * if interpolation == Interpolation::Cubic { 3 } else { 1 };
    let name = &animation.name;
    if output.is_some_and(|output| root.accessors[output].shape == shape && per_key > 0)
        && values.len().abs_diff(times.len() * per_key) == per_key
    {
        builder.report.repair(format!("has a time or a value too many in animation \"{name}\""));
        times.truncate(values.len() / per_key);
        values.truncate(times.len() * per_key);
    }
    if times.is_empty() || values.is_empty() {
        builder.report.repair(format!("has a channel with no keys in animation \"{name}\""));
        return Ok(Vec::new());
    }
    let index = *item(node_indices, node, "node")?;
    builder.spend(times.len() + values.len(), 4)?;
    let first = Channel::new(index, property, interpolation, &times, &values, &builder.pool)?;
    let instances = match property {
        Property::Weights => nodes::instance_count(&root.nodes[node], accessors)?,
        _ => 0,
    };
    if instances == 0 {
        return Ok(vec![first]);
    }
    builder.spend(instances, size_of::<Channel>())?;
    let mut channels = vec![first; instances];
    for (channel, instance) in channels.iter_mut().zip(index + 1..) {
        channel.node = instance;
    }
    Ok(channels)
}
