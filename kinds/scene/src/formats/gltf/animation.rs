//! glTF's skins and animations.

mod pointers;

use sutler_core::{Error, ErrorKind, Result};

use super::{Reader, item, json, nodes};
use crate::scene::{
    Channel, Clip, Interpolation, Keys, Parameter, PointerChannel, Property, Skin, Target,
    Transform,
};
use pointers::Subject;

/// The numbers of an animation's sampler.
struct RawKeys {
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<f32>,
}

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
        let (name, extras) = (animation.name.as_str().into(), json::text_of(&animation.extras));
        let mut clip = Clip { name, extras, ..Clip::default() };
        for channel in &animation.channels {
            add_channel(reader, animation, channel, node_indices, &mut clip)?;
        }
        reader.builder.document.scene.clips.push(clip);
    }
    Ok(())
}

/// Adds one of the file's channels: not at all, once, or for each instance whose morphs it changes.
fn add_channel(
    reader: &mut Reader<'_>,
    animation: &json::Animation,
    channel: &json::Channel,
    node_indices: &[usize],
    clip: &mut Clip,
) -> Result<()> {
    let Some(subject) = subject(reader, &channel.target) else { return Ok(()) };
    let width = match subject {
        Subject::Transform(_, property) => property.width(),
        Subject::Pointer(_, parameter) => parameter.map(Parameter::width),
    };
    let Some(RawKeys { mut interpolation, times, values }) =
        keys(reader, animation, channel, width)?
    else {
        return Ok(());
    };
    let Reader { root, accessors, builder } = reader;
    let node_index = |node| item(node_indices, node, "node").copied();
    // The nodes that draw a node's mesh, which are its first children if it has instances.
    let drawing_nodes = |node| {
        let index = node_index(node)?;
        Ok::<_, Error>(match nodes::instance_count(&root.nodes[node], accessors)? {
            0 => index..=index,
            count => index + 1..=index + count,
        })
    };
    match subject {
        Subject::Transform(node, property) => {
            let index = node_index(node)?;
            let nodes =
                if property == Property::Weights { drawing_nodes(node)? } else { index..=index };
            let mut own =
                Channel::new(index, property, interpolation, &times, &values, &builder.pool)?;
            for node in nodes {
                builder.spend(1, size_of::<Channel>())?;
                own.node = node;
                clip.channels.push(own.clone());
            }
        }
        Subject::Pointer(target, parameter) => {
            let targets = match target {
                Target::Node(node) => vec![Target::Node(node_index(node)?)],
                Target::Morph(node, morph) => {
                    drawing_nodes(node)?.map(|node| Target::Morph(node, morph)).collect()
                }
                _ => vec![target],
            };
            // Nothing is half visible, and exporters leave the default in place.
            if (parameter, interpolation) == (Some(Parameter::Visibility), Interpolation::Linear) {
                interpolation = Interpolation::Step;
            }
            let pointer = channel.target.extensions.pointer.pointer.as_deref().unwrap_or_default();
            let keys = match Keys::new(width, interpolation, &times, &values, &builder.pool) {
                Err(error) if error.kind() == ErrorKind::Invalid => {
                    let cause = error.message();
                    builder.report.repair(format!("does not animate \"{pointer}\", as {cause}"));
                    return Ok(());
                }
                keys => keys?,
            };
            let own = PointerChannel { pointer: pointer.into(), target, parameter, keys };
            builder.spend(targets.len(), size_of::<PointerChannel>() + pointer.len())?;
            clip.pointers
                .extend(targets.into_iter().map(|target| PointerChannel { target, ..own.clone() }));
        }
    }
    Ok(())
}

fn subject(reader: &mut Reader<'_>, target: &json::Target) -> Option<Subject> {
    if let Some((node, property)) = target.node.zip(pointers::property(&target.path)) {
        return Some(Subject::Transform(node, property));
    }
    let report = &mut reader.builder.report;
    let Some(pointer) = &target.extensions.pointer.pointer else {
        // It is another extension's, which the specification says to skip.
        report.keep_source();
        return None;
    };
    let subject = pointers::resolve(pointer, reader.root).ok();
    if subject.is_none() {
        report.repair(format!("animates \"{pointer}\", which it lacks, and does without that"));
    }
    subject
}

/// None if it has no keys. `width` is the count of numbers in a value, if that is known.
fn keys(
    Reader { root, accessors, builder }: &mut Reader<'_>,
    animation: &json::Animation,
    channel: &json::Channel,
    width: Option<usize>,
) -> Result<Option<RawKeys>> {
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
    let name = &animation.name;
    if let Some((width, output)) = width.zip(output)
        && root.accessors[output].shape == ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1]
        && let per_key = width * if interpolation == Interpolation::Cubic { 3 } else { 1 }
        && values.len().abs_diff(times.len() * per_key) == per_key
    {
        builder.report.repair(format!("has a time or a value too many in animation \"{name}\""));
        times.truncate(values.len() / per_key);
        values.truncate(times.len() * per_key);
    }
    if times.is_empty() || values.is_empty() {
        builder.report.repair(format!("has a channel with no keys in animation \"{name}\""));
        return Ok(None);
    }
    builder.spend(times.len() + values.len(), 4)?;
    Ok(Some(RawKeys { interpolation, times, values }))
}
