//! 3D scenes and their meshes, the same from every format: in metres, Y up and right-handed, with
//! texture coordinates from the top left. A mesh's front faces are counter-clockwise, and a node
//! whose world matrix has a negative determinant mirrors them.
//!
//! ```no_run
//! # let assets = sutler::Assets::open("assets")?;
//! let castle = assets.load::<sutler::Scene>("castle.glb")?.snapshot();
//! for (node, world) in castle.nodes.iter().zip(castle.world_matrices()) {
//!     for primitive in node.mesh.iter().flat_map(|&mesh| &castle.meshes[mesh].primitives) {
//!         println!("{} indices at {:?}", primitive.geometry.indices().len(), world[3]);
//!     }
//! }
//! # Ok::<(), sutler::Error>(())
//! ```

mod clip;
pub(crate) mod document;
mod embedded;
pub(crate) mod geometry;
mod indices;
pub(crate) mod layout;
mod levels;
mod load;
mod lod;
mod material;
pub(crate) mod meshes;
pub(crate) mod node;
mod parts;
mod posing;
pub(crate) mod quantization;
mod roughness;
mod streamed;
mod subtree;
pub(crate) mod textures;
mod values;

use std::sync::Arc;

use sutler_core::vfs::Path;
use sutler_core::{Context, Error, ErrorKind, Kind, LoadResult};

pub(crate) use clip::Keys;
#[cfg(feature = "cook")]
pub(crate) use clip::Span;
pub use clip::{Channel, Clip, Interpolation, Parameter, PointerChannel, Property, Target};
pub use geometry::{
    Attribute, Bounds, Element, Geometry, GeometrySize, Indices, Morph, RawGeometry, Topology,
    VertexBuffer,
};
pub use layout::VertexLayout;
pub use levels::GeometryId;
use levels::LoadedLevels;
pub use lod::Lod;
pub use material::{
    Alpha, Anisotropy, Clearcoat, Emission, Extension, Iridescence, Map, Material, MipMode, Role,
    Sampling, Sheen, Volume,
};
pub use node::{Camera, Light, LightShape, Matrix, Node, Projection, Skin, Transform};
use quantization::Quantization;
pub use streamed::StreamedScene;
pub use sutler_meshes::vertex::{Scaling, VertexFormat};
pub use values::Values;

/// A tree of nodes with all that they show, and its textures held. Its parts refer to each other
/// by their indices in these lists, and its methods panic if you have set one out of range.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scene {
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    /// What the nodes draw. Many can share one.
    pub meshes: Vec<Mesh>,
    /// How the meshes look.
    pub materials: Vec<Material>,
    /// The nodes' cameras.
    pub cameras: Vec<Camera>,
    /// The nodes' lights.
    pub lights: Vec<Light>,
    /// How joints move the meshes.
    pub skins: Vec<Skin>,
    /// Its animations.
    pub clips: Vec<Clip>,
    /// The names of its sets of materials, for [`Primitive::material_in`].
    pub variants: Vec<Arc<str>>,
    /// Its custom properties, as JSON.
    pub extras: Option<Arc<str>>,
    /// What its file says of itself.
    pub file: FileInfo,
    /// What its file refers to and could not be had, as the file writes it. A placeholder stands
    /// in for each such texture.
    pub missing: Vec<String>,
    /// The image files that its file lists, as it writes them.
    pub(crate) image_files: Vec<String>,
    /// Its levels of detail, if it was loaded with the flag `Levels`.
    pub(crate) levels: Option<LoadedLevels>,
    /// For build steps, which see no maps: the most that each material's enlarge texture coordinates.
    #[cfg(feature = "cook")]
    pub(crate) map_scales: Vec<f32>,
}

/// What a scene's file says of itself, which is the same for all the scenes in it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FileInfo {
    /// A notice to show.
    pub copyright: Option<Arc<str>>,
    /// A glTF file's own `extras`, as JSON.
    pub extras: Option<Arc<str>>,
    /// Those of its `asset`, where stores put the author and the licence.
    pub asset_extras: Option<Arc<str>>,
}

/// What one node draws.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mesh {
    /// Its name, which can be empty.
    pub name: Arc<str>,
    /// A draw call each.
    pub primitives: Vec<Primitive>,
    /// How much of each [morph](Geometry::morphs) shows, unless the node says otherwise.
    pub weights: Arc<[f32]>,
    /// Its custom properties, as JSON.
    pub extras: Option<Arc<str>>,
    /// Its further levels of detail, each coarser than the one before.
    pub lods: Vec<Lod>,
    /// The box around level 0, where that is not loaded.
    pub(crate) full_bounds: Option<Bounds>,
}

impl Mesh {
    /// The primitives of every level of detail.
    pub fn all_primitives(&self) -> impl Iterator<Item = &Primitive> {
        self.primitives.iter().chain(self.lods.iter().flat_map(|lod| &lod.primitives))
    }

    /// The same, to change.
    pub fn all_primitives_mut(&mut self) -> impl Iterator<Item = &mut Primitive> {
        self.primitives.iter_mut().chain(self.lods.iter_mut().flat_map(|lod| &mut lod.primitives))
    }
}

/// The part of a mesh that has one material.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Primitive {
    /// Its vertices and indices.
    pub geometry: Geometry,
    /// Its index in [`Scene::materials`].
    pub material: Option<usize>,
    /// Each of the [variants](Scene::variants) that gives it another material, with that material.
    pub variants: Vec<(usize, usize)>,
    /// Its custom properties, as JSON.
    pub extras: Option<Arc<str>>,
    /// In a [level of detail](Lod), the index of the full mesh's primitive that it stands for, if
    /// there is one. A level can leave some out, so its own place does not say.
    pub base: Option<usize>,
    pub(crate) quantization: Option<Arc<Quantization>>,
    /// That of its geometry among the scene's, if it was loaded with the flag `Levels`.
    pub(crate) number: Option<usize>,
}

impl Primitive {
    /// For a loader of another format.
    pub fn new(geometry: Geometry, material: Option<usize>) -> Self {
        let (variants, extras, base, quantization, number) = Default::default();
        Self { geometry, material, variants, extras, base, quantization, number }
    }

    /// Its material in one of the scene's [variants](Scene::variant), or in none.
    pub fn material_in(&self, variant: Option<usize>) -> Option<usize> {
        let own = self.variants.iter().find(|&&(own, _)| Some(own) == variant);
        own.map(|&(_, material)| material).or(self.material)
    }

    /// Each material that it can be drawn with, in any variant.
    pub fn materials(&self) -> impl Iterator<Item = usize> {
        self.material.into_iter().chain(self.variants.iter().map(|&(_, material)| material))
    }
}

impl Scene {
    /// Adds a node at the root or last in `parent`, and returns its index, for a loader of another
    /// format. This keeps `parent` and `children` in step.
    ///
    /// # Panics
    /// If there is no such parent yet.
    pub fn add_node(&mut self, node: Node, parent: Option<usize>) -> usize {
        let index = self.nodes.len();
        if let Some(parent) = parent {
            self.nodes[parent].children.push(index);
        }
        self.nodes.push(Node { parent, children: Vec::new(), ..node });
        index
    }

    /// The index of the first node with this name.
    pub fn node_index(&self, name: &str) -> Option<usize> {
        self.nodes.iter().position(|node| &*node.name == name)
    }

    /// The first clip with this name.
    pub fn clip(&self, name: &str) -> Option<&Clip> {
        self.clips.iter().find(|clip| &*clip.name == name)
    }

    /// The index of the first of its [variants](Self::variants) with this name.
    pub fn variant(&self, name: &str) -> Option<usize> {
        self.variants.iter().position(|variant| &**variant == name)
    }

    /// Whether each node shows: whether it and all the nodes that it is in are visible.
    pub fn visibility(&self) -> Vec<bool> {
        node::visibility(&self.nodes)
    }

    /// Whether a node mirrors its mesh in a [pose](Self::pose), or [at rest](Self::world_matrices),
    /// so that its front faces are clockwise. A skinned mesh goes by its first joint.
    pub fn is_mirrored(&self, node: usize, pose: &[Matrix]) -> bool {
        let of_skin = self.nodes[node].skin.and_then(|skin| self.skins[skin].matrices(pose).next());
        node::mirrors(&of_skin.unwrap_or(pose[node]))
    }

    /// Each node's matrix into the scene's space, at rest.
    pub fn world_matrices(&self) -> Vec<Matrix> {
        node::to_world(&self.nodes, self.nodes.iter().map(|node| node.matrix).collect())
    }

    /// Each node's matrix into the scene's space, some seconds into one of its clips.
    pub fn pose(&self, clip: &Clip, seconds: f32) -> Vec<Matrix> {
        node::to_world(&self.nodes, clip.local_matrices(&self.nodes, seconds))
    }

    /// A box around all that it draws at rest, if it draws anything.
    pub fn bounds(&self) -> Option<Bounds> {
        let of_meshes: Vec<_> = self.meshes.iter().map(Mesh::drawn_bounds).collect();
        self.shown_nodes()
            .filter_map(|(node, world)| Some(of_meshes[node.mesh?]?.transformed(&world)))
            .reduce(Bounds::union)
    }

    /// Takes the skin off each node whose mesh has no joints, and returns whether there was one.
    #[cfg(any(feature = "import", feature = "model-xml", feature = "cook"))]
    pub(crate) fn remove_unused_skins(&mut self) -> bool {
        let has_joints = |own: &Primitive| own.geometry.element(Attribute::Joints).is_some();
        let of_mesh = |mesh: &Mesh| mesh.all_primitives().any(has_joints);
        let are_skinned: Vec<_> = self.meshes.iter().map(of_mesh).collect();
        let mut has_removed = false;
        for node in &mut self.nodes {
            if !node.mesh.is_some_and(|mesh| are_skinned[mesh]) {
                has_removed |= node.skin.take().is_some();
            }
        }
        has_removed
    }

    /// Checks that each skin has the joints that its node's mesh uses.
    pub(crate) fn check_skins(&self) -> Result<(), Error> {
        if self.skins.is_empty() {
            return Ok(());
        }
        let mut by_geometry = foldhash::HashMap::default();
        let mut highest_joint = |Primitive { geometry, .. }: &Primitive| {
            *by_geometry.entry(geometry.address()).or_insert_with(|| geometry.highest_joint())
        };
        let of_mesh = |mesh: &Mesh| mesh.all_primitives().filter_map(&mut highest_joint).max();
        let highest: Vec<_> = self.meshes.iter().map(of_mesh).collect();
        for Node { name, mesh, skin, .. } in &self.nodes {
            let Some(count) = skin.map(|skin| self.skins[skin].joints.len()) else { continue };
            if let Some(joint) = mesh.and_then(|mesh| highest[mesh])
                && usize::from(joint) >= count
            {
                return Err(Error::invalid(format!(
                    "node \"{name}\" uses joint {joint}, and its skin has only {count}"
                )));
            }
        }
        Ok(())
    }

    /// Where each node's mesh is at rest. A skinned one is wherever its first joint has it.
    fn drawn_matrices(&self) -> Vec<Matrix> {
        let worlds = self.world_matrices();
        let of_skin = |node: &Node| self.skins[node.skin?].rest_matrix(&worlds);
        let drawn = |(node, world): (_, &Matrix)| of_skin(node).unwrap_or(*world);
        self.nodes.iter().zip(&worlds).map(drawn).collect()
    }

    /// Each node that is not hidden, with where its mesh is at rest.
    fn shown_nodes(&self) -> impl Iterator<Item = (&Node, Matrix)> {
        let nodes = self.nodes.iter().zip(self.drawn_matrices()).zip(self.visibility());
        nodes.filter_map(|(node, shows)| shows.then_some(node))
    }

    /// Each primitive that is drawn, with its node and where it is at rest.
    pub(crate) fn instances(&self) -> impl Iterator<Item = (&Primitive, &Node, Matrix)> {
        self.shown_nodes().flat_map(|(node, matrix)| {
            let primitives = node.mesh.iter().flat_map(|&mesh| &self.meshes[mesh].primitives);
            primitives.map(move |primitive| (primitive, node, matrix))
        })
    }

    /// The sum of `measure` over the [instances](Self::instances), without visiting each.
    pub(crate) fn sum(&self, measure: impl Fn(&Geometry) -> usize) -> u64 {
        let of_mesh =
            |mesh: &Mesh| mesh.primitives.iter().map(|part| measure(&part.geometry) as u64).sum();
        let of_meshes: Vec<u64> = self.meshes.iter().map(of_mesh).collect();
        let drawn = self.shown_nodes().filter_map(|(node, _)| node.mesh);
        drawn.map(|mesh| of_meshes[mesh]).fold(0, u64::saturating_add)
    }
}

impl Kind for Scene {
    const NAME: &'static str = "scene";
    const EXTENSIONS: &'static [&'static str] = crate::EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        load::scene(context)
    }

    fn memory_size(&self) -> usize {
        let mut seen = foldhash::HashSet::default();
        seen.reserve(self.meshes.len());
        let primitives = self.meshes.iter().flat_map(Mesh::all_primitives);
        let geometry = primitives.map(|primitive| &primitive.geometry);
        let geometry: usize =
            geometry.filter(|one| seen.insert(one.address())).map(Kind::memory_size).sum();
        let channels = || self.clips.iter().flat_map(|clip| &clip.channels);
        let keys = self.clips.iter().flat_map(Clip::keys).flat_map(Keys::buffers);
        let keys: usize =
            keys.filter(|keys| seen.insert(keys.as_ptr().addr())).map(|keys| keys.len()).sum();
        let joints: usize = self.skins.iter().map(|skin| skin.joints.len()).sum();
        geometry
            + keys
            + channels().count() * size_of::<Channel>()
            + joints * size_of::<(usize, Matrix)>()
            + size_of_val(&*self.nodes)
            + size_of_val(&*self.meshes)
            + size_of_val(&*self.materials)
            + self.levels.as_ref().map_or(0, LoadedLevels::memory_size)
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::describe_scene(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        crate::preview::render::scene(self)
    }
}

/// The index of the item that a descriptor's part means: one of `names`, or a number as in `mesh3`.
pub(crate) fn index_of<'a>(
    part: &str,
    noun: &str,
    names: impl ExactSizeIterator<Item = &'a str> + Clone,
) -> Result<usize, Error> {
    let part = Path::fold(part);
    let index = names.clone().position(|name| Path::fold(name) == part);
    index.or(numbered(&part, noun, names.len())).ok_or_else(|| no_such_part(&part, noun, names))
}

/// The number in a lower-case part such as `mesh3`, if it is less than `len`.
fn numbered(part: &str, noun: &str, len: usize) -> Option<usize> {
    part.strip_prefix(noun)?.trim().parse().ok().filter(|&index| index < len)
}

fn no_such_part<'a>(part: &str, noun: &str, names: impl Iterator<Item = &'a str>) -> Error {
    let error = Error::new(ErrorKind::BadDescriptor, format!("it has no {noun} \"{part}\""));
    let label = |(index, name): (usize, &str)| match name {
        "" => format!("#{noun}{index}"),
        name => format!("#{name}"),
    };
    let first: Vec<_> = names.enumerate().take(12).map(label).collect();
    if first.is_empty() { error } else { error.with_remedy(format!("try {}", first.join(", "))) }
}
