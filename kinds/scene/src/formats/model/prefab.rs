//! Copies a scene into a model, so that a model is one plain tree like any other scene.

use std::sync::Arc;

use sutler_core::{Context, Result};

use crate::import::SceneBuilder;
use crate::scene::{Clip, Node, Scene, Skin, Target};

/// A scene whose meshes, materials, cameras and lights have been added. Its placements share those.
pub(super) struct Prefab {
    scene: Arc<Scene>,
    first_mesh: usize,
    first_material: usize,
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
        let variants = merge_variants(&scene.variants, &mut own.variants);
        builder.spend(builder.document.scene.variants.len(), size_of::<Arc<str>>())?;
        for mut mesh in scene.meshes.iter().cloned() {
            for primitive in mesh.all_primitives_mut() {
                primitive.material = primitive.material.map(|material| material + first_material);
                for (variant, material) in &mut primitive.variants {
                    (*variant, *material) = (variants[*variant], *material + first_material);
                }
            }
            builder.add_mesh(mesh)?;
        }
        Ok(Self { scene, first_mesh, first_material, first_camera, first_light })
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
            let lists = size_of_val(&*clip.channels) + size_of_val(&*clip.pointers);
            builder.spend(lists + size_of::<Clip>() + name.len(), 1)?;
            let mut copy = Clip { name, ..clip.clone() };
            for channel in &mut copy.channels {
                channel.node += first_node;
            }
            for pointer in &mut copy.pointers {
                pointer.target = self.moved_target(pointer.target, first_node);
            }
            builder.document.scene.clips.push(copy);
        }
        Ok(())
    }

    fn moved_target(&self, target: Target, first_node: usize) -> Target {
        match target {
            Target::Node(node) => Target::Node(node + first_node),
            Target::Morph(node, morph) => Target::Morph(node + first_node, morph),
            Target::Material(material) => Target::Material(material + self.first_material),
            Target::Map(material, role) => Target::Map(material + self.first_material, role),
            Target::Light(light) => Target::Light(light + self.first_light),
            Target::Camera(camera) => Target::Camera(camera + self.first_camera),
            Target::Other => Target::Other,
        }
    }
}

/// Adds the names that the model lacks, and returns the index in the model of each of `added`.
fn merge_variants(added: &[Arc<str>], own: &mut Vec<Arc<str>>) -> Vec<usize> {
    let mut indices: foldhash::HashMap<_, _> = own.iter().cloned().zip(0..).collect();
    let index_of = |name: &Arc<str>| {
        *indices.entry(name.clone()).or_insert_with(|| {
            own.push(name.clone());
            own.len() - 1
        })
    };
    added.iter().map(index_of).collect()
}
