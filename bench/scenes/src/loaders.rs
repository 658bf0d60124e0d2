//! The contestants. Each runs on one thread, keeps what it loads and decodes no image.

use std::ffi::c_uint;
use std::path::Path;

use assimp_peer::{JOIN_VERTICES, NORMALS, TANGENTS, TRIANGULATE};
use sutler::scene::Topology;
use sutler::{Assets, Bitmap, PixelFormat, Scene, Texture};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Loader {
    Sutler,
    /// Indexed triangles with normals and tangents, which is what Sutler gives
    Assimp,
    /// Triangles and no more
    AssimpBare,
}

/// Loads a file and gives the triangles in its meshes, unless it fails.
pub type Load = Box<dyn Fn(&str) -> Option<usize>>;

impl Loader {
    pub fn open(self, root: &Path) -> Load {
        let root = root.to_owned();
        match self {
            Self::Sutler => sutler(&root),
            Self::AssimpBare => Box::new(move |file| assimp(&root.join(file), TRIANGULATE)),
            Self::Assimp => Box::new(move |file| {
                // glTF is indexed already, so joining would be work for nothing.
                let is_indexed = file.ends_with(".glb") || file.ends_with(".gltf");
                assimp(
                    &root.join(file),
                    TRIANGULATE | NORMALS | TANGENTS | if is_indexed { 0 } else { JOIN_VERTICES },
                )
            }),
        }
    }
}

fn sutler(root: &Path) -> Load {
    let builder = Assets::builder().source(root).threads(0);
    let builder = builder
        .wrap::<Texture>(|_, _| Ok(Bitmap::new(1, 1, PixelFormat::Rgba8, vec![0; 4])?.into()));
    let assets = builder.build().unwrap();
    assets.set_project_setting("vertices", "tangents").unwrap();
    Box::new(move |file| {
        let scene = assets.load::<Scene>(file).ok()?.snapshot();
        let geometries =
            scene.meshes.iter().flat_map(|mesh| &mesh.primitives).map(|part| &part.geometry);
        Some(
            geometries
                .filter(|one| one.topology() == Topology::Triangles)
                .map(|one| one.indices().len() / 3)
                .sum(),
        )
    })
}

fn assimp(path: &Path, steps: c_uint) -> Option<usize> {
    assimp_peer::import(path, steps).map(|counts| counts.faces)
}
