//! One parse of a scene's file, which the scene, its geometries and its embedded images share. It
//! holds no texture, so none of those can make it load again.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::draft::Draft;
use super::parts::Parts;
use super::{Role, Sampling, Scene, place_of};
use sutler_core::vfs::Path;
use sutler_core::{Buffer, Context, Error, ErrorKind, Key, Kind, LoadResult, Result};
use sutler_image::Bitmap;

#[derive(Default)]
pub(super) struct Document {
    /// With no maps on its materials, and the nodes of every stage.
    pub(super) scene: Scene,
    pub(super) images: Vec<Image>,
    pub(super) maps: Vec<MapSource>,
    /// The places of the maps that ask for no mip levels.
    pub(super) maps_without_mips: BTreeSet<usize>,
    /// A glTF file's scenes. With none, every node shows.
    pub(super) stages: Vec<Stage>,
    pub(super) default_stage: usize,
    pub(super) path: Path,
    /// The size of the cooked buffer that its arrays are parts of, and that any of them keeps in
    /// memory. It is 0 if they are apart.
    pub(super) buffer_size: usize,
    parts: OnceLock<Parts>,
}

pub(super) enum Image {
    /// `referrer` is the file that names it, where that is not the scene's.
    File {
        reference: String,
        referrer: Option<Path>,
    },
    Embedded(Buffer),
}

#[derive(Clone)]
pub(super) struct MapSource {
    pub(super) material: usize,
    pub(super) role: Role,
    pub(super) image: usize,
    pub(super) sampling: Sampling,
}

#[derive(Clone)]
pub(super) struct Stage {
    pub(super) name: String,
    pub(super) roots: Vec<usize>,
}

impl Document {
    /// `folders` is a `Path` flag, which finds buffers and material files too.
    pub(super) fn key(path: &Path, folders: Option<&str>) -> Key<Self> {
        let key = Key::from(path.as_str());
        folders.into_iter().fold(key, |key, folders| key.with_flag("Path", folders))
    }

    pub(super) fn parts(&self) -> &Parts {
        self.parts.get_or_init(|| Parts::new(&self.scene))
    }

    /// The scene as one stage has it. The other stages' nodes stay, as a skin or a clip may use
    /// them, and show nothing.
    pub(super) fn stage(&self, part: Option<&str>) -> Result<Scene> {
        let names = self.stages.iter().map(|stage| &*stage.name);
        let place = part.map(|part| place_of(part, "scene", names)).transpose()?;
        let mut scene = self.scene.clone();
        let Some(stage) = self.stages.get(place.unwrap_or(self.default_stage)) else {
            return Ok(scene);
        };
        let mut shows = vec![false; scene.nodes.len()];
        stage.roots.iter().for_each(|&root| shows[root] = true);
        for (place, node) in scene.nodes.iter_mut().enumerate() {
            shows[place] |= node.parent.is_some_and(|parent| shows[parent]);
            if !shows[place] {
                (node.mesh, node.skin, node.camera, node.light) = (None, None, None, None);
            }
        }
        Ok(scene)
    }
}

type Reader = fn(&mut Context<'_>, &mut Draft<'_>) -> LoadResult<()>;

const READERS: &[(&str, Reader)] = &[
    #[cfg(feature = "gltf")]
    ("gltf", super::gltf::read),
    #[cfg(feature = "gltf")]
    ("glb", super::gltf::read),
    #[cfg(feature = "collada")]
    ("dae", super::collada::read),
    #[cfg(feature = "obj")]
    ("obj", super::obj::read),
    #[cfg(feature = "directx")]
    ("x", super::directx::read),
];

impl Kind for Document {
    const NAME: &'static str = "scene_file";
    const IS_INTERNAL: bool = true;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let path = context.locate(context.body())?;
        let extension = path.extension().unwrap_or_default();
        let Some((_, read)) = READERS.iter().find(|(ours, _)| ours.eq_ignore_ascii_case(extension))
        else {
            let cause = format!(
                "scenes are read from files that end in .{}",
                Scene::EXTENSIONS.join(", .")
            );
            return Err(Error::new(ErrorKind::Unsupported, cause).in_file(path).into());
        };
        sutler_core::refuse_lfs_pointer(&context.read()?)?;
        let mut draft = Draft::new(context);
        let document = read(context, &mut draft).and_then(|()| Ok(draft.finish(context)?));
        let document = document.map_err(|error| match error.downcast::<Error>() {
            Ok(error) => error.in_file(&path).into(),
            Err(error) => error,
        })?;
        // So that a build finds and cooks those too that no material uses.
        let embedded = document
            .images
            .iter()
            .enumerate()
            .filter(|(_, image)| matches!(image, Image::Embedded(_)));
        embedded.for_each(|(place, _)| context.refer_to::<Bitmap>(format!("{path}#image{place}")));
        Ok(Self { path, ..document })
    }

    fn memory_size(&self) -> usize {
        let embedded =
            |image: &Image| if let Image::Embedded(bytes) = image { bytes.len() } else { 0 };
        self.scene.memory_size() + self.images.iter().map(embedded).sum::<usize>()
    }
}
