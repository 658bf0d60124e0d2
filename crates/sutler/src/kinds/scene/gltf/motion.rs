//! glTF's skins and animations.

use super::super::draft::Draft;
use super::super::{Clip, Interpolation, Property, Skin, Transform, invalid};
use super::accessors::Accessors;
use super::item;
use super::json::Root;
use crate::Result;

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
            let property = match &*channel.target.path {
                "translation" => Property::Translation,
                "rotation" => Property::Rotation,
                "scale" => Property::Scale,
                "weights" => Property::Weights,
                // An extension's, which the specification says to pass over.
                _ => continue,
            };
            let Some(node) = channel.target.node else { continue };
            let keys = item(&animation.samplers, channel.sampler, "animation sampler")?;
            let interpolation = match &*keys.interpolation {
                "STEP" => Interpolation::Step,
                "CUBICSPLINE" => Interpolation::Cubic,
                _ => Interpolation::Linear,
            };
            let (times, values) = (accessors.numbers(keys.input)?, accessors.numbers(keys.output)?);
            channels.push(draft.channel(
                place(node)?,
                (property, interpolation),
                &times,
                &values,
            )?);
        }
        draft.document.scene.clips.push(Clip { name: animation.name.as_str().into(), channels });
    }
    Ok(())
}
