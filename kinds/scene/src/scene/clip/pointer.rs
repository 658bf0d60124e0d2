//! Channels that change something other than a node's transform: glTF's `KHR_animation_pointer`.

use std::sync::Arc;

use super::{Interpolation, Keys, Parameter};
use crate::scene::{Role, Scene, Values};

/// The keys for one value of a material, a light, a camera or anything else in a glTF file.
#[derive(Clone, Debug)]
pub struct PointerChannel {
    pub(crate) pointer: Arc<str>,
    pub(crate) target: Target,
    pub(crate) parameter: Option<Parameter>,
    pub(crate) keys: Keys,
}

/// The part of a scene that a [`PointerChannel`] changes, by its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// A node.
    Node(usize),
    /// A node, and one of its mesh's morphs.
    Morph(usize, usize),
    /// A material.
    Material(usize),
    /// A material, and one of its maps.
    Map(usize, Role),
    /// A light.
    Light(usize),
    /// A camera.
    Camera(usize),
    /// Something that only the pointer names.
    Other,
}

impl PointerChannel {
    /// Its JSON pointer, such as `/materials/2/emissiveFactor`. The indices in it are its file's,
    /// which need not be the scene's.
    pub fn pointer(&self) -> &str {
        &self.pointer
    }

    /// The part of the scene that it changes.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Which of the target's values it changes, if that has a type here.
    pub fn parameter(&self) -> Option<Parameter> {
        self.parameter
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

    /// The count of numbers in its value.
    pub fn width(&self) -> usize {
        self.keys.width()
    }

    /// Writes its value at a time into `out`, as far as that has room. The first and last keys
    /// hold before and after.
    pub fn sample(&self, seconds: f32, out: &mut [f32]) {
        self.keys.sample(seconds, out);
    }

    /// Sets its parameter in `scene`, if that has the target.
    pub(super) fn apply(&self, scene: &mut Scene, seconds: f32) -> Option<()> {
        let (parameter, mut value) = (self.parameter?, [0.0; 4]);
        self.sample(seconds, &mut value);
        match self.target {
            Target::Node(node) => scene.nodes.get_mut(node)?.is_visible = value[0] != 0.0,
            Target::Morph(node, morph) => {
                let node = scene.nodes.get_mut(node)?;
                let of_mesh = &scene.meshes[node.mesh?].weights;
                let weights = node.weights.get_or_insert_with(|| of_mesh.clone());
                *Arc::make_mut(weights).get_mut(morph)? = value[0];
            }
            Target::Material(index) => {
                parameter.set_material(scene.materials.get_mut(index)?, value)
            }
            Target::Map(index, role) => {
                let maps = &mut scene.materials.get_mut(index)?.maps;
                parameter
                    .set_map(&mut maps.iter_mut().find(|map| map.role == role)?.sampling, value);
            }
            Target::Light(index) => parameter.set_light(scene.lights.get_mut(index)?, value),
            Target::Camera(index) => parameter.set_camera(scene.cameras.get_mut(index)?, value[0]),
            Target::Other => {}
        }
        Some(())
    }
}
