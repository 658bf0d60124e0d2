//! Checks the indices of a scene that came from a cooked file, or from a build step.

use super::{Clip, Mesh, Node, Primitive, Scene, Target};

impl Scene {
    /// Whether each of its parts refers only to parts that it has, and each node is somewhere.
    pub(crate) fn is_in_range(&self) -> bool {
        let mut primitives = self.meshes.iter().flat_map(Mesh::all_primitives);
        let mut joints = self.skins.iter().flat_map(|skin| &skin.joints);
        self.nodes.iter().enumerate().all(|(index, node)| self.can_have_node(index, node))
            && primitives.all(|primitive| self.can_have_primitive(primitive))
            && self.clips.iter().all(|clip| self.can_have_clip(clip))
            && joints.all(|&joint| joint < self.nodes.len())
            && self.skins.iter().all(|skin| skin.joints.len() == skin.inverse_binds.len())
    }

    fn can_have_node(&self, index: usize, node: &Node) -> bool {
        let within = |index: Option<usize>, len: usize| index.is_none_or(|index| index < len);
        within(node.parent, index)
            && node.matrix.as_flattened().iter().all(|number| number.is_finite())
            && within(node.mesh, self.meshes.len())
            && within(node.skin, self.skins.len())
            && within(node.camera, self.cameras.len())
            && within(node.light, self.lights.len())
    }

    fn can_have_primitive(&self, primitive: &Primitive) -> bool {
        primitive.materials().all(|material| material < self.materials.len())
            && primitive.variants.iter().all(|&(variant, _)| variant < self.variants.len())
    }

    fn can_have_clip(&self, clip: &Clip) -> bool {
        clip.channels.iter().all(|channel| channel.node < self.nodes.len())
            && clip.pointers.iter().all(|pointer| match pointer.target {
                Target::Node(node) | Target::Morph(node, _) => node < self.nodes.len(),
                Target::Material(index) | Target::Map(index, _) => index < self.materials.len(),
                Target::Light(light) => light < self.lights.len(),
                Target::Camera(camera) => camera < self.cameras.len(),
                Target::Other => true,
            })
    }
}
