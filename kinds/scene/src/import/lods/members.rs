//! Finds the meshes that make up a level of a group.

use std::sync::Arc;

use glam::{Mat4, Vec3};
use sutler_core::Result;
use sutler_core::vfs::Path;

use super::Merger;
use super::placement::matrix;
use crate::scene::{Bounds, Scene};

/// A mesh in a group.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) mesh: usize,
    pub(super) node: Option<usize>,
    /// The node of its level, which is its own or one that it is in.
    pub(super) root: Option<usize>,
    pub(super) skin: Option<usize>,
    /// Into its group's space, at rest. That is the space of the first level's parent, with its
    /// origin at the first level, so that floats keep levels in line far from the scene's origin.
    pub(super) matrix: Mat4,
}

impl Merger<'_> {
    /// The meshes in some nodes, less those in the group's other `roots`. `first` is its first node.
    /// What is hidden within a level, such as a collider, is no part of it.
    pub(super) fn members(
        &mut self,
        nodes: &[usize],
        first: usize,
        roots: &foldhash::HashSet<usize>,
    ) -> Result<Vec<Member>> {
        let all = &self.builder.document.scene.nodes;
        let world =
            |node: Option<usize>| node.map_or(Mat4::IDENTITY, |own| matrix(&self.worlds[own]));
        let from_parent = Mat4::from_translation(-Vec3::from_slice(&all[first].matrix[3]));
        let from_scene = from_parent * world(all[first].parent).inverse();
        // A level that is outside the tree stands in for the first, as in `MSFT_lod`.
        let space =
            |node: usize| match all[node].parent.filter(|&own| Some(own) != all[first].parent) {
                None => from_parent,
                parent => from_scene * world(parent),
            };
        let mut open = Vec::from_iter(nodes.iter().rev().map(|&node| (node, node, space(node))));
        let mut members = Vec::new();
        while let Some((index, root, space)) = open.pop() {
            let scene = &self.builder.document.scene;
            let node = &scene.nodes[index];
            let own = space * matrix(&node.matrix);
            let is_within =
                |child: &&usize| !roots.contains(*child) && scene.nodes[**child].is_visible;
            let children = node.children.iter().rev().filter(is_within);
            open.extend(children.map(|&child| (child, root, own)));
            let primitives = node.mesh.map_or(0, |mesh| scene.meshes[mesh].primitives.len());
            let is_of_inner_group = self.merged.get(&index).is_some_and(|&other| other != root);
            if let Some(mesh) = node.mesh.filter(|_| primitives > 0 && !is_of_inner_group) {
                let of_skin =
                    node.skin.and_then(|skin| scene.skins[skin].rest_matrix(&self.worlds));
                let matrix = of_skin.map_or(own, |rest| from_scene * matrix(&rest));
                let (root, skin) = (Some(root), node.skin);
                members.push(Member { mesh, node: Some(index), root, skin, matrix });
            }
            self.builder.spend(1 + primitives, size_of::<Member>())?;
        }
        Ok(members)
    }
}

impl Member {
    /// A mesh whose later levels no node draws.
    pub(super) fn unplaced(mesh: usize) -> Self {
        Self { mesh, node: None, root: None, skin: None, matrix: Mat4::IDENTITY }
    }

    /// In its group's space.
    pub(super) fn bounds(&self, scene: &Scene) -> Bounds {
        scene.meshes[self.mesh].bounds().transformed(&self.matrix.to_cols_array_2d())
    }

    pub(super) fn name(&self, scene: &Scene) -> Arc<str> {
        let of_node = self.node.map(|node| &scene.nodes[node].name).filter(|own| !own.is_empty());
        of_node.unwrap_or(&scene.meshes[self.mesh].name).clone()
    }

    /// What a descriptor's part can call it.
    pub(super) fn part_names(&self, scene: &Scene) -> impl Iterator<Item = Arc<str>> + use<> {
        // Optimizers move a node's mesh to a child with no name.
        let node = self.node.map(|node| &scene.nodes[node]);
        let parent = node.filter(|own| own.name.is_empty()).and_then(|own| own.parent);
        let of_node = parent.map(|parent| &scene.nodes[parent]).or(node).map(|own| &*own.name);
        let number = format!("mesh{}", self.mesh);
        let names = [&*scene.meshes[self.mesh].name, of_node.unwrap_or_default(), &number];
        let mut names = Vec::from(names.map(|name| Arc::<str>::from(Path::fold(name))));
        names.dedup();
        names.into_iter().filter(|name| !name.is_empty())
    }
}
