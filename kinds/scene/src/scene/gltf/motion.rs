//! glTF's skins and animations.

use super::super::draft::Draft;
use super::super::{Channel, Clip, Interpolation, Property, Skin, Transform, invalid};
use super::accessors::Accessors;
use super::json::{self, Root};
use super::{item, nodes};
use sutler_core::Result;

/// `places` has where each of the file's nodes is.
pub(super) fn read(
    root: &Root,
    accessors: &Accessors<'_>,
    places: &[usize],
    draft: &mut Draft<'_>,
) -> Result<()> {
    let place = |node: usize| item(places, node, "node").copied();
    for (number, skin) in root.skins.iter().enumerate() {
        let joints = skin.joints.iter().map(|&joint| place(joint)).collect::<Result<Vec<_>>>()?;
        let inverse_binds = match skin.inverse_bind_matrices {
            Some(accessor) => {
                let matrices = accessors.read::<f32, 16>(accessor)?;
                draft.spend(matrices.len(), size_of::<[f32; 16]>())?;
                let fewer = || invalid(format!("skin {number} has fewer matrices than joints"));
                bytemuck::cast_slice(matrices.get(..joints.len()).ok_or_else(fewer)?).into()
            }
            None => vec![Transform::IDENTITY.matrix(); joints.len()].into(),
        };
        draft.add_skin(Skin { joints, inverse_binds })?;
    }
    for animation in &root.animations {
        let mut channels = Vec::new();
        for channel in &animation.channels {
            channels.extend(self::channels(root, animation, channel, accessors, places, draft)?);
        }
        draft.document.scene.clips.push(Clip { name: animation.name.as_str().into(), channels });
    }
    Ok(())
}

/// Ours for one of the file's: none, one, or one for each instance whose morphs it changes.
fn channels(
    root: &Root,
    animation: &json::Animation,
    channel: &json::Channel,
    accessors: &Accessors<'_>,
    places: &[usize],
    draft: &mut Draft<'_>,
) -> Result<Vec<Channel>> {
    let (node, property, shape) = match (channel.target.node, &*channel.target.path) {
        (Some(node), "translation") => (node, Property::Translation, ("VEC3", 3)),
        (Some(node), "rotation") => (node, Property::Rotation, ("VEC4", 4)),
        (Some(node), "scale") => (node, Property::Scale, ("VEC3", 3)),
        (Some(node), "weights") => (node, Property::Weights, ("", 0)),
        // An extension's, which the specification says to pass over.
        _ => {
            draft.remarks.leave_out();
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
            draft
                .remarks
                .repair(format!("has the interpolation \"{other}\", which is taken as linear"));
            Interpolation::Linear
        }
    };
    let (shape, width) = shape;
    let per_key = width * if interpolation == Interpolation::Cubic { 3 } else { 1 };
    let name = &animation.name;
    if output.is_some_and(|output| root.accessors[output].shape == shape && per_key > 0)
        && values.len().abs_diff(times.len() * per_key) == per_key
    {
        draft.remarks.repair(format!("has a time or a value too many in animation \"{name}\""));
        times.truncate(values.len() / per_key);
        values.truncate(times.len() * per_key);
    }
    if times.is_empty() || values.is_empty() {
        draft.remarks.repair(format!("has a channel with no keys in animation \"{name}\""));
        return Ok(Vec::new());
    }
    let place = *item(places, node, "node")?;
    let first = draft.channel(place, (property, interpolation), &times, &values)?;
    let instances = match property {
        Property::Weights => nodes::instance_count(&root.nodes[node], accessors)?,
        _ => 0,
    };
    if instances == 0 {
        return Ok(vec![first]);
    }
    draft.spend(instances, size_of::<Channel>())?;
    let mut channels = vec![first; instances];
    for (channel, instance) in channels.iter_mut().zip(place + 1..) {
        channel.node = instance;
    }
    Ok(channels)
}
