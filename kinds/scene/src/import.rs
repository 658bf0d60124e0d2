//! What the source formats share. Each fills in a [`SceneBuilder`], which counts all that a small
//! file could multiply against the manager's size limit.

#[cfg(any(feature = "collada", feature = "directx"))]
pub(crate) mod axes;
#[cfg(any(feature = "collada", feature = "directx", feature = "gltf", feature = "obj"))]
pub(crate) mod corners;
#[cfg(any(feature = "collada", feature = "directx", feature = "fbx", feature = "gltf"))]
pub(crate) mod influences;
#[cfg(any(feature = "collada", feature = "directx"))]
pub(crate) mod keyframes;
mod lods;
#[cfg(any(feature = "collada", feature = "directx", feature = "obj"))]
pub(crate) mod numbers;
#[cfg(feature = "import")]
pub(crate) mod primitives;
pub(crate) mod report;
#[cfg(feature = "import")]
pub(crate) mod text;
#[cfg(feature = "polygons")]
pub(crate) mod triangulation;

#[cfg(feature = "polygons")]
use sutler_core::vfs::Path;
use sutler_core::{Context, Error, Limit, Pool, Result};

use crate::scene::document::Document;
#[cfg(feature = "import")]
use crate::scene::{Geometry, RawGeometry, document::Image};
use crate::scene::{Material, Mesh, Node, Primitive};
use crate::settings::{SceneImportSettings, SceneLimits};

/// A scene while its file is being read.
pub(crate) struct SceneBuilder {
    pub(crate) document: Document,
    pub(crate) pool: Pool,
    pub(crate) max_nodes: NodeLimit,
    #[cfg(feature = "polygons")]
    pub(crate) triangulator: triangulation::Triangulator,
    pub(crate) report: report::Report,
    lod_groups: Vec<lods::LodGroup>,
    spent: u64,
    #[cfg(feature = "polygons")]
    image_files: foldhash::HashMap<(String, Option<Path>), usize>,
}

/// The limit on a scene's nodes.
#[derive(Clone, Copy)]
pub(crate) struct NodeLimit(Limit);

impl NodeLimit {
    pub(crate) fn check(self, count: usize) -> Result<()> {
        self.0.check(count, "it comes to", "nodes")
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

impl SceneBuilder {
    pub(crate) fn new(context: &mut Context<'_>) -> Self {
        let limits: SceneLimits = context.settings();
        Self {
            document: Document::default(),
            pool: context.pool().clone(),
            max_nodes: NodeLimit(limits.nodes),
            #[cfg(feature = "polygons")]
            triangulator: triangulation::Triangulator::new(limits.corners),
            report: Default::default(),
            lod_groups: Vec::new(),
            spent: 0,
            #[cfg(feature = "polygons")]
            image_files: Default::default(),
        }
    }

    /// Counts `count` items of `size` bytes, or an equal amount of work, against the size limit.
    pub(crate) fn spend(&mut self, count: usize, size: usize) -> Result<()> {
        self.spent = self.spent.saturating_add((count as u64).saturating_mul(size as u64));
        self.pool.check(self.spent).map(drop)
    }

    /// How much more can be spent.
    #[cfg(feature = "fbx")]
    pub(crate) fn unspent(&self) -> u64 {
        self.pool.limit().saturating_sub(self.spent)
    }

    pub(crate) fn add_node(&mut self, node: Node, parent: Option<usize>) -> Result<usize> {
        self.max_nodes.check(self.document.scene.nodes.len() + 1)?;
        if !node.matrix.as_flattened().iter().all(|number| number.is_finite()) {
            let cause =
                format!("the transform of node \"{}\" is not all finite numbers", node.name);
            return Err(Error::invalid(cause));
        }
        Ok(self.document.scene.add_node(node, parent))
    }

    #[cfg(feature = "import")]
    pub(crate) fn geometry(&mut self, mut raw: RawGeometry) -> Result<Geometry> {
        if raw.has_more_joints {
            self.report.keep_source();
        }
        if let Some(repair) = Geometry::repair(&mut raw, &self.pool)? {
            self.report.repair(repair);
        }
        let geometry = Geometry::from_valid(raw, &self.pool)?;
        self.spend(sutler_core::Kind::memory_size(&geometry), 1)?;
        Ok(geometry)
    }

    pub(crate) fn add_mesh(&mut self, mut mesh: Mesh) -> Result<usize> {
        self.spend(mesh.primitives.len(), size_of::<Primitive>())?;
        if mesh.primitives.iter().any(|primitive| primitive.geometry.index_buffer().is_empty()) {
            self.report.keep_source();
        }
        mesh.primitives.retain(|primitive| !primitive.geometry.index_buffer().is_empty());
        Ok(push(&mut self.document.scene.meshes, mesh))
    }

    #[cfg(any(
        feature = "collada",
        feature = "directx",
        feature = "fbx",
        feature = "gltf",
        feature = "model-xml"
    ))]
    pub(crate) fn add_skin(&mut self, skin: crate::scene::Skin) -> Result<usize> {
        self.spend(skin.joints.len(), size_of::<(usize, crate::scene::Matrix)>())?;
        Ok(push(&mut self.document.scene.skins, skin))
    }

    pub(crate) fn add_material(&mut self, material: Material) -> usize {
        push(&mut self.document.scene.materials, material)
    }

    /// The index of an image file, which is added if it is new.
    #[cfg(feature = "polygons")]
    pub(crate) fn image_file(&mut self, reference: &str, referrer: Option<&Path>) -> usize {
        let key = (reference.to_owned(), referrer.cloned());
        *self.image_files.entry(key).or_insert_with_key(|key| {
            let (reference, referrer) = key.clone();
            push(&mut self.document.images, Image::File { reference, referrer })
        })
    }

    /// The bytes are copied, so that they do not keep the whole file in memory.
    #[cfg(any(feature = "collada", feature = "fbx", feature = "gltf"))]
    pub(crate) fn embedded_image(&mut self, bytes: &[u8]) -> Result<usize> {
        self.spend(bytes.len(), 1)?;
        let copy = crate::scene::Values::new(bytes, &self.pool)?.bytes().clone();
        Ok(push(&mut self.document.images, Image::Embedded(copy)))
    }

    /// Makes the checks that need the whole scene, and gives `context` the report.
    pub(crate) fn finish(mut self, context: &mut Context<'_>) -> Result<Document> {
        let scene = &mut self.document.scene;
        for material in &mut scene.materials {
            if replace_non_numbers(material) {
                let name = &material.name;
                self.report.repair(format!(
                    "has values in material \"{name}\" that are not numbers, which are replaced"
                ));
            }
        }
        scene.missing.sort_unstable();
        scene.missing.dedup();
        scene.check_skins()?;
        if scene.remove_unused_skins() || !scene.missing.is_empty() {
            self.report.keep_source();
        }
        self.merge_lods(context.settings::<SceneImportSettings>().lod_names.unwrap_or_default())?;
        #[cfg(feature = "import")]
        self.add_tangents(context)?;
        self.report.submit(context);
        Ok(self.document)
    }

    /// Generates tangents for the primitives that have a use for them. That takes longer than all
    /// the rest of a load, so the others get them only if the game asks. If its settings do, they
    /// are made here, so that a build stores them.
    #[cfg(feature = "import")]
    fn add_tangents(&mut self, context: &mut Context<'_>) -> Result<()> {
        let layout = context.setting_value(crate::settings::VertexSettings::VERTICES);
        let layout: Option<crate::scene::VertexLayout> = layout.and_then(|own| own.parse().ok());
        let are_all_wanted = layout.is_some_and(|layout| layout.has_tangents());
        let uv_sets = self.document.tangent_uv_sets();
        let mut meshes = std::mem::take(&mut self.document.scene.meshes);
        let mut made = crate::scene::geometry::Replacements::default();
        for primitive in meshes.iter_mut().flat_map(Mesh::all_primitives_mut) {
            // A game gives a primitive with no material one of its own, which may have a normal map.
            let uv_set = primitive.materials().find_map(|material| uv_sets[material]);
            let uv_set = uv_set.or((are_all_wanted || primitive.material.is_none()).then_some(0));
            let geometry = &mut primitive.geometry;
            let Some(uv_set) = uv_set.filter(|_| geometry.can_gain_tangents()) else { continue };
            made.replace(geometry, uv_set, |old| {
                let new = old.with_tangents(uv_set, &self.pool)?;
                self.spend(new.vertex_count(), size_of::<[f32; 4]>()).map(|()| new)
            })?;
        }
        self.document.scene.meshes = meshes;
        Ok(())
    }
}

/// Resets each of a material's values that is not finite, and returns whether there were any.
fn replace_non_numbers(own: &mut Material) -> bool {
    let ones = own.color.iter_mut().chain([&mut own.roughness]).map(|value| (value, 1.0));
    let zeros = own.emissive.iter_mut().chain(own.specular.iter_mut().flatten());
    let zeros = zeros.chain([&mut own.metallic]).map(|value| (value, 0.0));
    let mut has_replaced = false;
    for (value, default) in ones.chain(zeros).filter(|(value, _)| !value.is_finite()) {
        (*value, has_replaced) = (default, true);
    }
    has_replaced
}
