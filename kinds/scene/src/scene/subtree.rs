//! Takes some of a file's nodes as a scene of their own, such as one building of a city.

use super::{Mesh, Primitive, Scene, Target};

/// The new index of each item of a list that loses some.
struct Renumbering(Vec<Option<usize>>);

impl Renumbering {
    /// Keeps the items at these indices, in their order in the list.
    fn retain<T>(list: &mut Vec<T>, kept: impl IntoIterator<Item = usize>) -> Self {
        let mut indices = vec![None; list.len()];
        for index in kept {
            indices[index] = Some(0);
        }
        for (new, index) in indices.iter_mut().flatten().enumerate() {
            *index = new;
        }
        let mut are_kept = indices.iter().map(Option::is_some);
        list.retain(|_| are_kept.next() == Some(true));
        list.shrink_to_fit();
        Self(indices)
    }

    /// Changes an index, and returns whether its item is still there.
    fn update(&self, index: &mut usize) -> bool {
        let Some(new) = self.0[*index] else { return false };
        *index = new;
        true
    }

    fn get(&self, index: Option<usize>) -> Option<usize> {
        self.0[index?]
    }
}

impl Scene {
    /// Has only these nodes and those in them show anything. The others stay, as a skin or a clip
    /// may use them.
    pub(super) fn show_only(&mut self, roots: &[usize]) {
        let shows = self.are_within(roots);
        for (node, shows) in self.nodes.iter_mut().zip(shows) {
            if !shows {
                (node.mesh, node.skin, node.camera, node.light) = (None, None, None, None);
            }
        }
    }

    /// Takes the primitives out of the meshes that no node has, so that they are not loaded.
    pub(super) fn empty_unused_meshes(&mut self) {
        let used: foldhash::HashSet<_> = self.nodes.iter().filter_map(|node| node.mesh).collect();
        for (index, mesh) in self.meshes.iter_mut().enumerate() {
            if !used.contains(&index) {
                (mesh.primitives, mesh.lods) = Default::default();
            }
        }
    }

    /// Whether a primitive has each material.
    pub(super) fn used_materials(&self) -> Vec<bool> {
        let mut are_used = vec![false; self.materials.len()];
        let primitives = self.meshes.iter().flat_map(Mesh::all_primitives);
        for material in primitives.flat_map(Primitive::materials) {
            are_used[material] = true;
        }
        are_used
    }

    /// Removes all that a scene which [shows only](Self::show_only) `root` does not need. The joints
    /// of its skins stay, and so do the nodes that place those and the root.
    pub(super) fn reduce_to(&mut self, root: usize) {
        let meshes =
            Renumbering::retain(&mut self.meshes, self.nodes.iter().flat_map(|it| it.mesh));
        let skins = Renumbering::retain(&mut self.skins, self.nodes.iter().flat_map(|it| it.skin));
        let lights =
            Renumbering::retain(&mut self.lights, self.nodes.iter().flat_map(|it| it.light));
        let cameras = self.nodes.iter().flat_map(|node| node.camera);
        let cameras = Renumbering::retain(&mut self.cameras, cameras);
        let (used, needed) = (self.used_materials(), self.needed_nodes(root));
        let materials = Renumbering::retain(&mut self.materials, indices_of(&used));
        let nodes = Renumbering::retain(&mut self.nodes, indices_of(&needed));
        if let Some(levels) = &mut self.levels {
            levels.retain_materials(&used);
        }

        for node in &mut self.nodes {
            node.children.retain_mut(|child| nodes.update(child));
            (node.parent, node.mesh) = (nodes.get(node.parent), meshes.get(node.mesh));
            (node.skin, node.light) = (skins.get(node.skin), lights.get(node.light));
            node.camera = cameras.get(node.camera);
        }
        for skin in &mut self.skins {
            skin.joints.retain_mut(|joint| nodes.update(joint));
        }
        for primitive in self.meshes.iter_mut().flat_map(Mesh::all_primitives_mut) {
            primitive.material = materials.get(primitive.material);
            primitive.variants.retain_mut(|(_, material)| materials.update(material));
        }
        self.clips.retain_mut(|clip| {
            clip.channels.retain_mut(|channel| nodes.update(&mut channel.node));
            clip.pointers.retain_mut(|pointer| match &mut pointer.target {
                Target::Node(node) | Target::Morph(node, _) => nodes.update(node),
                Target::Material(index) | Target::Map(index, _) => materials.update(index),
                Target::Light(light) => lights.update(light),
                Target::Camera(camera) => cameras.update(camera),
                Target::Other => false,
            });
            !(clip.channels.is_empty() && clip.pointers.is_empty())
        });
    }

    fn needed_nodes(&self, root: usize) -> Vec<bool> {
        let mut are_needed = self.are_within(&[root]);
        for &joint in self.skins.iter().flat_map(|skin| &skin.joints) {
            are_needed[joint] = true;
        }
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                are_needed[parent] |= are_needed[index];
            }
        }
        are_needed
    }

    /// Whether each node is one of these, or is in one.
    fn are_within(&self, roots: &[usize]) -> Vec<bool> {
        let mut are_within = vec![false; self.nodes.len()];
        for &root in roots {
            are_within[root] = true;
        }
        for (index, node) in self.nodes.iter().enumerate() {
            are_within[index] |= node.parent.is_some_and(|parent| are_within[parent]);
        }
        are_within
    }
}

fn indices_of(flags: &[bool]) -> impl Iterator<Item = usize> {
    (0..flags.len()).filter(|&index| flags[index])
}
