//! The contestants. Each runs on one thread, keeps what it loads and decodes no image.

use std::ffi::{CString, c_char, c_uint, c_void};
use std::path::Path;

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

const TANGENTS: c_uint = 0x1;
const JOIN_VERTICES: c_uint = 0x2;
const TRIANGULATE: c_uint = 0x8;
const NORMALS: c_uint = 0x40;

/// The starts of assimp's structs.
#[repr(C)]
struct AiScene {
    flags: c_uint,
    root: *const c_void,
    mesh_count: c_uint,
    meshes: *const *const AiMesh,
}

#[repr(C)]
struct AiMesh {
    primitive_types: c_uint,
    vertex_count: c_uint,
    face_count: c_uint,
}

#[link(name = "assimp")]
unsafe extern "C" {
    fn aiImportFile(path: *const c_char, steps: c_uint) -> *const AiScene;
}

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
    let path = CString::new(path.to_str()?).ok()?;
    // SAFETY: the string is valid, and a scene that is not null has that many meshes.
    unsafe {
        let scene = aiImportFile(path.as_ptr(), steps).as_ref()?;
        Some(
            (0..scene.mesh_count as usize)
                .map(|at| (**scene.meshes.add(at)).face_count as usize)
                .sum(),
        )
    }
}
