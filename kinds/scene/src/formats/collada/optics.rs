//! Cameras and lights.

use sutler_core::{Error, Result};

use super::sources::{real_in, reals};
use super::{Tag, name_of};
use crate::scene::{Camera, Light, LightShape, Projection};

pub(super) fn camera(tag: Tag<'_>, metres: f32) -> Result<Camera> {
    let mut camera = Camera { name: name_of(tag).into(), ..Camera::default() };
    let common = tag.child("optics").and_then(|optics| optics.child("technique_common"));
    let Some(lens) =
        common.and_then(|common| common.child("perspective").or(common.child("orthographic")))
    else {
        return Ok(camera);
    };
    // Half of the view, across and down: at a distance of 1, or at any.
    let half = |angle, length| {
        let tangent = real_in(lens, angle)?.map(|degrees| (degrees.to_radians() / 2.0).tan());
        Ok::<_, Error>(tangent.or(real_in(lens, length)?.map(|length| length * metres)))
    };
    let (across, down) = (half("xfov", "xmag")?, half("yfov", "ymag")?);
    let aspect =
        across.zip(down).map(|(across, down)| across / down).or(real_in(lens, "aspect_ratio")?);
    camera.aspect = aspect.filter(|aspect| aspect.is_normal());
    if let Some(down) = down.or(across.map(|across| across / camera.aspect.unwrap_or(1.0))) {
        camera.projection = match lens.is("perspective") {
            true => Projection::Perspective(down.atan() * 2.0),
            false => Projection::Orthographic(down * 2.0),
        };
    }
    camera.near = real_in(lens, "znear")?.unwrap_or(0.0) * metres;
    camera.far = real_in(lens, "zfar")?.map(|far| far * metres);
    Ok(camera)
}

pub(super) fn light(tag: Tag<'_>) -> Result<Light> {
    let mut light = Light { name: name_of(tag).into(), ..Light::default() };
    let Some(kind) = tag.child("technique_common").and_then(|common| common.children().next())
    else {
        return Ok(light);
    };
    let color = kind.child("color").map(reals).transpose()?.unwrap_or_default();
    light.color = color.first_chunk().copied().unwrap_or(light.color);
    let outer = real_in(kind, "falloff_angle")?.unwrap_or(180.0).to_radians() / 2.0;
    let has_hard_edge = real_in(kind, "falloff_exponent")?.unwrap_or(0.0) == 0.0;
    light.shape = match &*kind.0.name().to_ascii_lowercase() {
        "ambient" => LightShape::Ambient,
        "directional" => LightShape::Directional,
        "spot" => LightShape::Spot { inner: if has_hard_edge { outer } else { 0.0 }, outer },
        _ => LightShape::Point,
    };
    Ok(light)
}
