//! The tree of nodes. The scene has them in ufbx's order, without ufbx's root.

use std::sync::Arc;

use glam::Mat4;
use sutler_core::{Error, Result};

use super::frames::{CAMERA, Frames, LIGHT};
use super::{extras, optics};
use crate::import::SceneBuilder;
use crate::scene::Node;

/// Checks that the root comes first and that each other node comes after its parent.
pub(super) fn check_tree(file: &ufbx::Scene, builder: &SceneBuilder) -> Result<()> {
    builder.max_nodes.check(file.nodes.len().saturating_sub(1))?;
    let is_in_place = |(index, node): (usize, &ufbx::Ref<ufbx::Node>)| {
        let parent = node.parent.as_ref().map(|parent| parent.element.typed_id as usize);
        node.element.typed_id as usize == index
            && node.is_root == (index == 0)
            && parent.map_or(index == 0, |parent| parent < index)
    };
    if file.nodes.is_empty() || !file.nodes.iter().enumerate().all(is_in_place) {
        return Err(Error::invalid("its nodes do not form a tree"));
    }
    Ok(())
}

/// A node's index in the scene, unless it is ufbx's root.
pub(super) fn index_of(node: &ufbx::Node) -> Option<usize> {
    (node.element.typed_id as usize).checked_sub(1)
}

/// Adds the nodes in the pose that the file was saved in, with their cameras and lights.
pub(super) fn read(file: &ufbx::Scene, frames: &Frames, builder: &mut SceneBuilder) -> Result<()> {
    for source in &file.nodes.as_ref()[1..] {
        let transform = frames.conversion(source).transform(&source.local_transform);
        let node = Node {
            is_visible: source.visible,
            extras: extras::of(&source.element, builder)?,
            ..Node::new(&source.element.name, transform)
        };
        builder.add_node(node, source.parent.as_deref().and_then(index_of))?;
    }
    for (index, source) in file.nodes.iter().skip(1).enumerate() {
        if source.attrib_type == ufbx::ElementType::LodGroup {
            let levels = source.children.iter().filter_map(|child| index_of(child));
            builder.add_lod_group(levels.collect(), Vec::new());
        }
        let frame = frames.of(source);
        let place = |aim| {
            frames.of_contents(source) * Mat4::from_mat3(frame.aimed(aim) * frame.metres).inverse()
        };
        if let Some(camera) = &source.camera {
            let camera = optics::camera(file, camera, source, frames, builder)?;
            let holder = holder(index, place(CAMERA), builder)?;
            let scene = &mut builder.document.scene;
            scene.nodes[holder].camera = Some(scene.cameras.len());
            scene.cameras.push(camera);
        }
        if let Some(light) = &source.light {
            let light = optics::light(light, source, builder)?;
            let holder = holder(index, place(LIGHT), builder)?;
            let scene = &mut builder.document.scene;
            scene.nodes[holder].light = Some(scene.lights.len());
            scene.lights.push(light);
        }
    }
    Ok(())
}

/// The node for something that is at `matrix` in another: that other if it is no move, or else a
/// new child with no name.
pub(super) fn holder(node: usize, matrix: Mat4, builder: &mut SceneBuilder) -> Result<usize> {
    if matrix.abs_diff_eq(Mat4::IDENTITY, 1e-6) {
        return Ok(node);
    }
    builder.add_node(Node::at("", matrix), Some(node))
}

/// The name of a node's mesh, camera or light. Most exporters name only the node.
pub(super) fn name_of(
    contents: &ufbx::Element,
    node: &ufbx::Node,
    builder: &mut SceneBuilder,
) -> Result<Arc<str>> {
    let name: &str = if contents.name.is_empty() { &node.element.name } else { &contents.name };
    builder.spend(name.len(), 1)?;
    Ok(name.into())
}
