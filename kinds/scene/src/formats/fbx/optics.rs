//! Cameras and lights.

use std::f32::consts::FRAC_PI_2;

use sutler_core::Result;
use ufbx::{Exporter, LightType, ProjectionMode};

use super::extras;
use super::frames::Frames;
use super::nodes::name_of;
use super::values::Vector;
use crate::import::SceneBuilder;
use crate::scene::{Camera, Light, LightShape, Projection};

fn positive(number: f64) -> Option<f32> {
    Some(number as f32).filter(|number| number.is_normal() && *number > 0.0)
}

pub(super) fn camera(
    file: &ufbx::Scene,
    source: &ufbx::Camera,
    node: &ufbx::Node,
    frames: &Frames,
    builder: &mut SceneBuilder,
) -> Result<Camera> {
    let metres = f64::from(frames.world().metres);
    let projection = match source.projection_mode {
        ProjectionMode::Perspective => {
            positive(source.field_of_view_deg.y.to_radians()).map(Projection::Perspective)
        }
        // Blender writes this one length in metres, whatever the file's unit is.
        ProjectionMode::Orthographic if file.metadata.exporter == Exporter::BlenderBinary => {
            positive(source.orthographic_size.y).map(Projection::Orthographic)
        }
        ProjectionMode::Orthographic => {
            positive(source.orthographic_size.y * metres).map(Projection::Orthographic)
        }
    };
    Ok(Camera {
        name: name_of(&source.element, node, builder)?,
        projection: projection.unwrap_or_default(),
        aspect: positive(source.aspect_ratio),
        near: positive(source.near_plane * metres).unwrap_or(Camera::default().near),
        far: positive(source.far_plane * metres),
        extras: extras::of(&source.element, builder)?,
    })
}

pub(super) fn light(
    source: &ufbx::Light,
    node: &ufbx::Node,
    builder: &mut SceneBuilder,
) -> Result<Light> {
    // FBX's angles are across the whole cone.
    let from_axis = |degrees: f64| positive(degrees.to_radians() / 2.0).unwrap_or(0.0);
    let shape = match source.type_ {
        LightType::Point => LightShape::Point,
        LightType::Directional => LightShape::Directional,
        LightType::Spot => {
            let outer = from_axis(source.outer_angle).min(FRAC_PI_2);
            LightShape::Spot { inner: from_axis(source.inner_angle).min(outer), outer }
        }
        LightType::Area | LightType::Volume => {
            builder.report.ignore("the shape of an area or volume light");
            LightShape::Point
        }
    };
    Ok(Light {
        name: name_of(&source.element, node, builder)?,
        shape,
        color: source.color.floats().map(|channel| positive(channel.into()).unwrap_or(0.0)),
        intensity: positive(source.intensity).filter(|_| source.cast_light).unwrap_or(0.0),
        range: None,
        extras: extras::of(&source.element, builder)?,
    })
}
