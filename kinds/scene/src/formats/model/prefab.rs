//! Copies a scene into a model, so that a model is one plain tree like any other scene.

use std::sync::Arc;

use sutler_core::{Context, Result};

use crate::import::SceneBuilder;
use crate::scene::{Clip, Node, Scene, Skin};

/// A scene whose meshes, materials, cameras and lights have been added. Its placements share those.
pub(super) struct Prefab {
    scene: Arc<Scene>,
    first_mesh: usize,
    first_camera: usize,
    first_light: usize,
}

impl Prefab {
    pub(super) fn new(
        scene: Arc<Scene>,
        builder: &mut SceneBuilder,
        context: &mut Context<'_>,
    ) -> Result<Self> {
        let Scene { materials, meshes, cameras, lights, .. } = &*scene;
        builder.spend(materials.len() + meshes.len() + cameras.len() + lights.len(), 128)?;
        let own = &mut builder.document.scene;
        let (first_mesh, first_material) = (own.meshes.len(), own.materials.len());
        let (first_camera, first_light) = (own.cameras.len(), own.lights.len());
        own.materials.extend_from_slice(&scene.materials);
        own.cameras.extend_from_slice(&scene.cameras);
        own.lights.extend_from_slice(&scene.lights);
        own.missing.extend_from_slice(&scene.missing);
        // The model holds the textures itself, as the scene is only consumed.
        let mut seen = foldhash::HashSet::default();
        for map in own.materials[first_material..].iter().flat_map(|material| &material.maps) {
            if seen.insert(map.texture.id()) {
                context.hold(map.texture.key())?;
            }
        }
        for mut mesh in scene.meshes.iter().cloned() {
            for material in mesh.primitives.iter_mut().flat_map(|part| &mut part.material) {
                *material += first_material;
            }
            builder.add_mesh(mesh)?;
        }
        Ok(Self { scene, first_mesh, first_camera, first_light })
    }

    /// Adds its nodes under `parent`, with skins and clips of their own. If the parent has a name,
    /// a clip's is `parent/clip`.
    pub(super) fn instantiate(&self, parent: usize, builder: &mut SceneBuilder) -> Result<()> {
        let own = &builder.document.scene;
        let (first_node, first_skin, prefix) =
            (own.nodes.len(), own.skins.len(), own.nodes[parent].name.clone());
        builder.max_nodes.check(first_node + self.scene.nodes.len())?;
        let moved = |index: Option<usize>, first: usize| index.map(|index| index + first);
        for node in &self.scene.nodes {
            let copy = Node {
                mesh: moved(node.mesh, self.first_mesh),
                skin: moved(node.skin, first_skin),
                camera: moved(node.camera, self.first_camera),
                light: moved(node.light, self.first_light),
                ..node.clone()
            };
            builder.add_node(copy, moved(node.parent, first_node).or(Some(parent)))?;
        }
        for skin in &self.scene.skins {
            let joints = skin.joints.iter().map(|joint| joint + first_node).collect();
            builder.add_skin(Skin { joints, ..skin.clone() })?;
        }
        let separator = if prefix.is_empty() { "" } else { "/" };
        for clip in &self.scene.clips {
            let name: Arc<str> = format!("{prefix}{separator}{}", clip.name).into();
            builder.spend(size_of_val(&*clip.channels) + size_of::<Clip>() + name.len(), 1)?;
            let mut channels = clip.channels.clone();
            for channel in &mut channels {
                channel.node += first_node;
            }
            builder.document.scene.clips.push(Clip { name, channels });
        }
        Ok(())
    }
}
