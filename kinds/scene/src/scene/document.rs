//! One parse of a scene's file, which the scene, its geometries and its embedded images share. It
//! holds no texture, so none of those can make it load again.

use std::sync::{Arc, OnceLock};

use sutler_core::vfs::Path;
use sutler_core::{Buffer, ContentId, Context, Key, Kind, LoadResult, Result};

use super::parts::Parts;
use super::{Role, Sampling, Scene, index_of};
use crate::cooked::{StoredClips, StoredGeometries};

#[derive(Clone, Default)]
pub(crate) struct Document {
    /// With no maps on its materials, and the nodes of every subscene.
    pub(crate) scene: Scene,
    pub(crate) images: Vec<Image>,
    /// That of each embedded image, by its index. A cooked file has none.
    pub(crate) image_contents: foldhash::HashMap<usize, ContentId>,
    pub(crate) maps: Vec<MapSource>,
    /// With none, every node shows.
    pub(crate) subscenes: Vec<Subscene>,
    pub(crate) default_subscene: usize,
    pub(crate) path: Path,
    /// The geometries of a cooked file, for which the scene's own stand in until they are loaded.
    pub(crate) stored: StoredGeometries,
    /// The clips of a cooked file, which the scene here is without.
    pub(crate) stored_clips: StoredClips,
    pub(crate) parts: OnceLock<Parts>,
}

#[derive(Clone)]
pub(crate) enum Image {
    /// `referrer` is the file that names it, where that is not the scene's.
    File {
        reference: String,
        referrer: Option<Path>,
    },
    Embedded(Buffer),
}

/// A material's map, before its texture is loaded.
#[derive(Clone, Default)]
pub(crate) struct MapSource {
    pub(crate) material: usize,
    pub(crate) role: Role,
    pub(crate) image: usize,
    pub(crate) sampling: Sampling,
    pub(crate) name: Option<Arc<str>>,
}

/// One of a glTF file's scenes.
#[derive(Clone, Default)]
pub(crate) struct Subscene {
    pub(crate) name: String,
    pub(crate) roots: Vec<usize>,
    pub(crate) extras: Option<Arc<str>>,
}

impl Document {
    /// A scene that is of no file.
    pub(crate) fn of(scene: Scene) -> Self {
        Self { scene, ..Self::default() }
    }

    /// `folders` is a `Path` flag, which finds buffers and material files too.
    pub(crate) fn key(path: &Path, folders: Option<&str>) -> Key<Self> {
        let key = Key::from(path.as_str());
        match folders {
            Some(folders) => key.with_flag("Path", folders),
            None => key,
        }
    }

    pub(crate) fn parts(&self) -> &Parts {
        self.parts.get_or_init(|| Parts::new(&self.scene))
    }

    /// For each material, the set of texture coordinates that its tangents follow, if it uses any.
    #[cfg(feature = "import")]
    pub(crate) fn tangent_uv_sets(&self) -> Vec<Option<usize>> {
        use Role::{Anisotropy, ClearcoatNormal, Height, Normal};

        let materials = self.scene.materials.iter();
        let mut sets = Vec::from_iter(materials.map(|own| own.anisotropy.as_ref().map(|_| 0)));
        // The last that a material has decides.
        for role in [Height, Anisotropy, ClearcoatNormal, Normal] {
            for map in self.maps.iter().filter(|map| map.role == role) {
                sets[map.material] = Some(map.sampling.uv_set);
            }
        }
        sets
    }

    /// The subscene or else the node that `part` names, or the default subscene. For a node, this
    /// also gives its index.
    pub(crate) fn part(&self, part: Option<&str>) -> Result<(Scene, Option<usize>)> {
        let Some(part) = part else { return Ok((self.subscene(None), None)) };
        let names = self.subscenes.iter().map(|subscene| &*subscene.name);
        let error = match index_of(part, "scene", names) {
            Ok(index) => return Ok((self.subscene(Some(index)), None)),
            Err(error) => error,
        };
        let names = self.scene.nodes.iter().map(|node| &*node.name);
        let root = index_of(part, "node", names).map_err(|_| error)?;
        let mut scene = self.scene.clone();
        scene.show_only(&[root]);
        Ok((scene, Some(root)))
    }

    /// The subscene at an index, or the default.
    pub(crate) fn subscene(&self, index: Option<usize>) -> Scene {
        let mut scene = self.scene.clone();
        if let Some(subscene) = self.subscenes.get(index.unwrap_or(self.default_subscene)) {
            scene.extras = subscene.extras.clone();
            scene.show_only(&subscene.roots);
        }
        scene
    }
}

impl Kind for Document {
    const NAME: &'static str = "scene_file";
    const IS_INTERNAL: bool = true;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let document = crate::formats::read(context);
        #[cfg(feature = "import")]
        let document = document.map(|document| super::embedded::deduplicate(document, context));
        document
    }

    fn memory_size(&self) -> usize {
        let embedded =
            |image: &Image| if let Image::Embedded(bytes) = image { bytes.len() } else { 0 };
        self.scene.memory_size()
            + self.stored.memory_size()
            + self.images.iter().map(embedded).sum::<usize>()
    }
}
