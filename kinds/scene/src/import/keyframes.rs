//! Turns keys that are matrices into channels.

use glam::{Mat4, Vec4};
use sutler_core::Result;

use super::SceneBuilder;
use crate::scene::{Channel, Interpolation, Property, Transform};

/// The three channels that move a node through these matrices.
pub(crate) fn matrix_channels(
    node: usize,
    times: &[f32],
    matrices: &[Mat4],
    builder: &mut SceneBuilder,
) -> Result<[Channel; 3]> {
    let (mut translations, mut scales) = (Vec::new(), Vec::new());
    let mut rotations = Vec::<[f32; 4]>::new();
    for transform in matrices.iter().map(|&matrix| Transform::of(matrix)) {
        translations.extend(transform.translation);
        scales.extend(transform.scale);
        // Of a rotation's two quaternions, the one that engines blend to by the shorter way.
        let rotation = Vec4::from(transform.rotation);
        let is_far = rotations.last().is_some_and(|&last| rotation.dot(last.into()) < 0.0);
        rotations.push(if is_far { -rotation } else { rotation }.into());
    }
    builder.spend(times.len(), 13 * size_of::<f32>())?;
    let channel = |property, values| {
        Channel::new(node, property, Interpolation::Linear, times, values, &builder.pool)
    };
    Ok([
        channel(Property::Translation, &translations)?,
        channel(Property::Rotation, rotations.as_flattened())?,
        channel(Property::Scale, &scales)?,
    ])
}
