//! Copies a scene into a model, so that a model is one plain tree like any other scene.

use std::sync::Arc;

use super::super::draft::Draft;
use super::super::{Channel, Clip, Node, Scene, Skin};
use sutler_core::{Context, Result};

/// A scene whose meshes, materials, cameras and lights have been added. Its placements share those.
pub(super) struct Graft {
    scene: Arc<Scene>,
    first_mesh: usize,
    first_camera: usize,
    first_light: usize,
}

impl Graft {
    pub(super) fn new(
        scene: Arc<Scene>,
        draft: &mut Draft<'_>,
        context: &mut Context<'_>,
    ) -> Result<Self> {
        draft.spend(
            scene.materials.len() + scene.meshes.len() + scene.cameras.len() + scene.lights.len(),
            128,
        )?;
        let own = &mut draft.document.scene;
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
            mesh.primitives
                .iter_mut()
                .flat_map(|part| &mut part.material)
                .for_each(|place| *place += first_material);
            draft.add_mesh(mesh)?;
        }
        Ok(Self { scene, first_mesh, first_camera, first_light })
    }

    /// Adds its nodes under `parent`, with skins and clips of their own. If the parent has a name,
    /// a clip's is `parent/clip`.
    pub(super) fn place(&self, parent: usize, draft: &mut Draft<'_>) -> Result<()> {
        let own = &draft.document.scene;
        let (first_node, first_skin, prefix) =
            (own.nodes.len(), own.skins.len(), own.nodes[parent].name.clone());
        draft.most_nodes.check(first_node + self.scene.nodes.len())?;
        let moved = |place: Option<usize>, first: usize| place.map(|place| place + first);
        for node in &self.scene.nodes {
            let copy = Node {
                mesh: moved(node.mesh, self.first_mesh),
                skin: moved(node.skin, first_skin),
                camera: moved(node.camera, self.first_camera),
                light: moved(node.light, self.first_light),
                ..node.clone()
            };
            draft.add_node(copy, moved(node.parent, first_node).or(Some(parent)))?;
        }
        for skin in &self.scene.skins {
            draft.add_skin(Skin {
                joints: skin.joints.iter().map(|joint| joint + first_node).collect(),
                ..skin.clone()
            })?;
        }
        for clip in &self.scene.clips {
            let name = if prefix.is_empty() {
                clip.name.clone()
            } else {
                format!("{prefix}/{}", clip.name).into()
            };
            draft.spend(
                clip.channels.len() * size_of::<Channel>() + size_of::<Clip>() + name.len(),
                1,
            )?;
            let mut channels = clip.channels.clone();
            channels.iter_mut().for_each(|channel| channel.node += first_node);
            draft.document.scene.clips.push(Clip { name, channels });
        }
        Ok(())
    }
}
